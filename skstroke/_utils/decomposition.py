"""Decompositions: from classes to binary tasks (encoding), and from their margins to scores."""

from typing import NamedTuple

import numpy as np

from skstroke._utils.exponential import LOG2_E, exp2_in_place
from skstroke._utils.jit import jit
from skstroke._utils.scores import winners

ONE_VS_ALL, VOTES, CONFIDENCES = DECOMPOSITIONS = "ova", "ovo", "ovo_confidence"


class Coding(NamedTuple):
    """Which classes are positive or negative in each task; the others are absent from it.

    Task `t` has the `classes`, in rising order, and `signs` between its two `offsets`.
    """

    offsets: np.ndarray
    classes: np.ndarray
    signs: np.ndarray

    @property
    def n_tasks(self) -> int:
        return len(self.offsets) - 1

    def task_signs(self, task: int, n_classes: int) -> np.ndarray:
        """Return 1, -1 or 0 for each class."""
        signs = np.zeros(n_classes, np.int8)
        entries = slice(self.offsets[task], self.offsets[task + 1])
        signs[self.classes[entries]] = self.signs[entries]
        return signs

    def slice(self, start: int, stop: int) -> "Coding":
        """Return the coding of some consecutive tasks."""
        first, end = self.offsets[start], self.offsets[stop]
        offsets = self.offsets[start : stop + 1] - first
        return Coding(offsets, self.classes[first:end], self.signs[first:end])


def count_tasks(decomposition: str, n_classes: int) -> int:
    """Return the number of tasks that `encode` makes."""
    if decomposition == ONE_VS_ALL and n_classes > 2:
        return n_classes
    return n_classes * (n_classes - 1) // 2


def encode(decomposition: str, n_classes: int) -> Coding:
    """Return the tasks of a decomposition.

    Pairs come in the order (0, 1), (0, 2), ... with the later class positive. Two classes are
    one such pair in every decomposition.
    """
    n_tasks = count_tasks(decomposition, n_classes)
    if decomposition == ONE_VS_ALL and n_classes > 2:
        classes = np.tile(np.arange(n_classes), (n_tasks, 1))
        signs = 2 * np.eye(n_classes, dtype=np.int8) - 1
    else:
        classes = np.column_stack(np.triu_indices(n_classes, 1))
        signs = np.tile(np.array([-1, 1], np.int8), n_tasks)
    return Coding(np.arange(n_tasks + 1) * classes.shape[1], classes.ravel(), signs.ravel())


