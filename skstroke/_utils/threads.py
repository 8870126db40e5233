"""The one way in which this package runs kernels on several cores.

numba's own `parallel=True` aborts under threads and hangs after `fork`. Serial kernels on a
pool that lives for one call do neither.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_usable_cores = cache(joblib.cpu_count)
_holding = ContextVar("holding BLAS", default=False)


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
    # Counting the usable cores takes longer than a small item does.
    n_threads = 1 if len(items) <= 1 and n_jobs == -1 else thread_count(n_jobs)
    if min(n_threads, len(items)) <= 1:
        with single_threaded_blas():
            return [function(item) for item in items]
    return map_cancellably(lambda item, _: function(item), items, n_threads)


def map_cancellably(
    function: Callable[[Item, np.ndarray], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Like `map_threads`, for kernels that may run for long.

    `function(item, cancelled)` should return soon once `cancelled[0]` is true. Even one item
    runs on a thread of its own, which leaves the caller free to hear Ctrl-C.
    """
    cancelled = np.zeros(1, dtype=np.bool_)

    def run(item: Item) -> Result:
        with single_threaded_blas():  # Some libraries keep a limit for each thread.
            return function(item, cancelled)

    with single_threaded_blas(), ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        try:
            return list(pool.map(run, items))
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


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that it competes neither with ours nor on a busy machine."""
    if _holding.get():  # Nested calls are common, and asking the libraries takes microseconds.
        yield
        return
    with ExitStack() as stack:
        stack.callback(_holding.reset, _holding.set(True))
        # Only a thread that finds BLAS unlimited sets the limit and restores it. Any other would
        # "restore" a limit of one, perhaps after the first thread has lifted it.
        with _blas_lock(os.getpid()):
            if any(library.num_threads > 1 for library in _blas().lib_controllers):
                stack.enter_context(_blas().limit(limits=1))
        yield


@cache
def _blas_lock(process: int) -> AbstractContextManager[Any]:
    """Return a lock for each process, since a forked child may inherit one that is taken."""
    return threading.Lock()
