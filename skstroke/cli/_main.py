"""Run a command, and turn what goes wrong into one line."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from skstroke._utils.text import printable
from skstroke.cli._parser import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    args = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show every label.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            # Imported only now, so that --help waits for neither numba nor scikit-learn.
            command = import_module(f"skstroke.cli._{args.command}")
            if argv is None:  # Run as a program: spare the collector from scanning the modules.
                gc.freeze()
            command.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _tell("interrupted", "nothing more was written")
        return 130
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, MemoryError) as error:
        _tell("error", " ".join([str(error) or "Out of memory.", *getattr(error, "__notes__", [])]))
        return 1
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _tell("warning", message)


def _tell(kind: str, message: Any) -> None:
    print(f"skstroke: {kind}: {printable(' '.join(str(message).split()))}", file=sys.stderr)
