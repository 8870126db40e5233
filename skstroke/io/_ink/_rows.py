"""From rows of points to symbols, for tables, DataFrames and flat lists in JSON alike."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from skstroke._ink.columns import (
    PEN_ROLES,
    POINT_ROLES,
    Columns,
    find_roles,
    has_role,
    may_be_pen_state,
    plain,
    surely_names_samples,
    unknown_columns,
)
from skstroke._ink.pen import Column, Contact, Place, follow_pen
from skstroke.io._ink import _symbols
from skstroke.io._ink._symbols import Batch
from skstroke.io._sources import File

CHUNK_ROWS = 100_000
NO_ROWS = "the table has no rows below its header"
IDENTIFIERS = ("sample", "stroke", "label", "writer", "expression")

_MOST_DOTS = 4  # In a symbol that has nothing else, such as an ellipsis.
_POINTER = re.compile(r"(pointer|touch|pen)id|identifier")
_NAME_THE_SAMPLES = "Each symbol needs its own value in a column: name it in columns={'sample': …}"


class Rows(NamedTuple):
    """The rows of a table that are not blank, or some of them."""

    numbers: np.ndarray  # Counted from 0, with the blank rows.
    cells: dict[int, np.ndarray]  # By the position of the column.


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    """Give a file's text, with one kind of line end."""
    with file.open() as stream, TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            yield text
        except UnicodeDecodeError as error:
            # The error holds only the last block that was read.
            end = stream.tell() - len(error.object) + error.start
            stream.seek(0)
            line = stream.read(end).count(b"\n") + 1
            raise ValueError(f"line {line} is not UTF-8 text: save the file as UTF-8") from None


def point_roles(header: Sequence[str], columns: Columns) -> dict[str, int]:
    """Return the position of each column that has a role in a table of points."""
    roles = find_roles(header, POINT_ROLES, columns)
    if "x" not in roles or "y" not in roles:
        raise ValueError(
            f"a table needs the columns x and y, but has {', '.join(header):.300}. "
            "Name them in columns={'x': …, 'y': …}"
        )
    return roles


class RowCounter:
    """Counts the rows of a symbol that fills whole chunks, to refuse one past the limit early."""

    def __init__(self) -> None:
        self._symbol: list[str] | None = None
        self._n_rows = 0

    def add(self, chunk: Rows, roles: Mapping[str, int], place: Place) -> None:
        """Count the next chunk of a table."""
        keys = [chunk.cells[roles[role]] for role in ("sample", "writer") if role in roles]
        first, last = ([str(key[row]) for key in keys] for row in (0, -1))
        if first != last or any(np.ptp(factorize_text(key)[0]) for key in keys):
            self._symbol = None
            return
        self._n_rows = len(chunk.numbers) + (self._n_rows if first == self._symbol else 0)
        self._symbol = first
        if self._n_rows > _symbols.MAX_POINTS:
            raise ValueError(
                f"by {place(chunk.numbers[-1])}, a symbol has more than the limit of "
                f"{_symbols.MAX_POINTS:,} points. {_NAME_THE_SAMPLES}"
            )


