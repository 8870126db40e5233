"""Tables with a row for each point: CSV and its relatives, and DataFrames."""

import csv
from collections.abc import Callable, Iterator, Mapping
from io import StringIO
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from skstroke._ink import offsets_from_counts
from skstroke.io._ink._symbols import Symbol, decode
from skstroke.io._ink._table_columns import find_roles, names_both_axes, unknown_columns
from skstroke.io._ink._table_numbers import Place, read_points
from skstroke.io._ink._table_seams import first_seam
from skstroke.io._sources import File

MAX_TITLE_ROWS = 100


def find_header(text: str) -> tuple[int, str] | None:
    """Return how many lines precede the one that names x and y, and its delimiter."""
    for number, line in enumerate(islice(StringIO(text[: 1 << 16], newline=""), MAX_TITLE_ROWS)):
        for delimiter in ",;\t| " if "x" in line.lower() and "y" in line.lower() else "":
            if names_both_axes(next(_rows([line], delimiter, strict=False))):
                # Spaces also separate the words of a title, but no numbers follow a title.
                after = text[: 1 << 16].splitlines()[number + 1 : number + 2]
                if delimiter != " " or (after and len(after[0].split()) == len(line.split())):
                    return number, delimiter
    return None


def _rows(lines: Any, delimiter: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def read_table(file: File, columns: Mapping[str, str] | None = None) -> Iterator[Symbol]:
    text = decode(file.read())
    if (found := find_header(text)) is None:
        raise ValueError("no header row names the columns x and y (and sample, label, stroke)")
    n_titles, delimiter = found
    rows = _rows(islice(StringIO(text, newline=""), n_titles, None), delimiter, strict=True)
    cells: list[str] = []
    lines: list[int] = []
    try:
        header = next(rows)
        while not header[-1].strip():
            header.pop()
        width = len(header)
        for row in rows:
            if not (row and (row[0].strip() or "".join(row).strip())):
                continue
            if rows.line_num > (lines[-1] if lines else 1) + 1:
                _refuse_swallowed_rows(row, delimiter)
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(
                        f"it has more cells than the header. Quote any that hold {delimiter!r}"
                    )
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(rows.line_num)
    except csv.Error as error:
        raise ValueError(f"line {n_titles + rows.line_num} cannot be read: {error}") from None
    return _symbols(
        header, lambda at: cells[at::width], lambda row: f"line {n_titles + lines[row]}", delimiter
    )


def _refuse_swallowed_rows(row: list[str], delimiter: str) -> None:
    """Stop where a bare `"`, as a label may be, has made one cell of all up to the next one."""
    for cell in row:
        n_breaks = cell.count("\n") or cell.count("\r")
        if cell.count(delimiter) >= n_breaks * (len(row) - 1) > 0:
            raise csv.Error('a quoted cell holds whole rows. Write the label " as """"')


def read_frame(frame: pd.DataFrame, columns: Mapping[str, str] | None = None) -> Iterator[Symbol]:
    rows = frame.index
    if (any(rows.names) or rows.nlevels > 1) and not set(rows.names) & set(frame.columns):
        frame = frame.reset_index()
    filled = frame.notna().any(axis=1).to_numpy()
    header, names = list(map(str, frame.columns)), rows[filled]
    return _symbols(
        header, lambda at: frame.iloc[:, at].to_numpy()[filled], lambda at: f"row {names[at]}", None
    )


def _symbols(
    header: list[str], column: Callable[[int], Any], place: Place, delimiter: str | None
) -> Iterator[Symbol]:
    roles = find_roles(header)
    columns = {role: column(at) for role, at in roles.items()}
    n_rows = len(columns["x"])
    if not n_rows:
        raise ValueError("the table has no rows below its header")
    points = read_points(columns["x"], columns["y"], place, delimiter)
    codes: dict[str, np.ndarray] = {}
    texts: dict[str, list[str | None]] = {}
    for role in "sample", "stroke", "label", "writer", "expression":
        if role in columns:
            codes[role], texts[role] = _factorize(columns[role], strip=delimiter is not None)
        else:
            codes[role], texts[role] = np.full(n_rows, -1), [None]
        if role in ("sample", "stroke") and role in columns and codes[role].min() < 0:
            raise ValueError(f"{role} is missing on {place(codes[role].argmin())}")

    sample = codes["sample"]
    continued = (np.diff(sample) == 0) & (np.diff(codes["stroke"]) == 0)
    if codes["writer"].min() >= 0:  # Each writer's samples may be numbered afresh.
        sample = _pairs(sample, codes["writer"])
    sample = pd.factorize(sample)[0]
    if sample[-1] + 1 == n_rows > 2 and (codes["stroke"].max() or "stroke" not in columns):
        raise ValueError("each row has a sample of its own: rename that column if it counts rows")
    stroke = _pairs(sample, codes["stroke"])
    remedy = "Each symbol needs its own value in a column named sample"
    if (resumed := np.flatnonzero(np.diff(stroke) < 0)).size:
        raise ValueError(f"{place(resumed[0] + 1)} returns to an earlier stroke. {remedy}")

    stroke_sizes = np.bincount(stroke)
    alone = stroke_sizes[stroke] == 1
    if (cut := np.flatnonzero(continued & (alone[:-1] | alone[1:]))).size:  # A slip of typing.
        raise ValueError(f"the writer changes within a stroke on {place(cut[0] + 1)}. {remedy}")

    values: dict[str, np.ndarray] = {}
    for role in "label", "writer", "expression":
        values[role] = np.full(sample.max() + 1, -1)
        given = np.flatnonzero(codes[role] >= 0)[::-1]  # Some give it on one row only.
        values[role][sample[given]] = codes[role][given]
        if (other := given[values[role][sample[given]] != codes[role][given]]).size:
            raise ValueError(f"the {role} changes within a symbol on {place(other[-1])}. {remedy}")

    numbered = "sample" in columns
    for at in unknown_columns(header, roles):
        if (row := first_seam(column(at), points, sample, stroke, numbered)) is not None:
            raise ValueError(
                f"the column {header[at]!r} changes within a symbol on {place(row)}. If it tells "
                "symbols, strokes or writers apart, name it sample, stroke or writer; else drop it"
            )

    strokes: dict[int, tuple[int, list[np.ndarray]]] = {}
    for start, stop in pairwise(offsets_from_counts(stroke_sizes).tolist()):
        strokes.setdefault(sample[start], (start, []))[1].append(points[start:stop])
    for number, (row, its_strokes) in strokes.items():
        label, writer = (texts[role][values[role][number]] for role in ("label", "writer"))
        shared = int(values["expression"][number])
        expression = shared if shared >= 0 else len(texts["expression"]) - 1 + int(number)
        yield Symbol(f"the symbol from {place(row)}", its_strokes, label, writer, expression)


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a code for each distinct pair, in order of appearance."""
    return pd.factorize(first * (second.max() + 2) + second)[0]


def _factorize(cells: Any, strip: bool) -> tuple[np.ndarray, list[str | None]]:
    """Return a code for each cell and the text of each code. Code -1, the last, is for blanks."""
    try:
        codes, values = pd.factorize(np.array(cells, dtype=object) if strip else cells)
    except TypeError:
        raise ValueError("a cell of the table holds a list or an object") from None
    # pandas turns whole numbers into floats as soon as one of them is missing.
    texts = [f"{v:.0f}" if isinstance(v, float) and v.is_integer() else str(v) for v in values]
    cleaned = [(text.strip() if strip else text) or None for text in texts]
    merged, distinct = pd.factorize(np.array([*cleaned, None], dtype=object))
    return merged[codes], [*distinct, None]
