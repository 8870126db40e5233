"""The data that a command reads, and the files that it may write."""

import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from sklearn.utils import Bunch

from skstroke._ink import Ink
from skstroke._utils.text import printable
from skstroke.io import holds_images, read_images, read_ink

_N_SKIPPED = 5


def read_data(paths: Sequence[str], folder_labels: bool = False) -> Bunch:
    """Read ink or images, and add their `kind` and `name`. No paths mean synthetic ink."""
    if not paths:
        from skstroke.datasets import make_symbols  # It is slow to import.

        return Bunch(**make_symbols(random_state=0), kind="ink", name="synthetic ink")
    # Without its folders, since the name goes into reports that are passed on.
    name = (Path(paths[0]).name or paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    is_images = holds_images(paths)  # A folder of ink may hold a few pictures, or the reverse.
    report(f"Reading the {'images' if is_images else 'ink'} in {name}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipped ")  # It speaks of Python; see below.
        if is_images:
            data = read_images(paths, folder_labels=folder_labels or None)
        else:
            data = read_ink(paths, folder_labels=folder_labels)
    for source, reason in data.skipped.head(_N_SKIPPED).itertuples(index=False):
        report(f"Skipped {source}: {reason}")
    if len(data.skipped) > _N_SKIPPED:
        report(f"Skipped {len(data.skipped) - _N_SKIPPED:,} more")
    if not len(data.target):
        raise ValueError(f"{name} holds no readable symbol.")
    return Bunch(**data, kind="ink" if isinstance(data.data, Ink) else "images", name=name)


def require_labels(data: Bunch) -> None:
    """Raise unless some sample has a label."""
    if pd.isna(data.target).all():
        raise ValueError(
            f"{data.name} has no labels. If its folders are named after the classes, add "
            "--folder-labels."
        )


def check_apart(train: Bunch, test: Bunch) -> None:
    """Refuse a file that both sets were read from, under whatever names."""
    trained = {os.path.realpath(source): source for source in train.meta["source"].unique()}
    for source in test.meta["source"].unique():
        if twin := trained.get(os.path.realpath(source)):
            raise ValueError(
                f"{source} is read for training already, as {twin}, so its samples would both "
                "train and test. Name files or folders that do not overlap."
            )


def check_output(path: Path, *inputs: Bunch) -> None:
    """Refuse, before any long work, a file that cannot be written or that was read as data."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise ValueError(f"{path} cannot be written: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: permission denied.")
    if path.exists():
        sources = {Path(source) for data in inputs for source in data.meta["source"].unique()}
        # A member of an archive is named as if the archive were a folder.
        places = sources.union(*(source.parents for source in sources))
        if any(os.path.isfile(place) and path.samefile(place) for place in places):  # noqa: PTH113
            raise ValueError(f"{path} is part of the data, and would be overwritten.")


def report(message: str) -> None:
    """Show progress, apart from the results."""
    print(printable(message), file=sys.stderr)
