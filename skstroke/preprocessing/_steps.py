"""The seven preprocessing steps, each a transformer of ink into ink."""

import math
from collections.abc import Sequence

import numpy as np

from skstroke._ink import MAX_COORDINATE, offsets_from_counts
from skstroke._ink.geometry import TIE, Strokes, arc_lengths, resample
from skstroke._ink.transformers import InkStep
from skstroke._utils.validation import check_number, check_option
from skstroke.preprocessing import _kernels

# A numeric spacing is refused if a chunk of symbols would get more points than _MAX_NEW_POINTS plus
# _MAX_GROWTH for each point that it has. The named spacings always stay below that.
_MAX_NEW_POINTS = 1_000_000
_MAX_GROWTH = 32


class DuplicateRemover(InkStep):
    """Drop the repeated points that a resting pen leaves.

    Parameters
    ----------
    consecutive : bool, default=True
        Drop a point only if it repeats the one before it. With False, as in the thesis, drop it
        if its position occurred anywhere earlier in the stroke, which also opens closed loops.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import DuplicateRemover
    >>> DuplicateRemover().transform([[[(0, 0), (0, 0), (4, 3), (0, 0)]]])
    Ink(1 symbol, 1 stroke, 3 points)
    """

    def __init__(self, *, consecutive: bool = True, n_jobs: int | None = -1) -> None:
        self.consecutive = consecutive
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        check_option("consecutive", self.consecutive, (True, False))

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        drop = _kernels.drop_repeats if self.consecutive else _kernels.drop_revisits
        return drop(points, strokes)


class Resampler(InkStep):
    """Space the points of each stroke evenly, whatever the speed of the pen.

    A stroke keeps its ends, and is cut into the whole number of equal parts that is nearest to
    its length over the spacing. A dot becomes one point.

    Parameters
    ----------
    spacing : {"auto", "coarse", "thesis"} or float, default="auto"
        The distance between points, along the stroke. "auto" is a sixteenth of the symbol's
        longer side, so 8 after `BoxNormalizer`, and "coarse" is an eighth. "thesis" is 0.9 times
        the stroke's length over its number of points, and so follows the device's rate. A number
        is in the units of the ink, and is refused if it would multiply the points beyond reason.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import Resampler
    >>> Resampler(spacing=2).transform([[[(0, 0), (1, 0), (6, 0)]]]).points[:, 0]
    array([0., 2., 4., 6.])
    """

    def __init__(self, spacing: str | float = "auto", *, n_jobs: int | None = -1) -> None:
        self.spacing = spacing
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        if isinstance(self.spacing, str):
            check_option("spacing", self.spacing, ("auto", "coarse", "thesis"))
        else:
            check_number("spacing", self.spacing, above=0)

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        arcs = arc_lengths(points, strokes)
        lengths = arcs[strokes[1:] - 1]
        if self.spacing == "thesis":
            parts = (strokes[1:] - strokes[:-1]) / 0.9
        elif isinstance(self.spacing, str):
            parts_of_a_side = 16 if self.spacing == "auto" else 8
            parts = parts_of_a_side * lengths / _kernels.symbol_sizes(points, strokes, symbols)
        else:
            if lengths.sum() > float(self.spacing) * (_MAX_NEW_POINTS + _MAX_GROWTH * len(points)):
                raise ValueError(
                    f"spacing={self.spacing} is too fine for strokes up to {lengths.max():.3g} "
                    'long. Use spacing="auto", or put BoxNormalizer before this step.'
                )
            parts = lengths / float(self.spacing)
        n_segments = np.maximum(np.floor(parts + (0.5 + 16 * TIE)), 1) * (lengths > 0)
        return resample(points, strokes, arcs, offsets_from_counts(n_segments + 1))


