"""Labelled, weighted training sets as the solver wants them."""

from itertools import pairwise

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke._utils.decomposition import Coding, encode
from skstroke.svm._ledger import BYTES_PER_MEMBER
from skstroke.svm._solution import Solution


class Tasks:
    """Binary tasks over weighted samples. Sample `i` is `rows[i]`.

    The samples are sorted by class, and in random order within each.
    """

    def __init__(
        self, rows: np.ndarray, weights: np.ndarray, class_sizes: np.ndarray, coding: Coding
    ) -> None:
        self.rows, self.weights, self.class_sizes, self.coding = rows, weights, class_sizes, coding

    @property
    def mean_size(self) -> float:
        """How many samples a task has, on average."""
        return self.class_sizes[self.coding.classes].sum() / max(self.coding.n_tasks, 1)

    def slice(self, start: int, stop: int) -> "Tasks":
        """Return some consecutive tasks."""
        return Tasks(self.rows, self.weights, self.class_sizes, self.coding.slice(start, stop))

    def batches(self, memory: int) -> list[tuple[int, int]]:
        """Divide the tasks evenly into ranges whose ledgers take about `memory` at most."""
        coding = self.coding
        ends = self.class_sizes[coding.classes].cumsum()[coding.offsets[1:] - 1] * BYTES_PER_MEMBER
        n_batches = min(-(-int(ends[-1]) // max(memory, 1)), coding.n_tasks)
        stops = ends.searchsorted(np.arange(1, n_batches + 1) * ends[-1] // n_batches) + 1
        return list(pairwise([0, *dict.fromkeys(stops.tolist())]))


class Problem(Tasks):
    """The tasks that a decomposition makes of some rows of a data set.

    Samples of no weight are left out, and so are classes that have no others: the solver's
    class `c` is `classes[c]`.
    """

    def __init__(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, decomposition: str
    ) -> None:
        # Shuffled, so that the first samples of a class are a fair sample of it.
        order = np.random.default_rng(0).permutation(np.flatnonzero(weights))
        order = order[np.argsort(labels[order], kind="stable")]
        counts = np.bincount(labels[order])
        self.classes, self.decomposition = np.flatnonzero(counts), decomposition
        if not len(order):
            raise ValueError("class_weight leaves no sample with a weight above zero.")
        if labels.min() == labels.max():
            raise ValueError("Training needs at least two classes; got 1 class.")
        coding = encode(decomposition, len(self.classes))
        super().__init__(rows[order], weights[order], counts[self.classes], coding)


class Stack(Tasks):
    """Several problems over one data set, solved in one call as if their classes all differed."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        first_classes = offsets_from_counts([len(problem.classes) for problem in problems])
        parts = [
            (
                p.rows,
                p.weights,
                p.class_sizes,
                np.diff(p.coding.offsets),
                p.coding.classes + first,
                p.coding.signs,
            )
            for p, first in zip(problems, first_classes, strict=False)
        ]
        rows, weights, sizes, counts, classes, signs = map(np.concatenate, zip(*parts, strict=True))
        super().__init__(rows, weights, sizes, Coding(offsets_from_counts(counts), classes, signs))

    def split(self, solution: Solution) -> list[Solution]:
        """Return each problem's part of a solution."""
        parts, task, sample = [], 0, 0
        for problem in self.problems:
            parts.append(solution.slice(task, task + problem.coding.n_tasks, sample))
            task, sample = task + problem.coding.n_tasks, sample + len(problem.rows)
        return parts
