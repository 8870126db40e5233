"""Blocks of the kernel matrix, from dense samples, sparse samples or a stored matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from skstroke._utils.jit import frozen, jit
from skstroke._utils.threads import map_ranges
from skstroke.svm._solver.kernel import Kernel, finish_products

# Writes the kernel values of some rows into the array that it is given, which has a row for each.
Filler = Callable[[np.ndarray, np.ndarray], None]

_VALUES_PER_CHUNK = 1 << 17
_SYMMETRY_SAMPLE = 64


class Blocks(ABC):
    """The kernel matrix of some samples, of which any block can be had in either precision.

    `norms` and `error_scales` are as in `KernelData`. One value takes about as long as `cost`
    multiplications in a matrix product. A kernel that `is_definite` obeys Cauchy-Schwarz.
    """

    norms: np.ndarray
    error_scales: np.ndarray
    cost: float
    is_definite: bool
    is_linear = False

    @abstractmethod
    def against(self, columns: np.ndarray, dtype: Any) -> Filler:
        """Return a function that gives blocks with these `columns`."""

    def linear_sums(self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return `coefs @ K(centers, rows)` through a weight vector, if the kernel `is_linear`."""
        raise NotImplementedError

    def block(self, rows: np.ndarray, columns: np.ndarray, dtype: Any) -> np.ndarray:
        """Return one block."""
        values = np.empty((len(rows), len(columns)), dtype)
        self.against(columns, dtype)(rows, values)
        return values


class DenseBlocks(Blocks):
    """Kernel values of `X[rows]`, as matrix products."""

    def __init__(self, kernel: Kernel, X: np.ndarray, rows: np.ndarray, n_jobs: int | None) -> None:
        self._kernel, self._X, self._rows, self._n_jobs = kernel, X, rows, n_jobs
        self.norms, self.error_scales = np.empty((2, len(rows)))
        self.cost, self.is_definite = X.shape[1] + 30, kernel.is_definite
        self.is_linear = kernel.name == "linear"
        self._points: dict[Any, np.ndarray] = {}
        self._points_in(np.float32)

    def _points_in(self, dtype: Any) -> np.ndarray:
        def prepare(start: int, stop: int) -> None:
            data = self._kernel.prepare(self._X[self._rows[start:stop]])
            self.norms[start:stop], self.error_scales[start:stop] = data.norms, data.error_scales
            with np.errstate(over="ignore"):  # Such samples are used in double precision only.
                points[start:stop] = data.points

        if dtype not in self._points:  # Threads that race here only repeat the work.
            points = np.empty((len(self._rows), self._X.shape[1] + 2), dtype)
            map_ranges(prepare, len(points), _VALUES_PER_CHUNK // points.shape[1] + 1, self._n_jobs)
            self._points[dtype] = points
        return self._points[dtype]

    def against(self, columns: np.ndarray, dtype: Any) -> Filler:
        """Return a function that gives blocks with these `columns`."""
        points, degree = self._points_in(dtype), self._kernel.form[2]
        centers = points.take(columns, axis=0)
        centers[:, -1], centers[:, -2] = centers[:, -2], 1

        def fill(rows: np.ndarray, values: np.ndarray) -> None:
            np.matmul(points.take(rows, axis=0), centers.T, values)
            finish_products(values.reshape(-1), degree)

        return fill

    def linear_sums(self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return `coefs @ K(centers, rows)` through a weight vector."""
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
        self._X = csr_array(arrays, (X.shape[0], max(len(counts), 1)))
        self._arrays = sparse_arrays(self._X)
        self.cost = 100 + 40 * float(np.square(counts / X.shape[0]).sum())
        self.is_definite, self.is_linear = kernel.is_definite, kernel.name == "linear"

    def against(self, columns: np.ndarray, dtype: Any) -> Filler:
        """Return a function that gives blocks with these `columns`."""
        by_feature, offsets = sparse_arrays(self._X[columns].tocsc()), self._offsets[columns]

        def fill(rows: np.ndarray, values: np.ndarray) -> None:
            sparse_products(rows, self._offsets, *self._arrays, offsets, *by_feature, values)
            finish_products(values.reshape(-1), self._degree)

        return fill

    def linear_sums(self, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return `coefs @ K(centers, rows)` through a weight vector."""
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
        self.cost, self.is_definite = 100, False

    def against(self, columns: np.ndarray, dtype: Any) -> Filler:
        """Return a function that gives blocks with these `columns`."""
        columns = self._rows[columns]
        return lambda rows, values: take_block(self._matrix, self._rows[rows], columns, values)


@jit
def take_block(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> None:
    """Copy `matrix[rows][:, columns]` into the top left of `block`."""
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for k in range(len(columns)):
            block[i, k] = matrix[row, np.uint64(columns[k])]


def make_blocks(kernel: Kernel, X: Any, rows: np.ndarray, n_jobs: int | None) -> Blocks:
    """Return the kernel matrix of `X[rows]`."""
    if kernel.name == "precomputed":
        return StoredBlocks(X.toarray() if issparse(X) else X, rows)
    return SparseBlocks(kernel, X[rows]) if issparse(X) else DenseBlocks(kernel, X, rows, n_jobs)
