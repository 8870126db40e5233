"""UNIPEN 1.0: numbered runs of points (components), and segments that label ranges of them."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from skstroke.io._ink._symbols import MAX_POINTS, NO_POINTS, Symbol, check_size
from skstroke.io._ink._unipen_statements import find_include, read_statements
from skstroke.io._sources import File

MAX_INCLUDES = 100

_X_Y = (0, 1, 2)  # The columns of x and y, and how many there are, without a .COORD.
_SEGMENT = re.compile(
    r"(\S++)(?:\s++([\d?][\d\s:,-]*+))?\s*+"  # The level and the ranges.
    r'(?:(?:OK|GOOD|BAD|\?)(?![^\s"])|[A-Za-z]++(?=\s))?\s*+'  # The quality.
    r'(?:"(.*)"|((?!")(?:\\ |\S)++))?'  # The label.
)
_RANGE = re.compile(r"(\d+)(?::(\d+))?(?:-(?:(\d+)(?::(\d+))?)?)?")
_RESOLUTION = re.compile(r"([XY])_POINTS_PER_(INCH|MM)")
_PADDING = re.compile(r" (?=[:,-])|(?<=[:,-]) ")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"t": "\t", "n": "\n", '"': '"', "\\": "\\", "/": "/", " ": " "}

Span = tuple[int, int, int, int | None]  # First component and point, last component, point stop.


@dataclass(slots=True)
class _Segment:
    place: str
    level: str
    spans: list[Span]
    label: str | None
    writer: str | None


def read_unipen(file: File) -> Iterator[Symbol]:
    document = Unipen(file, MAX_POINTS)
    if document.n_points > MAX_POINTS:  # Load the rest only once no symbol has proved too large.
        for symbol in document:
            check_size(symbol.place, sum(map(len, symbol.strokes)))
        file.companions.clear()
        document = Unipen(file, math.inf)
    return iter(document)


class Unipen:
    """The symbols of a file: its innermost segments, or else all of its components.

    Components past the first `most_points` are only counted: a `range` stands for each.
    """

    def __init__(self, file: File, most_points: float) -> None:
        self.file = file
        self.most_points = most_points
        self.n_points = 0
        self.strokes: list[Any] = []  # These two have an entry for each component.
        self.writers: list[str | None] = []
        self.segments: list[_Segment] = []
        self.open_ended: dict[str, _Segment] = {}  # Segments that gave no range, by level.
        self.to_set_end: list[tuple[_Segment, int]] = []  # Spans such as "3-", by position.
        self.missing: list[str] = []
        self.hierarchy: list[str] = []
        self.layout = _X_Y
        self.line_widths: set[int] = set()  # How many numbers the lines of components have.
        self.first_block: str | None = None  # The first component of several lines.
        self.resolution: dict[str, float] = {}
        self.writer: str | None = None
        self.first_of_set = 0
        with np.errstate(all="ignore"):  # What overflows is refused with its symbol.
            self.run(file, [posixpath.normpath(file.name)])
        self.end_set()
        self.check_line_widths()

    def run(self, file: File, chain: list[str]) -> None:
        where = f" of {posixpath.basename(chain[-1])}" if len(chain) > 1 else ""

        def check(line: int, n_words: int) -> None:
            check_size(f"the component on line {line}{where}", n_words // self.layout[2])

        for line, keyword, argument in read_statements(file, check):
            if keyword in ("PEN_DOWN", "PEN_UP"):
                if numbers := argument.split():  # A component without points has no number.
                    self.add_component(keyword, argument, numbers, f"line {line}{where}")
            elif keyword != "COMMENT":
                place = f"line {line}{where}"
                try:
                    self.obey(keyword, argument, place, chain)
                except ValueError as error:
                    raise ValueError(f"{place}: {error}") from None

    def add_component(self, keyword: str, text: str, numbers: list[str], place: str) -> None:
        x, y, width = self.layout
        if len(numbers) % width:
            self.refuse(place)
        if len(self.line_widths) < 2 and width not in self.line_widths:
            widths = [len(line.split()) for line in text.split("\n") if line.strip()]
            self.line_widths.update(widths)
            self.first_block = self.first_block or (place if len(widths) > 1 else None)
        self.writers.append(self.writer)
        if keyword == "PEN_UP":
            self.strokes.append(NO_POINTS)
            return
        self.n_points += len(numbers) // width
        if self.n_points > self.most_points:
            self.strokes.append(range(len(numbers) // width))
            return
        try:
            points = np.array(numbers, dtype=np.float64).reshape(-1, width)
        except ValueError:
            self.refuse(place)
        aspect = self.resolution["X"] / self.resolution["Y"] if len(self.resolution) == 2 else 1
        if self.layout != _X_Y:
            points = points.take((x, y), axis=1)
        ys = points[:, 1]
        np.subtract(0, ys if aspect == 1 else aspect * ys, out=ys)  # Negating 0 would give -0.0.
        self.strokes.append(points)

    def check_line_widths(self) -> None:
        """Refuse columns of numbers that `.COORD` does not describe, such as an undeclared time.

        Line breaks mean nothing, so their numbers would otherwise be paired wrongly.
        """
        if self.first_block and len(self.line_widths) == 1:
            (found,), width = self.line_widths, self.layout[2]
            if found not in (1, width) and (found % width or self.layout is _X_Y):
                self.refuse(self.first_block)

    def obey(self, keyword: str, argument: str, place: str, chain: list[str]) -> None:
        if keyword == "SEGMENT":
            self.add_segment(argument, place)
        elif keyword == "INCLUDE":
            self.include(argument.strip().strip('"'), chain)
        elif keyword == "COORD":
            names = argument.upper().split()
            if "X" not in names or "Y" not in names:
                raise ValueError(".COORD lacks X or Y")
            self.layout = names.index("X"), names.index("Y"), len(names)
        elif keyword == "WRITER_ID":
            writer = argument.strip().strip('"')
            self.writer = None if writer in ("", "?") else writer
        elif keyword == "HIERARCHY":
            self.hierarchy = argument.upper().split()
        elif keyword == "START_SET":
            self.end_set()
        elif (match := _RESOLUTION.fullmatch(keyword)) and argument.strip() != "?":
            per_inch = float(argument) * (25.4 if match[2] == "MM" else 1)
            if 0 < per_inch < math.inf:
                self.resolution[match[1]] = per_inch

    def include(self, name: str, chain: list[str]) -> None:
        if len(self.file.companions) >= MAX_INCLUDES:
            raise ValueError(f"there are more than the limit of {MAX_INCLUDES} included files")
        if (found := find_include(self.file, posixpath.dirname(chain[-1]), name)) is None:
            self.missing.append(name)  # Often just a description, so not yet a fault.
        elif (path := posixpath.normpath(found.name)) in chain:
            raise ValueError(f"{name} is included in a loop")
        else:
            before = found.bytes_read
            self.run(found, [*chain, path])
            self.file.bytes_read += found.bytes_read - before

    def add_segment(self, argument: str, place: str) -> None:
        if (match := _SEGMENT.fullmatch(" ".join(argument.split("\n")).strip())) is None:
            raise ValueError('a .SEGMENT is a level, components, a quality and a "label"')
        level, ranges, quoted, bare = match.groups()
        label = bare and bare.replace("\\ ", " ")
        if quoted:
            label = _ESCAPE.sub(lambda match: _ESCAPES.get(match[1], match[0]), quoted)
        if label and "\ufffd" in label:
            raise ValueError("the label is not UTF-8 text: save the file as UTF-8")
        segment = _Segment(f"the segment on {place}", level.upper(), [], label, self.writer)
        self.close(segment.level)
        self.segments.append(segment)
        if ranges is None or ranges.strip() == "?":
            segment.spans.append((len(self.strokes), 0, 0, None))
            self.open_ended[segment.level] = segment
            return
        for text in _PADDING.sub("", " ".join(ranges.split())).split(","):
            if (span := _RANGE.fullmatch(text)) is None:
                raise ValueError(f"{text!r} is not a range of components")
            first, start, last, end = span.groups() if span[3] else span.groups()[:2] * 2
            if text.endswith("-"):
                end = None
                self.to_set_end.append((segment, len(segment.spans)))
            first, last = (self.first_of_set + int(number) for number in (first, last))
            segment.spans.append((first, int(start or 0), last, int(end) + 1 if end else None))
            if (first, int(start or 0)) > (last, int(end) if end else math.inf):
                raise ValueError(f"the range {text} runs backward")

    def close(self, *levels: str) -> None:
        """End the segments that gave no range: they cover the components that followed them."""
        for level in levels:
            if segment := self.open_ended.pop(level, None):
                first = segment.spans.pop()[0]
                if first < len(self.strokes):
                    segment.spans.append((first, 0, len(self.strokes) - 1, None))

    def end_set(self) -> None:
        self.close(*self.open_ended)
        for segment, at in self.to_set_end:
            first, start, _, _ = segment.spans[at]
            segment.spans[at] = first, start, max(first, len(self.strokes) - 1), None
        self.to_set_end.clear()
        self.first_of_set = len(self.strokes)

    def refuse(self, place: str) -> NoReturn:
        raise ValueError(
            f"the points after {place} do not have {self.layout[2]} numbers each, "
            "as .COORD (by default X Y) requires" + self.missing_note()
        )

    def missing_note(self) -> str:
        return f". The included {', '.join(self.missing)} was not found" if self.missing else ""

    def innermost(self) -> list[_Segment]:
        """Return the segments that hold none of a deeper level."""
        counts = Counter(segment.level for segment in self.segments)
        rank = {level: at for at, level in enumerate(self.hierarchy)}
        by_level: dict[str, list[_Segment]] = {level: [] for level in counts}
        for segment in self.segments:
            by_level[segment.level].append(segment)
        covered, outer = bytearray(len(self.strokes)), set()
        for level in sorted(counts, key=lambda it: (rank.get(it, -1), counts[it]), reverse=True):
            spans = [(s, span[0], span[2] + 1) for s in by_level[level] for span in s.spans]
            outer |= {id(s) for s, start, stop in spans if covered.find(1, start, stop) >= 0}
            for _, start, stop in spans:
                covered[start:stop] = b"\1" * (stop - start)
        return [segment for segment in self.segments if id(segment) not in outer]

    def __iter__(self) -> Iterator[Symbol]:
        strokes = self.strokes
        for segment in self.segments:
            if any(span[2] >= len(strokes) for span in segment.spans):
                raise ValueError(
                    f"{segment.place} refers to more than the {len(strokes)} components that exist"
                    + self.missing_note()
                )
        if not self.segments:
            if not strokes and self.file.named:
                self.file.read()  # An empty file has its own message.
                raise ValueError("it holds no points" + self.missing_note())
            if strokes:
                yield Symbol("the ink", strokes, writer=self.writers[0], y_up=True)
        for segment in self.innermost():
            spans = sorted(segment.spans, key=lambda span: span[:2])
            if any(a[2] > b[0] for a, b in pairwise(spans)):
                raise ValueError(f"{segment.place} has ranges that overlap")
            pieces = []
            for first, start, last, stop in spans:
                run = strokes[first : last + 1]
                if (stop or 0) > len(run[-1]) > 0 or start >= len(run[0]) > 0:
                    raise ValueError(f"{segment.place} refers to points that do not exist")
                run[-1] = run[-1][:stop]
                run[0] = run[0][start:]
                pieces += run
            writer = (self.writers[spans[0][0]] if spans else None) or segment.writer
            yield Symbol(segment.place, pieces, segment.label, writer, y_up=True)
