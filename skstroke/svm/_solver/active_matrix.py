"""The kernel matrix of one task's active set, kept up to date as samples come and go."""

import math
from typing import Any

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.threads import map_threads
from skstroke.svm._solver.blocks import Blocks
from skstroke.svm._solver.kernel import LANES
from skstroke.svm._solver.smo import subtract_rows

_LEAST_CAPACITY = 128
_TILE_WIDTH = 512
_STRIP_WIDTH = 272  # Not a power of two, whose columns would evict each other from the cache.
_THREADS_FROM = 50_000_000  # Multiplications. Below that, starting threads does not pay.


class ActiveMatrix:
    """`values[i, j]` is the kernel of `samples[i]` and `samples[j]`, and `slots` is the inverse.

    Sample `s` is row `rows[s]` of `blocks`. Its slot is -1 while it is not active.
    """

    def __init__(self, blocks: Blocks, rows: np.ndarray, memory: int, dtype: Any) -> None:
        self._blocks, self._rows, self.dtype = blocks, rows, dtype
        most = max(math.isqrt(memory // np.dtype(dtype).itemsize), _LEAST_CAPACITY)
        self.capacity = min(most, len(rows))
        self._memory = np.empty(self.capacity**2, dtype)
        self.values = self._memory[:0].reshape(0, 0)
        self.samples, self.slots = np.empty(0, np.int64), np.full(len(rows), -1)

    def _widen(self, size: int) -> None:
        """Spread the rows out in place. Moving them costs less than touching more memory would."""
        old, self.values = self.values, self._memory[: size**2].reshape(size, size)
        for at in range(0, len(old), LANES)[::-1]:
            self.values[: len(old)][at : at + LANES, : len(old)] = old[at : at + LANES]

    def admit(self, wanted: np.ndarray, n_jobs: int | None) -> None:
        """Take in the `wanted` samples. Others stay, unless their slots are needed."""
        entrants, size = wanted[self.slots[wanted] < 0], len(self.samples)
        is_vacant = np.ones(size + 1, np.bool_)
        is_vacant[self.slots[wanted]] = False
        vacant = np.flatnonzero(is_vacant[:-1])[: len(entrants)]
        added = np.arange(size, size + len(entrants) - len(vacant))
        if not len(entrants):
            return
        if len(added):
            self._widen(size + len(added))
        slots = np.concatenate([vacant, added])
        self.slots[self.samples[vacant]] = -1
        self.samples = np.concatenate([self.samples, added])
        self.samples[slots], self.slots[entrants] = entrants, slots
        order = np.concatenate([slots, np.delete(np.arange(len(self.samples)), slots)])
        rows = self._rows[self.samples[order]]
        _fill(self.values, self._blocks, order, rows, len(slots), n_jobs)


def whole_matrix(blocks: Blocks, n_jobs: int | None) -> np.ndarray:
    """Return all kernel values, in single precision."""
    rows = np.arange(len(blocks.norms))
    matrix = np.empty((len(rows), len(rows)), np.float32)
    _fill(matrix, blocks, rows, rows, len(rows), n_jobs)
    return matrix


def _fill(
    matrix: np.ndarray,
    blocks: Blocks,
    slots: np.ndarray,
    rows: np.ndarray,
    n_new: int,
    n_jobs: int | None,
) -> None:
    """Fill in the rows and columns of the first `n_new` of the `slots`, which hold these `rows`."""

    def fill_strip(start: int) -> None:
        strip = slice(start, min(start + width, n_new))
        block = blocks.against(rows[strip], matrix.dtype.type)
        for at in range(start, len(slots), height):  # By symmetry, earlier slots are done.
            tile = slice(at, at + height)
            _put_symmetric(matrix, slots[tile], slots[strip], block(rows[tile]))

    is_large = n_new * len(slots) * blocks.cost > _THREADS_FROM
    height, width = _tile_height(blocks), _STRIP_WIDTH
    if is_large and n_new < 8 * width:  # Enough strips for the threads to end together.
        width = (n_new // (8 * 2 * LANES) * 2 + 3) * LANES
    map_threads(fill_strip, range(0, n_new, width), n_jobs if is_large else 1)


@jit
def _put_symmetric(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, tile: np.ndarray
) -> None:
    """Store `tile` at `rows` and `columns` of `matrix`, and its mirror image."""
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for k in range(len(columns)):
            matrix[row, np.uint64(columns[k])] = tile[i, k]
    for k in range(len(columns)):
        column = np.uint64(columns[k])
        for i in range(len(rows)):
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
    cancelled: np.ndarray,
) -> np.ndarray:
    """Return `coefs @ K(centers, rows)` from values of type `dtype`, unless `cancelled[0]`."""
    if (sums := blocks.quick_sums(centers, coefs, rows, dtype)) is not None:
        return sums
    height = _tile_height(blocks)
    first_rows = np.arange(height)

    def sum_strip(strip: np.ndarray) -> np.ndarray:
        block, totals = blocks.against(strip, dtype), np.zeros(len(strip))
        for at in range(0, 0 if cancelled[0] else len(centers), height):
            tile = slice(at, at + height)
            subtract_rows(block(centers[tile]), first_rows, coefs[tile], totals)
        return totals

    is_large = len(centers) * len(rows) * blocks.cost > _THREADS_FROM
    # An even number of nearly equal strips, so that two threads end together.
    n_strips = math.ceil(len(rows) / (2 * _TILE_WIDTH)) * 2
    width = math.ceil(len(rows) / (n_strips * LANES)) * LANES
    strips = [rows[at : at + width] for at in range(0, len(rows), width)]
    return -np.concatenate(map_threads(sum_strip, strips, n_jobs if is_large else 1))
