"""One task on its own, driven from Python, with any kernel and on all threads.

The kernel matrix of the active set is kept, so that each of its values is computed once. The other
samples' residuals go out of date, and are computed again only if they might break the stopping
rule. The terms are those of `smo`, except that residuals leave out the bias.
"""

import math
from typing import Any

import numpy as np

from skstroke.svm._solver.active_matrix import ActiveMatrix, kernel_sums
from skstroke.svm._solver.blocks import Blocks, take_block
from skstroke.svm._solver.kernel import LARGEST_SINGLE_NORM, SINGLE_ROUNDING
from skstroke.svm._solver.problem import Settings
from skstroke.svm._solver.smo import gap_and_bias, minimize_on_block, subtract_rows

_FIRST_STAGE_SIZE = 512
_STAGE_TOL, _LAST_STAGE_TOL = 0.1, 0.02
_PROBE_SHARE = 0.12
_WORKING_SET_SIZE = 512


class Task:
    """A binary task over `rows` of `blocks`, whose first samples are a fair sample of it.

    `bounds` is each sample's C, with the sign of its label. `residuals[i]` belongs to the
    coefficients `_history[_versions[i]]`. Rounding has changed it by about `_errors[i]`, and it has
    since moved by at most `_drifts[i]`.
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
        self._cancelled, self._signs = cancelled, np.sign(bounds)
        self._lower, self._upper = np.minimum(bounds, 0), np.maximum(bounds, 0)
        self._norms, self._scales = blocks.norms[rows], blocks.error_scales[rows]
        self.coef, self.residuals = np.zeros(len(rows)), self._signs.copy()
        self.bias, self.n_steps = 0.0, 0
        self._errors, self._drifts = np.zeros((2, len(rows)))
        self._history, self._version = {0: self.coef}, 0
        self._versions = np.zeros(len(rows), np.int64)
        self._is_stuck = False
        is_safe = self._norms.max() <= LARGEST_SINGLE_NORM
        self._start_matrix(np.float32 if is_safe else np.float64)

    def _start_matrix(self, dtype: Any) -> None:
        most = max(math.isqrt(self._settings.memory // np.dtype(dtype).itemsize), 128)
        self._active = ActiveMatrix(self._blocks, min(most, len(self._rows)), dtype)

    def start_from(self, coef: np.ndarray) -> None:
        """Begin at these feasible coefficients, and not at zero."""
        self._set_coef(coef, np.inf)

    def solve(self) -> bool:
        """Optimise, and tell whether the stopping rule holds on every sample."""
        size, tol = len(self._rows), self._settings.tol
        if not self._version and size >= 2 * _FIRST_STAGE_SIZE:
            self._grow()
        # The share of `tol` that rounding may take. With few samples, double precision is cheap.
        least_error = error = (0.5 if size > 2000 else 0.125) * tol
        while not self._must_stop():
            self._refresh(self._suspects(), error)
            gap, self.bias = gap_and_bias(self.coef, self._lower, self._upper, self.residuals)
            if gap >= tol:
                self._improve(size, tol, error)
                error = max(least_error, 0.0)
            elif not self._is_stale(self._suspects(), least_error).any():
                return True
        return False

    def _must_stop(self) -> bool:
        return self._is_stuck or self.n_steps >= self._settings.max_steps or self._cancelled[0]

    def _grow(self) -> None:
        """Solve roughly on ever more of the samples, to find those that matter."""
        size, tol, n_seen = len(self._rows), self._settings.tol, 0
        for left in range(int(math.log2(size / _FIRST_STAGE_SIZE)), -1, -1):
            if self._must_stop():
                return
            stage_tol = max(_STAGE_TOL if left else _LAST_STAGE_TOL, tol)
            self._refresh(np.arange(n_seen, n_seen := size >> left), stage_tol / 4)
            self._improve(n_seen, stage_tol, stage_tol / 4)
        priorities = self._violations(size)
        priorities[self._active.samples] = -np.inf
        self._refresh(_top(priorities, int(_PROBE_SHARE * size)), tol / 2)
        self._improve(size, tol, tol / 2)

    def _violations(self, n_seen: int) -> np.ndarray:
        """Return by how much the first samples seem to be on the wrong side of the bias."""
        coef, residuals = self.coef[:n_seen], self.residuals[:n_seen] - self.bias
        rise = np.where(coef < self._upper[:n_seen], residuals, -np.inf)
        return np.maximum(rise, np.where(coef > self._lower[:n_seen], -residuals, -np.inf))

    def _suspects(self) -> np.ndarray:
        """Return the samples that could be at either end of the gap."""
        can_rise, can_fall = self.coef < self._upper, self.coef > self._lower
        doubt = self._drifts + self._errors
        least, most = self.residuals - doubt, self.residuals + doubt
        highest, lowest = least[can_rise].max(), most[can_fall].min()
        return np.flatnonzero(can_rise & (most >= highest) | can_fall & (least <= lowest))

    def _is_stale(self, samples: np.ndarray, error: float) -> np.ndarray:
        return (self._versions[samples] != self._version) | (self._errors[samples] > error)

    def _refresh(self, samples: np.ndarray, error: float) -> None:
        """Bring the residuals of `samples` up to date, to within `error`."""
        samples = samples[self._is_stale(samples, error)]
        if not len(samples):
            return
        # Coefficients at C tend to stay there, so a sum over the changed ones is often shorter.
        versions = np.where(self._errors[samples] < 0.7 * error, self._versions[samples], 0)
        for version in np.unique(versions)[::-1]:
            changes = self.coef - self._history[version]
            if version and np.count_nonzero(changes) >= np.count_nonzero(self.coef):
                versions[versions == version] = 0
            elif version:
                self._subtract(changes, samples[versions == version], error)
        afresh = samples[versions == 0]
        self.residuals[afresh], self._errors[afresh] = self._signs[afresh], 0
        self._subtract(self.coef, afresh, error)
        self._versions[samples], self._drifts[samples] = self._version, 0

    def _subtract(self, coefs: np.ndarray, samples: np.ndarray, error: float) -> None:
        """Subtract `coefs @ K` from some residuals, each in the precision that it needs."""
        centers = np.flatnonzero(coefs)
        if not len(samples) or not len(centers):
            return
        coefs, norms = coefs[centers], self._norms[centers]
        rounding = SINGLE_ROUNDING * np.linalg.norm(coefs * norms)
        errors = np.hypot(self._errors[samples], rounding * self._scales[samples])
        is_single = (errors <= error) & (self._norms.max() <= LARGEST_SINGLE_NORM)
        self._errors[samples[is_single]] = errors[is_single]
        for dtype, part in (np.float32, samples[is_single]), (np.float64, samples[~is_single]):
            rows = self._rows[centers], coefs, self._rows[part]
            self.residuals[part] -= kernel_sums(self._blocks, *rows, dtype, self._settings.n_jobs)

    def _set_coef(self, coef: np.ndarray, distance: float) -> None:
        """Move to `coef`, whose weight vector is at most `distance` from the present one."""
        self._version += 1
        self.coef = self._history[self._version] = coef
        self._drifts += distance * self._norms if distance < np.inf else np.inf
        if len(self._history) > 8:  # Forget the oldest. Its samples will be computed afresh.
            oldest = list(self._history)[1]
            self._versions[self._versions == oldest] = 0
            del self._history[oldest]

    def _choose_active_set(self, n_seen: int) -> np.ndarray:
        """Return the free samples, the violators and the samples nearest to the margin."""
        if n_seen <= min(2 * _FIRST_STAGE_SIZE, self._active.capacity):
            return np.arange(n_seen)
        return _choose(
            self.coef[:n_seen],
            self._lower[:n_seen],
            self._upper[:n_seen],
            self.residuals[:n_seen] - self.bias,
            self._active.capacity,
            True,
        )

    def _improve(self, n_seen: int, tol: float, error: float) -> None:
        """Choose an active set among the first `n_seen` samples, and optimise it."""
        self._settings.report(f"{self.n_steps:,} steps, {n_seen:,} of {len(self._rows):,} samples")
        self._active.admit(self._choose_active_set(n_seen), self._rows, self._settings.n_jobs)
        active = self._active.samples
        self._refresh(active, error)
        coef, residuals = self.coef[active], self.residuals[active]
        is_precise = self._optimize(coef, residuals, tol)

        changes = coef - self.coef[active]
        errors = self._rounding(changes) * self._scales[active]
        # |d|**2 = changes @ K @ changes, and K @ changes is how far the residuals fell.
        square = abs(changes @ (self.residuals[active] - residuals)) + np.abs(changes) @ errors
        updated = self.coef.copy()
        updated[active], self.residuals[active] = coef, residuals
        self._set_coef(updated, math.sqrt(square) if self._blocks.is_definite else np.inf)
        self._versions[active], self._drifts[active] = self._version, 0
        self._errors[active] = np.hypot(self._errors[active], errors)
        if not is_precise:
            self._is_stuck = self._active.dtype is np.float64
            self._start_matrix(np.float64)

    def _rounding(self, changes: np.ndarray) -> float:
        """Estimate the error that these changes bring to an active residual of error scale 1."""
        if self._active.dtype is np.float64:
            return 0.0
        return SINGLE_ROUNDING * float(np.linalg.norm(changes * self._norms[self._active.samples]))

    def _optimize(self, coef: np.ndarray, residuals: np.ndarray, tol: float) -> bool:
        """Improve the active set's arrays in place, and tell whether the precision sufficed."""
        active, matrix = self._active.samples, self._active.values
        lower, upper, start = self._lower[active], self._upper[active], coef.copy()
        gap, self.bias = gap_and_bias(coef, lower, upper, residuals)
        most_rounding = 0.1 * gap / max(self._scales[active].max(), 1e-300)
        while gap >= tol and not self._must_stop():
            shifted = residuals - self.bias
            if len(active) == len(matrix) <= 2 * _FIRST_STAGE_SIZE:
                chosen, block = np.arange(len(active)), matrix
            else:
                chosen = _choose(coef, lower, upper, shifted, _WORKING_SET_SIZE, False)
                block = np.empty((len(chosen), len(chosen)), matrix.dtype)
                take_block(matrix, chosen, chosen, block)
            # A partial working set is solved only roughly, since the next one will disturb it.
            block_tol = 0.9 * tol if len(chosen) == len(active) else max(0.5 * tol, 0.2 * gap)
            allowed = min(self._settings.max_steps - self.n_steps, 30 * len(chosen))
            new, slots = coef[chosen], np.arange(len(chosen))
            box = lower[chosen], upper[chosen]
            taken = minimize_on_block(block, slots, new, *box, shifted[chosen], block_tol, allowed)
            self.n_steps += taken
            changes = new - coef[chosen]
            moved, coef[chosen] = np.flatnonzero(changes), new
            subtract_rows(matrix, chosen[moved], changes[moved], residuals)
            gap, self.bias = gap_and_bias(coef, lower, upper, residuals)
            if not taken or self._rounding(coef - start) > most_rounding:
                return False
        return True


def _top(priorities: np.ndarray, count: int) -> np.ndarray:
    """Return, in rising order, the positions of the `count` highest priorities."""
    if count >= len(priorities):
        return np.arange(len(priorities))
    return np.sort(np.argpartition(priorities, -count)[-count:])


def _choose(
    coef: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    residuals: np.ndarray,
    most: int,
    is_outer: bool,
) -> np.ndarray:
    can_rise, can_fall = coef < upper, coef > lower
    rise, fall = np.where(can_rise, residuals, -np.inf), np.where(can_fall, -residuals, -np.inf)
    priorities, is_free = np.maximum(rise, fall), can_rise & can_fall
    n_free = np.count_nonzero(is_free)
    n_violators = np.count_nonzero((priorities > 0) & ~is_free)
    if n_free <= most * 3 // 4:
        priorities[is_free] = 1e300
    priorities[rise.argmax()] = priorities[fall.argmax()] = np.inf
    if is_outer:
        size = 1.3 * (n_free + n_violators) + 256
    else:
        size = n_free + 24 + min(0.7 * n_violators + 0.2 * n_free, 128 + n_free)
    return _top(priorities, min(int(size), most))
