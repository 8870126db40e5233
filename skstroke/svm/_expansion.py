"""The decision functions of many tasks, evaluated together over their shared support vectors."""

from typing import NamedTuple

import numpy as np

from skstroke.svm._kernel import DOUBLE, LANES, SINGLE, Lifted, gather, gather_centers
from skstroke.svm._terms import TILE_POINTS, add_terms, arrange_terms, single_precision_limit

_MAX_SUMS = 1 << 18  # Of one chunk, so that they stay in cache.


class SparseCoefs(NamedTuple):
    """Task `t` gives weight `values[e]` to sample `rows[e]`, for `e` between its two offsets."""

    offsets: np.ndarray
    rows: np.ndarray
    values: np.ndarray


def chunk_size(n_tasks: int) -> int:
    """Return how many samples to compute at a time."""
    return min(max(_MAX_SUMS // max(n_tasks, 1) // LANES, 2) * LANES, TILE_POINTS)


class Expansion:
    """The kernel sums of some `tasks`, without intercepts and accurate to about `error`.

    A sample is computed in single precision if that is enough for it, whatever its batch.
    """

    def __init__(self, lifted: Lifted, coefs: SparseCoefs, tasks: np.ndarray, error: float) -> None:
        self.n_tasks = len(tasks)
        self._lifted = lifted
        self.centers, self.terms = arrange_terms(*coefs, tasks, len(lifted.points))
        self._limit = single_precision_limit(lifted, self.centers, self.terms, len(tasks), error)
        self._tiles: dict[np.dtype, np.ndarray] = {}

    def chunks(self, samples: Lifted, rows: np.ndarray) -> list[np.ndarray]:
        """Split `rows` into the pieces that `sums` takes, each of one precision."""
        if len(rows) == 1:
            return [rows]
        width = chunk_size(self.n_tasks)
        fragile = samples.fragility[rows] > self._limit
        parts = rows[fragile], rows[~fragile]
        return [part[at : at + width] for part in parts for at in range(0, len(part), width)]

    def sums(self, samples: Lifted, chunk: np.ndarray) -> np.ndarray:
        """Return the sums at one chunk of rows, with a row for each task."""
        like = DOUBLE if samples.fragility[chunk[0]] > self._limit else SINGLE
        if like.dtype not in self._tiles:  # Threads that race here only repeat the work.
            points, width = self._lifted.points, self.terms.tile_width
            self._tiles[like.dtype] = gather_centers(points, self.centers, width, like)
        sums = np.zeros((self.n_tasks, len(chunk)))
        points = gather(samples.points, chunk, like)
        add_terms(self._tiles[like.dtype], self.terms, points, samples.degree, sums)
        return sums
