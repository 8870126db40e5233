"""The files that a source stands for: itself, or all that a folder or archive holds.

Archives are never extracted under their members' names, so no member can land outside them.
"""

import errno
import io
import lzma
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from skstroke.io._packed import (
    ARCHIVE,
    COMPRESSED,
    MAX_BYTES_IN_MEMORY,
    ZIP_MAGIC,
    Opener,
    Spool,
    Unpacker,
    decompressed,
    refuse,
)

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

_EXHAUSTED = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE)
# Xournal and many editors keep the version before the last save under a name that ends in "~".
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX(/|$))|\.\w+~$")
_XML_ENCODING = re.compile(r"""\A(\ufeff?\s*<\?xml[^>]*?)\sencoding\s*=\s*["'][^"']*["']""")


def fault_of_file(error: Exception) -> str:
    """Return why a file cannot be read, or raise if the machine ran out of memory or space."""
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        raise error
    if str(error).endswith("C error: out of memory"):  # pandas' parser raises a ValueError.
        raise MemoryError(error) from None
    return str(error)


@dataclass(slots=True)
class File:
    """A file on disk, in an archive, or open already."""

    name: str  # Its path, with forward slashes, leading through any archives.
    opener: Opener
    root: str  # The folder or archive that it cannot refer out of.
    archive: dict[str, "File"] | None = None  # The files that it can refer to, if not on disk.
    path: str | None = None  # Of the file on disk that is it or holds it.
    unpacker: Unpacker | None = None  # That of its archive.
    named: bool = False  # By the user, as opposed to found.
    linked: bool = False  # It is itself a symbolic link.
    broken: bool = False  # An archive or folder that would not open: `opener` says why.
    in_found_archive: bool = False  # Its archive lies in a folder, and was not named.
    companions: list[str] = field(default_factory=list)
    bytes_read: int = 0

    @property
    def suffix(self) -> str:
        """The extension in lower case, under that of any compression."""
        return posixpath.splitext(COMPRESSED.sub("", self.name).lower())[1]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Give the content as a stream, decompressed if need be."""
        with self.opener() as stream:
            yield decompressed(self.name, stream, self.allowance)

    def allowance(self) -> Unpacker:
        return self.unpacker or Unpacker(Path(self.name).stat().st_size)

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def chunks(self) -> Iterator[bytes]:
        """Yield the content in pieces of 64 kB. A blank file is an error."""
        blank = True
        with self.open() as stream:
            while chunk := stream.read(1 << 16):
                blank = blank and chunk.isspace()
                self.bytes_read += len(chunk)
                yield chunk
        if blank:
            raise ValueError("the file is empty")

    def read(self) -> bytes:
        return _join(self.chunks())

    def companion(self, folder: str, relative: str) -> "File | None":
        """Return a file that this one needs, if it exists."""
        path = posixpath.join(folder, relative)
        if self.archive is None:
            resolved = Path(os.path.realpath(path))
            inside = any(resolved.is_relative_to(os.path.realpath(f)) for f in (self.root, folder))
            found = _on_disk(path, self.root) if inside and resolved.is_file() else None
        else:
            inside = posixpath.normpath(path).startswith(posixpath.normpath(self.root) + "/")
            found = self.archive.get(posixpath.normpath(path))
        if not inside and self.archive != {}:
            raise ValueError(f"{relative} lies outside the data set")
        if found is not None:
            self.companions.append(posixpath.normpath(path))
        return found

    def read_companion(self, folder: str, relative: str) -> tuple[str, bytes] | None:
        """Return the name and content of a file that this one needs, if it exists."""
        if (found := self.companion(folder, relative)) is None:
            return None
        with found.open() as stream:
            return self.companions[-1], _join(iter(partial(stream.read, 1 << 16), b""))


def _join(chunks: Iterator[bytes]) -> bytes:
    """Join chunks without holding them twice. One `read()` would allocate what a zip claims."""
    content = io.BytesIO()
    content.writelines(chunks)
    return content.getvalue()


class MissingSourceError(FileNotFoundError, ValueError):
    """A source does not exist, which is one of the ways in which it cannot be read."""


class Lister(ExitStack):
    """Finds the files of sources. They can be read until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.spool = Spool()
        self.callback(self.spool.close)

    def of_path(self, source: Any) -> list[File]:
        if not isinstance(source, str | os.PathLike):
            raise ValueError(
                f"Expected an open file or the path of a file or folder, got {source!r:.60}."
            )
        path = Path(os.path.expanduser(source))  # noqa: PTH111  (a Path raises on "~notes.csv")
        name = path.as_posix()
        if not (os.fspath(source) and path.exists()):
            if members := self._within_archive(path):
                return members
            raise MissingSourceError(f"{name if source else repr(source)}: no such file or folder")
        if path.is_dir():
            return list(self._walk(name, name))
        if not path.is_file():
            raise ValueError(f"{name}: not a regular file or folder")
        if not ARCHIVE.search(name):
            return [_on_disk(name, path.parent.as_posix(), named=True, linked=path.is_symlink())]
        try:
            return self._archive_on_disk(name)
        except READ_ERRORS as error:
            raise ValueError(f"{name}: {fault_of_file(error)}") from None

    def of_stream(self, stream: Any, position: int) -> list[File]:
        """Return the files of an open file, from where it stands. It is left there if it can be."""
        name = getattr(stream, "name", None)
        name = Path(name).as_posix() if name and isinstance(name, str) else f"<stream {position}>"
        try:
            opener = self._copy(stream)
            unpacker = Unpacker(opener().seek(0, io.SEEK_END))
            file = File(name, opener, posixpath.dirname(name) or ".", {}, None, unpacker, True)
            with suppress(AttributeError, OSError, ValueError):
                if os.path.samestat(os.fstat(stream.fileno()), Path(name).stat()):
                    file.archive, file.path = None, name
            head = file.head()
            if head.startswith(ZIP_MAGIC) or head[257:262] == b"ustar":
                return self._members(unpacker, name, opener(), file.path)
        except READ_ERRORS as error:
            raise ValueError(f"{name}: {fault_of_file(error)}") from None
        return [file]

    def _copy(self, stream: Any) -> Opener:
        def read(size: int) -> bytes:
            chunk = stream.read(size)
            # Text has been decoded, so the encoding that XML declares no longer holds.
            return _XML_ENCODING.sub(r"\1", chunk).encode() if isinstance(chunk, str) else chunk

        start = None
        with suppress(AttributeError, OSError):  # A pipe has no position.
            start = stream.tell() if stream.seekable() else None
        opener = self.spool.keep(read)
        if start is not None:
            stream.seek(start)
        return opener

    def _within_archive(self, path: Path) -> list[File]:
        """Return what a path stands for that leads into an archive, as `meta["source"]` does."""
        archive = next(
            (up for up in path.parents if ARCHIVE.search(up.name) and up.is_file()), None
        )
        name = path.as_posix()
        files = [] if archive is None else self.of_path(archive)
        for file in files:
            file.named = file.name in (name, f"{name}.npy")  # NumPy adds that to an array's name.
        return [file for file in files if file.named or file.name.startswith(f"{name}/")]

    def _walk(self, root: str, folder: str, above: frozenset[str] = frozenset()) -> Iterator[File]:
        if (real := os.path.realpath(folder)) in above:  # A link back up the tree.
            return
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            yield _broken(folder, root, None, error)
            return
        for entry in entries:
            name = entry.name if folder == "." else posixpath.join(folder, entry.name)
            if _HIDDEN.search(entry.name):
                continue
            try:
                if entry.is_dir():
                    yield from self._walk(root, name, above | {real})
                elif not entry.is_file():
                    raise ValueError("not a regular file, or a link to nothing")
                elif ARCHIVE.search(name):
                    for member in self._archive_on_disk(name):
                        member.in_found_archive = True
                        yield member
                else:
                    yield _on_disk(name, root, linked=entry.is_symlink())
            except READ_ERRORS as error:
                yield _broken(name, root, name, error)

    def _archive_on_disk(self, name: str) -> list[File]:
        stream: IO[bytes] = self.enter_context(Path(name).open("rb"))  # noqa: SIM115
        size = Path(name).stat().st_size
        if size <= MAX_BYTES_IN_MEMORY:  # A folder may hold more small ones than can stay open.
            with stream as small:
                stream = self.spool.keep(small.read)()
        return self._members(Unpacker(size), name, stream, name)

    def _members(
        self, unpacker: Unpacker, name: str, stream: IO[bytes], path: str | None, depth: int = 1
    ) -> list[File]:
        """Return the files of an archive, and of the archives within it."""
        if depth > MAX_ARCHIVE_DEPTH:
            raise ValueError(f"archives are nested beyond the limit of {MAX_ARCHIVE_DEPTH}")
        files: list[File] = []
        by_name: dict[str, File] = {}
        for member, opener in unpacker.members(name, stream, self.spool):
            member = posixpath.normpath(member.replace("\\", "/")).lstrip("/")
            if _HIDDEN.search(member):
                continue
            inner = f"{name}/{member}"
            try:
                if member.startswith("../"):
                    raise ValueError("its path leads outside the archive")
                if ARCHIVE.search(member):
                    with opener() as packed:
                        copy = self.spool.keep(packed.read)()
                    files += self._members(unpacker, inner, copy, path, depth + 1)
                else:
                    files.append(File(inner, opener, name, by_name, path, unpacker))
                    by_name[posixpath.normpath(inner)] = files[-1]
            except READ_ERRORS as error:
                if unpacker.left < 0:
                    raise
                files.append(_broken(inner, name, path, error))
        return files


def _on_disk(name: str, root: str, named: bool = False, linked: bool = False) -> File:
    opener: Any = partial(open, name, "rb")
    return File(name, opener, root, path=name, named=named, linked=linked)


def _broken(name: str, root: str, path: str | None, error: Exception) -> File:
    return File(name, partial(refuse, fault_of_file(error)), root, path=path, broken=True)
