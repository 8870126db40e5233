"""One task taken as far as it can go without another look at all of its samples.

Only an *active set* is optimised: the support vectors, the violators and the samples nearest to
the margin. The others have a *slack*, `y f(x) - 1`, that was positive when it was last computed.
If the weight vector has since moved by `d`, no slack fell by more than `d` times its sample's
length (Cauchy-Schwarz). That clears most samples without any kernel value; the task is optimal
once the doubtful rest have been computed too.
"""

from typing import Any, NamedTuple

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._active_set import (
    IMPRECISE,
    STOPPED,
    Limits,
    Progress,
    Samples,
    nonzero_terms,
    optimize,
    subtract_sum,
)
from skstroke.svm._kernel import SINGLE_ROUNDING, Lifted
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


class Policy(NamedTuple):
    """What a task may take for granted, and how much it does for itself.

    It computes its doubtful samples if that costs at most `recheck_share` of computing all of
    them afresh. If not, it tries only the likeliest violators, `probe_share` of its samples, and
    leaves the rest to a scan that all tasks share.
    """

    slack_is_current: bool
    recheck_share: float
    probe_share: float


class Knowledge(NamedTuple):
    """Whose slack is up to date, and a lower bound on that of the others."""

    is_known: np.ndarray
    least_slack: np.ndarray


class Reference(NamedTuple):
    """A state of a task in which the slack of every sample is known."""

    coef: np.ndarray
    slack: np.ndarray
    bias: float


@jit(splice=True)
def _recompute_slack(
    lifted: Lifted,
    members: Members,
    positions: np.ndarray,
    bias: float,
    reference: Reference,
    limits: Limits,
) -> None:
    """Compute the slack at `positions`, as precisely as each one needs.

    Only what changed since `reference` is summed; an empty one stands for all zeros.
    """
    size, is_relative = len(members.rows), len(reference.coef) > 0
    changes = np.empty(size)
    for i in range(size):
        changes[i] = members.coef[i] - (reference.coef[i] if is_relative else 0.0)
    centers, coefs = nonzero_terms(members.rows, changes)
    span = np.empty(2, np.int64)
    span[0], span[1] = 0, len(centers)
    limit = single_precision_limit(lifted, span, centers, coefs, limits.error)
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
    subtract_sum(
        lifted, centers, coefs, rows[:split], totals[:split], members.slack, limits.cancelled
    )
    subtract_sum(lifted, centers, coefs, rows[split:], totals[split:], totals, limits.cancelled)
    for k in range(len(order)):
        i = order[k]
        gain = np.sign(members.bounds[i]) * (bias - reference.bias - totals[k])
        members.slack[i] = gain + (reference.slack[i] if is_relative else -1.0)


@jit(inline=True)
def _priority(coef: float, slack: np.float32, size: float) -> np.float32:
    """Rank support vectors first, then by how little the weights must move to make a violator."""
    nearness = -slack / np.float32(size + 1e-30)
    return np.float32(np.inf) if coef != 0 else nearness


@jit
def _choose_active(members: Members, eligible: np.ndarray) -> np.ndarray:
    priorities = np.empty(len(eligible), np.float32)
    n_support = n_violators = 0
    for i in range(len(eligible)):
        is_support = members.coef[i] != 0
        priority = _priority(members.coef[i], members.slack[i], members.sizes[i])
        priorities[i] = priority if eligible[i] | is_support else np.float32(-np.inf)
        n_support += is_support
        n_violators += priorities[i] > 0
    # The allowance covers the 3% by which the count may fall short.
    return top_positions(priorities, int(1.04 * n_violators + 16 + 0.3 * n_support))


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
def _store(
    lifted: Lifted,
    members: Members,
    knowledge: Knowledge,
    positions: np.ndarray,
    active: Samples,
    progress: Progress,
    max_error: float,
) -> None:
    """Write back the optimised samples, and update what is known of all."""
    is_known, least_slack = knowledge
    _, sizes, bounds, coefs, slacks = members
    rows, new_coefs, _, _, residuals = active
    square = doubt = 0.0
    for k in range(len(positions)):
        i, fragility = np.uint64(positions[k]), lifted.fragility[np.uint64(rows[k])]
        change = new_coefs[k] - coefs[i]
        square += change * ((-slacks[i] if bounds[i] > 0 else slacks[i]) - residuals[k])
        doubt += abs(change) * progress.noise * fragility
    distance = np.sqrt(abs(square) + doubt)
    for member in range(len(is_known)):
        least_slack[member] -= distance * sizes[member] + abs(progress.shift)
        is_known[member] = False
    for k in range(len(positions)):
        i, fragility = np.uint64(positions[k]), lifted.fragility[np.uint64(rows[k])]
        slack = -residuals[k] if bounds[i] > 0 else residuals[k]
        # Slack is stored in single precision, which tells if it has come a long way.
        error = SINGLE_ROUNDING * abs(slack - slacks[i]) + progress.noise * fragility
        is_known[i] = is_precise = (progress.outcome != IMPRECISE) & (error <= max_error)
        coefs[i], slacks[i] = new_coefs[k], slack
        least_slack[i] = slack if is_precise & (new_coefs[k] == 0) else -np.inf