def symbols_of_rows(header: Sequence[str], rows: Rows, place: Place, columns: Columns) -> Batch:
    """Return the symbols of a table of points. `place` puts a row's number into words."""
    numbers, cells = rows
    if not len(numbers):
        raise ValueError(NO_ROWS)
    roles = point_roles(header, columns)
    unknown = [Column(header[at], cells[at]) for at in unknown_columns(header, roles, columns)]
    known = {role: Column(header[at], cells[at]) for role, at in roles.items()}
    codes, texts = {}, {}
    for role in IDENTIFIERS:
        if role in known:
            codes[role], texts[role] = factorize_text(known[role].cells, role != "label")
        else:
            codes[role], texts[role] = np.broadcast_to(-1, len(numbers)), [None]

    def place_of_row(row: int) -> str:
        return place(numbers[row])

    sample = _number_samples(codes, known, place_of_row)
    firsts = _first_rows(sample)
    label, writer, expression = (
        _one_for_each_symbol(role, codes[role], sample, place_of_row)
        if role in known
        else np.full(len(firsts), -1)
        for role in ("label", "writer", "expression")
    )

    pen = {role: known[role] for role in PEN_ROLES if role in known}
    contact = follow_pen(pen, unknown, sample, place_of_row)
    ink, lifted = _rows_of_ink(contact, known, numbers, sample)
    if contact is not None:
        # Beside a browser's events, "button" only says which one was pressed or released.
        unknown = [c for c in unknown if c.name not in (contact.source, "button")]

    def place_of_point(point: int) -> str:
        return place(numbers[ink][point])

    points = _read_points(known["x"].cells[ink], known["y"].cells[ink], place_of_point)
    sample = sample[ink]
    if "stroke" in known and (blank := np.flatnonzero(codes["stroke"][ink] < 0)).size:
        raise ValueError(f"stroke is missing on {place_of_point(blank[0])}")
    starts = _stroke_starts(sample, codes["stroke"][ink], lifted, place_of_point)
    numbered = "stroke" in known and "sample" in known
    numbered = numbered and surely_names_samples(known["sample"].name, columns)
    for name, values in unknown:
        if plain(name) == "tool":
            if (erased := np.flatnonzero(values[ink] == "eraser")).size:
                raise ValueError(f"{place_of_point(erased[0])} was made with an eraser")
            continue
        may_change = np.diff(sample, prepend=-1) != 0
        # Where both symbols and strokes are numbered, a further column may describe each stroke.
        if _POINTER.fullmatch(plain(name)) or (numbered and not has_role([name], "sample", {})):
            may_change[starts] = True
        _refuse_doubtful(Column(name, values[ink]), may_change, place_of_point)

    owners, sizes = sample[starts], np.diff(starts, append=len(points))
    if (np.diff(owners) < 0).any():  # The strokes of several symbols are interleaved.
        points, sizes = points[sample.argsort(kind="stable")], sizes[owners.argsort(kind="stable")]
    alone = len(texts["expression"]) - 1 + np.arange(len(firsts))
    return Batch(
        lambda at: f"the symbol from {place_of_row(firsts[at])}",
        points,
        sizes,
        np.bincount(owners, minlength=len(firsts)),
        [texts["label"][code] for code in label.tolist()],
        [texts["writer"][code] for code in writer.tolist()],
        np.where(expression < 0, alone, expression).tolist(),
    )


def factorize_text(cells: Any, is_id: bool = True) -> tuple[np.ndarray, list[str | None]]:
    """Return a code for each cell and the text of each code. Code -1, the last, is for blanks."""
    new = np.ones(len(cells), bool)  # Only the first cell of each run needs to be hashed.
    with suppress(TypeError, ValueError):  # pd.NA and arrays cannot be compared.
        new[1:] = cells[1:] != cells[:-1]
    starts = np.flatnonzero(new)
    try:
        codes, values = pd.factorize(cells[starts])
    except TypeError:
        raise ValueError("a cell of the table holds a list or an object") from None
    if values.dtype.kind in "iu":  # Distinct integers have distinct texts.
        texts: Any = list(map(str, values.tolist()))
    else:
        texts = list(map(as_text, values.tolist()))
        if is_id:  # East Asian keyboards type full-width digits.
            texts = [unicodedata.normalize("NFKC", t) if t and t.isdecimal() else t for t in texts]
        merged, texts = pd.factorize(np.array([*texts, None], dtype=object))
        codes = merged[codes]
    return codes.astype(np.int32).repeat(np.diff(starts, append=len(cells))), [*texts, None]


def as_text(value: Any) -> str | None:
    """Return a label or an identifier as text, or None if it is blank."""
    # pandas turns whole numbers into floats as soon as one of them is missing.
    text = f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
    return unicodedata.normalize("NFC", text) or None


