"""Kernels of the associative memory: descent of V(x) = Σ w (1 − exp(−d(x, memory) / 2σ²)).

`slope` selects the distance d. At 0 it is the squared distance to the memory's plane; otherwise it
is L1, with |u| rounded to ln cosh(slope · u) / slope.
"""

import math

import numpy as np

from skstroke._utils.jit import jit
from skstroke.neighbors._kernels import dot

MAX_STEPS = 200
# The state first falls quickly onto a memory's plane, which takes short steps to follow. It then
# drifts slowly along the plane, where long steps are accurate enough.
_SHORT_STEP, _N_SHORT_STEPS, _LONG_STEP = 0.5, 20, 12.0
_REST = 1e-3  # The state is at rest once its speed falls to this share of its first speed.
_OUT_OF_REACH = 15.0  # A memory that pulls under e⁻¹⁵ times as hard as the strongest is skipped.


@jit(vectorize=True)
def _measure(
    state: np.ndarray, plane: np.ndarray, slope: float, gap: np.ndarray, stiffness: np.ndarray
) -> float:
    """Return d, and write its gradient, up to a constant factor, as `gap` times `stiffness`."""
    for j in range(len(state)):
        gap[j], stiffness[j] = state[j] - plane[0, j], 1.0
    if slope == 0:
        for k in range(1, len(plane)):
            along = dot(gap, plane[k])
            for j in range(len(state)):
                gap[j] -= along * plane[k, j]
        return dot(gap, gap)
    total = 0.0
    for j in range(len(state)):
        u = slope * abs(gap[j])
        if u > 1e-6:
            decay = math.exp(-2 * u)
            total += u + math.log((1 + decay) / 2)
            stiffness[j] = (1 - decay) / ((1 + decay) * u)
    return total / slope


@jit
def l1_distances(states: np.ndarray, planes: np.ndarray, slope: float, out: np.ndarray) -> None:
    """Write d from each state to each memory, where no matrix product gives it."""
    gap, stiffness = np.empty(states.shape[1]), np.empty(states.shape[1])
    for i in range(len(states)):
        for m in range(len(planes)):
            out[i, m] = _measure(states[i], planes[m], slope, gap, stiffness)


@jit(vectorize=True)
def settle(
    states: np.ndarray,
    planes: np.ndarray,
    slope: float,
    rates: np.ndarray,
    log_gains: np.ndarray,
    bounds: np.ndarray,
    reached: np.ndarray,
    path: np.ndarray,
) -> int:
    """Follow dx/dt = −∇V from each state to rest, and note which memory pulls hardest there.

    `rates` is 1 / 2σ² and `log_gains` is ln(w / 2σ²). Far from all memories ∇V underflows, so the
    pulls are divided by their sum, in log space: that changes the speed but not the path. Steps are
    linearly implicit, which keeps V falling however sharp L1's corner is.

    `bounds[i, m]` starts as a lower bound on √d (on d, for L1). By the triangle inequality it falls
    by at most the distance that the state moves, so distant memories need not be measured.

    The last state's path is written to `path`, as far as it has rows, and its length returned.
    """
    n_memories, n_features = len(planes), states.shape[1]
    state, gap, stiffness = np.empty(n_features), np.empty(n_features), np.empty(n_features)
    force, damping = np.empty(n_features), np.empty(n_features)
    step = 0
    for i in range(len(states)):
        for j in range(n_features):
            state[j] = states[i, j]
        moved = first_speed = 0.0
        reached[i] = 0
        for step in range(MAX_STEPS):
            strongest, total, leader = -math.inf, 0.0, reached[i]
            for j in range(n_features):
                force[j] = damping[j] = 0.0
                if step < len(path):
                    path[step, j] = state[j]
            for turn in range(n_memories):
                # The last step's strongest memory comes first, as its pull rules out most others.
                m = (leader + turn) % n_memories
                bounds[i, m] = max(bounds[i, m] - moved, 0.0)
                least = bounds[i, m] if slope else bounds[i, m] * bounds[i, m]
                if log_gains[m] - rates[m] * least < strongest - _OUT_OF_REACH:
                    continue
                distance = _measure(state, planes[m], slope, gap, stiffness)
                bounds[i, m] = distance if slope else math.sqrt(distance)
                log_pull = log_gains[m] - rates[m] * distance
                keep = pull = 1.0
                if log_pull > strongest:
                    keep, strongest, reached[i] = math.exp(strongest - log_pull), log_pull, m
                else:
                    pull = math.exp(log_pull - strongest)
                total = keep * total + pull
                for j in range(n_features):
                    force[j] = keep * force[j] + pull * stiffness[j] * gap[j]
                    damping[j] = keep * damping[j] + pull * stiffness[j]
            moved, length = 0.0, _SHORT_STEP if step < _N_SHORT_STEPS else _LONG_STEP
            for j in range(n_features):
                move = length * force[j] / (total + length * damping[j])
                state[j] -= move
                moved += abs(move) if slope else move * move
            moved = moved if slope else math.sqrt(moved)
            speed = moved * (1 + length) / length
            first_speed = first_speed if step else speed
            if speed <= _REST * first_speed:
                break
    return step + 1
