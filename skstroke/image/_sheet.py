"""A crop as the blots and the straight lines on it."""

import math
from typing import NamedTuple

import numpy as np

from skstroke._utils.paper import BOLD, find_marks
from skstroke.image._marks import erase_lines, find_blots, find_lines

Span = tuple[float, float]
Box = tuple[Span, Span]  # Half-open ranges of y and of x.


class Blot(NamedTuple):
    """A connected set of marked pixels."""

    label: int
    box: Box
    area: int
    pen: float  # The width of its strokes.
    is_speck: bool

    @property
    def is_curved(self) -> bool:
        """Whether its strokes are clearly longer than a straight one would be."""
        return self.area / self.pen > 1.15 * math.hypot(*map(length_of, self.box))


class Line:
    """A straight band of ink. It runs along `1 - axis`, and `axis` is the one across it."""

    def __init__(self, row: np.ndarray) -> None:
        upright, start, stop, top, top_slope, bottom, bottom_slope = row.tolist()
        self.row, self.axis = row, int(upright)
        self.span, self.length, self.centre = (start, stop), stop - start, (start + stop) / 2
        top += top_slope * self.centre
        bottom += bottom_slope * self.centre + 1
        self.place, self.thickness = (top + bottom) / 2, bottom - top  # Across, at its centre.
        self.slope = (top_slope + bottom_slope) / 2
        self.box: Box = (self.span, (top, bottom)) if upright else ((top, bottom), self.span)
        self.reach = self.thickness / 2 + 1.6 + self.length / 100  # Nearer ink touches it.

    def place_at(self, along: float) -> float:
        return self.place + self.slope * (along - self.centre)

    def touches(self, box: Box) -> bool:
        (low, high), along = box[self.axis], box[1 - self.axis]
        is_beside = along[0] - self.reach < self.span[1] and self.span[0] < along[1] + self.reach
        return is_beside and low - self.reach < self.place_at(middle_of(along)) < high + self.reach


