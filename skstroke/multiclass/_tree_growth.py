"""Growing a decomposition tree, whose splits must help a base classifier on held-out samples."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from skstroke.multiclass._meta import class_scores, fit_clone, shares_work
from skstroke.tree.splitter import Splitter
from skstroke.tree.structure import LEAF, Samples


class Base(NamedTuple):
    """The base classifier, with the `table` of `samples` in the form that the user gave it."""

    estimator: Any
    table: Any
    classes: np.ndarray
    samples: Samples
    is_weighted: bool

    def fit(self, rows: np.ndarray) -> Any:
        """Fit a copy on some rows, under the user's labels."""
        labels, estimator = self.samples.labels[rows], clone(self.estimator)
        _drop_class_weights(estimator, set(np.delete(self.classes, labels).tolist()))
        weights = self.samples.weights[rows] if self.is_weighted else None
        return fit_clone(estimator, take_rows(self.table, rows), self.classes[labels], weights)


class Node(NamedTuple):
    """Training and validation rows, and the weight of the node's validation errors, if known."""

    train: np.ndarray
    validation: np.ndarray
    error: float | None


class Judge(NamedTuple):
    """Decides which nodes to split, with as few fits of the base as it can."""

    base: Base
    criterion: str
    class_limit: int

    def grow(self, held_out: np.ndarray, parallel: Parallel) -> tuple[np.ndarray, np.ndarray]:
        """Return the feature and threshold of each node, level by level."""
        level = [Node(np.flatnonzero(~held_out), np.flatnonzero(held_out), None)]
        verdicts = []
        while level:
            latest = parallel(delayed(self._try_split)(node) for node in level)
            level = [child for _, _, children in latest for child in children]
            verdicts += latest
        features, thresholds, _ = zip(*verdicts, strict=True)
        return np.array(features), np.array(thresholds)

    def _try_split(self, node: Node) -> tuple[int, float, list[Node]]:
        X, labels, weights = self.base.samples
        train, validation, error = node
        refusal: tuple[int, float, list[Node]] = LEAF, 0.0, []
        n_classes = len(np.union1d(labels[train], labels[validation]))
        if n_classes <= self.class_limit or not len(validation) or error == 0:
            return refusal
        splitter = Splitter(X[train], labels[train], weights[train], self.criterion)
        (feature,), (threshold,), _ = splitter.find(splitter.root)
        if feature == LEAF:
            return refusal
        if error is None:
            error = self._error(node)
        if error == np.inf:
            return refusal
        left, right = X[:, feature] <= threshold, X[:, feature] > threshold
        children = [Node(train[s[train]], validation[s[validation]], None) for s in (left, right)]
        # Each child's error starts as a lower bound, so a split can be lost before both are fitted.
        errors = [self._unavoidable_error(child) for child in children]
        for side in np.argsort([len(child.train) for child in children]):
            if not _is_less(sum(errors), error):
                return refusal
            errors[side] = self._error(children[side])
        if not _is_less(sum(errors), error):
            return refusal
        judged = [child._replace(error=own) for child, own in zip(children, errors, strict=True)]
        return feature, threshold, judged

    def _unavoidable_error(self, node: Node) -> float:
        _, labels, weights = self.base.samples
        is_unknown = ~np.isin(labels[node.validation], labels[node.train])
        return float(weights[node.validation] @ is_unknown)

    def _error(self, node: Node) -> float:
        _, labels, weights = self.base.samples
        if np.ptp(labels[node.train]) == 0 or not len(node.validation):
            return self._unavoidable_error(node)
        try:
            fitted = self.base.fit(node.train)
            scores = class_scores(fitted, take_rows(self.base.table, node.validation))
        except ValueError:  # Too few samples. Any other error is raised again by the leaf's fit.
            return np.inf
        is_wrong = (
            fitted.classes_[scores.argmax(axis=1)] != self.base.classes[labels[node.validation]]
        )
        return float(weights[node.validation] @ is_wrong)


def take_rows(table: Any, rows: np.ndarray) -> Any:
    """Select rising rows of an array or a DataFrame, without a copy if that is all of them."""
    return table if len(rows) == len(table) else table.take(rows, axis=0)


def _is_less(error: float, other: float) -> bool:
    # Beyond rounding, since the same weights summed in another order are no gain.
    return error < other * (1 - 1e-12)


def _drop_class_weights(estimator: Any, absent: set[Any]) -> None:
    """Remove `absent` classes from `class_weight`, where they would raise an error."""
    if isinstance(estimator, Pipeline):
        _drop_class_weights(estimator[-1], absent)
    elif shares_work(getattr(estimator, "estimator", None)):
        _drop_class_weights(estimator.estimator, absent)
    elif isinstance(weights := getattr(estimator, "class_weight", None), dict):
        estimator.class_weight = {label: weights[label] for label in weights.keys() - absent}
