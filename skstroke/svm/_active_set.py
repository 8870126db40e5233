"""One task optimised over a set of its samples, a block of the kernel matrix at a time."""

from typing import NamedTuple

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._gram import SMALL_GRAM, look_up_block, subtract_looked_up
from skstroke.svm._kernel import (
    LARGEST_SINGLE_SIZE,
    SINGLE_ROUNDING,
    Lifted,
    aligned_empty,
    gather,
    gather_centers,
    kernel_values,
    padded,
)
from skstroke.svm._linear import subtract_linear
from skstroke.svm._ranking import top_positions
from skstroke.svm._smo import gap_and_bias, minimize_on_block, subtract_rows
from skstroke.svm._terms import TILE_POINTS, add_terms, subtracting_terms

CONVERGED, IMPRECISE, STOPPED = range(3)


class Limits(NamedTuple):
    """When to stop, what rounding may add to a residual, and how much memory to use."""

    tol: float
    error: float
    max_steps: int
    max_block: int
    cancelled: np.ndarray


class Progress(NamedTuple):
    """How an optimisation ended, and what it moved from the residuals to the intercept.

    `noise` is the rounding error that a residual has gathered for each unit of its fragility.
    """

    outcome: int
    n_steps: int
    shift: float
    noise: float


class Samples(NamedTuple):
    """Some samples of a task, and the state of their dual variables."""

    rows: np.ndarray
    coef: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    residuals: np.ndarray


@jit
def take(samples: Samples, positions: np.ndarray) -> Samples:
    """Copy the samples at `positions`."""
    rows, state = np.empty(len(positions), np.int64), np.empty((4, len(positions)))
    for k, i in enumerate(positions):
        rows[k], state[0, k] = samples.rows[i], samples.coef[i]
        state[1, k], state[2, k] = samples.lower[i], samples.upper[i]
        state[3, k] = samples.residuals[i]
    return Samples(rows, state[0], state[1], state[2], state[3])


@jit
def _first(count: int) -> np.ndarray:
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
    lifted: Lifted,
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
    if len(lifted.gram) and like.itemsize == 4:
        subtract_looked_up(lifted.gram, centers, coefs, rows, totals)
        return
    if lifted.degree == 1:
        subtract_linear(lifted.points, centers, coefs, rows, totals)
        return
    terms = subtracting_terms(coefs, lifted.points.shape[1])
    tiles = gather_centers(lifted.points, centers, terms.tile_width, like)
    for start in range(0, len(rows), TILE_POINTS):
        chunk = rows[start : start + TILE_POINTS]
        scores = totals[start : start + len(chunk)].reshape(1, len(chunk))
        if not cancelled[0]:
            add_terms(tiles, terms, gather(lifted.points, chunk, like), lifted.degree, scores)


@jit(splice=True)
def _kernel_block(lifted: Lifted, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    if len(lifted.gram) and buffer.itemsize == 4:
        # The views do nothing, but spare compiling a double-precision version that never runs.
        return look_up_block(lifted.gram, rows, buffer.view(np.float32)).view(buffer.dtype)
    centers = gather_centers(lifted.points, rows, padded(len(rows)), buffer)[0]
    return kernel_values(centers, gather(lifted.points, rows, buffer), lifted.degree, buffer)


@jit
def _choose_working_set(lifted: Lifted, active: Samples, limits: Limits) -> np.ndarray:
    """Choose the free samples and the worst violators, with the worst pair always among them."""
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
    # With every free sample inside the block, its steps hardly disturb the samples outside.
    if n_free <= limits.max_block * 3 // 4:
        for i in range(len(coef)):
            if lower[i] < coef[i] < upper[i]:
                priorities[i] = 1e38
    priorities[highest] = priorities[lowest] = np.inf
    n_others = 24 + min(0.7 * n_violators + 0.2 * n_free, 128 + n_free)
    size = padded(n_free + int(n_others))
    # One block of all samples saves many smaller ones: the more so, the dearer a kernel value.
    depth = 0 if len(lifted.gram) else lifted.points.shape[1]
    if len(coef) < (1.3 + depth / 100) * size:
        size = len(coef)
    return top_positions(priorities, min(size, limits.max_block))


@jit(splice=True)
def optimize(
    lifted: Lifted, active: Samples, limits: Limits, max_steps: int, like: np.ndarray
) -> Progress:
    """Improve `active` in place, in the precision of `like`, until its gap is below `tol`."""
    rows, coef, lower, upper, residuals = active
    single = like.itemsize == 4
    least_fragility, largest_size = np.inf, 0.0
    for row in rows:
        least_fragility = min(least_fragility, lifted.fragility[row])
        largest_size = max(largest_size, lifted.sizes[row])
    if single and largest_size > LARGEST_SINGLE_SIZE:
        return Progress(IMPRECISE, 0, 0.0, 0.0)
    # Where they are most of a small matrix, the samples work on it in place. Of a sample
    # that is repeated only one copy can; should the other matter, double precision takes over.
    is_in_place = single and 0 < len(lifted.gram) <= min(SMALL_GRAM, 2 * len(rows))
    buffer = like[:0]
    n_steps, bias, churn = 0, 0.0, 0.0
    while True:
        gap, shift = gap_and_bias(coef, lower, upper, residuals)
        bias += shift
        for i in range(len(rows)):
            residuals[i] -= shift
        noise = SINGLE_ROUNDING * np.sqrt(churn) if single else 0.0
        if noise * least_fragility > 2 * limits.error:
            return Progress(IMPRECISE, n_steps, bias, noise)
        if gap < limits.tol:
            return Progress(CONVERGED, n_steps, bias, noise)
        if n_steps >= max_steps or limits.cancelled[0]:
            return Progress(STOPPED, n_steps, bias, noise)

        chosen = _first(len(rows)) if is_in_place else _choose_working_set(lifted, active, limits)
        work, size = take(active, chosen), len(chosen)
        is_whole = size == len(rows)
        if is_in_place:
            block, slots = lifted.gram.view(like.dtype), rows
        else:
            if len(buffer) < padded(size) ** 2:
                buffer = aligned_empty(padded(size) ** 2, like)
            block, slots = _kernel_block(lifted, work.rows, buffer), _first(size)
        # Solving a part much further than the whole is wasted when the other samples join in.
        tol = 0.9 * limits.tol if is_whole else max(0.5 * limits.tol, 0.2 * gap)
        allowed = min(max_steps - n_steps, max(30 * size, 3 * len(rows)))
        taken = minimize_on_block(
            block, slots, work.coef, work.lower, work.upper, work.residuals, tol, allowed
        )
        if not taken:  # The tolerance is finer than this precision can tell.
            return Progress(IMPRECISE if single else STOPPED, n_steps, bias, noise)
        n_steps += taken

        changes = work.coef
        for k, i in enumerate(chosen):
            changes[k], coef[i] = changes[k] - coef[i], changes[k]
            churn += (changes[k] * lifted.sizes[rows[i]]) ** 2
        if is_whole and not is_in_place:
            subtract_rows(block, changes, residuals)
        else:
            moved, changes = nonzero_terms(work.rows, changes)
            subtract_sum(lifted, moved, changes, rows, residuals, like, limits.cancelled)
