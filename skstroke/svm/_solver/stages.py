"""The outer loop, which takes a batch of tasks through stages and scans until all are optimal.

From a cold start, the training set doubles from stage to stage. A scan gives the gradients of the
new samples, and each task then optimises its active set. Stages are left out after a warm start,
for small tasks, and where the kernel matrix is cached.
"""

import math
from functools import partial

import numpy as np

from skstroke._utils.threads import map_cancellably, map_threads
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.kernel import DOUBLE, LANES, KernelData
from skstroke.svm._solver.problem import Settings, Solution, Tasks, WarmStart
from skstroke.svm._solver.scan import scan
from skstroke.svm._solver.shrinking import UnshrinkPolicy, advance_tasks
from skstroke.svm._solver.smo import MAX_BLOCK
from skstroke.svm._solver.state import (
    GAVE_UP,
    OPTIMAL,
    UNCHECKED,
    set_coefs,
    sparse_coefs,
    zero_state,
)
from skstroke.svm._solver.task import allowed_error
from skstroke.svm._solver.working_set import Limits

_STAGES_FROM = 256  # Samples in a task, beside six for each of its classes.
_FIRST_STAGE_SIZE = 48
# In kernel values: a stage with fewer, in all or for each task, is not worth its fixed cost.
_LEAST_STAGE_WORK, _LEAST_TASK_WORK = 5e5, 2e4
# Stages are solved roughly: they only have to find the samples that will matter afterwards.
_STAGE_TOL, _LAST_STAGE_TOL = 0.1, 0.02
_PROBE_SHARE = 0.12  # See `UnshrinkPolicy`.
_MAX_CHUNKS, _MEMBERS_PER_CHUNK = 64, 10_000
# A small problem has few members, and a kernel matrix that would take few multiplications.
_SMALL_MEMBERS, _SMALL_PRODUCT = 20_000, 2e8
# About half a second of SMO, as steps times members. Each step also costs as much as 128 members.
_WORK_BETWEEN_PAUSES, _STEP_COST = 10**9, 128