def match_tasks(decomposition: str, old_classes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the new number of each old task, once `old_classes` are among `n_classes`."""
    if decomposition == ONE_VS_ALL and n_classes > 2:
        return old_classes if len(old_classes) > 2 else old_classes[1:]
    first, second = (old_classes[side] for side in np.triu_indices(len(old_classes), 1))
    return first * (2 * n_classes - first - 1) // 2 + second - first - 1


def decode(decomposition: str, n_classes: int, margins: np.ndarray) -> np.ndarray:
    """Turn margins, with a row for each task, into scores with a column for each class.

    Two classes give one column, which is positive for the second.
    """
    if decomposition == ONE_VS_ALL or n_classes == 2:
        return margins.T
    margins = np.ascontiguousarray(margins, np.float64)
    confidences = _sum_confidences(margins, n_classes)
    if decomposition == CONFIDENCES:
        return confidences.T
    # A class's confidences add up to less than n_classes, so they only break ties in the votes.
    return (_count_votes(margins, n_classes, False) + confidences / n_classes).T


def choose(decomposition: str, n_classes: int, margins: np.ndarray) -> np.ndarray:
    """Return the class that `decode` scores highest, computing confidences only to break ties."""
    if decomposition == CONFIDENCES or n_classes == 2:
        return winners(decode(decomposition, n_classes, margins))
    margins = np.ascontiguousarray(margins, np.float64)
    if decomposition == ONE_VS_ALL:
        return _highest_rows(margins)
    votes = _count_votes(margins, n_classes, False)
    chosen = votes.argmax(axis=0)
    if (tied := (votes == votes.max(axis=0)).sum(axis=0) > 1).any():
        chosen[tied] = winners(decode(VOTES, n_classes, margins[:, tied]))
    return chosen


def vote(n_classes: int, margins: np.ndarray) -> np.ndarray:
    """Return the class that wins most pairs, as libsvm counts.

    A tie goes to the first class, and a margin of exactly 0 to the later class of its pair.
    """
    if n_classes == 2:
        return (margins[0] >= 0).astype(np.intp)
    return _count_votes(np.ascontiguousarray(margins, np.float64), n_classes, True).argmax(axis=0)


def couple(decomposition: str, n_classes: int, positive: np.ndarray) -> np.ndarray:
    """Turn probabilities, with a row for each task, into odds with a column for each class."""
    if decomposition == ONE_VS_ALL and n_classes > 2:
        return positive.T
    return _couple_pairs(positive, n_classes)


def _couple_pairs(positive: np.ndarray, n_classes: int) -> np.ndarray:
    """Give each class 1 / (1 + its rivals' odds against it), after Price et al. (1994).

    That is its probability, if the pairs are consistent with each other.
    """
    epsilon = np.finfo(np.float64).eps
    odds = np.maximum(positive, epsilon) / np.maximum(1 - positive, epsilon)
    against = np.ones((n_classes, positive.shape[1]))
    for first in range(n_classes - 1):
        rivals, odds = np.split(odds, [n_classes - 1 - first])
        against[first] += rivals.sum(axis=0)
        against[first + 1 :] += 1 / rivals
    return 1 / against.T


@jit
def _highest_rows(scores: np.ndarray) -> np.ndarray:
    """Return `scores.argmax(axis=0)`, for which NumPy would first transpose them."""
    rows, highest = np.zeros(scores.shape[1], np.int64), np.empty(scores.shape[1])
    for row in range(len(scores)):
        for i in range(len(rows)):
            # As in NumPy, the first NaN wins.
            wins = (row == 0) | (~(scores[row, i] <= highest[i]) & (highest[i] == highest[i]))
            rows[i], highest[i] = (row, scores[row, i]) if wins else (rows[i], highest[i])
    return rows


@jit
def _count_votes(margins: np.ndarray, n_classes: int, zero_wins: bool) -> np.ndarray:
    """Count the pairs that each class wins. `zero_wins` gives a margin of 0 to the later one."""
    votes, task = np.zeros((n_classes, margins.shape[1])), 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            for i in range(margins.shape[1]):
                wins = (margins[task, i] > 0) | (zero_wins & (margins[task, i] == 0))
                votes[second, i] += 1.0 if wins else 0.0
                votes[first, i] += 0.0 if wins else 1.0
            task += 1
    return votes


@jit(vectorize=True)
def _sum_confidences(margins: np.ndarray, n_classes: int) -> np.ndarray:
    """Add up, for each class, the logistic of the margins in its favour."""
    n_samples = margins.shape[1]
    confidences, odds = np.zeros(n_classes * n_samples), np.empty(n_classes * n_samples)
    remaining = margins.ravel()
    for first in range(n_classes - 1):
        # The tasks of one class against all later ones are consecutive, as those classes are.
        size = (n_classes - 1 - first) * n_samples
        rivals, remaining = remaining[:size], remaining[size:]
        for i in range(size):
            odds[i] = -LOG2_E * abs(rivals[i])
        exp2_in_place(odds[:size])
        later, own = confidences[-size:], confidences[first * n_samples :]
        for i in range(size):
            odds[i] = (1.0 if rivals[i] > 0 else odds[i]) / (1 + odds[i])
            later[i] += odds[i]
        for start in range(0, size, n_samples):
            for i in range(n_samples):
                own[i] += 1 - odds[np.uint64(start + i)]
    return confidences.reshape(n_classes, n_samples)
