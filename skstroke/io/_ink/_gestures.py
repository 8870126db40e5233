"""The gesture XML of the $1, $N and $P recognisers."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from skstroke.io._ink._symbols import Symbol
from skstroke.io._ink._xml import read_point_elements


def read_gestures(root: Element) -> Iterator[Symbol]:
    for number, gesture in enumerate(root.iter("Gesture"), 1):
        place = f"gesture {number}"
        elements = gesture.findall("Stroke") or [gesture]
        strokes = [read_point_elements(stroke, "X", "Y", place) for stroke in elements]
        if sum(map(len, strokes)) != sum(1 for _ in gesture.iter("Point")):
            raise ValueError(f"{place} has points outside its strokes")
        yield Symbol(place, strokes, _label(gesture), gesture.get("Subject") or None)


def _label(gesture: Element) -> str | None:
    """Return the name without its counter, as in "arrow01" and "D~01"."""
    name, counter = gesture.get("Name", "").strip(), gesture.get("Number", "").zfill(2)
    if "Number" in gesture.attrib and name.endswith(counter):  # The label may end in a digit.
        stem = name.removesuffix(counter)
    else:
        stem = name.rstrip("0123456789")
    return (re.sub(r"(?<=.)[~_ -]$", "", stem) if stem != name else stem) or name or None
