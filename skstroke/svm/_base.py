"""What `KernelSVC` and `SVC` share: checking input, calling the solver, and storing its model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.validation import FLOATS, check_features, check_labels
from skstroke.svm._parameters import class_weights, finite_cost, make_kernel, make_settings
from skstroke.svm._solver.kernel import Kernel
from skstroke.svm._solver.model import Model
from skstroke.svm._solver.path import solve
from skstroke.svm._solver.problem import Problem, Solution


class BaseSVM(ClassifierMixin, BaseEstimator, ABC):
    """A C-SVC with the parameters of scikit-learn's `SVC`. Subclasses bring their conventions."""

    C: float
    kernel: str | Callable[[Any, Any], Any]
    class_weight: dict[Any, float] | str | None
    max_iter: int
    n_jobs: int | None

    _TRANSIENT: tuple[str, ...]  # Attributes that a new fit would not overwrite.

    classes_: np.ndarray
    _model: Model
    # For a callable kernel only: the function, and the training samples as they were given.
    _reference: tuple[Callable[[Any, Any], Any], Any]

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise if a parameter is invalid."""

    @abstractmethod
    def _adopt(
        self, X: Any, classes: np.ndarray, kernel: Kernel, problem: Problem, solution: Solution
    ) -> Self:
        """Set the fitted attributes from `solution`."""

    @abstractmethod
    def _calibrate(self, X: Any, whole: Problem, sample_weight: np.ndarray) -> Self:
        """Fit the probabilities, if the parameters ask for them."""

    @abstractmethod
    def _choose(self, n_classes: int, margins: np.ndarray) -> np.ndarray:
        """Turn margins, with a row for each task, into the index of each sample's class."""

    @abstractmethod
    def _warn_unless_converged(self, converged: np.ndarray) -> None:
        """Warn if any task stopped short of the tolerance."""

    def _forget(self) -> None:
        """Drop the fitted state. Should a fit fail, the old model must not answer for new data."""
        for name in "classes_", "n_features_in_", "_model", "_reference", *self._TRANSIENT:
            self.__dict__.pop(name, None)

    def _check_training_set(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Return what the solver takes, which for a callable kernel is its matrix, and `y`."""
        if callable(self.kernel):
            y = validate_data(self, y=check_labels(y))
            check_consistent_length(X, y)
            self._reference = self.kernel, X
            X = self._call_kernel(X)
        else:
            if self.kernel == "precomputed" and issparse(X):
                raise TypeError("Sparse precomputed kernels are not supported. Use toarray().")
            X, y = validate_data(
                self, X, check_labels(y), accept_sparse="csr", dtype=FLOATS, order="C"
            )
        if (callable(self.kernel) or self.kernel == "precomputed") and X.shape != (len(y),) * 2:
            raise ValueError(
                "Precomputed matrix must be a square matrix, with a row and a column for each of "
                f"the {len(y)} samples; got shape {X.shape}."
            )
        return canonical(X), y

    def _fit(
        self,
        X: Any,
        classes: np.ndarray,
        labels: np.ndarray,
        sample_weight: np.ndarray,
        decomposition: str,
    ) -> Self:
        weights = sample_weight * class_weights(self.class_weight, classes, labels)
        problem = Problem(np.arange(len(labels)), labels, weights, decomposition)
        values = dense_if_quicker(X)
        kernel = make_kernel(self, values)
        self._adopt(X, classes, kernel, problem, self._solve(problem, values, kernel))
        return self._calibrate(values, problem, sample_weight)

    def _solve(self, problem: Problem, X: Any, kernel: Kernel, warm_start: Any = None) -> Solution:
        return solve(problem, X, kernel, finite_cost(self), make_settings(self), warm_start)

    def _check_features(self, X: Any) -> Any:
        """Return what the model takes for the samples `X`."""
        if not hasattr(self, "_model"):
            check_is_fitted(self, "classes_")
        if hasattr(self, "_reference"):
            return self._call_kernel(X)
        if type(X) is np.ndarray or not issparse(X):
            return check_features(self, X)
        return canonical(validate_data(self, X, accept_sparse="csr", dtype=FLOATS, reset=False))

    def _call_kernel(self, X: Any) -> np.ndarray:
        function, training_set = self._reference
        values = function(X, training_set)
        values = values.toarray() if issparse(values) else np.asarray(values)
        values = check_array(values, dtype=FLOATS, order="C", input_name="kernel")
        if values.shape != (shape := (count_samples(X), count_samples(training_set))):
            raise ValueError(f"kernel must return an array of shape {shape}; got {values.shape}.")
        return values

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.to_arrays()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "_model" in state:
            is_callable = "_reference" in state
            n_columns = count_samples(self._reference[1]) if is_callable else self.n_features_in_
            n_classes = len(state.get("_trained", self.classes_))
            self._model = Model.from_arrays(state["_model"], n_classes, n_columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags


def canonical(X: Any) -> Any:
    """Return a dense `X` as it is, and a sparse one as CSR with sorted and distinct indices."""
    if not issparse(X):
        return X
    X = csr_array(X, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X


def dense_if_quicker(X: Any) -> Any:
    """Return a sparse `X` as an array if it has so few columns or zeros that this saves time."""
    if not issparse(X):
        return X
    density = X.nnz / (X.shape[0] * X.shape[1])
    # A sparse multiplication takes as long as 40 dense ones, and a sparse kernel value 70 more.
    return X.toarray() if X.shape[1] * (1 - 40 * density**2) <= 70 else X


def stack_rows(first: Any, second: Any) -> Any:
    """Put the rows of `second` below those of `first`, in the form and precision of `first`."""
    if issparse(first):
        return csr_array(vstack([first, csr_array(second)], "csr", first.dtype))
    second = second.toarray() if issparse(second) else second
    return np.concatenate([first, second], dtype=first.dtype)


def count_samples(X: Any) -> int:
    """Return the number of rows of an array or a sparse matrix, or the length of a sequence."""
    return X.shape[0] if hasattr(X, "shape") else len(X)