def _first_rows(codes: np.ndarray) -> np.ndarray:
    """Return the row on which each code first stands."""
    changes = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    return changes[np.unique(codes[changes], return_index=True)[1]]


def _number_samples(
    codes: Mapping[str, np.ndarray], known: Mapping[str, Column], place: Place
) -> np.ndarray:
    """Return the number of each row's symbol, in order of appearance."""
    sample, stroke, writer = codes["sample"], codes["stroke"], codes["writer"]
    if "sample" in known and sample.min() < 0:
        raise ValueError(f"sample is missing on {place(sample.argmin())}")
    if "writer" in known and writer.min() >= 0:  # Each writer's samples may be numbered afresh.
        same_stroke = (np.diff(sample) == 0) & (np.diff(stroke) == 0)
        sample = pd.factorize(sample.astype(np.int64) * (writer.max() + 1) + writer)[0]
        # One row with a writer of its own is a slip of typing, not a symbol.
        new = np.concatenate([[True], ~same_stroke | (np.diff(writer) != 0), [True]])
        alone = new[:-1] & new[1:]
        if (cut := np.flatnonzero(same_stroke & (alone[:-1] | alone[1:]))).size:
            raise ValueError(
                f"the writer changes within a stroke on {place(cut[0] + 1)}. {_NAME_THE_SAMPLES}"
            )
    elif "sample" not in known:
        sample = np.zeros(len(sample), np.int32)
    if sample[-1] + 1 == len(sample) > 2 and "sample" in known and stroke.max() != 0:
        raise ValueError(
            "each row has a sample of its own. If that column counts rows, pass "
            f"columns={{'ignore': {known['sample'].name!r}}}"
        )
    return sample


def _one_for_each_symbol(
    role: str, codes: np.ndarray, sample: np.ndarray, place: Place
) -> np.ndarray:
    """Return each symbol's code for a role. Some tables give it on one row only."""
    values = np.full(sample.max() + 1, -1, np.int32)
    rows = np.flatnonzero(np.append(True, (codes[1:] != codes[:-1]) | (sample[1:] != sample[:-1])))
    rows = rows[codes[rows] >= 0]
    values[sample[rows[::-1]]] = codes[rows[::-1]]  # The first to be given is written last.
    if (other := rows[values[sample[rows]] != codes[rows]]).size:
        raise ValueError(
            f"the {role} changes within a symbol on {place(other[0])}. {_NAME_THE_SAMPLES}"
        )
    return values


def _rows_of_ink(
    contact: Contact | None, known: Mapping[str, Column], numbers: np.ndarray, sample: np.ndarray
) -> tuple[Any, np.ndarray]:
    """Return the rows on which the pen touches, and for each whether it was lifted just before."""
    blank = (
        np.zeros(len(sample), bool) if "stroke" in known else _follows_blank_row(numbers, sample)
    )
    if contact is None:
        return slice(None), blank
    # A browser's touchend event has no position.
    unplaced = contact.up_events & pd.isna(known["x"].cells) & pd.isna(known["y"].cells)
    ink = np.flatnonzero(contact.touching & ~unplaced)
    lifted, blank = (np.diff(rows.cumsum()[ink], prepend=0) > 0 for rows in (contact.lifted, blank))
    # Where the pen's columns part a symbol's strokes, its blank rows are only spacing.
    sample = sample[ink]
    parted = sample[lifted & (np.diff(sample, prepend=-1) == 0)]
    return ink, lifted | (blank & ~np.isin(sample, parted))


