"""JSON, as one value or a value a line: QuickDraw, web canvases and signature_pad."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skstroke.io._ink._symbols import NO_POINTS, Symbol, decode
from skstroke.io._ink._table import read_frame
from skstroke.io._sources import File

_NEXT_VALUE = re.compile(r"\S")
_DECODER = json.JSONDecoder()
_STROKES = ("drawing", "strokes")
_FORMS = "a list of strokes of {x, y} points, or an object with one under 'strokes' or 'drawing'"


def read_json(file: File, columns: Mapping[str, str] | None = None) -> Iterator[Symbol]:
    text = decode(file.read())
    line, start, end = 1, 0, 0
    while match := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise ValueError(f"bad JSON at {where}: {error.msg.removesuffix(' at')}") from None
        except RecursionError:
            raise ValueError(f"the JSON on line {line} is nested beyond the limit") from None
        if isinstance(value, list) and value and all(map(_is_point, value)):
            # A flat list of points is a table. The $P recogniser numbers strokes in "ID".
            yield from read_frame(
                pd.DataFrame(value, dtype=object).rename(columns={"ID": "stroke"})
            )
        elif isinstance(value, list) and any(map(_is_drawing, value)):
            for number, item in enumerate(value, 1):
                yield _symbol(item, f"drawing {number} of the list on line {line}")
        else:
            yield _symbol(value, f"the drawing on line {line}")


def _is_point(value: Any) -> bool:
    return isinstance(value, dict) and ("x" in value or "X" in value)


def _is_drawing(value: Any) -> bool:
    """Tell a drawing from a stroke."""
    if isinstance(value, dict):
        return any(key.lower() in _STROKES for key in value)
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict):
        return "points" in first
    return isinstance(first, list) and bool(first) and isinstance(first[0], list | dict)


def _symbol(value: Any, place: str) -> Symbol:
    fields = {k.lower(): v for k, v in value.items()} if isinstance(value, dict) else {}
    strokes = fields.get("drawing", fields.get("strokes", value))
    if not isinstance(strokes, list):
        raise ValueError(f"{place} is not {_FORMS}")
    points = []
    for number, stroke in enumerate(strokes, 1):
        try:
            points.append(_points(stroke, by_axis="drawing" in fields))
        except (TypeError, KeyError, ValueError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"stroke {number} of {place} cannot be read: {cause}") from None
    label, writer = fields.get("word", fields.get("label")), fields.get("writer")
    return Symbol(place, points, _text(label, place), _text(writer, place))


def _points(stroke: Any, by_axis: bool) -> np.ndarray:
    """Read a stroke of {x, y} points, [x, y] points or, if `by_axis`, [xs, ys]."""
    if isinstance(stroke, dict):
        if stroke.get("compositeOperation") == "destination-out":
            raise ValueError("it was made with an eraser")
        if any(key.lower() in ("label", "word", "name", "class") for key in stroke):
            raise ValueError("it has a label of its own. Put a drawing's strokes under 'strokes'")
        stroke = stroke["points"]
    if not isinstance(stroke, list):
        raise ValueError("it is not a list of points")
    if not stroke:
        return NO_POINTS
    if isinstance(stroke[0], dict):
        x, y = "XY" if "X" in stroke[0] else "xy"
        axes = [[point[x] for point in stroke], [point[y] for point in stroke]]
    elif by_axis:
        axes = stroke[:2]
        if not 2 <= len(stroke) <= 4 or len(set(map(len, stroke))) > 1:
            raise ValueError("it is not [xs, ys] or [xs, ys, times], all of one length")
    elif all(isinstance(point, list) and 2 <= len(point) <= 4 for point in stroke):
        axes = [[point[0] for point in stroke], [point[1] for point in stroke]]
    else:
        raise ValueError("its points are neither {x, y} nor [x, y]")
    values = np.array(axes, dtype=np.float64)
    if values.ndim != 2:
        raise ValueError("its coordinates are not numbers")
    return values.T


def _text(value: Any, place: str) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError(f"{place} has a label or writer that is not text")
    return None if value is None or value == "" else str(value)
