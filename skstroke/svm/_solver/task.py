"""One task on its own, driven from Python, with any kernel and on all threads.

The kernel matrix of the active set is kept, so that each of its values is computed once. The other
samples' residuals go out of date, and are computed again only if they might break the stopping
rule. The terms are those of `smo`, except that residuals leave out the bias.
"""

import math
from typing import Any

import numpy as np

from skstroke.svm._solver.active_matrix import ActiveMatrix, kernel_sums
from skstroke.svm._solver.active_set import Variables, highest, optimize
from skstroke.svm._solver.blocks import Blocks
from skstroke.svm._solver.kernel import LARGEST_SINGLE_NORM, SINGLE_ROUNDING
from skstroke.svm._solver.problem import Settings
from skstroke.svm._solver.smo import gap_and_bias, subtract_rows

_FIRST_STAGE_SIZE = 256
# Stages are solved roughly: they only have to find the samples that will matter afterwards.
_STAGE_TOL, _PROBE_TOL = 0.15, 0.01
_PROBE_SHARE = 0.2
_MOST_VERSIONS = 8


def allowed_error(tol: float, n_samples: int) -> float:
    """Return how much of `tol` rounding may take. With few samples, double precision is cheap."""
    return tol * (0.5 if n_samples > 2000 else 0.125)


