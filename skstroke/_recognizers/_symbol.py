"""The default recogniser of pen strokes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.pipeline import FeatureUnion
from sklearn.utils import Tags

from skstroke._ink import Ink
from skstroke._recognizers._composed import ComposedRecognizer
from skstroke._recognizers._shell import Steps
from skstroke._recognizers._symbol_copies import SymbolAugmenter
from skstroke._utils.validation import check_option
from skstroke.features import HBF49, DirectionMaps, SymbolUnion, Trajectory
from skstroke.features.hints import CONTEXT_NAMES, HintedInk, as_hinted_ink
from skstroke.neural import CommitteeClassifier
from skstroke.preprocessing import InkAugmenter, InkPreprocessor
from skstroke.svm import KernelSVC

# Copies fill each class up to this size. In larger classes they cost time and gain nothing.
_CLASS_SIZE = 30
_TREMOR_WEIGHT, _PACE_WEIGHT, _CONTEXT_WEIGHT = 0.5, 0.3, 1.5
# Tremor and networks need this many symbols, and gain nothing on as few classes as the digits.
_MANY_SYMBOLS, _FEW_CLASSES = 5000, 10


class SymbolClassifier(ComposedRecognizer):
    """Recognise handwritten symbols from raw pen strokes, with no settings to choose.

    One sample a class is enough, and so are the defaults for 100,000. Strokes are put in a
    standard order and direction and described by several kinds of features, whose principal
    components go to an RBF support vector machine. Small classes are filled up with distorted
    copies, and with much data small neural networks vote too. `default_parts` returns the parts, to
    inspect, or to change and pass back.

    Parameters
    ----------
    context : bool, default=False
        Take the frame of `skstroke.features.with_context` instead of ink, and use each symbol's
        size and place in its expression.
    pace : bool, default=False
        Use the number of points that the device recorded, which hints at the size of a symbol in
        any units. It helps if all ink comes from devices of one rate, and misleads if not.
    tremor : "auto" or bool, default="auto"
        Use how much the pen turns on a fine scale, which also hints at size, since small symbols
        are shakier. "auto" does for 5,000 or more training symbols of over ten classes.
    network : "auto", bool or classifier, default="auto"
        Let small neural networks vote on the classifier's close calls, if there are over two
        classes. "auto" is as for `tremor`. They take half or more of the time of `fit`. True is a
        `CommitteeClassifier`; any classifier with `predict_log_proba` can vote in its place.
    keep_direction : "auto" or bool, default="auto"
        Whether the default augmenter and preprocessor respect the direction of strokes. "auto"
        does if one class in twenty is another drawn backward, like a swipe left and a swipe right.
    augmenter : InkAugmenter, default=None
        Makes the copies, in fitting only. None fills each class up to 30 samples, and
        reverses a tenth of the larger ones. The networks see three more copies of every row.
        ``InkAugmenter(0)`` makes no copies at all.
    preprocessor : transformer of ink into ink, default=None
        Runs before the features. None orients and sorts the strokes.
    features : transformer or FeatureUnion, default=None
        Describes the ink. Each part of a union is scaled to a total variance of its weight squared.
    n_components : int, default=96
        The most principal components of the features to keep.
    classifier : estimator, default=None
        Its input has a total variance of 1. One with a `decision_function` goes into a
        `MarginClassifier`. One with only `predict_proba`, such as a network, answers alone.
    reject_below : float, default=0
        `predict` gives `reject_label` where `score_samples` is under this.
    reject_label : object, default=None
        None is "<rejected>" among text. Among numbers it is -1, or one less than the lowest class
        if -1 is a class.
    max_stored_samples : int, default=1000
        A model of up to this many samples keeps them, so that `partial_fit` can start afresh.
    random_state : int, RandomState instance or None, default=0
        Seeds the copies, the networks, and the subsets that the projection and the calibration use.
    n_jobs : int or None, default=-1
        The number of threads, here, in the default parts and in skstroke's features; -1 uses every
        core.

    Attributes
    ----------
    classes_, class_count_ : ndarray of shape (n_classes,)
        The labels, and how many training symbols each had.
    keep_direction_, tremor_ : bool
        What `keep_direction` and `tremor` came to.
    estimator_ : Pipeline
        What scores the classes: `features`, `projection` and `classifier`.
    preprocessor_, projection_, classifier_ : estimator
        The fitted parts.
    detector_ : NoveltyDetector or None
        What gives `score_samples`, unless the classifier's margins do.
    network_ : estimator or None
        The networks, if any.
    features_ : dict
        The fitted transformers, by name.
    temperature_ : float
        What scores are divided by before the softmax.
    logit_offsets_ : ndarray of shape (n_classes,)
        What is then added to them to undo the classifier's class weights. Without any, zeros.

    References
    ----------
    A. Delaye and E. Anquetil, "HBF49 feature set: a first unified baseline for online symbol
    recognition", Pattern Recognition 46, 2013.

    C.-L. Liu and X.-D. Zhou, "Online Japanese character recognition using trajectory-based
    normalization and direction feature extraction", IWFHR, 2006.

    C. Guo, G. Pleiss, Y. Sun and K. Weinberger, "On calibration of modern neural networks", ICML,
    2017.

    Examples
    --------
    >>> from skstroke import SymbolClassifier
    >>> plus, minus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]], [[(0, 5), (10, 5)]]
    >>> model = SymbolClassifier().fit([plus, minus], ["+", "-"])
    >>> model = model.partial_fit([[[(0, 0), (4, 9), (8, 0)]]], ["v"])
    >>> model.predict([[[(52, 90), (48, 10)], [(85, 45), (12, 53)]], [[(1, 1), (3, 8), (7, 0)]]])
    array(['+', 'v'], dtype='<U1')
    """

    def __init__(
        self,
        *,
        context: bool = False,
        pace: bool = False,
        tremor: bool | str = "auto",
        network: Any = "auto",
        keep_direction: bool | str = "auto",
        augmenter: InkAugmenter | None = None,
        preprocessor: Any = None,
        features: Any = None,
        n_components: int = 96,
        classifier: Any = None,
        reject_below: float = 0.0,
        reject_label: Any = None,
        max_stored_samples: int = 1000,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.context = context
        self.pace = pace
        self.tremor = tremor
        self.network = network
        self.keep_direction = keep_direction
        self.augmenter = augmenter
        self.preprocessor = preprocessor
        self.features = features
        self.n_components = n_components
        self.classifier = classifier
        self.reject_below = reject_below
        self.reject_label = reject_label
        self.max_stored_samples = max_stored_samples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def default_parts(self) -> dict[str, Any]:
        """Return what None stands for in `augmenter`, `preprocessor`, `features` and `classifier`.

        Passed to `set_params`, they open their own parameters to a search.
        """
        n_jobs = self.n_jobs
        # The features resample for themselves, and smoothing or dehooking would lose detail.
        off = "remove_duplicates", "resample", "smooth", "dehook", "normalize", "final_resample"
        orientations = DirectionMaps(directed=False, grid_size=7, pen_up_weight=0, n_jobs=n_jobs)
        features = [
            ("orientations", orientations),
            ("directions", DirectionMaps(grid_size=5, end_point_weight=0, n_jobs=n_jobs)),
            ("trajectory", Trajectory(n_jobs=n_jobs)),
            ("hbf49", HBF49(n_jobs=n_jobs)),
        ]
        weights = {"orientations": 1.4, "directions": 0.9, "trajectory": 0.5, "hbf49": 0.7}
        augmenter = InkAugmenter(0, min_class_size=_CLASS_SIZE, reverse=0.1, n_jobs=n_jobs)
        preprocessor = InkPreprocessor(**dict.fromkeys(off, False), n_jobs=n_jobs)
        if getattr(self, "keep_direction_", self.keep_direction is True):
            augmenter.set_params(reverse=0)
            preprocessor.set_params(orient=False)
        return {
            "augmenter": augmenter,
            "preprocessor": preprocessor,
            "features": FeatureUnion(features, transformer_weights=weights),
            "classifier": KernelSVC(C=4, gamma=0.9, tol=0.01, n_jobs=n_jobs),
        }

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("context", self.context, (True, False))
        check_option("pace", self.pace, (True, False))
        for name in "tremor", "keep_direction":
            check_option(name, getattr(self, name), ("auto", True, False))
        if not hasattr(self.network, "predict_log_proba"):
            check_option("network, unless it is a classifier,", self.network, ("auto", True, False))
        if not isinstance(self.augmenter, InkAugmenter | None):
            raise ValueError(f"augmenter must be an InkAugmenter or None; got {self.augmenter!r}.")
        for name in "preprocessor", "features":
            if (part := getattr(self, name)) is not None and not hasattr(part, "transform"):
                raise ValueError(f"{name} must be a transformer or None; got {part!r}.")

    def _check_samples(self, X: Any, reset: bool) -> HintedInk:
        if reset:
            self._context_columns = list(CONTEXT_NAMES) if self.context else []
        return as_hinted_ink(X, self._context_columns)

    def _compose(
        self, samples: HintedInk, y: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Steps, Any]:
        if self.keep_direction == "auto":
            self.keep_direction_ = _share_of_reversed_classes(samples.ink, y) >= 1 / 20
        else:
            self.keep_direction_ = bool(self.keep_direction)
        self.tremor_ = _is_on(self.tremor, y)
        features = SymbolUnion(
            self._weighted_features(),
            self._part("preprocessor"),
            tremor_weight=_TREMOR_WEIGHT * self.tremor_,
            pace_weight=_PACE_WEIGHT * self.pace,
            context_weight=_CONTEXT_WEIGHT * self.context,
            n_jobs=self.n_jobs,
        )
        voter = None
        if hasattr(self.network, "predict_log_proba"):
            voter = self._seeded_part("network", rng)
        elif _is_on(self.network, y):
            voter = CommitteeClassifier(random_state=rng.randint(2**31 - 1), n_jobs=self.n_jobs)
        # Copies understate how a class scatters, so a small set needs more shrinkage.
        return self._assemble(features, y, rng, 1 / 400 + 1 / (64 + len(y)), voter)

    def _make_augmenter(self, rng: np.random.RandomState) -> SymbolAugmenter:
        return SymbolAugmenter(self._seeded_part("augmenter", rng), self.tremor_, rng)

    def _to_arrays(self, samples: HintedInk) -> list[np.ndarray]:
        return [*samples.ink.arrays, samples.hints]

    def _join(self, arrays: list[np.ndarray], samples: HintedInk) -> HintedInk:
        *ink, hints = arrays
        return HintedInk(
            Ink.concatenate([Ink.from_arrays(*ink), samples.ink]),
            np.concatenate([hints, samples.hints]),
        )

    @property
    def preprocessor_(self) -> Any:
        """The fitted preprocessor."""
        return self.estimator_["features"].preprocessor_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _is_on(option: bool | str, y: np.ndarray) -> bool:
    if option == "auto":
        return len(y) >= _MANY_SYMBOLS and len(pd.unique(y)) > _FEW_CLASSES
    return bool(option)


def _share_of_reversed_classes(ink: Ink, y: np.ndarray) -> float:
    """Return the share of classes whose mean path, run backward, is that of another class."""
    n = 8
    places = np.asarray(Trajectory(n, stretch=0, n_jobs=1).transform(ink))[:, : 2 * n]
    paths = pd.DataFrame(places).groupby(y).mean().to_numpy()
    distances = cdist(paths.reshape(-1, 2, n)[..., ::-1].reshape(-1, 2 * n), paths)
    return float(np.mean(distances.min(axis=1) < distances.diagonal() / 5))
