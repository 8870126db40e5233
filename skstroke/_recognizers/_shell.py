"""What a recogniser does around the estimator that scores its classes.

It checks the input, adds distorted copies, calibrates, ranks, rejects and learns on. It knows the
estimator only as a pipeline: transformers of samples into points, and then a classifier.
`Recognizer._learn` is a whole fit, and `Recognizer._answer` a whole prediction. `_composed.py`
builds today's pipeline; a recogniser with another one overrides `_compose`.
"""

import copy
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state

from skstroke._recognizers._calibration import calibrate
from skstroke._utils.calibration import probabilities
from skstroke._utils.fitting import fit_parameters, has_class_weights
from skstroke._utils.scores import all_columns, class_columns, finite_decision, winners
from skstroke._utils.threads import map_ranges, single_threaded_blas
from skstroke._utils.validation import (
    check_number,
    check_sample_weight,
    encode_labels,
    merge_classes,
)

_CHUNK_SIZE = 1024  # Samples whose features one thread holds at a time.
_MAX_SCORES = 2**21  # Scores, of samples times classes, that prediction holds at a time.
_MAX_TRANSFORMER_ROWS = 20_000
_MAX_STORED_CLASSES = 100
_LOWEST_LOGIT = -700  # About the logarithm of the smallest float.

Steps = list[tuple[str, Any]]


class Targets(NamedTuple):
    """What is known of each training sample. A writer is a hash of the name, or 0 if unknown."""

    y: np.ndarray
    weights: np.ndarray
    writers: np.ndarray


