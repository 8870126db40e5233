"""The names by which a table's columns and a JSON object's keys are known."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

# The user's own name for each role, and under "ignore" a name or a list of them.
Columns = Mapping[str, Any]

_ID = "(id|no|nr|num|number|index|idx)"
_THING = "(symbol|gesture|glyph|char|character|letter|digit)"
_PEN = "(is)?(pen|mouse|touch|pointer|stylus|finger|tip|button)?(is)?"


def _axis_names(axis: str) -> list[str]:
    usual = f"(pos|position|point|coord|pen|mouse|touch){axis}|{axis}(pos|position|coord(inate)?)"
    return [axis, usual, f"offset{axis}", f"client{axis}", f"page{axis}"]


# The names of each role, best first, in lower case and without punctuation.
_NAMES = {
    "x": _axis_names("x"),
    "y": _axis_names("y"),
    "drawing": ["drawing"],
    "strokes": ["strokes", "events"],
    "label": ["labels?", "class|target|truth|word|category", _THING],
    "stroke": [f"(stroke|trace){_ID}?"],
    "sample": [
        f"sample{_ID}?",
        f"({_THING}|drawing|trial|instance){_ID}",
        f"{_THING}|trial|instance|id",
        "file(name)?",
        f"(recording|attempt|repetition|session){_ID}?",
    ],
    "writer": [f"writer{_ID}?", f"(subject|participant|user){_ID}?"],
    "expression": [f"expression{_ID}?"],
    "down": [
        f"{_PEN}(down|pressed|touching|(in)?contact|on(surface|paper))",
        "is(drawing|writing)",
    ],
    "buttons": ["buttons"],
    "hover": [f"{_PEN}(hover(ing)?|inair)"],
    "up": [f"{_PEN}(up|lift(ed)?)"],
    "stroke_start": ["(is)?(stroke(start|begin)|(new|start(of)?|begin)stroke)"],
    "stroke_end": ["(is)?(strokeend|end(of)?stroke)|eos"],
    "pressure": [
        f"{_PEN}(normal(i[sz]ed)?)?pressure(level|value|norm)?",
        "rawpressure|pressureraw|pres|prs|force",
    ],
}
PEN_ROLES = ("down", "buttons", "hover", "up", "stroke_start", "stroke_end", "pressure")
POINT_ROLES = ("x", "y", "label", "stroke", "sample", "writer", "expression", *PEN_ROLES)
DRAWING_ROLES = ("drawing", "strokes", "label", "writer")

# Columns that are known to tell neither symbols nor strokes apart.
_DESCRIPTIVE = re.compile(
    r"(t|dt|ts|(elapsed|date|delta|event)?time(stamp)?|elapsed)(s|sec|ms|us|ns)?"
    r"|(stroke|pen|line|brush)?(colou?r|width|height|size|radius[xy]?)|brush"
    r"|(pointer|touch|pen)type|isprimary|tangentialpressure"
    r"|[xy]?tilt[xy]?|(azimuth|altitude|rotation)(angle)?|az|alt|elevation|twist|orientation|pitch|roll|yaw"
    r"|angle|speed|velocity[xy]?|acceleration[xy]?|(client|page|screen|movement)[xy]"
    r"|(note|comment|remark)s?"
)
_PEN_STATE = re.compile(
    r"(is)?(pen|mouse|touch|pointer|button|event)?(state|status|flag|type|action|phase)?|drawing"
)


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Return a name in lower case, without punctuation or a unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", name.lower())


@lru_cache(maxsize=4096)
def _rank(role: str, name: str) -> int | None:
    """Return how good a plain name is for a role, with 0 as the best, or None if it is not one."""
    return next((at for at, names in enumerate(_NAMES[role]) if re.fullmatch(names, name)), None)


@lru_cache(maxsize=1024)
def may_be_pen_state(name: str) -> bool:
    """Tell whether a name may be that of a pen state, without saying which value means down."""
    return bool(plain(name) and _PEN_STATE.fullmatch(plain(name)))


def check_columns(columns: Columns | None) -> None:
    """Raise a `ValueError` unless `columns` maps roles to names, each to a name of its own."""
    if columns is None:
        return
    roles = [*_NAMES, "ignore"]
    if not isinstance(columns, Mapping) or not set(columns) <= set(roles):
        raise ValueError(
            f"columns must map some of {', '.join(roles)} to the table's own names, "
            f"as in {{'sample': 'take'}}, got {columns!r}."
        )
    names = [name for role, name in columns.items() if role != "ignore"]
    if not all(isinstance(name, str | int) for name in names):
        raise ValueError(f"columns must give one name for each role but 'ignore', got {columns!r}.")
    if "x" in columns and columns["x"] == columns.get("y"):
        raise ValueError(f"columns gives the same name for x and y: {columns!r}.")


def positions_of(header: Sequence[str], name: Any) -> list[int]:
    """Return where a name that the user gave stands, exactly or else as `plain` has it."""
    exact = [at for at, other in enumerate(header) if other.strip() == str(name).strip()]
    return exact or [at for at, other in enumerate(header) if plain(other) == plain(str(name))]


def _unclaimed(header: Sequence[str], columns: Columns) -> dict[int, str]:
    """Return the plain name, by position, of each column that `columns` does not mention."""
    ignored = columns.get("ignore", [])
    names = [name for role, name in columns.items() if role != "ignore"]
    names += list(ignored) if np.iterable(ignored) and not isinstance(ignored, str) else [ignored]
    claimed = {at for name in names for at in positions_of(header, name)}
    return {at: plain(name) for at, name in enumerate(header) if at not in claimed}


def has_role(header: Sequence[str], role: str, columns: Columns) -> bool:
    """Tell whether some column has the name that the user gave for `role`, or else a known one."""
    if role in columns:
        return bool(positions_of(header, columns[role]))
    return any(_rank(role, name) is not None for name in _unclaimed(header, columns).values())


def find_roles(header: Sequence[str], roles: Iterable[str], columns: Columns) -> dict[str, int]:
    """Return the position of the column that plays each of `roles`, where one does."""
    free, found = _unclaimed(header, columns), {}
    for role in roles:
        if role in columns:
            if not (matches := positions_of(header, columns[role])):
                raise ValueError(
                    f"columns names {columns[role]!r} as {role}, but there is only "
                    f"{', '.join(map(repr, header)):.300}"
                )
        else:
            ranks = {at: rank for at in free if (rank := _rank(role, free[at])) is not None}
            # In QuickDraw the word is the label, whatever other columns have been added.
            if role == "label" and "drawing" in found and "word" in free.values():
                ranks = {at: 0 for at in free if free[at] == "word"}
            matches = [at for at in ranks if ranks[at] == min(ranks.values())]
        if len(matches) > 1:
            raise ValueError(
                f"the columns {' and '.join(repr(header[at]) for at in matches)} could each be "
                f"{role}. Choose one, as with columns={{{role!r}: {header[matches[0]]!r}}}"
            )
        if matches:
            found[role] = matches[0]
            free.pop(matches[0], None)
    return found


def unknown_columns(header: Sequence[str], roles: Mapping[str, int], columns: Columns) -> list[int]:
    """Return the positions of the columns that have no role and cannot simply be ignored."""
    free = _unclaimed(header, columns)
    return [at for at in free if at not in roles.values() and not _DESCRIPTIVE.fullmatch(free[at])]


def surely_names_samples(name: str, columns: Columns) -> bool:
    """Tell `sample` or `symbol_id` from `id` or `session`, which may span several symbols."""
    return "sample" in columns or _rank("sample", plain(name)) in (0, 1)
