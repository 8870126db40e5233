"""The split finder, which serves all the nodes of one level at a time."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from skstroke._ink import take_ranges
from skstroke._utils.jit import frozen
from skstroke._utils.threads import map_ranges, thread_count
from skstroke.tree._kernels import CRITERIA, LEAF, partition, score_splits

Result = TypeVar("Result")

_THREADS_FROM = 200_000  # Threads pay off once the nodes of a level hold this many values of X.


class Splits(NamedTuple):
    """For each node, the `feature` (or `LEAF`), its `threshold`, and how many samples go left."""

    feature: np.ndarray
    threshold: np.ndarray
    size: np.ndarray


class Splitter:
    """Samples of positive weight, sorted by each feature. A node is a range of these lists."""

    def __init__(
        self,
        X: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        criterion: str,
        min_samples_leaf: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.root = np.array([[0, len(X)]])
        self._criterion, self._n_jobs = CRITERIA.index(criterion), n_jobs
        self._min_samples_leaf = int(min(min_samples_leaf, len(X)))
        self._columns, self._labels = frozen(X.T), frozen(labels, np.uint32)
        # Scaling the weights to at most 1 keeps their squares from overflowing. A power of two as
        # the factor adds no rounding error.
        self._weights = frozen(np.ldexp(weights, -np.frexp(weights.max())[1]))
        self._order = np.empty(self._columns.shape, np.uint32)

        def sort(first: int, end: int) -> None:
            for feature in range(first, end):
                self._order[feature] = self._columns[feature].argsort()

        self._map_features(sort, self.root)

    def find(self, ranges: np.ndarray) -> Splits:
        """Return the best split of each node."""
        ranges, n_classes = frozen(ranges, np.int64), int(self._labels.max()) + 1
        targets = self._labels, self._weights, n_classes
        rule = self._criterion, self._min_samples_leaf

        def score(first: int, end: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            columns, order = self._columns[first:end], self._order[first:end]
            scores, features, sizes = score_splits(columns, order, *targets, ranges, *rule)
            return scores, features + first, sizes

        found = self._map_features(score, ranges)
        scores, features, sizes = map(np.array, zip(*found, strict=True))
        best = scores.argmax(axis=0), np.arange(len(ranges))
        feature, size = features[best], sizes[best]
        cut = ranges[:, 0] + size
        below, above = (self._columns[feature, self._order[feature, at]] for at in (cut - 1, cut))
        # Between adjacent floats, the middle may round up to the value that must go right.
        middle = below / 2 + above / 2
        threshold = np.where((below <= middle) & (middle < above), middle, below)
        return Splits(np.where(size, feature, LEAF), np.where(size, threshold, 0.0), size)

    def split(self, ranges: np.ndarray, splits: Splits) -> np.ndarray:
        """Carry out `splits`, and return the ranges of the children, left before right."""
        inner = splits.feature != LEAF
        ranges = frozen(ranges[inner], np.int64)
        feature, size = splits.feature[inner], splits.size[inner]
        start, cut, stop = ranges[:, 0], ranges[:, 0] + size, ranges[:, 1]
        children = np.column_stack([start, cut, cut, stop]).reshape(-1, 2)
        # Read as one list of offsets, every fourth range is that of a left child.
        places, _ = take_ranges(children.ravel(), np.arange(0, children.size, 4))
        goes_left = np.zeros(len(self._labels), np.bool_)
        goes_left[self._order[feature.repeat(size), places]] = True
        self._map_features(
            lambda at, end: partition(self._order[at:end], ranges, goes_left), ranges
        )
        return children

    def _map_features(
        self, function: Callable[[int, int], Result], ranges: np.ndarray
    ) -> list[Result]:
        n_features, n_threads = len(self._columns), thread_count(self._n_jobs)
        if np.diff(ranges).sum() * n_features < _THREADS_FROM:
            n_threads = 1
        return map_ranges(function, n_features, -(-n_features // n_threads), n_threads)
