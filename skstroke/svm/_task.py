"""One task taken as far as it can go without another look at all of its samples.

Only an *active set* is optimised: the support vectors, the violators and the samples nearest to
the margin. The others have a *slack*, `y f(x) - 1`, that was positive when it was last computed.
If the weight vector has since moved by `d`, no slack fell by more than `d` times its sample's
length (Cauchy-Schwarz). That clears most samples without any kernel value; the task is optimal
once the doubtful rest have been computed too.
"""

import numpy as np

from skstroke._jit import jit
from skstroke.svm._active_set import (
    IMPRECISE,
    STOPPED,
    Limits,
    Samples,
    add_sum,
    negated_terms,
    optimize,
)
from skstroke.svm._kernel import Lifted, gather
from skstroke.svm._ledger import (
    GAVE_UP,
    OPTIMAL,
    UNCHECKED,
    Ledger,
    Members,
    load_members,
    store_members,
)
from skstroke.svm._ranking import top_positions
from skstroke.svm._terms import single_precision_limit

# Corrections in single precision shrink quickly or not at all.
_MAX_SINGLE_ROUNDS = 12


@jit
def _recompute_slack(
    lifted: Lifted, members: Members, positions: np.ndarray, bias: float, limits: Limits
) -> None:
    """Compute the slack at `positions` from the coefficients, as precisely as each one needs."""
    support, coefs = np.empty(len(members.rows), np.int64), np.empty(len(members.rows))
    n_support = 0
    for i in range(len(members.rows)):
        support[n_support], coefs[n_support] = members.rows[i], members.coef[i]
        n_support += members.coef[i] != 0
    centers, terms = negated_terms(support[:n_support], coefs[:n_support])
    limit = single_precision_limit(lifted, centers, terms, len(positions[:1]), limits.tol / 2)
    # Sturdy samples fill the arrays from the front and fragile ones from the back.
    order, rows = np.empty(len(positions), np.int64), np.empty(len(positions), np.int64)
    split, back = 0, len(positions)
    for i in positions:
        fragile = lifted.fragility[members.rows[i]] > limit
        back -= fragile
        place = back if fragile else split
        order[place], rows[place] = i, members.rows[i]
        split += not fragile
    totals = np.zeros(len(positions))
    sturdy_points = gather(lifted.points, rows[:split], members.slack)
    add_sum(lifted, centers, terms, sturdy_points, totals[:split], limits.cancelled)
    fragile_points = gather(lifted.points, rows[split:], totals)
    add_sum(lifted, centers, terms, fragile_points, totals[split:], limits.cancelled)
    for k, i in enumerate(order):
        members.slack[i] = np.sign(members.bounds[i]) * (bias - totals[k]) - 1


@jit
def _choose_active(members: Members, eligible: np.ndarray) -> np.ndarray:
    priorities = np.empty(len(eligible), np.float32)
    n_support = n_violators = 0
    for i in range(len(eligible)):
        is_support = members.coef[i] != 0
        nearness = -members.slack[i] if eligible[i] else np.float32(-np.inf)
        priorities[i] = np.float32(np.inf) if is_support else nearness
        n_support += is_support
        n_violators += priorities[i] > 0
    # The allowance covers the 3% by which the count may fall short.
    return top_positions(priorities, int(1.04 * n_violators + 100 + n_support))


@jit
def _activate(members: Members, positions: np.ndarray) -> Samples:
    rows, state = np.empty(len(positions), np.int64), np.empty((4, len(positions)))
    for k, i in enumerate(positions):
        bound = members.bounds[i]
        rows[k], state[0, k] = members.rows[i], members.coef[i]
        state[1, k], state[2, k] = min(bound, 0.0), max(bound, 0.0)
        state[3, k] = -np.sign(bound) * members.slack[i]
    return Samples(rows, state[0], state[1], state[2], state[3])


@jit
def _store(members: Members, positions: np.ndarray, active: Samples) -> float:
    """Write back the optimised samples, and return how far the weight vector moved."""
    square = 0.0
    for k, i in enumerate(positions):
        sign = np.sign(members.bounds[i])
        gain = -sign * members.slack[i] - active.residuals[k]
        square += (active.coef[k] - members.coef[i]) * gain
        members.coef[i], members.slack[i] = active.coef[k], -sign * active.residuals[k]
    return np.sqrt(abs(square))


