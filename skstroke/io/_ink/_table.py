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
    RowCounter,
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


def read_table(file: File, columns: Columns | None = None) -> Iterator[Symbol]:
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
        rows = _read_chunks(file, header, range(len(names)), _DRAWINGS_AT_ONCE)
        return _read_drawings(names, map(_stripped, rows), place, columns)

    roles = point_roles(names, columns)
    axes = [roles["x"], roles["y"]]
    used = {*roles.values(), *unknown_columns(names, roles, columns)}
    identifiers = [roles[role] for role in IDENTIFIERS if role in roles]
    # pandas takes 1.020 for a decimal. That is right between commas, or beside a plain 0.5.
    first_cells = [row[at] for row in header.rows[:-1] for at in axes if at < len(row)]
    is_decimal = header.delimiter == "," or any(
        "." in cell and not _THOUSANDS.fullmatch(cell) for cell in first_cells
    )

    def read(marks: _DecimalMarks | None) -> list[pd.DataFrame] | None:
        """Read with pandas' own numbers, or else with x and y as text, whose marks are checked."""
        chunks, counter = [], RowCounter()
        as_text = identifiers + axes if marks else identifiers
        for chunk in _read_chunks(file, header, as_text, CHUNK_ROWS, identifiers):
            counter.add(chunk, roles, place)
            for axis, at in zip("xy", axes, strict=True):
                if marks:
                    chunk[at] = marks.read(axis, chunk[at])
                elif chunk[at].dtype.kind not in ("iuf" if is_decimal else "iu"):
                    return None
            chunks.append(chunk[sorted(used)].copy())
        if marks:
            marks.refuse_doubts()
        return chunks

    chunks = read(None) or read(_DecimalMarks(header.delimiter, place))
    if not chunks:
        raise ValueError("the table has no rows below its header")
    numbers = np.concatenate([chunk.index for chunk in chunks])
    cells = {at: _join([chunk.pop(at) for chunk in chunks]) for at in used}
    return symbols_of_rows(names, cells, numbers, place, columns)


def _read_chunks(
    file: File, header: Header, as_text: Iterable[int], size: int, coded: Iterable[int] = ()
) -> Iterator[pd.DataFrame]:
    """Yield the rows that are not blank, under their numbers, with columns by position.

    The columns `as_text` are never taken for numbers, and the `coded` ones become categorical.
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
                skipinitialspace=True,
                skip_blank_lines=False,
                chunksize=size,
                low_memory=False,
                **_EXACT,
            ):
                for at in coded:  # With dtype="category", pandas would read "01" as 1.
                    chunk[at] = pd.Categorical.from_codes(*pd.factorize(chunk[at]))
                for at in chunk:
                    if (row := _swallowed_rows(chunk[at], header.delimiter, width)) is not None:
                        raise refuse(
                            row, 'a quoted cell holds whole rows. Write the label " as """"'
                        )
                    if at >= width and (extra := np.flatnonzero(~_is_blank(chunk[at]))).size:
                        raise refuse(chunk.index[extra[0]], too_wide)
                if len(rows := _without_blank_rows(chunk)):
                    yield rows
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise refuse(int(found[1]) - 1, too_wide) from None
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise refuse(
                    int(found[1]), 'a quote is not closed. Write the label " as """"'
                ) from None
            raise


def _swallowed_rows(column: pd.Series, delimiter: str, width: int) -> int | None:
    """Return the row on which a bare `"`, as a label may be, has made one cell of many rows."""
    if column.dtype.kind != "O":
        return None
    for cell in (column.cat.categories if column.dtype == "category" else column.unique()).tolist():
        has_rows = isinstance(cell, str) and "\n" in cell
        if has_rows and cell.count(delimiter) >= cell.count("\n") * (width - 1) > 0:
            return column.index[column == cell][0]
    return None


def _is_blank(column: pd.Series) -> np.ndarray:
    blank = column.isna().to_numpy()
    if column.dtype.kind != "O":
        return blank
    return blank | np.fromiter(
        (isinstance(c, str) and not c.strip() for c in column.tolist()), bool
    )


