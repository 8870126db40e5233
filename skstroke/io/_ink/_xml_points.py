"""Counting the points in XML as it streams by, so that an oversized symbol is never loaded."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice

from skstroke.io._ink._symbols import MAX_POINTS, check_size

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+")
_SYMBOLS = ("traceGroup", "Gesture", "page")  # A file without any is one symbol.


def count_svg_points(attributes: Mapping[str, str]) -> int:
    """Count the points and control points of a path or polyline, up to just past the limit."""
    numbers = _NUMBER.finditer(attributes.get("d") or attributes.get("points", ""))
    return sum(1 for _ in islice(numbers, 2 * MAX_POINTS + 2)) // 2


class PointCounter:
    """Handles expat's events for any of the XML formats. `gather` makes the exact check."""

    def __init__(self) -> None:
        self.open: list[str] = []
        self.n_symbols = 0
        self.in_symbol = False
        self.n_points = 0  # Since a symbol last started or ended.
        self.trace: str | None = None
        self.trace_sizes: Counter[str | None] = Counter()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self.open.append(tag)
        if tag == "Point":
            self.add(1)
        elif tag in _SYMBOLS:
            self.n_symbols += 1
            self.in_symbol, self.n_points = True, 0
        elif tag == "trace":
            self.trace = attributes.get("id") or attributes.get("xml:id")
            self.trace_sizes[self.trace] = 0
        elif tag == "traceView" and attributes.keys().isdisjoint(("from", "to")):
            if self.in_symbol:
                self.add(self.trace_sizes[attributes.get("traceDataRef", "").removeprefix("#")])
        elif self.open[0] == "svg":
            self.add(count_svg_points(attributes))

    def text(self, text: str) -> None:
        if self.open[-1] == "trace":
            self.trace_sizes[self.trace] += (size := text.count(","))
            check_size("a trace", self.trace_sizes[self.trace])
            self.add(size)
        elif self.open[-1] == "stroke":
            self.add(max(len(text.split()) - 1, 0) // 2)  # The piece may end within a number.

    def end(self, tag: str) -> None:
        if self.open.pop() in _SYMBOLS:
            self.in_symbol, self.n_points = False, 0
        elif not self.open and not self.n_symbols:
            check_size("the ink", self.n_points)

    def add(self, n_points: int) -> None:
        self.n_points += n_points
        # Loose traces may yet be shared out among groups.
        if self.n_points > MAX_POINTS and (self.in_symbol or self.open[0] != "ink"):
            check_size(f"symbol {max(self.n_symbols, 1)}", self.n_points)
