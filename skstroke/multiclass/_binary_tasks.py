"""One-vs-all and one-vs-one around any classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse, vstack
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.decomposition import (
    CONFIDENCES,
    ONE_VS_ALL,
    VOTES,
    choose,
    count_tasks,
    couple,
    decode,
    encode,
)
from skstroke._utils.fitting import has_class_weights
from skstroke._utils.scores import all_columns, full_decision
from skstroke._utils.validation import (
    check_labels,
    check_option,
    check_sample_weight,
    encode_weighted_labels,
)
from skstroke.multiclass._meta import (
    TINY,
    MetaClassifier,
    base_has_probabilities,
    confidences,
    fit_clone,
)
from skstroke.multiclass._sharing import fit_shared

_MAX_MARGINS = 1 << 24  # The most to hold at once. A hundred classes have 5,000 for each sample.
_THREADS_FROM = 1000  # Samples. Below that, starting threads costs more than it saves.
_RULES = {"votes": VOTES, "confidence": CONFIDENCES}


class _BinaryTasks(MetaClassifier, ABC):
    """Hand a decomposition to a base that fits all tasks together, or else clone it for each."""

    n_jobs: int | None
    _trained: np.ndarray  # The places in `classes_` of the classes that the clones tell apart.
    _columns: list[np.ndarray] | None  # For a precomputed kernel, each task's training samples.

    @abstractmethod
    def get_decomposition(self) -> str:
        """Return the name of the decomposition, as `fit_decomposition` takes it."""

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the binary tasks.

        Parameters
        ----------
        X : whatever `estimator` takes
            Ink, a DataFrame, or a dense or sparse array.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), default=None
            For a base that takes weights, or a pipeline whose last step does.
        """
        self._check_estimator()
        decomposition = self.get_decomposition()
        y = validate_data(self, y=check_labels(y))
        shared = fit_shared(self.estimator, X, y, decomposition, sample_weight)
        if shared is None:
            self._fit_clones(X, y, decomposition, sample_weight)
        else:
            self.estimators_, self.classes_ = [shared], shared.classes_
            self._trained, self._columns = np.arange(len(shared.classes_)), None
        self._decomposition, self._is_shared = decomposition, shared is not None
        self._has_class_weights = has_class_weights(self.estimator)
        self.__dict__.pop("n_features_in_", None)
        for name in ("n_features_in_", "feature_names_in_"):
            if self.estimators_ and hasattr(self.estimators_[0], name):
                setattr(self, name, getattr(self.estimators_[0], name))
        if self._columns is not None:
            self.n_features_in_ = len(y)
        return self

    def _fit_clones(self, X: Any, y: np.ndarray, decomposition: str, sample_weight: Any) -> None:
        X, y = indexable(X, y)
        checked = check_sample_weight(sample_weight, len(y))
        used, classes, labels = encode_weighted_labels(y, checked)
        weights = None if sample_weight is None else checked
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more; got 1 class.")
        pairwise = get_tags(self).input_tags.pairwise
        if pairwise:
            X = validate_data(self, X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"A precomputed X must be square; got shape {X.shape}.")
        trained, labels = np.unique(labels, return_inverse=True)
        coding = encode(decomposition, len(trained))

        def members(task: int) -> tuple[np.ndarray, np.ndarray]:
            signs = coding.task_signs(task, len(trained))[labels]
            present = np.flatnonzero(signs)
            return used[present], signs[present] > 0

        tasks = range(coding.n_tasks)
        self.estimators_ = Parallel(self.n_jobs)(
            delayed(_fit_task)(self.estimator, X, *members(task), weights, len(y), pairwise)
            for task in tasks
        )
        self._columns = [members(task)[0] for task in tasks] if pairwise else None
        self.classes_, self._trained = classes, trained

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes one that favours the second."""
        if (shared := self._shared()) is not None:
            return shared.decision_function(X)
        combine = partial(decode, self._decomposition, len(self._trained))
        scores = self._map_tasks(confidences, combine, X)
        return full_decision(scores, self._trained, len(self.classes_))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score."""
        if (shared := self._shared()) is not None:
            return shared.predict(X)
        combine = partial(choose, self._decomposition, len(self._trained))
        return self.classes_[self._trained[self._map_tasks(confidences, combine, X)]]

    @available_if(base_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a probability for each class. Without class weights, it agrees with `predict`."""
        if (shared := self._shared()) is not None:
            return shared.predict_proba(X)
        combine = partial(couple, self._decomposition, len(self._trained))
        odds = self._map_tasks(lambda fitted, X: fitted.predict_proba(X)[:, 1], combine, X)
        odds = all_columns(np.maximum(odds, TINY), self._trained, len(self.classes_), 0.0)
        return self._match_decision(odds / odds.sum(axis=1, keepdims=True), self, X)

    @property
    def coef_(self) -> Any:
        """The weights of each task, if the base is linear. They are sparse if the base's are."""
        parts = [fitted.coef_ for fitted in self.estimators_]
        return vstack(parts, "csr") if any(map(issparse, parts)) else np.vstack(parts)

    def _shared(self) -> Any:
        """Return the base that holds all the tasks, if there is one."""
        if not hasattr(self, "estimators_"):
            check_is_fitted(self, "estimators_")
        return self.estimators_[0] if self._is_shared else None

    def _map_tasks(
        self,
        ask: Callable[[Any, Any], np.ndarray],
        combine: Callable[[np.ndarray], np.ndarray],
        X: Any,
    ) -> np.ndarray:
        """Combine the answers of all tasks, a bounded number of samples at a time."""
        if self._columns is not None:
            X = validate_data(
                self, X, reset=False, accept_sparse="csr", dtype=None, ensure_all_finite=False
            )
        (X,) = indexable(X)
        n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
        if not self.estimators_:  # Only one class had any weight.
            return combine(np.empty((0, n_samples)))

        def answer(task: int, part: Any) -> np.ndarray:
            seen = part if self._columns is None else part[:, self._columns[task]]
            return ask(self.estimators_[task], seen).ravel()

        def answer_all(part: Any) -> np.ndarray:
            tasks = range(len(self.estimators_))
            if self.n_jobs in (None, 1) or n_samples < _THREADS_FROM:
                answers = [answer(task, part) for task in tasks]
            else:
                threads = Parallel(self.n_jobs, require="sharedmem")
                answers = threads(delayed(answer)(task, part) for task in tasks)
            return combine(np.array(answers, np.float64))

        step = max(_MAX_MARGINS // len(self.estimators_), 1)
        if n_samples <= step:
            return answer_all(X)
        starts = range(0, n_samples, step)
        return np.concatenate(
            [answer_all(_safe_indexing(X, slice(at, at + step))) for at in starts]
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if (
            "estimators_" in state
            and self._shared() is None
            and len(self.estimators_) != count_tasks(self._decomposition, len(self._trained))
        ):
            raise ValueError(f"This {type(self).__name__}'s tasks and classes disagree.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


class OneVsAllClassifier(_BinaryTasks):
    """Tell each class from all the others, and pick the most confident answer.

    Parameters
    ----------
    estimator : classifier
        Any classifier or pipeline. One with a `fit_decomposition` method is fitted once, on all
        the tasks together, and so is a pipeline that ends in one if its other steps ignore the
        labels. Any other is cloned for each task, and sees the labels 0 and 1.
    n_jobs : int, default=None
        How many clones joblib fits at a time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose samples all have zero weight is never predicted.
    estimators_ : list of classifiers
        One for each class, or a single one for two classes or a base that fits all the tasks.
    coef_ : ndarray of shape (n_tasks, n_features)
        The weights of each task, if the base is linear.

    References
    ----------
    R. Rifkin and A. Klautau, "In Defense of One-Vs-All Classification", Journal of Machine
    Learning Research 5, 2004.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from skstroke.multiclass import OneVsAllClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> OneVsAllClassifier(SVC()).fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    def __init__(self, estimator: Any, *, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def get_decomposition(self) -> str:
        """Return "ova"."""
        return ONE_VS_ALL


class OneVsOneClassifier(_BinaryTasks):
    """Tell apart each pair of classes, and pick the class that does best against its rivals.

    Parameters
    ----------
    estimator : classifier
        Any classifier or pipeline. One with a `fit_decomposition` method is fitted once, on all
        the tasks together, and so is a pipeline that ends in one if its other steps learn nothing.
        Any other is cloned for each task, and sees the labels 0 and 1.
    aggregation : {"votes", "confidence"}, default="votes"
        Count the pairs that a class wins, with confidence only breaking ties, or add up the
        logistic of its margins. Among many classes votes are far more accurate: in a sum, the
        pair that decides between two look-alikes is drowned by their pairs with all the others.
    n_jobs : int, default=None
        How many clones joblib fits at a time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose samples all have zero weight is never predicted.
    estimators_ : list of classifiers
        One for each pair, in the order (0, 1), (0, 2), ... with the later class positive, or a
        single one for a base that fits all the tasks.
    coef_ : ndarray of shape (n_tasks, n_features)
        The weights of each task, if the base is linear.

    References
    ----------
    C.-W. Hsu and C.-J. Lin, "A Comparison of Methods for Multiclass Support Vector Machines",
    IEEE Transactions on Neural Networks 13(2), 2002.

    D. Price, S. Knerr, L. Personnaz and G. Dreyfus, "Pairwise Neural Network Classifiers with
    Probabilistic Outputs", Advances in Neural Information Processing Systems 7, 1994.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from skstroke.multiclass import OneVsOneClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> OneVsOneClassifier(SVC(), aggregation="confidence").fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    def __init__(
        self, estimator: Any, *, aggregation: str = "votes", n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.aggregation = aggregation
        self.n_jobs = n_jobs

    def get_decomposition(self) -> str:
        """Return "ovo" or "ovo_confidence", by `aggregation`."""
        check_option("aggregation", self.aggregation, _RULES)
        return _RULES[self.aggregation]


def _fit_task(
    estimator: Any,
    X: Any,
    rows: np.ndarray,
    is_positive: np.ndarray,
    weights: np.ndarray | None,
    n_samples: int,
    pairwise: bool,
) -> Any:
    if len(rows) < n_samples:
        X = X[np.ix_(rows, rows)] if pairwise else _safe_indexing(X, rows)
    return fit_clone(
        estimator, X, is_positive.astype(int), None if weights is None else weights[rows]
    )
