"""The kernel matrix of one task's active set, kept up to date as samples come and go."""

from typing import Any

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.threads import map_threads
from skstroke.svm._solver.blocks import Blocks
from skstroke.svm._solver.kernel import LANES
from skstroke.svm._solver.smo import subtract_rows

_TILE_WIDTH = 512
_THREADS_FROM = 50_000_000  # Multiplications. Below that, starting threads does not pay.


class ActiveMatrix:
    """`values[i, j]` is the kernel of `samples[i]` and `samples[j]`, which are rows of `blocks`."""

    def __init__(self, blocks: Blocks, capacity: int, dtype: Any) -> None:
        self._blocks, self.capacity, self.dtype = blocks, capacity, dtype
        self.values = np.empty((capacity, capacity), dtype)
        self.samples = np.empty(0, np.int64)

    def admit(self, wanted: np.ndarray, rows: np.ndarray, n_jobs: int | None) -> None:
        """Take in the `wanted` samples. Others stay, unless their slots are needed."""
        is_missing = np.zeros(len(rows), np.bool_)
        is_missing[wanted] = True
        vacant = np.flatnonzero(~is_missing[self.samples])
        is_missing[self.samples] = False
        entrants, size = np.flatnonzero(is_missing), len(self.samples)
        added = np.arange(size, size + len(entrants) - len(vacant))
        slots = np.concatenate([vacant[: len(entrants)], added])
        self.samples = np.concatenate([self.samples, added])
        self.samples[slots] = entrants
        order = np.concatenate([slots, np.delete(np.arange(len(self.samples)), slots)])
        ordered_rows, height = rows[self.samples[order]], _tile_height(self._blocks)

        def fill_strip(start: int) -> None:
            """Compute some slots against the entrants from there on, and against all who stay."""
            strip = slice(start, min(start + width, len(slots)))
            fill = self._blocks.against(ordered_rows[strip], self.dtype)
            buffer = np.empty((height, len(order[strip])), self.dtype)
            for at in range(start, len(order), height):
                tile = buffer[: len(order) - at]
                fill(ordered_rows[at : at + height], tile)
                _put_symmetric(self.values, order[at : at + height], order[strip], tile)

        width = _TILE_WIDTH // 2
        work = len(slots) * len(order) * self._blocks.cost
        map_threads(fill_strip, range(0, len(slots), width), n_jobs if work > _THREADS_FROM else 1)


@jit
def _put_symmetric(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, tile: np.ndarray
) -> None:
    """Store `tile` at `rows` and `columns` of `matrix`, and its mirror image."""
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for k in range(len(columns)):
            matrix[row, np.uint64(columns[k])] = tile[i, k]
    for first in range(0, len(rows), LANES):  # Transpose by cache lines.
        last = first + LANES if first + LANES < len(rows) else len(rows)
        for k in range(len(columns)):
            column = np.uint64(columns[k])
            for i in range(np.uint64(first), np.uint64(last)):
                matrix[column, np.uint64(rows[i])] = tile[i, k]


def _tile_height(blocks: Blocks) -> int:
    # Cheap values should stay in the processor's cache. Costly ones want large products.
    return 128 if blocks.cost < 128 else 512


def kernel_sums(
    blocks: Blocks,
    centers: np.ndarray,
    coefs: np.ndarray,
    rows: np.ndarray,
    dtype: Any,
    n_jobs: int | None,
) -> np.ndarray:
    """Return `coefs @ K(centers, rows)`, from kernel values of type `dtype`."""
    if not len(rows) or not len(centers):
        return np.zeros(len(rows))
    if blocks.is_linear:
        return blocks.linear_sums(centers, coefs, rows)
    height = _tile_height(blocks)
    first_rows = np.arange(height)

    def sum_strip(strip: np.ndarray) -> np.ndarray:
        fill, totals = blocks.against(strip, dtype), np.zeros(len(strip))
        buffer = np.empty((height, len(strip)), dtype)
        for at in range(0, len(centers), height):
            tile = buffer[: len(centers) - at]
            fill(centers[at : at + height], tile)
            subtract_rows(tile, first_rows, coefs[at : at + height], totals)
        return totals

    is_large = len(centers) * len(rows) * blocks.cost > _THREADS_FROM
    # An even number of equal strips, so that two threads end together.
    strips = np.array_split(rows, min(-(-len(rows) // (2 * _TILE_WIDTH)) * 2, len(rows)))
    return -np.concatenate(map_threads(sum_strip, strips, n_jobs if is_large else 1))
