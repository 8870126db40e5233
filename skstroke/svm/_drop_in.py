"""scikit-learn's `SVC`, on this package's solver."""

import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Self

import numpy as np
import sklearn.svm
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from skstroke._utils.decomposition import VOTES, encode, vote
from skstroke._utils.validation import check_sample_weight, encode_labels
from skstroke.svm._base import BaseSVM
from skstroke.svm._pairs import (
    class_scores,
    coupled_probabilities,
    fit_sigmoids,
    pair_numbers,
    shuffled_folds,
)
from skstroke.svm._parameters import finite_cost, threads
from skstroke.svm._sklearn import (
    PROBABILITY_DEFAULT,
    as_sparse,
    fitted_twin,
    unfitted_twin,
    wants_probabilities,
    warn_if_deprecated,
)
from skstroke.svm._solver.kernel import Kernel
from skstroke.svm._solver.model import Model
from skstroke.svm._solver.problem import Problem, Solution
from skstroke.svm._svc import KernelSVC

# libsvm draws other folds for each pair. Up to this many classes we follow it, and so reproduce its
# probabilities. With more, five fits of all pairs together are many times as fast.
_MOST_CLASSES_WITH_OWN_FOLDS = 5
_MAX_MARGINS = 1 << 22  # The most to hold in memory at once.
_CERTAIN = 50.0  # A logit that leaves no doubt.


def _can_share(svc: "SVC") -> bool:
    """Tell whether one fit of all tasks equals a clone for each, which has labels 0 and 1."""
    return svc.class_weight is None and not wants_probabilities(svc)


