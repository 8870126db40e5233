"""Weighted sums of kernel values, for many tasks at once, with each value computed only once."""

from typing import NamedTuple

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._solver.kernel import (
    LANES,
    LARGEST_SINGLE_NORM,
    SINGLE_ROUNDING,
    KernelData,
    aligned_empty,
    kernel_values,
    padded,
)

TILE_POINTS = 256  # Points that are multiplied with a tile of centres at a time.
_TILE_VALUES = 1 << 15  # Kernel values in a tile: few enough to stay in the processor's cache.
# Up to this many multiplications, OpenBLAS does not repack its operands, which saves a quarter.
_SMALL_PRODUCT = 1_000_000


class Terms(NamedTuple):
    """The coefficients of some tasks, grouped by tile of centres, then by task, then in fours.

    Tile `k` has the fours between its two `tile_offsets`. Four `g` belongs to task `tasks[g]`, and
    its terms are `4 * g` to `4 * g + 3`. Term `t` is `coefs[t]` times the kernel with the centre in
    column `slots[t]` of the tile. Loading and storing a task's sum costs more than a term, so terms
    are added four at a time, even if that takes padding with zeros.
    """

    tile_width: int
    tile_offsets: np.ndarray
    tasks: np.ndarray
    slots: np.ndarray
    coefs: np.ndarray


