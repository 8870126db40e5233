"""Sums of kernel values for many tasks at once, each value computed a single time."""

from typing import NamedTuple

import numpy as np

from skstroke._jit import jit
from skstroke.svm._kernel import (
    LANES,
    LARGEST_SINGLE_SIZE,
    SINGLE_ROUNDING,
    Lifted,
    aligned_empty,
    kernel_values,
    padded,
)

TILE_POINTS = 256
# Up to this many multiplications, OpenBLAS does not repack its operands, which saves a quarter.
_SMALL_PRODUCT = 1_000_000


class Terms(NamedTuple):
    """Sparse coefficients, ordered by tile of centres and then by task.

    Term `t` adds `coefs[t]` times the kernel with centre `slots[t]` of its tile to `tasks[t]`.
    """

    tile_width: int
    tile_offsets: np.ndarray
    tasks: np.ndarray
    slots: np.ndarray
    coefs: np.ndarray


@jit
def _tile_width(n_centers: int, depth: int) -> int:
    """Divide centres evenly into tiles that can be used up while they are still in cache."""
    small = _SMALL_PRODUCT // (TILE_POINTS * depth) // LANES * LANES
    most = min(small, 128) if small >= 3 * LANES else 512
    n_tiles = max((n_centers + most - 1) // most, 1)
    return padded(max(n_centers + n_tiles - 1, 1) // n_tiles)


@jit
def subtracting_terms(coefs: np.ndarray, depth: int) -> Terms:
    """Return the terms of one task that subtracts `coefs[c]` times the kernel with centre `c`."""
    size, width = len(coefs), _tile_width(len(coefs), depth)
    tile_offsets = np.empty((size + width - 1) // width + 1, np.int64)
    for tile in range(len(tile_offsets)):
        tile_offsets[tile] = min(tile * width, size)
    tasks, slots, negated = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    for center in range(size):
        tasks[center], slots[center], negated[center] = 0, center % width, -coefs[center]
    return Terms(width, tile_offsets, tasks, slots, negated)


@jit
def arrange_terms(
    offsets: np.ndarray,
    rows: np.ndarray,
    coefs: np.ndarray,
    tasks: np.ndarray,
    n_rows: int,
    depth: int,
) -> tuple[np.ndarray, Terms]:
    """Return the rows that `tasks` of a sparse matrix use, and their terms over those centres."""
    uses = np.zeros(n_rows, np.int64)
    for task in tasks:
        for entry in range(offsets[task], offsets[task + 1]):
            uses[rows[entry]] += coefs[entry] != 0
    centers, center_of = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    n_centers = 0
    for row in range(n_rows):
        centers[n_centers], center_of[row] = row, n_centers
        n_centers += uses[row] > 0
    width = _tile_width(n_centers, depth)
    tile_offsets = np.zeros((n_centers + width - 1) // width + 1, np.int64)
    n_terms = 0
    for center in range(n_centers):
        n_terms += uses[centers[center]]
        tile_offsets[center // width + 1] = n_terms
    term_tasks, slots = np.empty(n_terms, np.int32), np.empty(n_terms, np.int32)
    term_coefs, filled = np.empty(n_terms), np.zeros(len(tile_offsets), np.int64)
    for position, task in enumerate(tasks):
        for entry in range(offsets[task], offsets[task + 1]):
            if coefs[entry] != 0:
                tile, slot = divmod(center_of[rows[entry]], width)
                term = tile_offsets[tile] + filled[tile]
                term_tasks[term], slots[term], term_coefs[term] = position, slot, coefs[entry]
                filled[tile] += 1
    return centers[:n_centers], Terms(width, tile_offsets, term_tasks, slots, term_coefs)


@jit
def single_precision_limit(
    lifted: Lifted, offsets: np.ndarray, rows: np.ndarray, coefs: np.ndarray, error: float
) -> float:
    """Return the fragility up to which sums in single precision are off by less than `error`.

    Each sum has the `rows` and `coefs` between two `offsets`.
    """
    largest = 0.0
    for task in range(len(offsets) - 1):
        square = 0.0
        for entry in range(offsets[task], offsets[task + 1]):
            size = lifted.sizes[rows[entry]]
            if size > LARGEST_SINGLE_SIZE:
                return -1.0
            square += (coefs[entry] * size) ** 2
        largest = max(largest, square)
    return min(error / (SINGLE_ROUNDING * np.sqrt(largest)), LARGEST_SINGLE_SIZE)


@jit
def add_terms(
    centers: np.ndarray, terms: Terms, points: np.ndarray, degree: int, scores: np.ndarray
) -> None:
    """Add each task's sum at the gathered `points` to its row of `scores`.

    Sums are kept in double precision and in a fixed order, whatever the width of `scores`.
    """
    real = points.dtype.type
    tile_width, tile_offsets, tasks, slots, coefs = terms
    width = scores.shape[1]
    points = points[:1] if width == 1 else points
    buffer = aligned_empty(tile_width * len(points), points[0])
    for tile in range(len(centers)):
        values = kernel_values(centers[tile], points, degree, buffer)
        term, end = tile_offsets[tile], tile_offsets[tile + 1]
        while term < end:
            # Unsigned indices spare numba's check for negative ones.
            task, a, coef_a = np.uint64(tasks[term]), np.uint64(slots[term]), real(coefs[term])
            if term + 3 < end and tasks[term + 3] == tasks[term]:
                # Four at a time, since reading and writing the score is most of the cost.
                b, coef_b = np.uint64(slots[term + 1]), real(coefs[term + 1])
                c, coef_c = np.uint64(slots[term + 2]), real(coefs[term + 2])
                d, coef_d = np.uint64(slots[term + 3]), real(coefs[term + 3])
                for i in range(width):
                    scores[task, i] += (coef_a * values[a, i] + coef_b * values[b, i]) + (
                        coef_c * values[c, i] + coef_d * values[d, i]
                    )
                term += 4
            else:
                for i in range(width):
                    scores[task, i] += coef_a * values[a, i]
                term += 1
