"""Choosing the highest of many priorities, without sorting them."""

import numpy as np

from skstroke._utils.jit import jit

_INFINITY_BITS = 0x7F800000


@jit
def _float_of_rank(rank: int) -> np.float32:
    """Map consecutive integers to consecutive float32 values."""
    return np.int32(rank if rank >= 0 else rank ^ 0x7FFFFFFF).view(np.float32)


@jit
def top_positions(priorities: np.ndarray, count: int) -> np.ndarray:
    """Return, in rising order, the positions of the highest float32 `priorities`.

    There are at most `count`, and no more than 3% fewer. Priorities of -inf are never chosen. A
    threshold is found by bisection: each trial only counts the values above it, which vectorises.
    """
    low, high = -_INFINITY_BITS - 1, _INFINITY_BITS
    n_ties = count
    if count >= len(priorities):
        high = low + 1
    while high - low > 1:
        middle = (low + high) // 2
        threshold, n_above = _float_of_rank(middle), np.int32(0)
        for i in range(len(priorities)):
            n_above = np.int32(n_above + (priorities[i] > threshold))
        if n_above > count:
            low = middle
        else:
            high, n_ties = middle, count - int(n_above)
            if n_ties <= count // 32:
                break
    threshold = _float_of_rank(high)
    positions = np.empty(count + 1, np.int64)
    n_found = 0
    for i in range(len(priorities)):
        positions[n_found] = i
        n_found += priorities[i] > threshold
        if priorities[i] == threshold and n_ties:
            n_found, n_ties = n_found + 1, n_ties - 1
    return positions[:n_found]