@jit
def _tile_width(n_centers: int, n_points: int, depth: int) -> int:
    """Return a width that divides the centres evenly into tiles, for `n_points` at a time."""
    small = _SMALL_PRODUCT // (n_points * depth) // LANES * LANES
    most = min(small, _TILE_VALUES // n_points // LANES * LANES) if small >= 3 * LANES else 512
    n_tiles = max((n_centers + most - 1) // most, 1)
    return padded(max(n_centers + n_tiles - 1, 1) // n_tiles)


@jit
def _zero_terms(width: int, tile_offsets: np.ndarray) -> Terms:
    size = tile_offsets[-1]
    # Unsigned indices spare numba its check for negative ones, here and throughout the solver.
    tasks, slots = np.zeros(size, np.uint32), np.zeros(4 * size, np.uint32)
    return Terms(width, tile_offsets, tasks, slots, np.zeros(4 * size))


@jit
def subtracting_terms(coefs: np.ndarray, depth: int) -> Terms:
    """Return the terms of one task that subtracts `coefs[c]` times the kernel with centre `c`."""
    size, width = len(coefs), _tile_width(len(coefs), TILE_POINTS, depth)
    tile_offsets = np.empty((size + width - 1) // width + 1, np.int64)
    for tile in range(len(tile_offsets)):
        tile_offsets[tile] = (min(tile * width, size) + 3) // 4
    terms, slot = _zero_terms(width, tile_offsets), 0
    for center in range(size):
        terms.slots[center], terms.coefs[center] = slot, -coefs[center]
        slot = slot + 1 if slot + 1 < width else 0
    return terms


@jit
def arrange_terms(
    offsets: np.ndarray,
    rows: np.ndarray,
    coefs: np.ndarray,
    tasks: np.ndarray,
    n_rows: int,
    n_points: int,
    depth: int,
) -> tuple[np.ndarray, Terms]:
    """Return the rows that `tasks` use as centres, and their terms, from `SparseCoefs` arrays."""
    is_used = np.zeros(n_rows, np.int64)
    for task in tasks:
        for entry in range(offsets[task], offsets[task + 1]):
            is_used[rows[entry]] = 1
    centers, n_centers = np.empty(n_rows, np.int64), 0
    for row in range(n_rows):
        centers[n_centers] = row
        n_centers += is_used[row]
    width = _tile_width(n_centers, n_points, depth)
    tile_of, slot_of = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    for center in range(n_centers):
        tile_of[centers[center]], slot_of[centers[center]] = divmod(center, width)

    n_tiles = (n_centers + width - 1) // width
    tile_offsets = np.zeros(n_tiles + 1, np.int64)
    terms = _zero_terms(width, tile_offsets)
    for is_counted in False, True:  # The first pass only finds how much room each tile needs.
        filled, owners = np.zeros(n_tiles, np.int64), np.zeros(n_tiles, np.int64)
        for position, task in enumerate(tasks):
            for entry in range(offsets[task], offsets[task + 1]):
                tile = tile_of[rows[entry]]
                if owners[tile] != position:  # A new task starts a new four.
                    owners[tile], filled[tile] = position, (filled[tile] + 3) // 4 * 4
                if is_counted:
                    term = 4 * tile_offsets[tile] + filled[tile]
                    terms.tasks[term // 4], terms.slots[term] = position, slot_of[rows[entry]]
                    terms.coefs[term] = coefs[entry]
                filled[tile] += 1
        if not is_counted:
            for tile in range(n_tiles):
                tile_offsets[tile + 1] = tile_offsets[tile] + (filled[tile] + 3) // 4
            terms = _zero_terms(width, tile_offsets)
    return centers[:n_centers], terms


@jit
def single_precision_limit(
    data: KernelData, offsets: np.ndarray, rows: np.ndarray, coefs: np.ndarray, error: float
) -> float:
    """Return the largest error scale at which a sample's sums may be single precision.

    Each sum has the `rows` and `coefs` between two `offsets`, and must be off by less than `error`.
    Rounding errors are taken as independent, so that they add up to `SINGLE_ROUNDING * error_scale
    * sqrt(sum((coefs * norms)**2))`.
    """
    largest = 0.0
    for task in range(len(offsets) - 1):
        square = 0.0
        for entry in range(offsets[task], offsets[task + 1]):
            norm = data.norms[rows[entry]]
            if norm > LARGEST_SINGLE_NORM:
                return -1.0
            square += (coefs[entry] * norm) ** 2
        largest = max(largest, square)
    return min(error / (SINGLE_ROUNDING * np.sqrt(largest)), LARGEST_SINGLE_NORM)


@jit
def add_terms(
    centers: np.ndarray, terms: Terms, points: np.ndarray, degree: int, scores: np.ndarray
) -> None:
    """Add each task's sum at the gathered `points` to its row of `scores`.

    Sums are kept in double precision and in a fixed order, whatever the width of `scores`.
    """
    real = points.dtype.type
    tile_width, tile_offsets, tasks = terms[:3]
    slots, coefs = terms.slots.reshape(len(tasks), 4), terms.coefs.reshape(len(tasks), 4)
    width = scores.shape[1]
    points = points[:1] if width == 1 else points
    buffer = aligned_empty(tile_width * len(points), points[0])
    for tile in range(len(centers)):
        values = kernel_values(centers[tile], points, degree, buffer)
        for four in range(np.uint64(tile_offsets[tile]), np.uint64(tile_offsets[tile + 1])):
            task = tasks[four]
            a, b, c, d = slots[four, 0], slots[four, 1], slots[four, 2], slots[four, 3]
            coef_a, coef_b = real(coefs[four, 0]), real(coefs[four, 1])
            coef_c, coef_d = real(coefs[four, 2]), real(coefs[four, 3])
            if width == 1:  # For one sample, setting up the SIMD loop costs more than the sum.
                scores[task, 0] += (coef_a * values[a, 0] + coef_b * values[b, 0]) + (
                    coef_c * values[c, 0] + coef_d * values[d, 0]
                )
                continue
            for i in range(width):
                scores[task, i] += (coef_a * values[a, i] + coef_b * values[b, i]) + (
                    coef_c * values[c, i] + coef_d * values[d, i]
                )


@jit(vectorize=True)
def subtract_linear(
    points: np.ndarray, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> None:
    """Subtract `coefs @ K(centers, rows)` from `totals` through a weight vector, at degree 1."""
    weights = np.zeros(points.shape[1])
    for c, center in enumerate(centers):
        coef, point = coefs[c], points[center]
        for k in range(len(weights)):
            weights[k] += coef * point[k]
    weights[-2], weights[-1] = weights[-1], weights[-2]  # As in any centre.
    for i, row in enumerate(rows):
        total, point = 0.0, points[row]
        for k in range(len(weights)):
            total += weights[k] * point[k]
        totals[i] -= total