def _follows_blank_row(numbers: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Tell which rows follow more blank ones than doubled line ends would account for."""
    steps = np.diff(numbers, prepend=-1)
    if steps.max() == 1:
        return steps > 1
    within = np.flatnonzero(sample[1:] == sample[:-1]) + 1
    usual = np.full(sample.max() + 1, steps.max())
    np.minimum.at(usual, sample[within], steps[within])
    # A few rows with a blank after each may be dots, unless the header has one too.
    usual[np.bincount(sample) <= _MOST_DOTS] = steps.min()
    return steps > usual[sample]


def _stroke_starts(
    sample: np.ndarray, stroke: np.ndarray, lifted: np.ndarray, place: Place
) -> np.ndarray:
    """Return the first point of each stroke."""
    new = np.ones(len(sample), bool)
    new[1:] = (sample[1:] != sample[:-1]) | (stroke[1:] != stroke[:-1])
    starts = np.flatnonzero(new)
    pairs = sample[starts].astype(np.int64) * (int(stroke.max(initial=0)) + 2) + stroke[starts]
    if (resumed := starts[pd.Index(pairs).duplicated()]).size:
        raise ValueError(f"{place(resumed[0])} returns to an earlier stroke. {_NAME_THE_SAMPLES}")
    return np.flatnonzero(new | lifted)


def _refuse_doubtful(column: Column, firsts: np.ndarray, place: Place) -> None:
    """Stop at a column that may part symbols or strokes. It may change on the rows `firsts`."""
    name = column.name
    try:
        codes = column.cells if column.cells.dtype.kind in "iuf" else pd.factorize(column.cells)[0]
    except TypeError:  # Lists and objects identify nothing.
        return
    given = np.flatnonzero(~pd.isna(column.cells))
    changed = (np.diff(codes[given]) != 0) & (np.diff(firsts.cumsum()[given]) == 0)
    if not changed.any():
        return
    row = given[1 + changed.argmax()]
    # With a 0 among its values, p or z may be a pressure, a height or a pen state.
    if may_be_pen_state(name) or (plain(name) in ("p", "z") and (column.cells == 0).any()):
        raise ValueError(
            f"the column {name!r} changes on {place(row)} and may be a pen state, but its name "
            f"does not say which value means down. Pass columns={{'down': {name!r}}} if 1 does, or "
            "put 'hover', 'stroke_end', 'pressure' or 'ignore' in place of 'down'"
        )
    # Only a clock or a measurement is let through. Unlike an identifier it changes on most rows,
    # and unlike a flag it does not alternate between two values.
    n_changes, n_firsts = np.count_nonzero(changed), np.count_nonzero(firsts)
    values = codes[given]
    is_flag = n_changes > n_firsts and np.isin(values, (values.min(), values.max())).all()
    if 2 * n_changes <= len(firsts) - n_firsts or is_flag or _POINTER.fullmatch(plain(name)):
        raise ValueError(
            f"the column {name!r} changes within a symbol on {place(row)}. If it tells symbols "
            f"apart, pass columns={{'sample': {name!r}}}. Else put 'stroke', 'writer', 'down', "
            "'stroke_end' or 'ignore' in place of 'sample'"
        )


def _read_points(xs: Any, ys: Any, place: Place) -> np.ndarray:
    """Return a row for each point, or name the first cell that is no number."""
    points = np.empty((len(xs), 2))
    for axis, cells in enumerate((xs, ys)):
        points[:, axis] = as_numbers(cells)
    if not np.isfinite(points).all():
        row, axis = np.argwhere(~np.isfinite(points))[0]
        raise ValueError(not_a_number("xy"[axis], (xs, ys)[axis][row], place(row)))
    return points


def as_numbers(cells: Any) -> np.ndarray:
    """Return cells as floats, with NaN for any that is no number."""
    try:
        return np.asarray(cells, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(_number, cells), np.float64)


def _number(cell: Any) -> float:
    try:
        return float(str(cell).replace("−", "-"))
    except ValueError:
        return np.nan


def not_a_number(axis: str, cell: Any, place: str) -> str:
    """Say what is wrong with a coordinate."""
    text = str(cell).strip()
    fault = "missing" if text in ("", "nan", "None", "<NA>") else f"{text!r:.40}, not a number,"
    return f"{axis} is {fault} on {place}"
