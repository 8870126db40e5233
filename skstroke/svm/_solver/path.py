"""The solver's entry points: one setting, or a path of settings with warm starts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skstroke.svm._solver.blocks import make_blocks
from skstroke.svm._solver.duels import UNDECIDED
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.kernel import Kernel, KernelData
from skstroke.svm._solver.kernel_cache import SMALL_GRAM, gram_pays, negated_sums, with_gram
from skstroke.svm._solver.model import Model
from skstroke.svm._solver.narrow import ACTIVE_MEMORY, narrow_blocks
from skstroke.svm._solver.prediction import MAX_ERROR
from skstroke.svm._solver.problem import (
    Problem,
    Settings,
    Solution,
    Tasks,
    WarmStart,
    join_solutions,
)
from skstroke.svm._solver.separate import are_few, solve_separately
from skstroke.svm._solver.stages import Solver
from skstroke.svm._solver.sums import single_precision_limit


class Path:
    """Solves `tasks` for several kernels and values of C, in batches that fit in memory.

    Each C starts from the solution for the one before. So does each kernel, if one batch holds all
    the tasks. Sample `i` of the tasks is row `rows[i]` of the kernel data.
    """

    def __init__(
        self,
        tasks: Tasks,
        rows: np.ndarray,
        settings: Settings,
        warm_start: WarmStart | None = None,
    ) -> None:
        self._tasks, self._rows, self._settings, self._warm_start = (
            tasks,
            rows,
            settings,
            warm_start,
        )
        self._solver: Solver | None = None

    def solve(self, data: KernelData, Cs: Sequence[float]) -> list[Solution]:
        """Return a solution for each of `Cs`. It is quickest if they rise."""
        if not self._tasks.coding.n_tasks:
            return [_no_solution()] * len(Cs)
        batches, parts = self._tasks.batches(self._settings.memory), []
        for start, stop in batches:
            if self._solver is None:
                tasks = self._tasks.slice(start, stop)
                self._solver = Solver(tasks, data, self._rows, self._settings)
                if self._warm_start is not None:
                    self._solver.start_from(self._warm_start.slice(start, stop))
            parts.append([self._solver.solve(data, C) for C in Cs])
            if len(batches) > 1:  # Free this batch's state before the next is made.
                self._solver = None
        return [join_solutions(solutions) for solutions in zip(*parts, strict=True)]


def _no_solution() -> Solution:
    """Return the solution of no tasks, for when only one class has any weight."""
    coefs = SparseCoefs(np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))
    return Solution(coefs, np.empty(0), coefs.rows, np.empty(0, np.bool_))


def solve(
    tasks: Tasks,
    X: Any,
    kernel: Kernel,
    C: float,
    settings: Settings,
    warm_start: WarmStart | None = None,
) -> Solution:
    """Solve the tasks for one setting.

    `X` is an array or a CSR matrix. For a precomputed kernel, it is square.
    """
    if not tasks.coding.n_tasks:
        return _no_solution()
    if narrow := narrow_blocks(tasks, X, kernel, C, settings):
        settings = settings._replace(memory=min(settings.memory, ACTIVE_MEMORY))
        return solve_separately(tasks, narrow, C, settings, warm_start)
    if issparse(X) or not kernel.is_definite or are_few(tasks, settings.memory):
        blocks = make_blocks(kernel, X, tasks.rows, settings.n_jobs)
        return solve_separately(tasks, blocks, C, settings, warm_start)
    data = kernel.prepare(X[tasks.rows])
    # Large linear tasks get their sums quicker from a weight vector than from a cached matrix.
    is_large_linear = data.degree == 1 and tasks.mean_size > SMALL_GRAM
    if not is_large_linear and gram_pays(len(tasks.rows), tasks.coding.n_tasks, settings.memory):
        data = with_gram(data, settings.n_jobs)
    return Path(tasks, np.arange(len(tasks.rows)), settings, warm_start).solve(data, [C])[0]


def predict_along_path(
    X: np.ndarray,
    test: np.ndarray,
    kernel: Kernel,
    data: KernelData,
    problem: Problem,
    solutions: Sequence[Solution],
    choose: Callable[[int, np.ndarray], np.ndarray],
    n_jobs: int | None,
) -> np.ndarray:
    """Return the class of each of `X[test]`, with a row for each of the `solutions` of a path.

    One pass over the samples serves all solutions. `choose(n_classes, margins)` picks the classes.
    If `data` has a cached matrix, it must be that of all of `X`.
    """
    # A separable task stays as it is when C rises, so only those that took steps are scored again.
    changes = [np.flatnonzero(solution.n_steps) for solution in solutions[1:]]
    joined = join_solutions([solutions[0], *map(Solution.take, solutions[1:], changes)])
    n_classes = len(problem.classes)

    def choices(margins: np.ndarray) -> np.ndarray:
        current, later = margins[: problem.coding.n_tasks], margins[problem.coding.n_tasks :]
        chosen = [choose(n_classes, current)]
        for tasks in changes:
            current[tasks], later = later[: len(tasks)], later[len(tasks) :]
            chosen.append(choose(n_classes, current))
        return np.array(chosen).T

    offsets, centers, values = joined.coefs
    centers = problem.rows[centers]
    # Read the cached matrix if it is precise enough, and the margins take no more room than it.
    is_few = len(joined.biases) * len(test) <= data.gram.size
    if is_few and data.error_scales[test].max() <= single_precision_limit(
        data, offsets, centers, values, MAX_ERROR
    ):
        sums = negated_sums(data.gram, offsets, centers, values, test)
        columns = choices(joined.biases[:, np.newaxis] - sums)
    else:
        _, model = Model.from_solution(X, kernel, problem, joined)
        # A class that is unbeaten in all the solutions is the choice of each.
        pairs = np.concatenate([np.arange(problem.coding.n_tasks), *changes])
        columns = model.unbeaten(X[test], n_jobs, pairs)[:, np.newaxis].repeat(len(solutions), 1)
        if (is_open := columns[:, 0] == UNDECIDED).any():
            columns[is_open] = model.apply(choices, X[test[is_open]], n_jobs)
    return problem.classes[columns.T]
