"""The solver with its own conventions: any decomposition, and probabilities that agree with it."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.calibration import (
    fit_temperature,
    fit_temperature_and_offsets,
    held_out_splits,
)
from skstroke._utils.decomposition import DECOMPOSITIONS, choose, match_tasks
from skstroke._utils.scores import all_columns, full_decision
from skstroke._utils.validation import (
    FLOATS,
    check_labels,
    check_option,
    check_sample_weight,
    encode_labels,
    merge_classes,
)
from skstroke.svm._base import BaseSVM, canonical, dense_if_quicker, stack_rows
from skstroke.svm._parameters import check_parameters, threads
from skstroke.svm._solver.kernel import Kernel
from skstroke.svm._solver.model import Model
from skstroke.svm._solver.problem import Problem, Solution, WarmStart


def _keeps_vectors(svm: "KernelSVC") -> bool:
    return not callable(svm.kernel) and svm.kernel != "precomputed"


class KernelSVC(BaseSVM):
    """A support vector classifier that solves all its binary tasks together.

    It solves the same problems as :class:`sklearn.svm.SVC`, to the same stopping rule, but shares
    kernel values among the classes, in fitting and in prediction. `X` may be sparse.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation.
    kernel : {"rbf", "poly", "linear", "sigmoid", "precomputed"} or callable, default="rbf"
        The kernel function. With "precomputed", `X` has a column for each training sample. A
        callable takes two sets of samples, of any kind, and returns such a matrix.
    degree : int, default=3
        Of the polynomial kernel, ``(gamma * x @ z + coef0) ** degree``.
    gamma : {"scale", "auto"} or float, default="scale"
        "scale" is ``1 / (n_features * X.var())`` and "auto" is ``1 / n_features``.
    coef0 : float, default=0.0
        The constant of the polynomial and sigmoid kernels.
    tol : float, default=1e-3
        The largest violation of the optimality conditions that is left.
    cache_size : float, default=200
        Megabytes for the state of the tasks that are solved together. Each thread may take as
        much again for a block of the kernel matrix.
    class_weight : dict or "balanced", default=None
        Multiplies `C` for the samples of each class, in every task. This moves the decision,
        while `predict_proba` keeps to the classes' true frequencies.
    max_iter : int, default=-1
        The most steps that a task may take; -1 allows a hundred million.
    verbose : bool, default=False
        Report progress on standard error.
    multi_class : {"ova", "ovo"}, default="ova"
        One task for each class against all others, or one for each pair, as in `SVC`.
    calibrate : bool, default=False
        Enable `predict_proba`, at the cost of one to five more fits on 80% of the samples.
    n_jobs : int or None, default=-1
        The number of threads; -1 is all the cores that the process may use, and None is one
        unless `joblib.parallel_config` says otherwise.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose samples all have zero weight is in no task and is never predicted.
    support_ : ndarray of shape (n_SV,)
        Which training samples are support vectors of any task, grouped by class.
    support_vectors_ : ndarray or sparse array of shape (n_SV, n_features)
        Those samples. There are no features if the kernel is precomputed or callable.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has.
    dual_coef_ : sparse array of shape (n_tasks, n_SV)
        Their signed coefficients. A task is a class or a pair, in the order (0, 1), (0, 2), ...
        with the later class positive. Two classes make one task.
    intercept_ : ndarray of shape (n_tasks,)
        The constant of each task.
    coef_ : ndarray of shape (n_tasks, n_features)
        The weights of each task, if the kernel is linear.
    n_iter_ : ndarray of shape (n_tasks,)
        The steps that each task took.
    temperature_ : float
        What scores are divided by before the softmax, if `calibrate` is set.
    logit_offsets_ : ndarray of shape (n_classes,)
        What is then added to them to undo `class_weight`. Without class weights, zeros.

    References
    ----------
    R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working Set Selection Using Second Order Information
    for Training Support Vector Machines", Journal of Machine Learning Research 6, 2005.

    C.-C. Chang and C.-J. Lin, "LIBSVM: A Library for Support Vector Machines", ACM Transactions
    on Intelligent Systems and Technology 2(3), 2011.

    C. Guo, G. Pleiss, Y. Sun and K. Q. Weinberger, "On Calibration of Modern Neural Networks",
    International Conference on Machine Learning, 2017.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.svm import KernelSVC
    >>> X, y = load_digits(return_X_y=True)
    >>> model = KernelSVC(C=4).fit(X[:1000], y[:1000])
    >>> model.predict(X[-3:])
    array([8, 9, 8])
    """

    _TRANSIENT = "temperature_", "logit_offsets_", "_first_samples"

    logit_offsets_: np.ndarray
    # All that `partial_fit` was given, for as long as only one class has any weight.
    _first_samples: tuple[Any, np.ndarray, np.ndarray]

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = -1,
        verbose: bool = False,
        multi_class: str = "ova",
        calibrate: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.verbose = verbose
        self.multi_class = multi_class
        self.calibrate = calibrate
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. `sample_weight` multiplies `C` for each sample."""
        return self.fit_decomposition(X, y, self.multi_class, sample_weight)

    def fit_decomposition(
        self, X: Any, y: Any, decomposition: str, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit with another decomposition than `multi_class`, as the meta-estimators ask to."""
        self._check_parameters()
        check_option("decomposition", decomposition, DECOMPOSITIONS)
        self._forget()
        X, y = self._check_training_set(X, y)
        classes, labels = encode_labels(y)
        if len(classes) < 2:
            raise ValueError("Training needs at least two classes; got 1 class.")
        weights = check_sample_weight(sample_weight, len(y))
        return self._fit(X, classes, labels, weights, decomposition)

    @available_if(_keeps_vectors)
    def partial_fit(
        self, X: Any, y: Any, classes: ArrayLike | None = None, sample_weight: Any = None
    ) -> Self:
        """Add samples, of known or new classes, without the earlier data.

        The model is solved again on its support vectors and the new samples, starting from where
        it stands. That comes close to a fit on all samples but does not equal it. The kernel and
        the calibration stay as they are, `support_` then counts from the old support vectors on
        through `X`, and `classes` is accepted only for scikit-learn's sake.

        Until a second class comes, all samples are kept and the one class is predicted.
        """
        self._check_parameters()
        is_first = not hasattr(self, "classes_")
        X, y = validate_data(
            self, X, check_labels(y), accept_sparse="csr", dtype=FLOATS, order="C", reset=is_first
        )
        X, weights = canonical(X), check_sample_weight(sample_weight, len(y))
        if is_first:
            return self._fit_first_samples(X, y, weights)
        known = merge_classes(self.classes_, y)
        if hasattr(self, "_first_samples"):
            old_X, old_y, old_weights = self._first_samples
            return self._fit_first_samples(
                stack_rows(old_X, X), np.r_[old_y, y], np.r_[old_weights, weights]
            )
        return self._grow(X, y, weights, known)

    def _fit_first_samples(self, X: Any, y: np.ndarray, weights: np.ndarray) -> Self:
        classes, labels = encode_labels(y)
        self._fit(X, classes, labels, weights, self.multi_class)
        self.__dict__.pop("_first_samples", None)
        if len(self._trained) == 1:
            self._first_samples = X.copy(), y.copy(), weights.copy()
        return self

    def _grow(self, X: Any, y: np.ndarray, weights: np.ndarray, known: np.ndarray) -> Self:
        """Solve again on the support vectors and new samples, whose classes are all `known`."""
        if self.class_weight == "balanced":
            raise ValueError('partial_fit needs class_weight as a dict, and not "balanced".')
        old = self._model
        old_classes = known.searchsorted(self.classes_)
        labels = np.concatenate([old_classes.repeat(self.n_support_), known.searchsorted(y)])
        if isinstance(self.class_weight, dict):
            weights = weights * np.array([self.class_weight.get(label, 1.0) for label in y])
        weights = np.concatenate([self._support_weights, weights])
        problem = Problem(np.arange(len(labels)), labels, weights, old.decomposition)
        if not np.isin(old_classes[self._trained], problem.classes).all():
            raise ValueError("partial_fit needs a model with support vectors in every class.")
        # The old solution is a valid start unless C has since been lowered below a coefficient.
        warm_start = None
        if (np.abs(old.coefs.values) <= self.C * weights[old.coefs.rows]).all():
            places = problem.classes.searchsorted(old_classes[self._trained])
            tasks = match_tasks(old.decomposition, places, len(problem.classes))
            biases = np.zeros(problem.coding.n_tasks)
            biases[tasks] = old.biases
            rows = np.argsort(problem.rows)[old.coefs.rows]
            warm_start = WarmStart(
                tasks.repeat(np.diff(old.coefs.offsets)), rows, old.coefs.values, biases
            )
        X = stack_rows(old.vectors, X)
        # Only dense samples can be measured from another origin than zero.
        values = X.toarray() if issparse(X) and old.kernel.origin.any() else dense_if_quicker(X)
        solution = self._solve(problem, values, old.kernel, warm_start)
        self._adopt(X, known, old.kernel, problem, solution)
        if hasattr(self, "logit_offsets_"):
            self.logit_offsets_ = np.bincount(old_classes, self.logit_offsets_, len(known))
        return self

    def _check_parameters(self) -> None:
        check_parameters(self)

    def _adopt(
        self, X: Any, classes: np.ndarray, kernel: Kernel, problem: Problem, solution: Solution
    ) -> Self:
        self._warn_unless_converged(solution.converged)
        support, self._model = Model.from_solution(X, kernel, problem, solution)
        self.classes_, self._trained = classes, problem.classes
        if not hasattr(self, "_reference"):
            self.n_features_in_ = X.shape[1]
        self.support_, self._support_weights = problem.rows[support], problem.weights[support]
        labels = problem.classes.repeat(problem.class_sizes)
        self.n_support_ = np.bincount(labels[support], minlength=len(classes))
        self.n_iter_ = solution.n_steps
        return self

    def _warn_unless_converged(self, converged: np.ndarray) -> None:
        if n_short := np.count_nonzero(~converged):
            warnings.warn(
                f"{n_short} of {len(converged)} binary tasks stopped before reaching tol. "
                "Scale the features, for example with StandardScaler, or raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=6,
            )

    def _calibrate(self, X: Any, whole: Problem, sample_weight: np.ndarray) -> Self:
        """Fit the probabilities on held-out samples, counted without their class weights."""
        if not self.calibrate:
            return self
        kernel, labels = self._model.kernel, np.arange(len(whole.classes)).repeat(whole.class_sizes)
        splits = held_out_splits(labels) if len(whole.classes) > 1 else []
        parts = []
        for train, test in splits:
            part = Problem(
                whole.rows[train], labels[train], whole.weights[train], whole.decomposition
            )
            _, model = Model.from_solution(X, kernel, part, self._solve(part, X, kernel))
            parts.append(model.scores(X[whole.rows[test]], threads(self)))
        held_out = np.concatenate([labels[:0], *(test for _, test in splits)])
        scores, weights = np.concatenate(parts or [np.empty(0)]), sample_weight[whole.rows]
        evidence = scores, labels[held_out], weights[held_out]
        offsets, factors = np.zeros(len(self.classes_)), whole.weights / weights
        if splits and not np.allclose(factors, factors[0], atol=0):
            self.temperature_, offsets[whole.classes] = fit_temperature_and_offsets(*evidence)
        else:
            self.temperature_ = fit_temperature(*evidence)
        self.logit_offsets_ = offsets
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes one that favours the second.

        One-vs-all gives margins. One-vs-one gives votes, plus a fraction that breaks ties.
        """
        scores = self._scores(X)
        if len(self.classes_) == 1:
            return np.ones((len(scores), 1))
        return full_decision(scores, self._trained, len(self.classes_))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score."""
        X = self._check_features(X)
        columns = self._model.choose(X, threads(self))
        return self.classes_[self._trained[columns]]

    def _choose(self, n_classes: int, margins: np.ndarray) -> np.ndarray:
        return choose(self.multi_class, n_classes, margins)

    @available_if(lambda self: self.calibrate)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a probability for each class. Only with ``calibrate=True``.

        The likeliest class is that of `predict`, unless `class_weight` moves the decision.
        """
        return np.exp(self.predict_log_proba(X))

    @available_if(lambda self: self.calibrate)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithms of `predict_proba`, which stay finite where that rounds to 0."""
        check_is_fitted(self, "temperature_", msg="Fit this %(name)s with calibrate=True first.")
        scores = self._scores(X)
        if len(self.classes_) == 1:
            return np.zeros((len(scores), 1))
        scores = all_columns(scores, self._trained, len(self.classes_))
        return log_softmax(scores / self.temperature_ + self.logit_offsets_, axis=1)

    def _scores(self, X: Any) -> np.ndarray:
        X = self._check_features(X)
        return self._model.scores(X, threads(self))

    @property
    def support_vectors_(self) -> Any:
        """The support vectors of all tasks."""
        if self._model.kernel.name == "precomputed":
            return np.empty((len(self.support_), 0))
        return self._model.vectors

    @property
    def dual_coef_(self) -> csr_array:
        """The signed coefficient of each support vector in each task."""
        return self._model.coefs.as_matrix(len(self.support_))

    @property
    def intercept_(self) -> np.ndarray:
        """The constant of each task."""
        return self._model.intercepts

    @property
    def coef_(self) -> np.ndarray:
        """The weights of each task, if the kernel is linear."""
        if (weights := self._model.weights) is None:
            raise AttributeError("coef_ is only available with a linear kernel.")
        return weights
