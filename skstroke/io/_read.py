"""What reading ink and reading images share: going through the files, and the result."""

import os
import posixpath
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke.io._sources import READ_ERRORS, File, list_files

_BY_NAME = attrgetter("name")
_META = pd.Index(["source", "writer", "expression"])
_SKIPPED = pd.Index(["source", "reason"])


class Part(NamedTuple):
    """The samples of one file, and the reasons for which others were left out."""

    source: str
    data: Any
    labels: Sequence[str | None] = ()
    writers: Sequence[str | None] = ()
    expressions: Sequence[int] = ()  # Numbered within the file.
    skipped: Sequence[str] = ()
    y_up: bool = False  # Whether the reader of ink has negated y.


class Listing(list[File]):
    """The files to read, out of all that were `found`."""

    def __init__(self, chosen: Iterable[File], found: list[File]) -> None:
        super().__init__(chosen)
        self.found = found

    def on_disk(self) -> list[str]:
        """Return the real paths of the files that were found or drawn on, or of their archives."""
        names = {file.container or file.name for file in self.found}
        names.update(name for file in self if not file.container for name in file.companions)
        real_folder = cache(os.path.realpath)  # Resolving every file would slow large folders down.
        paths = (os.path.join(real_folder(up), name) for up, name in map(os.path.split, names))  # noqa: PTH118
        return sorted({os.path.realpath(path) if os.path.islink(path) else path for path in paths})  # noqa: PTH114


def as_list(source: Any) -> list[Any]:
    single = isinstance(source, str | bytes | os.PathLike | pd.DataFrame) or not np.iterable(source)
    return [source] if single or hasattr(source, "read") else list(source)


@contextmanager
def open_files(
    paths: Iterable[Any], pattern: str | Sequence[str] | None = None
) -> Iterator[Listing]:
    """Give the files of all paths, in order of path, and each only once."""
    with ExitStack() as stack:
        found = files = [
            file for path in paths for file in sorted(list_files(path, stack), key=_BY_NAME)
        ]
        if pattern is not None:
            patterns = as_list(pattern)
            files = [f for f in files if f.broken or any(fnmatchcase(f.name, p) for p in patterns)]
        yield Listing(sorted(_without_overlap(files), key=_BY_NAME), found)


def _without_overlap(files: list[File]) -> Iterator[File]:
    """Keep one name of each file. One read twice would be on both sides of a fold."""
    real_folder = cache(os.path.realpath)  # Resolving every file would slow large folders down.
    kept: dict[tuple[str, str], File] = {}
    for file in sorted(files, key=attrgetter("linked")):
        folder, name = os.path.split(os.path.realpath(file.name) if file.linked else file.name)
        first = kept.setdefault((real_folder(folder), name), file)
        first.named |= file.named
        # An archive may hold several members of one name.
        if first is file or (file.archive is not None and file.archive is first.archive):
            yield file


def read_files(
    files: Sequence[File],
    read: Callable[[File], Part | None],
    check: Callable[[Part], None] = lambda part: None,
) -> list[Part]:
    """Read each file. `read` gives None for a file of another kind, such as a README.

    An error from `check` ends the reading.
    """
    parts = []
    for file in files:  # Parsing holds the GIL: threads would only slow it down.
        try:
            part = read(file)
        except READ_ERRORS as error:
            if file.named:
                raise ValueError(f"{file.name}: {error}") from None
            file.companions.clear()
            part = Part(file.name, None, skipped=[str(error)])
        if part is not None:
            check(part)
            parts.append(part)
    # A file that another one includes has been read as a part of that one.
    companions = {name for file in files for name in file.companions}
    return [p for p in parts if not (companions and posixpath.normpath(p.source) in companions)]


def label_by_folder(part: Part, file: File) -> Part:
    """Give unlabelled samples the name of the folder that their file lies in."""
    if file.archive is not None and file.folder == file.root:
        return part
    name = Path(os.path.abspath(file.folder)).name  # noqa: PTH100  (links keep their own name)
    name = unicodedata.normalize("NFC", name)  # macOS takes accents apart.
    return part._replace(labels=[name if label is None else label for label in part.labels])


def as_bunch(
    parts: list[Part],
    join: Callable[[list[Part]], Any],
    files: Listing,
    sources: list[Any],
    kind: str,
) -> Bunch:
    """Put the parts together, and warn of what was skipped."""
    if not parts:
        names = ", ".join(map(str, sources)) or "the empty list"
        raise ValueError(f"No {kind} file was found in {names}.")
    skipped = [(part.source, reason) for part in parts for reason in part.skipped]
    if skipped:
        warnings.warn(
            f"Skipped {len(skipped):,} unreadable or empty item{'s' * (len(skipped) > 1)}, "
            f"listed in `skipped`. The first is {': '.join(skipped[0])}",
            stacklevel=3,
        )
    parts = [part for part in parts if part.labels]
    times_read: Counter[str] = Counter()
    origins: list[str] = []
    expressions: list[str] = []
    for part in parts:
        times_read[part.source] += 1
        prefix = part.source + "#" * times_read[part.source]
        ids = {number: f"{prefix}{number}" for number in set(part.expressions)}
        origins += [part.source] * len(part.labels)
        expressions += map(ids.__getitem__, part.expressions)
    writers = [writer for part in parts for writer in part.writers]
    return Bunch(
        data=join(parts),
        target=np.array([label for part in parts for label in part.labels], dtype=object),
        meta=_frame(np.array([origins, writers, expressions], dtype=object).T, _META),
        skipped=_frame(np.array(skipped, dtype=object).reshape(-1, 2), _SKIPPED),
        files=files.on_disk(),
    )


def _frame(rows: np.ndarray, columns: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.copy(), dtype=object, copy=False)
