"""Decomposition: one task's active set, optimised one working set at a time.

This is Algorithm 1 of Fan, Chen and Lin (2005) with working sets of hundreds of samples instead of
two, so that kernel values come in blocks, from matrix products. SMO solves each working set.
"""

from typing import NamedTuple

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._solver.kernel import (
    LARGEST_SINGLE_NORM,
    SINGLE_ROUNDING,
    KernelData,
    aligned_empty,
    padded,
)
from skstroke.svm._solver.kernel_cache import SMALL_GRAM, look_up_block, subtract_looked_up
from skstroke.svm._solver.panels import gather, kernel_values
from skstroke.svm._solver.ranking import top_positions
from skstroke.svm._solver.smo import gap_and_bias, minimize_on_block, subtract_rows
from skstroke.svm._solver.sums import TILE_POINTS, add_terms, subtract_linear, subtracting_terms

CONVERGED, IMPRECISE, STOPPED = range(3)


class Limits(NamedTuple):
    """When to stop, and what an optimisation may use.

    `error` is the most that rounding may add to a residual, and `max_block` the size of the largest
    working set. Another thread sets `cancelled[0]` on Ctrl-C.
    """

    tol: float
    error: float
    max_steps: int
    max_block: int
    cancelled: np.ndarray


class Progress(NamedTuple):
    """How an optimisation ended. `IMPRECISE` means that it must go on in double precision.

    `shift` is what it added to the bias and took from the residuals. A residual is now off by about
    `rounding` times its sample's error scale.
    """

    outcome: int
    n_steps: int
    shift: float
    rounding: float


class Subproblem(NamedTuple):
    """Some samples of a task, such as its active set or a working set, in the terms of `smo`."""

    rows: np.ndarray
    coef: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    residuals: np.ndarray


@jit
def empty_subproblem(size: int) -> Subproblem:
    """Allocate the arrays for `size` samples."""
    floats = np.empty((4, size))
    return Subproblem(np.empty(size, np.int64), floats[0], floats[1], floats[2], floats[3])


@jit
def _take(samples: Subproblem, positions: np.ndarray) -> Subproblem:
    """Copy the samples at `positions`."""
    taken = empty_subproblem(len(positions))
    for k, i in enumerate(positions):
        taken.rows[k], taken.coef[k] = samples.rows[i], samples.coef[i]
        taken.lower[k], taken.upper[k] = samples.lower[i], samples.upper[i]
        taken.residuals[k] = samples.residuals[i]
    return taken


@jit
def _arange(count: int) -> np.ndarray:
    positions = np.empty(count, np.int64)  # np.arange is slow to compile.
    for i in range(count):
        positions[i] = i
    return positions