def _without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    if any(
        dtype.kind != "O" and not table.iloc[:, at].hasnans for at, dtype in enumerate(table.dtypes)
    ):
        return table
    blank = np.arange(len(table))
    # Numbers are the quickest to check, and leave few rows in question.
    for at in np.argsort([dtype.kind == "O" for dtype in table.dtypes], kind="stable"):
        blank = blank[_is_blank(table.iloc[blank, at])]
    return table.take(np.delete(np.arange(len(table)), blank)) if len(blank) else table


def _stripped(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(str.strip, na_action="ignore")


def _join(parts: list[pd.Series]) -> Any:
    """Return the chunks of a column as one array, without spaces around its text."""
    if not isinstance(parts[0].dtype, pd.CategoricalDtype):
        return np.concatenate([part.to_numpy() for part in parts])
    codes, distinct = [], dict[str, int]()
    for part in parts:
        texts = map(str.strip, part.cat.categories.tolist())
        merged = [distinct.setdefault(text, len(distinct)) for text in texts]
        codes.append(np.array([*merged, -1], np.int32).take(part.array.codes))
    return pd.Categorical.from_codes(np.concatenate(codes), list(distinct))


class _DecimalMarks:
    """Reads coordinates with a decimal point or comma, unless that may mark thousands."""

    def __init__(self, delimiter: str | None, place: Place) -> None:
        self.delimiter, self.place = delimiter, place
        self.first: dict[str, str] = {}  # For each mark, the first cell with it, and its place.
        self.is_decimal = self.has_bare = False

    def read(self, axis: str, column: pd.Series) -> np.ndarray:
        """Return the numbers of a column, with NaN for blanks."""
        texts = list(map(str, column.to_numpy(object, na_value="nan")))
        joined = "".join(texts)
        for mark in ".,":
            if mark not in self.first and mark in joined:
                at = next(at for at, text in enumerate(texts) if mark in text)
                self.first[mark] = f"{texts[at].strip()!r:.40} on {self.place(column.index[at])}"
        if not self.is_decimal:
            for text in set(texts):
                if "." in text or "," in text:
                    self.is_decimal |= not _THOUSANDS.fullmatch(text)
                else:
                    self.has_bare |= text.strip() not in ("", "nan")
        numbers = as_numbers([text.replace(",", ".") for text in texts] if "," in joined else texts)
        for at in np.flatnonzero(np.isnan(numbers)).tolist():
            if texts[at].strip().lower() not in ("", "nan"):
                raise ValueError(not_a_number(axis, texts[at], self.place(column.index[at])))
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
    names: Sequence[str], chunks: Iterable[pd.DataFrame], place: Place, columns: Columns
) -> Iterator[Symbol]:
    """Read a drawing from each row, as in Kaggle's copy of QuickDraw."""
    roles = find_roles(names, DRAWING_ROLES, columns)
    drawings = Drawings(columns)
    for chunk in chunks:
        cells = chunk.iloc[:, list(roles.values())].to_numpy(object, na_value=None)
        for row, values in zip(chunk.index, cells, strict=True):
            fields = dict(zip(roles, values, strict=True))
            yield from drawings.read_fields(fields, f"the drawing on {place(row)}")
    drawings.refuse_doubts()


def read_frame(frame: pd.DataFrame, columns: Columns | None = None) -> Iterator[Symbol]:
    columns, index = columns or {}, frame.index

    def place(row: int) -> str:
        return f"row {index[row]}"

    if (any(index.names) or index.nlevels > 1) and not set(index.names) & set(frame.columns):
        frame = frame.reset_index()
    names = list(map(str, frame.columns))
    rows = _without_blank_rows(frame.reset_index(drop=True))
    if _holds_drawings(names, columns):
        return _read_drawings(names, [rows], place, columns)
    roles = point_roles(names, columns)
    used = {*roles.values(), *unknown_columns(names, roles, columns)}
    cells = {at: rows.iloc[:, at].to_numpy() for at in used}
    marks = _DecimalMarks(None, place)
    for axis in "xy":
        if cells[roles[axis]].dtype.kind not in "iuf":
            cells[roles[axis]] = marks.read(axis, rows.iloc[:, roles[axis]])
    marks.refuse_doubts()
    return symbols_of_rows(names, cells, rows.index.to_numpy(), place, columns)
