"""The ways to compute all tasks' kernel expansions at new samples, a bounded chunk at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from skstroke._utils.threads import map_ranges
from skstroke.svm._solver.blocks import sparse_arrays, sparse_products
from skstroke.svm._solver.expansion import WORK_PER_JOB, Expansion, SparseCoefs, chunk_size
from skstroke.svm._solver.kernel import Kernel, KernelData, finish_products
from skstroke.svm._solver.sums import TILE_POINTS, single_precision_limit

# Takes some row numbers of `X`, and their expansions with a row for each task.
Visitor = Callable[[np.ndarray, np.ndarray], None]
# Calls a visitor on chunks of `X` that cover it, from up to `n_jobs` threads.
Route = Callable[[Visitor, Any, int | None], None]

MAX_ERROR = 5e-4  # The most that single precision may change a margin.
# Single precision halves the time of prediction. That is felt from this many support vectors on,
# or from this many multiplications in a batch.
_LARGE_MODEL, _LARGE_BATCH = 500, 5e7
_TINY_BATCH = 2e5  # So few multiplications take less time than holding BLAS to one thread.
_PREPARED_VALUES = 1 << 21  # Entries of `X` that may be held in dense form at once.
_BLOCK_VALUES = 1 << 17  # Kernel values in a block: few enough to stay in the processor's cache.
_SPARSE_TILE = 1024  # Support vectors in a block.
_COMMON = 0.2  # A feature that this share of them has is quicker to multiply as a dense column.
_SPARSE_COST = 20  # A sparse multiplication takes as long as this many in a matrix product.


def is_small(n_vectors: int, X: Any) -> bool:
    """Tell whether the kernel between `X` and dense support vectors takes little time anyway."""
    return n_vectors < _LARGE_MODEL and n_vectors * X.shape[0] * (X.shape[1] + 30) < _LARGE_BATCH


def choose_route(kernel: Kernel, vectors: Any, coefs: SparseCoefs, small: bool) -> Route:
    """Return the quickest route for a kernel that is not linear."""
    if kernel.name == "precomputed":
        return _in_blocks(partial(_stored_blocks, vectors), coefs, [len(vectors)], 100, 32)
    n_vectors, n_features = vectors.shape
    if issparse(vectors):
        counts = np.unique(vectors.indices, return_counts=True)[1]
        cost = _SPARSE_COST * np.square(counts / max(n_vectors, 1)).sum() + 100
        if cost < n_features and not kernel.origin.any():
            blocks = _SparseBlocks(kernel, vectors, coefs)
            return _in_blocks(blocks, coefs, blocks.widths, cost, TILE_POINTS)
    data = kernel.prepare(dense(vectors))
    if small:  # This route is in double precision, and leaves next to nothing to compile.
        centers = data.points[:, [*range(n_features), -1, -2]]
        whole = partial(_dense_blocks, kernel, centers)
        return _in_blocks(whole, coefs, [n_vectors], n_features + 30, 1)
    return SharedSums(kernel, data, coefs)


def linear_route(weights: Any, origin: np.ndarray) -> Route:
    """Return the route for a linear kernel. `weights` may be sparse if `origin` is zero."""
    n_tasks, n_features = weights.shape
    if issparse(weights):
        by_feature = weights.T.tocsr()
        width = 4 * chunk_size(n_tasks)
        return _in_chunks(lambda X: (csr_array(X) @ by_feature).toarray().T, width, np.inf)
    kernel = Kernel("linear", 1.0, 1, 0.0, origin)
    width = min(4 * chunk_size(n_tasks), _PREPARED_VALUES // n_features + 1)
    work = (n_tasks + 30) * n_features
    return _in_chunks(lambda X: weights @ kernel.prepare(dense(X)).points[:, :-2].T, width, work)


def dense(X: Any) -> np.ndarray:
    """Return an array or a sparse matrix as an array."""
    return X.toarray() if issparse(X) else X


def slabs(X: Any) -> list[slice]:
    """Divide the rows of `X` into parts that are small enough to prepare at once."""
    step = max(_PREPARED_VALUES // (X.shape[1] + 8) // 1024, 1) * 1024
    return [slice(start, start + step) for start in range(0, X.shape[0], step)]


class SharedSums:
    """The route of the solver's scans, which is in single precision where that is safe."""

    def __init__(self, kernel: Kernel, data: KernelData, coefs: SparseCoefs) -> None:
        self._kernel, self.data = kernel, data
        self.limit = single_precision_limit(data, *coefs, MAX_ERROR)
        self._expansion = Expansion(data, coefs, np.arange(coefs.n_tasks), self.limit)

    def __call__(self, function: Visitor, X: Any, n_jobs: int | None) -> None:
        n_rows, n_features = X.shape
        # Long parts let the few rows that need double precision share a panel. But a part should
        # stay in the processor's cache, and all threads should get several.
        n_tiles = min(_BLOCK_VALUES // (n_features + 16), n_rows // 8) // TILE_POINTS
        least = WORK_PER_JOB // 2 // (self._expansion.work + 30 * n_features)
        step = max(n_tiles, least // TILE_POINTS, 1) * TILE_POINTS

        def run(start: int, stop: int) -> None:
            def shifted(places: np.ndarray, sums: np.ndarray) -> None:
                function(start + places, sums)

            samples = self._kernel.prepare(dense(X[start:stop]))
            threads = n_jobs if n_rows <= step else 1
            self._expansion.visit(shifted, samples, np.arange(stop - start), threads)

        map_ranges(run, n_rows, step, n_jobs)


def _in_chunks(expansions: Callable[[Any], np.ndarray], width: int, work: float) -> Route:
    """Return the route that computes `width` samples at a time, each at a cost of `work`."""

    def route(function: Visitor, X: Any, n_jobs: int | None) -> None:
        def run(first: int, end: int) -> None:
            for start in range(first, end, width):
                stop = min(start + width, end)
                function(np.arange(start, stop), expansions(X[start:stop]))

        if X.shape[0] * work < _TINY_BATCH:
            run(0, X.shape[0])
        else:
            map_ranges(run, X.shape[0], width * int(WORK_PER_JOB // (width * work + 1) + 1), n_jobs)

    return route


def _in_blocks(
    blocks: Callable[[Any], Any],
    coefs: SparseCoefs,
    widths: list[int],
    cost: float,
    least_rows: int,
) -> Route:
    """Return the route that multiplies blocks of kernel values by the coefficients.

    `blocks(X)` yields the kernel between `X` and consecutive tiles of `widths` support vectors. A
    value takes `cost` multiplications, and a block has at least `least_rows`.
    """
    n_vectors, n_tasks = sum(widths), coefs.n_tasks
    matrix, ends = coefs.as_matrix(n_vectors), np.cumsum(widths)
    if n_tasks * n_vectors < 5 * matrix.nnz + 10 * n_vectors:  # BLAS is then the quicker.
        matrix = matrix.toarray()
    parts = [matrix[:, end - width : end] for end, width in zip(ends, widths, strict=True)]

    def expansions(X: Any) -> np.ndarray:
        first, *others = parts
        values = iter(blocks(X))
        sums = first @ next(values).T
        for part in others:
            sums += part @ next(values).T
        return sums

    width = min(max(_BLOCK_VALUES // (widths[0] + int(cost)), least_rows), 4 * chunk_size(n_tasks))
    return _in_chunks(expansions, width, n_vectors * cost + 10 * len(coefs.rows))


def _stored_blocks(columns: np.ndarray, X: Any) -> list[np.ndarray]:
    return [dense(X).take(columns, axis=1).astype(np.float64, copy=False)]


def _dense_blocks(kernel: Kernel, centers: np.ndarray, X: Any) -> list[np.ndarray]:
    samples = kernel.prepare(dense(X))
    values = centers @ samples.points.T
    finish_products(values.reshape(-1), samples.degree)
    return [values.T]


class _SparseBlocks:
    """Kernel values with sparse support vectors, at a cost for each feature that two rows share.

    A block is in single precision if the model is large, and that is safe for all the rows.
    """

    def __init__(self, kernel: Kernel, vectors: csr_array, coefs: SparseCoefs) -> None:
        self._kernel = kernel._replace(origin=np.zeros(1))
        # Hashed features may number many millions. Those that no support vector has share one last
        # column, in which they meet nothing.
        features, counts = np.unique(vectors.indices, return_counts=True)
        self._n_columns = len(features) + 1
        self._columns = np.full(vectors.shape[1], len(features), np.int32)
        self._columns[features] = np.arange(len(features))
        vectors, data = self._prepare(vectors)
        offsets = data.points[:, 1].copy()
        is_large = len(offsets) >= _LARGE_MODEL
        self._limit = single_precision_limit(data, *coefs, MAX_ERROR) if is_large else -1.0
        is_common = np.append(counts > _COMMON * len(offsets), False)
        self._common = np.flatnonzero(is_common)
        common = vectors[:, self._common].toarray()
        vectors.data[is_common[vectors.indices]] = 0
        vectors.eliminate_zeros()
        tiles = [slice(at, at + _SPARSE_TILE) for at in range(0, len(offsets) or 1, _SPARSE_TILE)]
        self._tiles = [
            (common[tile], offsets[tile], sparse_arrays(vectors[tile].tocsc())) for tile in tiles
        ]
        self.widths = [len(offsets[tile]) for tile in tiles]

    def _prepare(self, X: Any) -> tuple[csr_array, KernelData]:
        """Return the scaled rows of `X`, and their lengths as samples of one feature."""
        X = csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        with np.errstate(over="ignore"):  # `Kernel.prepare` refuses such rows.
            lengths = np.sqrt(X.power(2).sum(axis=1))
        data = self._kernel.prepare(lengths[:, np.newaxis])
        arrays = X.data * self._kernel.form[0], self._columns[X.indices], X.indptr
        return csr_array(arrays, (X.shape[0], self._n_columns)), data

    def __call__(self, X: Any) -> Iterator[np.ndarray]:
        X, data = self._prepare(X)
        dtype = np.float32 if data.error_scales.max() <= self._limit else np.float64
        rows, offsets, arrays = np.arange(X.shape[0]), data.points[:, 1].copy(), sparse_arrays(X)
        common = X[:, self._common].toarray().astype(dtype)
        for other_common, other_offsets, other_arrays in self._tiles:
            values = np.empty((len(rows), len(other_offsets)), dtype)
            sparse_products(rows, offsets, *arrays, other_offsets, *other_arrays, values)
            values += common @ other_common.astype(dtype, copy=False).T
            finish_products(values.reshape(-1), data.degree)
            yield values
