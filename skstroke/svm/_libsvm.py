"""libsvm itself as an estimator, for reference."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.decomposition import VOTES, decode
from skstroke._utils.scores import all_columns, full_decision, winners
from skstroke._utils.validation import (
    check_features,
    check_labels,
    check_number,
    check_option,
    encode_labels,
)
from skstroke.svm._libsvm_calls import KERNELS, Predictor, Solution, train
from skstroke.svm._parameters import check_parameters, class_weights, make_kernel
from skstroke.svm._svc import KernelSVC

_MAX_MARGINS = 1 << 22  # The most margins to hold in memory at once.
_MAX_KERNEL = float(np.finfo(np.float32).max) / 2  # libsvm caches kernel values as floats.


class LibSVC(ClassifierMixin, BaseEstimator):
    """The C-SVC of libsvm's authors: one-vs-one, with Platt's probabilities.

    It is here to reproduce results; :class:`KernelSVC` solves the same problems faster. It needs
    ``pip install "skstroke[libsvm]"`` and a dense `X`, takes no sample weights, and uses one core.

    Parameters
    ----------
    C, kernel, degree, gamma, coef0, tol, cache_size, class_weight
        As in :class:`KernelSVC`.
    probability : bool, default=True
        Enable `predict_proba`, at the cost of five more fits on 80% of the samples.
    random_state : int, RandomState or None, default=None
        Seeds the C library's generator, from which libsvm draws those five folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose weight is zero is never predicted.
    support_ : ndarray of shape (n_SV,)
        Which training samples are support vectors, grouped by class.
    support_vectors_ : ndarray of shape (n_SV, n_features)
        Those samples.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has.

    References
    ----------
    C.-C. Chang and C.-J. Lin, "LIBSVM: A Library for Support Vector Machines", ACM Transactions
    on Intelligent Systems and Technology 2(3), 2011.

    T.-F. Wu, C.-J. Lin and R. C. Weng, "Probability Estimates for Multi-class Classification by
    Pairwise Coupling", Journal of Machine Learning Research 5, 2004.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.svm import LibSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LibSVC(C=8, kernel="poly", random_state=0).fit(X, y)
    >>> model.predict_proba(X[::50]).argmax(axis=1)
    array([0, 1, 2])
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.probability = probability
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model."""
        shared = self.get_params().keys() & KernelSVC().get_params().keys()
        check_parameters(KernelSVC(**{name: getattr(self, name) for name in shared}))
        check_option("kernel", self.kernel, KERNELS)
        check_number("degree", self.degree, integer=True, at_most=np.iinfo(np.intc).max)
        check_option("probability", self.probability, (False, True))
        # Should this fit fail, the old model must not answer for the new number of features.
        self.__dict__.pop("classes_", None)
        values, targets = validate_data(self, X, check_labels(y), dtype=np.float64)
        classes, labels = encode_labels(targets)
        if len(classes) < 2:
            raise ValueError("LibSVC needs two classes or more; got 1 class.")
        weights = np.empty(len(classes))
        weights[labels] = class_weights(self.class_weight, classes, labels)
        if not len(trained := np.flatnonzero(weights)):
            raise ValueError("class_weight leaves no sample with a weight above zero.")
        kernel: dict[str, Any] = {
            "kernel_type": KERNELS.index(self.kernel),
            "degree": int(self.degree),
            "gamma": make_kernel(self, values).gamma,
            "coef0": float(self.coef0),
        }
        _check_magnitude(values, **kernel)
        options = {"C": self.C, "eps": self.tol, "cache_size": self.cache_size, **kernel}
        options["probability"] = int(self.probability)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        order = labels.argsort(kind="stable")  # libsvm numbers the classes as it meets them.
        order = order[weights[labels[order]] > 0]
        places = trained.searchsorted(labels[order])
        support, self._solution = train(values[order], places, weights[trained], options, seed)
        self.classes_, self._trained = classes, trained
        self.support_, self._kernel = order[support], kernel
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each class's votes plus a fraction that breaks ties; for two classes, a margin."""
        predictor, values = self._prepare(X)
        step = max(_MAX_MARGINS // max(len(self._solution.rho), 1), 1)
        parts = (predictor.margins(values[at : at + step]) for at in range(0, len(values), step))
        scores = np.vstack([decode(VOTES, len(self._trained), -part.T) for part in parts])
        return full_decision(scores, self._trained, len(self.classes_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score."""
        columns = winners(self.decision_function(X))
        return self.classes_[columns]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return libsvm's probabilities, whose highest need not be the class of `predict`."""
        predictor, values = self._prepare(X)
        if not len(self._solution.platt):
            raise NotFittedError("Fit this LibSVC with probability=True first.")
        return all_columns(predictor.probabilities(values), self._trained, len(self.classes_), 0.0)

    def _prepare(self, X: Any) -> tuple[Predictor, np.ndarray]:
        check_is_fitted(self, "classes_")
        values = check_features(self, X)
        _check_magnitude(values, **self._kernel)
        return Predictor(self._solution, self._kernel), values

    @property
    def support_vectors_(self) -> np.ndarray:
        """The support vectors."""
        return self._solution.vectors

    @property
    def n_support_(self) -> np.ndarray:
        """How many support vectors each class has."""
        n_support = np.zeros(len(self.classes_), self._solution.n_support.dtype)
        n_support[self._trained] = self._solution.n_support
        return n_support

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_solution" in state:
            state["_solution"] = self._solution._asdict()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "_solution" in state:
            self._solution = Solution(**state["_solution"])
            if not (
                self._solution.is_consistent(len(self._trained), self.n_features_in_)
                and self._kernel["kernel_type"] in range(len(KERNELS))
            ):
                raise ValueError("The stored arrays of this LibSVC disagree with each other.")


def _check_magnitude(
    X: np.ndarray, kernel_type: int, degree: int, gamma: float, coef0: float
) -> None:
    """Refuse samples whose kernel values would overflow, on which libsvm spins or gives NaN."""
    with np.errstate(over="ignore", invalid="ignore"):
        largest = np.einsum("ij,ij->i", X, X, dtype=np.float64).max()
        if KERNELS[kernel_type] == "poly":
            largest = (gamma * largest + abs(coef0)) ** degree
    if not largest < _MAX_KERNEL:
        raise ValueError("X is too large for libsvm. Scale it, for example with StandardScaler.")
