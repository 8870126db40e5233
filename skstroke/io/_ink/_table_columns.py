"""What the columns of a table hold, judged by their names."""

import re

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
# A drawing may change pens between strokes, which by its shape alone could be a new symbol.
_PEN = re.compile(
    r"(stroke|pen|line|brush)?(colou?r|width|size)|tool|brush|(pointer|touch|pen)(id|type)"
)


def _plain(name: str) -> str:
    return re.sub(r"[(\[].*|[\W_]", "", name.lower())  # Units come in brackets.


def find_roles(header: list[str]) -> dict[str, int]:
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


def names_both_axes(header: list[str]) -> bool:
    """Tell whether some column is x, and some y."""
    names = list(map(_plain, header))
    return all(any(re.fullmatch("|".join(_NAMES[axis]), name) for name in names) for axis in "xy")


def unknown_columns(header: list[str], roles: dict[str, int]) -> list[int]:
    """Return the positions of the columns that have no role and do not describe the pen."""
    free = (at for at in range(len(header)) if at not in roles.values())
    return [at for at in free if not _PEN.fullmatch(_plain(header[at]))]
