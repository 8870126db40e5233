"""What reading ink and reading images share: going through the files, and the result."""

import os
import posixpath
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke.io._duplicates import without_aliases, without_packed_copies
from skstroke.io._sources import READ_ERRORS, File, Lister, fault_of_file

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
    positions: Sequence[int] = ()  # In the file, counting skipped samples. By default, in turn.


class Listing(list[File]):
    """The files to read, out of all that were `found`."""

    def __init__(self, chosen: Iterable[File], found: list[File]) -> None:
        super().__init__(chosen)
        self.found = found

    def on_disk(self) -> list[str]:
        """Return the real paths of the files that were found or drawn on, or of their archives."""
        names = {file.path for file in self.found if file.path is not None}
        names.update(name for file in self if file.archive is None for name in file.companions)
        real_folder = cache(os.path.realpath)  # Resolving every file would slow large folders down.
        paths = (os.path.join(real_folder(up), name) for up, name in map(os.path.split, names))  # noqa: PTH118
        return sorted({os.path.realpath(path) if os.path.islink(path) else path for path in paths})  # noqa: PTH114


def as_list(source: Any) -> list[Any]:
    single = isinstance(source, str | bytes | os.PathLike | pd.DataFrame) or not np.iterable(source)
    return [source] if single or hasattr(source, "read") else list(source)


@contextmanager
def open_files(
    sources: Iterable[Any], pattern: str | Sequence[str] | None = None
) -> Iterator[Listing]:
    """Give the files of all paths, in order of path and each once, and then the open files."""

    def matching(files: list[File]) -> list[File]:
        if pattern is None:
            return files
        patterns = as_list(pattern)
        return [f for f in files if f.broken or any(fnmatchcase(f.name, p) for p in patterns)]

    with Lister() as lister:
        found: list[File] = []
        opened: list[File] = []
        for position, source in enumerate(sources):
            if hasattr(source, "read"):
                files = without_packed_copies(lister.of_stream(source, position))
                opened += sorted(files, key=_BY_NAME)
            else:
                found += sorted(lister.of_path(source), key=_BY_NAME)
        distinct = sorted(without_packed_copies(without_aliases(matching(found))), key=_BY_NAME)
        yield Listing(distinct + matching(opened), found + opened)


def read_files(
    files: Sequence[File],
    read: Callable[[File], Part | None],
    check: Callable[[Part], None] = lambda part: None,
) -> list[Part]:
    """Read each file. `read` gives None for a file of another kind, such as a README.

    An error from `check` ends the reading.
    """
    parts = []
    unreadable = set()
    for file in files:  # Parsing holds the GIL: threads would only slow it down.
        try:
            part = read(file)
        except READ_ERRORS as error:
            reason = fault_of_file(error)
            if file.named:
                raise ValueError(f"{file.name}: {reason}") from None
            unreadable.add(file.name)
            part = Part(file.name, None, skipped=[reason])
        if part is not None:
            check(part)
            parts.append(part)
    # A file that another one includes is a part of that one. If both fail, both are reported.
    included = {name for file in files for name in file.companions}
    used = {name for file in files if file.name not in unreadable for name in file.companions}
    return [
        part
        for part in parts
        if posixpath.normpath(part.source) not in (used if part.source in unreadable else included)
    ]


def label_by_folder(part: Part, file: File) -> Part:
    """Give unlabelled samples the name of the folder that their file lies in."""
    if file.archive is not None and (file.folder or ".") == file.root:
        return part
    name = Path(os.path.abspath(file.folder)).name  # noqa: PTH100  (links keep their own name)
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
    labels = _composed([label for part in parts for label in part.labels])
    writers = _composed([writer for part in parts for writer in part.writers])
    positions = [at for part in parts for at in part.positions or range(len(part.labels))]
    return Bunch(
        data=join(parts),
        target=np.array(labels, dtype=object),
        meta=_frame(np.array([origins, writers, expressions], dtype=object).T, _META),
        skipped=_frame(np.array(skipped, dtype=object).reshape(-1, 2), _SKIPPED),
        positions=np.array(positions, dtype=np.intp),
        files=files.on_disk(),
    )


def _composed(texts: list[str | None]) -> list[str | None]:
    """Spell an accented letter in one way. macOS, for one, stores the accent apart."""
    spellings = {text: text and unicodedata.normalize("NFC", text) for text in set(texts)}
    return [spellings[text] for text in texts]


def _frame(rows: np.ndarray, columns: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.copy(), dtype=object, copy=False)
