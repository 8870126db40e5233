"""Kernel values as one matrix product followed by one elementwise function.

A sample `x` is stored as the *point* `[a, h, 1]`, where `a` is `x` shifted and scaled. The other
side of a product, a *centre*, has its last two entries swapped, so that the product is `a @ a' + h
+ h'`. With `h = -|a|**2 / 2` that is `-|a - a'|**2 / 2`, the RBF kernel's exponent in base 2. With
`h = coef0 / 2` it is the base of the polynomial kernel, or the argument of the sigmoid.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from scipy.sparse import issparse

from skstroke._utils.exponential import LOG2_E, exp2_in_place, tanh_in_place
from skstroke._utils.jit import jit

KERNELS = "linear", "poly", "rbf", "sigmoid", "precomputed"
RBF, SIGMOID = -1, -2  # The values of `degree` that stand for these kernels.
LANES = 16  # Floats in a cache line. Sizes are padded to it, so that SIMD loops have no remainder.
SINGLE_ROUNDING = float(np.finfo(np.float32).eps) / 2
LARGEST_SINGLE_NORM = 1e12  # Beyond this, kernel values come close to overflowing a float32.
_LARGEST_ERROR_SCALE = 1e60
_ORIGIN_SAMPLE = 20

# Compiled functions work in the precision of their argument `like`, which may be one of these.
SINGLE, DOUBLE = np.empty(0, np.float32), np.empty(0, np.float64)


class KernelData(NamedTuple):
    """Samples in the form from which kernel values are computed.

    `norms[i]` is at least `sqrt(K(i, i))`, the sample's length in feature space. In single
    precision, `K(i, j)` is off by about `SINGLE_ROUNDING * error_scales[i] * norms[j]`. `gram` is
    the cached kernel matrix, or else empty.
    """

    points: np.ndarray
    norms: np.ndarray
    error_scales: np.ndarray
    degree: int
    gram: np.ndarray = np.empty((0, 0), np.float32)


class Kernel(NamedTuple):
    """A kernel function, and the origin from which samples are measured."""

    name: str
    gamma: float
    degree: int
    coef0: float
    origin: np.ndarray

    @property
    def form(self) -> tuple[float, float, int]:
        """What samples are scaled by, their entry `h` unless it depends on them, and the degree."""
        if self.name == "rbf":
            return math.sqrt(2 * self.gamma * LOG2_E), 0.0, RBF
        if self.name == "linear":
            return 1.0, 0.0, 1
        degree = self.degree if self.name == "poly" else SIGMOID
        return math.sqrt(self.gamma), self.coef0 / 2, degree

    @property
    def is_definite(self) -> bool:
        """Whether every matrix of this kernel is sure to be positive semi-definite."""
        return self.name in ("linear", "rbf") or (self.name == "poly" and self.coef0 >= 0)

    def prepare(self, X: np.ndarray) -> KernelData:
        """Prepare the rows of a dense `X`, or raise if their kernel values would overflow."""
        scale, shift, degree = self.form
        points = np.empty((len(X), X.shape[1] + 2))
        points[:, :-2] = X
        data = KernelData(points, np.empty(len(X)), np.empty(len(X)), degree)
        if not _prepare_in_place(data, np.array(self.origin, np.float64), scale, shift):
            raise ValueError(
                "X has values so large that the kernel overflows. Scale the features, for "
                "example with StandardScaler."
            )
        return data


def choose_origin(kernel_name: str, X: Any) -> np.ndarray:
    """Return a point amid `X` from which to measure samples, or else zero.

    Far from the origin, large products nearly cancel and lose their precision. A shift changes
    nothing for the RBF kernel and only the bias for the linear one, but it would change the
    other kernels, and fill a sparse matrix.
    """
    if kernel_name not in ("linear", "rbf") or issparse(X):
        return np.zeros(X.shape[1])
    # The mean of a few rows, without outliers: those ten times as far from the median as is usual.
    rows = X[:: len(X) // _ORIGIN_SAMPLE + 1].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):  # `Kernel.prepare` refuses such data.
        reach = np.abs(rows - np.sort(rows, axis=0)[len(rows) // 2]).max(axis=1)
        return rows[reach <= 10 * np.sort(reach)[len(rows) // 2]].mean(axis=0)


@jit(vectorize=True)
def _prepare_in_place(data: KernelData, origin: np.ndarray, scale: float, shift: float) -> bool:
    """Turn samples into points, fill in their norms and error scales, and tell if all are safe."""
    points, norms, error_scales, degree, _ = data
    n_features = len(origin)
    for i in range(len(points)):
        square = 0.0
        for k in range(n_features):
            points[i, k] = (points[i, k] - origin[k]) * scale
            square += points[i, k] * points[i, k]
        points[i, n_features + 1] = 1.0
        if degree == RBF:
            points[i, n_features] = -square / 2
            norms[i], error_scales[i] = 1.0, 1 + square / 2
        elif degree == SIGMOID:
            points[i, n_features] = shift
            norms[i], error_scales[i] = 1.0, 1 + square + 2 * abs(shift)
        else:
            points[i, n_features] = shift
            norms[i] = math.sqrt(square + 2 * abs(shift)) ** degree
            # Raising to a power multiplies the relative error by the degree. Allow for that in
            # long samples, whose sums have a few huge terms and so no errors that average out.
            error_scales[i] = norms[i] * max(min(square / 4, 3.0 * degree), 1.0)
        if not error_scales[i] < _LARGEST_ERROR_SCALE:
            return False
    return True


@jit
def padded(count: int) -> int:
    """Round up to a multiple of `LANES`."""
    return (count + LANES - 1) // LANES * LANES


@jit
def aligned_empty(size: int, like: np.ndarray) -> np.ndarray:
    """Allocate `size` values of the type of `like`, starting on a cache line."""
    memory = np.empty(size + LANES, like.dtype)
    start = (64 - np.int64(memory.ctypes.data) % 64) % 64 // memory.itemsize
    return memory[start : start + size]


@register_jitable  # A call from Python then compiles only the function that its kernel needs.
def finish_products(products: np.ndarray, degree: int) -> None:
    """Turn a flat array of products of points and centres into kernel values."""
    if degree == RBF:
        exp2_in_place(products)
    elif degree == SIGMOID:
        tanh_in_place(products)
    elif degree != 1:
        _raise_in_place(products, degree)


@jit
def _raise_in_place(values: np.ndarray, degree: int) -> None:
    if degree >= 8:
        for i in range(len(values)):
            values[i] **= degree
        return
    one = values.dtype.type(1)
    for i in range(len(values)):  # Square and multiply, unrolled so that it vectorises.
        square = values[i] * values[i]
        odd = values[i] if degree & 1 else one
        values[i] = odd * (square if degree & 2 else one) * (square**2 if degree & 4 else one)
