"""`skstroke show`."""

import unicodedata
from argparse import Namespace
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke._utils.files import write_atomically
from skstroke._utils.text import printable
from skstroke.cli._data import read_data, report
from skstroke.cli._output import check_not_data, check_writable

# Recorded in each format that has metadata, so that a later run knows its own picture.
_CREATOR = "skstroke show"
_HAS_METADATA = "png", "pdf", "svg", "eps", "ps"


def run(args: Namespace) -> None:
    """Describe the data in a line, and draw some of it."""
    if find_spec("matplotlib") is None:
        raise ValueError("Drawing needs matplotlib: pip install matplotlib")
    import matplotlib.pyplot as plt

    from skstroke.plot import SheetDisplay

    if args.output:
        check_writable(args.output)
        if not args.output.suffix:
            raise ValueError(f"{args.output} needs an extension, such as .png, .pdf or .svg.")
    data = read_data(args.data, args)
    if args.output:
        check_not_data(args.output, args.data, data, is_earlier_output=_is_sheet)
    chosen = _choose(pd.Series(data.target), args.label, args.limit)
    print(_describe(data))
    figure = SheetDisplay.from_samples(data.data[chosen], data.target[chosen]).figure_
    try:
        if args.output:
            _save(figure, args.output)
            report(f"Wrote {args.output}")
        elif figure.canvas.required_interactive_framework:
            plt.show()
        else:
            report("There is no screen to draw on. For a picture, add -o sheet.png")
    except RuntimeError as error:  # Matplotlib lacks a program, such as TeX for a .pgf file.
        raise ValueError(str(error)) from error
    finally:
        plt.close(figure)


def _save(figure: Any, path: Path) -> None:
    picture, kind = BytesIO(), _format(path)
    options = {"metadata": {"Creator": _CREATOR}} if kind in _HAS_METADATA else {}
    figure.savefig(picture, format=kind, dpi=200, **options)
    write_atomically(path, picture.getvalue())


def _is_sheet(path: Path) -> bool:
    return _format(path) in _HAS_METADATA and _CREATOR.encode() in path.read_bytes()


def _format(path: Path) -> str:
    return path.suffix[1:].lower()


def _choose(labels: pd.Series, wanted: list[str] | None, limit: int) -> np.ndarray:
    """Return all samples in their order if they fit, or else a few of each class."""
    if wanted:
        wanted = [unicodedata.normalize("NFC", label) for label in wanted]  # As readers do.
        if absent := sorted(set(wanted) - set(labels)):
            raise ValueError(f"No sample has the label {absent[0]}")
        labels = labels[labels.isin(wanted)]
    if len(labels) > limit:
        # Shuffle, since consecutive samples tend to share a writer. The classes then take turns.
        labels = labels.sample(frac=1, random_state=0)
        turns = labels.groupby(labels, dropna=False).cumcount().sort_values(kind="stable")
        labels = labels[turns.index[:limit]].sort_values(kind="stable")
    return labels.index.to_numpy()


def _describe(data: Bunch) -> str:
    counts = {
        "samples": len(data.target),
        "unlabelled": pd.isna(data.target).sum(),
        "classes": pd.Series(data.target).nunique(),
        "writers": data.meta["writer"].nunique(),
        "files": data.meta["source"].nunique(),
    }
    figures = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
    return f"{printable(data.name)}: {figures}"
