"""Solved tasks, made ready to score new samples."""

from collections.abc import Callable

import numpy as np

from skstroke.svm._expansion import Expansion, SparseCoefs, chunk_size
from skstroke.svm._kernel import Kernel
from skstroke.svm._terms import single_precision_limit

# Single precision is for large models, where it halves the time, and never costs more than this.
_SINGLE_PRECISION_FROM = 500
MAX_ERROR = 5e-4


class Machines:
    """The decision functions of many tasks over shared support `vectors`."""

    def __init__(
        self, kernel: Kernel, vectors: np.ndarray, coefs: SparseCoefs, biases: np.ndarray
    ) -> None:
        self.kernel, self.vectors, self.coefs, self.biases = kernel, vectors, coefs, biases
        self.weights = None
        if kernel.name == "linear":
            self.weights = coefs.as_matrix(len(vectors)) @ (vectors - kernel.origin)
        else:
            error = MAX_ERROR if len(vectors) >= _SINGLE_PRECISION_FROM else 0.0
            lifted = kernel.lift(vectors)
            limit = single_precision_limit(lifted, *coefs, error)
            self._expansion = Expansion(lifted, coefs, np.arange(len(biases)), limit)

    @property
    def intercepts(self) -> np.ndarray:
        """The biases for samples that are measured from zero, and not from the kernel's origin."""
        return self.biases - (0 if self.weights is None else self.weights @ self.kernel.origin)

    def apply(
        self, function: Callable[[np.ndarray], np.ndarray], X: np.ndarray, n_jobs: int | None
    ) -> np.ndarray:
        """Turn margins, with a row for each task, into a result for each sample.

        `function` gets a few samples at a time: a thousand classes have half a million pairs.
        """
        parts = []

        def finish(chunk: np.ndarray, sums: np.ndarray) -> None:
            sums += self.biases[:, np.newaxis]
            parts.append((chunk, function(sums)))

        samples, rows = self.kernel.lift(X), np.arange(len(X))
        if self.weights is None:
            self._expansion.visit(finish, samples, rows, n_jobs)
        else:
            width = 4 * chunk_size(len(self.biases), X.shape[1])
            for at in range(0, len(X), width):
                finish(rows[at : at + width], self.weights @ samples.points[at : at + width, :-2].T)
        results = np.empty((len(X), *parts[0][1].shape[1:]), parts[0][1].dtype)
        for chunk, part in parts:
            results[chunk] = part
        return results


def keep_support(coefs: SparseCoefs, n_samples: int) -> tuple[np.ndarray, SparseCoefs]:
    """Return the samples that have a coefficient, and the coefficients over those alone."""
    is_support = np.zeros(n_samples, np.bool_)
    is_support[coefs.rows] = True
    return np.flatnonzero(is_support), coefs._replace(rows=(is_support.cumsum() - 1)[coefs.rows])
