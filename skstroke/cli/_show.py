"""`skstroke show`."""

from argparse import Namespace
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke._utils.text import printable
from skstroke.cli._files import check_output, read_data, report


def run(args: Namespace) -> None:
    """Describe the data in a line, and draw some of it."""
    if find_spec("matplotlib") is None:
        raise ValueError("Drawing needs matplotlib: pip install matplotlib")
    import matplotlib.pyplot as plt

    from skstroke.plot import SheetDisplay

    data = read_data(args.data, args.folder_labels)
    if args.output:
        check_output(args.output, data)
        if not args.output.suffix:
            raise ValueError(f"{args.output} needs an extension, such as .png, .pdf or .svg.")
    chosen = _choose(pd.Series(data.target), args.label, args.limit)
    print(_describe(data))
    figure = SheetDisplay.from_samples(data.data[chosen], data.target[chosen]).figure_
    try:
        if args.output:
            figure.savefig(args.output, dpi=200)
            report(f"Wrote {args.output}")
        elif figure.canvas.required_interactive_framework:
            plt.show()
        else:
            report("There is no screen to draw on. For a picture, add -o sheet.png")
    except RuntimeError as error:  # Matplotlib lacks a program, such as TeX for a .pgf file.
        raise ValueError(str(error)) from error
    finally:
        plt.close(figure)


def _choose(labels: pd.Series, wanted: list[str] | None, limit: int) -> np.ndarray:
    """Return all samples in their order if they fit, or else a few of each class."""
    if wanted:
        if absent := sorted(set(wanted) - set(labels)):
            raise ValueError(f"No sample has the label {absent[0]}")
        labels = labels[labels.isin(wanted)]
    if len(labels) > limit:
        # Neighbours tend to share a writer, so shuffle; then the classes take turns.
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
