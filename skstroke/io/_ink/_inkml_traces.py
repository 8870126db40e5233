"""The points of InkML traces: what their channels mean, and the grammar of their text."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._numbers import parse_strokes
from skstroke.io._ink._symbols import MAX_POINTS
from skstroke.io._ink._xml import local_name

_VALUE = re.compile(
    r"""(?:([!'"])\s*)?"""
    r"((?:[-+]\s*)?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|#[\dA-Fa-f]+)|[TF*?])|(\S)"
)
_MILLIMETRES = {"m": 1e3, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}


class Format(NamedTuple):
    """Where x and y are among the values of a point, and how to scale them."""

    layout: tuple[int, int, int] = (0, 1, 3)  # Many files add a time without declaring it.
    intermittent: bool = False
    scale: tuple[float, float] = (1, 1)


def read_format(trace_format: Element, ink_source: Element | None) -> Format:
    channels = [item for item in trace_format.iter() if local_name(item.tag) == "channel"]
    names = [channel.get("name", "").upper() for channel in channels]
    if "X" not in names or "Y" not in names:
        raise ValueError(f"a traceFormat lacks X or Y: it has {', '.join(names) or 'no channels'}")
    x, y = names.index("X"), names.index("Y")
    (x_step, x_unit), (y_step, y_unit) = (_step(channels[at], ink_source) for at in (x, y))
    aspect = y_step / x_step
    if x_unit != y_unit and {x_unit, y_unit} <= _MILLIMETRES.keys():
        aspect *= _MILLIMETRES[y_unit] / _MILLIMETRES[x_unit]
    x_sign, y_sign = (-1 if channels[at].get("orientation") == "-ve" else 1 for at in (x, y))
    intermittent = any(local_name(item.tag) == "intermittentChannels" for item in trace_format)
    return Format((x, y, max(len(channels), 3)), intermittent, (x_sign, y_sign * aspect))


def _step(channel: Element, ink_source: Element | None) -> tuple[float, str]:
    """Return the length of one step of a channel, and the unit of that length."""
    unit = channel.get("units", "")
    for item in () if ink_source is None else ink_source.iterfind(".//{*}channelProperty"):
        if item.get("name") == "resolution" and item.get("channel") == channel.get("name"):
            try:
                resolution = float(item.get("value", ""))
            except ValueError:
                raise ValueError(f"the resolution {item.get('value')!r} is not a number") from None
            if 0 < resolution < math.inf:  # Office writes 0 for "unknown".
                return 1 / resolution, item.get("units", unit).removeprefix("1/")
    return 1, unit


def read_traces(
    texts: Sequence[str], formats: Sequence[Format], names: Sequence[str | None]
) -> list[np.ndarray]:
    """Return the x and y of each trace, in steps of equal length."""

    def decode(at: int) -> np.ndarray:
        try:
            return decode_trace(texts[at], formats[at])
        except ValueError as error:
            name = f"number {at + 1}" if names[at] is None else repr(names[at])
            raise ValueError(f"in trace {name}, {error}") from None

    strokes = parse_strokes(texts, ",", [form.layout for form in formats], decode)
    for stroke, form in zip(strokes, formats, strict=True):
        if form.scale != (1, 1):
            with np.errstate(all="ignore"):  # What overflows is refused with its symbol.
                stroke *= form.scale
    return strokes


def decode_trace(text: str, form: Format) -> np.ndarray:
    """Read a trace by the whole grammar: differences, wildcards, hexadecimals and booleans."""
    if text.count(",") > MAX_POINTS:
        raise ValueError(f"there are more than the limit of {MAX_POINTS:,} points")
    x, y, most = form.layout
    rows = [row for row in map(_VALUE.findall, text.split(",")) if row]
    for number, row in enumerate(rows, 1):
        if stray := "".join(value[2] for value in row):
            raise ValueError(f"point {number} holds {stray[:20]!r}, which is not a number")
        if not max(x, y) < len(row) <= most:
            raise ValueError(
                f"point {number} has {len(row)} values, which does not fit the channels in force. "
                "Commas separate points, and spaces their values"
            )
        if len(row) != len(rows[0]) and not form.intermittent:
            raise ValueError(
                f"point {number} has {len(row)} values, but point 1 has {len(rows[0])}"
            )
    return np.column_stack([_integrate([row[column] for row in rows]) for column in (x, y)])


def _integrate(values: list[tuple[str, str, str]]) -> list[float]:
    """Turn one channel's positions (!), velocities (') and accelerations (") into positions."""
    positions: list[float] = []
    order, position, velocity, acceleration = "!", 0.0, 0.0, 0.0
    for prefix, text, _ in values:
        order = prefix or order
        if text in "TF?" or (not positions and (order != "!" or text == "*")):
            raise ValueError(f"point {len(positions) + 1} has {prefix}{text} for a position")
        if text == "*":
            value = {"!": position, "'": velocity, '"': acceleration}[order]
        else:
            text = "".join(text.split())  # Space may follow a sign.
            value = float.fromhex(text.replace("#", "")) if "#" in text else float(text)
        if order == "!":
            step = value - position if positions else 0.0
            position = value
        else:
            step = value if order == "'" else velocity + value
            position += step
        acceleration, velocity = step - velocity, step
        positions.append(position)
    return positions
