"""Files that are there twice. A sample read twice would be on both sides of a fold."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter

from skstroke.io._packed import ARCHIVE, CHUNK_BYTES, COMPRESSED, refuse
from skstroke.io._sources import READ_ERRORS, File, fault_of_file


def without_aliases(files: list[File]) -> Iterator[File]:
    """Keep one name of each file that several paths or links lead to."""
    real_folder = cache(os.path.realpath)  # Resolving every file would slow large folders down.
    kept: dict[tuple[str, str], File] = {}
    for file in sorted(files, key=attrgetter("linked")):
        folder, name = os.path.split(os.path.realpath(file.name) if file.linked else file.name)
        first = kept.setdefault((real_folder(folder), name), file)
        first.named |= file.named
        # An archive may hold several members of one name.
        if first is file or (file.archive is not None and file.archive is first.archive):
            yield file


def without_packed_copies(files: Iterable[File]) -> Iterator[File]:
    """Leave out `X.gz` beside `X`, and the members of an archive beside what it unpacks to."""
    kept: dict[str, File] = {}
    for file in sorted(
        files, key=lambda it: (it.in_found_archive, bool(COMPRESSED.search(it.name)))
    ):
        plain = COMPRESSED.sub("", file.name)
        places = [plain]
        if file.in_found_archive:  # It is unpacked beside the archive, or in a folder of its name.
            member = plain.removeprefix(f"{file.root}/")
            places += [posixpath.join(posixpath.dirname(file.root), member)]
            places += [f"{ARCHIVE.sub('', file.root)}/{member}"]
        twins = [kept[at] for at in places if at in kept and kept[at].name != file.name]
        if original := next((twin for twin in twins if _same_content(twin, file)), None):
            original.named |= file.named
        elif kept.get(plain) in twins and not file.named:  # Most likely an earlier version.
            reason = f"it differs from {kept[plain].name}, which is read in its place"
            yield replace(file, opener=partial(refuse, reason), broken=True)
        else:
            kept.setdefault(plain, file)
            kept.setdefault(places[-1], file)
            yield file


def _same_content(first: File, second: File) -> bool:
    try:
        with first.open() as one, second.open() as other:
            while (chunk := one.read(CHUNK_BYTES)) == other.read(CHUNK_BYTES):
                if not chunk:
                    return True
    except READ_ERRORS as error:
        fault_of_file(error)  # Reading will report it.
    return False