class Task:
    """A binary task over `rows` of `blocks`, whose first samples are a fair sample of it.

    `bounds` is each sample's C, with the sign of its label. A sample's residual belongs to the
    coefficients `_history[_versions[i]]`. Rounding has changed it by about `_errors[i]`, and it has
    since moved by at most `_drifts[i]`. Version 0 stands for a residual that must be made afresh.
    """

    def __init__(
        self,
        blocks: Blocks,
        rows: np.ndarray,
        bounds: np.ndarray,
        settings: Settings,
        cancelled: np.ndarray,
    ) -> None:
        self._blocks, self._rows, self._settings = blocks, rows, settings
        self._cancelled, self._signs, size = cancelled, np.sign(bounds), len(rows)
        self._norms, self._scales = blocks.norms[rows], blocks.error_scales[rows]
        box = np.minimum(bounds, 0), np.maximum(bounds, 0)
        self.variables = Variables(np.zeros(size), *box, self._signs.copy())
        self.bias, self.n_steps, self._effort, self._is_stuck = 0.0, 0, 0, False
        self._errors, self._drifts = np.zeros((2, size))
        self._history: dict[int, np.ndarray] = {}
        self._version, self._versions = 0, np.zeros(size, np.int64)
        self._fits_single = self._norms.max() <= LARGEST_SINGLE_NORM
        self._start_matrix(np.float32 if self._fits_single else np.float64)

    def _start_matrix(self, dtype: Any) -> None:
        # The rest of the memory is for a working set's block.
        self._active = ActiveMatrix(self._blocks, self._rows, self._settings.memory * 4 // 5, dtype)

    def start_from(self, coef: np.ndarray, n_steps: int) -> None:
        """Begin at these feasible coefficients, which took `n_steps`, and not at zero."""
        self.variables.coef[:], self.n_steps = coef, n_steps
        self._record_move(np.inf)

    def solve(self) -> bool:
        """Optimise, and tell whether the stopping rule holds on every sample."""
        size, tol = len(self._rows), self._settings.tol
        if not self._version and size >= 2 * _FIRST_STAGE_SIZE:
            self._grow()
        error = allowed_error(tol, size)
        while not self._must_stop():
            self._refresh(self._suspects(), error)
            gap, self.bias = gap_and_bias(*self.variables)
            if gap >= tol:
                self._improve(size, tol, error)
            elif not self._is_stale(self._suspects(), error).any():
                return True
        return False

    def _must_stop(self) -> bool:
        return self._is_stuck or self.n_steps >= self._settings.max_steps or self._cancelled[0]

    def _grow(self) -> None:
        """Solve roughly on ever more of the samples, to find those that matter."""
        size, tol, n_seen = len(self._rows), max(_STAGE_TOL, self._settings.tol), 0
        for left in range(int(math.log2(size / _FIRST_STAGE_SIZE)), -1, -1):
            is_mostly_support = 2 * np.count_nonzero(self.variables.coef) >= n_seen
            newcomers, n_seen = np.arange(n_seen, size >> left), size >> left
            # There is then little to choose, and the matrix gives the newcomers' residuals too.
            if is_mostly_support and n_seen <= self._active.capacity:
                self._active.admit(np.arange(n_seen), self._settings.n_jobs)
            self._refresh(newcomers, tol / 8)
            self._improve(n_seen, tol, tol / 8)
            if self._must_stop():
                return
        # Each violator that the check of all samples finds may make another such check necessary.
        # So the samples that are likeliest to have become violators are taken in first.
        tol, is_old = max(_PROBE_TOL, self._settings.tol), self._drifts > 0
        violations = np.maximum(*self.variables.violations(self.bias))[is_old]
        priorities = violations / self._drifts[is_old].clip(max=1e30)
        likeliest = highest(priorities, int(_PROBE_SHARE * size))
        self._refresh(np.flatnonzero(is_old)[likeliest], tol / 2)
        self._improve(size, tol, tol / 2)

    def _suspects(self) -> np.ndarray:
        """Return the samples that could be at either end of the gap."""
        coef, lower, upper, residuals = self.variables
        can_rise, can_fall, doubts = coef < upper, coef > lower, self._drifts + self._errors
        least, most = residuals - doubts, residuals + doubts
        top, bottom = least[can_rise].max(), most[can_fall].min()
        return np.flatnonzero(can_rise & (most >= top) | can_fall & (least <= bottom))

    def _is_stale(self, samples: np.ndarray, error: float) -> np.ndarray:
        return (self._versions[samples] != self._version) | (self._errors[samples] > error)

    def _refresh(self, samples: np.ndarray, error: float) -> None:
        """Bring the residuals of `samples` up to date, to within `error`."""
        coef, samples = self.variables.coef, samples[self._is_stale(samples, error)]
        if not len(samples):
            return
        # Coefficients at C tend to stay there, so a sum over the changed ones is often shorter.
        versions = np.where(self._errors[samples] < 0.7 * error, self._versions[samples], 0)
        is_done = np.zeros(len(samples), np.bool_)
        for version, old in self._history.items():
            is_own = versions == version
            if is_own.any() and np.count_nonzero(coef - old) < np.count_nonzero(coef):
                self._subtract(coef - old, samples[is_own], error)
                is_done |= is_own
        afresh = samples[~is_done]
        self.variables.residuals[afresh], self._errors[afresh] = self._signs[afresh], 0
        self._subtract(coef, afresh, error)
        self._versions[samples], self._drifts[samples] = self._version, 0

    def _subtract(self, coefs: np.ndarray, samples: np.ndarray, error: float) -> None:
        """Subtract `coefs @ K` from some residuals, each in the precision that it needs."""
        centers = np.flatnonzero(coefs)
        rounding = SINGLE_ROUNDING * np.linalg.norm(coefs * self._norms)
        errors = np.hypot(self._errors[samples], rounding * self._scales[samples])
        is_single = (errors <= error) & self._fits_single
        self._errors[samples[is_single]] = errors[is_single]
        for dtype, part in (np.float32, samples[is_single]), (np.float64, samples[~is_single]):
            if len(centers) and len(part):
                self.variables.residuals[part] -= self._sums(centers, coefs[centers], part, dtype)

    def _sums(
        self, centers: np.ndarray, coefs: np.ndarray, samples: np.ndarray, dtype: Any
    ) -> np.ndarray:
        """Return `coefs @ K(centers, samples)`, from the active set's matrix if it has them."""
        active, rows = self._active, self._rows
        from_slots, to_slots = active.slots[centers], active.slots[samples]
        if dtype is active.dtype and min(from_slots.min(), to_slots.min()) >= 0:
            sums = np.zeros(len(active.samples))
            subtract_rows(active.values, from_slots, -coefs, sums)
            return sums[to_slots]
        threads = self._settings.n_jobs, self._cancelled
        return kernel_sums(self._blocks, rows[centers], coefs, rows[samples], dtype, *threads)

    def _record_move(self, distance: float) -> None:
        """Note new coefficients, whose weight vector is at most `distance` from the last."""
        self._version += 1
        self._history[self._version] = self.variables.coef.copy()
        self._history.pop(self._version - _MOST_VERSIONS, None)
        self._drifts += distance * self._norms if distance < np.inf else np.inf

    def _admit(self, n_seen: int) -> np.ndarray:
        """Activate the free samples, the violators and the samples nearest to the margin."""
        capacity = self._active.capacity
        priorities, *counts = self.variables.take(slice(n_seen)).rank(self.bias, capacity)
        count = min(int(1.3 * sum(counts)) + 128, capacity)
        self._active.admit(highest(priorities, count), self._settings.n_jobs)
        return self._active.samples

    def _improve(self, n_seen: int, tol: float, error: float) -> None:
        """Choose an active set among the first `n_seen` samples, and optimise it."""
        self._settings.report(f"{self.n_steps:,} steps, {n_seen:,} of {len(self._rows):,} samples")
        samples = self._admit(n_seen)
        self._refresh(samples, error)
        old, new = self.variables.take(samples), self.variables.take(samples)
        errors, is_precise = self._optimize(old, new, tol)
        self.variables.coef[samples], self.variables.residuals[samples] = new.coef, new.residuals
        # |d|**2 = changes @ K @ changes, and K @ changes is how far the residuals fell.
        changes = new.coef - old.coef
        square = abs(changes @ (old.residuals - new.residuals)) + np.abs(changes) @ errors
        self._record_move(math.sqrt(square) if self._blocks.is_definite else np.inf)
        self._versions[samples], self._drifts[samples] = self._version, 0
        self._errors[samples] = np.hypot(self._errors[samples], errors)
        if not is_precise:
            self._is_stuck = self._active.dtype is np.float64
            self._start_matrix(np.float64)

    def _optimize(self, old: Variables, new: Variables, tol: float) -> tuple[np.ndarray, bool]:
        """Improve `new`, a copy of `old`. Return its rounding errors, and whether they did no harm.

        Errors that are small beside the first gap are put right by the next round, which starts
        from fresh residuals and has far less to change.
        """
        samples, matrix, settings = self._active.samples, self._active.values, self._settings
        norms, scales, errors = self._norms[samples], self._scales[samples], np.zeros(len(samples))
        unit = SINGLE_ROUNDING if self._active.dtype is np.float32 else 0.0
        first_step, most_error, is_precise = self.n_steps, 0.1 * gap_and_bias(*old)[0], True
        limits = settings.max_steps - first_step, settings.memory - matrix.nbytes, self._effort
        for taken in optimize(matrix, new, tol, *limits):
            self.n_steps += taken
            errors = unit * np.linalg.norm((new.coef - old.coef) * norms) * scales
            is_precise = taken > 0 and errors.max() <= most_error
            if not is_precise or self._cancelled[0]:
                break
        self._effort, self.bias = self.n_steps - first_step, gap_and_bias(*new)[1]
        return errors, is_precise
