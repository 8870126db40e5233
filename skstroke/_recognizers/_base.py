"""What the default recognisers share: augment, describe, project, classify and calibrate."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import FeatureUnion
from sklearn.utils import check_random_state

from skstroke._recognizers._network import Committee
from skstroke._recognizers._projection import Block, Projection
from skstroke._recognizers._scores import (
    add_votes,
    class_sums,
    evidence,
    familiarity,
    fit_cautious_temperature,
    rank_losers,
)
from skstroke._utils.calibration import ENOUGH_HELD_OUT, held_out_splits, probabilities
from skstroke._utils.scores import winners
from skstroke._utils.threads import map_ranges, single_threaded_blas
from skstroke._utils.validation import check_number, encode_labels, merge_classes

_CHUNK_SIZE = 1024  # Features are projected chunk by chunk, and never all held at once.
_MAX_PROJECTION_ROWS = 20_000
_MAX_CALIBRATION_ROWS = 25_000
_N_RUNS = 5
# So few samples give a projection that would not suit later ones. They are kept, and
# `partial_fit` starts afresh from all of them, which at this size is quick.
_MAX_REMEMBERED, _MAX_REMEMBERED_CLASSES = 1000, 100
# With one sample a class nothing can be held out. Gestures, digits and sketches need about this.
_ONE_SAMPLE_TEMPERATURE = 0.8


class Recognizer(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of raw samples, which a subclass knows how to check, copy and describe.

    A subclass takes the parameters annotated first. Its "samples" are whatever `_check_samples`
    returns: anything with a length that a slice or an index array selects from.
    """

    n_components: int
    classifier: Any
    reject_below: float
    reject_label: Any
    random_state: Any
    n_jobs: int | None

    classes_: np.ndarray
    class_count_: np.ndarray
    network_: Committee | None = None
    _class_sums: np.ndarray
    _remembered: list[np.ndarray]

    @abstractmethod
    def _check_samples(self, X: Any, reset: bool) -> Any:
        """Validate the input. `reset` is true in a first fit, as in `validate_data`."""

    @abstractmethod
    def _augment(
        self,
        samples: Any,
        y: np.ndarray,
        class_sizes: np.ndarray,
        n_classes: int,
        rng: np.random.RandomState,
    ) -> tuple[Any, np.ndarray]:
        """Return the samples followed by changed copies, and the sample behind each row.

        `class_sizes` is the size of each sample's class. It and `n_classes` include earlier calls.
        """

    @abstractmethod
    def _fit_features(self, samples: Any, y: np.ndarray) -> list[Block]:
        """Prepare `_extract`, and say how each of its blocks counts."""

    @abstractmethod
    def _extract(self, samples: Any) -> list[np.ndarray]:
        """Return the features of the samples, an array for each block."""

    @abstractmethod
    def default_parts(self) -> dict[str, Any]:
        """Return what None stands for in each parameter that is an estimator."""

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a part need that part, such as one of `default_parts`."""
        for name in sorted({key.partition("__")[0] for key in params if "__" in key}):
            if params.get(name, getattr(self, name, True)) is None:
                raise ValueError(
                    f"{name} is None, which has no parameters. To change those of the default, "
                    f"first set {name}={type(self).__name__}().default_parts()[{name!r}]."
                )
        return super().set_params(**params)

    def _part(self, name: str) -> Any:
        """Return a fresh copy of the estimator that a parameter stands for."""
        chosen = getattr(self, name)
        return self.default_parts()[name] if chosen is None else clone(chosen)

    def _seeded_augmenter(self, rng: np.random.RandomState) -> Any:
        """Return a fresh augmenter, which draws from `rng` unless it has a seed of its own."""
        augmenter = self._part("augmenter")
        if augmenter.random_state is None:
            augmenter.set_params(random_state=rng)
        return augmenter

    def _degrade(self, rows: Any, rng: np.random.RandomState) -> Any:
        """Return the rows of a fit, some of them as a poorer device might have given them."""
        return rows

    def _variations(self, rows: Any, y: np.ndarray, rng: np.random.RandomState) -> Iterable[Any]:
        """Return changed versions of all rows for a network to learn from, or none for no network.

        `y` holds the labels of the samples, without their copies.
        """
        return ()

    def _shrinkage(self, n_samples: int) -> float | None:
        """Return the `shrinkage` of the `Projection`."""
        return None

    def _to_arrays(self, samples: Any) -> list[np.ndarray]:
        """Return the samples as plain arrays that are not the caller's."""
        return [samples.copy()]

    def _join(self, arrays: list[np.ndarray], samples: Any) -> Any:
        """Return the samples that `_to_arrays` turned into `arrays`, followed by `samples`."""
        return np.concatenate([*arrays, samples])

    def _check_parameters(self) -> None:
        check_number("n_components", self.n_components, integer=True, at_least=1)
        check_number("reject_below", self.reject_below, at_least=0, at_most=1)
        if self.classifier is not None and not hasattr(self.classifier, "decision_function"):
            raise ValueError(f"classifier must have a decision_function; got {self.classifier!r}.")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes `y` of the samples `X`. One sample a class is enough."""
        self._check_parameters()
        for name in "classes_", "classifier_":  # Should this fit fail, old and new must not mix.
            self.__dict__.pop(name, None)
        samples = self._check_samples(X, reset=True)
        y = _one_label_each(y, len(samples))
        if (y == y[0]).all():
            raise ValueError(f"Two classes are needed, but y has only one class, {y[0]}.")
        return self._fit(samples, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add samples, of known or new classes, without the earlier data.

        Up to 1,000 samples of 100 classes, the model keeps them, and the result is that of `fit`.
        Beyond that the classifier learns on from its support vectors, and all else stays as it
        is. `classes` is accepted only for scikit-learn's sake.
        """
        self._check_parameters()
        is_first = not hasattr(self, "classes_")
        samples = self._check_samples(X, reset=is_first)
        y = _one_label_each(y, len(samples))
        if is_first:
            return self._fit(samples, y)
        known = merge_classes(self.classes_, y)
        if self._remembered:
            old_y, *arrays = self._remembered
            # On a copy, so that an error or Ctrl-C leaves this model as it was.
            refitted = copy.copy(self)._fit(self._join(arrays, samples), np.concatenate([old_y, y]))
            self.__dict__.update(refitted.__dict__)
            return self
        if not hasattr(self.classifier_, "partial_fit"):
            raise ValueError(f"The classifier {self.classifier_!r} has no partial_fit.")
        labels, old = known.searchsorted(y), known.searchsorted(self.classes_)
        counts = np.bincount(labels, minlength=len(known))
        counts[old] += self.class_count_
        rng = check_random_state(self.random_state)
        rows, sources = self._augment(samples, y, counts[labels], len(known), rng)
        points = self._project(rows)
        sums = class_sums(points, labels[sources], len(known))
        sums[old] += self._class_sums
        self.classifier_.partial_fit(points, y[sources])
        self.classes_, self.class_count_, self._class_sums = known, counts, sums
        return self

    def _fit(self, samples: Any, y: np.ndarray) -> Self:
        classes, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(classes) > 1:
            rng = check_random_state(self.random_state)
            rows, sources = self._augment(samples, y, counts[labels], len(classes), rng)
            rows = self._degrade(rows, rng)
            self.projection_ = Projection(self.n_components, self._shrinkage(len(y)))
            points = self._fit_project(rows, y[sources], rng)
            versions = [points, *map(self._project, self._variations(rows, y, rng))]
            self.temperature_ = self._calibrate(versions, y, labels, sources, rng)
            learnt = self._learn(versions, y[sources], rng)
            self.classifier_, self.network_, self._class_sums = learnt
        self.classes_, self.class_count_ = classes, counts
        is_small = len(y) <= _MAX_REMEMBERED and len(classes) <= _MAX_REMEMBERED_CLASSES
        keep = is_small or len(classes) == 1
        self._remembered = [y.copy(), *self._to_arrays(samples)] if keep else []
        return self

    def _fit_project(self, rows: Any, y: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        """Fit the features and the projection on some of the rows, and project them all."""
        some = np.sort(rng.permutation(len(rows))[:_MAX_PROJECTION_ROWS])
        chosen = rows[some]
        blocks = self._fit_features(chosen, y[some])
        with single_threaded_blas():  # Or rounding would depend on the number of cores.
            features = self._extract(chosen)
            self.projection_.fit(features, blocks, y[some])
            is_all = len(chosen) == len(rows)
            return self.projection_.transform(features) if is_all else self._project(rows)

    def _learn(
        self, versions: list[np.ndarray], y: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Any, Committee | None, np.ndarray]:
        """Fit what `_score` needs. Only a network learns from more than the first version."""
        classes, labels = encode_labels(y)
        network = None
        if len(versions) > 1:
            network = Committee(rng.randint(2**31 - 1), self.n_jobs).fit(versions, y)
        classifier = self._part("classifier").fit(versions[0], y)
        return classifier, network, class_sums(versions[0], labels, len(classes))

    def _calibrate(
        self,
        versions: list[np.ndarray],
        y: np.ndarray,
        labels: np.ndarray,
        sources: np.ndarray,
        rng: np.random.RandomState,
    ) -> float:
        """Fit the temperature on samples that are held out together with their copies.

        They are held out in consecutive runs. Data tends to come writer by writer, so the runs are
        mostly by writers whom the model has not seen, as they will be in use.
        """
        by_class = pd.Series(labels).groupby(labels)
        ranks, sizes = by_class.cumcount().to_numpy(), np.bincount(labels)[labels]
        runs = labels * _N_RUNS + ranks * _N_RUNS // sizes
        chosen = (rng.random(len(y)) * len(sources) < _MAX_CALIBRATION_ROWS) | (ranks == 0)
        rows = np.flatnonzero(chosen[sources])
        scores, held_out = [], []
        for train, test in held_out_splits(labels[sources[rows]], runs[sources[rows]]):
            train, test = rows[train], rows[test]
            originals = test[test < len(y)]
            learnt = self._learn([points[train] for points in versions], y[sources[train]], rng)
            scores.append(_score(versions[0][originals], *learnt))
            held_out.append(labels[originals])
            if sum(map(len, held_out)) >= ENOUGH_HELD_OUT:
                break
        if not held_out:
            return _ONE_SAMPLE_TEMPERATURE
        return fit_cautious_temperature(evidence(np.concatenate(scores)), np.concatenate(held_out))

    def _project(self, samples: Any) -> np.ndarray:
        def project(chunk: Any) -> np.ndarray:
            return self.projection_.transform(self._extract(chunk))

        if len(samples) <= _CHUNK_SIZE:
            return project(samples)
        return np.concatenate(
            map_ranges(lambda a, b: project(samples[a:b]), len(samples), _CHUNK_SIZE, self.n_jobs)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classifier_")

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes one that favours the second."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: it needs samples of two classes."
            )
        samples = self._check_samples(X, reset=False)
        if not len(samples):
            return np.empty((0, len(self.classes_)) if len(self.classes_) > 2 else 0)
        with single_threaded_blas():
            return _score(self._project(samples), self.classifier_, self.network_, self._class_sums)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a calibrated probability for each of `classes_`."""
        return probabilities(evidence(self.decision_function(X)), self.temperature_)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class, or `reject_label` for a score under `reject_below`."""
        scores = self.decision_function(X)
        labels = self.classes_[winners(scores)]
        check_number("reject_below", self.reject_below, at_least=0, at_most=1)
        if not self.reject_below:
            return labels
        rejected = familiarity(scores) < self.reject_below
        return np.where(rejected, self._rejection(), labels)

    def predict_top_k(self, X: Any, k: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """Return the `k` likeliest classes of each sample, best first, and their probabilities.

        Both have the shape (n_samples, k), or fewer columns if there are fewer classes.
        """
        check_number("k", k, integer=True, at_least=1)
        proba = self.predict_proba(X)
        best = np.argsort(-proba, axis=1, kind="stable")[:, :k]
        return self.classes_[best], np.take_along_axis(proba, best, axis=1)

    def score_samples(self, X: Any) -> np.ndarray:
        """Return how surely each sample is of a known class, from 0 to 1.

        Under 0.5, no class claims the sample. This ranks samples, and is not a probability.
        """
        return familiarity(self.decision_function(X))

    def _rejection(self) -> np.ndarray:
        """Return the label of a rejected sample, in a type that can stand among the classes."""
        is_numeric = self.classes_.dtype.kind in "iuf"
        label = self.reject_label
        if label is None:
            label = -1 if is_numeric else "<rejected>"
        if label in self.classes_.tolist():
            raise ValueError(f"{label!r} is a class. Set reject_label to another value.")
        fits = is_numeric and isinstance(label, int | float)
        return np.array(label, dtype=None if fits else object)


def _score(
    points: np.ndarray, classifier: Any, network: Committee | None, sums: np.ndarray
) -> np.ndarray:
    scores = rank_losers(classifier.decision_function(points), points, sums)
    if network is None:
        return scores
    columns = classifier.classes_.searchsorted(network.classes_)
    return add_votes(scores, network.decision_function(points), columns)


def split_features(features: Any) -> dict[str, tuple[Any, float]]:
    """Return a clone and a weight for each part of a `FeatureUnion`, or for a lone transformer.

    A union would take longer to dispatch one sample than its parts take to describe it.
    """
    if not isinstance(features, FeatureUnion):
        return {"features": (clone(features), 1.0)}
    weights = features.transformer_weights or {}
    return {
        name: (clone(transformer), weights.get(name, 1.0))
        for name, transformer in features.transformer_list
        if transformer != "drop"
    }


def _one_label_each(y: Any, n_samples: int) -> np.ndarray:
    classes, labels = encode_labels(y)
    if len(labels) != n_samples or not n_samples:
        raise ValueError(f"X has {n_samples} samples and y has {len(labels)} labels.")
    return classes[labels]
