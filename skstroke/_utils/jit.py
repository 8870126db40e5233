"""The one way in which this package compiles a function."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted
from numpy.typing import ArrayLike, DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])

# What a loop needs in order to vectorise. Unlike `fastmath=True`, it keeps NaN and infinity.
_VECTOR_MATH = {"contract", "reassoc", "nsz", "arcp"}


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(
    *, vectorize: bool = ..., inline: bool = ..., splice: bool = ...
) -> Callable[[Function], Function]: ...
def jit(
    function: Any = None, /, *, vectorize: bool = False, inline: bool = False, splice: bool = False
) -> Any:
    """Compile a serial kernel that releases the GIL, and cache it on disk.

    `vectorize` lets sums be reordered and multiplications fused. `inline` is for small helpers
    that take arrays, whose call would cost more than their work. `splice` compiles a function
    only as part of its caller: numba compiles all callees again at each level of calls, so that
    deep ones are slow to start. Division by zero gives infinity or NaN, as in NumPy.
    """
    if function is None:
        return partial(jit, vectorize=vectorize, inline=inline, splice=splice)
    # numba names the cache after the function and watches only the function's own file.
    if digest := _imported_kernels_digest(function.__module__):
        function.__qualname__ += f"_{digest}"
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": _VECTOR_MATH if vectorize else False,
        "forceinline": inline,
        "inline": "always" if splice else "never",
        "no_cfunc_wrapper": True,  # No kernel is passed as a value, and wrappers compile slowly.
    }
    kernel: Any = numba.njit(**options)(function)
    if not is_jitted(kernel):  # NUMBA_DISABLE_JIT is set.
        return kernel
    try:
        kernel._cache = _OptionalCache(function)  # type: ignore[attr-defined]
    except RuntimeError:  # Nowhere to write: each process compiles for itself.
        _OptionalCache.has_failed = True
    return kernel


def is_cached() -> bool:
    """Tell whether all that this process has compiled was kept for the next one."""
    return not _OptionalCache.has_failed


class _Notice(event.Listener):
    """Tells a user at a terminal, once, why the program seems to hang."""

    is_given = False

    def on_start(self, started: event.Event) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("skstroke.")
        if is_ours and not self.is_given and sys.stderr is not None and sys.stderr.isatty():
            self.is_given = True
            remark = "only once" if is_cached() else "each time, until NUMBA_CACHE_DIR is set"
            print(f"skstroke: compiling for this machine ({remark})...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_NOTICE = _Notice()
event.register("numba:compile", _NOTICE)  # It is not triggered by code found in the cache.


class _OptionalCache(FunctionCache):
    """numba's cache, except that an entry which cannot be read or written counts as absent."""

    has_failed = False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self._remove_index()  # Saving reads the index first, and would fail on it too.
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # numba writes the index before the code, so it may now point to outdated code.
            _OptionalCache.has_failed = True
            self._remove_index()

    def _remove_index(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


@cache
def _imported_kernels_digest(module: str) -> str:
    """Fingerprint the other files that the kernels of `module` can call into."""
    homes = {value.__module__ for value in vars(sys.modules[module]).values() if is_jitted(value)}
    sources = [
        Path(str(sys.modules[home].__file__)).read_bytes() + _imported_kernels_digest(home).encode()
        for home in sorted(homes - {module})
    ]
    return hashlib.blake2s(b"".join(sources), digest_size=4).hexdigest() if sources else ""


def frozen(array: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Return a read-only C-ordered view, copying only if needed.

    numba compiles anew for each dtype, order and writability, so every array that comes from a
    user or from fitted state passes through here on its way into a kernel.
    """
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
