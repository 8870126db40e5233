"""Tables with a row for each point or each drawing: CSV and its relatives, and DataFrames."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstroke._ink.columns import DRAWING_ROLES, Columns, find_roles, has_role, unknown_columns
from skstroke._ink.pen import Place
from skstroke.io._ink._json import Drawings
from skstroke.io._ink._rows import (
    CHUNK_ROWS,
    IDENTIFIERS,
    NO_ROWS,
    RowCounter,
    Rows,
    as_numbers,
    not_a_number,
    open_text,
    point_roles,
    symbols_of_rows,
)
from skstroke.io._ink._symbols import Symbol
from skstroke.io._sources import File

MAX_TITLE_ROWS = 100

_HEAD_SIZE = 1 << 16
_DRAWINGS_AT_ONCE = 1000
_QUOTE = 'Write the label " as """"'
_COUNT = re.compile(r"0|[1-9][0-9]*")
_THOUSANDS = re.compile(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*")
# Older versions of pandas are off in the last digit unless asked.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class Header(NamedTuple):
    """Where a table starts, and how it is laid out."""

    n_titles: int  # The lines above it.
    delimiter: str
    names: list[str]
    rows: list[list[str]]  # The first few below it.


def locate_header(head: str, is_header: Callable[[list[str], list[str]], bool]) -> Header | None:
    """Find the line and delimiter for which `is_header(cells, cells of the next row)` holds."""
    lines = list(islice(StringIO(head[:_HEAD_SIZE], newline=None), 2 * MAX_TITLE_ROWS))
    for number, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in [mark for mark in ",;\t| " if mark in line] or [","]:
            dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
            names = next(csv.reader([line], **dialect))
            rows = (
                row for row in csv.reader(lines[number + 1 :], **dialect) if "".join(row).strip()
            )
            below = next(rows, [])
            # Spaces also separate the words of a title, but no row of numbers matches a title.
            if delimiter == " " and len(list(filter(None, below))) != len(line.split()):
                continue
            if is_header(names, below):
                return Header(number, delimiter, names, [below, *rows])
    return None


def find_header(head: str, columns: Columns | None = None) -> Header | None:
    """Find the header of a table of points or of drawings."""

    def is_header(names: list[str], below: list[str]) -> bool:
        if _holds_points(names, columns or {}):
            return True
        return _holds_drawings(names, columns or {}) and any(c.startswith("[") for c in below)

    return locate_header(head, is_header)


def _holds_points(names: Sequence[str], columns: Columns) -> bool:
    return has_role(names, "x", columns) and has_role(names, "y", columns)


def _holds_drawings(names: Sequence[str], columns: Columns) -> bool:
    has_list = has_role(names, "drawing", columns) or has_role(names, "strokes", columns)
    return has_list and (
        "drawing" in columns or "strokes" in columns or not _holds_points(names, columns)
    )


def read_table(file: File, columns: Columns | None = None) -> Iterable[Symbol]:
    columns = columns or {}
    with open_text(file) as text:
        head = text.read(_HEAD_SIZE)
    if (header := find_header(head, columns)) is None:
        if not head.strip():
            file.read()  # An empty file has its own message.
        x, y = (columns.get(axis, axis) for axis in "xy")
        raise ValueError(
            f"no header row names the columns {x} and {y} (and sample, label, stroke). If they "
            "have other names, pass columns={'x': …, 'y': …}"
        )

    def place(row: int) -> str:
        return f"line {header.n_titles + 2 + row}"

    names = header.names
    if _holds_drawings(names, columns):
        chunks = read_chunks(file, header, range(len(names)), _DRAWINGS_AT_ONCE)
        return _read_drawings(names, chunks, place, columns)

    roles = point_roles(names, columns)
    used = {*roles.values(), *unknown_columns(names, roles, columns)}
    axes = [roles["x"], roles["y"]]
    identifiers = {roles[role] for role in IDENTIFIERS if role in roles}

    def first_cells(at: int) -> list[str]:
        return [row[at] for row in header.rows[:-1] if at < len(row)]  # The last may be cut short.

    # pandas takes 1.020 for a decimal. That is right between commas, or beside a plain 0.5.
    is_decimal = header.delimiter == "," or any(
        "." in cell and not _THOUSANDS.fullmatch(cell) for at in axes for cell in first_cells(at)
    )
    counters = {roles[role] for role in ("sample", "stroke") if role in roles}
    counters = {at for at in counters if all(map(_COUNT.fullmatch, first_cells(at)))}

    def read_numbers() -> Iterator[Rows]:
        """Let pandas parse coordinates and counters, which is several times faster than text."""
        is_padded = header.delimiter == " " or f"{header.delimiter} " in head
        for chunk in read_chunks(file, header, identifiers - counters, CHUNK_ROWS, is_padded):
            kinds = {chunk.cells[at].dtype.kind for at in axes}
            if not kinds <= set("iuf" if is_decimal else "iu"):
                raise _NeedsText
            if not all(_are_whole(chunk.cells[at]) for at in counters):
                raise _NeedsText
            yield chunk

    def read_text() -> Iterator[Rows]:
        marks = _DecimalMarks(header.delimiter, place)
        for chunk in read_chunks(file, header, [*identifiers, *axes], CHUNK_ROWS):
            for axis, at in zip("xy", axes, strict=True):
                chunk.cells[at] = marks.read(axis, chunk.cells[at], chunk.numbers)
            yield chunk
        marks.refuse_doubts()

    try:
        rows = _join(read_numbers(), used, roles, place)
    except _NeedsText:
        rows = _join(read_text(), used, roles, place)
    return symbols_of_rows(names, rows, place, columns)


class _NeedsText(Exception):
    """The quick way to parse a table may not give what its text says."""


def _are_whole(cells: np.ndarray) -> bool:
    """Tell whether cells hold exact integers, or blanks, which turn a column into floats."""
    if cells.dtype.kind != "f":
        return cells.dtype.kind == "i"
    return bool((np.isnan(cells) | ((cells == np.floor(cells)) & (abs(cells) < 2**53))).all())


def _join(chunks: Iterable[Rows], used: set[int], roles: dict[str, int], place: Place) -> Rows:
    """Put the `used` columns of the chunks together, unless a symbol passes the limit."""
    kept, counter = [], RowCounter()
    for chunk in chunks:
        counter.add(chunk, roles, place)
        kept.append(Rows(chunk.numbers, {at: chunk.cells[at] for at in used}))
    if not kept:
        raise ValueError(NO_ROWS)
    cells = {at: np.concatenate([chunk.cells.pop(at) for chunk in kept]) for at in used}
    return Rows(np.concatenate([chunk.numbers for chunk in kept]), cells)


def read_chunks(
    file: File, header: Header, as_text: Iterable[int], size: int, is_padded: bool = True
) -> Iterator[Rows]:
    """Yield the rows below the header. The columns `as_text` are never taken for numbers.

    pandas is much quicker if it need not skip spaces before cells, which `is_padded` asks for.
    """
    width = max(at for at, name in enumerate(header.names) if name.strip()) + 1
    # The spare columns take what a row has beyond the header, which must be nothing.
    n_columns = max(len(header.names), *map(len, header.rows)) + 1
    too_wide = f"it has more cells than the header. Quote any that hold {header.delimiter!r}"

    def refuse(row: int, cause: str) -> ValueError:
        return ValueError(f"line {header.n_titles + 2 + row} cannot be read: {cause}")

    with open_text(file) as text:
        for _ in range(header.n_titles + 1):
            text.readline()
        try:
            for chunk in pd.read_csv(
                text,
                sep=header.delimiter,
                names=range(n_columns),
                index_col=False,
                dtype=dict.fromkeys(as_text, object),
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=is_padded,
                skip_blank_lines=False,
                chunksize=size,
                low_memory=False,
                **_EXACT,
            ):
                numbers = chunk.index.to_numpy()
                cells = {at: column.to_numpy() for at, column in chunk.items()}
                for at, column in cells.items():
                    texts = _distinct_texts(column)
                    if swallowed := [t for t in texts if _holds_rows(t, header.delimiter, width)]:
                        raise refuse(
                            numbers[pd.Index(column).isin(swallowed).argmax()],
                            f"a quoted cell holds whole rows. {_QUOTE}",
                        )
                    if any(text != text.strip() for text in texts):
                        if not is_padded and any(text.startswith(" ") for text in texts):
                            raise _NeedsText
                        stripped = {text: text.strip() or None for text in texts}
                        cells[at] = np.array([stripped.get(c, c) for c in column], dtype=object)
                    if at >= width and (extra := np.flatnonzero(pd.notna(cells[at]))).size:
                        raise refuse(numbers[extra[0]], too_wide)
                if len((rows := _without_blank_rows(Rows(numbers, cells))).numbers):
                    yield rows
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise refuse(int(found[1]) - 1, too_wide) from None
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise refuse(int(found[1]), f"a quote is not closed. {_QUOTE}") from None
            raise


def _distinct_texts(cells: np.ndarray) -> list[str]:
    distinct = set(cells.tolist()) if cells.dtype.kind == "O" else ()
    return [cell for cell in distinct if isinstance(cell, str)]


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """Tell whether a bare `"`, as a label may be, has made one cell of all up to the next one."""
    return "\n" in cell and cell.count(delimiter) >= cell.count("\n") * (width - 1) > 0


def _without_blank_rows(rows: Rows) -> Rows:
    blank = np.arange(len(rows.numbers))
    # Numbers are the quickest to check, and leave few rows in question.
    for column in sorted(rows.cells.values(), key=lambda column: column.dtype.kind == "O"):
        blank = blank[pd.isna(column[blank])]
    if not len(blank):
        return rows
    cells = {at: np.delete(column, blank) for at, column in rows.cells.items()}
    return Rows(np.delete(rows.numbers, blank), cells)


class _DecimalMarks:
    """Reads coordinates with a decimal point or comma, unless that may mark thousands."""

    def __init__(self, delimiter: str | None, place: Place) -> None:
        self.delimiter, self.place = delimiter, place
        self.first: dict[str, str] = {}  # For each mark, the first cell with it, and its place.
        self.is_decimal = self.has_bare = False

    def read(self, axis: str, cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the numbers of a column, with NaN for blanks."""
        texts = list(map(str, np.where(pd.isna(cells), "nan", cells.astype(object)).tolist()))
        joined = "".join(texts)
        for mark in ".,":
            if mark not in self.first and mark in joined:
                at = next(at for at, text in enumerate(texts) if mark in text)
                self.first[mark] = f"{texts[at].strip()!r:.40} on {self.place(rows[at])}"
        if not self.is_decimal:
            for text in set(texts):
                if "." in text or "," in text:
                    self.is_decimal |= not _THOUSANDS.fullmatch(text)
                else:
                    self.has_bare |= text.strip() not in ("", "nan")
        numbers = as_numbers([text.replace(",", ".") for text in texts] if "," in joined else texts)
        for at in np.flatnonzero(np.isnan(numbers)).tolist():
            if texts[at].strip().lower() not in ("", "nan"):
                raise ValueError(not_a_number(axis, texts[at], self.place(rows[at])))
        return numbers

    def refuse_doubts(self) -> None:
        """Raise a `ValueError` unless all that was read shows which mark is the decimal one."""
        if not self.first:
            return
        cell = self.first.get(",") or self.first["."]
        if len(self.first) > 1:
            raise ValueError(
                f"the comma in {cell} could mark decimals or thousands. Use one decimal mark "
                "throughout, and no thousands separator"
            )
        if "," in self.first:
            is_doubtful = self.has_bare or self.delimiter != ";"
        else:
            is_doubtful = self.has_bare and self.delimiter not in (",", None)
        if is_doubtful and not self.is_decimal:
            raise ValueError(
                f"{cell} could have decimals or thousands. Use no thousands separator, or give "
                "all numbers a decimal point"
            )


def _read_drawings(
    names: Sequence[str], chunks: Iterable[Rows], place: Place, columns: Columns
) -> Iterator[Symbol]:
    """Read a drawing from each row, as in Kaggle's copy of QuickDraw."""
    roles = find_roles(names, DRAWING_ROLES, columns)
    drawings = Drawings(columns)
    for numbers, cells in chunks:
        given = {role: pd.notna(cells[at]) for role, at in roles.items()}
        for at, row in enumerate(numbers):
            fields = {role: cells[roles[role]][at] for role in roles if given[role][at]}
            yield from drawings.read_fields(fields, f"the drawing on {place(row)}")
    drawings.refuse_doubts()


def read_frame(frame: pd.DataFrame, columns: Columns | None = None) -> Iterable[Symbol]:
    columns, index = columns or {}, frame.index

    def place(row: int) -> str:
        return f"row {index[row]}"

    if (any(index.names) or index.nlevels > 1) and not set(index.names) & set(frame.columns):
        frame = frame.reset_index()
    names = list(map(str, frame.columns))
    cells = dict(enumerate(column.to_numpy() for _, column in frame.items()))
    rows = _without_blank_rows(Rows(np.arange(len(frame)), cells))
    if _holds_drawings(names, columns):
        return _read_drawings(names, [rows], place, columns)
    roles, marks = point_roles(names, columns), _DecimalMarks(None, place)
    for axis in "xy":
        if (column := rows.cells[roles[axis]]).dtype.kind not in "iuf":
            rows.cells[roles[axis]] = marks.read(axis, column, rows.numbers)
    marks.refuse_doubts()
    return symbols_of_rows(names, rows, place, columns)
