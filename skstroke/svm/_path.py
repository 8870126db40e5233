"""The same tasks solved for one setting after another, within a limit on memory."""

from collections.abc import Sequence

import numpy as np

from skstroke.svm._expansion import SparseCoefs
from skstroke.svm._gram import SMALL_GRAM, gram_pays, with_gram
from skstroke.svm._kernel import Kernel, Lifted
from skstroke.svm._problem import Tasks
from skstroke.svm._solution import Guess, Settings, Solution, join_solutions
from skstroke.svm._solver import Solver


class Path:
    """Solves `tasks` in batches. If one batch holds all, each kernel starts from the last one.

    Sample `i` of the tasks is row `rows[i]` of the lifted data.
    """

    def __init__(
        self, tasks: Tasks, rows: np.ndarray, settings: Settings, guess: Guess | None = None
    ) -> None:
        self._tasks, self._rows, self._settings, self._guess = tasks, rows, settings, guess
        self._solver: Solver | None = None

    def solve(self, lifted: Lifted, Cs: Sequence[float]) -> list[Solution]:
        """Return a solution for each of `Cs`. It is quickest if they rise."""
        if not self._tasks.coding.n_tasks:  # Only one class has any weight.
            coefs = SparseCoefs(np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))
            return [Solution(coefs, np.empty(0), coefs.rows, np.empty(0, np.bool_))] * len(Cs)
        batches, parts = self._tasks.batches(self._settings.memory), []
        for start, stop in batches:
            if self._solver is None:
                tasks = self._tasks.slice(start, stop)
                self._solver = Solver(tasks, lifted, self._rows, self._settings)
                if self._guess is not None:
                    self._solver.start_from(self._guess.slice(start, stop))
            parts.append([self._solver.solve(lifted, C) for C in Cs])
            if len(batches) > 1:  # Or two ledgers would be alive at once.
                self._solver = None
        return [join_solutions(solutions) for solutions in zip(*parts, strict=True)]


def solve(
    tasks: Tasks,
    X: np.ndarray,
    kernel: Kernel,
    C: float,
    settings: Settings,
    guess: Guess | None = None,
) -> Solution:
    """Solve the tasks for one setting."""
    lifted = kernel.lift(X[tasks.rows])
    # Large linear tasks have a quicker way to their sums than to look them up.
    is_large_linear = lifted.degree == 1 and tasks.mean_size > SMALL_GRAM
    if not is_large_linear and gram_pays(len(tasks.rows), tasks.coding.n_tasks, settings.memory):
        lifted = with_gram(lifted, settings.n_jobs)
    return Path(tasks, np.arange(len(tasks.rows)), settings, guess).solve(lifted, [C])[0]
