"""What goes into the solver, and what comes out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from skstroke._ink import offsets_from_counts, take_ranges
from skstroke.svm._expansion import SparseCoefs


class Settings(NamedTuple):
    """When to stop, what may be used on the way, and where to report progress."""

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

    def slice(self, start: int, stop: int, first_sample: int) -> "Solution":
        """Return some consecutive tasks, with their samples counted from `first_sample`."""
        (offsets, rows, values), *others = self
        entries = slice(offsets[start], offsets[stop])
        coefs = SparseCoefs(
            offsets[start : stop + 1] - offsets[start],
            rows[entries] - first_sample,
            values[entries],
        )
        return Solution(coefs, *(array[start:stop] for array in others))

    def take(self, tasks: np.ndarray) -> "Solution":
        """Return any of the tasks."""
        (offsets, rows, values), *others = self
        entries, offsets = take_ranges(offsets, tasks)
        coefs = SparseCoefs(offsets, rows[entries], values[entries])
        return Solution(coefs, *(array[tasks] for array in others))


def join_solutions(parts: Sequence[Solution]) -> Solution:
    """Put the tasks of several solutions over the same samples one after the other."""
    if len(parts) == 1:
        return parts[0]
    coefs, *others = zip(*parts, strict=True)
    offsets, rows, values = zip(*coefs, strict=True)
    counts = np.concatenate([np.diff(part) for part in offsets])
    joined = SparseCoefs(offsets_from_counts(counts), np.concatenate(rows), np.concatenate(values))
    return Solution(joined, *map(np.concatenate, others))


class Guess(NamedTuple):
    """A feasible start: sample `rows[e]` has the coefficient `values[e]` in task `tasks[e]`."""

    tasks: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    biases: np.ndarray

    def slice(self, start: int, stop: int) -> "Guess":
        """Return the guess for some consecutive tasks."""
        kept = (self.tasks >= start) & (self.tasks < stop)
        tasks = self.tasks[kept] - start
        return Guess(tasks, self.rows[kept], self.values[kept], self.biases[start:stop])
