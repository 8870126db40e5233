"""JSON, as one value or a value a line: QuickDraw, web canvases and signature_pad."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from skstroke._ink.columns import DRAWING_ROLES, Columns, find_roles, has_role
from skstroke._ink.strokes import PointObjects, could_be_axes, unwrap_stroke
from skstroke.io._ink._json_stream import JSONStream, parse_json
from skstroke.io._ink._rows import (
    CHUNK_ROWS,
    RowCounter,
    Rows,
    as_text,
    open_text,
    point_roles,
    symbols_of_rows,
)
from skstroke.io._ink._symbols import NO_POINTS, Symbol, check_size
from skstroke.io._sources import File

_FORMS = "a list of strokes of {x, y} points, or an object with one under 'strokes' or 'drawing'"
_POINTS_UNDER_DRAWING = (
    'under "drawing" a stroke is [xs, ys], and these look like points. If they are, pass '
    "columns={'strokes': 'drawing'}, and if not, columns={'drawing': 'drawing'}"
)
_AXES_UNDER_STROKES = (
    'only under "drawing" is a stroke [xs, ys], and these could be. If they are, put them under '
    "that key, and if they are points, give only their x and y"
)


def read_json(file: File, columns: Columns | None = None) -> Iterator[Symbol]:
    drawings = Drawings(columns or {})
    with open_text(file) as text:
        stream = JSONStream(text)
        # groupby looks only one value ahead, so a long list is still read item by item.
        for is_point, values in groupby(stream.top_level(), lambda v: drawings.is_point(v[1])):
            if is_point:  # A point on each line.
                yield from _read_points((point for _, point in values), drawings.columns)
                continue
            for line, value in values:
                if isinstance(value, Iterator):
                    yield from _read_list(value, line, drawings)
                else:
                    yield from drawings.read(value, f"the drawing on line {line}")
    if stream.is_empty:
        raise ValueError("the file is empty")
    drawings.refuse_doubts()


def _read_list(items: Iterator[Any], line: int, drawings: "Drawings") -> Iterator[Symbol]:
    """Read a list of points, drawings or strokes. Its first non-empty item shows which."""
    seen, first = [], None
    for first in items:
        seen.append(first)
        if first:
            break
    items = chain(seen, items)
    if drawings.is_point(first):
        yield from _read_points(items, drawings.columns)
    elif drawings.is_drawing(first):
        for number, item in enumerate(items, 1):
            yield from drawings.read(item, f"drawing {number} of the list on line {line}")
    else:
        place = f"the drawing on line {line}"
        yield Symbol(place, drawings.read_strokes(items, place))


def _read_points(points: Iterator[Any], columns: Columns) -> Iterable[Symbol]:
    """Read a flat list of points as a table, in which a null is a blank row."""

    def place(row: int) -> str:
        return f"point {row + 1}"

    numbers: list[int] = []
    values: dict[str, list[Any]] = {}
    counter, numbered = RowCounter(), enumerate(points)

    def rows_from(start: int) -> tuple[list[str], Rows]:
        header = list(values)
        is_free = "ID" in header and not any(
            name == "ID" for name in columns.values() if isinstance(name, str)
        )
        if is_free and not has_role(header, "stroke", columns):
            header[header.index("ID")] = "stroke"  # As the $P recogniser has it.
        cells = [np.fromiter(column[start:], object) for column in values.values()]
        return header, Rows(np.array(numbers[start:]), dict(enumerate(cells)))

    while batch := list(islice(numbered, CHUNK_ROWS)):
        given = {row: point for row, point in batch if point not in (None, {}, [])}
        for row, point in given.items():
            if not isinstance(point, dict):
                raise ValueError(f"{place(row)} is {point!r:.40}, not an object with x and y")
        start = len(numbers)
        for key in dict.fromkeys(chain(values, *given.values())):
            column = values.setdefault(key, [None] * start)
            column += [point.get(key) for point in given.values()]
        numbers += given
        if given:
            header, chunk = rows_from(start)
            counter.add(chunk, point_roles(header, columns), place)
    return symbols_of_rows(*rows_from(0), place, columns)


class Drawings:
    """Reads the drawings of one file, which together must show how their strokes are laid out.

    A stroke is [xs, ys] under "drawing" and a list of points elsewhere. A short one may fit both
    layouts. That is an error, unless another stroke of the file fits only the expected one.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._objects = PointObjects({k: v for k, v in columns.items() if k != "stroke"})
        self._roles: dict[tuple[tuple[str, ...], str], bool] = {}
        self._layouts: dict[tuple[str, ...], dict[str, str]] = {}
        self._doubts: dict[str, str] = {}  # Each possible error, and where it first arose.
        self._settled: set[str] = set()  # The errors that a stroke or `columns` has ruled out.
        if "drawing" in columns or "strokes" in columns:
            self._settled = {_POINTS_UNDER_DRAWING, _AXES_UNDER_STROKES}

    def _has(self, value: dict[str, Any], role: str) -> bool:
        if (key := (tuple(value), role)) not in self._roles:
            self._roles[key] = has_role(key[0], role, self.columns)
        return self._roles[key]

    def is_point(self, value: Any) -> bool:
        if not (isinstance(value, dict) and self._has(value, "x")):
            return False
        # A drawing or a stroke may have a position as well as its list.
        holds_lists = any(isinstance(item, list) for item in value.values())
        return not (holds_lists and (self.is_drawing(value) or "points" in value))

    def is_drawing(self, value: Any) -> bool:
        """Tell a drawing from a stroke."""
        if isinstance(value, dict):
            return self._has(value, "drawing") or self._has(value, "strokes")
        first = next(filter(None, value), None) if isinstance(value, list) else None
        if isinstance(first, dict):
            return "points" in first
        return isinstance(first, list) and isinstance(first[0], list | dict)

    def read(self, value: Any, place: str) -> Iterator[Symbol]:
        """Read a list of strokes, or an object that holds one."""
        fields = self._fields(value, place) if isinstance(value, dict) else {"strokes": value}
        return self.read_fields(fields, place)

    def read_fields(self, fields: dict[str, Any], place: str) -> Iterator[Symbol]:
        """Read a drawing from its values by role. The strokes may still be the text of JSON."""
        strokes = fields.get("drawing", fields.get("strokes"))
        if isinstance(strokes, str) and strokes.lstrip().startswith("["):
            try:
                strokes = parse_json(strokes)
            except ValueError as error:
                raise ValueError(f"in {place}: {error}") from None
        if not isinstance(strokes, list):
            raise ValueError(
                f"{place} is not {_FORMS}. Name another key in columns={{'strokes': …}}"
            )
        label, writer = (_text(fields, role, place) for role in ("label", "writer"))
        if strokes and self.is_point(strokes[0]):
            own = {role: name for role, name in self.columns.items() if role not in DRAWING_ROLES}
            try:
                symbols = list(_read_points(iter(strokes), own))
            except ValueError as error:
                raise ValueError(f"in {place}: {error}") from None
            for symbol in symbols:
                yield Symbol(place, symbol.strokes, symbol.label or label, symbol.writer or writer)
        else:
            yield Symbol(
                place, self.read_strokes(strokes, place, "drawing" in fields), label, writer
            )

    def _fields(self, value: dict[str, Any], place: str) -> dict[str, Any]:
        if (keys := tuple(value)) not in self._layouts:
            try:
                roles = find_roles(keys, DRAWING_ROLES, self.columns)
            except ValueError as error:
                raise ValueError(f"in {place}: {error}") from None
            self._layouts[keys] = {role: keys[at] for role, at in roles.items()}
        fields = {role: value[key] for role, key in self._layouts[keys].items()}
        if isinstance(fields.get("writer"), dict) and "writer" not in {*value, *self.columns}:
            del fields["writer"]  # An app's record of its user, not a name.
        return fields

    def read_strokes(
        self, strokes: Iterable[Any], place: str, by_axis: bool = False
    ) -> list[np.ndarray]:
        """Read strokes of {x, y} points, [x, y] points or, if `by_axis`, [xs, ys]."""
        result, axes, n_points = [], [], 0
        for number, stroke in enumerate(strokes, 1):
            try:
                if isinstance(stroke, dict):
                    stroke = unwrap_stroke(stroke)
                if not isinstance(stroke, list):
                    raise ValueError("it is not a list of points")
                if not stroke:
                    parts = [NO_POINTS]
                elif isinstance(stroke[0], dict):
                    parts = self._objects.read(stroke)
                elif by_axis:
                    parts = [_from_axes(stroke)]
                    axes.append(stroke)
                else:
                    parts = [self._from_rows(stroke, place)]
            except (TypeError, ValueError, OverflowError) as error:
                raise ValueError(f"stroke {number} of {place} cannot be read: {error}") from None
            result += parts
            n_points += sum(map(len, parts))
            check_size(place, n_points)
        if axes and _POINTS_UNDER_DRAWING not in self._settled:
            self._judge_axes(axes, place)
        return result

    def _from_rows(self, stroke: list[Any], place: str) -> np.ndarray:
        widths = set(map(len, stroke)) if set(map(type, stroke)) == {list} else {0}
        if not widths <= {2, 3, 4}:
            raise ValueError(
                'its points are neither {x, y} nor [x, y]. Put strokes of [xs, ys] under "drawing"'
            )
        if widths == {2}:
            return np.fromiter(chain.from_iterable(stroke), np.float64).reshape(-1, 2)
        if _AXES_UNDER_STROKES not in self._settled and len(stroke) > 1:
            if len(widths) == 1 and could_be_axes(_numbers_or_nan(stroke)):
                self._doubts.setdefault(_AXES_UNDER_STROKES, place)
            else:
                self._settled.add(_AXES_UNDER_STROKES)
        return np.fromiter(chain.from_iterable(p[:2] for p in stroke), np.float64).reshape(-1, 2)

    def _judge_axes(self, strokes: Sequence[list[Any]], place: str) -> None:
        """Note whether the strokes of one drawing could be points instead of [xs, ys]."""
        widths, n_axes = {len(stroke[0]) for stroke in strokes}, set(map(len, strokes))
        if len(widths) > 1 or not widths <= {2, 3, 4}:
            self._settled.add(_POINTS_UNDER_DRAWING)
        elif n_axes != {2}:
            # QuickDraw's clock starts at 0 and runs on through the drawing.
            times = _numbers_or_nan([stroke[2] for stroke in strokes if n_axes == {3}]).ravel()
            if not (len(times) and times[0] == 0 < times[-1] and (np.diff(times) >= 0).all()):
                self._doubts.setdefault(_POINTS_UNDER_DRAWING, place)

    def refuse_doubts(self) -> None:
        """Raise a `ValueError` if the file as a whole has left the layout of a stroke open."""
        for doubt, place in self._doubts.items():
            if doubt not in self._settled:
                raise ValueError(f"{doubt} ({place})")


def _from_axes(stroke: list[Any]) -> np.ndarray:
    widths = set(map(len, stroke)) if set(map(type, stroke)) == {list} else set()
    if len(widths) == 1 and not 2 <= len(stroke) <= 4 and widths <= {2, 3, 4}:
        raise ValueError(_POINTS_UNDER_DRAWING.partition(", and if not")[0])
    if len(widths) != 1 or not 2 <= len(stroke) <= 4:
        raise ValueError("it is not [xs, ys] or [xs, ys, times], all of one length")
    return np.fromiter(stroke[0] + stroke[1], np.float64).reshape(2, -1).T


def _numbers_or_nan(rows: list[Any]) -> np.ndarray:
    try:
        return np.array(rows, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array([np.nan])


def _text(fields: dict[str, Any], role: str, place: str) -> str | None:
    if isinstance(value := fields.get(role), list | dict):
        raise ValueError(
            f"{place} has a {role} that is not text. Name its key in columns={{'ignore': …}}"
        )
    if role == "writer" and isinstance(value, str):  # As in a table, so that nobody counts as two.
        value = value.strip()
    return None if value is None else as_text(value)