class Sheet:
    """A levelled crop and the blots on it."""

    def __init__(self, ink: np.ndarray, brightness: float) -> None:
        self.ink, self.peak = ink, float(ink.max())
        self.is_bold = self.peak > BOLD * brightness
        source, self.start = find_marks(ink, brightness)
        self.labels, rows = find_blots(source, self.start)
        # A stroke is twice its area over its outline wide, and pixels lengthen that by a fifth.
        self.blots = [
            Blot(label, ((top, bottom), (left, right)), area, 2.4 * area / perimeter, is_speck)
            for label, (top, bottom, left, right, area, perimeter, is_speck) in enumerate(
                rows.tolist(), 1
            )
        ]
        self.writing = [blot for blot in self.blots if not blot.is_speck]
        # Erased marks leave a ghost, such as JPEG's ringing, that must not count as faint ink.
        self.brightness_of_rest = max(brightness, 3 * self.peak)

    @property
    def extent(self) -> list[float]:
        """The height and width of the writing."""
        return list(map(length_of, around([blot.box for blot in self.writing])))

    @property
    def is_dotted(self) -> bool:
        """Whether the blots are a few bold dots of one pen, as in . : or …, and so not dust."""
        areas = [blot.area for blot in self.blots]
        smallest = min(length_of(span) for blot in self.blots for span in blot.box)
        return (
            self.is_bold
            and len(areas) <= 4
            and max(areas) <= 2.5 * min(areas)
            and smallest >= max(3, 0.025 * max(self.ink.shape))
        )

    def lines(self) -> list[Line]:
        shortest = max(0.4 * max(self.extent), 10.0)
        return list(map(Line, find_lines(self.labels > 0, shortest)))

    def shade(self, line: Line) -> float:
        """Return the usual height of the ink in the middle of `line`."""
        ink = self.ink.T if line.axis else self.ink
        start, stop = map(int, line.span)
        shades = sorted(
            ink[min(max(int(line.place_at(at)), 0), len(ink) - 1), at]
            for at in range(start, stop, (stop - start) // 5)
        )
        return shades[len(shades) // 2]

    def under(self, lines: list[Line]) -> "Sheet":
        """Return what is left when `lines` are erased."""
        rows = np.array([line.row for line in lines])
        return Sheet(erase_lines(self.ink, rows, self.start), self.brightness_of_rest)

    def without(self, blots: list[Blot]) -> np.ndarray:
        """Return the ink less `blots` and their soft edges."""
        ink = self.ink.copy()
        for label, box, *_ in blots:
            near = window(box, 2)
            ink[near] *= (self.labels[near] > 0) & (self.labels[near] != label)
        return ink


class Layout:
    """How some lines lie in a crop, and towards each other."""

    def __init__(self, lines: list[Line], shape: tuple[int, ...]) -> None:
        self.lines, self.shape = lines, shape
        self.box = around([line.box for line in lines])
        self.height, self.width = map(length_of, self.box)
        self.fills_crop = min(self.height / shape[0], self.width / shape[1]) > 0.7
        self.has_corner = len({line.axis for line in lines}) == 2
        self.anchored = list(filter(self._is_anchored, lines))
        sides = {(line.axis, self.side(line)) for line in self.anchored}
        self.is_closed = len(sides - {(0, 0), (1, 0)}) == 4

    def meets(self, line: Line, end: float) -> bool:
        """Tell whether an end of `line` lies on another line."""
        at = line.place_at(end)
        point = ((end, end), (at, at)) if line.axis else ((at, at), (end, end))
        return any(other.axis != line.axis and other.touches(point) for other in self.lines)

    def _is_anchored(self, line: Line) -> bool:
        """Tell whether `line` has no free end: each meets another line or leaves the crop."""
        return all(
            not 0 < end < self.shape[1 - line.axis]
            or self.meets(line, end)
            or (
                abs(line.slope) * line.length > 1
                and not 1.5 < line.place_at(end) < self.shape[line.axis] - 1.5
            )
            for end in line.span
        )

    def is_flush(self, line: Line) -> bool:
        """Tell whether `line` lies along an edge of the crop, as a scanner's margin does."""
        low, high = line.box[line.axis]
        return low < 0.6 or high > self.shape[line.axis] - 0.6

    def side(self, line: Line) -> int:
        """Return -1 or 1 for a line towards either side of them all, and 0 near their middle."""
        return side_of(line.place, self.box[line.axis]) if self.has_corner else 0

    def inset(self, line: Line) -> float:
        """Return how far `line` lies inside the box of them all, as a share of that box."""
        low, high = self.box[line.axis]
        return min(line.box[line.axis][0] - low, high - line.box[line.axis][1]) / (high - low)

    @property
    def is_square(self) -> bool:
        """Whether the lines are parallel or at right angles, more exactly than a hand draws."""
        turns = [-line.slope if line.axis else line.slope for line in self.lines]
        return max(turns) - min(turns) < 0.015 + 0.7 / min(line.length for line in self.lines)

    @property
    def is_cell(self) -> bool:
        """Whether the lines have the proportions of a form's cell, and not of a square 0 or U."""
        shorter = min(self.height, self.width)
        thickness = min(line.thickness for line in self.lines)
        least_aspect = 0.65 if shorter > 13 * thickness else 0.75
        if self.is_closed and self.width >= least_aspect * self.height:
            is_thin = shorter >= (5 if self.fills_crop else 7) * thickness
            return is_thin or all(map(self.is_flush, self.lines))
        return self.fills_crop and len(self.lines) > 2 and shorter >= 10 * thickness


def length_of(span: Span) -> float:
    return span[1] - span[0]


def middle_of(span: Span) -> float:
    return (span[0] + span[1]) / 2


def side_of(place: float, span: Span) -> int:
    """Return 0 for a place in the middle two fifths of `span`, -1 before them and 1 after."""
    offset = (place - middle_of(span)) / length_of(span)
    return (offset > 0.2) - (offset < -0.2)


def around(boxes: list[Box]) -> Box:
    rows, columns = (
        (min(box[axis][0] for box in boxes), max(box[axis][1] for box in boxes)) for axis in (0, 1)
    )
    return rows, columns


def window(box: Box, margin: float) -> tuple[slice, ...]:
    return tuple(slice(max(int(low - margin), 0), int(high + margin)) for low, high in box)
