"""The gesture XML of the $1, $N and $P recognisers."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._symbols import Symbol


def read_gestures(root: Element) -> Iterator[Symbol]:
    for number, gesture in enumerate(root.iter("Gesture"), 1):
        place = f"gesture {number}"
        strokes = [_points(stroke, place) for stroke in gesture.findall("Stroke") or [gesture]]
        if sum(map(len, strokes)) != sum(1 for _ in gesture.iter("Point")):
            raise ValueError(f"{place} has points outside its strokes")
        yield Symbol(place, strokes, _label(gesture), gesture.get("Subject") or None)


def _points(stroke: Element, place: str) -> np.ndarray:
    values: list[float] = []
    for point in stroke.findall("Point"):
        x, y = point.get("X", ""), point.get("Y", "")
        try:
            values += float(x), float(y)
        except ValueError:
            raise ValueError(
                f"{place} has a point with X={x!r} and Y={y!r}, which are not two numbers"
            ) from None
    return np.array(values).reshape(-1, 2)


def _label(gesture: Element) -> str | None:
    """Return the name without its counter, as in "arrow01" and "D~01"."""
    name, counter = gesture.get("Name", "").strip(), gesture.get("Number", "").zfill(2)
    if "Number" in gesture.attrib and name.endswith(counter):  # The label may end in a digit.
        stem = name.removesuffix(counter)
    else:
        stem = name.rstrip("0123456789")
    return (re.sub(r"(?<=.)[~_ -]$", "", stem) if stem != name else stem) or name or None
