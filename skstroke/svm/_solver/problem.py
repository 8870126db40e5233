"""What goes into the solver, and what comes out."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skstroke._ink import offsets_from_counts, take_ranges
from skstroke._utils.decomposition import Coding, encode
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.state import BYTES_PER_MEMBER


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
        """Divide the tasks evenly into ranges whose states take about `memory` bytes at most."""
        coding = self.coding
        ends = self.class_sizes[coding.classes].cumsum()[coding.offsets[1:] - 1] * BYTES_PER_MEMBER
        n_batches = min(-(-int(ends[-1]) // max(memory, 1)), coding.n_tasks)
        stops = ends.searchsorted(np.arange(1, n_batches + 1) * ends[-1] // n_batches) + 1
        return list(pairwise([0, *dict.fromkeys(stops.tolist())]))


class Problem(Tasks):
    """The tasks that a decomposition makes of some rows of a data set.

    Subproblem of no weight are left out, and so are classes that have no others: the solver's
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
        coding = encode(decomposition, len(self.classes))
        super().__init__(rows[order], weights[order], counts[self.classes], coding)


class Stack(Tasks):
    """Several problems over one data set, such as its folds, as one set of tasks.

    Each problem's classes get numbers of their own, so that the problems share only kernel values.
    """

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        first_classes = offsets_from_counts([len(problem.classes) for problem in problems])
        parts = [(p.rows, p.weights, p.class_sizes, *p.coding) for p in problems]
        *samples, offsets, classes, signs = zip(*parts, strict=True)
        classes = tuple(map(np.add, classes, first_classes))
        coding = Coding(_join_offsets(offsets), np.concatenate(classes), np.concatenate(signs))
        rows, weights, sizes = map(np.concatenate, samples)
        super().__init__(rows, weights, sizes, coding)

    def split(self, solution: "Solution") -> list["Solution"]:
        """Return each problem's part of a solution."""
        parts, task, sample = [], 0, 0
        for problem in self.problems:
            parts.append(solution.take(task + np.arange(problem.coding.n_tasks), sample))
            task, sample = task + problem.coding.n_tasks, sample + len(problem.rows)
        return parts


class Settings(NamedTuple):
    """When to stop, the bytes of `memory` and the threads to use, and where to report progress."""

    tol: float
    max_steps: int
    memory: int
    n_jobs: int | None
    report: Callable[[str], None]


class Solution(NamedTuple):
    """Task `t` has the decision function `biases[t] + sum(coefs * K(sample, x))`."""

    coefs: SparseCoefs
    biases: np.ndarray
    n_steps: np.ndarray
    converged: np.ndarray

    def take(self, tasks: np.ndarray, first_sample: int = 0) -> "Solution":
        """Return some of the tasks, with their samples counted from `first_sample`."""
        (offsets, rows, values), *others = self
        entries, offsets = take_ranges(offsets, tasks)
        coefs = SparseCoefs(offsets, rows[entries] - first_sample, values[entries])
        return Solution(coefs, *(array[tasks] for array in others))


def join_solutions(parts: Sequence[Solution]) -> Solution:
    """Put the tasks of several solutions over the same samples one after the other."""
    if len(parts) == 1:
        return parts[0]
    coefs, *others = zip(*parts, strict=True)
    offsets, rows, values = zip(*coefs, strict=True)
    joined = SparseCoefs(_join_offsets(offsets), np.concatenate(rows), np.concatenate(values))
    return Solution(joined, *map(np.concatenate, others))


def _join_offsets(parts: Sequence[np.ndarray]) -> np.ndarray:
    return offsets_from_counts(np.concatenate([np.diff(offsets) for offsets in parts]))


class WarmStart(NamedTuple):
    """A feasible start: sample `rows[e]` has the coefficient `values[e]` in task `tasks[e]`."""

    tasks: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    biases: np.ndarray

    def slice(self, start: int, stop: int) -> "WarmStart":
        """Return the start of some consecutive tasks."""
        kept = (self.tasks >= start) & (self.tasks < stop)
        tasks = self.tasks[kept] - start
        return WarmStart(tasks, self.rows[kept], self.values[kept], self.biases[start:stop])
