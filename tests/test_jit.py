import os
import subprocess
import sys

import numpy as np
from numba.core import caching

from skstroke._utils.jit import frozen, jit


def test_a_cached_kernel_follows_changes_in_the_file_of_its_callee(tmp_path):
    header = "from skstroke._utils.jit import jit\n"
    caller = "from callee import value\n@jit\ndef call():\n    return value()\nprint(call())"
    (tmp_path / "caller.py").write_text(header + caller)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for value in "1", "22":
        (tmp_path / "callee.py").write_text(f"{header}@jit\ndef value():\n    return {value}")
        command = [sys.executable, tmp_path / "caller.py"]
        assert subprocess.check_output(command, env=environment, text=True).strip() == value
    assert list(tmp_path.glob("cache/*/caller.*.nbi"))


def test_compiles_with_nowhere_to_cache_and_keeps_nan_and_infinity(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])

    @jit(vectorize=True)
    def is_undefined(a, b):
        return np.isnan(a / b)

    assert is_undefined.stats.cache_path is None
    assert is_undefined(0.0, 0.0)
    assert not is_undefined(1.0, 0.0)


def test_frozen_gives_one_type_and_leaves_its_argument_writable():
    plain = np.ones((3, 2))
    for array in plain, plain.T, plain[::2], plain.astype(np.int8), plain.tolist():
        view = frozen(array)
        assert (view.dtype, view.flags.c_contiguous, view.flags.writeable) == (float, True, False)
    assert np.shares_memory(frozen(plain), plain)
    assert plain.flags.writeable
