"""A fitted multi-class model, and the plain arrays in which it is stored."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from skstroke._utils.decomposition import DECOMPOSITIONS, VOTES, choose, count_tasks, decode, encode
from skstroke.svm._solver.duels import UNDECIDED, Duels
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.kernel import KERNELS, Kernel
from skstroke.svm._solver.prediction import (
    Route,
    SharedSums,
    choose_route,
    dense,
    is_small,
    linear_route,
    slabs,
)
from skstroke.svm._solver.problem import Problem, Solution


class Model:
    """The decision functions of a decomposition's tasks, over their shared support `vectors`.

    `vectors` and the samples to predict may each be an array or a CSR matrix. With a precomputed
    kernel, samples have a column for each training row, and `vectors` lists the columns to use.
    `weights` are those of a linear kernel, and sparse if `vectors` are.
    """

    def __init__(
        self,
        decomposition: str,
        n_classes: int,
        kernel: Kernel,
        vectors: Any,
        coefs: SparseCoefs,
        biases: np.ndarray,
    ) -> None:
        self.decomposition, self.n_classes = decomposition, n_classes
        self.kernel, self.vectors, self.coefs, self.biases = kernel, vectors, coefs, biases
        self.weights: Any = None
        if kernel.name == "linear":
            stays_sparse = issparse(vectors) and not kernel.origin.any()
            shifted = vectors if stays_sparse else dense(vectors) - kernel.origin
            self.weights = coefs.as_matrix(vectors.shape[0]) @ shifted
        # Left to the first prediction, so that a fit neither waits for it nor compiles it.
        self._routes: dict[bool, Route] = {}
        self._duels: Duels | None = None

    @classmethod
    def from_solution(
        cls, X: Any, kernel: Kernel, problem: Problem, solution: Solution
    ) -> tuple[np.ndarray, Self]:
        """Return which of the problem's samples are support vectors, and the model."""
        is_support = np.bincount(solution.coefs.rows, minlength=len(problem.rows)) > 0
        support = np.flatnonzero(is_support)
        coefs = solution.coefs._replace(rows=(is_support.cumsum() - 1)[solution.coefs.rows])
        rows, n_classes = problem.rows[support], len(problem.classes)
        vectors = rows if kernel.name == "precomputed" else X[rows]
        model = cls(problem.decomposition, n_classes, kernel, vectors, coefs, solution.biases)
        return support, model

    @property
    def intercepts(self) -> np.ndarray:
        """The biases for samples that are measured from zero, and not from the kernel's origin."""
        return self.biases - (0 if self.weights is None else self.weights @ self.kernel.origin)

    def _route(self, X: Any) -> Route:
        small = is_small(self.vectors.shape[0], X)
        if small not in self._routes:  # Threads that race here only repeat the work.
            if self.weights is None:
                self._routes[small] = choose_route(self.kernel, self.vectors, self.coefs, small)
            else:
                self._routes[small] = linear_route(self.weights, self.kernel.origin)
        return self._routes[small]

    def apply(
        self, function: Callable[[np.ndarray], np.ndarray], X: Any, n_jobs: int | None
    ) -> np.ndarray:
        """Return `function(margins)`, which turns a row for each task into one for each sample.

        It is called on chunks of `X`, since all margins at once may not fit in memory: a thousand
        classes have half a million pairs.
        """
        output: list[np.ndarray] = []

        def finish(rows: np.ndarray, sums: np.ndarray) -> None:
            sums += self.biases[:, np.newaxis]
            part = function(sums)
            if not output:  # If threads race here, all use the first array.
                output.append(np.empty((X.shape[0], *part.shape[1:]), part.dtype))
            output[0][rows] = part

        self._route(X)(finish, X, n_jobs)
        return output[0]

    def scores(self, X: Any, n_jobs: int | None) -> np.ndarray:
        """Return a column for each class, or one for two classes."""
        return self.apply(partial(decode, self.decomposition, self.n_classes), X, n_jobs)

    def choose(self, X: Any, n_jobs: int | None) -> np.ndarray:
        """Return the index of the class with the highest score."""
        return self.classify(partial(choose, self.decomposition, self.n_classes), X, n_jobs)

    def classify(
        self, rule: Callable[[np.ndarray], np.ndarray], X: Any, n_jobs: int | None
    ) -> np.ndarray:
        """Return `rule(margins)`, where the rule picks a class that wins all its pairs."""
        chosen = self.unbeaten(X, n_jobs)
        is_open = chosen == UNDECIDED
        if is_open.all():
            return self.apply(rule, X, n_jobs)
        for slab in slabs(X):
            if len(rest := slab.start + is_open[slab].nonzero()[0]):
                chosen[rest] = self.apply(rule, X[rest], n_jobs)
        return chosen

    def unbeaten(self, X: Any, n_jobs: int | None, pairs: Any = slice(None)) -> np.ndarray:
        """Return the class that wins all its pairs, where duels show one, or else `UNDECIDED`.

        If the model holds several solutions for some pairs, `pairs` gives each task's number.
        """
        chosen, route = np.full(X.shape[0], UNDECIDED), self._route(X)
        if self.decomposition == VOTES and self.n_classes > 4 and isinstance(route, SharedSums):
            if self._duels is None:
                classes = encode(VOTES, self.n_classes).classes.reshape(-1, 2)[pairs]
                self._duels = Duels(route, self.coefs, self.biases, classes)
            for slab in slabs(X):
                if self._duels.pay(len(chosen[slab])):
                    chosen[slab] = self._duels.winners(self.kernel.prepare(dense(X[slab])), n_jobs)
        return chosen

    def to_arrays(self) -> dict[str, Any]:
        """Return the model as arrays, numbers and text."""
        arrays = {name: getattr(self, name) for name in ("decomposition", "vectors", "biases")}
        if issparse(vectors := self.vectors):
            arrays["vectors"] = vectors.data
            arrays["vector_features"], arrays["vector_offsets"] = vectors.indices, vectors.indptr
        return arrays | self.kernel._asdict() | self.coefs._asdict()

    @classmethod
    def from_arrays(cls, stored: dict[str, Any], n_classes: int, n_features: int) -> Self:
        """Rebuild a model, after checking every size and index: compiled code checks none."""
        offsets, rows = (np.array(stored[name], np.int64) for name in ("offsets", "rows"))
        values, biases, origin = (
            np.array(stored[name], np.float64) for name in ("values", "biases", "origin")
        )
        decomposition, vectors = stored["decomposition"], _stored_vectors(stored, n_features)
        gamma, degree, coef0 = float(stored["gamma"]), int(stored["degree"]), float(stored["coef0"])
        if not (
            decomposition in DECOMPOSITIONS
            and stored["name"] in KERNELS
            and min(gamma, degree, n_classes - 1) >= 0
            and vectors is not None
            and origin.shape == (n_features,)
            and biases.shape == offsets[1:].shape == (count_tasks(decomposition, n_classes),)
            and _is_csr(offsets, rows, values, vectors.shape[0])
            and all(np.isfinite(array).all() for array in (values, biases, origin))
        ):
            raise ValueError("The stored arrays of this KernelSVC disagree with each other.")
        kernel = Kernel(stored["name"], gamma, degree, coef0, origin)
        coefs = SparseCoefs(offsets, rows, values)
        return cls(decomposition, n_classes, kernel, vectors, coefs, biases)


