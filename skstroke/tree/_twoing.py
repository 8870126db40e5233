"""A decision tree that splits by the twoing rule."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from skstroke._utils.validation import check_number
from skstroke.tree._kernels import LEAF
from skstroke.tree.splitter import Splitter
from skstroke.tree.structure import Tree, TreeEstimator, start_fit


class TwoingTreeClassifier(ClassifierMixin, TreeEstimator):
    """A decision tree whose splits divide the classes into two groups of similar size.

    Each split maximises Breiman's twoing rule, ``Pl * Pr / 4 * sum(|p_left - p_right|) ** 2``.
    For entropy and Gini, use :class:`sklearn.tree.DecisionTreeClassifier`. `X` must be dense.

    Parameters
    ----------
    max_depth : int, default=None
        The most splits on the way to a leaf. By default the tree grows until its leaves are pure.
    min_samples_leaf : int, default=1
        The fewest training samples in a leaf.
    n_jobs : int or None, default=-1
        The number of threads; -1 is all the cores that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels. One whose samples all have zero weight is never predicted.
    tree_ : named tuple of arrays
        For each node: `children_left`, `children_right` and `feature` (-1 in a leaf),
        `threshold`, `n_node_samples`, and `value`, the weight of each class.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, *Classification and Regression Trees*,
    Wadsworth, 1984.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.tree import TwoingTreeClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(TwoingTreeClassifier(max_depth=2).fit(X, y).export_text())
    petal length (cm) <= 2.45: 50 samples of 0
    petal length (cm) > 2.45
    |   petal width (cm) <= 1.75: 54 samples of 1, 2
    |   petal width (cm) > 1.75: 46 samples of 2, 1
    """

    def __init__(
        self, *, max_depth: int | None = None, min_samples_leaf: int = 1, n_jobs: int | None = -1
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:
        """Grow the tree. A sample of weight two counts as two samples in the twoing rule."""
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, integer=True, at_least=1)
        check_number("min_samples_leaf", self.min_samples_leaf, integer=True, at_least=1)
        samples = start_fit(self, X, y, sample_weight)
        splitter = Splitter(*samples, "twoing", self.min_samples_leaf, self.n_jobs)
        ranges = splitter.root
        features: list[np.ndarray] = []
        thresholds = []
        while len(ranges) and len(features) != self.max_depth:
            splits = splitter.find(ranges)
            features.append(splits.feature)
            thresholds.append(splits.threshold)
            ranges = splitter.split(ranges, splits)
        feature = np.concatenate([*features, np.full(len(ranges), LEAF)])
        threshold = np.concatenate([*thresholds, np.zeros(len(ranges))])
        self.tree_ = Tree.from_splits(feature, threshold, samples, len(self.classes_))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the heaviest class in each sample's leaf."""
        leaves = self.apply(X)
        if len(leaves) > len(self.tree_.value):  # It is then quicker to label each node once.
            return self.classes_[self.tree_.value.argmax(axis=1)[leaves]]
        return self.classes_[self.tree_.value[leaves].argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the share of each class in each sample's leaf."""
        leaves = self.apply(X)
        weights = self.tree_.value[leaves]
        return weights / weights.sum(axis=1, keepdims=True)
