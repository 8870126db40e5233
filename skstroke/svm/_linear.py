"""Kernels of degree 1, for which a sum over many centres is the product with a single one."""

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._expansion import SparseCoefs
from skstroke.svm._kernel import Lifted


def weight_vectors(lifted: Lifted, coefs: SparseCoefs) -> tuple[Lifted, SparseCoefs]:
    """Return one centre for each task, and coefficients that give the same sums as `coefs`."""
    points = coefs.as_matrix(len(lifted.points)) @ lifted.points
    sizes, tasks = np.linalg.norm(points, axis=1), np.arange(len(points) + 1)
    return Lifted(points, sizes, sizes, 1), SparseCoefs(tasks, tasks[:-1], np.ones(len(points)))


@jit(vectorize=True)
def subtract_linear(
    points: np.ndarray, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> None:
    """Subtract `coefs @ K(centers, rows)` from `totals`, for lifted `points`."""
    weights = np.zeros(points.shape[1])
    for c, center in enumerate(centers):
        coef, point = coefs[c], points[center]
        for k in range(len(weights)):
            weights[k] += coef * point[k]
    weights[-2], weights[-1] = weights[-1], weights[-2]
    for i, row in enumerate(rows):
        total, point = 0.0, points[row]
        for k in range(len(weights)):
            total += weights[k] * point[k]
        totals[i] -= total
