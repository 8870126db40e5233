"""A fitted multi-class model, and the plain arrays in which it is stored."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skstroke._utils.decomposition import DECOMPOSITIONS, choose, count_tasks, decode
from skstroke.svm._solver.expansion import Expansion, SparseCoefs, chunk_size
from skstroke.svm._solver.kernel import KERNELS, Kernel
from skstroke.svm._solver.problem import Problem, Solution
from skstroke.svm._solver.sums import single_precision_limit

# From this many support vectors on, single precision halves the time of prediction.
_SINGLE_PRECISION_FROM = 500
MAX_ERROR = 5e-4  # The most that it may change a margin.


class Model:
    """The decision functions of a decomposition's tasks, over their shared support `vectors`."""

    def __init__(
        self,
        decomposition: str,
        n_classes: int,
        kernel: Kernel,
        vectors: np.ndarray,
        coefs: SparseCoefs,
        biases: np.ndarray,
    ) -> None:
        self.decomposition, self.n_classes = decomposition, n_classes
        self.kernel, self.vectors, self.coefs, self.biases = kernel, vectors, coefs, biases
        self.weights = None
        if kernel.name == "linear":
            self.weights = coefs.as_matrix(len(vectors)) @ (vectors - kernel.origin)
        else:
            error = MAX_ERROR if len(vectors) >= _SINGLE_PRECISION_FROM else 0.0
            data = kernel.prepare(vectors)
            limit = single_precision_limit(data, *coefs, error)
            self._expansion = Expansion(data, coefs, np.arange(len(biases)), limit)

    @classmethod
    def from_solution(
        cls, X: np.ndarray, kernel: Kernel, problem: Problem, solution: Solution
    ) -> tuple[np.ndarray, Self]:
        """Return which of the problem's samples are support vectors, and the model."""
        is_support = np.bincount(solution.coefs.rows, minlength=len(problem.rows)) > 0
        support = np.flatnonzero(is_support)
        coefs = solution.coefs._replace(rows=(is_support.cumsum() - 1)[solution.coefs.rows])
        vectors, n_classes = X[problem.rows[support]], len(problem.classes)
        model = cls(problem.decomposition, n_classes, kernel, vectors, coefs, solution.biases)
        return support, model

    @property
    def intercepts(self) -> np.ndarray:
        """The biases for samples that are measured from zero, and not from the kernel's origin."""
        return self.biases - (0 if self.weights is None else self.weights @ self.kernel.origin)

    def apply(
        self, function: Callable[[np.ndarray], np.ndarray], X: np.ndarray, n_jobs: int | None
    ) -> np.ndarray:
        """Return `function(margins)`, which turns a row for each task into one for each sample.

        It is called on chunks of `X`, since all margins at once may not fit in memory: a thousand
        classes have half a million pairs.
        """
        parts = []

        def finish(chunk: np.ndarray, sums: np.ndarray) -> None:
            sums += self.biases[:, np.newaxis]
            parts.append((chunk, function(sums)))

        samples, rows = self.kernel.prepare(X), np.arange(len(X))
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

    def scores(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return a column for each class, or one for two classes."""
        return self.apply(partial(decode, self.decomposition, self.n_classes), X, n_jobs)

    def choose(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return the index of the class with the highest score."""
        return self.apply(partial(choose, self.decomposition, self.n_classes), X, n_jobs)

    def to_arrays(self) -> dict[str, Any]:
        """Return the model as arrays, numbers and text."""
        arrays = {name: getattr(self, name) for name in ("decomposition", "vectors", "biases")}
        return arrays | self.kernel._asdict() | self.coefs._asdict()

    @classmethod
    def from_arrays(cls, stored: dict[str, Any], n_classes: int, n_features: int) -> Self:
        """Rebuild a model, after checking every size and index: compiled code checks none."""
        offsets, rows = (np.array(stored[name], np.int64) for name in ("offsets", "rows"))
        values, biases, origin = (
            np.array(stored[name], np.float64) for name in ("values", "biases", "origin")
        )
        decomposition, vectors = stored["decomposition"], np.asarray(stored["vectors"])
        gamma, degree, coef0 = float(stored["gamma"]), int(stored["degree"]), float(stored["coef0"])
        if not (
            decomposition in DECOMPOSITIONS
            and stored["name"] in KERNELS
            and min(gamma, degree, n_classes - 1) >= 0
            and vectors.shape[1:] == origin.shape == (n_features,)
            and biases.shape == offsets[1:].shape == (count_tasks(decomposition, n_classes),)
            and offsets[0] == 0
            and (offsets[1:] >= offsets[:-1]).all()
            and rows.shape == values.shape == (offsets[-1],)
            and ((rows >= 0) & (rows < len(vectors))).all()
            and all(np.isfinite(array).all() for array in (values, biases, origin, vectors))
        ):
            raise ValueError("The stored arrays of this KernelSVC disagree with each other.")
        kernel = Kernel(stored["name"], gamma, degree, coef0, origin)
        coefs = SparseCoefs(offsets, rows, values)
        return cls(decomposition, n_classes, kernel, vectors, coefs, biases)
