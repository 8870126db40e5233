"""Decomposition by a decision tree (DAD): each leaf has a classifier for its own classes."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed

from skstroke._utils.fitting import has_class_weights
from skstroke._utils.scores import finite_decision
from skstroke._utils.validation import check_features, check_number, check_option
from skstroke.multiclass._meta import (
    MetaClassifier,
    base_has_probabilities,
    class_scores,
)
from skstroke.multiclass._tree_growth import Base, Judge, take_rows
from skstroke.tree.splitter import CRITERIA
from skstroke.tree.structure import LEAF, Tree, TreeEstimator, fitted_tree, start_fit


class TreeDecompositionClassifier(MetaClassifier, TreeEstimator):
    """Route each sample down a decision tree to a classifier that knows fewer classes.

    A node takes the best split on a single feature only if copies of `estimator` fitted on its
    two children beat the one fitted on the node, on a validation part. Each leaf is then fitted
    on all the samples of every class that reached it. `X` must be dense numbers.

    Parameters
    ----------
    estimator : classifier
        Any classifier or pipeline that takes several classes.
    criterion : {"entropy", "gini", "twoing"}, default="entropy"
        What makes a split the best.
    class_limit : int, default=2
        A node with this many classes or fewer is not split.
    validation_fraction : float, default=0.25
        The share of each class that judges the splits. Every class keeps a training sample.
    random_state : int, RandomState or None, default=None
        Draws the validation part.
    n_jobs : int, default=None
        How many nodes or leaves joblib fits at a time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose samples all have zero weight is never predicted.
    tree_ : named tuple of arrays
        For each node: `children_left`, `children_right` and `feature` (-1 in a leaf),
        `threshold`, `n_node_samples`, and `value`, the weight of each class.
    estimators_ : list of classifiers
        One for each set of two or more classes that some leaf has.
    estimator_index_ : ndarray of shape (n_nodes,)
        Which of them serves each node; -1 in an inner node, or a leaf of one class.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, *Classification and Regression Trees*,
    Wadsworth, 1984.

    F. Chang, C.-Y. Guo, X.-R. Lin and C.-J. Lu, "Tree Decomposition for Large-Scale SVM
    Problems", Journal of Machine Learning Research 11, 2010.

    Examples
    --------
    One linear score for each class cannot pick out the middle of three classes in a row.

    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from skstroke.multiclass import TreeDecompositionClassifier
    >>> X, y = make_blobs(300, centers=[[0], [10], [20]], random_state=0)
    >>> RidgeClassifier().fit(X, y).score(X, y) < 0.7
    True
    >>> model = TreeDecompositionClassifier(RidgeClassifier(), random_state=0).fit(X, y)
    >>> model.score(X, y), model.get_n_leaves(), model.division_rate(X, y)
    (1.0, 2, 1.0)
    """

    def __init__(
        self,
        estimator: Any,
        *,
        criterion: str = "entropy",
        class_limit: int = 2,
        validation_fraction: float = 0.25,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.class_limit = class_limit
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:
        """Grow the tree and fit its leaves. Weights count in splits, validation and the base."""
        self._check_estimator()
        check_option("criterion", self.criterion, CRITERIA)
        check_number("class_limit", self.class_limit, integer=True, at_least=1)
        check_number("validation_fraction", self.validation_fraction, above=0, at_most=0.5)
        samples = start_fit(self, X, y, sample_weight)
        held_out = _hold_out(samples.labels, self.validation_fraction, self.random_state)
        table = self._as_table(samples.X)
        base = Base(self.estimator, table, self.classes_, samples, sample_weight is not None)
        judge = Judge(base, self.criterion, self.class_limit)
        with Parallel(self.n_jobs) as parallel:
            tree = Tree.from_splits(*judge.grow(held_out, parallel), samples, len(self.classes_))
            served = _needs_estimator(tree)
            class_sets, index = np.unique(tree.value[served] > 0, axis=0, return_inverse=True)
            self.estimators_ = parallel(
                delayed(base.fit)(np.flatnonzero(known[samples.labels])) for known in class_sets
            )
        self.estimator_index_ = np.full(len(served), -1)
        self.estimator_index_[served] = index.ravel()
        self.tree_, self._has_class_weights = tree, has_class_weights(self.estimator)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return a score for each class, or for two classes one that favours the second.

        The classes that a sample's leaf does not know score below all those that it knows.
        """
        return finite_decision(self._ask_leaves(class_scores, -np.inf, X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score."""
        columns = self._ask_leaves(class_scores, -np.inf, X).argmax(axis=1)
        return self.classes_[columns]

    @available_if(base_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probabilities from each sample's leaf, and 0 for the classes that it lacks."""

        def ask(fitted: Any, X: Any) -> np.ndarray:
            return self._match_decision(np.array(fitted.predict_proba(X), np.float64), fitted, X)

        return self._ask_leaves(ask, 0.0, X)

    def division_rate(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of samples whose leaf knows their class, which accuracy cannot pass."""
        leaves, y = self.apply(X), column_or_1d(y)
        check_consistent_length(leaves, y)
        labels = pd.Index(self.classes_).get_indexer(y)
        return float(np.mean((labels >= 0) & (self.tree_.value[leaves, labels] > 0)))

    def _ask_leaves(
        self, ask: Callable[[Any, Any], np.ndarray], unknown: float, X: Any
    ) -> np.ndarray:
        """Return a column for each class. A leaf of one class gives it 1."""
        tree, values = fitted_tree(self), check_features(self, X)
        table, leaves = self._as_table(values), tree.apply(values)
        answers = np.full((len(leaves), len(self.classes_)), unknown)
        for leaf in np.flatnonzero(np.bincount(leaves)):
            rows, index = np.flatnonzero(leaves == leaf), self.estimator_index_[leaf]
            if index < 0:
                answers[rows, tree.value[leaf].argmax()] = 1
            else:
                fitted = self.estimators_[index]
                columns = self.classes_.searchsorted(fitted.classes_)
                answers[rows[:, np.newaxis], columns] = ask(fitted, take_rows(table, rows))
        return answers

    def _as_table(self, values: np.ndarray) -> Any:
        """Give columns their names back, for a base that selects by name."""
        if hasattr(self, "feature_names_in_"):
            return pd.DataFrame(values, columns=self.feature_names_in_, copy=False)
        return values

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "tree_" in state and not (
            np.array_equal(self.estimator_index_ >= 0, _needs_estimator(self.tree_))
            and self.estimator_index_.max() < len(self.estimators_)
        ):
            raise ValueError("The stored leaves of this tree disagree with its estimators.")


def _needs_estimator(tree: Tree) -> np.ndarray:
    """Mark the leaves of more than one class."""
    return (tree.feature == LEAF) & (np.count_nonzero(tree.value, axis=1) > 1)


def _hold_out(labels: np.ndarray, fraction: float, random_state: Any) -> np.ndarray:
    """Mark a share of each class, rounded to the nearest sample but never the only one."""
    order = np.lexsort((check_random_state(random_state).permutation(len(labels)), labels))
    sizes = np.bincount(labels)
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - (sizes.cumsum() - sizes).repeat(sizes)
    return ranks < np.minimum(np.floor(fraction * sizes + 0.5), sizes - 1)[labels]
