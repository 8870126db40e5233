"""Optimising an active set whose kernel matrix is at hand, one working set at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skstroke.svm._solver.blocks import take_block
from skstroke.svm._solver.smo import MAX_BLOCK, gap_and_bias, minimize_on_block, subtract_rows

_LEAST_BLOCK = 128
_MOST_SWEEPS = 20  # SMO returns after this many steps for each sample, and so hears Ctrl-C.
# Copying a value of the matrix, and ranking a sample, take as long as this many reads by SMO.
_COPY_COST, _RANK_COST = 1, 60
_NEWTON_AFTER = 15  # Steps for each sample of a working set.
# What a read by SMO and a call from Python cost, in multiplications of a linear solver.
_READ_COST, _CALL_COST = 20, 1_000_000


class Variables(NamedTuple):
    """Some samples of a task, in the terms of `smo`."""

    coef: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    residuals: np.ndarray

    def take(self, positions: np.ndarray | slice) -> "Variables":
        """Return the samples at `positions`."""
        return Variables(*(array[positions] for array in self))

    def is_free(self) -> np.ndarray:
        """Tell which coefficients are strictly between their bounds."""
        return (self.lower < self.coef) & (self.coef < self.upper)

    def violations(self, bias: float) -> tuple[np.ndarray, np.ndarray]:
        """Return how much each coefficient wants to rise and to fall, or -inf if it cannot."""
        excess = self.residuals - bias
        rise = np.where(self.coef < self.upper, excess, -np.inf)
        return rise, np.where(self.coef > self.lower, -excess, -np.inf)

    def rank(self, bias: float, most: int) -> tuple[np.ndarray, int, int]:
        """Return priorities for a set of at most `most`, and the numbers of free and of violators.

        The maximal violating pair comes first, which guarantees progress. The free samples follow
        if they leave room, since any step without them would upset them all.
        """
        (rise, fall), is_free = self.violations(bias), self.is_free()
        priorities, n_free = np.maximum(rise, fall), int(np.count_nonzero(is_free))
        n_violators = int(np.count_nonzero((priorities > 0) & ~is_free))
        if n_free <= 0.9 * most:
            priorities[is_free] = np.finfo(np.float64).max
        else:  # The coefficients' sum is fixed, so as many must want to fall as to rise.
            half = most // 2
            priorities = np.maximum(*(it - np.partition(it, -half)[-half] for it in (rise, fall)))
        priorities[rise.argmax()] = priorities[fall.argmax()] = np.inf
        return priorities, n_free, n_violators


def highest(priorities: np.ndarray, count: int) -> np.ndarray:
    """Return, in rising order, the positions of the `count` highest priorities."""
    if count >= len(priorities):
        return np.arange(len(priorities))
    return np.sort(np.argpartition(priorities, -count)[-count:])


def optimize(
    matrix: np.ndarray, active: Variables, tol: float, max_steps: int, memory: int, effort: int
) -> Iterator[int]:
    """Improve `active` in place until its gap is below `tol`, yielding each working set's steps.

    A working set's block may take `memory` bytes. `effort` is a guess at the number of steps.
    """
    size, n_steps, n_reads = len(matrix), 0, 0
    most = min(max(math.isqrt(max(memory, 0) // matrix.itemsize), _LEAST_BLOCK), MAX_BLOCK)
    while True:
        gap, bias = gap_and_bias(*active)
        if gap < tol or n_steps >= max_steps:
            return
        priorities, n_free, n_violators = active.rank(bias, most)
        # The number of violators to add is fitted to timings.
        count = min(n_free + 64 + int(min(0.7 * n_violators + 0.2 * n_free, 256 + n_free)), most)
        # A block makes each step shorter, and so repays its copying after this many.
        payback = (_COPY_COST * count**2 + _RANK_COST * size) // max(size - count, 1)
        allowed = min(max_steps - n_steps, _MOST_SWEEPS * count)
        if size <= MAX_BLOCK and (effort < payback or count >= size or n_free > 0.9 * most):
            chosen, block, block_tol = np.arange(size), matrix, 0.9 * tol
            allowed = min(allowed, 2 * payback + 1000)
        else:
            # A partial working set is solved only roughly, since the next one will disturb it.
            chosen, block_tol = highest(priorities, count), max(0.5 * tol, 0.2 * gap)
            block = take_block(matrix, chosen, chosen, matrix.dtype)
        work = active.take(chosen)
        work.residuals[:] -= bias
        effort = minimize_on_block(block, np.arange(len(chosen)), *work, block_tol, allowed)
        del block
        _move(matrix, active, chosen, work.coef)
        n_steps, n_reads = n_steps + effort, n_reads + effort * len(chosen)
        if n_reads >= _NEWTON_AFTER * count**2:
            _solve_for_free(matrix, active, n_reads * _READ_COST)
            n_reads = 0
        yield effort


def _move(matrix: np.ndarray, active: Variables, chosen: np.ndarray, coef: np.ndarray) -> None:
    """Give the `chosen` samples new coefficients, and update all residuals."""
    changes = coef - active.coef[chosen]
    moved, active.coef[chosen] = np.flatnonzero(changes), coef
    subtract_rows(matrix, chosen[moved], changes[moved], active.residuals)


def _solve_for_free(matrix: np.ndarray, active: Variables, budget: float) -> None:
    """Take Newton steps on the free samples, if few multiplications, about `budget`, will do.

    On a badly conditioned matrix, as from unscaled features, SMO zigzags for millions of steps.
    One linear system gives the optimum of the free samples. If a bound is in the way, the sample
    that meets it stays there, and the others are solved for again.
    """
    free = np.flatnonzero(active.is_free())
    cost = len(free) ** 3 + _CALL_COST
    if 4 * len(free) ** 3 > budget or len(free) < 3:
        return
    gram, work = matrix[np.ix_(free, free)].astype(np.float64), active.take(free)
    # The last row and column keep the sum of the coefficients. The ridge covers rounding errors.
    system = np.pad(gram, (0, 1), constant_values=1.0)
    ridge = 4 * np.finfo(matrix.dtype).eps * np.abs(gram).max() * math.sqrt(len(free))
    np.fill_diagonal(system, np.append(gram.diagonal() + ridge, 0))
    left = np.arange(len(free))
    for _ in range(min(int(budget / cost) + 30, len(free) - 1)):
        (coef, lower, upper, residuals), kept = work.take(left), np.append(left, -1)
        residuals -= residuals.mean()
        try:
            step = np.linalg.solve(system[np.ix_(kept, kept)], np.append(residuals, 0))[:-1]
        except np.linalg.LinAlgError:
            break
        step -= step.mean()
        effect, ends = step @ gram[left], np.where(step > 0, upper, lower)
        gain, curvature = step @ residuals, step @ effect[left]
        if not (0 < gain < np.inf and step.all()):
            break
        rooms = (ends - coef) / step
        first = rooms.argmin()
        is_blocked = rooms[first] * curvature <= gain
        length = rooms[first] if is_blocked else gain / curvature
        work.coef[left] = (coef + length * step).clip(lower, upper)
        work.residuals[:] -= length * effect
        if not is_blocked:
            break
        work.coef[left[first]], left = ends[first], np.delete(left, first)
    _move(matrix, active, free, work.coef)
