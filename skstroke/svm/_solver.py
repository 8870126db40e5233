"""What the two solvers share: their input, their output, and the bookkeeping between solves."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke.multiclass._decomposition import Coding
from skstroke.svm._expansion import SparseCoefs
from skstroke.svm._ledger import OPTIMAL, UNCHECKED, new_ledger, set_coefs, sparse_coefs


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


def join_solutions(parts: list[Solution]) -> Solution:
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


class Solver(ABC):
    """The tasks of a `coding` over samples that are sorted by class."""

    def __init__(self, class_sizes: np.ndarray, coding: Coding, settings: Settings) -> None:
        self.class_sizes, self.settings = class_sizes, settings
        self.ledger = new_ledger(coding, class_sizes)

    def start_from(self, guess: Guess) -> None:
        """Begin the first solve at `guess`, and not at zero."""
        set_coefs(self.ledger, guess.tasks, guess.rows, guess.values)
        self.ledger.records["bias"] = guess.biases

    def solve(self, costs: np.ndarray) -> Solution:
        """Solve with a C for each sample, starting from the last solution. No C may fall."""
        records = self.ledger.records
        # A solution that touches no bound stays optimal when the bounds widen.
        records["status"][records["at_bound"] | (records["status"] != OPTIMAL)] = UNCHECKED
        records["n_steps"] = 0
        self._optimize(costs)
        coefs = SparseCoefs(*sparse_coefs(self.ledger, np.arange(len(records)), self.class_sizes))
        converged = records["status"] == OPTIMAL
        return Solution(coefs, records["bias"].copy(), records["n_steps"].copy(), converged)

    def _pending(self) -> np.ndarray:
        return np.flatnonzero(self.ledger.records["status"] == UNCHECKED)

    @abstractmethod
    def _optimize(self, costs: np.ndarray) -> None:
        """Work until no task is pending."""
