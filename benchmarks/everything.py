"""Every public estimator, function and command beside its nearest peer, and the worst gaps.

Each runs on one sample, on a hundred, and on larger inputs for as long as they are quick. A gap is
our time over the peer's plus 0.3 ms. Times marked ~ are extrapolated. Needs the extra `test`.
On a first run, some times include compilation.
"""

import argparse
import re
import tempfile
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import matplotlib

import skstroke
from benchmarks.harness import print_environment, print_table
from benchmarks.survey import commands, estimators, files, reports, ways
from benchmarks.survey.ladder import TEN_TIMES_CROHME, Case, Result, Rung, climb
from skstroke.cli._parser import make_parser


def all_cases(folder: Path) -> dict[str, list[Case]]:
    """Return the cases by section. They write their files in `folder`, once they are run."""
    sections = {
        "ink": estimators.ink_cases(),
        "images": estimators.image_cases(),
        "tables": estimators.table_cases(),
        "files": [*files.io_cases(folder), *files.dataset_cases(folder)],
        "reports": [*reports.study_cases(), *reports.display_cases()],
        "ways": ways.way_cases(),
        "commands": commands.command_cases(folder),
    }
    return {name: list(cases) for name, cases in sections.items()}


def public_names() -> set[str]:
    """Return what each public package exports, with the commands in place of `cli.main`."""
    found = iter_modules(skstroke.__path__, "skstroke.")
    packages = [import_module(it.name) for it in found if "._" not in it.name]
    exported = {name for package in (skstroke, *packages) for name in package.__all__}
    (subcommands,) = (action.choices for action in make_parser()._actions if action.choices)
    timed = subcommands.keys() - {"compile"}  # It has no peer, and no input to vary.
    return exported - {"main"} | {f"skstroke {command}" for command in timed}


def check_coverage(cases: Iterable[Case]) -> None:
    if missing := public_names() - {case.name for case in cases}:
        raise SystemExit(f"No case times {', '.join(sorted(missing))}.")


def _milliseconds(rung: Rung) -> str:
    times = (1e3 * rung.seconds, 1e3 * rung.peer_seconds)
    ours, theirs = (f"{ms:,.0f}" if ms >= 99.5 else f"{ms:.2g}" for ms in times)
    return f"{ours} / {'~' * rung.is_estimate}{theirs}"


def _row(result: Result) -> dict[str, Any]:
    first, last = result.rungs[0], result.rungs[-1]
    hundred = [rung for rung in result.rungs if rung.size == 100]
    return {
        "Call": result.case.label,
        "Peer": result.case.peer,
        "Fewest": first.size,
        "Fewest (ms)": _milliseconds(first),
        "100 (ms)": _milliseconds(*hundred) if hundred else "",
        "Most": last.size,
        "Most (ms)": _milliseconds(last),
        "Peak (MB)": " / ".join(f"{peak / 1e6:,.1f}" for peak in result.peaks),
        "Growth": f"n^{result.growth:.1f}" if len(result.rungs) > 2 else "",
    }


def print_gaps(results: list[Result]) -> None:
    worst = [(max(it.rungs, key=lambda rung: rung.gap), it.case) for it in results]
    gaps = sorted((it for it in worst if it[0].gap > 1), key=lambda it: -it[0].gap)
    rows = (
        {"Call": case.label, "Peer": case.peer, "Samples": rung.size}
        | {"Ours / peer (ms)": _milliseconds(rung), "Gap": f"{rung.gap:.1f}×"}
        for rung, case in gaps
    )
    title = f"{len(gaps)} of {len(results)} calls are slower than their peer somewhere"
    if gaps:
        print_table(title, rows)
    else:
        print(f"\n{title}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the sections or calls to run")
    parser.add_argument(
        "--full",
        action="store_true",
        help="go on to inputs that take a minute, or ten times CROHME; needs hours and 16 GB",
    )
    args = parser.parse_args()
    limits = (60.0, TEN_TIMES_CROHME) if args.full else (0.3, 100_000)
    matplotlib.use("agg")
    # About tiny training sets, and the excerpts that stand in for downloads.
    warnings.simplefilter("ignore", UserWarning)
    warnings.filterwarnings("ignore", module="tests")  # The slow twins divide by zero.
    print_environment()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        sections = all_cases(Path(folder))
        check_coverage(case for cases in sections.values() for case in cases)
        for name, cases in sections.items():
            chosen = [case for case in cases if re.search(args.pattern, f"{name} {case.label}")]
            if measured := [climb(case, *limits) for case in chosen]:
                print_table(f"{name.capitalize()}: ours / the peer's", map(_row, measured))
            results += measured
    if not results:
        parser.error(f"no call matches {args.pattern}")
    print_gaps(results)


if __name__ == "__main__":
    main()
