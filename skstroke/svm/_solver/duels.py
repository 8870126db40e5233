"""A shortcut to the winner of one-vs-one voting.

A class that beats every other has the most votes, whatever the other pairs say. So each sample
guesses a class, and only that class's tasks are computed, from a small part of the support vectors.
If the guess loses, the class that beat it most clearly is tried next.
"""

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke._utils.jit import jit
from skstroke._utils.threads import map_threads, single_threaded_blas
from skstroke.svm._solver.expansion import Expansion, SparseCoefs
from skstroke.svm._solver.kernel import KernelData, finish_products
from skstroke.svm._solver.prediction import MAX_ERROR, SharedSums

UNDECIDED = -1
# A win must be by more than rounding, so that computing every task would show it too.
_LEAST_MARGIN = 2 * MAX_ERROR
_MAX_GUESSES = 3
_MAX_GROUP = 1024
# What each guessed class costs beside its samples: gathering its centres is worth this many
# samples, and the rest this many multiplications.
_GATHERING, _OVERHEAD = 20, 3e6


class Duels:
    """Finds the class that wins all its tasks, where there is one.

    Task `t` is between the classes `pairs[t]`, of which the second is the positive one.
    """

    def __init__(
        self, sums: SharedSums, coefs: SparseCoefs, biases: np.ndarray, pairs: np.ndarray
    ) -> None:
        self._data, self._limit, self._coefs = sums.data, sums.limit, coefs
        # For each class: its tasks, its rival and its sign in each, and their biases.
        order, counts = pairs.ravel().argsort(kind="stable"), np.bincount(pairs.ravel())
        self._tasks, self._rivals, self._signs, self._biases = (
            np.split(column, offsets_from_counts(counts)[1:-1])
            for column in (
                order // 2,
                pairs.ravel()[order ^ 1],
                order % 2 * 2.0 - 1,
                biases[order // 2],
            )
        )
        # The first guess is the class whose support vectors have the nearest mean. The sign of a
        # coefficient tells which class of the pair its support vector is in.
        points, tasks = sums.data.points, np.arange(len(pairs)).repeat(np.diff(coefs.offsets))
        labels = np.zeros(len(points), np.int64)
        labels[coefs.rows] = pairs[tasks, (coefs.values > 0).astype(int)]
        self._means = np.zeros((len(counts), points.shape[1]))
        for label in np.unique(labels):
            self._means[label, :-2] = points[labels == label, :-2].mean(axis=0)
        self._means[:, -1] = -np.square(self._means).sum(axis=1) / 2
        matrix, some = coefs.as_matrix(len(points)), self._tasks[:: len(counts) // 8 + 1]
        self._n_centers = np.mean([len(np.unique(matrix[own].indices)) for own in some])

    def pay(self, n_samples: int) -> bool:
        """Tell whether duels are likely to be quicker than computing every task."""
        (n_vectors, depth), n_groups = self._data.points.shape, 2 * len(self._tasks)
        if n_samples == 1:  # Then time goes to reading memory: about two guesses, in double.
            return 4 * self._n_centers < n_vectors
        # A term costs about as much as three multiplications, and a task's margin thirty.
        full = n_vectors * (depth + 16) + 3 * len(self._coefs.rows) + 30 * self._coefs.n_tasks
        values = self._n_centers * (2 * n_samples + _GATHERING * n_groups)
        return values * (depth + 16) + n_groups * _OVERHEAD < full * n_samples

    def winners(self, samples: KernelData, n_jobs: int | None) -> np.ndarray:
        """Return the class of each sample, or `UNDECIDED`."""
        if len(samples.points) == 1:
            return np.array([self._winner(samples.points[0])])
        winners = np.full(len(samples.points), UNDECIDED)
        with single_threaded_blas():
            parts = np.array_split(samples.points, len(winners) // _MAX_GROUP + 1)
            guesses = np.concatenate([(part @ self._means.T).argmax(axis=1) for part in parts])

        def try_class(group: np.ndarray) -> None:
            guess = guesses[group[0]]

            def judge(places: np.ndarray, sums: np.ndarray) -> None:
                has_won, guesses[group[places]] = self._judge(guess, sums)
                winners[group[places[has_won]]] = guess

            expansion = Expansion(self._data, self._coefs, self._tasks[guess], self._limit)
            expansion.visit(judge, samples, group, 1)

        for _ in range(_MAX_GUESSES):
            rows = np.flatnonzero(winners == UNDECIDED)
            rows = rows[guesses[rows].argsort(kind="stable")]
            is_first = np.diff(guesses[rows], prepend=-1) != 0
            is_first[::_MAX_GROUP] = True  # So that one common class keeps all threads busy.
            groups = np.split(rows, np.flatnonzero(is_first))[1:]
            map_threads(try_class, sorted(groups, key=len, reverse=True), n_jobs)
        return winners

    def _winner(self, point: np.ndarray) -> int:
        guess = np.einsum("ck,k", self._means, point).argmax()
        for _ in range(_MAX_GUESSES):
            tasks = self._tasks[guess]
            sums = _sums_at(point, self._data.points, self._data.degree, *self._coefs, tasks)
            has_won, rival = self._judge(guess, sums[:, np.newaxis])
            if has_won[0]:
                return int(guess)
            guess = rival[0]
        return UNDECIDED

    def _judge(self, guess: np.integer, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whether `guess` wins at each sample, and its strongest rival there."""
        margins = (sums.T + self._biases[guess]) * self._signs[guess]
        return margins.min(axis=1) > _LEAST_MARGIN, self._rivals[guess][margins.argmin(axis=1)]


@jit(vectorize=True)
def _sums_at(
    point: np.ndarray,
    points: np.ndarray,
    degree: int,
    offsets: np.ndarray,
    rows: np.ndarray,
    coefs: np.ndarray,
    tasks: np.ndarray,
) -> np.ndarray:
    """Return the expansions of `tasks` at one point, from `SparseCoefs` arrays."""
    sums, last = np.zeros(len(tasks)), len(point) - 1
    for position in range(len(tasks)):
        first, end = offsets[tasks[position]], offsets[tasks[position] + 1]
        values = np.empty(end - first)
        for term in range(len(values)):
            row = np.uint64(rows[first + term])
            product = points[row, last - 1] + point[last - 1]
            for k in range(last - 1):
                product += points[row, k] * point[k]
            values[term] = product
        finish_products(values, degree)
        for term in range(len(values)):
            sums[position] += coefs[first + term] * values[term]
    return sums
