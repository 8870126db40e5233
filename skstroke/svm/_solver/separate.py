"""Tasks that are solved each on its own, and the kernel matrix that they may share."""

import math
from typing import Any

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke._utils.threads import map_cancellably, single_threaded_blas
from skstroke.svm._solver.active_matrix import whole_matrix
from skstroke.svm._solver.blocks import Blocks, CachedBlocks, take_block
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.kernel import LARGEST_SINGLE_NORM, SINGLE_ROUNDING
from skstroke.svm._solver.problem import Settings, Solution, Tasks, WarmStart
from skstroke.svm._solver.smo import MAX_BLOCK, gap_and_bias, minimize_on_block, subtract_rows
from skstroke.svm._solver.task import Task, allowed_error

_SMALL_TASK = 700  # Samples. Up to here, the whole matrix costs less than choosing a part of it.
_SMALL_PROBLEM = 3000  # Samples.
_THREADS_FROM = 400  # Samples in a task. Smaller ones spend most of their time in Python.
_DIRECT_SWEEPS = 8  # A task that needs more steps than this for each sample is a hard one.


def are_few(tasks: Tasks, memory: int) -> bool:
    """Tell whether dense tasks, which could share scans, are better solved separately.

    One task has nothing to share. Small problems take about as long either way, and this way
    compiles a fifth as much, which is most of what a first fit waits for.
    """
    size, n_tasks = len(tasks.rows), tasks.coding.n_tasks
    # A task of only some of the samples must copy its part of the matrix.
    is_small = size <= _SMALL_PROBLEM and n_tasks <= (100 if tasks.mean_size == size else 10)
    return n_tasks == 1 or (is_small and _whole_matrix_pays(tasks, memory))


def solve_separately(
    tasks: Tasks, blocks: Blocks, C: float, settings: Settings, warm_start: WarmStart | None
) -> Solution:
    """Solve the tasks, whose sample `i` is row `i` of `blocks`."""
    coding, sizes, size = tasks.coding, tasks.class_sizes, len(tasks.rows)
    labels, costs = np.arange(len(sizes)).repeat(sizes), C * tasks.weights
    is_threaded = coding.n_tasks > 1 and tasks.mean_size >= _THREADS_FROM
    own_settings, matrix = settings._replace(n_jobs=1) if is_threaded else settings, None
    if _whole_matrix_pays(tasks, settings.memory) and blocks.norms.max() <= LARGEST_SINGLE_NORM:
        matrix = whole_matrix(blocks, settings.n_jobs)
        blocks = CachedBlocks(blocks, matrix)
        own_settings = own_settings._replace(memory=settings.memory - matrix.nbytes)

    def solve_task(number: int, cancelled: np.ndarray) -> tuple[Any, ...]:
        signs = coding.task_signs(number, len(sizes))[labels]
        [rows], start = signs.nonzero(), np.zeros(size)
        if warm_start is not None:
            is_own = warm_start.tasks == number
            start[warm_start.rows[is_own]] = warm_start.values[is_own]
        bounds, coef = (signs * costs)[rows], start[rows]
        bias, n_steps, converged = 0.0, 0, False
        if matrix is not None:
            bias, n_steps, converged = _solve_directly(matrix, blocks, rows, bounds, coef, settings)
        if not converged and n_steps < settings.max_steps:
            order = _mixed(labels[rows])
            task = Task(blocks, rows[order], bounds[order], own_settings, cancelled)
            if coef.any():
                task.start_from(coef[order], n_steps)
            converged = task.solve()
            coef[order], bias, n_steps = task.variables.coef, task.bias, task.n_steps
        [support] = coef.nonzero()
        return rows[support], coef[support], bias, n_steps, converged

    settings.report(f"{coding.n_tasks:,} tasks at work on {size:,} samples")
    if is_threaded:
        results = map_cancellably(solve_task, range(coding.n_tasks), settings.n_jobs)
    else:
        with single_threaded_blas():
            results = [solve_task(task, np.zeros(1, np.bool_)) for task in range(coding.n_tasks)]
    rows, values, *others = zip(*results, strict=True)
    offsets = offsets_from_counts([len(part) for part in rows])
    coefs = SparseCoefs(offsets, np.concatenate(rows), np.concatenate(values))
    return Solution(coefs, *map(np.array, others))


def _whole_matrix_pays(tasks: Tasks, memory: int) -> bool:
    """Tell whether the whole matrix fits, and is small or would be used by many tasks."""
    size = len(tasks.rows)
    return 5 * size**2 <= memory and size <= min(_SMALL_TASK * tasks.coding.n_tasks, MAX_BLOCK)


def _mixed(labels: np.ndarray) -> np.ndarray:
    """Reorder sorted `labels` so that the first ones hold the same share of each class."""
    ranks = np.arange(len(labels)) - labels.searchsorted(labels)
    return np.argsort(ranks / np.bincount(labels)[labels], kind="stable")


def _solve_directly(
    matrix: np.ndarray,
    blocks: Blocks,
    rows: np.ndarray,
    bounds: np.ndarray,
    coef: np.ndarray,
    settings: Settings,
) -> tuple[float, int, bool]:
    """Run SMO once on all of a task's samples, which is all that most small tasks need.

    It improves `coef` in place, and returns the bias, the steps and whether the task is solved.
    """
    size, tol, norms, scales = len(rows), settings.tol, blocks.norms, blocks.error_scales
    if size < len(matrix):
        matrix, norms, scales = (
            take_block(matrix, rows, rows, np.float32),
            norms[rows],
            scales[rows],
        )

    def residuals() -> np.ndarray:
        totals, [support] = np.sign(bounds), coef.nonzero()
        subtract_rows(matrix, support, coef[support], totals)
        return totals

    box, slots = (np.minimum(bounds, 0.0), np.maximum(bounds, 0.0)), np.arange(size)
    allowed = min(_DIRECT_SWEEPS * size + 1000, settings.max_steps)
    n_steps = minimize_on_block(matrix, slots, coef, *box, residuals(), 0.9 * tol, allowed)
    gap, bias = gap_and_bias(coef, *box, residuals())
    lengths = coef * norms
    error = SINGLE_ROUNDING * math.sqrt(lengths @ lengths) * scales.max()
    return bias, n_steps, bool(gap < tol and error <= allowed_error(tol, size))
