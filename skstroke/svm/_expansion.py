"""The decision functions of many tasks, evaluated together over their shared support vectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skstroke._utils.threads import map_threads
from skstroke.svm._kernel import DOUBLE, SINGLE, Lifted, gather, gather_centers
from skstroke.svm._terms import TILE_POINTS, add_terms, arrange_terms

_WORK_PER_JOB = 40_000_000  # In multiplications.
_MAX_SUMS = 1 << 19  # Of one chunk, so that they stay in cache.
_LEAST_CHUNK = 32


class SparseCoefs(NamedTuple):
    """Task `t` gives weight `values[e]` to sample `rows[e]`, for `e` between its two offsets."""

    offsets: np.ndarray
    rows: np.ndarray
    values: np.ndarray

    def as_matrix(self, n_samples: int) -> csr_array:
        """Return a copy with a row for each task and a column for each sample."""
        shape = len(self.offsets) - 1, n_samples
        return csr_array((self.values, self.rows, self.offsets), shape, copy=True)


def chunk_size(n_tasks: int, depth: int) -> int:
    """Return how many samples to compute at a time."""
    most = TILE_POINTS * (2 if depth > 200 else 1)  # BLAS repacks wide centres for each chunk.
    return min(max(_MAX_SUMS // max(n_tasks, 1) // _LEAST_CHUNK, 1) * _LEAST_CHUNK, most)


class Expansion:
    """The kernel sums of some `tasks`, without intercepts.

    A sample is computed in single precision if its fragility is within `limit`, whatever its batch.
    """

    def __init__(self, lifted: Lifted, coefs: SparseCoefs, tasks: np.ndarray, limit: float) -> None:
        n_rows, depth = lifted.points.shape
        self.n_tasks, self._lifted, self._width = len(tasks), lifted, chunk_size(len(tasks), depth)
        self.centers, self.terms = arrange_terms(*coefs, tasks, n_rows, self._width, depth)
        self._work = len(self.centers) * (depth + 16) + 4 * self.terms.coefs.size
        self._limit = limit
        self._tiles: dict[np.dtype, np.ndarray] = {}

    def visit(
        self,
        function: Callable[[np.ndarray, np.ndarray], None],
        samples: Lifted,
        rows: np.ndarray,
        n_jobs: int | None,
        cancelled: np.ndarray | None = None,
    ) -> None:
        """Call `function(places, sums)` for chunks of places in `rows`; `sums` has a row a task."""
        width, fragile = self._width, samples.fragility[rows] > self._limit
        # Each job is worth about half a millisecond, so that its hand-over does not count.
        step = width * max(_WORK_PER_JOB // (width * self._work + 1), 1)
        jobs = [
            (like, self._tiles_like(like), part[at : at + step])
            for like, part in ((DOUBLE, fragile.nonzero()[0]), (SINGLE, (~fragile).nonzero()[0]))
            for at in range(0, len(part), step)
        ]

        def run(job: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
            like, tiles, part = job
            for at in range(0, len(part), width):
                if cancelled is not None and cancelled[0]:
                    return
                chunk = part[at : at + width]
                sums = np.zeros((self.n_tasks, len(chunk)))
                points = gather(samples.points, rows[chunk], like)
                add_terms(tiles, self.terms, points, samples.degree, sums)
                function(chunk, sums)

        map_threads(run, jobs, n_jobs)

    def _tiles_like(self, like: np.ndarray) -> np.ndarray:
        if like.dtype not in self._tiles:  # Threads that race here only repeat the work.
            points, width = self._lifted.points, self.terms.tile_width
            self._tiles[like.dtype] = gather_centers(points, self.centers, width, like)
        return self._tiles[like.dtype]
