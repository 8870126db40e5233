"""The default recogniser of images."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, gen_batches

from skstroke._recognizers._composed import ComposedRecognizer
from skstroke._recognizers._shell import Steps, Targets
from skstroke._utils.images import Shape, as_crops
from skstroke.features import ScaledUnion
from skstroke.image import GradientMaps, ImageAugmenter, ImageNormalizer
from skstroke.svm import KernelSVC


class DigitClassifier(ComposedRecognizer):
    """Recognise images of handwritten digits, or of any other isolated symbols.

    Crops may have any size, margin, paper and pen. Each is normalised, described by its gradient
    maps and classified by an RBF support vector machine, which also learns from distorted copies
    of the training images. `default_parts` returns each of these parts, to inspect, or to change
    and pass back.

    A crop without ink is always rejected, unless a class was taught with such crops: `predict`
    gives `reject_label`, `score_samples` 0, and every class has the same probability.

    Parameters
    ----------
    preprocessor : ImageNormalizer, default=None
        Brings the crops into one frame.
    augmenter : ImageAugmenter, default=None
        Copies the normalised images, in fitting only. None makes up to 15 copies of each, within
        40,000 images in all; ``ImageAugmenter(0)`` makes none.
    features : transformer or FeatureUnion, default=None
        Describes a stack of normalised images. Each part of a union is scaled to a total variance
        of its weight squared.
    n_components : int, default=160
        The most principal components of the features to keep.
    classifier : estimator, default=None
        Its input has a total variance of 1. One with a `decision_function` goes into a
        `MarginClassifier`. One with only `predict_proba`, such as a network, answers alone.
    reject_below : float, default=0
        `predict` gives `reject_label` where `score_samples` is under this.
    reject_label : object, default=None
        None is "<rejected>" among text. Among numbers it is -1, or one less than the lowest class
        if -1 is a class.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    max_stored_samples : int, default=1000
        A model of up to this many samples keeps them, so that `partial_fit` can start afresh.
    random_state : int, RandomState or None, default=0
        Seeds the copies, and the subsets that the projection and the calibration use.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
        The labels, and how many training images each had.
    estimator_ : Pipeline
        What scores the classes: `features`, `projection` and `classifier`.
    preprocessor_, projection_, classifier_ : estimator
        The fitted parts.
    detector_ : NoveltyDetector or None
        What gives `score_samples`, unless the classifier's margins do.
    features_ : dict
        The fitted transformers, by name.
    temperature_ : float
        What scores are divided by before the softmax.
    logit_offsets_ : ndarray of shape (n_classes,)
        What is then added to them to undo the classifier's class weights. Without any, zeros.

    References
    ----------
    C.-L. Liu, K. Nakashima, H. Sako and H. Fujisawa, "Handwritten digit recognition: benchmarking
    of state-of-the-art techniques", Pattern Recognition 36, 2003.

    D. DeCoste and B. Schölkopf, "Training invariant support vector machines", Machine Learning 46,
    2002.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke import DigitClassifier
    >>> digits = load_digits()
    >>> model = DigitClassifier().fit(digits.images[:100], digits.target[:100])
    >>> scan = 240 - 10 * digits.images[107].repeat(5, axis=0).repeat(5, axis=1)
    >>> model.predict([scan]), digits.target[107]
    (array([1]), np.int64(1))
    """

    def __init__(
        self,
        *,
        preprocessor: ImageNormalizer | None = None,
        augmenter: ImageAugmenter | None = None,
        features: Any = None,
        n_components: int = 160,
        classifier: Any = None,
        reject_below: float = 0.0,
        reject_label: Any = None,
        max_stored_samples: int = 1000,
        image_shape: Shape | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.preprocessor = preprocessor
        self.augmenter = augmenter
        self.features = features
        self.n_components = n_components
        self.classifier = classifier
        self.reject_below = reject_below
        self.reject_label = reject_label
        self.max_stored_samples = max_stored_samples
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def default_parts(self) -> dict[str, Any]:
        """Return what None stands for in `preprocessor`, `augmenter`, `features` and `classifier`.

        Passed to `set_params`, they open their own parameters to a search.
        """
        return {
            "preprocessor": ImageNormalizer(28, n_jobs=self.n_jobs),
            "augmenter": ImageAugmenter(15, max_samples=40_000, n_jobs=self.n_jobs),
            "features": GradientMaps(grid_size=7, invert=False, n_jobs=self.n_jobs),
            "classifier": KernelSVC(C=4, gamma=0.8, n_jobs=self.n_jobs),
        }

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name, kind in ("preprocessor", ImageNormalizer), ("augmenter", ImageAugmenter):
            if not isinstance(part := getattr(self, name), kind | None):
                raise ValueError(f"{name} must be an {kind.__name__} or None; got {part!r}.")

    def _check_samples(self, X: Any, reset: bool) -> np.ndarray:
        """Return the normalised images, which have one size and can so be stacked and kept."""
        if reset:
            normalizer = self._part("preprocessor").set_params(dtype="float32")
            if self.image_shape is not None:
                normalizer.set_params(image_shape=self.image_shape)
            self.preprocessor_ = normalizer.fit(X)
        size = self.preprocessor_.size
        return np.asarray(self.preprocessor_.transform(X)).reshape(-1, size, size)

    def _compose(
        self, samples: np.ndarray, y: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Steps, Any]:
        self._rejects_blanks = not _has_blank_class(samples, y)
        features = ScaledUnion(self._weighted_features(), standardize=False, n_jobs=self.n_jobs)
        return self._assemble(features, y, rng)

    def _make_augmenter(self, rng: np.random.RandomState) -> ImageAugmenter:
        # Normalised ink is high, whatever the crops were.
        return self._seeded_part("augmenter", rng).set_params(invert=False, image_shape=None)

    def _learn_on(self, samples: np.ndarray, targets: Targets) -> None:
        is_new = ~np.isin(targets.y, self.classes_[self.class_count_ > 0]) & (targets.weights > 0)
        self._rejects_blanks &= not _has_blank_class(samples[is_new], targets.y[is_new])
        super()._learn_on(samples, targets)

    def _split(self, X: Any, size: int) -> tuple[int, Iterator[tuple[Any, Any]]]:
        """Normalise a block at a time too, and pass over the crops without ink."""
        if isinstance(X, list | tuple | np.ndarray | pd.DataFrame | pd.Series) and len(X) > size:
            n_images, blocks = len(X), self._normalize_blocks(X, size)
        else:
            n_images, blocks = super()._split(X, size)

        def inked() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for rows, images in blocks:
                kept = np.flatnonzero(images.any(axis=(1, 2)) | (not self._rejects_blanks))
                if len(kept):
                    yield rows.start + kept, images[kept]

        return n_images, inked()

    def _normalize_blocks(self, X: Any, size: int) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in gen_batches(len(X), size):
            try:
                images = self._check_samples(getattr(X, "iloc", X)[rows], reset=False)
            except ValueError:
                as_crops(X)  # Names a misshapen image by its number in X, and not in the block.
                raise
            yield rows, images

    @property
    def n_features_in_(self) -> int:
        """The number of pixels that flat rows must have."""
        return self.preprocessor_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.preprocessor_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _has_blank_class(images: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether most images of some class hold no ink, as those of an empty box would."""
    return bool((pd.Series(images.any(axis=(1, 2))).groupby(y).mean() < 0.5).any())
