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
)
from skstroke.svm._solver.panels import kernel_values

# Centres and points that are multiplied at a time, so that their values stay in the cache.
_TILE_CENTERS, TILE_POINTS = 128, 256


class Terms(NamedTuple):
    """The coefficients of some tasks, grouped by tile of centres, then by task, then in fours.

    Tile `k` has the fours between its two `tile_offsets`. Four `g` belongs to task `tasks[g]`, and
    its terms are `4 * g` to `4 * g + 3`. Term `t` is `coefs[t]` times the kernel with the centre in
    column `slots[t]` of the tile. Loading and storing a task's sum costs more than a term, so terms
    are added four at a time, even if that takes padding with zeros. Unsigned indices spare numba
    its check for negative ones, here and throughout the solver.
    """

    tile_offsets: np.ndarray
    tasks: np.ndarray
    slots: np.ndarray
    coefs: np.ndarray


@jit
def subtracting_terms(coefs: np.ndarray) -> Terms:
    """Return the terms of one task that subtracts `coefs[c]` times the kernel with centre `c`."""
    size = (len(coefs) + 3) // 4
    tile_offsets = np.empty((len(coefs) + _TILE_CENTERS - 1) // _TILE_CENTERS + 1, np.int64)
    for tile in range(len(tile_offsets)):
        tile_offsets[tile] = min(tile * _TILE_CENTERS // 4, size)
    tasks, slots = np.zeros(size, np.uint32), np.zeros(4 * size, np.uint8)
    negated = np.zeros(4 * size)
    for center in range(len(coefs)):
        slots[center], negated[center] = center % _TILE_CENTERS, -coefs[center]
    return Terms(tile_offsets, tasks, slots, negated)


@jit
def arrange_terms(
    offsets: np.ndarray, rows: np.ndarray, coefs: np.ndarray, tasks: np.ndarray, n_rows: int
) -> tuple[np.ndarray, Terms]:
    """Return the rows that `tasks` use as centres, and their terms, from `SparseCoefs` arrays."""
    places = np.zeros(n_rows, np.uint32)
    for task in tasks:
        for entry in range(offsets[task], offsets[task + 1]):
            places[rows[entry]] = 1
    centers, n_centers = np.empty(n_rows, np.int64), 0
    for row in range(n_rows):
        is_used = places[row] != 0
        centers[n_centers], places[row] = row, n_centers
        n_centers += is_used

    n_tiles = (n_centers + _TILE_CENTERS - 1) // _TILE_CENTERS
    tile_offsets = np.zeros(n_tiles + 1, np.int64)
    for is_counted in range(2):  # The first pass only finds how much room each tile needs.
        size = tile_offsets[-1]
        owners, slots = np.zeros(size, np.uint32), np.zeros(4 * size, np.uint8)
        values = np.zeros(4 * size)
        filled, latest = np.zeros(n_tiles, np.int64), np.zeros(n_tiles, np.int64)
        for position in range(len(tasks)):
            for entry in range(offsets[tasks[position]], offsets[tasks[position] + 1]):
                place = places[rows[entry]]
                tile = place // _TILE_CENTERS
                if latest[tile] != position:  # A new task starts a new four.
                    latest[tile], filled[tile] = position, (filled[tile] + 3) // 4 * 4
                if is_counted:
                    term = 4 * tile_offsets[tile] + filled[tile]
                    owners[term // 4], slots[term] = position, place % _TILE_CENTERS
                    values[term] = coefs[entry]
                filled[tile] += 1
        for tile in range(n_tiles):
            tile_offsets[tile + 1] = tile_offsets[tile] + (filled[tile] + 3) // 4
    return centers[:n_centers], Terms(tile_offsets, owners, slots, values)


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
    """Add each task's sum at the `points` to its row of `scores`. Both sides come as panels.

    Sums are kept in double precision and in a fixed order, whatever the width of `scores`.
    """
    real = points.dtype.type
    tile_offsets, tasks = terms.tile_offsets, terms.tasks
    slots, coefs = terms.slots.reshape(len(tasks), 4), terms.coefs.reshape(len(tasks), 4)
    width, step = scores.shape[1], _TILE_CENTERS // LANES
    buffer = aligned_empty(_TILE_CENTERS * LANES * len(points), points[0, 0])
    for tile in range(len(tile_offsets) - 1):
        values = kernel_values(
            centers[tile * step : (tile + 1) * step], points, width, degree, buffer
        )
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
