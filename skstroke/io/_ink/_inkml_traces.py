"""The points of InkML traces: what their channels mean, and the grammar of their text."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._symbols import MAX_POINTS, NO_POINTS
from skstroke.io._ink._xml import local_name

_VALUE = re.compile(
    r"""(?:([!'"])\s*)?"""
    r"((?:[-+]\s*)?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|#[\dA-Fa-f]+)|[TF*?])|(\S)"
)
_MILLIMETRES = {
    **{"m": 1e3, "cm": 10, "mm": 1, "himetric": 0.01},
    **{"in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6},
}
_BATCH_CHARACTERS = 1 << 18

Value = tuple[str, str, str]  # The order of its difference, its text, and any stray character.


class Format(NamedTuple):
    """Where the channels that matter are among the values of a point, and how to scale x and y."""

    layout: tuple[int, int, int] = (0, 1, 3)  # Many files add a time without declaring it.
    intermittent: bool = False
    scale: tuple[float, float] = (1, 1)
    switch: int | None = None  # Whether the tip touches.
    force: int | None = None


class Trace(NamedTuple):
    """A trace, with those that continue it."""

    name: str | None
    texts: list[str]
    format: Format
    kind: str | None  # "penDown", "penUp" or "indeterminate".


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
    switch, force = (names.index(name) if name in names else None for name in "SF")
    layout = x, y, max(len(channels), 3)
    return Format(layout, intermittent, (x_sign, y_sign * aspect), switch, force)


def _step(channel: Element, ink_source: Element | None) -> tuple[float, str]:
    """Return the length of one step of a channel, and the unit of that length."""
    unit = channel.get("units", "")
    # A channel that has a unit of length, as Office's do, does not count the device's steps.
    if unit in _MILLIMETRES or ink_source is None:
        return 1, unit
    for item in ink_source.iterfind(".//{*}channelProperty"):
        if item.get("name") == "resolution" and item.get("channel") == channel.get("name"):
            try:
                resolution = float(item.get("value", ""))
            except ValueError:
                raise ValueError(f"the resolution {item.get('value')!r} is not a number") from None
            if 0 < resolution < math.inf:  # 0 stands for "unknown".
                return 1 / resolution, item.get("units", unit).removeprefix("1/")
    return 1, unit


def read_traces(traces: Sequence[Trace]) -> tuple[list[np.ndarray], dict[int, np.ndarray]]:
    """Return the x and y of each trace, in steps of equal length.

    Also returns which points touch the surface, for the traces in which some may not.
    """
    strokes: list[np.ndarray] = []
    contacts = {}
    for texts, form in _batches(traces):
        strokes += read_plain(texts, form) or [
            _decode(traces[at], at) for at in range(len(strokes), len(strokes) + len(texts))
        ]
    for at, trace in enumerate(traces):
        if trace.format.scale != (1, 1):
            with np.errstate(all="ignore"):  # What overflows is refused with its symbol.
                strokes[at] = strokes[at] * trace.format.scale
        if trace.format.switch is not None or trace.kind in ("penUp", "indeterminate"):
            contacts[at] = _contact(trace, len(strokes[at]))
    return strokes, contacts


def _batches(traces: Sequence[Trace]) -> Iterator[tuple[list[str], Format]]:
    """Yield the texts of runs of traces that share a format."""
    texts: list[str] = []
    size = 0
    for at, trace in enumerate(traces, 1):
        texts.append(",".join(trace.texts).strip(", \t\n"))
        size += len(texts[-1])
        if at == len(traces) or traces[at].format != trace.format or size > _BATCH_CHARACTERS:
            yield texts, trace.format
            texts, size = [], 0


def read_plain(texts: list[str], form: Format) -> list[np.ndarray] | None:
    """Read traces in one call to NumPy, if all their points are equally many plain numbers."""
    sizes = [text.count(",") + 1 if text else 0 for text in texts]
    if not 0 < max(sizes) <= MAX_POINTS:
        return None
    lines = ",".join(filter(None, texts)).replace("\n", " ").split(",")
    try:
        rows = np.loadtxt(lines, comments=None, ndmin=2) if lines[0].strip() else NO_POINTS
    except ValueError:
        return None
    x, y, most = form.layout
    if len(rows) != sum(sizes) or not max(x, y) < rows.shape[1] <= most:
        return None
    points = rows.take((x, y), axis=1)
    return [points[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]


def _decode(trace: Trace, at: int) -> np.ndarray:
    try:
        return decode_trace(",".join(trace.texts), trace.format)
    except ValueError as error:
        name = f"number {at + 1}" if trace.name is None else repr(trace.name)
        raise ValueError(f"in trace {name}, {error}") from None


def split_points(text: str) -> list[list[Value]]:
    return [row for row in map(_VALUE.findall, text.split(",")) if row]


def decode_trace(text: str, form: Format) -> np.ndarray:
    """Read a trace by the whole grammar: differences, wildcards, hexadecimals and booleans."""
    if text.count(",") > MAX_POINTS:
        raise ValueError(f"there are more than the limit of {MAX_POINTS:,} points")
    x, y, most = form.layout
    rows = split_points(text)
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


def _contact(trace: Trace, n_points: int) -> np.ndarray:
    """Tell which points touch: by the tip switch, else the trace's type, else the force."""
    by_force = trace.format.switch is None and trace.kind == "indeterminate"
    column = trace.format.force if by_force else trace.format.switch
    if column is None:
        return np.full(n_points, trace.kind != "penUp")
    values = [("", "0" if trace.kind == "penUp" else "1", "")]  # It holds until a point says more.
    for row in split_points(",".join(trace.texts)):
        order, text, _ = row[column] if column < len(row) else ("", "*", "")
        values.append((order, {"T": "1", "F": "0", "?": "*"}.get(text, text), ""))
    touching = np.array(_integrate(values)[1:]) > 0
    return touching | (by_force and not touching.any())  # A mouse has no force to report.


def _integrate(values: list[Value]) -> list[float]:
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
