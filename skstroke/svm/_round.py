"""One round of work by many tasks, spread over threads in a way that Ctrl-C can stop."""

import math
from functools import partial

import numpy as np

from skstroke._utils.threads import map_cancellably, map_threads
from skstroke.svm._active_set import Limits
from skstroke.svm._kernel import LANES, Lifted
from skstroke.svm._ledger import GAVE_UP, UNCHECKED, Ledger
from skstroke.svm._smo import MAX_BLOCK
from skstroke.svm._solution import Settings
from skstroke.svm._task import Policy, advance_tasks

_MAX_CHUNKS, _MEMBERS_PER_CHUNK = 64, 10_000
# A small problem has few members, and a kernel matrix of few multiplications.
_SMALL_MEMBERS, _SMALL_PRODUCT = 20_000, 2e8
# Steps times members in half a second or so. A step has the fixed cost of 128 members.
_WORK_BETWEEN_PAUSES, _STEP_COST = 10**9, 128


def run_round(
    lifted: Lifted,
    ledger: Ledger,
    n_seen: np.ndarray,
    tasks: np.ndarray,
    costs: np.ndarray,
    policy: Policy,
    error: float,
    settings: Settings,
) -> None:
    """Let each of `tasks` work on the first `n_seen[c]` samples of each class `c`.

    A thread that can be cancelled would take a small problem as long to start as its work. So its
    tasks pause instead, before Ctrl-C has waited for long, and are left unchecked.
    """
    records, points, max_steps = ledger.records, lifted.points, settings.max_steps
    is_small = len(ledger.coef) <= _SMALL_MEMBERS and len(points) * points.size < _SMALL_PRODUCT
    if is_small:
        allowance = _WORK_BETWEEN_PAUSES // (len(ledger.coef) + _STEP_COST * len(records))
        max_steps = min(int(records["n_steps"].max()) + allowance, max_steps)
    # The size of a block must not depend on the number of threads, or results would.
    max_block = min(max(math.isqrt(settings.memory // 8) // LANES, 8) * LANES, MAX_BLOCK)

    def advance(chunk: np.ndarray, cancelled: np.ndarray) -> None:
        limits = Limits(settings.tol, error, max_steps, max_block, cancelled)
        advance_tasks(lifted, ledger, chunk, costs, n_seen, limits, policy)

    chunks = _chunks(lifted, ledger, tasks)
    if is_small:
        map_threads(partial(advance, cancelled=np.zeros(1, np.bool_)), chunks, settings.n_jobs)
    else:
        map_cancellably(advance, chunks, settings.n_jobs)
    if max_steps < settings.max_steps:
        is_paused = (records["status"] == GAVE_UP) & (records["n_steps"] >= max_steps)
        records["status"][is_paused] = UNCHECKED


def _chunks(lifted: Lifted, ledger: Ledger, tasks: np.ndarray) -> list[np.ndarray]:
    n_chunks = min(1 + len(ledger.coef) // _MEMBERS_PER_CHUNK, _MAX_CHUNKS, len(tasks))
    if len(lifted.gram):  # Neighbouring tasks read the same parts of the matrix.
        return np.array_split(tasks, max(n_chunks, 1))
    # The largest first and dealt out in turn, so that the threads finish together.
    tasks = tasks[np.argsort(-ledger.records["n_support"][tasks], kind="stable")]
    return [tasks[at::n_chunks].copy() for at in range(n_chunks)]