class Smoother(InkStep):
    """Even out the tremor of each stroke with a moving average, leaving its ends in place.

    Parameters
    ----------
    weights : sequence of float, default=(0.25, 0.5, 0.25)
        An odd number of non-negative weights, centred on the point and scaled to sum to 1. Where
        they reach past the end of a stroke, the end point takes their weight.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import Smoother
    >>> Smoother().transform([[[(0, 0), (1, 4), (2, 0)]]]).points[:, 1]
    array([0., 2., 0.])
    """

    def __init__(
        self, weights: Sequence[float] = (0.25, 0.5, 0.25), *, n_jobs: int | None = -1
    ) -> None:
        self.weights = weights
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        weights = list(self.weights) if np.iterable(self.weights) else []
        for weight in weights:
            check_number("Each of weights", weight, at_least=0, at_most=MAX_COORDINATE)
        if len(weights) % 2 == 0 or not any(weights):
            raise ValueError(
                f"weights must be an odd number of values, not all 0; got {self.weights!r}."
            )

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        weights = np.fromiter(self.weights, np.float64)
        return _kernels.smooth(points, strokes, weights / weights.sum())


class Dehooker(InkStep):
    """Cut off the hooks that the pen leaves as it lands and lifts.

    Parameters
    ----------
    max_angle : float, default=85
        A turn of more degrees than this, near either end of a stroke, starts a hook.
    max_length : float, default=0.12
        How near: a share of the stroke's length, at most 0.5.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import Dehooker
    >>> Dehooker().transform([[[(0, 1), (0, 0), (20, 0)]]]).points.tolist()
    [[0.0, 0.0], [20.0, 0.0]]
    """

    def __init__(
        self, *, max_angle: float = 85, max_length: float = 0.12, n_jobs: int | None = -1
    ) -> None:
        self.max_angle = max_angle
        self.max_length = max_length
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        check_number("max_angle", self.max_angle, at_least=0, at_most=180)
        check_number("max_length", self.max_length, at_least=0, at_most=0.5)

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        min_cosine = math.cos(math.radians(self.max_angle))
        keep = _kernels.outside_hooks(points, strokes, min_cosine, float(self.max_length))
        return _kernels.keep_points(points, strokes, keep)


class StrokeOrienter(InkStep):
    """Make upright and diagonal strokes run downward, and level ones to the right.

    Parameters
    ----------
    threshold : float, default=0.37
        A stroke runs along an axis if its ends are this far apart on it, as a share of the
        diagonal of the stroke's box. One that runs along neither is closed, and stays as it is.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import StrokeOrienter
    >>> StrokeOrienter().transform([[[(9, 0), (0, 1)]]]).points.tolist()
    [[0.0, 1.0], [9.0, 0.0]]
    """

    def __init__(self, threshold: float = 0.37, *, n_jobs: int | None = -1) -> None:
        self.threshold = threshold
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        check_number("threshold", self.threshold, above=0, at_most=1)

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        return _kernels.orient(points, strokes, float(self.threshold))


class StrokeSorter(InkStep):
    """Put each symbol's strokes in an order that depends on their places, not on the writer.

    Strokes are sorted by the angle, at the top-left corner of the symbol's box, from the top edge
    to their last point. Ties keep their writing order.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import StrokeSorter
    >>> equals = [[(0, 4), (9, 4)], [(0, 0), (9, 0)]]
    >>> StrokeSorter().transform([equals]).points[:, 1]
    array([0., 0., 4., 4.])
    """

    def __init__(self, *, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        return _kernels.sort_strokes(points, strokes, symbols)


class BoxNormalizer(InkStep):
    """Centre each symbol in a square and scale it to fit, keeping its proportions.

    Parameters
    ----------
    size : float, default=128
        The square runs from 0 to `size` on both axes. A dot goes to its centre.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 4.

    Examples
    --------
    >>> from skstroke.preprocessing import BoxNormalizer
    >>> BoxNormalizer().transform([[[(10, 10), (14, 12)]]]).points.tolist()
    [[0.0, 32.0], [128.0, 96.0]]
    """

    def __init__(self, size: float = 128, *, n_jobs: int | None = -1) -> None:
        self.size = size
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        check_number("size", self.size, above=0, at_most=MAX_COORDINATE)

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        return _kernels.fit_box(points, strokes, symbols, float(self.size))
