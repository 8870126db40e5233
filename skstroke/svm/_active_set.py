"""One task optimised over a set of its samples, a block of the kernel matrix at a time."""

from typing import NamedTuple

import numpy as np

from skstroke._jit import jit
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
from skstroke.svm._ranking import top_positions
from skstroke.svm._smo import gap_and_bias, minimize_on_block, subtract_rows
from skstroke.svm._terms import TILE_POINTS, Terms, add_terms, arrange_terms

CONVERGED, IMPRECISE, STOPPED = range(3)


class Limits(NamedTuple):
    """When to stop, and how much memory to use on the way."""

    tol: float
    max_steps: int
    max_block: int
    cancelled: np.ndarray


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
def negated_terms(rows: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, Terms]:
    """Return the centres and terms that subtract one weighted sum of kernel values."""
    span, places = np.zeros(2, np.int64), np.empty(len(rows), np.int64)
    span[1] = len(rows)
    for i in range(len(rows)):
        places[i] = i
    centers, terms = arrange_terms(span, places, coefs, span[:1], len(rows))
    for i in range(len(centers)):
        centers[i], terms.coefs[i] = rows[centers[i]], -terms.coefs[i]
    return centers, terms


@jit
def add_sum(
    lifted: Lifted,
    centers: np.ndarray,
    terms: Terms,
    points: np.ndarray,
    totals: np.ndarray,
    cancelled: np.ndarray,
) -> None:
    """Add the sum of one task's `terms` at each of the gathered `points` to `totals`."""
    if not len(totals):
        return
    tiles = gather_centers(lifted.points, centers, terms.tile_width, points[0])
    for start in range(0, len(totals), 2 * TILE_POINTS):
        stop = min(start + 2 * TILE_POINTS, len(totals))
        scores = totals[start:stop].reshape(1, stop - start)
        if not cancelled[0]:
            add_terms(tiles, terms, points[start : padded(stop)], lifted.degree, scores)


@jit
def _choose_working_set(active: Samples, limits: Limits) -> np.ndarray:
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
    n_others = 64 + min(1.5 * n_violators + 0.2 * n_free, 128 + n_free)
    size = padded(n_free + int(n_others))
    if len(coef) < 1.3 * size:  # Taking the few others too saves a separate update of them.
        size = len(coef)
    return top_positions(priorities, min(size, limits.max_block))


@jit
def optimize(
    lifted: Lifted, active: Samples, limits: Limits, max_steps: int, like: np.ndarray
) -> tuple[int, int, float, float]:
    """Improve `active` in place, in the precision of `like`, until its gap is below `tol`.

    Returns the outcome, the number of steps, what was moved from the residuals to the intercept,
    and the rounding error that a residual has gathered for each unit of its fragility.
    """
    rows, coef, lower, upper, residuals = active
    single = like.itemsize == 4
    least_fragility, largest_size = np.inf, 0.0
    for row in rows:
        least_fragility = min(least_fragility, lifted.fragility[row])
        largest_size = max(largest_size, lifted.sizes[row])
    if single and largest_size > LARGEST_SINGLE_SIZE:
        return IMPRECISE, 0, 0.0, 0.0
    points, buffer = gather(lifted.points, rows[:0], like), like
    n_steps, bias, churn = 0, 0.0, 0.0
    while True:
        gap, shift = gap_and_bias(coef, lower, upper, residuals)
        bias += shift
        for i in range(len(rows)):
            residuals[i] -= shift
        noise = SINGLE_ROUNDING * np.sqrt(churn) if single else 0.0
        if noise * least_fragility > limits.tol:
            return IMPRECISE, n_steps, bias, noise
        if gap < limits.tol:
            return CONVERGED, n_steps, bias, noise
        if n_steps >= max_steps or limits.cancelled[0]:
            return STOPPED, n_steps, bias, noise

        chosen = _choose_working_set(active, limits)
        work, size = take(active, chosen), len(chosen)
        is_whole = size == len(rows)
        if len(buffer) < padded(size) ** 2:
            buffer = aligned_empty(padded(size) ** 2, like)
        centers = gather_centers(lifted.points, work.rows, padded(size), like)[0]
        block = kernel_values(
            centers, gather(lifted.points, work.rows, like), lifted.degree, buffer
        )
        # Solving a part much further than the whole is wasted when the other samples join in.
        tol = 0.9 * limits.tol if is_whole else max(0.5 * limits.tol, 0.1 * gap)
        allowed = min(max_steps - n_steps, max(30 * size, 3 * len(rows)))
        taken = minimize_on_block(
            block, work.coef, work.lower, work.upper, work.residuals, tol, allowed
        )
        if not taken:  # The tolerance is finer than this precision can tell.
            return IMPRECISE if single else STOPPED, n_steps, bias, noise
        n_steps += taken

        changes = work.coef
        for k, i in enumerate(chosen):
            changes[k], coef[i] = changes[k] - coef[i], changes[k]
            churn += (changes[k] * lifted.sizes[rows[i]]) ** 2
        if is_whole:
            subtract_rows(block, changes, residuals)
        else:
            if not len(points):
                points = gather(lifted.points, rows, like)
            moved, terms = negated_terms(work.rows, changes)
            add_sum(lifted, moved, terms, points, residuals, limits.cancelled)
