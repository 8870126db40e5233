"""The statements of a UNIPEN file, and where the files that it includes are."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from io import TextIOWrapper
from pathlib import Path

from skstroke.io._sources import File

_KEYWORD = re.compile(r"\n[ \t]*\.([A-Za-z]\w*)")
_ABSOLUTE_ON_WINDOWS = re.compile(r"[A-Za-z]:/|//")
_CHUNK_CHARACTERS = 1 << 16


def read_statements(
    file: File, check: Callable[[int, int], None]
) -> Iterator[tuple[int, str, str]]:
    """Yield the line, keyword and argument of each statement.

    While a long argument is being read, `check` gets its line and its words so far.
    """
    line, keyword, n_words = 0, "", 0
    pieces: list[str] = []
    with file.open() as stream:
        # Old files have comments in other encodings, and only labels matter.
        text = TextIOWrapper(stream, "utf-8-sig", "replace")
        while chunk := text.read(_CHUNK_CHARACTERS) + text.readline(_CHUNK_CHARACTERS):
            if "\0" in chunk:
                raise ValueError("it is not UTF-8 text: save the file as UTF-8")
            file.bytes_read += len(chunk)
            rest, *found = _KEYWORD.split("\n" + chunk.rstrip("\x1a"))  # DOS ends a file with that.
            pieces.append(rest[1:])
            if not found and keyword.startswith("PEN_"):
                n_words += len(rest.split()) - 1  # The chunk may end within a word.
                check(line, n_words)
            for position, (following, start) in enumerate(
                zip(found[::2], found[1::2], strict=True)
            ):
                argument = "".join(pieces)
                if keyword:
                    yield line, keyword, argument
                # The line end before the keyword was split off, unless it ended the last chunk.
                line += argument.count("\n") + (position > 0 or rest != "") + (not keyword)
                keyword, pieces, n_words = following.upper(), [start], 0
        text.detach()
    if keyword:
        yield line, keyword, "".join(pieces)


def find_include(file: File, folder: str, name: str) -> File | None:
    """Look for an included file in `folder`, and then in the distribution's `include` folder."""
    names = [name.replace("\\", "/")]
    if _ABSOLUTE_ON_WINDOWS.match(names[0]):  # The data has been moved since: try its last parts.
        parts = [part for part in names[0].split("/")[1:] if part not in ("", "..")]
        names = ["/".join(parts[start:]) for start in range(len(parts))]
    places = [(folder, name) for name in names]
    if (top := _distribution(file, folder)) is not None:
        places += [(top, f"include/{name}") for name in names if ".." not in name]
    for place, relative in places:
        for suffix in "", ".gz", ".Z", ".bz2", ".xz":
            if found := file.companion(place, relative + suffix):
                return found
    for place, relative in places:  # Windows ignores case.
        if spelled := _as_spelled(file, place, relative):
            return file.companion(place, spelled)
    return None


def _distribution(file: File, folder: str) -> str | None:
    """Return the nearest folder above that has `data` and `include` folders, if there is one."""
    if file.archive is None:
        above = Path(os.path.abspath(folder), "file").parents  # noqa: PTH100  (links are kept)
        tops = (up.parent for up in above if up.name.lower() in ("data", "include"))
        found = (top for top in tops if (top / "include").is_dir() or (top / "INCLUDE").is_dir())
        return next((top.as_posix() for top in found), None)
    inner = folder.removeprefix(file.root) + "/"
    match = re.match(r"(?i)(.*?)/include/", inner) or re.match(r"(?i)(.*)/data/(?:.*/)?", inner)
    return file.root + match[1] if match else None


def _as_spelled(file: File, folder: str, relative: str) -> str | None:
    """Return the path of a file in `folder` that differs from `relative` only in case."""
    if file.archive is not None:
        wanted = posixpath.normpath(f"{folder}/{relative}")
        names = (name for name in file.archive if name.lower() == wanted.lower())
        return next((posixpath.relpath(name, folder) for name in names), None)
    path = Path(folder)
    for part in relative.split("/"):
        entries = path.iterdir() if path.is_dir() else ()
        path = next((it for it in entries if it.name.lower() == part.lower()), path / part)
    return path.relative_to(folder).as_posix() if path.is_file() else None


def include_folders(files: Iterable[File]) -> tuple[str, ...]:
    """Return the `include` folders beside `data` folders, in lower case. They hold no samples."""
    names = {f"/{file.folder}/".lower() for file in files}
    tops = {name[: match.start()] for name in names for match in re.finditer("/data(?=/)", name)}
    return tuple(f"{top}/include/"[1:] for top in tops)
