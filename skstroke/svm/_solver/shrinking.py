"""Shrinking: one task, optimised on an active set and then checked on its other samples.

The *active set* holds the support vectors, the violators and the samples nearest to the margin. The
others are shrunk, and their gradients go out of date. But if the weight vector moves by `d` in
feature space, Cauchy-Schwarz bounds how far each can fall:

    new gradient >= old gradient - |d| * sqrt(K(x, x)) - |change of bias|

A sample whose bound is not negative cannot be a violator. The rest are *suspects*, whose gradients
must be computed again. A task is optimal once its active set has converged and no suspect is left.
"""

from typing import Any, NamedTuple

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._solver.kernel import SINGLE_ROUNDING, KernelData
from skstroke.svm._solver.ranking import top_positions
from skstroke.svm._solver.state import (
    GAVE_UP,
    OPTIMAL,
    UNCHECKED,
    DualState,
    Members,
    load_members,
    store_members,
)
from skstroke.svm._solver.sums import single_precision_limit
from skstroke.svm._solver.working_set import (
    IMPRECISE,
    STOPPED,
    Limits,
    Progress,
    Subproblem,
    empty_subproblem,
    nonzero_terms,
    optimize,
    subtract_sum,
)

# A task that has optimised this many active sets is probably held up by rounding errors, and so
# goes on in double precision.
_MAX_SINGLE_ROUNDS = 12
_REFUSED = -1  # In place of a status: the task needs double precision, which was not allowed.


class UnshrinkPolicy(NamedTuple):
    """How a task checks its shrunk samples.

    `gradient_is_current` tells whether the stored gradients belong to the stored coefficients. If
    not, they serve only to choose the first active set.

    The task recomputes all its suspects if that costs at most `recheck_share` of recomputing every
    gradient. Otherwise it recomputes the likeliest, up to `probe_share` of its samples and only
    once, and leaves the rest to a scan.
    """

    gradient_is_current: bool
    recheck_share: float
    probe_share: float


class GradientBounds(NamedTuple):
    """Whether each stored gradient is current, and a lower bound on the true one."""

    is_current: np.ndarray
    at_least: np.ndarray


class Checkpoint(NamedTuple):
    """An earlier state of a task, in which every gradient was current."""

    coef: np.ndarray
    gradient: np.ndarray
    bias: float


@jit(splice=True)
def _reconstruct_gradient(
    data: KernelData,
    members: Members,
    positions: np.ndarray,
    bias: float,
    checkpoint: Checkpoint,
    limits: Limits,
    double: np.ndarray | None,
) -> bool:
    """Compute the gradient at `positions`, each in the precision that it needs, if that is allowed.

    It is the gradient at `checkpoint` plus `y * (change of coef @ K + change of bias)`. An empty
    checkpoint stands for zero coefficients, where every gradient is -1.
    """
    size, is_relative = len(members.rows), len(checkpoint.coef) > 0
    changes = np.empty(size)
    for i in range(size):
        changes[i] = members.coef[i] - (checkpoint.coef[i] if is_relative else 0.0)
    centers, coefs = nonzero_terms(members.rows, changes)
    span = np.empty(2, np.int64)
    span[0], span[1] = 0, len(centers)
    limit = single_precision_limit(data, span, centers, coefs, limits.error)
    # Samples for single precision fill the arrays from the front, and the others from the back.
    order, rows = np.empty(len(positions), np.int64), np.empty(len(positions), np.int64)
    split, back = 0, len(positions)
    for i in positions:
        needs_double = data.error_scales[members.rows[i]] > limit
        back -= needs_double
        place = back if needs_double else split
        order[place], rows[place] = i, members.rows[i]
        split += not needs_double
    totals = np.zeros(len(positions))
    subtract_sum(
        data, centers, coefs, rows[:split], totals[:split], members.gradient, limits.cancelled
    )
    if double is not None:
        subtract_sum(data, centers, coefs, rows[split:], totals[split:], double, limits.cancelled)
    elif split < len(rows):
        return False
    for k in range(len(order)):
        i = order[k]
        gain = np.sign(members.bounds[i]) * (bias - checkpoint.bias - totals[k])
        members.gradient[i] = gain + (checkpoint.gradient[i] if is_relative else -1.0)
    return True


@jit(inline=True)
def _priority(coef: float, gradient: np.float32, norm: float) -> np.float32:
    """Rank support vectors first, and others by how little `|d|` would make them violators."""
    nearness = -gradient / np.float32(norm + 1e-30)
    return np.float32(np.inf) if coef != 0 else nearness


@jit
def _choose_active_set(members: Members, eligible: np.ndarray) -> np.ndarray:
    """Return the positions of the support vectors and of the `eligible` samples that rank next."""
    priorities = np.empty(len(eligible), np.float32)
    n_support = n_violators = 0
    for i in range(len(eligible)):
        is_support = members.coef[i] != 0
        priority = _priority(members.coef[i], members.gradient[i], members.norms[i])
        priorities[i] = priority if eligible[i] | is_support else np.float32(-np.inf)
        n_support += is_support
        n_violators += priorities[i] > 0
    # `n_violators` includes the support vectors. The 4% makes up for `top_positions` returning up
    # to 3% too few, and the rest is room for samples near the margin.
    return top_positions(priorities, int(1.04 * n_violators + 16 + 0.3 * n_support))


@jit
def _activate(members: Members, positions: np.ndarray) -> Subproblem:
    """Copy the members at `positions`, in the form that SMO takes."""
    active = empty_subproblem(len(positions))
    for k, i in enumerate(positions):
        bound = members.bounds[i]
        active.rows[k], active.coef[k] = members.rows[i], members.coef[i]
        active.lower[k], active.upper[k] = min(bound, 0.0), max(bound, 0.0)
        active.residuals[k] = -np.sign(bound) * members.gradient[i]
    return active


@jit
def _store(
    data: KernelData,
    members: Members,
    known: GradientBounds,
    positions: np.ndarray,
    active: Subproblem,
    progress: Progress,
    max_error: float,
) -> None:
    """Write back the optimised active set, and lower the bounds of the shrunk samples."""
    is_current, at_least = known
    _, norms, bounds, coefs, gradients = members
    rows, new_coefs, _, _, residuals = active
    # |d|**2 = change @ K @ change, and K @ change is how far the residuals fell. Their shift by the
    # bias drops out, since the changes add up to zero.
    square = square_error = 0.0
    for k in range(len(positions)):
        i, scale = np.uint64(positions[k]), data.error_scales[np.uint64(rows[k])]
        change = new_coefs[k] - coefs[i]
        square += change * ((-gradients[i] if bounds[i] > 0 else gradients[i]) - residuals[k])
        square_error += abs(change) * progress.rounding * scale
    distance = np.sqrt(abs(square) + square_error)
    for member in range(len(is_current)):
        at_least[member] -= distance * norms[member] + abs(progress.shift)
        is_current[member] = False
    for k in range(len(positions)):
        i, scale = np.uint64(positions[k]), data.error_scales[np.uint64(rows[k])]
        gradient = -residuals[k] if bounds[i] > 0 else residuals[k]
        # The old gradient was rounded to float32, which matters if it was far larger than now.
        error = SINGLE_ROUNDING * abs(gradient - gradients[i]) + progress.rounding * scale
        is_current[i] = is_precise = (progress.outcome != IMPRECISE) & (error <= max_error)
        coefs[i], gradients[i] = new_coefs[k], gradient
        at_least[i] = gradient if is_precise & (new_coefs[k] == 0) else -np.inf


@jit
def _rank_suspects(members: Members, known: GradientBounds) -> tuple[np.ndarray, int]:
    """Return a priority for each suspect and -inf for the others, and the number of suspects."""
    suspects, n_suspects = np.empty(len(members.rows), np.float32), 0
    for i in range(len(suspects)):
        is_suspect = (known.at_least[i] < 0) & ~known.is_current[i]
        priority = _priority(members.coef[i], members.gradient[i], members.norms[i])
        suspects[i] = priority if is_suspect else np.float32(-np.inf)
        n_suspects += is_suspect
    return suspects, n_suspects


