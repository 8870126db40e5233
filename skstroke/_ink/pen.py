"""Where the pen touches and where it lifts, from events, flags or pressure."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstroke._ink.columns import plain

Place = Callable[[Any], str]  # Names a row in a message.

# The kinds of event. UP is a stroke's last point, and ABORT ends a stroke without adding one.
# ASIDE, such as a click, changes nothing.
DOWN, MOVE, UP, ABORT, ASIDE = range(5)
_EVENTS = [
    re.compile(f"(on|(motionevent)?action)?(pointer|mouse|touch|pen|stroke)?({words})")
    for words in (
        "down|start(ed)?|beg[ia]n|press(ed)?",
        "moved?|drag(ged)?|draw(ing)?|stationary|rawupdate",
        "up|end(ed)?|stop|released?|lift(ed)?",
        "cancel(l?ed)?|leave|out|hover(move|enter|exit)?",
        "over|enter|(dbl)?click|(got|lost)pointercapture",
    )
]
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "down"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "off", "up"], 0),
}


class Column(NamedTuple):
    """A column of a table, or the values of one key in a list of points."""

    name: str
    cells: Any


class Contact(NamedTuple):
    """For each row, whether it is a point of ink, and whether the pen was lifted just before."""

    touching: np.ndarray
    lifted: np.ndarray
    source: str | None = None  # The name of the column of events, if one has decided.
    up_events: np.ndarray | bool = False


def follow_pen(
    known: Mapping[str, Column], unknown: Sequence[Column], symbol: np.ndarray, place: Place
) -> Contact | None:
    """Return what the columns say of the pen, or None if they show no lift.

    `known` has columns by role, and any of the `unknown` ones may hold events. `symbol` numbers
    each row's symbol from 0. Pressure counts only if no event or flag shows a lift.
    """
    first = np.diff(symbol, prepend=-1) != 0
    flags = {role: _read_flags(role, known[role], place) for role in known if role != "pressure"}
    flags = {role: flag for role, flag in flags.items() if flag.any() and not flag.all()}
    touching = None
    for role in "down", "buttons", "hover", "up":
        if touching is None and role in flags:
            touching = flags[role] if role in ("down", "buttons") else ~flags[role]

    for column in unknown:
        if (events := _read_events(column, first, place)) is not None:
            if touching is not None:  # An up event is lost if it happens off the canvas.
                events[(events == MOVE) & ~touching] = ABORT
            return Contact(*_follow_events(events, first, place), column.name, events == UP)

    if "up" in flags and not {"down", "buttons", "hover"} & set(flags):
        _refuse_end_marks(known["up"].name, flags["up"], first)
    if touching is None and "pressure" in known:
        pressure = _read_numbers(known["pressure"].cells)
        # A mouse or a finger may report 0 throughout a symbol.
        has_sensor = np.bincount(symbol, pressure > 0) > 0
        if (in_air := (pressure == 0) & has_sensor[symbol]).any():
            touching = ~in_air
    if touching is None:
        if not flags:
            return None
        touching = np.ones(len(symbol), bool)
    lifted = _previous(~touching | flags.get("stroke_end", False))
    return Contact(touching, lifted | flags.get("stroke_start", False))


def _previous(flags: np.ndarray) -> np.ndarray:
    return np.append(False, flags[:-1])


def _distinct(cells: Any) -> tuple[np.ndarray, list[str]]:
    """Return a code for each cell, and each code's text. A blank has the last text, which is ""."""
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # Lists and objects say nothing of the pen.
        return np.full(len(cells), -1), [""]
    return codes, [*(str(value).strip() for value in values.tolist()), ""]


def _read_numbers(cells: Any) -> np.ndarray:
    """Return the cells as floats, with NaN for what is no number."""
    if cells.dtype.kind in "iuf":
        return np.asarray(cells, dtype=np.float64)
    codes, texts = _distinct(cells)
    numbers = pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce")
    return numbers[codes]


