"""The solver for many samples, which never holds more than a block of the kernel matrix.

The training set grows in stages. At each one, a *scan* shared by all tasks finds where the new
samples stand, and every task then optimises its own active set. Scans of all samples follow
until each task meets libsvm's stopping rule on every one of them.
"""

import math

import numpy as np

from skstroke._ink import take_ranges
from skstroke._threads import map_cancellably, map_threads
from skstroke.multiclass._decomposition import Coding
from skstroke.svm._active_set import Limits
from skstroke.svm._expansion import Expansion, SparseCoefs
from skstroke.svm._kernel import LANES, Lifted
from skstroke.svm._ledger import UNCHECKED, record_slack, sparse_coefs
from skstroke.svm._smo import MAX_BLOCK
from skstroke.svm._solver import Guess, Settings, Solver
from skstroke.svm._task import advance_tasks

_FIRST_STAGE_SIZE = 1500
_STAGE_TOL = 0.05  # A stage only has to tell which samples matter to the next.
_GUESS_SHARE = 0.12  # Of its samples, those that a task rechecks rather than wait for a scan.
_TASK_CHUNKS = 64


class StagedSolver(Solver):
    """Solve tasks from `lifted` samples, in random order within each class."""

    def __init__(
        self, lifted: Lifted, class_sizes: np.ndarray, coding: Coding, settings: Settings
    ) -> None:
        super().__init__(class_sizes, coding, settings)
        self.lifted = lifted
        self.labels = np.arange(len(class_sizes)).repeat(class_sizes)
        self.n_seen = np.zeros_like(class_sizes)
        # What a scan costs a task, as a share of computing its samples alone.
        self.scan_cost = 1.0
        self.knows_slack = True

    def start_from(self, guess: Guess) -> None:
        """Begin the first solve at `guess`, with no stages."""
        super().start_from(guess)
        self.n_seen = self.class_sizes
        self.knows_slack = False

    def _optimize(self, costs: np.ndarray) -> None:
        tol = self.settings.tol
        if not self.n_seen.any():
            self._grow(costs)
        elif self.knows_slack:
            self._advance(self._pending(), costs, tol, guess=_GUESS_SHARE, slack_is_current=False)
        while len(pending := self._pending()):
            self._scan(pending, np.zeros_like(self.n_seen), self.n_seen)
            recheck = min(0.8 * self.scan_cost, 0.5)
            self._advance(pending, costs, tol, recheck=recheck, guess=_GUESS_SHARE)

    def _grow(self, costs: np.ndarray) -> None:
        """Double the samples of each class until all are in."""
        coding, sizes, tol = self.ledger.coding, self.class_sizes, self.settings.tol
        largest_task = np.add.reduceat(sizes[coding.classes], coding.offsets[:-1]).max()
        n_doublings = max(int(math.log2(largest_task / _FIRST_STAGE_SIZE)), 0)
        least = np.clip(_FIRST_STAGE_SIZE // (2 * coding.offsets[1]), 1, 64)
        for left in range(n_doublings, -1, -1):
            n_seen = np.minimum(np.maximum(-(-sizes // 2**left), least), sizes)
            grows = np.logical_or.reduceat(
                (n_seen > self.n_seen)[coding.classes], coding.offsets[:-1]
            )
            tasks, is_first = np.flatnonzero(grows), left == n_doublings
            if not is_first:
                self._scan(tasks, self.n_seen, n_seen)
            self.n_seen = n_seen
            if left:
                self._advance(tasks, costs, max(tol, _STAGE_TOL), slack_is_current=is_first)
                self.ledger.records["status"] = UNCHECKED
            else:
                self._advance(tasks, costs, tol, guess=_GUESS_SHARE, slack_is_current=is_first)

    def _advance(
        self,
        tasks: np.ndarray,
        costs: np.ndarray,
        tol: float,
        *,
        recheck: float = 0.0,
        guess: float = 0.0,
        slack_is_current: bool = True,
    ) -> None:
        """Let each of `tasks` work on the samples seen so far."""
        settings, ledger = self.settings, self.ledger
        settings.report(
            f"{len(tasks):,} of {len(ledger.records):,} tasks at work on "
            f"{self.n_seen.sum():,} of {len(self.labels):,} samples"
        )
        # The size of a block must not depend on the number of threads, or results would.
        max_block = min(max(math.isqrt(settings.memory // 8) // LANES, 8) * LANES, MAX_BLOCK)

        def advance_chunk(chunk: np.ndarray, cancelled: np.ndarray) -> None:
            limits = Limits(tol, settings.max_steps, max_block, cancelled)
            advance_tasks(
                self.lifted,
                ledger,
                chunk,
                costs,
                self.n_seen,
                limits,
                slack_is_current,
                recheck,
                guess,
            )

        # The largest first and dealt out in turn, so that the threads finish together.
        tasks = tasks[np.argsort(-ledger.records["n_support"][tasks], kind="stable")]
        chunks = [tasks[at::_TASK_CHUNKS].copy() for at in range(min(len(tasks), _TASK_CHUNKS))]
        map_cancellably(advance_chunk, chunks, settings.n_jobs)

    def _scan(self, tasks: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
        """Compute the slack in `tasks` of samples `starts[c]` to `stops[c]` of each class `c`."""
        ledger, coding, lifted = self.ledger, self.ledger.coding, self.lifted
        coefs = SparseCoefs(*sparse_coefs(ledger, tasks, self.n_seen))
        ranks = np.arange(len(self.labels)) - ledger.class_offsets[self.labels]
        rows = np.flatnonzero((ranks >= starts[self.labels]) & (ranks < stops[self.labels]))
        segments, segment_offsets = take_ranges(coding.offsets, tasks)
        owners = np.arange(len(tasks)).repeat(np.diff(segment_offsets))
        segment_classes = coding.classes[segments]

        def scan_rows(
            rows: np.ndarray, n_jobs: int | None, cancelled: np.ndarray
        ) -> tuple[int, int]:
            """Scan rows that all take part in the same tasks."""
            label = self.labels[rows[0]]
            here = np.flatnonzero(segment_classes == label)
            expansion = Expansion(lifted, coefs, owners[here], self.settings.tol / 2)
            own_tasks, own_segments = tasks[owners[here]], segments[here] - label

            def scan_chunk(chunk: np.ndarray) -> None:
                if not cancelled[0]:
                    sums = expansion.sums(lifted, chunk)
                    record_slack(ledger, own_tasks, own_segments, chunk, self.labels[chunk], sums)

            map_threads(scan_chunk, expansion.chunks(lifted, rows), n_jobs)
            return len(expansion.centers), len(expansion.terms.coefs)

        if len(coding.classes) == coding.n_tasks * len(starts):
            groups = [rows] if len(rows) and len(tasks) else []
        else:
            by_class = np.split(rows, rows.searchsorted(ledger.class_offsets[1:-1]))
            groups = [by_class[c] for c in np.unique(segment_classes) if len(by_class[c])]
        # Threads go to the groups if there are enough to keep them busy, else to their chunks.
        outer, inner = (self.settings.n_jobs, 1) if len(groups) > 8 else (1, self.settings.n_jobs)
        counts = map_cancellably(lambda rows, stop: scan_rows(rows, inner, stop), groups, outer)
        n_centers, n_terms = np.reshape(counts, (-1, 2)).sum(axis=0)
        self.scan_cost = n_centers / max(n_terms, 1)