class SVC(BaseSVM):
    """:class:`sklearn.svm.SVC` on a faster solver: change the import and nothing else.

    The parameters, attributes, signs, shapes and ties are those of the installed scikit-learn,
    whose manual describes them. The models agree within `tol`.

    Parameters
    ----------
    C, kernel, degree, gamma, coef0, probability, tol, cache_size, class_weight, verbose, \
max_iter, decision_function_shape, break_ties, random_state
        As in :class:`sklearn.svm.SVC`.
    shrinking : bool, default=True
        Has no effect, since the solver always shrinks and then checks every sample.
    n_jobs : int or None, default=-1
        The number of threads; -1 is all the cores that the process may use, and None is one
        unless `joblib.parallel_config` says otherwise.

    Attributes
    ----------
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, coef_, \
intercept_, probA_, probB_, n_iter_, fit_status_, shape_fit_, n_features_in_, feature_names_in_
        As in :class:`sklearn.svm.SVC`.

    References
    ----------
    C.-C. Chang and C.-J. Lin, "LIBSVM: A Library for Support Vector Machines", ACM Transactions
    on Intelligent Systems and Technology 2(3), 2011.

    H.-T. Lin, C.-J. Lin and R. C. Weng, "A Note on Platt's Probabilistic Outputs for Support
    Vector Machines", Machine Learning 68(3), 2007.

    T.-F. Wu, C.-J. Lin and R. C. Weng, "Probability Estimates for Multi-class Classification by
    Pairwise Coupling", Journal of Machine Learning Research 5, 2004.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.svm import SVC
    >>> X, y = load_iris(return_X_y=True)
    >>> SVC(C=4).fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    _TRANSIENT = "support_vectors_", "dual_coef_", "intercept_", "_coef"  # Cached properties.

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = PROBABILITY_DEFAULT,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. `sample_weight` multiplies `C`, and a negative one counts as zero."""
        self._check_parameters()
        self._forget()
        X, y = self._check_training_set(X, y)
        classes, labels = encode_labels(y)
        # Where these two would find nothing, they take a third of the time of a small fit.
        if 2 * len(classes) > len(y):
            check_classification_targets(labels)  # Warns that y may be a regression target.
        class_weight = np.ones(len(classes))
        if self.class_weight is not None:
            class_weight = compute_class_weight(self.class_weight, classes=classes, y=y)
        if len(classes) < 2:
            raise ValueError("The number of classes has to be greater than one; got 1 class")
        if self.probability not in (PROBABILITY_DEFAULT, "deprecated"):
            warn_if_deprecated("The `probability` parameter")
        self._fit(X, classes, labels, _check_weights(sample_weight, labels), VOTES)
        self.class_weight_ = class_weight
        return self

    @available_if(_can_share)
    def fit_decomposition(
        self, X: Any, y: Any, decomposition: str, sample_weight: ArrayLike | None = None
    ) -> KernelSVC:
        """Return a `KernelSVC` that holds all the tasks of one of skstroke's meta-estimators."""
        return self._as_kernel_svc().fit_decomposition(X, y, decomposition, sample_weight)

    def _as_kernel_svc(self) -> KernelSVC:
        self._check_parameters()
        shared = {name: getattr(self, name) for name in vars(KernelSVC()) if hasattr(self, name)}
        return KernelSVC(**shared).set_params(C=finite_cost(self))

    def _check_parameters(self) -> None:
        unfitted_twin(self)

    def _adopt(
        self, X: Any, classes: np.ndarray, kernel: Kernel, problem: Problem, solution: Solution
    ) -> Self:
        self._warn_unless_converged(solution.converged)
        # Far from all samples, the intercept decides. For classes in balance it is 0, and a tie.
        is_rounding = np.abs(solution.biases) < 1e-14 * min(self.C, 1)
        solution = solution._replace(biases=np.where(is_rounding, 0.0, solution.biases))
        if len(problem.classes) < len(classes):
            problem, solution = _with_all_pairs(problem, solution, len(classes))
        support, self._model = Model.from_solution(X, kernel, problem, solution)
        rows, labels = problem.rows[support], problem.classes.repeat(problem.class_sizes)[support]
        self._order = np.lexsort((rows, labels))  # The solver shuffles each class.
        self.classes_, self.support_ = classes, rows[self._order].astype(np.int32)
        self.n_support_ = np.bincount(labels, minlength=len(classes)).astype(np.int32)
        self.n_iter_ = solution.n_steps.astype(np.int32)
        self.fit_status_ = int(not solution.converged.all())
        self.shape_fit_, self._is_sparse = X.shape, issparse(X)
        if hasattr(self, "_reference"):
            self.shape_fit_ = getattr(self._reference[1], "shape", X.shape[:1])
        else:
            self.n_features_in_ = X.shape[1]
        return self

    def _warn_unless_converged(self, converged: np.ndarray) -> None:
        if not converged.all():
            warnings.warn(
                f"Solver terminated early (max_iter={self.max_iter}).  Consider pre-processing "
                "your data with StandardScaler or MinMaxScaler.",
                ConvergenceWarning,
                stacklevel=5,
            )

    def _calibrate(self, X: Any, whole: Problem, sample_weight: np.ndarray) -> Self:
        """Fit a sigmoid to each pair's held-out margins."""
        # Drawn even if unused, so that a shared generator moves on as it does with scikit-learn.
        seed = check_random_state(self.random_state).randint(np.iinfo(np.intc).max)
        self._sigmoids = np.empty((2, 0))
        if not wants_probabilities(self):
            return self
        n_classes, labels = len(self.classes_), whole.classes.repeat(whole.class_sizes)
        order, numbers = np.lexsort((whole.rows, labels)), pair_numbers(n_classes)
        rows, weights = whole.rows[order], whole.weights[order]
        has_own_folds = len(whole.classes) <= _MOST_CLASSES_WITH_OWN_FOLDS
        # Each sample's margin in its pair with each class.
        margins = np.zeros((len(labels), n_classes))
        for group in combinations(whole.classes, 2) if has_own_folds else [whole.classes]:
            members = np.flatnonzero(np.isin(labels, group))
            for fold in filter(len, shuffled_folds(len(members), seed)):
                train, test = np.delete(members, fold), members[fold]
                part = Problem(rows[train], labels[train], weights[train], VOTES)
                margins[np.ix_(test, group)] = self._held_out_margins(
                    part, X, rows[test], numbers[np.ix_(labels[test], group)]
                )
        is_present = np.isin(np.arange(n_classes), whole.classes)
        places, rivals = np.nonzero(is_present & (labels[:, np.newaxis] != np.arange(n_classes)))
        own, (first, second) = labels[places], np.triu_indices(n_classes, 1)
        A, B = fit_sigmoids(numbers[own, rivals], margins[places, rivals], own < rivals, len(first))
        B += _CERTAIN * (is_present[second] * 1 - is_present[first])
        self._sigmoids = np.array([A, B])
        return self

    def _held_out_margins(
        self, part: Problem, X: Any, rows: np.ndarray, pairs: np.ndarray
    ) -> np.ndarray:
        """Fit on `part`, and return the margins of each of `X[rows]` in its own row of `pairs`."""
        kernel = self._model.kernel
        whole = _with_all_pairs(part, self._solve(part, X, kernel), len(self.classes_))
        _, model = Model.from_solution(X, kernel, *whole)
        step = max(_MAX_MARGINS // len(model.biases), 1)
        parts = [
            np.take_along_axis(
                model.apply(np.transpose, X[rows[at : at + step]], threads(self)),
                pairs[at : at + step],
                axis=1,
            )
            for at in range(0, len(rows), step)
        ]
        return np.concatenate(parts)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class or pair, by `decision_function_shape`.

        Two classes give one score, which favours the second.
        """
        X, n_classes = self._check_features(X), len(self.classes_)
        if n_classes == 2:
            return self._model.apply(np.transpose, X, threads(self))[:, 0]
        if self.decision_function_shape == "ovo":
            return self._model.apply(lambda margins: -margins.T, X, threads(self))
        return self._model.apply(partial(class_scores, n_classes), X, threads(self))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with most votes; among equals the first, unless `break_ties` is set."""
        if self.break_ties and self.decision_function_shape == "ovo":
            check_is_fitted(self, "classes_")
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        X = self._check_features(X)
        choose = partial(self._choose, len(self.classes_))
        return self.classes_[self._model.classify(choose, X, threads(self))]

    def _choose(self, n_classes: int, margins: np.ndarray) -> np.ndarray:
        if self.break_ties and n_classes > 2:
            return class_scores(n_classes, np.ascontiguousarray(margins)).argmax(axis=1)
        return vote(n_classes, margins)

    @available_if(wants_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a probability for each class. The highest need not be the class of `predict`."""
        X = self._check_features(X)
        if not self._sigmoids.size:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        couple = partial(coupled_probabilities, len(self.classes_), *self._sigmoids)
        return self._model.apply(couple, X, threads(self))

    @available_if(wants_probabilities)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithms of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def _check_features(self, X: Any) -> Any:
        X = super()._check_features(X)
        if type(X) is not np.ndarray and issparse(X) and not self._is_sparse:
            raise ValueError(
                f"cannot use sparse input in {type(self).__name__!r} trained on dense data"
            )
        return X

    def to_sklearn(self) -> sklearn.svm.SVC:
        """Return an equal fitted `sklearn.svm.SVC`, for tools such as skl2onnx that need one."""
        check_is_fitted(self, "classes_")
        return fitted_twin(self)

    @cached_property
    def support_vectors_(self) -> Any:
        """The support vectors, or an empty array if the kernel is precomputed or callable."""
        if self._model.kernel.name == "precomputed":
            return np.empty((0, 0))
        vectors = self._model.vectors[self._order]
        return as_sparse(vectors) if self._is_sparse else vectors.astype(np.float64, copy=False)

    @cached_property
    def dual_coef_(self) -> Any:
        """Each support vector's coefficient against each other class, in libsvm's layout."""
        (offsets, rows, values), n_classes = self._model.coefs, len(self.classes_)
        columns = np.argsort(self._order)[rows]
        own = np.arange(n_classes).repeat(self.n_support_)[columns]
        rivals = np.add(*np.triu_indices(n_classes, 1)).repeat(np.diff(offsets)) - own
        packed = np.zeros((n_classes - 1, len(self._order)))
        packed[rivals - (rivals > own), columns] = self._sign * values
        if not self._is_sparse:
            return packed
        # libsvm reads the stored entries as a dense array, so the zeros are stored too.
        full = csr_array(np.ones(packed.shape))
        full.data = packed.ravel()
        return as_sparse(full)

    @cached_property
    def intercept_(self) -> np.ndarray:
        """The constant of each pair."""
        return self._sign * self._model.intercepts

    @property
    def coef_(self) -> Any:
        """The weights of each pair, if the kernel is linear. They cannot be changed."""
        return self._coef

    @cached_property
    def _coef(self) -> Any:
        if self._model.weights is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = self._sign * self._model.weights
        weights = as_sparse(weights) if self._is_sparse else weights
        (weights.data if self._is_sparse else weights).flags.writeable = False
        return weights

    @property
    def probA_(self) -> np.ndarray:
        """The slope of each pair's sigmoid, or an empty array without `probability`."""
        warn_if_deprecated("Attribute `probA_`")
        return self._sigmoids[0]

    @property
    def probB_(self) -> np.ndarray:
        """The offset of each pair's sigmoid, or an empty array without `probability`."""
        warn_if_deprecated("Attribute `probB_`")
        return self._sigmoids[1]

    @property
    def _gamma(self) -> float:
        """The value of `gamma`, under the name by which programs read it from scikit-learn."""
        return self._model.kernel.gamma

    @property
    def _sign(self) -> int:
        """The solver favours a pair's later class, as scikit-learn does only for two classes."""
        return 1 if len(self.classes_) == 2 else -1

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in self._TRANSIENT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state:
            self._sigmoids = np.array(self._sigmoids, np.float64, order="C")
            if self._sigmoids.shape not in ((2, 0), (2, len(self._model.biases))):
                raise ValueError("The stored arrays of this SVC disagree with each other.")


def _check_weights(sample_weight: Any, labels: np.ndarray) -> np.ndarray:
    """Return a weight for each sample, or raise as libsvm does."""
    if sample_weight is None:
        return np.ones(len(labels))
    weights = np.maximum(np.asarray(sample_weight, np.float64), 0)
    if weights.shape != labels.shape:
        raise ValueError(
            f"sample_weight and X have incompatible shapes: {weights.shape} vs {labels.shape}"
        )
    if not weights.any():
        raise ValueError("Invalid input - all samples have zero or negative weights.")
    if not np.ptp(labels[weights != 0]):
        raise ValueError(
            "Invalid input - all samples with positive weights belong to the same class."
        )
    return check_sample_weight(weights, len(labels))


def _with_all_pairs(
    problem: Problem, solution: Solution, n_classes: int
) -> tuple[Problem, Solution]:
    """Add the pairs of the classes that `problem` lacks. Each is a constant that its rival wins."""
    whole, is_present = copy.copy(problem), np.isin(np.arange(n_classes), problem.classes)
    whole.classes, whole.coding = np.arange(n_classes), encode(VOTES, n_classes)
    whole.class_sizes = np.zeros(n_classes, np.int64)
    whole.class_sizes[is_present] = problem.class_sizes
    first, second = np.triu_indices(n_classes, 1)
    solved = is_present[first] & is_present[second]
    biases = is_present[second] * 1.0 - is_present[first]
    (sizes, n_steps), converged = np.zeros((2, len(first)), np.int64), np.ones(len(first), bool)
    sizes[solved], n_steps[solved] = np.diff(solution.coefs.offsets), solution.n_steps
    biases[solved], converged[solved] = solution.biases, solution.converged
    coefs = solution.coefs._replace(offsets=np.r_[0, sizes.cumsum()])
    return whole, Solution(coefs, biases, n_steps, converged)
