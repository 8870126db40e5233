"""The solver for few samples, whose whole kernel matrix is computed once for all tasks."""

import numpy as np

from skstroke._jit import jit
from skstroke._threads import map_threads, thread_count
from skstroke.multiclass._decomposition import Coding
from skstroke.svm._kernel import (
    DOUBLE,
    Lifted,
    aligned_empty,
    gather,
    gather_centers,
    kernel_values,
    padded,
)
from skstroke.svm._ledger import GAVE_UP, OPTIMAL, Ledger, load_members, store_members
from skstroke.svm._smo import gap_and_bias, minimize_on_block, subtract_rows
from skstroke.svm._solver import Settings, Solver

# In steps times samples: about a tenth of a second, after which Python may hear Ctrl-C.
_WORK_PER_CALL = 100_000_000
_MEMBERS_FOR_THREADS = 20_000


def gram_pays(n_samples: int, n_tasks: int, memory: int) -> bool:
    """Tell whether the whole matrix fits, with room for copies, and is the quicker way."""
    return n_samples <= min(600 * n_tasks**0.4, 2500) and 24 * n_samples**2 <= memory


def gram_matrix(lifted: Lifted) -> np.ndarray:
    """Return the kernel between all samples, padded to whole vectors."""
    rows = np.arange(len(lifted.points))
    size = padded(len(rows))
    centers = gather_centers(lifted.points, rows, size, DOUBLE)[0]
    points = gather(lifted.points, rows, DOUBLE)
    return kernel_values(centers, points, lifted.degree, aligned_empty(size * size, DOUBLE))


class GramSolver(Solver):
    """Solve tasks whose sample `i` is row `rows[i]` of `gram`."""

    def __init__(
        self,
        gram: np.ndarray,
        rows: np.ndarray,
        class_sizes: np.ndarray,
        coding: Coding,
        settings: Settings,
    ) -> None:
        super().__init__(class_sizes, coding, settings)
        self.gram = _submatrix(gram, rows)

    def _optimize(self, costs: np.ndarray) -> None:
        ledger, (tol, max_steps, _, n_jobs, report) = self.ledger, self.settings
        n_threads = thread_count(n_jobs) if len(ledger.coef) >= _MEMBERS_FOR_THREADS else 1

        def advance(tasks: np.ndarray) -> None:
            _advance_tasks(self.gram, ledger, tasks, costs, self.class_sizes, tol, max_steps)

        while len(pending := self._pending()):
            report(f"{len(pending):,} of {len(ledger.records):,} tasks at work")
            shares = [pending[at::n_threads].copy() for at in range(n_threads)]
            map_threads(advance, shares, n_threads)


@jit
def _submatrix(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    size = padded(len(rows))
    block = aligned_empty(size * size, matrix[0]).reshape(size, size)
    for i in range(size):
        n_copied = len(rows) if i < len(rows) else 0
        for k in range(n_copied):
            block[i, k] = matrix[np.uint64(rows[i]), np.uint64(rows[k])]
        for k in range(n_copied, size):
            block[i, k] = 0
    return block


@jit
def _advance_tasks(
    gram: np.ndarray,
    ledger: Ledger,
    tasks: np.ndarray,
    costs: np.ndarray,
    class_sizes: np.ndarray,
    tol: float,
    max_steps: int,
) -> None:
    """Work on `tasks` in turn for a bounded time; those left unfinished stay pending."""
    work_left = _WORK_PER_CALL
    for task in tasks:
        members, record = load_members(ledger, task, costs, class_sizes), ledger.records[task]
        rows, bounds, coef, _ = members
        block = gram if len(rows) == len(costs) else _submatrix(gram, rows)
        lower, upper, residuals = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows))
        # Every call takes a bounded number of steps, the same whatever came before it.
        allowed = min(_WORK_PER_CALL // (len(block) + 100), max_steps - record.n_steps)
        for i in range(len(rows)):
            lower[i], upper[i] = min(bounds[i], 0.0), max(bounds[i], 0.0)
            residuals[i] = np.sign(bounds[i])
        subtract_rows(block, coef, residuals)
        n_steps = minimize_on_block(block, coef, lower, upper, residuals, 0.9 * tol, allowed)
        for i in range(len(rows)):
            residuals[i] = np.sign(bounds[i])
        subtract_rows(block, coef, residuals)
        gap, record.bias = gap_and_bias(coef, lower, upper, residuals)
        record.n_steps += n_steps
        if gap < tol:
            record.status = OPTIMAL
        elif not n_steps or record.n_steps >= max_steps:
            record.status = GAVE_UP
        store_members(ledger, task, members, class_sizes)
        work_left -= (n_steps + 10) * (len(block) + 100)
        if work_left <= 0:
            return


@jit
def sums_on_gram(
    gram: np.ndarray, offsets: np.ndarray, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return each task's kernel sum, over its `centers`, at `rows` of the same matrix."""
    sums = np.empty((len(offsets) - 1, len(rows)))
    for i in range(len(rows)):
        values = gram[rows[i]]
        for task in range(len(sums)):
            total = 0.0
            for entry in range(offsets[task], offsets[task + 1]):
                total += coefs[np.uint64(entry)] * values[np.uint64(centers[np.uint64(entry)])]
            sums[task, i] = total
    return sums
