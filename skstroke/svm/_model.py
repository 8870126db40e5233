"""A fitted multi-class model, and the plain arrays in which it is stored."""

from functools import partial
from typing import Any, Self

import numpy as np

from skstroke._utils.decomposition import DECOMPOSITIONS, choose, count_tasks, decode
from skstroke.svm._expansion import SparseCoefs
from skstroke.svm._kernel import KERNELS, Kernel
from skstroke.svm._machines import Machines, keep_support
from skstroke.svm._problem import Problem
from skstroke.svm._solution import Solution


class Model(Machines):
    """The tasks of a decomposition, over their support `vectors`."""

    def __init__(
        self,
        decomposition: str,
        n_classes: int,
        kernel: Kernel,
        vectors: np.ndarray,
        coefs: SparseCoefs,
        biases: np.ndarray,
    ) -> None:
        super().__init__(kernel, vectors, coefs, biases)
        self.decomposition, self.n_classes = decomposition, n_classes

    @classmethod
    def from_solution(
        cls, X: np.ndarray, kernel: Kernel, problem: Problem, solution: Solution
    ) -> tuple[np.ndarray, Self]:
        """Return which of the problem's samples are support vectors, and the model."""
        support, coefs = keep_support(solution.coefs, len(problem.rows))
        vectors, n_classes = X[problem.rows[support]], len(problem.classes)
        return support, cls(
            problem.decomposition, n_classes, kernel, vectors, coefs, solution.biases
        )

    def scores(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return a column for each class, or one for two classes."""
        return self.apply(partial(decode, self.decomposition, self.n_classes), X, n_jobs)

    def choose(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return the index of the class with the highest score."""
        return self.apply(partial(choose, self.decomposition, self.n_classes), X, n_jobs)

    def to_arrays(self) -> dict[str, Any]:
        """Return the model as arrays, numbers and text."""
        arrays = {
            "decomposition": self.decomposition,
            "vectors": self.vectors,
            "biases": self.biases,
        }
        return arrays | self.kernel._asdict() | self.coefs._asdict()

    @classmethod
    def from_arrays(cls, stored: dict[str, Any], n_classes: int, n_features: int) -> Self:
        """Rebuild a model, after checking every size and index, since kernels check none."""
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