class Solver:
    """Solves a batch of `tasks` for one setting after another, each from the last solution.

    Sample `i` of the tasks is row `rows[i]` of the kernel data. `n_seen[c]` counts the samples of
    class `c` that the stages have taken in so far.
    """

    def __init__(
        self, tasks: Tasks, data: KernelData, rows: np.ndarray, settings: Settings
    ) -> None:
        self.class_sizes, self.weights, self.settings = tasks.class_sizes, tasks.weights, settings
        self.state = zero_state(tasks.coding, rows, tasks.class_sizes)
        self.data, self.C, self.n_seen = data, 0.0, np.zeros_like(tasks.class_sizes)
        self.task_size, self._newcomers = tasks.mean_size, rows[:0]
        self._uses_double = False  # Whether any task has needed it. Results do not depend on this.

    def start_from(self, warm_start: WarmStart) -> None:
        """Begin the first solve at `warm_start`, and not at zero."""
        state, coding = self.state, self.state.coding
        set_coefs(state, warm_start.tasks, warm_start.rows, warm_start.values)
        state.records["bias"], self.n_seen = warm_start.biases, self.class_sizes
        is_old = np.bincount(warm_start.rows, minlength=len(state.rows)) > 0
        self._newcomers = np.flatnonzero(~is_old)
        # A gradient of 1 keeps old samples without a coefficient out of the first active set. New
        # samples get their true gradients before that, and a later scan checks them all.
        has_start = (state.records["n_support"] > 0).repeat(np.diff(coding.offsets))
        state.gradient[has_start.repeat(np.diff(state.segment_offsets))] = 1

    def solve(self, data: KernelData, C: float) -> Solution:
        """Solve for the kernel of `data`, with `C` times each sample's weight as its bound."""
        records, sizes, tol = self.state.records, self.class_sizes, self.settings.tol
        is_rescaled = data is not self.data or C < self.C
        if is_rescaled:
            self._rescale(data, C)
        self.data, self.C = data, C
        # A solution that touches no bound stays optimal when the bounds widen.
        records["status"][records["at_bound"] | (records["status"] != OPTIMAL)] = UNCHECKED
        records["n_steps"] = 0
        is_cold = not self.n_seen.any()
        if len(data.gram) or not self._count_doublings():
            self.n_seen = sizes
            self._advance(self._pending(), tol, UnshrinkPolicy(is_cold, 1.0, 0.0))
        elif is_cold:
            self._grow()
        else:
            if len(self._newcomers):
                self._scan(self._pending(), self._newcomers)
            self._solve_roughly(self._pending(), _LAST_STAGE_TOL, _PROBE_SHARE * is_rescaled)
        while len(pending := self._pending()):
            scan_cost = self._scan(pending, np.arange(len(self.weights)))
            # A task rechecks its own samples only if that is cheaper than its part of a scan. Even
            # a scan that shares no kernel values runs on all threads, hence the cap.
            self._advance(pending, tol, UnshrinkPolicy(True, min(1.1 * scan_cost, 0.6), 0.0))
        coefs = SparseCoefs(*sparse_coefs(self.state, np.arange(len(records)), sizes))
        converged = records["status"] == OPTIMAL
        return Solution(coefs, records["bias"].copy(), records["n_steps"].copy(), converged)

    def _rescale(self, data: KernelData, C: float) -> None:
        """Scale the last solution down, as a warm start for a lower C or for another kernel.

        Its support vectors and the order of its gradients stay about right, and they are most of
        what the stages would find. Coefficients shrink with C, and as kernel values grow.
        """
        growth = np.median(data.norms) / max(np.median(self.data.norms), 1e-100)
        if (scale := min(C / self.C, 1 / max(growth, 1) ** 2)) < 1:
            # The 0.9 keeps coefficients from landing within a rounding error of the new bounds.
            self.state.coef[:] *= 0.9 * scale
        self.state.records["status"], self.state.records["needs_double"] = UNCHECKED, False

    def _pending(self) -> np.ndarray:
        return np.flatnonzero(self.state.records["status"] == UNCHECKED)

    def _count_doublings(self) -> int:
        """Count the stages that the tasks are large enough for, on average."""
        classes_per_task = self.state.coding.offsets[1]
        ratio = self.task_size / (_STAGES_FROM + 6 * classes_per_task)
        return int(math.log2(ratio)) + 2 if ratio >= 1 else 0

    def _grow(self) -> None:
        """Run the stages, each with at least twice as many samples of each class as the last."""
        coding, sizes = self.state.coding, self.class_sizes
        # A stage has 1 / 2**left of each class: the samples whose rank in it is below `n_seen`.
        firsts, left = coding.offsets[:-1], self._count_doublings()
        least = max(_FIRST_STAGE_SIZE // coding.offsets[1], 2)
        ranks = np.arange(sizes.sum()) - self.state.class_offsets[:-1].repeat(sizes)
        while True:
            n_seen = np.minimum(np.maximum(-(-sizes // 2**left), least), sizes)
            grows = n_seen > self.n_seen
            tasks = np.flatnonzero(np.logical_or.reduceat(grows[coding.classes], firsts))
            if self.n_seen.any():
                is_new = (ranks >= self.n_seen.repeat(sizes)) & (ranks < n_seen.repeat(sizes))
                self._scan(tasks, np.flatnonzero(is_new))
            self.n_seen = n_seen
            if not left:
                self._solve_roughly(tasks, _LAST_STAGE_TOL, _PROBE_SHARE)
                return
            self._solve_roughly(tasks, _STAGE_TOL, 0.0)
            # Skip the stages that would be too small to repay their fixed cost.
            work = self.state.records["n_support"].sum() * self.task_size / 2**left
            least_work = _LEAST_STAGE_WORK * math.sqrt(coding.n_tasks)
            shortfall = max(least_work, _LEAST_TASK_WORK * coding.n_tasks) / (work + 1)
            left = max(left - max(int(math.log2(shortfall)), 1), 0)

    def _solve_roughly(self, tasks: np.ndarray, tol: float, probe_share: float) -> None:
        """Optimise from gradients that may be out of date, and so leave the tasks unchecked."""
        self._advance(tasks, max(tol, self.settings.tol), UnshrinkPolicy(False, 0.0, probe_share))
        self.state.records["status"][tasks] = UNCHECKED

    def _advance(self, tasks: np.ndarray, tol: float, policy: UnshrinkPolicy) -> None:
        """Let each of `tasks` work on the samples seen so far."""
        state, costs = self.state, self.C * self.weights
        self.settings.report(
            f"{len(tasks):,} of {len(state.records):,} tasks at work on "
            f"{self.n_seen.sum():,} of {len(state.rows):,} samples"
        )
        records, points, settings = state.records, self.data.points, self.settings
        # Large problems run on threads that Ctrl-C can cancel. Starting one would slow a small
        # problem down, so its tasks return after a limited number of steps, and are called again.
        is_small = len(state.coef) <= _SMALL_MEMBERS and len(points) * points.size < _SMALL_PRODUCT
        max_steps = settings.max_steps
        if is_small:
            allowance = _WORK_BETWEEN_PAUSES // (len(state.coef) + _STEP_COST * len(records))
            max_steps = min(int(records["n_steps"].max()) + allowance, max_steps)
        # The size of a block must not depend on the number of threads, or results would.
        max_block = min(max(math.isqrt(settings.memory // 8) // LANES, 8) * LANES, MAX_BLOCK)

        def advance(chunk: np.ndarray, cancelled: np.ndarray) -> None:
            limits = Limits(
                tol, allowed_error(tol, len(self.state.rows)), max_steps, max_block, cancelled
            )
            shared = costs, self.n_seen, limits, policy
            done = 0 if self._uses_double else advance_tasks(self.data, state, chunk, *shared, None)
            if done < len(chunk):
                self._uses_double = True
                advance_tasks(self.data, state, chunk[done:], *shared, DOUBLE)

        # The largest tasks first, dealt out in turn, so that the threads finish together.
        tasks = tasks[np.argsort(-records["n_support"][tasks], kind="stable")]
        n_chunks = min(1 + len(state.coef) // _MEMBERS_PER_CHUNK, _MAX_CHUNKS, len(tasks))
        chunks = [tasks[at::n_chunks].copy() for at in range(n_chunks)]
        if is_small:
            map_threads(partial(advance, cancelled=np.zeros(1, np.bool_)), chunks, settings.n_jobs)
        else:
            map_cancellably(advance, chunks, settings.n_jobs)
        if max_steps < settings.max_steps:
            is_paused = (records["status"] == GAVE_UP) & (records["n_steps"] >= max_steps)
            records["status"][is_paused] = UNCHECKED

    def _scan(self, tasks: np.ndarray, samples: np.ndarray) -> float:
        error, n_jobs = allowed_error(self.settings.tol, len(self.state.rows)), self.settings.n_jobs
        return scan(self.data, self.state, self.n_seen, tasks, samples, error, n_jobs)