def _read_flags(role: str, column: Column, place: Place) -> np.ndarray:
    codes, texts = _distinct(column.cells)
    words = [str(_FLAGS.get(text.lower(), text)) for text in texts]
    if role == "up":  # The words mean the opposite here.
        words = [
            {"up": "1", "down": "0"}.get(t.lower(), w) for t, w in zip(texts, words, strict=True)
        ]
    values = _read_numbers(np.array(words, dtype=object))[codes]
    if np.isnan(values).all() and len(texts) <= 2:  # It is empty, or has one word throughout.
        return np.zeros(len(codes), bool)
    if role != "down":  # Marks are often left out where they do not apply.
        values[codes < 0] = 0
    if role == "buttons":  # The lowest bit is the tip or the main button.
        values %= 2
    if (wrong := np.flatnonzero((values != 0) & (values != 1))).size:
        raise ValueError(
            f"the column {column.name!r} has {texts[codes[wrong[0]]]!r:.40} on {place(wrong[0])}, "
            "where the pen's state should be 0, 1, true or false. If it is no pen state, pass "
            f"columns={{'stroke': {column.name!r}}} or columns={{'ignore': {column.name!r}}}"
        )
    return values == 1


def _refuse_end_marks(name: str, up: np.ndarray, first: np.ndarray) -> None:
    """Stop where "pen up" may mark the last point of each stroke, as sketch-rnn's data does."""
    last = np.append(first[1:], True)
    n_runs = np.count_nonzero(up & ~_previous(up))
    if up[last].all() and 2 * n_runs > np.count_nonzero(up):
        raise ValueError(
            f"the pen state {name!r} could mark the last point of each stroke, or points in the "
            f"air. Pass columns={{'stroke_end': {name!r}}} or columns={{'hover': {name!r}}}"
        )


def _read_events(column: Column, first: np.ndarray, place: Place) -> np.ndarray | None:
    """Return the kind of each row's event, if the column holds events."""
    if column.cells.dtype.kind != "O":
        return None
    codes, texts = _distinct(column.cells)
    if len(texts) > 100:  # Too many words to be kinds of event.
        return None
    by_code = np.array([_event_kind(text) for text in texts])
    if MOVE not in by_code:  # Some programs leave the cell of a move blank.
        by_code[[not text for text in texts]] = MOVE
    kinds = by_code[codes]
    # A column such as the direction of a swipe has these words too, but one for each symbol.
    if not (np.isin(kinds, (DOWN, UP)).any() and (np.diff(kinds) != 0)[~first[1:]].any()):
        return None
    if kinds.min() < 0:
        raise ValueError(
            f"the column {column.name!r} has pen events, but {texts[codes[kinds.argmin()]]!r:.40} "
            f"on {place(kinds.argmin())} is none of down, move and up. Correct it, or pass "
            f"columns={{'ignore': {column.name!r}}}"
        )
    return kinds


def _event_kind(text: str) -> int:
    return next((kind for kind, words in enumerate(_EVENTS) if words.fullmatch(plain(text))), -1)


def _follow_events(
    kinds: np.ndarray, first: np.ndarray, place: Place
) -> tuple[np.ndarray, np.ndarray]:
    """Return which rows touch, and which follow a lift."""
    down = kinds == DOWN
    if not (kinds == MOVE).any() and (down & _previous(down) & ~first).any():
        return down, _previous(~down)  # "down, down, up" are states, not events.
    ends = (kinds == UP) | (kinds == ABORT)
    if not down.any():
        return kinds <= UP, _previous(ends)
    # The pen is down if the latest row that could have changed that is a down event.
    latest = np.maximum.accumulate(np.where(down | ends | first, np.arange(len(kinds)), 0))
    is_down = down[latest]
    orphans = np.flatnonzero((kinds == UP) & ~first & _previous(~(down | ends)[latest]))
    if orphans.size:
        raise ValueError(f"the up event on {place(orphans[0])} has no down event before it")
    touching = (is_down & (kinds != ASIDE)) | ((kinds == UP) & _previous(is_down) & ~first)
    return touching, down
