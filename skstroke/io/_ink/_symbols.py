"""What each ink format yields, and the checks that all of it passes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skstroke._ink import MAX_COORDINATE, Ink, ink_from_valid_arrays, offsets_from_counts
from skstroke.io._read import Part
from skstroke.io._sources import File

MAX_POINTS = 1_000_000  # In a symbol.
MAX_NESTING = 100

NO_POINTS = np.empty((0, 2))


class Symbol(NamedTuple):
    """One symbol as a file gives it."""

    place: str  # For messages, such as "the drawing on line 3".
    strokes: list[np.ndarray]
    label: str | None = None
    writer: str | None = None
    expression: int | None = None  # None if it stands alone.
    flaw: str | None = None  # Why it has to be skipped.
    y_up: bool = False  # In the file. The reader has negated y already.


def check_size(place: str, n_points: int) -> None:
    if n_points > MAX_POINTS:
        raise ValueError(f"{place} has more than the limit of {MAX_POINTS:,} points")


def gather(source: str, symbols: Iterable[Symbol], file: File | None = None) -> Part:
    """Check a file's symbols and pack them into arrays."""
    kept, skipped, strokes, stroke_sizes, symbol_sizes = [], [], [], [], []
    positions = []
    used = 0
    for position, symbol in enumerate(symbols):
        sizes = list(map(len, symbol.strokes))
        n_points = sum(sizes)
        used += n_points + len(sizes)
        check_size(symbol.place, n_points)
        if used > 2 * MAX_POINTS and file is not None and used > file.bytes_read > 0:
            raise ValueError(f"by {symbol.place}, strokes are reused beyond the limit")
        if symbol.flaw or not n_points:
            skipped.append(f"{symbol.place} {symbol.flaw or 'has no points'}")
            continue
        if 0 in sizes:
            sizes = list(filter(None, sizes))
        kept.append(symbol)
        positions.append(position)
        strokes += symbol.strokes
        stroke_sizes += sizes
        symbol_sizes.append(len(sizes))
    if not kept:
        return Part(source, None, skipped=skipped)
    points = np.concatenate(strokes)
    if not np.abs(points).max() <= MAX_COORDINATE:  # NaN fails this too.
        for symbol in kept:
            if not np.abs(np.concatenate(symbol.strokes)).max() <= MAX_COORDINATE:
                raise ValueError(
                    f"{symbol.place} has a coordinate that is missing, not finite or beyond "
                    f"{MAX_COORDINATE:g}"
                )
    _, _, labels, writers, shared, _, y_up = zip(*kept, strict=True)
    expressions = [at if number is None else number for at, number in enumerate(shared)]
    data = points, stroke_sizes, symbol_sizes
    return Part(source, data, labels, writers, expressions, skipped, any(y_up), positions)


def orient(part: Part, y_axis: str) -> Part:
    """Negate y where the user says that it runs against the format's convention."""
    if part.labels and y_axis == ("down" if part.y_up else "up"):
        points, *sizes = part.data
        return part._replace(data=(points * (1, -1) + 0.0, *sizes))  # Adding turns -0.0 into 0.0.
    return part


def join_ink(parts: list[Part]) -> Ink:
    """Join the parts, which `gather` has checked already."""
    points = np.empty((sum(len(part.data[0]) for part in parts), 2))
    return ink_from_valid_arrays(
        np.concatenate([NO_POINTS, *(part.data[0] for part in parts)], out=points),
        offsets_from_counts([size for part in parts for size in part.data[1]]),
        offsets_from_counts([size for part in parts for size in part.data[2]]),
        None,
    )


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text: save the file as UTF-8") from None
