"""Blocks of the kernel matrix, from dense samples, sparse samples or a stored matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from skstroke._utils.jit import frozen, jit
from skstroke._utils.threads import map_ranges
from skstroke.svm._solver.kernel import LANES, Kernel, aligned_empty, finish_products
from skstroke.svm._solver.panels import gather, kernel_values

# Returns the kernel values of some rows, perhaps with more rows and columns after them.
Strip = Callable[[np.ndarray], np.ndarray]

_VALUES_PER_CHUNK = 1 << 17
_SINGLE_POINTS_FROM = 1 << 20  # Values. From here on, a copy in single precision saves time.
_SYMMETRY_SAMPLE = 64
_LOOK_UP_COST = 50
# A sparse feature that this share of the samples have is multiplied quicker as a dense column.
_COMMON_SHARE = 0.1


class Blocks(ABC):
    """The kernel matrix of some samples, of which any block can be had in either precision.

    `norms` and `error_scales` are as in `KernelData`. One value takes about as long as `cost`
    multiplications in a matrix product. A kernel that `is_definite` obeys Cauchy-Schwarz.
    """

    norms: np.ndarray
    error_scales: np.ndarray
    cost: float
    is_definite: bool

    @abstractmethod
    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""

    def quick_sums(
        self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, dtype: Any
    ) -> np.ndarray | None:
        """Return `coefs @ K(centers, rows)` if there is a quicker way than by blocks."""
        return None


class DenseBlocks(Blocks):
    """Kernel values of `X[rows]`, as matrix products."""

    def __init__(self, kernel: Kernel, X: np.ndarray, rows: np.ndarray, n_jobs: int | None) -> None:
        self._kernel, self._X, self._rows, self._n_jobs = kernel, X, rows, n_jobs
        self.norms, self.error_scales = np.empty((2, len(rows)))
        self.cost, self.is_definite = X.shape[1] + 30, kernel.is_definite
        self._is_linear = kernel.name == "linear"
        self._points: dict[Any, np.ndarray] = {}
        self._points_in(np.float32)

    def _points_in(self, dtype: Any) -> np.ndarray:
        def prepare(start: int, stop: int) -> None:
            data = self._kernel.prepare(self._X[self._rows[start:stop]])
            self.norms[start:stop], self.error_scales[start:stop] = data.norms, data.error_scales
            with np.errstate(over="ignore"):  # Such samples are used in double precision only.
                points[start:stop] = data.points

        if len(self._rows) * self._X.shape[1] < _SINGLE_POINTS_FROM:
            dtype = np.float64
        if dtype not in self._points:  # Threads that race here only repeat the work.
            points = np.empty((len(self._rows), self._X.shape[1] + 2), dtype)
            map_ranges(prepare, len(points), _VALUES_PER_CHUNK // points.shape[1] + 1, self._n_jobs)
            self._points[dtype] = points
        return self._points[dtype]

    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""
        points, degree, like = self._points_in(dtype), self._kernel.form[2], np.empty(0, dtype)
        panels, width = gather(points, columns, like), len(columns)

        def block(rows: np.ndarray) -> np.ndarray:
            centers = gather(points, rows, like)
            buffer = aligned_empty(len(centers) * len(panels) * LANES**2, like)
            return kernel_values(centers, panels, width, degree, buffer)

        return block

    def quick_sums(
        self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, dtype: Any
    ) -> np.ndarray | None:
        """Return `coefs @ K(centers, rows)` through a weight vector, if the kernel is linear."""
        if not self._is_linear:
            return None
        points = self._points_in(np.float64)[:, :-2]
        return (points @ (np.bincount(centers, coefs, len(points)) @ points))[rows]


class SparseBlocks(Blocks):
    """Kernel values of the rows of a sparse `X`, at a cost for each feature that two rows share."""

    def __init__(self, kernel: Kernel, X: Any) -> None:
        X = csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        # Apart from the products, a sample counts only by its length.
        with np.errstate(over="ignore"):  # `Kernel.prepare` refuses such data.
            column = np.sqrt(X.power(2).sum(axis=1))[:, np.newaxis]
        lengths = kernel._replace(origin=np.zeros(1)).prepare(column)
        self.norms, self.error_scales = lengths.norms, lengths.error_scales
        self._offsets, self._degree = lengths.points[:, 1].copy(), lengths.degree
        # Unused features are dropped, since hashed ones may number many millions.
        _, features, counts = np.unique(X.indices, return_inverse=True, return_counts=True)
        arrays = X.data * kernel.form[0], features, X.indptr
        self._X = csr_array(arrays, (X.shape[0], len(counts)))
        shares = counts / X.shape[0]
        is_common = shares > _COMMON_SHARE
        self._common, self._rare = self._X[:, is_common].toarray(), self._X[:, ~is_common]
        self._arrays = sparse_arrays(self._rare)
        self.cost = 130 + float(np.square(np.minimum(shares / _COMMON_SHARE, 1)).sum())
        self.is_definite, self._is_linear = kernel.is_definite, kernel.name == "linear"

    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""
        by_feature, offsets = sparse_arrays(self._rare[columns].tocsc()), self._offsets[columns]
        common = self._common[columns].astype(dtype).T

        def block(rows: np.ndarray) -> np.ndarray:
            values = np.empty((len(rows), len(columns)), dtype)
            sparse_products(rows, self._offsets, *self._arrays, offsets, *by_feature, values)
            values += self._common[rows].astype(dtype) @ common
            finish_products(values.reshape(-1), self._degree)
            return values

        return block

    def quick_sums(
        self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, dtype: Any
    ) -> np.ndarray | None:
        """Return `coefs @ K(centers, rows)` through a weight vector, if the kernel is linear."""
        if not self._is_linear:
            return None
        return self._X[rows] @ (coefs @ self._X[centers])


def sparse_arrays(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the arrays of a CSR or CSC matrix, as `sparse_products` takes them."""
    # Unsigned indices spare numba its check for negative ones.
    return X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data


