"""A narrow RBF kernel, whose matrix is nearly all zeros and is kept as a sparse one.

With a very large gamma nearly every sample is a support vector, so that no active set is small.
"""

from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from skstroke._utils.jit import jit
from skstroke._utils.threads import map_ranges
from skstroke.svm._solver.blocks import Blocks, Strip, make_blocks, sparse_arrays
from skstroke.svm._solver.kernel import Kernel
from skstroke.svm._solver.problem import Settings, Tasks

_MOST_TASKS = 100  # Each is driven from Python.
_MOST_DENSITY = 0.03
_BYTES_PER_ENTRY = 24  # At the peak, while the matrix is put together.
_SAMPLE_SIZE, _TILE_SIZE = 128, 384
# Blocks cost next to nothing, so small active sets are quickest.
ACTIVE_MEMORY = 4 << 20


class NarrowBlocks(Blocks):
    """Other `blocks`, whose values that are not negligible are in the sparse `matrix`."""

    def __init__(self, blocks: Blocks, matrix: csr_array) -> None:
        self._blocks, self._matrix = blocks, matrix
        self.norms, self.cost, self.is_definite = blocks.norms, 0, True
        # An error scale allows for values near 1 all along a row. Here they are far smaller.
        sizes = np.sqrt(matrix.power(2).sum(axis=1) / len(self.norms))
        self.error_scales = blocks.error_scales * np.minimum(10 * sizes, 1)

    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""
        if dtype is np.float64:
            return self._blocks.against(columns, dtype)
        arrays = sparse_arrays(self._matrix[columns])
        return lambda rows: _dense_block(*arrays, rows, len(self.norms))

    def quick_sums(
        self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, dtype: Any
    ) -> np.ndarray | None:
        """Return `coefs @ K(centers, rows)` from the sparse matrix, if that is precise enough."""
        return None if dtype is np.float64 else (coefs @ self._matrix[centers])[rows]


@jit
def _dense_block(
    starts: np.ndarray, indices: np.ndarray, values: np.ndarray, rows: np.ndarray, size: int
) -> np.ndarray:
    """Return these `rows`, all different, of a CSC matrix that has `size` of them."""
    places = np.full(size, len(rows), np.uint32)  # The other rows go to a spare one at the end.
    for i in range(len(rows)):
        places[rows[i]] = i
    block = np.zeros((len(rows) + 1, len(starts) - 1), np.float32)
    for k in range(len(starts) - 1):
        for entry in range(starts[k], starts[k + 1]):
            block[places[indices[entry]], k] = values[entry]
    return block


def narrow_blocks(
    tasks: Tasks, X: Any, kernel: Kernel, C: float, settings: Settings
) -> NarrowBlocks | None:
    """Return the tasks' kernel matrix as a sparse one, if it then fits and otherwise would not."""
    size = len(tasks.rows)
    is_large = 5 * tasks.mean_size**2 > settings.memory and size > _TILE_SIZE
    if kernel.name != "rbf" or not is_large or tasks.coding.n_tasks > _MOST_TASKS:
        return None
    # All the values below this together change no residual by more than a twentieth of `tol`.
    least = 0.05 * settings.tol / (C * tasks.weights.sum())
    most_entries = min(_MOST_DENSITY * size**2, settings.memory / _BYTES_PER_ENTRY)
    sample = make_blocks(kernel, X, tasks.rows[:: size // _SAMPLE_SIZE][:_SAMPLE_SIZE], 1)
    places = np.arange(_SAMPLE_SIZE)
    values = sample.against(places, np.float32)(places)
    if (np.count_nonzero(values > least) - _SAMPLE_SIZE) / values.size * size**2 > most_entries:
        return None
    blocks = make_blocks(kernel, X, tasks.rows, settings.n_jobs)
    matrix = _sparse_matrix(blocks, least, most_entries, settings.n_jobs)
    return None if matrix is None else NarrowBlocks(blocks, matrix)


def _sparse_matrix(
    blocks: Blocks, least: float, most_entries: float, n_jobs: int | None
) -> csr_array | None:
    """Return the kernel values above `least`, or None if there are too many."""
    size = len(blocks.norms)
    counts: list[int] = []

    def below_diagonal(start: int, stop: int) -> list[Any]:
        block, parts = blocks.against(np.arange(start, stop), np.float32), []
        for at in range(start, size, _TILE_SIZE):
            if 2 * sum(counts) > most_entries:
                break
            values = block(np.arange(at, min(at + _TILE_SIZE, size)))
            found = np.flatnonzero(values > least)
            i, k = np.divmod(found.astype(np.int32), values.shape[1])
            kept = (at + i < size) & (start + k < stop) & (at + i > start + k)
            parts.append((values.take(found[kept]), at + i[kept], start + k[kept]))
            counts.append(len(parts[-1][0]))
        return parts

    strips = map_ranges(below_diagonal, size, _TILE_SIZE, n_jobs)
    if 2 * sum(counts) > most_entries:
        return None
    values, i, k = map(np.concatenate, zip(*chain(*strips), strict=True))
    del strips
    half = csr_array((values, (i, k)), (size, size))
    del values, i, k
    return half + half.T + eye_array(size, dtype=np.float32, format="csr")
