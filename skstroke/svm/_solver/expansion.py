"""The decision functions of many tasks, evaluated together over their shared support vectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skstroke._utils.threads import map_threads
from skstroke.svm._solver.kernel import DOUBLE, SINGLE, KernelData
from skstroke.svm._solver.panels import gather
from skstroke.svm._solver.sums import TILE_POINTS, add_terms, arrange_terms

# Multiplications in a thread's job: about half a millisecond, far more than handing it over takes.
WORK_PER_JOB = 40_000_000
_MAX_SUMS = 1 << 19  # Sums in a chunk: few enough to stay in the processor's cache.
_LEAST_CHUNK = 32


class SparseCoefs(NamedTuple):
    """Task `t` gives weight `values[e]` to sample `rows[e]`, for `e` between its two offsets."""

    offsets: np.ndarray
    rows: np.ndarray
    values: np.ndarray

    @property
    def n_tasks(self) -> int:
        return len(self.offsets) - 1

    def as_matrix(self, n_samples: int) -> csr_array:
        """Return a copy with a row for each task and a column for each sample."""
        shape = self.n_tasks, n_samples
        return csr_array((self.values, self.rows, self.offsets), shape, copy=True)


def chunk_size(n_tasks: int) -> int:
    """Return how many samples to compute at a time."""
    return min(max(_MAX_SUMS // max(n_tasks, 1) // _LEAST_CHUNK, 1) * _LEAST_CHUNK, TILE_POINTS)


class Expansion:
    """The kernel expansions `coef @ K(centers, x)` of some `tasks`, without their biases.

    A sample is computed in single precision if its error scale is at most `limit`. That does not
    depend on the other samples, so neither does its result.
    """

    def __init__(
        self, data: KernelData, coefs: SparseCoefs, tasks: np.ndarray, limit: float
    ) -> None:
        n_rows, depth = data.points.shape
        self.n_tasks, self._data, self._width = len(tasks), data, chunk_size(len(tasks))
        self.centers, self.terms = arrange_terms(*coefs, tasks, n_rows)
        self.work = len(self.centers) * (depth + 16) + 4 * self.terms.coefs.size
        if self.work * self._width < WORK_PER_JOB // 16:  # Else Python would take half the time.
            self._width *= 4
        self._limit = limit
        self._panels: dict[np.dtype, np.ndarray] = {}

    def visit(
        self,
        function: Callable[[np.ndarray, np.ndarray], None],
        samples: KernelData,
        rows: np.ndarray,
        n_jobs: int | None,
        cancelled: np.ndarray | None = None,
    ) -> None:
        """Call `function(places, sums)` on chunks of `rows`, from several threads.

        `sums[t, k]` is the expansion of task `t` at row `rows[places[k]]` of `samples`.
        """
        width, needs_double = self._width, samples.error_scales[rows] > self._limit
        step = width * max(WORK_PER_JOB // (width * self.work + 1), 1)
        parts = (DOUBLE, needs_double.nonzero()[0]), (SINGLE, (~needs_double).nonzero()[0])
        jobs = [
            (like, self._panels_like(like), part[at : at + step])
            for like, part in parts
            for at in range(0, len(part), step)
        ]

        def run(job: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
            like, centers, part = job
            for at in range(0, len(part), width):
                if cancelled is not None and cancelled[0]:
                    return
                chunk = part[at : at + width]
                sums = np.zeros((self.n_tasks, len(chunk)))
                points = gather(samples.points, rows[chunk], like)
                add_terms(centers, self.terms, points, samples.degree, sums)
                function(chunk, sums)

        map_threads(run, jobs, n_jobs)

    def _panels_like(self, like: np.ndarray) -> np.ndarray:
        if like.dtype not in self._panels:  # Threads that race here only repeat the work.
            self._panels[like.dtype] = gather(self._data.points, self.centers, like)
        return self._panels[like.dtype]


def weight_vectors(data: KernelData, coefs: SparseCoefs) -> tuple[KernelData, SparseCoefs]:
    """For a kernel of degree 1, replace each task's centres by their weighted sum."""
    points = coefs.as_matrix(len(data.points)) @ data.points
    norms, tasks = np.linalg.norm(points, axis=1), np.arange(len(points) + 1)
    return KernelData(points, norms, norms, 1), SparseCoefs(tasks, tasks[:-1], np.ones(len(points)))