class Recognizer(ClassifierMixin, BaseEstimator, ABC):
    """A shell around a pipeline that scores classes.

    A subclass takes the parameters annotated first. It says what its samples are in
    `_check_samples`, how to copy them in `_make_augmenter`, and how to score them in `_compose`.
    """

    reject_below: float
    reject_label: Any
    max_stored_samples: int
    random_state: Any
    n_jobs: int | None

    classes_: np.ndarray
    class_count_: np.ndarray
    logit_offsets_: np.ndarray
    _steps: Steps  # Not a Pipeline, which would tie model files to a version of scikit-learn.
    _stored: dict[str, Any] | None

    @abstractmethod
    def _check_samples(self, X: Any, reset: bool) -> Any:
        """Return the input as something with a length that a slice or index array selects from."""

    @abstractmethod
    def _make_augmenter(self, rng: np.random.RandomState) -> Any:
        """Return something with the methods of `InkAugmenter` that takes such samples."""

    @abstractmethod
    def _compose(
        self, samples: Any, y: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Steps, Any]:
        """Return the unfitted steps of the pipeline, and a detector of unfamiliar points.

        The detector is None if the classifier's scores are margins, which are all negative for an
        unfamiliar point.
        """

    def _to_arrays(self, samples: Any) -> list[np.ndarray]:
        """Return the samples as plain arrays, for storing."""
        return [samples]

    def _join(self, arrays: list[np.ndarray], samples: Any) -> Any:
        """Return the samples that `_to_arrays` turned into `arrays`, followed by `samples`."""
        return np.concatenate([*arrays, samples])

    def _check_parameters(self) -> None:
        check_number("reject_below", self.reject_below, at_least=0, at_most=1)
        check_number("max_stored_samples", self.max_stored_samples, integer=True, at_least=0)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the classes `y` of the samples `X`. One sample a class is enough.

        Parameters
        ----------
        X : array-like of length n_samples
            The ink or the images.
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs each sample and its copies in the classifier and the calibration. A sample of
            weight 0 is left out.
        groups : array-like of shape (n_samples,), optional
            The writer of each sample, or None if unknown. Probabilities are calibrated on writers
            who are held out. Without it, they are guessed from the order of the samples.

        Returns
        -------
        self : object
        """
        self._check_parameters()
        for name in "classes_", "_steps":  # Should this fit fail, old and new must not mix.
            self.__dict__.pop(name, None)
        samples = self._check_samples(X, reset=True)
        targets = _check_targets(len(samples), y, sample_weight, groups)
        if len(classes := pd.unique(targets.y)) == 1:
            raise ValueError(f"Two classes are needed, but y has only one class, {classes[0]}.")
        return self._fit(samples, targets)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Add samples, of known or new classes, without the earlier data.

        Up to `max_stored_samples` samples of 100 classes, the model keeps them, and the result is
        that of `fit`. Beyond that the classifier learns on, and all else stays as it is. `classes`
        is accepted only for scikit-learn's sake.
        """
        self._check_parameters()
        # The new model shares nothing that changes, so an error or Ctrl-C leaves this one as it
        # was, and so does teaching a shallow copy.
        grown, is_first = copy.copy(self), not hasattr(self, "classes_")
        samples = grown._check_samples(X, reset=is_first)
        targets = _check_targets(len(samples), y, sample_weight, groups)
        if is_first:
            grown._fit(samples, targets)
        elif self._stored is None:
            grown._learn_on(samples, targets)
        else:
            merge_classes(self.classes_, targets.y)  # Refuses a mix of text and numbers.
            joined = (np.concatenate([self._stored[k], v]) for k, v in targets._asdict().items())
            grown._fit(self._join(self._stored["samples"], samples), Targets(*joined))
        self.__dict__.update(grown.__dict__)
        return self

    def _fit(self, samples: Any, targets: Targets) -> Self:
        """Learn from scratch if there are two classes, and keep the samples if they are few."""
        classes, labels = encode_labels(targets.y)
        counts = np.bincount(labels[targets.weights > 0], minlength=len(classes))
        if has_rivals := np.count_nonzero(counts) > 1:
            self._learn(*_drop_weightless(samples, targets), classes)
        elif len(classes) > 1:
            # Bagging may weigh one class alone. The parts need two, and `_widen` lets that one win.
            self._learn(samples, targets._replace(weights=np.ones(len(labels))), classes)
        # A small set gives transformers that would not suit later samples. It is kept, so that
        # `partial_fit` can start afresh, which at this size is quick.
        is_small = len(labels) <= self.max_stored_samples and len(classes) <= _MAX_STORED_CLASSES
        self._stored = None
        if is_small or not has_rivals:
            self._stored = {"samples": self._to_arrays(samples), **targets._asdict()}
        self.classes_, self.class_count_ = classes, counts
        return self

    def _learn(self, samples: Any, targets: Targets, classes: np.ndarray) -> None:
        """Copy the samples, turn all these rows into points, calibrate, and fit the classifier."""
        rng = check_random_state(self.random_state)
        steps, detector = self._compose(samples, targets.y, rng)
        *transformers, classifier = (step for _, step in steps)
        augmenter = self._make_augmenter(rng)
        rows, y = augmenter.fit_resample(samples, targets.y)
        sources = augmenter.sample_indices_
        points = self._fit_transformers(transformers, rows, y, rng)
        # Further copies, for networks. `tee` makes them on demand, and keeps them for the next fit.
        [variations] = itertools.tee(
            (self._transform(transformers, v) for v in augmenter.variations(rows)), 1
        )

        def fit(classifier: Any, part: Any) -> Any:
            copies = (variation[part] for variation in copy.copy(variations))
            extras = fit_parameters(classifier, targets.weights[sources[part]], variations=copies)
            return classifier.fit(points[part], y[part], **extras)

        taught, labels = np.unique(classes.searchsorted(targets.y), return_inverse=True)
        self.logit_offsets_ = np.zeros(len(classes))
        self.temperature_, self.logit_offsets_[taught] = calibrate(
            lambda train, test: _logits(fit(clone(classifier), train), points[test]),
            labels,
            targets.weights,
            targets.writers,
            sources,
            rng,
            with_offsets=has_class_weights(classifier),
        )
        fit(classifier, slice(None))
        self.detector_ = None if detector is None else detector.fit(points, y)
        self._steps = steps

    def _learn_on(self, samples: Any, targets: Targets) -> None:
        """Teach the classifier and the detector further samples."""
        *earlier, (name, classifier) = self._steps
        if not hasattr(classifier, "partial_fit"):
            raise ValueError(
                "This model has stored no samples, and its classifier has no partial_fit. "
                "Call fit with all the samples."
            )
        classes = merge_classes(self.classes_, targets.y)
        old_places = classes.searchsorted(self.classes_)
        samples, targets = _drop_weightless(samples, targets)
        counts = np.bincount(classes.searchsorted(targets.y), minlength=len(classes))
        counts[old_places] += self.class_count_
        sizes = {label: count for label, count in zip(classes, counts, strict=True) if count}
        augmenter = self._make_augmenter(check_random_state(self.random_state))
        rows, y = augmenter.fit_resample(samples, targets.y, sizes)
        points = self._transform([step for _, step in earlier], rows)
        weights = targets.weights[augmenter.sample_indices_]
        classifier = copy.deepcopy(classifier)
        classifier.partial_fit(points, y, **fit_parameters(classifier, weights))
        self._steps = [*earlier, (name, classifier)]
        if self.detector_ is not None:
            self.detector_ = copy.copy(self.detector_).partial_fit(points, y)
        self.logit_offsets_ = np.bincount(old_places, self.logit_offsets_, len(classes))
        self.classes_, self.class_count_ = classes, counts

    def _fit_transformers(
        self, transformers: list[Any], rows: Any, y: np.ndarray, rng: np.random.RandomState
    ) -> np.ndarray:
        """Fit the transformers on some of the rows, and return the points of all."""
        some = np.sort(rng.permutation(len(rows))[:_MAX_TRANSFORMER_ROWS])
        points = rows[some]
        with single_threaded_blas():  # Or rounding would depend on the number of cores.
            for transformer in transformers:
                points = np.asarray(transformer.fit_transform(points, y[some]))
        return points if len(some) == len(rows) else self._transform(transformers, rows)

    def _transform(self, transformers: Iterable[Any], samples: Any) -> np.ndarray:
        def transform(start: int, stop: int) -> np.ndarray:
            points = samples if stop - start == len(samples) else samples[start:stop]
            for transformer in transformers:
                points = np.asarray(transformer.transform(points))
            return points

        n_jobs = self.n_jobs if len(samples) > _CHUNK_SIZE else 1  # Counting cores takes time.
        return np.concatenate(map_ranges(transform, len(samples), _CHUNK_SIZE, n_jobs))

    @property
    def estimator_(self) -> Pipeline:
        """The fitted pipeline that scores the classes."""
        self._check_fitted()
        return Pipeline(self._steps)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_steps")

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes one that favours the second."""
        self._check_fitted()
        blank = np.zeros(len(self.classes_) if len(self.classes_) > 2 else ())
        return self._answer(X, lambda points: [self._scores(points)], blank)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a calibrated probability for each of `classes_`."""
        self._check_fitted()
        blank = np.full(len(self.classes_), 1 / len(self.classes_))
        return self._answer(X, lambda points: [self._probabilities(points)], blank)[0]

    def predict(self, X: Any) -> np.ndarray:
        """Return the best class, or `reject_label` for a score under `reject_below`."""
        self._check_fitted()
        check_number("reject_below", self.reject_below, at_least=0, at_most=1)

        def choose(points: np.ndarray) -> list[np.ndarray]:
            best = winners(scores := self._scores(points))
            if self.reject_below:
                best[self._familiarity(points, scores) < self.reject_below] = -1
            return [best]

        [best] = self._answer(X, choose, np.array(-1))
        if not self.reject_below and (best >= 0).all():
            return self.classes_[best]
        return self._classes_and_rejection()[best]

    def predict_top_k(self, X: Any, k: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """Return the `k` likeliest classes of each sample, best first, and their probabilities.

        Both have the shape (n_samples, k), or fewer columns if there are fewer classes.
        """
        check_number("k", k, integer=True, at_least=1)
        self._check_fitted()
        k = min(k, len(self.classes_))

        def rank(points: np.ndarray) -> list[np.ndarray]:
            proba = self._probabilities(points)
            best = np.argsort(-proba, axis=1, kind="stable")[:, :k]
            return [best, proba[np.arange(len(best))[:, np.newaxis], best]]

        best, proba = self._answer(X, rank, np.arange(k), np.full(k, 1 / len(self.classes_)))
        return self.classes_[best], proba

    def score_samples(self, X: Any) -> np.ndarray:
        """Return how surely each sample is of a known class, from 0 to 1.

        Under 0.5, no class claims the sample. This ranks samples, and is not a probability.
        """
        self._check_fitted()
        return self._answer(X, lambda points: [self._familiarity(points)], np.zeros(()))[0]

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: it needs samples of two classes."
            )

    def _answer(
        self, X: Any, function: Callable[[np.ndarray], list[np.ndarray]], *blank: np.ndarray
    ) -> list[np.ndarray]:
        """Apply `function` to the points of `X`, a block at a time so that memory is bounded.

        `blank` holds its answers for one sample without ink, which also give their shapes.
        """
        size = min(max(_MAX_SCORES // len(self.classes_), _CHUNK_SIZE), 16 * _CHUNK_SIZE)
        n_samples, blocks = self._split(X, size)
        results = [np.full((n_samples, *answer.shape), answer) for answer in blank]
        transformers = [step for _, step in self._steps[:-1]]
        with single_threaded_blas():
            for rows, samples in blocks:
                answers = function(self._transform(transformers, samples))
                for result, answer in zip(results, answers, strict=True):
                    result[rows] = answer
        return results

    def _split(self, X: Any, size: int) -> tuple[int, Iterator[tuple[Any, Any]]]:
        """Return the number of samples, and blocks of up to `size` of them with their rows."""
        samples = self._check_samples(X, reset=False)
        blocks = (slice(at, at + size) for at in range(0, len(samples), size))
        return len(samples), (
            (rows, samples[rows] if len(samples) > size else samples) for rows in blocks
        )

    def _scores(self, points: np.ndarray) -> np.ndarray:
        classifier = self._steps[-1][1]
        if hasattr(classifier, "decision_function"):
            scores = classifier.decision_function(points)
        else:
            scores = _logits(classifier, points)
        if scores.shape[1:] == (2,) or not self.class_count_.all():
            return finite_decision(self._widen(scores))
        return scores

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        logits = self._widen(_logits(self._steps[-1][1], points))
        return probabilities(logits, self.temperature_, self.logit_offsets_)

    def _widen(self, scores: np.ndarray) -> np.ndarray:
        """Give a column to every class, with minus infinity for those that had no weight."""
        return all_columns(scores, np.flatnonzero(self.class_count_), len(self.classes_))

    def _familiarity(self, points: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        if self.detector_ is not None:
            return self.detector_.score_samples(points)
        scores = self._scores(points) if scores is None else scores
        return expit(2 * class_columns(scores).max(axis=1))

    def _classes_and_rejection(self) -> np.ndarray:
        """Return the classes and then the label of a rejected sample, in a type that holds all."""
        classes, label = self.classes_.tolist(), self.reject_label
        if label is None and self.classes_.dtype.kind in "biuf":
            label = classes[0] - 1 if -1 in classes else -1
        elif label is None:
            label = "<rejected>"
        if label in classes:
            raise ValueError(f"{label!r} is a class. Set reject_label to another value.")
        labels = np.array([*classes, label])
        is_exact = labels.dtype.kind in "if" and labels[:-1].tolist() == classes
        return labels if is_exact else np.array([*classes, label], dtype=object)


def _logits(classifier: Any, points: np.ndarray) -> np.ndarray:
    """Return finite log probabilities, before calibration."""
    with np.errstate(divide="ignore"):
        if hasattr(classifier, "predict_log_proba"):
            logits = classifier.predict_log_proba(points)
        else:
            logits = np.log(classifier.predict_proba(points))
    return np.maximum(logits, _LOWEST_LOGIT, dtype=np.float64)


def _check_targets(n_samples: int, y: Any, sample_weight: Any, groups: Any) -> Targets:
    classes, labels = encode_labels(y)
    if len(labels) != n_samples or not n_samples:
        raise ValueError(f"X has {n_samples} samples and y has {len(labels)} labels.")
    writers = np.zeros(n_samples, np.uint64)
    if groups is not None:
        if np.shape(groups) != (n_samples,):
            raise ValueError(f"groups must have shape ({n_samples},); got {np.shape(groups)}.")
        # Hashed, so that they match between calls and yet no name is stored in a model.
        names = np.asarray(groups, dtype=object)
        is_known = pd.notna(names)
        writers[is_known] = pd.util.hash_array(names[is_known].astype(str).astype(object))
    return Targets(classes[labels], check_sample_weight(sample_weight, n_samples).copy(), writers)


def _drop_weightless(samples: Any, targets: Targets) -> tuple[Any, Targets]:
    if targets.weights.all():
        return samples, targets
    used = np.flatnonzero(targets.weights)
    return samples[used], Targets(*(column[used] for column in targets))
