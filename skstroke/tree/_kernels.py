"""Finding and following threshold splits.

`order[f]` lists the samples by rising feature `f`, node by node: a node owns the same range of
every such list, so that the samples are sorted only once.
"""

import numpy as np

from skstroke._utils.jit import jit

CRITERIA = "entropy", "gini", "twoing"
_ENTROPY, _GINI, _TWOING = range(len(CRITERIA))
LEAF = -1


@jit
def score_splits(
    columns: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    ranges: np.ndarray,
    criterion: int,
    min_samples_leaf: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the score, feature and left size of each node's best split, the first among equals.

    A node that is pure or cannot be split scores minus infinity.
    """
    scores = np.full(len(ranges), -np.inf)
    features, sizes = np.zeros(len(ranges), np.int64), np.zeros(len(ranges), np.int64)
    # A deep node holds few of the classes. They get consecutive slots, so that sums skip the rest.
    slots, owners = np.zeros(n_classes, np.uint64), np.full(n_classes, -1)
    totals, left = np.empty(n_classes), np.empty(n_classes)
    for node in range(len(ranges)):
        start, stop = ranges[node, 0], ranges[node, 1]
        n_present = 0
        for row in order[0, start:stop]:
            label = labels[row]
            if owners[label] != node:
                owners[label], slots[label], totals[n_present] = node, n_present, 0.0
                n_present += 1
            totals[slots[label]] += weights[row]
        if n_present < 2:
            continue
        node_totals, node_left = totals[:n_present], left[:n_present]
        for feature in range(len(columns)):
            score, size = _sweep(
                columns[feature],
                order[feature, start:stop],
                labels,
                weights,
                slots,
                node_totals,
                node_left,
                criterion,
                min_samples_leaf,
                scores[node],
            )
            if size:
                scores[node], features[node], sizes[node] = score, feature, size
    return scores, features, sizes


@jit(inline=True)
def _sweep(
    values: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    totals: np.ndarray,
    left: np.ndarray,
    criterion: int,
    min_samples_leaf: int,
    best: float,
) -> tuple[float, int]:
    """Move `rows` to the left one by one. The size is 0 unless some split beats `best`.

    Scores leave out factors and terms that all splits of a node have in common.
    """
    total = left_weight = left_sum = right_sum = spread = 0.0
    for slot in range(len(totals)):
        left[slot] = 0.0
        total += totals[slot]
        right_sum += _purity(totals[slot], criterion)
    best_size = 0
    for size in range(1, len(rows) - min_samples_leaf + 1):
        row = rows[np.uint64(size - 1)]
        slot, weight = slots[labels[row]], weights[row]
        before, after = left[slot], left[slot] + weight
        left[slot] = after
        left_weight += weight
        right_weight = total - left_weight
        if criterion == _TWOING:
            # The exact spread takes a pass over the classes. One sample raises it by at most
            # 2 * weight * total, so skip that pass while this upper bound cannot beat the best.
            spread += 2.000001 * weight * total
            if spread * spread < best * left_weight * right_weight:
                continue
        else:
            left_sum += _purity(after, criterion) - _purity(before, criterion)
            right_sum += _purity(totals[slot] - after, criterion)
            right_sum -= _purity(totals[slot] - before, criterion)
        is_gap = values[row] < values[rows[np.uint64(size)]]
        if size < min_samples_leaf or right_weight <= 0 or not is_gap:
            continue
        if criterion == _TWOING:
            spread = _spread(left, totals, left_weight, total)
            score = spread * spread / (left_weight * right_weight)
        elif criterion == _GINI:
            score = left_sum / left_weight + right_sum / right_weight
        else:
            score = left_sum + right_sum
            score -= _purity(left_weight, criterion) + _purity(right_weight, criterion)
        if score > best:
            best, best_size = score, size
    return best, best_size


@jit(inline=True)
def _purity(weight: float, criterion: int) -> float:
    """Return one class's term in the sum that entropy or Gini is made of."""
    if criterion == _ENTROPY:
        return weight * np.log(weight) if weight > 0 else 0.0
    return weight * weight


@jit(vectorize=True)
def _spread(left: np.ndarray, totals: np.ndarray, left_weight: float, total: float) -> float:
    """Return the sum of |p(class | left) - p(class | right)|, times the weights of both sides."""
    spread = 0.0
    for slot in range(len(left)):
        spread += abs(left[slot] * total - totals[slot] * left_weight)
    return spread


@jit
def partition(order: np.ndarray, ranges: np.ndarray, goes_left: np.ndarray) -> None:
    """Put the samples that go left first in each range of each list, keeping them sorted."""
    right = np.empty(order.shape[1], order.dtype)
    for feature in range(len(order)):
        for node in range(len(ranges)):
            rows = order[feature, ranges[node, 0] : ranges[node, 1]]
            n_left = n_right = np.uint64(0)
            for row in rows:  # Writing to both sides saves a branch that cannot be predicted.
                rows[n_left] = right[n_right] = row
                n_left += np.uint64(goes_left[row])
                n_right += np.uint64(not goes_left[row])
            for i in range(n_right):
                rows[n_left + i] = right[i]


@jit
def descend(
    X: np.ndarray, children_left: np.ndarray, feature: np.ndarray, threshold: np.ndarray
) -> np.ndarray:
    """Return the leaf that each sample reaches. A right child follows its left sibling."""
    leaves = np.empty(len(X), np.int64)
    for i in range(len(X)):
        node = 0
        while children_left[node] != LEAF:
            node = children_left[node] + (X[i, feature[node]] > threshold[node])
        leaves[i] = node
    return leaves