@jit
def nonzero_terms(rows: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows whose coefficient is not zero, and those coefficients."""
    kept_rows, kept_coefs = np.empty(len(rows), np.int64), np.empty(len(rows))
    count = 0
    for i in range(len(rows)):
        kept_rows[count], kept_coefs[count] = rows[i], coefs[i]
        count += coefs[i] != 0
    return kept_rows[:count], kept_coefs[:count]


@jit
def subtract_sum(
    data: KernelData,
    centers: np.ndarray,
    coefs: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
    like: np.ndarray,
    cancelled: np.ndarray,
) -> None:
    """Subtract `coefs @ K(centers, rows)` from `totals`, in the precision of `like`."""
    if not len(rows) or not len(centers):
        return
    if len(data.gram) and like.itemsize == 4:
        subtract_looked_up(data.gram, centers, coefs, rows, totals)
        return
    if data.degree == 1:
        subtract_linear(data.points, centers, coefs, rows, totals)
        return
    terms, panels = subtracting_terms(coefs), gather(data.points, centers, like)
    for start in range(0, len(rows), TILE_POINTS):
        chunk = rows[start : start + TILE_POINTS]
        scores = totals[start : start + len(chunk)].reshape(1, len(chunk))
        if not cancelled[0]:
            add_terms(panels, terms, gather(data.points, chunk, like), data.degree, scores)


@jit(splice=True)
def _kernel_block(data: KernelData, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """Return the kernel matrix of `rows`, padded, in `buffer` and in its precision."""
    if len(data.gram) and buffer.itemsize == 4:
        # The buffer is float32 here. The views tell numba so, or it would compile for float64 too.
        return look_up_block(data.gram, rows, buffer.view(np.float32)).view(buffer.dtype)
    panels = gather(data.points, rows, buffer)
    return kernel_values(panels, panels, padded(len(rows)), data.degree, buffer)


@jit
def _choose_working_set(data: KernelData, active: Subproblem, limits: Limits) -> np.ndarray:
    """Return the positions of the free samples and of the worst violators.

    The maximal violating pair is always among them, which guarantees progress.
    """
    _, coef, lower, upper, residuals = active
    priorities = np.empty(len(coef), np.float32)
    n_free = n_violators = highest = lowest = 0
    most_rise = most_fall = -np.inf
    for i in range(len(coef)):
        rise = residuals[i] if coef[i] < upper[i] else -np.inf
        fall = -residuals[i] if coef[i] > lower[i] else -np.inf
        if rise > most_rise:
            most_rise, highest = rise, i
        if fall > most_fall:
            most_fall, lowest = fall, i
        is_free = (lower[i] < coef[i]) & (coef[i] < upper[i])
        priorities[i] = max(rise, fall)
        n_free += is_free
        n_violators += (priorities[i] > 0) & ~is_free
    # Free samples are optimal only at a residual of zero, so any step outside would upset them.
    # If they leave room for violators, all of them go in.
    if n_free <= limits.max_block * 3 // 4:
        for i in range(len(coef)):
            if lower[i] < coef[i] < upper[i]:
                priorities[i] = 1e38
    priorities[highest] = priorities[lowest] = np.inf
    # The number of violators to add is fitted to timings.
    n_others = 24 + min(0.7 * n_violators + 0.2 * n_free, 128 + n_free)
    size = padded(n_free + int(n_others))
    # If that is most of the active set, take it all: one block then replaces many. This pays sooner
    # where kernel values are costly, that is, computed from many features.
    depth = 0 if len(data.gram) else data.points.shape[1]
    if len(coef) < (1.3 + depth / 100) * size:
        size = len(coef)
    return top_positions(priorities, min(size, limits.max_block))


@jit(splice=True)
def optimize(
    data: KernelData, active: Subproblem, limits: Limits, max_steps: int, like: np.ndarray
) -> Progress:
    """Improve `active` in place, in the precision of `like`, until its gap is below `tol`."""
    rows, coef, lower, upper, residuals = active
    single = like.itemsize == 4
    least_error_scale, largest_norm = np.inf, 0.0
    for row in rows:
        least_error_scale = min(least_error_scale, data.error_scales[row])
        largest_norm = max(largest_norm, data.norms[row])
    if single and largest_norm > LARGEST_SINGLE_NORM:
        return Progress(IMPRECISE, 0, 0.0, 0.0)
    # An active set that covers half of a small cached matrix is solved on that matrix, uncopied.
    # If two samples share a row, as in a bootstrap, SMO moves only one of them. Should the other
    # have to move, SMO takes no step, and the task goes on in double precision, on copied blocks.
    is_in_place = single and 0 < len(data.gram) <= min(SMALL_GRAM, 2 * len(rows))
    buffer = like[:0]
    n_steps, bias, squared_change = 0, 0.0, 0.0
    while True:
        gap, shift = gap_and_bias(coef, lower, upper, residuals)
        bias += shift
        for i in range(len(rows)):
            residuals[i] -= shift
        rounding = SINGLE_ROUNDING * np.sqrt(squared_change) if single else 0.0
        if rounding * least_error_scale > 2 * limits.error:
            return Progress(IMPRECISE, n_steps, bias, rounding)
        if gap < limits.tol:
            return Progress(CONVERGED, n_steps, bias, rounding)
        if n_steps >= max_steps or limits.cancelled[0]:
            return Progress(STOPPED, n_steps, bias, rounding)

        chosen = _arange(len(rows)) if is_in_place else _choose_working_set(data, active, limits)
        work, size = _take(active, chosen), len(chosen)
        is_whole = size == len(rows)
        if is_in_place:
            block, slots = data.gram.view(like.dtype), rows
        else:
            if len(buffer) < padded(size) ** 2:
                buffer = aligned_empty(padded(size) ** 2, like)
            block, slots = _kernel_block(data, work.rows, buffer), _arange(size)
        # A partial working set is solved only roughly, since the next one will disturb it.
        tol = 0.9 * limits.tol if is_whole else max(0.5 * limits.tol, 0.2 * gap)
        allowed = min(max_steps - n_steps, max(30 * size, 3 * len(rows)))
        taken = minimize_on_block(
            block, slots, work.coef, work.lower, work.upper, work.residuals, tol, allowed
        )
        if not taken:  # The tolerance is finer than this precision can tell.
            return Progress(IMPRECISE if single else STOPPED, n_steps, bias, rounding)
        n_steps += taken

        changes = work.coef
        for k, i in enumerate(chosen):
            changes[k], coef[i] = changes[k] - coef[i], changes[k]
            squared_change += (changes[k] * data.norms[rows[i]]) ** 2
        if is_whole and not is_in_place:  # The block has every kernel value that is needed.
            moved, changes = nonzero_terms(slots, changes)
            subtract_rows(block, moved, changes, residuals)
        else:
            moved, changes = nonzero_terms(work.rows, changes)
            subtract_sum(data, moved, changes, rows, residuals, like, limits.cancelled)
