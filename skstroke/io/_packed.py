"""Compressed files and archives, unpacked as streams within an allowance of bytes."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NoReturn

from uncompresspy import LZWFile

# A packed file may grow to the larger of these two. Real pen data grows less than twentyfold.
MAX_UNPACKED_BYTES = 256 << 20
MAX_UNPACKED_RATIO = 100
MAX_BYTES_IN_MEMORY = 8 << 20  # Of an archive. A larger one stays on disk.
CHUNK_BYTES = 1 << 20

COMPRESSED = re.compile(r"\.(gz|bz2|xz|z)$", re.IGNORECASE)
ARCHIVE = re.compile(r"\.(zip|npz|tgz|tar(\.(gz|bz2|xz|z))?|7z|rar|zst)$", re.IGNORECASE)
ZIP_MAGIC = b"PK\3\4"

Opener = Callable[[], IO[bytes]]  # Gives a new stream of the same bytes at each call.

_CODECS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "compress": LZWFile,
}
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<compress>\x1f\x9d[\x89-\x90])"
)


class _Window(io.RawIOBase):
    """A part of a stream, with a position of its own."""

    def __init__(self, stream: IO[bytes], start: int, size: int) -> None:
        self.stream, self.start, self.size, self.position = stream, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        self.stream.seek(self.start + self.position)
        data = self.stream.read(max(0, min(len(buffer), self.size - self.position)))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def _open_window(stream: IO[bytes], start: int, size: int) -> IO[bytes]:
    return io.BufferedReader(_Window(stream, start, size))


class _Metered(io.RawIOBase):
    """A decompressing stream that reports how far it has got."""

    def __init__(self, stream: IO[bytes], report: Callable[[int], None]) -> None:
        self.stream, self.report = stream, report

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        self.report(self.stream.tell())
        buffer[: len(data)] = data
        return len(data)


class Spool(SpooledTemporaryFile[bytes]):
    """Holds copies of streams that cannot seek: in memory, or in a temporary file once large."""

    def __init__(self) -> None:
        super().__init__(max_size=MAX_BYTES_IN_MEMORY)

    def keep(self, read: Callable[[int], bytes]) -> Opener:
        """Store all that `read` gives, and return what opens it."""
        start = end = self.seek(0, io.SEEK_END)
        while chunk := read(CHUNK_BYTES):
            self.seek(end)  # `read` may itself draw on the spool.
            end += self.write(chunk)
        return partial(_open_window, self, start, end - start)


class Unpacker:
    """Opens one packed file and those inside it, within one allowance of bytes."""

    def __init__(self, packed_size: int) -> None:
        self.limit = self.left = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed_size)
        self.reached: dict[str, int] = {}

    def spend(self, name: str, size: int) -> None:
        """Count a file's first `size` bytes against the allowance, unless they were counted."""
        if size > (counted := self.reached.get(name, 0)):
            self.reached[name] = size
            self.left -= size - counted
        if self.left < 0:
            raise ValueError(
                f"it unpacks to more than the limit of {self.limit >> 20:,} MB. "
                "If you trust it, unpack it yourself"
            )

    def members(self, name: str, stream: IO[bytes], spool: Spool) -> Iterator[tuple[str, Opener]]:
        """Yield the name of each member of an archive, and what opens it."""
        if name.lower().endswith((".7z", ".rar", ".zst")):
            raise ValueError("this kind of compression is not supported: unpack it first")
        if name.lower().endswith((".zip", ".npz")) or _peek(stream).startswith(ZIP_MAGIC):
            archive = zipfile.ZipFile(stream)
            self.spend(name, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if not member.filename.endswith(("/", "\\")):
                    yield _member_name(member), partial(archive.open, member)
            return
        # Members are read by name, and going back in a compressed stream means starting over.
        if (unpacked := decompressed(name, stream, lambda: self)) is not stream:
            stream = spool.keep(unpacked.read)()
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            for entry in tar:
                if entry.isfile() and not entry.issparse():
                    yield entry.name, partial(_open_window, stream, entry.offset_data, entry.size)
                elif not entry.isdir():
                    yield entry.name, partial(refuse, "links in archives are not followed")


def decompressed(name: str, stream: IO[bytes], unpacker: Callable[[], Unpacker]) -> IO[bytes]:
    """Return a stream as it is, or else without the compression that its first bytes show."""
    if (magic := _MAGIC.match(_peek(stream))) is None:
        return stream
    unpacked = _CODECS[str(magic.lastgroup)](stream)
    return io.BufferedReader(_Metered(unpacked, partial(unpacker().spend, name)))


def refuse(reason: str) -> NoReturn:
    """Stand in for the opener of a file that cannot be read."""
    raise ValueError(reason)


def _peek(stream: Any) -> bytes:
    return stream.peek(16)[:16]


def _member_name(member: zipfile.ZipInfo) -> str:
    """Return a name that may become a label. macOS writes UTF-8 without setting the flag for it."""
    if not (member.filename.isascii() or member.flag_bits & 0x800):
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename
