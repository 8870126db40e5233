"""A fitted tree as plain arrays, and the methods of the estimators that have one."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.jit import frozen
from skstroke._utils.text import printable
from skstroke._utils.validation import (
    FLOATS,
    check_features,
    check_labels,
    check_number,
    check_sample_weight,
    encode_weighted_labels,
)
from skstroke.tree._kernels import LEAF, descend

_CLASSES_SHOWN = 8


class Samples(NamedTuple):
    """Training rows, the indices of their classes, and their positive weights."""

    X: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class Tree(NamedTuple):
    """The nodes of a binary tree, level by level from the root, under scikit-learn's names.

    A sample goes left if its `feature` is at most the `threshold`. In a leaf, `feature` and both
    children are -1. `value` holds the weight of the training samples of each class in each node.
    """

    children_left: np.ndarray
    children_right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    n_node_samples: np.ndarray
    value: np.ndarray

    @classmethod
    def from_splits(
        cls, feature: np.ndarray, threshold: np.ndarray, samples: Samples, n_classes: int
    ) -> Self:
        """Link nodes that are listed level by level, and count the samples that reach them."""
        X, labels, weights = samples
        left, right = _link(feature)
        n_nodes = len(feature)
        leaves = descend(frozen(X), left, frozen(feature, np.int64), frozen(threshold))
        counts = np.bincount(leaves, minlength=n_nodes)
        value = np.bincount(leaves * n_classes + labels, weights, n_nodes * n_classes)
        tree = cls(left, right, feature, threshold, counts, value.reshape(n_nodes, n_classes))
        for parents in reversed(tree.inner_levels()):
            for totals in (tree.n_node_samples, tree.value):
                totals[parents] = totals[left[parents]] + totals[right[parents]]
        return tree

    @classmethod
    def from_arrays(cls, stored: dict[str, Any], n_classes: int, n_features: int) -> Self:
        """Rebuild a tree, after checking every size and index, since `descend` checks none."""
        tree = cls(**{name: np.asarray(array) for name, array in stored.items()})
        inner = np.flatnonzero(tree.feature != LEAF)
        n_nodes = 2 * len(inner) + 1
        if not (
            all(array.shape == (n_nodes,) for array in tree[:-1])
            and tree.value.shape == (n_nodes, n_classes)
            and tree.feature.dtype.kind == "i"
            and np.array_equal((tree.children_left, tree.children_right), _link(tree.feature))
            and (tree.children_left[inner] > inner).all()
            and ((tree.feature >= LEAF) & (tree.feature < n_features)).all()
            and np.isfinite(tree.threshold).all()
            and np.isfinite(tree.value).all()
            and (tree.value >= 0).all()
            and tree.value.any(axis=1).all()
        ):
            raise ValueError("The stored arrays of this tree disagree with each other.")
        return tree

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Return the leaf that each row of a validated `X` reaches."""
        left, feature = frozen(self.children_left, np.int64), frozen(self.feature, np.int64)
        return descend(frozen(X), left, feature, frozen(self.threshold))

    def is_leaf(self, node: int) -> bool:
        """Tell whether a node has no children."""
        return bool(self.feature[node] == LEAF)

    def ranked_classes(self, node: int) -> np.ndarray:
        """Return the indices of the classes that reached a node, the heaviest first."""
        return np.argsort(-self.value[node], kind="stable")[: np.count_nonzero(self.value[node])]

    def inner_levels(self) -> list[np.ndarray]:
        """Return the nodes that have children, one array for each depth."""
        levels, nodes = [], np.zeros(1, np.int64)
        while len(nodes := nodes[self.feature[nodes] != LEAF]):
            levels.append(nodes)
            nodes = np.concatenate([self.children_left[nodes], self.children_right[nodes]])
        return levels


