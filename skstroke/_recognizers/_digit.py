"""The default recogniser of images."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from skstroke._recognizers._base import Recognizer, split_features
from skstroke._recognizers._projection import Block
from skstroke._utils.images import Shape
from skstroke.image import GradientMaps, ImageAugmenter, ImageNormalizer
from skstroke.svm import KernelSVC


class DigitClassifier(Recognizer):
    """Recognise images of handwritten digits, or of any other isolated symbols.

    Crops may have any size, margin, paper and pen. Each is normalised, described by its gradient
    maps and classified by an RBF support vector machine, which also learns from distorted copies
    of the training images. `default_parts` returns each of these parts, to inspect, or to change
    and pass back.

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
        Anything with a `decision_function`. Its input has a total variance of 1.
    reject_below : float, default=0
        `predict` gives `reject_label` where `score_samples` is under this.
    reject_label : object, default=None
        None is -1 among numbers and "<rejected>" among text.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    random_state : int, RandomState or None, default=0
        Seeds the copies, and the subsets that the projection and the calibration use.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
        The labels, and how many training images each had.
    preprocessor_, projection_, classifier_ : estimator
        The fitted parts.
    features_ : dict
        The fitted transformers, by name.
    temperature_ : float
        What scores are divided by before the softmax.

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
            normalizer = self._part("preprocessor")
            if self.image_shape is not None:
                normalizer.set_params(image_shape=self.image_shape)
            self.preprocessor_ = normalizer.fit(X)
        size = self.preprocessor_.size
        return self.preprocessor_._transform(X, np.float32).reshape(-1, size, size)

    def _augment(
        self,
        samples: np.ndarray,
        y: np.ndarray,
        class_sizes: np.ndarray,
        n_classes: int,
        rng: np.random.RandomState,
    ) -> tuple[np.ndarray, np.ndarray]:
        augmenter = self._seeded_augmenter(rng)
        return augmenter._extend(samples, class_sizes, n_classes, np.float32)

    def _fit_features(self, samples: np.ndarray, y: np.ndarray) -> list[Block]:
        parts = split_features(self._part("features"))
        self.features_ = {name: part.fit(samples, y) for name, (part, _) in parts.items()}
        return [Block(weight) for _, weight in parts.values()]

    def _extract(self, samples: np.ndarray) -> list[np.ndarray]:
        return [np.asarray(part.transform(samples)) for part in self.features_.values()]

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
