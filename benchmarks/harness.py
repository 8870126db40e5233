"""What every benchmark shares: where the data is, how to time, and how to report."""

import argparse
import os
import platform
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it is reported)
from threadpoolctl import threadpool_info

# A process inherits its parent's peak memory, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Timing(NamedTuple):
    seconds: float
    result: Any


def data_path(name: str) -> Path:
    if "SKSTROKE_DATA" not in os.environ:
        raise SystemExit("Set SKSTROKE_DATA to the folder of public data sets.")
    return Path(os.environ["SKSTROKE_DATA"], name)


def timed(function: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    result = function()
    return Timing(time.perf_counter() - start, result)


def run_python(*arguments: str | Path, **environment: str) -> tuple[int, list[str]]:
    """Run Python in a new process; return its peak resident bytes and the lines that it printed."""
    command = sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    *lines, peak = done.stdout.splitlines()
    return int(peak) * (1 if sys.platform == "darwin" else 1024), lines


def race(
    contenders: Mapping[str, Callable[[], Any]], rounds: int = 3, budget: float = 5.0
) -> dict[str, Timing]:
    """Time the contenders in turn and keep each one's best round.

    A contender that has used `budget` seconds runs no more rounds. Compile beforehand.
    """
    runs: dict[str, list[Timing]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, function in contenders.items():
            if sum(run.seconds for run in runs[name]) < budget:
                runs[name].append(timed(function))
    return {name: min(timings, key=lambda run: run.seconds) for name, timings in runs.items()}


def peak_bytes(function: Callable[[], Any]) -> int:
    """Return the most that Python, NumPy and numba hold at once. C libraries are not seen."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table. Floats get three digits; pass text for another form."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(column, "")) for column in columns] for row in rows]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_environment() -> None:
    packages = "skstroke", "scikit-learn", "numpy", "scipy", "numba"
    print(f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in packages), sep=", ")
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    kernels = {
        f"{library['internal_api']} {library['version']} ({library.get('architecture')})"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    print(next(names, platform.processor()), f"{joblib.cpu_count()} cores", *kernels, sep=", ")


def run_sections(description: str | None, *sections: Callable[[], None]) -> None:
    """Run the sections named on the command line, or all of them."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)} (default: all)")
    names = parser.parse_args().sections or by_name
    if unknown := set(names) - set(by_name):
        parser.error(f"no section is called {', '.join(sorted(unknown))}")
    print_environment()
    for name in names:
        by_name[name]()