def _link(feature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the left and right children of nodes that are listed level by level."""
    right = 2 * np.cumsum(feature != LEAF)
    left, right = np.where(feature != LEAF, [right - 1, right], LEAF)
    return frozen(left, np.int64), right


class TreeEstimator(BaseEstimator):
    """An estimator with a fitted `tree_`."""

    tree_: Tree
    classes_: np.ndarray
    n_features_in_: int

    def apply(self, X: ArrayLike) -> np.ndarray:
        """Return the index of the leaf that each sample reaches."""
        return fitted_tree(self).apply(check_features(self, X))

    def get_depth(self) -> int:
        """Return the largest number of splits on the way to a leaf."""
        return len(fitted_tree(self).inner_levels())

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        return (len(fitted_tree(self).feature) + 1) // 2

    def export_text(self, feature_names: Any = None, *, max_depth: int | None = None) -> str:
        """Describe the tree as indented rules.

        Parameters
        ----------
        feature_names : sequence of str, default=None
            By default the columns of a DataFrame, or else x0, x1, ...
        max_depth : int, default=None
            Describe the nodes at this depth as if they were leaves.

        Returns
        -------
        text : str
            A line for each branch. One that ends gives its samples and commonest classes.
        """
        tree = fitted_tree(self)
        if max_depth is not None:
            check_number("max_depth", max_depth, integer=True, at_least=0)
        names = name_features(self, feature_names)

        lines, pending = [], [(0, 0, "all")]
        while pending:
            node, depth, rule = pending.pop()
            if tree.is_leaf(node) or depth == max_depth:
                lines.append(f"{rule}: {self._describe_node(node)}")
                continue
            if depth:
                lines.append(rule)
            for children, sign in ((tree.children_right, ">"), (tree.children_left, "<=")):
                test = f"{names[tree.feature[node]]} {sign} {tree.threshold[node]:.6g}"
                pending.append((children[node], depth + 1, "|   " * depth + test))
        return "\n".join(lines)

    def _describe_node(self, node: int) -> str:
        ranked, n_samples = self.tree_.ranked_classes(node), self.tree_.n_node_samples[node]
        shown = ", ".join(map(repr, self.classes_[ranked[:_CLASSES_SHOWN]].tolist()))
        more = f" and {len(ranked) - _CLASSES_SHOWN} more" * (len(ranked) > _CLASSES_SHOWN)
        return f"{n_samples} sample{'s' * int(n_samples != 1)} of {shown}{more}"

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "tree_" in state:
            state["tree_"] = self.tree_._asdict()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "tree_" in state:
            self.tree_ = Tree.from_arrays(state["tree_"], len(self.classes_), self.n_features_in_)


def start_fit(estimator: TreeEstimator, X: Any, y: Any, sample_weight: Any) -> Samples:
    """Validate, and return the samples that have any weight."""
    # If this fit fails, the old tree must not remain: it may not match `n_features_in_`.
    estimator.__dict__.pop("tree_", None)
    X, y = validate_data(estimator, X, check_labels(y), dtype=FLOATS)
    weights = check_sample_weight(sample_weight, len(y))
    used, estimator.classes_, labels = encode_weighted_labels(y, weights)
    return Samples(X if weights.all() else X[used], labels, weights[used])


def fitted_tree(estimator: TreeEstimator) -> Tree:
    """Return `tree_`, or raise `NotFittedError`."""
    if not hasattr(estimator, "tree_"):  # `check_is_fitted` is slow beside predicting one row.
        check_is_fitted(estimator, "tree_")
    return estimator.tree_


def name_features(estimator: TreeEstimator, feature_names: Any) -> list[str]:
    """Return the given names, or else the columns seen in `fit`, or else x0, x1, ..."""
    if feature_names is None:
        numbered = [f"x{i}" for i in range(estimator.n_features_in_)]
        feature_names = getattr(estimator, "feature_names_in_", numbered)
    if len(names := list(feature_names)) != estimator.n_features_in_:
        raise ValueError(
            f"There are {len(names)} feature_names for {estimator.n_features_in_} features."
        )
    return list(map(printable, names))
