"""All the binary tasks of a decomposition, solved together.

The training set grows in stages. At each one, a *scan* shared by all tasks finds where the new
samples stand, and every task then optimises its own active set. Scans of all samples follow
until each task meets libsvm's stopping rule on every one of them. Where the whole kernel matrix
is at hand, there is nothing left to share, and each task goes straight to its end.
"""

import math

import numpy as np

from skstroke.svm._expansion import SparseCoefs
from skstroke.svm._kernel import Lifted
from skstroke.svm._ledger import OPTIMAL, UNCHECKED, new_ledger, set_coefs, sparse_coefs
from skstroke.svm._problem import Tasks
from skstroke.svm._round import run_round
from skstroke.svm._scan import scan
from skstroke.svm._solution import Guess, Settings, Solution
from skstroke.svm._task import Policy

_FIRST_STAGE_SIZE = 128
_LEAST_STAGE_WORK = 5e5  # In kernel values: a stage with fewer is not worth its fixed cost.
# A stage only has to tell which samples matter to the next; the last, to the first full scan.
_STAGE_TOL, _LAST_STAGE_TOL = 0.1, 0.02
_PROBE_SHARE = 0.12  # Of its samples, those that a task rechecks rather than wait for a scan.


class Solver:
    """Solve some `tasks` again and again, each time from the last solution.

    Sample `i` of the tasks is row `rows[i]` of `lifted`, and of any that replaces it.
    """

    def __init__(self, tasks: Tasks, lifted: Lifted, rows: np.ndarray, settings: Settings) -> None:
        self.class_sizes, self.weights, self.settings = tasks.class_sizes, tasks.weights, settings
        self.ledger = new_ledger(tasks.coding, rows, tasks.class_sizes)
        self.lifted, self.C, self.n_seen = lifted, 0.0, np.zeros_like(tasks.class_sizes)
        self.task_size, self._newcomers = tasks.mean_size, rows[:0]
        # Of the tolerance, what rounding may take. Few samples can afford more double precision.
        self.error_share = 0.5 if len(rows) > 2000 else 0.125

    def start_from(self, guess: Guess) -> None:
        """Begin the first solve at `guess`, and not at zero."""
        ledger, coding = self.ledger, self.ledger.coding
        set_coefs(ledger, guess.tasks, guess.rows, guess.values)
        ledger.records["bias"], self.n_seen = guess.biases, self.class_sizes
        is_old = np.bincount(guess.rows, minlength=len(ledger.rows)) > 0
        self._newcomers = np.flatnonzero(~is_old)
        # A task first attends to the samples that are new to it. A scan checks the others later.
        has_guess = (ledger.records["n_support"] > 0).repeat(np.diff(coding.offsets))
        ledger.slack[has_guess.repeat(np.diff(ledger.segment_offsets))] = 1

    def solve(self, lifted: Lifted, C: float) -> Solution:
        """Solve for the kernel of `lifted`, with `C` times each sample's weight as its bound."""
        records, sizes, tol = self.ledger.records, self.class_sizes, self.settings.tol
        is_far = lifted is not self.lifted or C < self.C
        if is_far:
            self._carry_over(lifted, C)
        self.lifted, self.C = lifted, C
        # A solution that touches no bound stays optimal when the bounds widen.
        records["status"][records["at_bound"] | (records["status"] != OPTIMAL)] = UNCHECKED
        records["n_steps"] = 0
        is_cold = not self.n_seen.any()
        if len(lifted.gram) or not self._count_doublings():
            self.n_seen = sizes
            self._advance(self._pending(), tol, Policy(is_cold, 1.0, 0.0))
        elif is_cold:
            self._grow()
        else:
            if len(self._newcomers):
                self._scan(self._pending(), self._newcomers)
            self._approach(self._pending(), _LAST_STAGE_TOL, _PROBE_SHARE * is_far)
        while len(pending := self._pending()):
            scan_cost = self._scan(pending, np.arange(len(self.weights)))
            # Even a scan that shares nothing has the advantage of threads.
            self._advance(pending, tol, Policy(True, min(1.1 * scan_cost, 0.6), 0.0))
        coefs = SparseCoefs(*sparse_coefs(self.ledger, np.arange(len(records)), sizes))
        converged = records["status"] == OPTIMAL
        return Solution(coefs, records["bias"].copy(), records["n_steps"].copy(), converged)

    def _carry_over(self, lifted: Lifted, C: float) -> None:
        """Make the last solution a start for a lower C, or for a kernel of larger values.

        Its support vectors and the order of its slack are most of what the stages would find.
        """
        growth = np.median(lifted.sizes) / max(np.median(self.lifted.sizes), 1e-100)
        if (scale := min(C / self.C, 1 / max(growth, 1) ** 2)) < 1:
            self.ledger.coef[:] *= 0.9 * scale  # Clear of the bounds, not within rounding of them.
        self.ledger.records["status"], self.ledger.records["needs_double"] = UNCHECKED, False

    def _pending(self) -> np.ndarray:
        return np.flatnonzero(self.ledger.records["status"] == UNCHECKED)

    def _count_doublings(self) -> int:
        """Count the stages that the tasks are large enough for, on average."""
        first_size = _FIRST_STAGE_SIZE + 3 * self.ledger.coding.offsets[1]
        return max(int(math.log2(self.task_size / first_size)), 0)

    def _grow(self) -> None:
        """At least double the samples of each class until all are in."""
        coding, sizes = self.ledger.coding, self.class_sizes
        firsts, left = coding.offsets[:-1], self._count_doublings()
        least = max(_FIRST_STAGE_SIZE // coding.offsets[1], 2)
        ranks = np.arange(sizes.sum()) - self.ledger.class_offsets[:-1].repeat(sizes)
        while True:
            n_seen = np.minimum(np.maximum(-(-sizes // 2**left), least), sizes)
            grows = n_seen > self.n_seen
            tasks = np.flatnonzero(np.logical_or.reduceat(grows[coding.classes], firsts))
            if self.n_seen.any():
                is_new = (ranks >= self.n_seen.repeat(sizes)) & (ranks < n_seen.repeat(sizes))
                self._scan(tasks, np.flatnonzero(is_new))
            self.n_seen = n_seen
            if not left:
                self._approach(tasks, _LAST_STAGE_TOL, _PROBE_SHARE)
                return
            self._approach(tasks, _STAGE_TOL, 0.0)
            work = self.ledger.records["n_support"].sum() * self.task_size / 2**left
            shortfall = _LEAST_STAGE_WORK * math.sqrt(coding.n_tasks) / (work + 1)
            left = max(left - max(int(math.log2(shortfall)), 1), 0)

    def _approach(self, tasks: np.ndarray, tol: float, probe_share: float) -> None:
        """Come near the optimum from slack that is partly out of date, and so proves nothing."""
        self._advance(tasks, max(tol, self.settings.tol), Policy(False, 0.0, probe_share))
        self.ledger.records["status"][tasks] = UNCHECKED

    def _advance(self, tasks: np.ndarray, tol: float, policy: Policy) -> None:
        """Let each of `tasks` work on the samples seen so far."""
        ledger, costs = self.ledger, self.C * self.weights
        self.settings.report(
            f"{len(tasks):,} of {len(ledger.records):,} tasks at work on "
            f"{self.n_seen.sum():,} of {len(ledger.rows):,} samples"
        )
        error, settings = self.error_share * tol, self.settings._replace(tol=tol)
        run_round(self.lifted, ledger, self.n_seen, tasks, costs, policy, error, settings)

    def _scan(self, tasks: np.ndarray, samples: np.ndarray) -> float:
        error, n_jobs = self.error_share * self.settings.tol, self.settings.n_jobs
        return scan(self.lifted, self.ledger, self.n_seen, tasks, samples, error, n_jobs)
