"""Strokes that are not plain rows of x and y: point objects, [xs, ys] and stroke-3."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skstroke._ink.columns import PEN_ROLES, Columns, find_roles, may_be_pen_state, unknown_columns
from skstroke._ink.pen import Column, follow_pen


class PointObjects:
    """Reads strokes of points such as `{"x": 1, "y": 2}`, as a browser's canvas gives them."""

    def __init__(self, columns: Columns | None = None) -> None:
        self.columns = columns or {}
        self._layouts: dict[tuple[Any, ...], tuple[dict[str, Any], list[Any]]] = {}

    def _layout(self, point: Mapping[Any, Any]) -> tuple[dict[str, Any], list[Any]]:
        """Return the key of each role, and the other keys, which may hold events."""
        if (keys := tuple(point)) not in self._layouts:
            header = list(map(str, keys))
            roles = find_roles(header, ("x", "y", "stroke", *PEN_ROLES), self.columns)
            for axis in "xy":
                if axis not in roles:
                    raise ValueError(f"{axis!r} is missing")
            others = [keys[at] for at in unknown_columns(header, roles, self.columns)]
            self._layouts[keys] = {role: keys[at] for role, at in roles.items()}, others
        return self._layouts[keys]

    def read(self, points: Sequence[Any]) -> list[np.ndarray]:
        """Return the stroke, or its parts if the points show the pen lifting within it."""
        keys, others = self._layout(points[0])
        x, y = keys["x"], keys["y"]
        try:
            values = [point[x] for point in points] + [point[y] for point in points]
        except KeyError as error:
            raise ValueError(f"{error} is missing") from None
        except (TypeError, IndexError):
            raise ValueError("only some of its points are objects") from None
        stroke = np.fromiter(values, np.float64).reshape(2, -1).T
        if "stroke" in keys and points[0][keys["stroke"]] != points[-1].get(keys["stroke"]):
            raise ValueError(f"its points differ in {keys['stroke']!r}. Make a list of each stroke")

        words = [key for key in others if isinstance(points[0][key], str)]
        for key in others:
            # Beside a browser's events, "button" only says which one was pressed or released.
            is_state = key not in (*words, "button") and may_be_pen_state(str(key))
            if is_state and any(point.get(key) != points[1].get(key) for point in points[2:-1]):
                raise ValueError(
                    f"{key!r} changes within it and may be a pen state. Call it 'down' if 1 means "
                    "on the paper, or give it a role in read_ink's columns"
                )
        states = {role: keys[role] for role in PEN_ROLES if role in keys}
        if "pressure" in states:
            # Most canvases give pressure and nothing else, so this spares them the work below.
            inner = [point.get(keys["pressure"]) for point in points[1:-1]]
            if 0 not in inner and not isinstance(points[0][keys["pressure"]], str):
                del states["pressure"]
        if not (states or words):
            return [stroke]

        def column(key: Any) -> Column:
            return Column(str(key), np.fromiter((point.get(key) for point in points), object))

        contact = follow_pen(
            {role: column(key) for role, key in states.items()},
            list(map(column, words)),
            np.zeros(len(points), np.intp),
            lambda row: f"point {row + 1}",
        )
        if contact is None:
            return [stroke]
        starts = np.flatnonzero(np.diff(contact.lifted.cumsum()[contact.touching])) + 1
        # Browsers report no contact at the instant of landing or lifting, which is still ink.
        if not len(starts) and contact.touching[1:-1].all():
            return [stroke]
        return np.split(stroke[contact.touching], starts)


def unwrap_stroke(stroke: Mapping[Any, Any]) -> Any:
    """Return the points of a stroke as signature_pad gives it."""
    if stroke.get("compositeOperation") == "destination-out" or stroke.get("tool") == "eraser":
        raise ValueError("it was made with an eraser")
    if any(str(key).lower() in ("label", "word", "name", "class") for key in stroke):
        raise ValueError("it has a label of its own. Put a drawing's strokes under 'strokes'")
    if "points" not in stroke:
        raise ValueError("'points' is missing")
    return stroke["points"]


def could_be_axes(rows: np.ndarray) -> bool:
    """Tell whether some rows would make sense as [xs, ys], then any times, then any pressures."""
    if not 2 <= len(rows) <= 4 or not np.isfinite(rows).all():
        return False
    times, pressures = rows[2:3], rows[3:]
    return bool((np.diff(times) >= 0).all() and ((pressures >= 0) & (pressures <= 1)).all())


def split_stroke3(position: int, sketch: Any) -> list[np.ndarray]:
    """Return the strokes of rows of (dx, dy, 1 if the pen lifts after this point)."""
    try:
        rows = np.asarray(sketch, dtype=np.float64)  # Sums of sketch-rnn's int16 could overflow.
    except (TypeError, ValueError, OverflowError):
        rows = np.empty(0)
    if rows.ndim != 2 or rows.shape[1] != 3 or not np.isin(rows[:, 2], (0, 1)).all():
        raise ValueError(
            f"Sample {position} is not in the stroke-3 format: rows of dx, dy and a pen state of 0 "
            "or 1. Write a batch of one sketch as [sketch]."
        )
    ends = (np.flatnonzero(rows[:, 2]) + 1).tolist()
    n_points = rows.nonzero()[0].max(initial=-1) + 1
    points = rows[:n_points, :2].cumsum(axis=0)
    return [points[a:b] for a, b in pairwise([0, *ends, n_points])]
