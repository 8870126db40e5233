"""What the solutions for several values of C predict for held-out samples, in one pass."""

from collections.abc import Sequence

import numpy as np

from skstroke._utils.decomposition import choose
from skstroke.svm._gram import negated_sums
from skstroke.svm._kernel import Kernel, Lifted
from skstroke.svm._machines import MAX_ERROR, Machines, keep_support
from skstroke.svm._problem import Problem
from skstroke.svm._solution import Solution, join_solutions
from skstroke.svm._terms import single_precision_limit


def predict_run(
    X: np.ndarray,
    test: np.ndarray,
    kernel: Kernel,
    lifted: Lifted,
    problem: Problem,
    solutions: Sequence[Solution],
    n_jobs: int | None,
) -> np.ndarray:
    """Return the class of each of `X[test]`, with a row for each solution.

    Each solution started from the one before it. If `lifted` has a matrix, it is that of all `X`.
    """
    # Most pairs of classes are separable, and stay as they are when C rises.
    changes = [np.flatnonzero(solution.n_steps) for solution in solutions[1:]]
    joined = join_solutions([solutions[0], *map(Solution.take, solutions[1:], changes)])
    decomposition, n_classes = problem.decomposition, len(problem.classes)

    def choices(margins: np.ndarray) -> np.ndarray:
        current, later = margins[: problem.coding.n_tasks], margins[problem.coding.n_tasks :]
        chosen = [choose(decomposition, n_classes, current)]
        for tasks in changes:
            current[tasks], later = later[: len(tasks)], later[len(tasks) :]
            chosen.append(choose(decomposition, n_classes, current))
        return np.array(chosen).T

    offsets, centers, values = joined.coefs
    centers = problem.rows[centers]
    is_few = len(joined.biases) * len(test) <= lifted.gram.size
    if is_few and lifted.fragility[test].max() <= single_precision_limit(
        lifted, offsets, centers, values, MAX_ERROR
    ):
        sums = negated_sums(lifted.gram, offsets, centers, values, test)
        columns = choices(joined.biases[:, np.newaxis] - sums)
    else:
        support, coefs = keep_support(joined.coefs, len(problem.rows))
        machines = Machines(kernel, X[problem.rows[support]], coefs, joined.biases)
        columns = machines.apply(choices, X[test], n_jobs)
    return problem.classes[columns.T]
