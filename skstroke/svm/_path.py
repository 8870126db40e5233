"""The same tasks solved for one setting after another, within a limit on memory."""

from collections.abc import Sequence

import numpy as np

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
        self._solvers: dict[tuple[int, int], Solver] = {}

    def solve(self, lifted: Lifted, Cs: Sequence[float]) -> list[Solution]:
        """Return a solution for each of `Cs`. It is quickest if they rise."""
        parts = [
            [self._solver(*batch).solve(lifted, C) for C in Cs]
            for batch in self._tasks.batches(self._settings.memory)
        ]
        return [join_solutions(batches) for batches in zip(*parts, strict=True)]

    def _solver(self, start: int, stop: int) -> Solver:
        if (start, stop) not in self._solvers:
            self._solvers.clear()  # Or two ledgers would be alive at once.
            solver = Solver(self._tasks.slice(start, stop), self._rows, self._settings)
            if self._guess is not None:
                solver.start_from(self._guess.slice(start, stop))
            self._solvers[start, stop] = solver
        return self._solvers[start, stop]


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
    needs_none = lifted.degree == 1 and tasks.mean_size > SMALL_GRAM
    if not needs_none and gram_pays(len(tasks.rows), tasks.coding.n_tasks, settings.memory):
        lifted = with_gram(lifted, settings.n_jobs)
    return Path(tasks, np.arange(len(tasks.rows)), settings, guess).solve(lifted, [C])[0]
