"""What each ink format yields, and the checks that all of it passes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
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


@dataclass
class Batch:
    """Symbols in flat arrays, as a table gives them. `gather` can take them all at once."""

    place: Callable[[int], str]  # Of the symbol at a position.
    points: np.ndarray
    stroke_sizes: np.ndarray
    symbol_sizes: np.ndarray
    labels: list[str | None]
    writers: list[str | None]
    expressions: list[int]

    def __iter__(self) -> Iterator[Symbol]:
        strokes = iter(np.split(self.points, self.stroke_sizes.cumsum()))
        fields = zip(self.labels, self.writers, self.expressions, strict=True)
        for at, field in enumerate(fields):
            yield Symbol(self.place(at), list(islice(strokes, self.symbol_sizes[at])), *field)

    def is_sound(self) -> bool:
        """Tell whether no symbol has to be skipped or refused."""
        ends = offsets_from_counts(self.stroke_sizes)[offsets_from_counts(self.symbol_sizes)]
        sizes = ends[1:] - ends[:-1]
        return sizes.min() > 0 and sizes.max() <= MAX_POINTS and _in_range(self.points)


def _in_range(points: np.ndarray) -> bool:
    return -MAX_COORDINATE <= points.min() <= points.max() <= MAX_COORDINATE  # NaN fails too.


def check_size(place: str, n_points: int) -> None:
    if n_points > MAX_POINTS:
        raise ValueError(f"{place} has more than the limit of {MAX_POINTS:,} points")


def gather(source: str, symbols: Iterable[Symbol], file: File | None = None) -> Part:
    """Check a file's symbols and pack them into arrays."""
    if isinstance(symbols, Batch) and symbols.is_sound():
        arrays = symbols.points, symbols.stroke_sizes, symbols.symbol_sizes
        return Part(source, arrays, symbols.labels, symbols.writers, symbols.expressions)
    kept, positions, skipped, strokes, stroke_sizes, symbol_sizes = [], [], [], [], [], []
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
    if not _in_range(points):
        culprit = next(it for it in kept if not _in_range(np.concatenate(it.strokes)))
        raise ValueError(
            f"{culprit.place} has a coordinate that is missing, not finite or beyond "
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
    if not parts:
        return Ink([])
    points, *sizes = (
        np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        for pieces in zip(*(part.data for part in parts), strict=True)
    )
    stroke_offsets, symbol_offsets = map(offsets_from_counts, sizes)
    return ink_from_valid_arrays(np.ascontiguousarray(points), stroke_offsets, symbol_offsets)
