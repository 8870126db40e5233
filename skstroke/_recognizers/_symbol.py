"""The default recogniser of pen strokes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.pipeline import FeatureUnion
from sklearn.utils import Tags, check_random_state

from skstroke._ink import Ink, as_ink
from skstroke._ink.transformers import map_chunks
from skstroke._recognizers._base import Recognizer, split_features
from skstroke._recognizers._projection import Block
from skstroke._utils.validation import check_option
from skstroke.features import HBF49, DirectionMaps, Trajectory
from skstroke.features._context_kernels import CONTEXT_NAMES
from skstroke.features._even import transform_all
from skstroke.features._turning import turning
from skstroke.preprocessing import InkAugmenter, InkPreprocessor, Resampler
from skstroke.svm import KernelSVC

# Copies fill each class up to this size. In larger classes they cost time and gain nothing.
_CLASS_SIZE = 30
_PACE = Block(0.3, standardize=True)
_CONTEXT = Block(1.5, standardize=True)
# How far a copy's pace and context stray from its source's, which would else mark its class.
_JITTER = 0.3
_TREMOR = Block(0.5, standardize=True)
# So many training symbols lose their tremor, or smooth ink would be taken for large symbols.
_COARSE_SHARE = 0.3
# Tremor and networks need this many symbols, and gain nothing on as few classes as the digits.
_MANY_SYMBOLS, _FEW_CLASSES = 5000, 10
# A network sees every row in so many further versions, whose hints stray so far.
_N_VARIATIONS, _VARIATION_JITTER = 3, 0.1


class _Coarsener(Resampler):
    """Keep the shape of a symbol, but not its tremor."""

    _parts_of_a_side = 8


@dataclass
class _Symbols:
    """Ink, and what hints at each symbol's size: its pace, then any columns of context."""

    ink: Ink
    hints: np.ndarray

    def __len__(self) -> int:
        return len(self.ink)

    def __getitem__(self, rows: slice | np.ndarray) -> "_Symbols":
        return _Symbols(self.ink[rows], self.hints[rows])


