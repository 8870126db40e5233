"""The default recogniser of images."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags

from skstroke._recognizers._base import Recognizer, rows_to_copy, split_features
from skstroke._recognizers._projection import Block
from skstroke._validation import check_number
from skstroke.image import GradientMaps, ImageAugmenter, ImageNormalizer
from skstroke.image._input import Shape
from skstroke.svm import KernelSVC

# What `n_copies="auto"` aims for. Beyond these, copies cost time and gain nothing.
_CLASS_SIZE = 4000
_N_ROWS = 40_000
_MAX_COPIES = 15


class DigitClassifier(Recognizer):
    """Recognise images of handwritten digits, or of any other isolated symbols.

    Crops may have any size, margin, paper and pen. Each is normalised, described by its gradient
    maps and classified by an RBF support vector machine, which also learns from distorted copies
    of the training images.

    Parameters
    ----------
    normalizer : ImageNormalizer, default=None
        Brings the crops into one frame. None is ``ImageNormalizer(28)``.
    augmenter : ImageAugmenter, default=None
        The limits of the copies' distortions. None is ``ImageAugmenter()``.
    n_copies : "auto" or int, default="auto"
        Copies of each training image. "auto" makes up to 15, fewer for larger classes and none
        for a class of 4,000, and no more than about 40,000 in all.
    features : transformer or FeatureUnion, default=None
        Describes a stack of normalised images. None is ``GradientMaps(grid_size=6)``.
    n_components : int, default=100
        The most principal components of the features to keep.
    classifier : estimator, default=None
        Anything with a `decision_function`. None is ``KernelSVC(C=4, gamma=0.8)``.
    reject_below : float, default=0
        `predict` gives `reject_label` where `score_samples` is under this.
    reject_label : object, default=None
        None is -1 among numbers and "<rejected>" among text.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    random_state : int, RandomState or None, default=0
        Seed of the copies.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
        The labels, and how many training images each had.
    normalizer_, classifier_ : estimator
        The fitted first and last steps.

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
        normalizer: ImageNormalizer | None = None,
        augmenter: ImageAugmenter | None = None,
        n_copies: int | str = "auto",
        features: Any = None,
        n_components: int = 100,
        classifier: Any = None,
        reject_below: float = 0.0,
        reject_label: Any = None,
        image_shape: Shape | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.normalizer = normalizer
        self.augmenter = augmenter
        self.n_copies = n_copies
        self.features = features
        self.n_components = n_components
        self.classifier = classifier
        self.reject_below = reject_below
        self.reject_label = reject_label
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not (isinstance(self.n_copies, str) and self.n_copies == "auto"):
            check_number('n_copies, if not "auto",', self.n_copies, integer=True, at_least=0)
        for name, kind in ("normalizer", ImageNormalizer), ("augmenter", ImageAugmenter):
            if not isinstance(step := getattr(self, name), kind | None):
                raise ValueError(f"{name} must be an {kind.__name__} or None; got {step!r}.")

    def _check_samples(self, X: Any, reset: bool) -> np.ndarray:
        """Return the normalised images, which have one size and can so be stacked and kept."""
        if reset:
            normalizer = clone(self.normalizer or ImageNormalizer(28))
            shape = normalizer.image_shape if self.image_shape is None else self.image_shape
            self.normalizer_ = normalizer.set_params(image_shape=shape, n_jobs=self.n_jobs).fit(X)
        size = self.normalizer_.size
        return self.normalizer_._transform(X, np.float32).reshape(-1, size, size)

    def _augment(
        self,
        samples: np.ndarray,
        y: np.ndarray,
        class_sizes: np.ndarray,
        n_classes: int,
        rng: np.random.RandomState,
    ) -> tuple[np.ndarray, np.ndarray]:
        originals = np.arange(len(samples))
        if self.n_copies == "auto":
            wanted = min(_CLASS_SIZE, _N_ROWS // n_classes)
            copied = rows_to_copy(np.maximum(class_sizes, wanted / (1 + _MAX_COPIES)), wanted, rng)
        else:
            copied = originals.repeat(self.n_copies)
        augmenter = clone(self.augmenter or ImageAugmenter())
        augmenter.set_params(random_state=rng, n_jobs=self.n_jobs)
        return augmenter._extend(samples, copied, np.float32), np.concatenate([originals, copied])

    def _fit_features(self, samples: np.ndarray, y: np.ndarray) -> list[Block]:
        default = GradientMaps(grid_size=6, n_jobs=self.n_jobs)
        parts = split_features(default if self.features is None else self.features)
        self.features_ = {name: part.fit(samples, y) for name, (part, _) in parts.items()}
        return [Block(weight) for _, weight in parts.values()]

    def _extract(self, samples: np.ndarray) -> list[np.ndarray]:
        return [np.asarray(part.transform(samples)) for part in self.features_.values()]

    def _default_classifier(self) -> KernelSVC:
        return KernelSVC(C=4, gamma=0.8, n_jobs=self.n_jobs)

    @property
    def n_features_in_(self) -> int:
        """The number of pixels that flat rows must have."""
        return self.normalizer_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.normalizer_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
