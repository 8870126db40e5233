"""The data that a command reads."""

import os
import re
import shlex
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from skstroke._ink import Ink
from skstroke._utils.text import printable
from skstroke.io import holds_images, read_images, read_ink

_N_SKIPPED = 5
_COLUMNS = re.compile(r"columns=\{(.*?['\"…])\}")
_ROLE = re.compile(r"""'(\w+)': (?:…|(['"])(.*?)\2)""")


def read_data(paths: Sequence[str], args: Namespace, y_axis: str | None = None) -> Bunch:
    """Read ink or images, and add their `kind` and `name`. No paths mean synthetic ink.

    `args` holds the options for reading, and `y_axis` overrides the one there.
    """
    if not paths:
        from skstroke.datasets import make_symbols  # It is slow to import.

        return Bunch(**make_symbols(random_state=0), kind="ink", name="synthetic ink")
    # The name leaves out the folders, since it goes into reports that are passed on.
    name = (Path(paths[0]).name or paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    y_axis, columns = y_axis or args.y_axis, _merge_columns(args.columns)
    # A folder may hold both kinds. The options for ink settle it, or else the commoner kind does.
    is_images = y_axis == "auto" and not columns and holds_images(paths)
    report(f"Reading the {'images' if is_images else 'ink'} in {name}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipped ")  # They are reported below instead.
        if is_images:
            data = read_images(paths, folder_labels=args.folder_labels or None)
        else:
            try:
                data = read_ink(
                    paths, folder_labels=args.folder_labels, y_axis=y_axis, columns=columns
                )
            except ValueError as error:
                raise ValueError(_as_options(str(error))) from error
    for source, reason in data.skipped.head(_N_SKIPPED).itertuples(index=False):
        report(f"Skipped {source}: {_as_options(reason)}")
    if len(data.skipped) > _N_SKIPPED:
        report(f"Skipped {len(data.skipped) - _N_SKIPPED:,} more")
    if not len(data.target):
        raise ValueError(f"{name} holds no readable symbol.")
    return Bunch(**data, kind="ink" if isinstance(data.data, Ink) else "images", name=name)


def _merge_columns(pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Return `columns` for `read_ink`, with the names of every `ignore=` in one list."""
    columns: dict[str, Any] = dict(pairs)
    if ignored := [name for role, name in pairs if role == "ignore"]:
        # A comma may part two names or be within one. Names that a table lacks do no harm.
        columns["ignore"] = [part for name in ignored for part in (name, *name.split(","))]
    return columns


def _as_options(message: str) -> str:
    """Reword advice such as `columns={'x': 'px'}` as `--columns x=px`."""

    def option(match: re.Match[str]) -> str:
        pairs = (f"{role}={name or 'NAME'}" for role, _, name in _ROLE.findall(match[1]))
        return f"--columns {shlex.quote(','.join(pairs))}"

    return _COLUMNS.sub(option, message)


def require_labels(data: Bunch) -> None:
    """Raise unless some sample has a label."""
    if pd.isna(data.target).all():
        raise ValueError(
            f"{data.name} has no labels. If its folders are named after the classes, add "
            "--folder-labels."
        )


def check_apart(train: Bunch, test: Bunch) -> None:
    """Refuse a file that both sets were read from, under whatever names."""
    trained = {key: name for name in train.meta["source"].unique() for key in _identities(name)}
    for source in test.meta["source"].unique():
        if twin := next(filter(None, map(trained.get, _identities(source))), None):
            raise ValueError(
                f"{source} is read for training already, as {twin}, so its samples would both "
                "train and test. Name files or folders that do not overlap."
            )


def _identities(source: str) -> list[Any]:
    """Return what a file has in common with its links and with its compressed twin."""
    found: list[Any] = [re.sub(r"\.(gz|bz2|xz|Z)$", "", os.path.realpath(source))]
    with suppress(OSError):  # A member of an archive is not on disk.
        if (status := Path(source).stat()).st_nlink > 1:
            found.append((status.st_dev, status.st_ino))
    return found


def report(message: str) -> None:
    """Show progress, apart from the results."""
    print(printable(message), file=sys.stderr)
