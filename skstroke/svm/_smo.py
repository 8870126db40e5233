"""Sequential minimal optimisation on a dense block of the kernel matrix.

The dual is written in signed coefficients, `coef = y * alpha`, each between `lower` and `upper`
and with a constant sum. Its gradient is the *residual* `y - f(x)`. At the optimum, no sample
that can rise has a larger residual than one that can fall; libsvm stops when the largest such
excess, the *gap*, is below the tolerance. Pairs are chosen by the second-order rule of Fan, Chen
and Lin (2005).
"""

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._kernel import aligned_empty

# A search for the largest float does not vectorise, but one for the largest integer does. So
# candidates are ranked by the bits of a positive float32, with their position in the low bits.
_POSITION_BITS = 13
MAX_BLOCK = 1 << _POSITION_BITS
_POSITION_MASK = MAX_BLOCK - 1
_LEAST_CURVATURE = 1e-12
# Going a little past each pair's optimum zigzags less, and saves about a tenth of the steps.
_OVERSHOOT = 1.15
# Two samples often reach their bounds together. One that rounding left a hair inside would count
# as free, and could alone decide the intercept.
_REACHED = 1 - 1e-8


@jit(inline=True)
def _bits(value: float) -> np.int32:
    return np.float32(value).view(np.int32)


@jit(inline=True)
def _ranked(bits: np.int32, position: int) -> np.int32:
    return np.int32((bits & ~_POSITION_MASK) | position)


@jit
def gap_and_bias(
    coef: np.ndarray, lower: np.ndarray, upper: np.ndarray, residuals: np.ndarray
) -> tuple[float, float]:
    """Return how far the samples are from optimal, and what to add to the intercept."""
    highest, lowest = -np.inf, np.inf
    free_total, n_free = 0.0, 0
    for i in range(len(coef)):
        can_rise, can_fall, residual = coef[i] < upper[i], coef[i] > lower[i], residuals[i]
        highest = max(highest, residual if can_rise else -np.inf)
        lowest = min(lowest, residual if can_fall else np.inf)
        free_total += residual if can_rise & can_fall else 0.0
        n_free += can_rise & can_fall
    return highest - lowest, free_total / n_free if n_free else (highest + lowest) / 2


@jit(vectorize=True)
def minimize_on_block(
    block: np.ndarray,
    slots: np.ndarray,
    coef: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    residuals: np.ndarray,
    tol: float,
    max_steps: int,
) -> int:
    """Improve `coef` in place until the gap is below `tol`, and return the number of steps.

    Sample `s` has row and column `slots[s]` of `block`, which may have others too. `residuals` is
    left as it was.
    """
    real = block.dtype.type
    size = len(block)
    memory, samples = aligned_empty(4 * size, block[0]), np.empty(size, np.int64)
    gradient, diagonal = memory[:size], memory[size : 2 * size]
    # Zero where the move is allowed and infinite where it is not: adding beats branching.
    rise_barrier, fall_barrier = memory[2 * size : 3 * size], memory[3 * size :]
    for k in range(size):
        gradient[k], diagonal[k], rise_barrier[k], fall_barrier[k] = 0, block[k, k], np.inf, np.inf
    for s, k in enumerate(slots):
        samples[k], gradient[k] = s, residuals[s]
        rise_barrier[k] = 0 if coef[s] < upper[s] else np.inf
        fall_barrier[k] = 0 if coef[s] > lower[s] else np.inf
    i, highest = -1, -np.inf
    for k in slots:
        if gradient[k] - rise_barrier[k] > highest:
            i, highest = k, gradient[k]
    if i < 0:
        return 0

    for n_steps in range(max_steps):
        row_i, top, own = block[i], gradient[i], diagonal[i]
        widest = best = np.int32(0)
        for k in range(size):
            excess = max(top - gradient[k] - fall_barrier[k], real(0))
            curvature = max(own + diagonal[k] - row_i[k] - row_i[k], real(_LEAST_CURVATURE))
            widest = max(widest, _bits(excess))
            best = max(best, _ranked(_bits(excess * excess / curvature), k))
        gap = np.int32(widest).view(np.float32)
        j = int(best & _POSITION_MASK)
        if gap < tol or best < MAX_BLOCK:
            return n_steps

        row_j = block[j]
        bend = np.float64(own) + diagonal[j] - 2.0 * row_i[j]
        s, t = samples[i], samples[j]
        room_i, room_j = upper[s] - coef[s], coef[t] - lower[t]
        step = min(_OVERSHOOT * (top - gradient[j]) / max(bend, _LEAST_CURVATURE), room_i, room_j)
        coef[s] = upper[s] if step >= _REACHED * room_i else coef[s] + step
        coef[t] = lower[t] if step >= _REACHED * room_j else coef[t] - step
        rise_barrier[i], fall_barrier[i] = 0 if coef[s] < upper[s] else np.inf, 0
        rise_barrier[j], fall_barrier[j] = 0, 0 if coef[t] > lower[t] else np.inf

        # Measured from below the lowest residual, the ranking is as fine as the gap is small.
        floor, change = real(top - gap - gap), real(step)
        best = np.int32(0)
        for k in range(size):
            gradient[k] -= change * (row_i[k] - row_j[k])
            best = max(best, _ranked(_bits(gradient[k] - floor - rise_barrier[k]), k))
        i = int(best & _POSITION_MASK) if best >= MAX_BLOCK else j
    return max_steps


@jit
def subtract_rows(block: np.ndarray, weights: np.ndarray, residuals: np.ndarray) -> None:
    """Subtract `weights @ block` from `residuals`, in double precision."""
    for k in range(len(weights)):
        weight, values = weights[k], block[k]
        if weight != 0:
            for i in range(len(residuals)):
                residuals[i] -= weight * values[i]
