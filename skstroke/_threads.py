"""The one way in which this package runs kernels on several cores.

numba's own `parallel=True` aborts under threads and hangs after `fork`. Serial kernels on a
pool that lives for one call do neither.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_usable_cores = cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """Turn `n_jobs` into a number of threads; -1 is every core that the caller may use."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a non-zero integer or None, got {n_jobs!r}.")
    if n_jobs > 0:
        return int(n_jobs)
    # joblib gives each worker process its share of the cores in this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdecimal():
        cores = min(int(share), _usable_cores())
    else:
        in_worker = joblib.parallel.get_active_backend()[0].nesting_level
        cores = 1 if in_worker else _usable_cores()
    return max(1, cores + 1 + int(n_jobs))


def map_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Apply `function` to each item, on threads if there are several, and keep their order.

    An error or Ctrl-C drops the items that have not begun.
    """
    items = list(items)
    n_threads = min(thread_count(n_jobs), len(items))
    if n_threads <= 1:
        return [function(item) for item in items]
    with single_threaded_blas, ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))


def map_cancellably(
    function: Callable[[Item, np.ndarray], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Like `map_threads`, for kernels that may run for long.

    `function(item, cancelled)` should return soon once `cancelled[0]` is true. Even one item
    runs on a thread of its own, which leaves the caller free to hear Ctrl-C.
    """
    cancelled = np.zeros(1, dtype=np.bool_)
    with single_threaded_blas, ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        try:
            return list(pool.map(lambda item: function(item, cancelled), items))
        finally:
            cancelled[0] = True


def map_ranges(
    function: Callable[[int, int], Result], n_items: int, chunk_size: int, n_jobs: int | None
) -> list[Result]:
    """Call `function(start, stop)` on consecutive chunks of `range(n_items)`.

    The chunks do not depend on the number of threads, so results do not either. A chunk should
    be worth a millisecond or more: an input of one chunk runs inline.
    """
    starts = range(0, n_items, chunk_size)
    return map_threads(lambda at: function(at, min(at + chunk_size, n_items)), starts, n_jobs)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (numba calls SciPy's BLAS, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """Hold BLAS to one thread, so that it does not compete with ours.

    The setting belongs to the whole process: the first caller in sets it and the last one out
    restores it, however their calls overlap.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = _blas().limit(limits=1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()

    def forget_holders(self) -> None:
        """Start afresh in a forked child, where the threads that held the lock do not exist."""
        self._lock = threading.Lock()
        self._holders = 0


single_threaded_blas = _SingleThreadedBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=single_threaded_blas.forget_holders)
