"""Reach the objects nested in a model: in attributes, dicts, lists, tuples and object arrays."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np


def children(value: Any) -> dict[Any, Any]:
    """Return what `value` holds directly, by key, index or attribute name."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, np.ndarray):
        return dict(np.ndenumerate(np.asarray(value))) if value.dtype == object else {}
    attributes = getattr(value, "__dict__", None)
    return attributes if isinstance(attributes, dict) else {}


def substitute(root: Any, change: Callable[[Any], Any]) -> Any:
    """Return `root` with `change(part)` in place of each part, the innermost first.

    Whatever holds a replaced part is copied, so `root` stays as it is. A part that occurs twice is
    replaced by one object. A part's reference to its own holder is not followed.
    """
    done: dict[int, tuple[Any, Any]] = {}  # Holding the original keeps its id from being reused.

    def visit(value: Any) -> Any:
        if id(value) not in done:
            done[id(value)] = value, value
            parts = children(value).items()
            changed = {key: new for key, old in parts if (new := visit(old)) is not old}
            done[id(value)] = value, change(_updated(value, changed) if changed else value)
        return done[id(value)][1]

    return visit(root)


def _updated(value: Any, changed: dict[Any, Any]) -> Any:
    """Return a shallow copy of `value` with some other children."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)((children(value) | changed).values())
    result = cells = copy.copy(value)
    if isinstance(value, np.ndarray):
        cells = np.asarray(result)  # Leaves the mask of a masked array alone.
    elif not isinstance(value, dict | list):
        cells = vars(result)
    for key, child in changed.items():
        cells[key] = child
    return result
