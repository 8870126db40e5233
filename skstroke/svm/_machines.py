"""Solved tasks, made ready to score new samples."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from skstroke._threads import map_ranges
from skstroke.svm._expansion import Expansion, SparseCoefs, chunk_size
from skstroke.svm._kernel import Kernel

Result = TypeVar("Result")

# Single precision is for large models, where it halves the time, and never costs more than this.
_SINGLE_PRECISION_FROM = 500
_MAX_ERROR = 2e-4
_WORK_PER_JOB = 1 << 21  # Kernel values and terms.


class Machines:
    """The decision functions of many tasks over shared support `vectors`."""

    def __init__(
        self, kernel: Kernel, vectors: np.ndarray, coefs: SparseCoefs, biases: np.ndarray
    ) -> None:
        self.kernel, self.intercepts, self.weights = kernel, biases, None
        if kernel.name == "linear":
            self.weights = as_matrix(coefs, len(vectors)) @ (vectors - kernel.origin)
            self.intercepts = biases - self.weights @ kernel.origin
            self._work = self.weights.size // 16
        else:
            error = _MAX_ERROR if len(vectors) >= _SINGLE_PRECISION_FROM else 0.0
            self._expansion = Expansion(kernel.lift(vectors), coefs, np.arange(len(biases)), error)
            self._work = len(vectors) + len(coefs.values)

    def map_margins(
        self, function: Callable[[np.ndarray], Result], X: np.ndarray, n_jobs: int | None
    ) -> list[Result]:
        """Call `function` on the margins of consecutive parts of `X`, which have a row a task.

        All margins at once might not fit in memory: a thousand classes have half a million pairs.
        """
        width = chunk_size(len(self.intercepts))
        width *= max(_WORK_PER_JOB // (width * (self._work + len(self.intercepts))), 1)
        return map_ranges(lambda at, end: function(self._margins(X[at:end])), len(X), width, n_jobs)

    def _margins(self, X: np.ndarray) -> np.ndarray:
        if self.weights is not None:
            sums = self.weights @ X.T
        else:
            samples = self.kernel.lift(X)
            chunks = self._expansion.chunks(samples, np.arange(len(X)))
            if len(chunks) == 1:
                sums = self._expansion.sums(samples, chunks[0])
            else:
                sums = np.empty((len(self.intercepts), len(X)))
                for chunk in chunks:
                    sums[:, chunk] = self._expansion.sums(samples, chunk)
        sums += self.intercepts[:, np.newaxis]
        return sums


def as_matrix(coefs: SparseCoefs, n_vectors: int) -> csr_array:
    """Return the coefficients with a row for each task and a column for each vector."""
    shape = len(coefs.offsets) - 1, n_vectors
    return csr_array((coefs.values, coefs.rows, coefs.offsets), shape, copy=True)


def keep_support(coefs: SparseCoefs, n_samples: int) -> tuple[np.ndarray, SparseCoefs]:
    """Return the samples that have a coefficient, and the coefficients over those alone."""
    is_support = np.zeros(n_samples, np.bool_)
    is_support[coefs.rows] = True
    return np.flatnonzero(is_support), coefs._replace(rows=(is_support.cumsum() - 1)[coefs.rows])