@jit
def _rank_doubts(members: Members, knowledge: Knowledge) -> tuple[np.ndarray, int]:
    """Return a priority for each sample that may be a violator, and how many there are."""
    doubts, n_doubtful = np.empty(len(members.rows), np.float32), 0
    for i in range(len(doubts)):
        is_doubtful = (knowledge.least_slack[i] < 0) & ~knowledge.is_known[i]
        priority = _priority(members.coef[i], members.slack[i], members.sizes[i])
        doubts[i] = priority if is_doubtful else np.float32(-np.inf)
        n_doubtful += is_doubtful
    return doubts, n_doubtful


@jit(splice=True)
def _advance_task(
    lifted: Lifted, members: Members, record: Any, limits: Limits, policy: Policy
) -> int:
    """Optimise a task in place, and return its status."""
    size, slack = len(members.rows), members.slack
    knowledge = Knowledge(np.empty(size, np.bool_), np.empty(size, np.float32))
    nothing = Reference(members.coef[:0], slack[:0], 0.0)
    start = Reference(np.empty(size), np.empty(size, np.float32), record.bias)
    largest_slack = np.float32(0)
    for i in range(size):
        knowledge.is_known[i] = True
        knowledge.least_slack[i] = slack[i] if policy.slack_is_current else -np.inf
        start.coef[i], start.slack[i] = members.coef[i], slack[i]
        largest_slack = max(largest_slack, abs(slack[i]))
    start_is_exact = policy.slack_is_current and 4 * largest_slack * SINGLE_ROUNDING < limits.error
    positions = _choose_active(members, knowledge.is_known)
    rechecked, reference = positions[:0] if policy.slack_is_current else positions, nothing
    n_rounds, n_probes = 0, int(size * policy.probe_share)
    while True:
        if len(rechecked):
            _recompute_slack(lifted, members, rechecked, record.bias, reference, limits)
        for i in rechecked:
            knowledge.is_known[i], knowledge.least_slack[i] = True, slack[i]
        if n_rounds:
            positions = _choose_active(members, knowledge.is_known)
        active, allowed = _activate(members, positions), limits.max_steps - record.n_steps
        if record.needs_double:
            progress = optimize(lifted, active, limits, allowed, active.coef)
        else:
            progress = optimize(lifted, active, limits, allowed, slack)
        _store(lifted, members, knowledge, positions, active, progress, limits.error)
        n_rounds += 1
        record.bias += progress.shift
        record.n_steps += progress.n_steps
        record.needs_double |= progress.outcome == IMPRECISE or n_rounds >= _MAX_SINGLE_ROUNDS
        if progress.outcome == STOPPED or limits.cancelled[0]:
            return GAVE_UP

        doubts, n_doubtful = _rank_doubts(members, knowledge)
        if not n_doubtful:
            return OPTIMAL
        n_support = n_changed = 0
        for i in range(size):
            n_support += members.coef[i] != 0
            n_changed += members.coef[i] != start.coef[i]
        # Coefficients at their bound tend to stay there, so that changes make the shorter sum.
        is_relative = start_is_exact and n_changed < n_support and not record.needs_double
        cost = n_doubtful * (n_changed if is_relative else n_support)
        if cost <= policy.recheck_share * size * n_support:
            rechecked = top_positions(doubts, size)
        elif progress.outcome == IMPRECISE:
            rechecked = positions
        elif n_probes > 2 * n_support:  # Fewer would not repay another optimisation.
            rechecked, n_probes = top_positions(doubts, n_probes), 0
        else:
            return UNCHECKED
        reference = start if is_relative else nothing


@jit
def advance_tasks(
    lifted: Lifted,
    ledger: Ledger,
    tasks: np.ndarray,
    costs: np.ndarray,
    n_seen: np.ndarray,
    limits: Limits,
    policy: Policy,
) -> None:
    """Advance each of `tasks` on the first `n_seen[c]` samples of each class `c`."""
    for task in tasks:
        members = load_members(ledger, task, lifted.sizes, costs, n_seen)
        record = ledger.records[task]
        record.status = _advance_task(lifted, members, record, limits, policy)
        store_members(ledger, task, members, n_seen)
        if limits.cancelled[0]:
            return
