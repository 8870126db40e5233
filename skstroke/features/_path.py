"""Features of where the pen goes and which way: as pictures, and as a sequence."""

import math

import numpy as np

from skstroke._ink.geometry import divide_paths
from skstroke._utils.validation import check_number, check_option
from skstroke.features._even import EvenFeatures
from skstroke.features._path_kernels import (
    add_directions,
    add_end_points,
    lifted_shares,
    standardize,
)


class _PathFeatures(EvenFeatures):
    """Features of ink that is first evenly spaced, centred and scaled."""

    normalization: str
    stretch: float
    common_scale = True  # So `ScaledUnion` scales the columns together.

    def _check_parameters(self) -> None:
        check_option("normalization", self.normalization, ("moment", "box"))
        check_number("stretch", self.stretch, at_least=0, at_most=1)

    def _standardize(self, points: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Centre and scale each symbol in place, and return the scales of its axes."""
        moments = bool(self.normalization == "moment")
        return standardize(points, starts, moments, float(self.stretch))


class DirectionMaps(_PathFeatures):
    """Describe each symbol by blurred pictures of its ink, one for each direction of the pen.

    Each piece of ink is shared between the planes of its two nearest directions, and each plane
    is sampled on a grid through a Gaussian. The features are on one scale, so they need no scaling
    of their own, and raw ink needs no preprocessing. With `directed=False` and `pen_up_weight=0`
    they depend on neither the order nor the direction of the strokes.

    Parameters
    ----------
    n_directions : int, default=8
        The number of planes, evenly spaced from 0° (rightward) through 90° (downward).
    directed : bool, default=True
        Spread the planes over 360°. With False they span 180°, and opposite directions are one.
    grid_size : int, default=6
        Each plane has this many rows and columns.
    blur : float, default=0.6
        The standard deviation of the Gaussian, in cells.
    pen_up_weight : float, default=0.3
        The weight of the straight moves between strokes, where ink has 1.
    end_point_weight : float, default=1.0
        Add a plane of the ends of the strokes, each worth this many cells of ink. It is the only
        plane in which a dot shows. 0 leaves it out.
    normalization : {"moment", "box"}, default="moment"
        The grid covers two standard deviations on each side of the ink's centroid, which a stray
        flourish hardly moves, or else the bounding box. Ink beyond it counts at its edge.
    stretch : float, default=0.5
        How far the shorter side is stretched: 0 keeps the proportions, 1 makes a square, and 0.5
        takes the square root of the aspect ratio. A line stays thin.
    power : float, default=0.5
        Raise the features to this power. The square root evens out their variances.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    Z.-L. Bai and Q. Huo, "A Study on the Use of 8-Directional Features for Online Handwritten
    Chinese Character Recognition", International Conference on Document Analysis and Recognition,
    2005.

    C.-L. Liu and X.-D. Zhou, "Online Japanese Character Recognition Using Trajectory-Based
    Normalization and Direction Feature Extraction", International Workshop on Frontiers in
    Handwriting Recognition, 2006.

    Examples
    --------
    >>> from skstroke.features import DirectionMaps
    >>> maps = DirectionMaps(4, grid_size=1, end_point_weight=0).set_output(transform="pandas")
    >>> maps.transform([[[(0, 0), (0, 9)]]]) > 0
       direction_0_0_0  direction_90_0_0  direction_180_0_0  direction_270_0_0
    0            False              True              False              False
    """

    def __init__(
        self,
        n_directions: int = 8,
        *,
        directed: bool = True,
        grid_size: int = 6,
        blur: float = 0.6,
        pen_up_weight: float = 0.3,
        end_point_weight: float = 1.0,
        normalization: str = "moment",
        stretch: float = 0.5,
        power: float = 0.5,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_directions = n_directions
        self.directed = directed
        self.grid_size = grid_size
        self.blur = blur
        self.pen_up_weight = pen_up_weight
        self.end_point_weight = end_point_weight
        self.normalization = normalization
        self.stretch = stretch
        self.power = power
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_directions", self.n_directions, integer=True, at_least=1, at_most=64)
        check_option("directed", self.directed, (True, False))
        check_number("grid_size", self.grid_size, integer=True, at_least=1, at_most=64)
        check_number("blur", self.blur, above=0)
        check_number("pen_up_weight", self.pen_up_weight, at_least=0, at_most=100)
        check_number("end_point_weight", self.end_point_weight, at_least=0, at_most=100)
        check_number("power", self.power, above=0, at_most=1)

    def _describe(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        scales = self._standardize(points, strokes[symbols])
        n_planes, size, blur = int(self.n_directions), int(self.grid_size), float(self.blur)
        maps = np.zeros((len(scales), n_planes + bool(self.end_point_weight), size, size))
        period, pen_up = math.pi * (2 if self.directed else 1), float(self.pen_up_weight)
        add_directions(points, strokes, symbols, scales, n_planes, period, pen_up, blur, maps)
        if self.end_point_weight:
            add_end_points(points, strokes, symbols, float(self.end_point_weight), blur, maps)
        maps **= float(self.power)
        return maps.reshape(len(maps), math.prod(maps.shape[1:]))

    def _feature_names(self) -> list[str]:
        kind, period = ("direction", 360) if self.directed else ("orientation", 180)
        planes = [f"{kind}_{period * i / self.n_directions:.4g}" for i in range(self.n_directions)]
        planes += ["ends"] * bool(self.end_point_weight)
        cells = range(self.grid_size)
        return [f"{plane}_{row}_{column}" for plane in planes for row in cells for column in cells]


class Trajectory(_PathFeatures):
    """Describe each symbol by the path of the pen, cut into a fixed number of equal segments.

    The path runs through all strokes in order, and straight across the lifts between them. Each
    segment gives five features: the `x` and `y` of its middle, from about -1 to 1; `dx` and `dy`,
    its chord over its length, which are the cosine and sine of a straight segment; and `pen_up`,
    the share of it that is in the air. Raw ink needs no preprocessing.

    Parameters
    ----------
    n_segments : int, default=16
        The number of segments.
    normalization : {"moment", "box"}, default="moment"
        Positions of -1 and 1 are two standard deviations from the ink's centroid, or else the
        edges of the bounding box.
    stretch : float, default=0.5
        How far the shorter side is stretched, as in `DirectionMaps`.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    I. Guyon, P. Albrecht, Y. LeCun, J. Denker and W. Hubbard, "Design of a Neural Network Character
    Recognizer for a Touch Terminal", Pattern Recognition 24(2), 1991.

    Examples
    --------
    >>> from skstroke.features import Trajectory
    >>> path = Trajectory(2, normalization="box").set_output(transform="pandas")
    >>> path.transform([[[(0, 0), (8, 0)]]])
       x_0  x_1  y_0  y_1  dx_0  dx_1  dy_0  dy_1  pen_up_0  pen_up_1
    0 -0.5  0.5  0.0  0.0   1.0   1.0   0.0   0.0       0.0       0.0
    """

    def __init__(
        self,
        n_segments: int = 16,
        *,
        normalization: str = "moment",
        stretch: float = 0.5,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_segments = n_segments
        self.normalization = normalization
        self.stretch = stretch
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_segments", self.n_segments, integer=True, at_least=1, at_most=4096)

    def _describe(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        n, starts = int(self.n_segments), strokes[symbols]
        self._standardize(points, starts)
        knots, arcs = divide_paths(points, starts, n)
        knots = knots.reshape(-1, n + 1, 2).transpose(0, 2, 1)
        spacing = np.maximum(arcs[starts[1:] - 1, None, None] / n, 1e-300)
        middles, chords = knots[..., 1:] + knots[..., :-1], knots[..., 1:] - knots[..., :-1]
        lifted = lifted_shares(arcs, strokes, symbols, n)[:, None]
        return np.concatenate([middles, chords / spacing, lifted], axis=1).reshape(-1, 5 * n)

    def _feature_names(self) -> list[str]:
        kinds = "x", "y", "dx", "dy", "pen_up"
        return [f"{kind}_{segment}" for kind in kinds for segment in range(self.n_segments)]
