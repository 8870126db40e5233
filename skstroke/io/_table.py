"""Tables with a row for each point: CSV and its relatives, and DataFrames."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from skstroke._ink import offsets_from_counts
from skstroke.io._sources import File
from skstroke.io._symbols import Symbol, decode

MAX_TITLE_ROWS = 100

_ID = "(id|no|nr|num|number|index|idx)"
_THING = "(symbol|gesture|drawing|glyph|char|character|letter|digit)"
# What each column may be called, best name first, once in lower case and without punctuation.
_NAMES = {
    "x": ["x", "(pos|point)x|x(pos|position|coord|coordinate)"],
    "y": ["y", "(pos|point)y|y(pos|position|coord|coordinate)"],
    "label": ["labels?", "class|target|truth|word|category", _THING],
    "stroke": [f"(stroke|trace){_ID}?"],
    "sample": [
        f"sample{_ID}?",
        f"({_THING}|trial|instance){_ID}",
        f"{_THING}|trial|instance|id",
        "file(name)?",
        f"(recording|attempt|repetition|session){_ID}?",
    ],
    "writer": [f"writer{_ID}?", f"(subject|participant|user){_ID}?"],
    "expression": [f"expression{_ID}?"],
}
_PEN_STATE = re.compile(r"(is)?pen(state|status|up|down)?|.*stroke(start|end)|(new|endof)stroke")
_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
_HUNDREDS = re.compile(r"\s*[-+]?\d{3}\s*")

Place = Callable[[Any], str]  # Names a row in a message.


def find_header(text: str) -> tuple[int, str] | None:
    """Return how many lines precede the one that names x and y, and its delimiter."""
    for number, line in enumerate(islice(StringIO(text[: 1 << 16], newline=""), MAX_TITLE_ROWS)):
        for delimiter in ",;\t| " if "x" in line.lower() and "y" in line.lower() else "":
            names = list(map(_plain, next(_rows([line], delimiter, strict=False))))
            if all(any(re.fullmatch("|".join(_NAMES[axis]), n) for n in names) for axis in "xy"):
                # Spaces also separate the words of a title, but no numbers follow a title.
                after = text[: 1 << 16].splitlines()[number + 1 : number + 2]
                if delimiter != " " or (after and len(after[0].split()) == len(line.split())):
                    return number, delimiter
    return None


def _rows(lines: Any, delimiter: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def read_table(file: File) -> Iterator[Symbol]:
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
    columns = {role: cells[at::width] for role, at in _roles(header).items()}
    return _symbols(columns, lambda row: f"line {n_titles + lines[row]}", delimiter)


def _refuse_swallowed_rows(row: list[str], delimiter: str) -> None:
    """Stop where a bare `"`, as a label may be, has made one cell of all up to the next one."""
    for cell in row:
        n_breaks = cell.count("\n") or cell.count("\r")
        if cell.count(delimiter) >= n_breaks * (len(row) - 1) > 0:
            raise csv.Error('a quoted cell holds whole rows. Write the label " as """"')


def read_frame(frame: pd.DataFrame) -> Iterator[Symbol]:
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        rows, frame = frame.index, frame.reset_index()
    else:
        rows = frame.index
    filled = frame.notna().any(axis=1).to_numpy()
    names = rows[filled]
    roles = _roles(list(map(str, frame.columns)))
    columns = {role: frame.iloc[:, at].to_numpy()[filled] for role, at in roles.items()}
    return _symbols(columns, lambda row: f"row {names[row]}", None)


def _plain(name: str) -> str:
    return re.sub(r"[(\[].*|[\W_]", "", name.lower())  # Units come in brackets.


def _roles(header: list[str]) -> dict[str, int]:
    """Return the position of each column that is used."""
    free = dict(enumerate(map(_plain, header)))
    roles = {}
    for role, patterns in _NAMES.items():
        for pattern in patterns:
            matches = [at for at, name in free.items() if re.fullmatch(pattern, name)]
            if len(matches) > 1:
                names = " and ".join(repr(header[at]) for at in matches)
                raise ValueError(f"the columns {names} could each be {role}: rename all but one")
            if matches:
                roles[role] = matches[0]
                del free[matches[0]]
                break
    if "x" not in roles or "y" not in roles:
        raise ValueError(f"a table needs the columns x and y, but has {', '.join(header)}")
    if "stroke" not in roles and any(map(_PEN_STATE.fullmatch, free.values())):
        raise ValueError("the header has a pen state: number the strokes in a column named stroke")
    return roles


def _symbols(columns: dict[str, Any], place: Place, delimiter: str | None) -> Iterator[Symbol]:
    n_rows = len(columns["x"])
    if not n_rows:
        raise ValueError("the table has no rows below its header")
    points = _coordinates(columns["x"], columns["y"], place, delimiter)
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


def _coordinates(xs: Any, ys: Any, place: Place, delimiter: str | None) -> np.ndarray:
    if delimiter == ";":
        _refuse_thousands([*xs, *ys], place)
    try:
        points = np.array([xs, ys], dtype=np.float64).T
        if np.isfinite(points).all():
            return points
    except (TypeError, ValueError, OverflowError):
        pass  # Decimal commas, or a mistake to locate.
    texts = [str(cell).strip() for pair in zip(xs, ys, strict=True) for cell in pair]
    commas = [at for at, text in enumerate(texts) if "," in text]
    if commas and (
        any("." in text for text in texts)
        or (delimiter != ";" and all(_THOUSANDS.fullmatch(texts[at]) for at in commas))
    ):
        raise ValueError(
            f"the comma in {texts[commas[0]]!r} on {place(commas[0] // 2)} could mark decimals or "
            "thousands. Use one decimal mark throughout, and no thousands separator"
        )
    return np.array([_number(texts, at, place) for at in range(len(texts))]).reshape(-1, 2)


def _refuse_thousands(cells: list[str], place: Place) -> None:
    """Stop at 950 beside 1.020, where no other cell shows which mark is the decimal one."""
    marked = []
    for at, cell in enumerate(cells):
        if "." in cell or "," in cell:
            if not _THOUSANDS.fullmatch(cell):
                return
            marked.append(at)
    if marked and any(map(_HUNDREDS.fullmatch, cells)):
        raise ValueError(
            f"{cells[marked[0]]!r} on {place(marked[0] % (len(cells) // 2))} could have decimals "
            "or thousands. Give all numbers decimals, or use no thousands separator"
        )


def _number(texts: Sequence[str], at: int, place: Place) -> float:
    text = texts[at]
    try:
        if np.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    fault = "missing" if text in ("", "nan", "None", "<NA>") else f"{text!r:.40}, not a number,"
    raise ValueError(f"{'xy'[at % 2]} is {fault} on {place(at // 2)}")
