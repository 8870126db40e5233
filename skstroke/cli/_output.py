"""Checks that a command can write its file, and would destroy no data by it."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sklearn.utils import Bunch


def check_writable(path: Path) -> None:
    """Refuse a path at which `write_atomically` would fail, or that is protected."""
    target = Path(os.path.realpath(path))  # Still a link only if links form a loop.
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    if target.is_symlink() or (path.exists() and not path.is_file()):
        raise ValueError(f"{path} cannot be written: it is not a regular file.")
    if not (folder := target.parent).is_dir():
        raise ValueError(f"{path} cannot be written: there is no folder {folder}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"{path} cannot be written: permission denied.")


def check_not_data(
    path: Path, named: Sequence[str], *inputs: Bunch, is_earlier_output: Callable[[Path], bool]
) -> None:
    """Refuse to replace a file that `inputs` drew on, or that is or lies in one of those `named`.

    The one exception is an earlier output of the same command that gave no sample, so that a
    command can be run again with its output inside the data folder.
    """
    if not path.exists():
        return
    # Readers do not list hidden files and backups, so these are known by their folders.
    spellings = Path(os.path.normpath(path.absolute())), path.resolve()
    places = {path, *(folder for spelling in spellings for folder in spelling.parents)}
    is_named = any(_is_among(place, map(os.path.expanduser, named)) for place in places)
    if not is_named and not _is_among(path, (file for data in inputs for file in data.files)):
        return
    sources = {Path(source) for data in inputs for source in data.meta["source"].unique()}
    # A member of an archive is named as if the archive were a folder.
    gave_samples = _is_among(path, sources.union(*(source.parents for source in sources)))
    if gave_samples or not is_earlier_output(path):
        raise ValueError(
            f"{path} is part of the data, and would be overwritten. Name a file outside the data."
        )


def _is_among(path: Path, files: Iterable[str | Path]) -> bool:
    for file in files:
        with suppress(OSError):  # A member of an archive, or a link to nothing.
            if path.samefile(file):
                return True
    return False
