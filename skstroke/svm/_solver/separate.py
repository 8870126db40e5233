"""Tasks that are solved each on its own: few ones, or those of a kernel that scans cannot share."""

import numpy as np

from skstroke._ink import offsets_from_counts, take_ranges
from skstroke._utils.threads import map_cancellably, single_threaded_blas
from skstroke.svm._solver.blocks import Blocks
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.problem import Settings, Solution, Tasks, WarmStart
from skstroke.svm._solver.task import Task

_THREADS_FROM = 400  # Samples in a task. Smaller ones spend most of their time in Python.


def solve_separately(
    tasks: Tasks, blocks: Blocks, C: float, settings: Settings, warm_start: WarmStart | None
) -> Solution:
    """Solve the tasks, whose sample `i` is row `i` of `blocks`."""
    coding, sizes = tasks.coding, tasks.class_sizes
    class_offsets = offsets_from_counts(sizes)
    # In this order, the first samples of a task hold the same share of each of its classes.
    shares = (np.arange(sizes.sum()) - class_offsets[:-1].repeat(sizes)) / sizes.repeat(sizes)
    is_threaded = coding.n_tasks > 1 and tasks.mean_size >= _THREADS_FROM
    own_settings = settings._replace(n_jobs=1) if is_threaded else settings

    def solve_task(number: int, cancelled: np.ndarray) -> tuple:
        segments = slice(*coding.offsets[number : number + 2])
        classes = coding.classes[segments]
        rows = take_ranges(class_offsets, classes)[0]
        order = shares[rows].argsort(kind="stable")
        bounds = C * tasks.weights[rows] * coding.signs[segments].repeat(sizes[classes])
        task = Task(blocks, rows[order], bounds[order], own_settings, cancelled)
        if warm_start is not None and (is_own := warm_start.tasks == number).any():
            start = np.bincount(warm_start.rows[is_own], warm_start.values[is_own], len(shares))
            task.start_from(start[rows[order]])
        converged, coef = task.solve(), np.empty(len(rows))
        coef[order] = task.coef
        return rows[coef != 0], coef[coef != 0], task.bias, task.n_steps, converged

    if is_threaded:
        results = map_cancellably(solve_task, range(coding.n_tasks), settings.n_jobs)
    else:
        with single_threaded_blas():
            results = [solve_task(task, np.zeros(1, np.bool_)) for task in range(coding.n_tasks)]
    rows, values, *others = zip(*results, strict=True)
    offsets = offsets_from_counts([len(part) for part in rows])
    coefs = SparseCoefs(offsets, np.concatenate(rows), np.concatenate(values))
    return Solution(coefs, *map(np.array, others))
