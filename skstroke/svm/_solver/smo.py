"""Sequential minimal optimisation (SMO) on a dense block of the kernel matrix.

Each signed coefficient lies between `lower` and `upper`, which are 0 and C in the positive class,
and -C and 0 in the negative one. Labels then drop out of Fan, Chen and Lin's (2005) formulas:

- A sample's *residual*, `y - f(x)`, is their `-y * gradient`, less the bias.
- Their `I_up` holds the samples whose coefficient can rise, and `I_low` those where it can fall.
- The *gap* is their `m - M`: the highest residual in `I_up` minus the lowest in `I_low`. libsvm's
  stopping rule is that the gap is below the tolerance.
"""

import numpy as np

from skstroke._utils.jit import jit
from skstroke.svm._solver.kernel import aligned_empty

# A search for the largest float does not vectorise, but one for the largest integer does. So
# candidates are ranked by the bits of a positive float32, with their position in the low bits.
_POSITION_BITS = 13
MAX_BLOCK = 1 << _POSITION_BITS
_POSITION_MASK = MAX_BLOCK - 1
_LEAST_CURVATURE = 1e-12  # The paper's tau, for kernels that are not positive definite.
# Going past each pair's optimum zigzags less. That saves a tenth of the steps, and a third on the
# hard problems that need more steps than they have samples, which go further.
_OVERSHOOT, _LATE_OVERSHOOT = 1.15, 1.5
# A step this close to a bound is taken to reach it. Otherwise rounding could leave a coefficient
# just inside, where it would count as free and might alone decide the bias.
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
    """Return the gap, and what to add to the bias.

    As in libsvm, that is the mean residual of the free samples, which are strictly between their
    bounds, or without any the middle of the gap.
    """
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

    Pairs are chosen by WSS 3 of Fan, Chen and Lin: `i` has the highest residual in `I_up`, and `j`
    is the sample of `I_low` with the largest `b**2 / a`, where `b = residual[i] - residual[j] > 0`
    and `a = K(i, i) + K(j, j) - 2 * K(i, j)`. The best step is then `b / a`, clipped to the bounds.

    Sample `s` has row and column `slots[s]` of `block`. Any other rows take no part. `residuals` is
    left as it was.
    """
    real = block.dtype.type
    size = len(block)
    memory, samples = aligned_empty(4 * size, block[0]), np.empty(size, np.int64)
    residual, diagonal = memory[:size], memory[size : 2 * size]
    # Barriers are 0 for the samples in I_up (or I_low) and infinite for the others. Subtracting
    # one excludes a sample without a branch, so that the loops vectorise.
    rise_barrier, fall_barrier = memory[2 * size : 3 * size], memory[3 * size :]
    for k in range(size):
        residual[k], diagonal[k], rise_barrier[k], fall_barrier[k] = 0, block[k, k], np.inf, np.inf
    for s, k in enumerate(slots):
        samples[k], residual[k] = s, residuals[s]
        rise_barrier[k] = 0 if coef[s] < upper[s] else np.inf
        fall_barrier[k] = 0 if coef[s] > lower[s] else np.inf
    i, highest = -1, -np.inf
    for k in slots:
        if residual[k] - rise_barrier[k] > highest:
            i, highest = k, residual[k]
    if i < 0:
        return 0

    for n_steps in range(max_steps):
        row_i, top, own = block[i], residual[i], diagonal[i]
        widest = best = np.int32(0)
        for k in range(size):
            excess = max(top - residual[k] - fall_barrier[k], real(0))
            curvature = max(own + diagonal[k] - row_i[k] - row_i[k], real(_LEAST_CURVATURE))
            widest = max(widest, _bits(excess))
            best = max(best, _ranked(_bits(excess * excess / curvature), k))
        gap = np.int32(widest).view(np.float32)
        j = int(best & _POSITION_MASK)
        if gap < tol or best < MAX_BLOCK:  # In the second case, no pair gains anything.
            return n_steps

        row_j = block[j]
        a = np.float64(own) + diagonal[j] - 2.0 * row_i[j]
        s, t = samples[i], samples[j]
        room_i, room_j = upper[s] - coef[s], coef[t] - lower[t]
        overshoot = _OVERSHOOT if n_steps < size else _LATE_OVERSHOOT
        step = min(overshoot * (top - residual[j]) / max(a, _LEAST_CURVATURE), room_i, room_j)
        coef[s] = upper[s] if step >= _REACHED * room_i else coef[s] + step
        coef[t] = lower[t] if step >= _REACHED * room_j else coef[t] - step
        rise_barrier[i], fall_barrier[i] = 0 if coef[s] < upper[s] else np.inf, 0
        rise_barrier[j], fall_barrier[j] = 0, 0 if coef[t] > lower[t] else np.inf

        # Update the residuals and find the next i. Ranking needs positive values and keeps only
        # their leading bits, so they are measured from a floor just below the residuals of I_low.
        floor, change = real(top - gap - gap), real(step)
        best = np.int32(0)
        for k in range(size):
            residual[k] -= change * (row_i[k] - row_j[k])
            best = max(best, _ranked(_bits(residual[k] - floor - rise_barrier[k]), k))
        i = int(best & _POSITION_MASK) if best >= MAX_BLOCK else j
    return max_steps


@jit(vectorize=True)
def subtract_rows(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    """Subtract `weights @ matrix[rows]` from `totals`, which may cover just the first columns."""
    real, n_grouped = matrix.dtype.type, len(weights) // 4 * 4
    for k in range(0, n_grouped, 4):  # Loading and storing a total costs more than a term.
        a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        of_a, of_b = real(weights[k]), real(weights[k + 1])
        of_c, of_d = real(weights[k + 2]), real(weights[k + 3])
        for i in range(len(totals)):
            totals[i] -= (of_a * matrix[a, i] + of_b * matrix[b, i]) + (
                of_c * matrix[c, i] + of_d * matrix[d, i]
            )
    for k in range(n_grouped, len(weights)):
        a, weight = rows[k], weights[k]
        for i in range(len(totals)):
            totals[i] -= weight * matrix[a, i]