class SymbolClassifier(Recognizer):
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
    network : "auto" or bool, default="auto"
        Let small neural networks vote on the classifier's close calls, if there are over two
        classes. "auto" is as for `tremor`. They take half or more of the time of `fit`.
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
        Anything with a `decision_function`. Its input has a total variance of 1.
    reject_below : float, default=0
        `predict` gives `reject_label` where `score_samples` is under this.
    reject_label : object, default=None
        None is -1 among numbers and "<rejected>" among text.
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
    preprocessor_, projection_, classifier_ : estimator
        The fitted parts.
    network_ : estimator or None
        The networks, if any.
    features_ : dict
        The fitted transformers, by name.
    temperature_ : float
        What scores are divided by before the softmax.

    Examples
    --------
    >>> from skstroke import SymbolClassifier
    >>> plus, minus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]], [[(0, 5), (10, 5)]]
    >>> model = SymbolClassifier().fit([plus, minus], ["+", "-"])
    >>> model = model.partial_fit([[[(0, 0), (4, 9), (8, 0)]]], ["v"])
    >>> model.predict([[[(52, 90), (48, 10)], [(85, 45), (12, 53)]], [[(1, 1), (3, 8), (7, 0)]]])
    array(['+', 'v'], dtype='<U1')
    """

    # What a model file without these stands for.
    tremor: bool | str = "auto"
    network: bool | str = "auto"
    tremor_, _n_context_columns = False, 20

    def __init__(
        self,
        *,
        context: bool = False,
        pace: bool = False,
        tremor: bool | str = "auto",
        network: bool | str = "auto",
        keep_direction: bool | str = "auto",
        augmenter: InkAugmenter | None = None,
        preprocessor: Any = None,
        features: Any = None,
        n_components: int = 96,
        classifier: Any = None,
        reject_below: float = 0.0,
        reject_label: Any = None,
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
        for name in "tremor", "network", "keep_direction":
            check_option(name, getattr(self, name), ("auto", True, False))
        if not isinstance(self.augmenter, InkAugmenter | None):
            raise ValueError(f"augmenter must be an InkAugmenter or None; got {self.augmenter!r}.")
        for name in "preprocessor", "features":
            if (part := getattr(self, name)) is not None and not hasattr(part, "transform"):
                raise ValueError(f"{name} must be a transformer or None; got {part!r}.")

    def _check_samples(self, X: Any, reset: bool) -> _Symbols:
        has_context = isinstance(X, pd.DataFrame) and {"ink", *CONTEXT_NAMES} <= set(X.columns)
        if self.context and not has_context:
            raise ValueError(
                "With context=True, X must be the DataFrame that "
                "skstroke.features.with_context(ink, expression) returns."
            )
        ink = as_ink(X["ink"] if has_context else X)
        starts = ink.stroke_offsets[ink.symbol_offsets, None]
        hints = np.log(starts[1:] - starts[:-1] + 2)
        if reset:
            self._n_context_columns = len(CONTEXT_NAMES)
        if self.context:
            columns = CONTEXT_NAMES[: self._n_context_columns]
            hints = np.hstack([hints, X[columns].to_numpy(np.float64)])
            if not (finite := np.isfinite(hints).all(axis=1)).all():
                raise ValueError(f"Sample {finite.argmin()} has NaN or infinity in its context.")
        return _Symbols(ink, hints)

    def _fit(self, samples: _Symbols, y: np.ndarray) -> Self:
        if self.keep_direction == "auto":
            self.keep_direction_ = _share_of_reversed_classes(samples.ink, y) >= 1 / 20
        else:
            self.keep_direction_ = bool(self.keep_direction)
        self.tremor_ = _is_on(self.tremor, y)
        return super()._fit(samples, y)

    def _augment(
        self,
        samples: _Symbols,
        y: np.ndarray,
        class_sizes: np.ndarray,
        n_classes: int,
        rng: np.random.RandomState,
    ) -> tuple[_Symbols, np.ndarray]:
        augmenter = self._seeded_augmenter(rng)
        augmenter._check_parameters()
        # Not `fit_resample`, which would not count the symbols of earlier calls.
        wanted = np.maximum(augmenter.min_class_size, (1 + augmenter.n_copies) * class_sizes)
        copied = _rows_to_copy(class_sizes, wanted, rng)
        ink = augmenter._extend(samples.ink, copied)
        # A closed stroke cannot be oriented, so classes that need no filling need reversed copies.
        is_full = (class_sizes >= augmenter.min_class_size) & (augmenter.min_class_size > 0)
        backward = np.flatnonzero(is_full & (rng.random(len(y)) < augmenter.reverse))
        ink = augmenter.set_params(reverse=1)._extend(ink, backward)
        sources = np.concatenate([np.arange(len(y)), copied, backward])
        hints = samples.hints[sources]
        hints[len(y) :] += rng.normal(0, _JITTER, hints[len(y) :].shape)
        return _Symbols(ink, hints), sources

    def _degrade(self, rows: _Symbols, rng: np.random.RandomState) -> _Symbols:
        if not self.tremor_:
            return rows
        is_coarse = rng.random(len(rows)) < _COARSE_SHARE
        coarse = _Coarsener(n_jobs=self.n_jobs).transform(rows.ink[is_coarse])
        places = np.where(is_coarse, len(rows) + is_coarse.cumsum() - 1, np.arange(len(rows)))
        return _Symbols(Ink.concatenate([rows.ink, coarse])[places], rows.hints)

    def _variations(
        self, rows: _Symbols, y: np.ndarray, rng: np.random.RandomState
    ) -> Iterator[_Symbols]:
        if not _is_on(self.network, y) or len(pd.unique(y)) == 2:
            return
        augmenter = self._seeded_augmenter(rng)
        if not augmenter.n_copies and not augmenter.min_class_size:
            yield rows
            return
        # A seed of its own would give the same version each time.
        augmenter.set_params(random_state=check_random_state(augmenter.random_state))
        for _ in range(_N_VARIATIONS):
            ink = Ink.concatenate(augmenter._copies(rows.ink, np.arange(len(rows))))
            yield _Symbols(ink, rng.normal(rows.hints, _VARIATION_JITTER))

    def _fit_features(self, samples: _Symbols, y: np.ndarray) -> list[Block]:
        self.preprocessor_ = self._part("preprocessor")
        ink = self.preprocessor_.fit_transform(samples.ink, y)
        parts = split_features(self._part("features"))
        self.features_ = {name: part.fit(ink, y) for name, (part, _) in parts.items()}
        blocks = [
            Block(weight, standardize=not isinstance(part, DirectionMaps | Trajectory))
            for part, weight in parts.values()
        ]
        if self.tremor_:
            blocks.append(_TREMOR)
        return [*blocks, _PACE if self.pace else Block(0), _CONTEXT]

    def _extract(self, samples: _Symbols) -> list[np.ndarray]:
        ink = as_ink(self.preprocessor_.transform(samples.ink))
        features = transform_all(self.features_.values(), ink, self.n_jobs)
        if self.tremor_:
            features.append(np.concatenate(map_chunks(turning, ink, self.n_jobs)))
        return [*features, samples.hints[:, :1], samples.hints[:, 1:]]

    def _shrinkage(self, n_samples: int) -> float:
        return 1 / 400 + 1 / (64 + n_samples)  # Copies tell less of a class than writers do.

    def _to_arrays(self, samples: _Symbols) -> list[np.ndarray]:
        return [*samples.ink.arrays, samples.hints]

    def _join(self, arrays: list[np.ndarray], samples: _Symbols) -> _Symbols:
        *ink, hints = arrays
        return _Symbols(
            Ink.concatenate([Ink.from_arrays(*ink), samples.ink]),
            np.concatenate([hints, samples.hints]),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _is_on(option: bool | str, y: np.ndarray) -> bool:
    if option == "auto":
        return len(y) >= _MANY_SYMBOLS and len(pd.unique(y)) > _FEW_CLASSES
    return bool(option)


def _rows_to_copy(
    class_sizes: np.ndarray, min_class_size: int | np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    """Return the samples to copy, each as often as brings its class to about `min_class_size`."""
    wanted = np.maximum(min_class_size / class_sizes - 1, 0)
    return np.arange(len(wanted)).repeat((wanted + rng.random(len(wanted))).astype(np.intp))


def _share_of_reversed_classes(ink: Ink, y: np.ndarray) -> float:
    """Return the share of classes whose mean path, run backward, is that of another class."""
    n = 8
    places = np.asarray(Trajectory(n, stretch=0, n_jobs=1).transform(ink))[:, : 2 * n]
    paths = pd.DataFrame(places).groupby(y).mean().to_numpy()
    distances = cdist(paths.reshape(-1, 2, n)[..., ::-1].reshape(-1, 2 * n), paths)
    return float(np.mean(distances.min(axis=1) < distances.diagonal() / 5))
