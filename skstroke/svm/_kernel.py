"""Kernel values as one matrix product followed by one elementwise function.

Each sample is *lifted* to `[a, h, 1]`. Its product with another one whose last two entries are
swapped is `a·a' + h + h'`: the exponent of the RBF kernel, or the base of the polynomial one.
"""

import math
from typing import NamedTuple

import numpy as np

from skstroke._utils.exponential import LOG2_E, exp2_in_place
from skstroke._utils.jit import jit

KERNELS = "linear", "poly", "rbf"
RBF = -1  # In place of a degree.
LANES = 16  # Gathered rows are padded to whole vectors, so that loops have no remainder.
SINGLE_ROUNDING = float(np.finfo(np.float32).eps) / 2
LARGEST_SINGLE_SIZE = 1e12  # Beyond this, kernel values come close to overflowing a float32.
_LARGEST_SIZE = 1e60
_ORIGIN_SAMPLE = 20

# A kernel is told which precision to work in by an empty array of that type.
SINGLE, DOUBLE = np.empty(0, np.float32), np.empty(0, np.float64)


class Lifted(NamedTuple):
    """Samples in the form from which kernel values are computed.

    `sizes` bounds the length of each sample in the kernel's feature space. In single precision,
    `K(i, j)` is off by about `SINGLE_ROUNDING * fragility[i] * sizes[j]`. `gram` may hold all
    those values.
    """

    points: np.ndarray
    sizes: np.ndarray
    fragility: np.ndarray
    degree: int
    gram: np.ndarray = np.empty((0, 0), np.float32)


class Kernel(NamedTuple):
    """A kernel function, and the origin from which samples are measured."""

    name: str
    gamma: float
    degree: int
    coef0: float
    origin: np.ndarray

    def lift(self, X: np.ndarray) -> Lifted:
        """Prepare the rows of `X`, or raise if their kernel values would overflow."""
        if self.name == "rbf":
            scale, shift, degree = math.sqrt(2 * self.gamma * LOG2_E), 0.0, RBF
        elif self.name == "poly":
            scale, shift, degree = math.sqrt(self.gamma), self.coef0 / 2, self.degree
        else:
            scale, shift, degree = 1.0, 0.0, 1
        points = np.empty((len(X), X.shape[1] + 2))
        points[:, :-2] = X
        lifted = Lifted(points, np.empty(len(X)), np.empty(len(X)), degree)
        if not _lift_in_place(lifted, np.array(self.origin, np.float64), scale, shift):
            raise ValueError(
                "X has values so large that the kernel overflows. Scale the features, for "
                "example with StandardScaler."
            )
        return lifted


def choose_origin(kernel_name: str, X: np.ndarray) -> np.ndarray:
    """Return the centre of `X` if the kernel allows it, since products cancel far from it."""
    if kernel_name == "poly":
        return np.zeros(X.shape[1])
    # The mean of a few rows, without those so wild that they would drag it away from the rest.
    rows = X[:: len(X) // _ORIGIN_SAMPLE + 1].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):  # Lifting such data raises.
        reach = np.abs(rows - np.sort(rows, axis=0)[len(rows) // 2]).max(axis=1)
        return rows[reach <= 10 * np.sort(reach)[len(rows) // 2]].mean(axis=0)


@jit(vectorize=True)
def _lift_in_place(lifted: Lifted, origin: np.ndarray, scale: float, shift: float) -> bool:
    points, sizes, fragility, degree, _ = lifted
    n_features = len(origin)
    for i in range(len(points)):
        square = 0.0
        for k in range(n_features):
            points[i, k] = (points[i, k] - origin[k]) * scale
            square += points[i, k] * points[i, k]
        points[i, n_features + 1] = 1.0
        if degree == RBF:
            points[i, n_features] = -square / 2
            sizes[i], fragility[i] = 1.0, 1 + square / 2
        else:
            points[i, n_features] = shift
            sizes[i] = math.sqrt(square + 2 * abs(shift)) ** degree
            # The power multiplies an error. That tells for an outlier, whose few like it dominate.
            fragility[i] = sizes[i] * max(min(square / 4, 3.0 * degree), 1.0)
        if not fragility[i] < _LARGEST_SIZE:
            return False
    return True


@jit
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


@jit
def aligned_empty(size: int, like: np.ndarray) -> np.ndarray:
    """Allocate `size` values of the type of `like`, starting on a cache line."""
    memory = np.empty(size + LANES, like.dtype)
    start = (64 - np.int64(memory.ctypes.data) % 64) % 64 // memory.itemsize
    return memory[start : start + size]


@jit
def gather(points: np.ndarray, rows: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Copy lifted `points[rows]` in the precision of `like`, padded with rows of zeros."""
    gathered = np.empty((padded(len(rows)), points.shape[1]), like.dtype)
    for i in range(len(rows)):
        source, target = points[rows[i]], gathered[i]
        for k in range(len(source)):
            target[k] = source[k]
    for i in range(len(rows), len(gathered)):
        for k in range(points.shape[1]):
            gathered[i, k] = 0
    return gathered


@jit
def gather_centers(
    points: np.ndarray, rows: np.ndarray, width: int, like: np.ndarray
) -> np.ndarray:
    """Gather the other side of a product: swapped, and in tiles with a column for each row."""
    depth = points.shape[1]
    tiles = np.zeros(((len(rows) + width - 1) // width, depth, width), like.dtype)
    for first in range(0, len(rows), LANES):  # A cache line of each row of a tile at a time.
        tile, slot = tiles[first // width], first % width
        group = rows[first : first + LANES]
        for k in range(depth):
            target = tile[k if k < depth - 2 else 2 * depth - 3 - k, slot:]
            for i in range(len(group)):
                target[i] = points[np.uint64(group[i]), k]
    return tiles


@jit
def kernel_values(
    centers: np.ndarray, points: np.ndarray, degree: int, buffer: np.ndarray
) -> np.ndarray:
    """Return the kernel between a tile of centres and gathered points, stored in `buffer`."""
    values = buffer[: centers.shape[1] * len(points)]
    matrix = values.reshape(centers.shape[1], len(points))
    if len(points) == 1:
        _multiply_vector(centers, points[0], values)
    else:
        np.dot(centers.T, points.T, matrix)
    if degree == RBF:
        exp2_in_place(values)
    elif degree >= 8:
        for i in range(len(values)):
            values[i] **= degree
    elif degree != 1:
        one = values.dtype.type(1)
        for i in range(len(values)):  # Square and multiply, unrolled so that it vectorises.
            square = values[i] * values[i]
            odd = values[i] if degree & 1 else one
            values[i] = odd * (square if degree & 2 else one) * (square**2 if degree & 4 else one)
    return matrix


@jit(vectorize=True)
def _multiply_vector(centers: np.ndarray, point: np.ndarray, products: np.ndarray) -> None:
    # Not BLAS: its vector product adds in another order than its matrix product, so a sample
    # would be rounded differently alone than in a batch.
    for i in range(len(products)):
        products[i] = 0
    for k in range(len(point)):
        factor = point[k]
        for i in range(len(products)):
            products[i] += factor * centers[k, i]