@jit
def sparse_products(
    rows: np.ndarray,
    row_offsets: np.ndarray,
    row_starts: np.ndarray,
    features: np.ndarray,
    row_values: np.ndarray,
    column_offsets: np.ndarray,
    feature_starts: np.ndarray,
    columns: np.ndarray,
    column_values: np.ndarray,
    products: np.ndarray,
) -> None:
    """Multiply `rows` of a CSR matrix with all rows of a CSC one, and add both sides' offsets."""
    totals = column_offsets.copy()
    for i in range(len(rows)):
        for entry in range(row_starts[rows[i]], row_starts[rows[i] + 1]):
            feature, value = features[entry], row_values[entry]
            for other in range(feature_starts[feature], feature_starts[feature + 1]):
                totals[columns[other]] += value * column_values[other]
        offset = row_offsets[rows[i]]
        for k in range(len(totals)):
            products[i, k], totals[k] = totals[k] + offset, column_offsets[k]


class StoredBlocks(Blocks):
    """The kernel values `matrix[rows][:, rows]`, as the user gave them."""

    def __init__(self, matrix: np.ndarray, rows: np.ndarray) -> None:
        step = len(matrix) // _SYMMETRY_SAMPLE + 1
        if not np.allclose(matrix[::step], matrix[:, ::step].T):
            matrix = (matrix + matrix.T) / 2  # The objective depends on this part alone.
        self._matrix, self._rows = frozen(matrix, np.result_type(matrix, np.float32)), rows
        # The diagonal of an indefinite matrix may be small, so some other columns count too.
        largest = np.maximum(np.abs(matrix.diagonal()), np.abs(matrix[::step]).max(axis=0))
        self.norms = self.error_scales = np.sqrt(largest[rows], dtype=np.float64)
        self.cost, self.is_definite = _LOOK_UP_COST, False

    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""
        columns = self._rows[columns]
        return lambda rows: take_block(self._matrix, self._rows[rows], columns, dtype)


class CachedBlocks(Blocks):
    """Other `blocks`, whose whole `matrix` is at hand in single precision."""

    def __init__(self, blocks: Blocks, matrix: np.ndarray) -> None:
        self._blocks, self._matrix = blocks, matrix
        self.norms, self.error_scales = blocks.norms, blocks.error_scales
        self.cost, self.is_definite = _LOOK_UP_COST, blocks.is_definite

    def against(self, columns: np.ndarray, dtype: Any) -> Strip:
        """Return a function that gives blocks with these `columns`."""
        if dtype is np.float64:
            return self._blocks.against(columns, dtype)
        return lambda rows: take_block(self._matrix, rows, columns, dtype)


def take_block(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, dtype: Any) -> np.ndarray:
    """Return `matrix[rows][:, columns]` as `dtype`, several times as fast as NumPy."""
    block = np.empty((len(rows), len(columns)), dtype)
    _copy_block(frozen(matrix, matrix.dtype), rows, columns, block)
    return block


@jit
def _copy_block(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> None:
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for k in range(len(columns)):
            block[i, k] = matrix[row, np.uint64(columns[k])]


def make_blocks(kernel: Kernel, X: Any, rows: np.ndarray, n_jobs: int | None) -> Blocks:
    """Return the kernel matrix of `X[rows]`."""
    if kernel.name == "precomputed":
        return StoredBlocks(X.toarray() if issparse(X) else X, rows)
    return SparseBlocks(kernel, X[rows]) if issparse(X) else DenseBlocks(kernel, X, rows, n_jobs)
