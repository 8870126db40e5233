"""The files that a path stands for: itself, or all that a folder or archive holds.

Archives are read in memory and never extracted, so no member can land outside them.
"""

import lzma
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from skstroke.io._packed import ARCHIVE, CODECS, PACKED, Unpacker, first_bytes, refuse

MAX_ARCHIVE_DEPTH = 4

# What a damaged file can raise. zipfile refuses passwords and rare codecs with a RuntimeError.
READ_ERRORS = (
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
    OverflowError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX(/|$))")


@dataclass(slots=True)
class File:
    """A file on disk or in an archive."""

    name: str  # Its path, with forward slashes, leading through any archives.
    load: Callable[[int], bytes]  # Gives that many unpacked bytes, or all for -1.
    root: str  # The folder or archive that it cannot refer out of.
    archive: dict[str, "File"] | None = None
    named: bool = False  # By the user, as opposed to found.
    linked: bool = False  # It is itself a symbolic link.
    broken: bool = False  # An archive or folder that would not open: `load` says why.
    companions: list[str] = field(default_factory=list)
    bytes_read: int = 0
    container: str | None = None  # The archive on disk that holds it.

    @property
    def suffix(self) -> str:
        """The extension in lower case, under that of any compression."""
        stem, suffix = posixpath.splitext(self.name.lower())
        return posixpath.splitext(stem)[1] if suffix in CODECS else suffix

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    def head(self) -> bytes:
        return self.load(4096)

    def read(self) -> bytes:
        data = self.load(-1)
        if not data or data.isspace():
            raise ValueError("the file is empty")
        self.bytes_read += len(data)
        return data

    def read_companion(self, folder: str, relative: str) -> tuple[str, bytes] | None:
        """Return the name and content of a file that this one needs, if it exists."""
        path = posixpath.join(folder, relative)
        if self.archive is None:
            resolved = Path(os.path.realpath(path))
            inside = any(resolved.is_relative_to(os.path.realpath(f)) for f in (self.root, folder))
            found = _on_disk(path, self.root) if inside and resolved.is_file() else None
        else:
            inside = posixpath.normpath(path).startswith(posixpath.normpath(self.root) + "/")
            found = self.archive.get(posixpath.normpath(path))
        if not inside:
            raise ValueError(f"{relative} lies outside the data set")
        if found is None:
            return None
        data = found.load(-1)
        self.companions.append(posixpath.normpath(path))
        self.bytes_read += len(data)
        return self.companions[-1], data


def list_files(source: Any, open_files: ExitStack) -> list[File]:
    """Return the files of a path. They can be read until `open_files` is closed."""
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"Expected the path of a file, folder or archive, got {source!r:.60}.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111  (a Path raises on "~notes.csv")
    name = path.as_posix()
    if not (os.fspath(source) and path.exists()):
        if members := _within_archive(path, open_files):
            return members
        raise MissingSourceError(f"{name if source else repr(source)}: no such file or folder")
    if path.is_dir():
        return list(_walk(name, name))
    if not path.is_file():
        raise ValueError(f"{name}: not a regular file or folder")
    if not ARCHIVE.search(name):
        return [_on_disk(name, path.parent.as_posix(), named=True, linked=path.is_symlink())]
    try:
        stream = open_files.enter_context(path.open("rb"))
        return _unpack(Unpacker(path.stat().st_size), name, stream)
    except READ_ERRORS as error:
        raise ValueError(f"{name}: {error}") from None


def _within_archive(path: Path, open_files: ExitStack) -> list[File]:
    """Return what a path stands for that leads into an archive, as `meta["source"]` does."""
    archive = next((up for up in path.parents if ARCHIVE.search(up.name) and up.is_file()), None)
    name = path.as_posix()
    files = [] if archive is None else list_files(archive, open_files)
    for file in files:
        file.named = file.name in (name, f"{name}.npy")  # NumPy adds that to an array's name.
    return [file for file in files if file.named or file.name.startswith(f"{name}/")]


class MissingSourceError(FileNotFoundError, ValueError):
    """A source does not exist, which is one of the ways in which it cannot be read."""


def _walk(root: str, folder: str, above: frozenset[str] = frozenset()) -> Iterator[File]:
    if (real := os.path.realpath(folder)) in above:  # A link back up the tree.
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        yield _broken(folder, root, error)
        return
    for entry in entries:
        name = entry.name if folder == "." else posixpath.join(folder, entry.name)
        if _HIDDEN.match(entry.name):
            continue
        try:
            if entry.is_dir():
                yield from _walk(root, name, above | {real})
            elif not entry.is_file():
                raise ValueError("not a regular file, or a link to nothing")
            elif ARCHIVE.search(name):
                data = Path(name).read_bytes()  # A folder may hold more than can stay open.
                yield from _unpack(Unpacker(len(data)), name, BytesIO(data))
            else:
                yield _on_disk(name, root, linked=entry.is_symlink())
        except READ_ERRORS as error:
            yield _broken(name, root, error)


def _on_disk(name: str, root: str, named: bool = False, linked: bool = False) -> File:
    def load(size: int) -> bytes:
        with open(name, "rb") as stream:  # noqa: PTH123  (a Path would double the time)
            if not name.lower().endswith(PACKED):
                return stream.read(size)
            return Unpacker(os.fstat(stream.fileno()).st_size).decompress(name, stream, size)

    return File(name, load, root, named=named, linked=linked)


def _broken(name: str, root: str, error: Exception) -> File:
    return File(name, partial(refuse, str(error)), root, broken=True)


def _unpack(unpacker: Unpacker, name: str, stream: IO[bytes], depth: int = 1) -> list[File]:
    """Return the files of an archive, and of the archives within it."""
    if depth > MAX_ARCHIVE_DEPTH:
        raise ValueError(f"archives are nested beyond the limit of {MAX_ARCHIVE_DEPTH}")
    files: list[File] = []
    by_name: dict[str, File] = {}
    for member, load in unpacker.members(name, stream):
        member = posixpath.normpath(member.replace("\\", "/")).lstrip("/")
        if _HIDDEN.search(member):
            continue
        path = f"{name}/{member}"
        try:
            if member.startswith("../"):
                raise ValueError("its path leads outside the archive")
            if member.lower().endswith(PACKED):
                if ARCHIVE.search(member):
                    files += _unpack(unpacker, path, BytesIO(load(-1)), depth + 1)
                    continue
                load = partial(first_bytes, unpacker.decompress(member, BytesIO(load(-1))))
            files.append(File(path, load, name, by_name))
            by_name[posixpath.normpath(path)] = files[-1]
        except READ_ERRORS as error:
            if unpacker.left < 0:
                raise
            files.append(_broken(path, name, error))
    for file in files:
        file.container = name  # The outermost archive is the last to set this.
    return files
