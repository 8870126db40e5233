import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core import caching, config

from skstroke._utils import jit as jit_module
from skstroke._utils.jit import frozen, is_cached, jit
from tests.limits import full_disk


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(jit_module._OptionalCache, "has_failed", False)
    monkeypatch.setattr(jit_module._NOTICE, "is_given", False)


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


@pytest.fixture
def call_afresh(tmp_path, monkeypatch):
    """Import a kernel as a new process would; return its result and whether it was cached."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "tiny_kernel.py"

    def call(value=1):
        text = f"from skstroke._utils.jit import jit\n@jit\ndef value():\n    return {value}"
        if not source.exists() or source.read_text() != text:
            source.write_text(text)
        importlib.invalidate_caches()
        kernel = importlib.import_module(source.stem).value
        try:
            return kernel(), bool(kernel.stats.cache_hits)
        finally:
            del sys.modules[source.stem]

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: bytes(len(data))],
    ids=["emptied", "truncated", "zeroed"],
)
def test_a_damaged_entry_is_compiled_and_cached_again(call_afresh, tmp_path, suffix, damage):
    call_afresh()
    (entry,) = tmp_path.glob(f"cache/*/*.{suffix}")
    entry.write_bytes(damage(entry.read_bytes()))
    assert call_afresh() == (1, False)
    assert call_afresh() == (1, True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_runs_uncached_if_an_entry_cannot_be_read_or_replaced(call_afresh, tmp_path, suffix):
    call_afresh()
    (entry,) = tmp_path.glob(f"cache/*/*.{suffix}")
    entry.unlink()
    entry.mkdir()  # Unlike a file without permissions, this also stops root.
    assert call_afresh() == call_afresh() == (1, False)


@pytest.mark.parametrize("room", [100, 2_000], ids=["for nothing", "for the index"])
def test_a_full_disk_leaves_no_outdated_code_in_use(call_afresh, room):
    call_afresh(1)
    with full_disk(room):
        assert is_cached()
        assert call_afresh(22) == (22, False)
        assert not is_cached()
    assert call_afresh(22) == (22, False)
    assert call_afresh(22) == (22, True)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_is_told_once_of_compiling(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    for function in (lambda: 1), (lambda: 2):
        function.__module__ = jit.__module__
        jit(function)()
    assert capsys.readouterr().err.count("compiling") == is_terminal


def test_frozen_gives_one_type_and_leaves_its_argument_writable():
    plain = np.ones((3, 2))
    for array in plain, plain.T, plain[::2], plain.astype(np.int8), plain.tolist():
        view = frozen(array)
        assert (view.dtype, view.flags.c_contiguous, view.flags.writeable) == (float, True, False)
    assert np.shares_memory(frozen(plain), plain)
    assert plain.flags.writeable
