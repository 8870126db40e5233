"""Compressed files and archives, unpacked in memory within an allowance of bytes."""

import bz2
import gzip
import lzma
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import IO, Any, NoReturn

# A packed file may grow to the larger of these two. Real pen data grows less than twentyfold.
MAX_UNPACKED_BYTES = 256 << 20
MAX_UNPACKED_RATIO = 100

CODECS: dict[str, Any] = {".gz": gzip, ".tgz": gzip, ".bz2": bz2, ".xz": lzma}
_ZIPS = (".zip", ".npz")
PACKED = (*_ZIPS, ".tar", ".7z", ".rar", ".z", ".zst", *CODECS)
ARCHIVE = re.compile(r"\.(zip|npz|tgz|tar(\.(gz|bz2|xz))?|7z|rar|z|zst)$", re.IGNORECASE)


class Unpacker:
    """Opens one packed file and those inside it, within one allowance of bytes."""

    def __init__(self, packed_size: int) -> None:
        self.limit = self.left = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed_size)

    def spend(self, size: int) -> None:
        """Count unpacked bytes against the allowance."""
        self.left -= size
        if self.left < 0:
            raise ValueError(
                f"it unpacks to more than the limit of {self.limit >> 20:,} MB. "
                "If you trust it, unpack it yourself"
            )

    def decompress(self, name: str, stream: IO[bytes], size: int = -1) -> bytes:
        """Return `size` bytes, or all for -1, of a file whose name tells its compression."""
        codec = CODECS.get(posixpath.splitext(name.lower())[1])
        unpacked = stream if codec is None else codec.open(stream)
        if size >= 0:
            return unpacked.read(size)
        chunks = []
        while chunk := unpacked.read(1 << 20):
            self.spend(len(chunk))
            chunks.append(chunk)
        return b"".join(chunks)

    def members(self, name: str, stream: IO[bytes]) -> Iterator[tuple[str, Callable[[int], bytes]]]:
        """Yield the name of each member of an archive, and what loads it."""
        if name.lower().endswith(_ZIPS):
            archive = zipfile.ZipFile(stream)
            self.spend(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if not member.filename.endswith(("/", "\\")):
                    yield _member_name(member), partial(_read_member, archive, member)
        elif name.lower().endswith((".tar", *CODECS)):
            with tarfile.open(fileobj=BytesIO(self.decompress(name, stream)), mode="r:") as tar:
                for entry in tar:
                    if entry.isfile() and not entry.issparse() and (file := tar.extractfile(entry)):
                        yield entry.name, partial(first_bytes, file.read())
                    elif not entry.isdir():
                        yield entry.name, partial(refuse, "links in archives are not followed")
        else:
            raise ValueError("this kind of compression is not supported: unpack it first")


def refuse(reason: str, size: int) -> NoReturn:
    """Stand in for the loader of a file that cannot be read."""
    raise ValueError(reason)


def first_bytes(data: bytes, size: int) -> bytes:
    """Load a file that is in memory already."""
    return data if size < 0 else data[:size]


def _member_name(member: zipfile.ZipInfo) -> str:
    """Return a name that may become a label. macOS writes UTF-8 without setting the flag for it."""
    if not (member.filename.isascii() or member.flag_bits & 0x800):
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    with archive.open(member) as stream:  # Always a size, in case the header understates it.
        return stream.read(member.file_size + 1 if size < 0 else size)