@jit
def _advance_task(
    lifted: Lifted,
    members: Members,
    record: np.void,
    limits: Limits,
    slack_is_current: bool,
    max_rechecks: int,
    n_guesses: int,
) -> None:
    """Optimise a task in place, and update its `record`.

    Up to `max_rechecks` doubtful samples are computed here. With more, that is left to a pass
    that all tasks share, and only the `n_guesses` likeliest violators are tried.
    """
    size = len(members.rows)
    is_known = np.empty(size, np.bool_)
    least_slack, doubts = np.empty(size, np.float32), np.empty(size, np.float32)
    for i in range(size):
        is_known[i] = True
        least_slack[i] = members.slack[i] if slack_is_current else -np.inf
    positions = _choose_active(members, is_known)
    if not slack_is_current:
        _recompute_slack(lifted, members, positions, record.bias, limits)

    n_rounds = 0
    while True:
        active, allowed = _activate(members, positions), limits.max_steps - record.n_steps
        n_rounds += 1
        if record.needs_double:
            outcome, n_steps, shift, noise = optimize(lifted, active, limits, allowed, active.coef)
        else:
            outcome, n_steps, shift, noise = optimize(lifted, active, limits, allowed, doubts)
        distance = _store(members, positions, active) if n_steps else 0.0
        record.bias += shift
        record.n_steps += n_steps
        record.needs_double |= outcome == IMPRECISE or n_rounds >= _MAX_SINGLE_ROUNDS
        if outcome == STOPPED or limits.cancelled[0]:
            record.status = GAVE_UP
            return

        distance += noise
        for i in range(size):
            least_slack[i] -= distance * lifted.sizes[members.rows[i]] + abs(shift)
            is_known[i] = False
        for k, i in enumerate(positions):
            members.slack[i] = -np.sign(members.bounds[i]) * active.residuals[k]
            is_known[i] = (
                outcome != IMPRECISE and noise * lifted.fragility[active.rows[k]] <= limits.tol / 2
            )
            least_slack[i] = members.slack[i] if is_known[i] and not active.coef[k] else -np.inf
        n_doubtful = 0
        for i in range(size):
            is_doubtful = (least_slack[i] < 0) & ~is_known[i]
            nearness = np.float32(np.inf) if members.coef[i] else -members.slack[i]
            doubts[i] = nearness if is_doubtful else np.float32(-np.inf)
            n_doubtful += is_doubtful
        if not n_doubtful:
            record.status = OPTIMAL
            return
        if n_doubtful <= max_rechecks:
            rechecked = top_positions(doubts, size)
        elif outcome == IMPRECISE:
            rechecked = positions
        elif n_guesses:
            rechecked, n_guesses = top_positions(doubts, n_guesses), 0
        else:
            record.status = UNCHECKED
            return
        _recompute_slack(lifted, members, rechecked, record.bias, limits)
        for i in rechecked:
            is_known[i], least_slack[i] = True, members.slack[i]
        positions = _choose_active(members, is_known)
        for i in range(size):
            if members.coef[i] and not is_known[i]:  # Fragile, and no room was left to recheck it.
                record.status = UNCHECKED
                return


@jit
def advance_tasks(
    lifted: Lifted,
    ledger: Ledger,
    tasks: np.ndarray,
    costs: np.ndarray,
    n_seen: np.ndarray,
    limits: Limits,
    slack_is_current: bool,
    recheck_share: float,
    guess_share: float,
) -> None:
    """Advance each of `tasks` on the first `n_seen[c]` samples of each class `c`."""
    for task in tasks:
        members, record = load_members(ledger, task, costs, n_seen), ledger.records[task]
        size = len(members.rows)
        max_rechecks, n_guesses = int(size * recheck_share), int(size * guess_share)
        _advance_task(lifted, members, record, limits, slack_is_current, max_rechecks, n_guesses)
        store_members(ledger, task, members, n_seen)
        if limits.cancelled[0]:
            return