@jit(splice=True)
def _advance_task(
    data: KernelData,
    members: Members,
    record: Any,
    limits: Limits,
    policy: UnshrinkPolicy,
    double: np.ndarray | None,
) -> int:
    """Optimise a task in place, and return its status."""
    size, gradient = len(members.rows), members.gradient
    known = GradientBounds(np.empty(size, np.bool_), np.empty(size, np.float32))
    zero = Checkpoint(members.coef[:0], gradient[:0], 0.0)
    start = Checkpoint(np.empty(size), np.empty(size, np.float32), record.bias)
    largest = np.float32(0)
    for i in range(size):
        known.is_current[i] = True
        known.at_least[i] = gradient[i] if policy.gradient_is_current else -np.inf
        start.coef[i], start.gradient[i] = members.coef[i], gradient[i]
        largest = max(largest, abs(gradient[i]))
    # Gradients can be updated from the start only if rounding them to float32 lost little.
    start_is_exact = policy.gradient_is_current and 4 * largest * SINGLE_ROUNDING < limits.error
    positions = _choose_active_set(members, known.is_current)
    # Each round recomputes some gradients, optimises an active set, and picks what to recheck next.
    rechecked, checkpoint = positions[:0] if policy.gradient_is_current else positions, zero
    n_rounds, n_probes = 0, int(size * policy.probe_share)
    while True:
        if len(rechecked) and not _reconstruct_gradient(
            data, members, rechecked, record.bias, checkpoint, limits, double
        ):
            return _REFUSED
        for i in rechecked:
            known.is_current[i], known.at_least[i] = True, gradient[i]
        if n_rounds:
            positions = _choose_active_set(members, known.is_current)
        active, allowed = _activate(members, positions), limits.max_steps - record.n_steps
        if not record.needs_double:  # The last argument only lends its dtype.
            progress = optimize(data, active, limits, allowed, gradient)
        elif double is not None:
            progress = optimize(data, active, limits, allowed, double)
        else:
            return _REFUSED
        _store(data, members, known, positions, active, progress, limits.error)
        n_rounds += 1
        record.bias += progress.shift
        record.n_steps += progress.n_steps
        record.needs_double |= progress.outcome == IMPRECISE or n_rounds >= _MAX_SINGLE_ROUNDS
        if progress.outcome == STOPPED or limits.cancelled[0]:
            return GAVE_UP

        suspects, n_suspects = _rank_suspects(members, known)
        if not n_suspects:
            return OPTIMAL
        n_support = n_changed = 0
        for i in range(size):
            n_support += members.coef[i] != 0
            n_changed += members.coef[i] != start.coef[i]
        # Coefficients at C tend to stay there, so a sum over the changed ones is often shorter.
        is_relative = start_is_exact and n_changed < n_support and not record.needs_double
        cost = n_suspects * (n_changed if is_relative else n_support)
        if cost <= policy.recheck_share * size * n_support:
            rechecked = top_positions(suspects, size)
        elif progress.outcome == IMPRECISE:
            rechecked = positions
        elif n_probes > 2 * n_support:  # Fewer would not repay another round.
            rechecked, n_probes = top_positions(suspects, n_probes), 0
        else:
            return UNCHECKED
        checkpoint = start if is_relative else zero


@jit
def advance_tasks(
    data: KernelData,
    state: DualState,
    tasks: np.ndarray,
    costs: np.ndarray,
    n_seen: np.ndarray,
    limits: Limits,
    policy: UnshrinkPolicy,
    double: np.ndarray | None,
) -> int:
    """Advance each of `tasks` on the first `n_seen[c]` samples of each class `c`.

    `double` is `DOUBLE` or None. With None, numba leaves out the code for double precision, which
    is seldom needed and slow to compile. The first task that needs it is then left as it was, and
    so are all later ones. Returns the number of tasks before those.
    """
    for position in range(len(tasks)):
        if limits.cancelled[0]:
            break
        task = tasks[position]
        members, record = load_members(state, task, data.norms, costs, n_seen), state.records[task]
        before = record.bias, record.n_steps, record.needs_double
        status = _advance_task(data, members, record, limits, policy, double)
        if status == _REFUSED:
            record.bias, record.n_steps, record.needs_double = before
            return position
        record.status = status
        store_members(state, task, members, n_seen)
    return len(tasks)