def _stored_vectors(stored: dict[str, Any], n_features: int) -> Any:
    """Return the support vectors, or None if their arrays are unsound."""
    vectors = np.asarray(stored["vectors"])
    if not np.isfinite(vectors).all():
        return None
    if stored["name"] == "precomputed":
        is_sound = vectors.ndim == 1 and vectors.dtype.kind == "i"
        return vectors if is_sound and _are_below(vectors, n_features) else None
    if "vector_offsets" not in stored:
        return vectors if vectors.shape[1:] == (n_features,) else None
    offsets, features = (np.asarray(stored[f"vector_{name}"]) for name in ("offsets", "features"))
    if not _is_csr(offsets, features, vectors, n_features):
        return None
    return csr_array((vectors, features, offsets), (len(offsets) - 1, n_features), copy=True)


def _is_csr(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, n_columns: int) -> bool:
    return bool(
        offsets.dtype.kind == columns.dtype.kind == "i"
        and offsets.ndim == 1
        and offsets[:1].tolist() == [0]
        and (offsets[1:] >= offsets[:-1]).all()
        and columns.shape == values.shape == (offsets[-1],)
        and _are_below(columns, n_columns)
    )


def _are_below(indices: np.ndarray, size: int) -> bool:
    return bool(((indices >= 0) & (indices < size)).all())
