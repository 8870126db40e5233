"""UNIPEN 1.0: numbered runs of points (components), and segments that label ranges of them."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn

import numpy as np

from skstroke.io._ink._numbers import parse_strokes
from skstroke.io._ink._symbols import NO_POINTS, Symbol
from skstroke.io._sources import File

MAX_INCLUDES = 100

_KEYWORD = re.compile(r"\n[ \t]*\.([A-Za-z]\w*)")
_SEGMENT = re.compile(
    r"(\S++)(?:\s++([\d?][\d\s:,-]*+))?\s*+"  # The level and the ranges.
    r'(?:(?:OK|GOOD|BAD|\?)(?![^\s"])|[A-Za-z]++(?=\s))?\s*+'  # The quality.
    r'(?:"(.*)"|([^\s"]\S*+))?'  # The label.
)
_RANGE = re.compile(r"(\d+)(?::(\d+))?(?:-(\d+)(?::(\d+))?)?")
_RESOLUTION = re.compile(r"([XY])_POINTS_PER_(INCH|MM)")
_ESCAPES = {"t": "\t", "n": "\n", '"': '"', "\\": "\\", "/": "/"}

Span = tuple[int, int, int, int | None]  # First component and point, last component, point stop.


@dataclass(slots=True)
class _Segment:
    place: str
    level: str
    spans: list[Span]
    label: str | None
    writer: str | None


class Unipen:
    """The symbols of a file: its innermost segments, or else all of its components."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.texts: list[str] = []  # These six have an entry for each component.
        self.places: list[str] = []
        self.layouts: list[tuple[int, int, int]] = []
        self.aspects: list[float] = []
        self.pen_down: list[bool] = []
        self.writers: list[str | None] = []
        self.segments: list[_Segment] = []
        self.open_ended: dict[str, _Segment] = {}  # Those without a range, by level.
        self.missing: list[str] = []
        self.hierarchy: list[str] = []
        self.layout = (0, 1, 2)
        self.resolution: dict[str, float] = {}
        self.writer: str | None = None
        self.first_of_set = 0
        self.run(file.read(), [posixpath.normpath(file.name)])
        self.close(*self.open_ended)

    def run(self, data: bytes, chain: list[str]) -> None:
        # Old files have comments in other encodings, and only labels matter.
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text: save the file as UTF-8")
        before, *statements = _KEYWORD.split("\n" + text)
        where = f" of {posixpath.basename(chain[-1])}" if len(chain) > 1 else ""
        line = before.count("\n")
        for keyword, argument in zip(statements[::2], statements[1::2], strict=True):
            place = f"line {line + 1}{where}"
            try:
                self.obey(keyword.upper(), argument, place, chain)
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
            line += argument.count("\n") + 1

    def obey(self, keyword: str, argument: str, place: str, chain: list[str]) -> None:
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if argument.strip():  # A component without points has no number.
                known = len(self.resolution) == 2
                self.aspects.append(self.resolution["X"] / self.resolution["Y"] if known else 1)
                self.texts.append(argument)
                self.places.append(place)
                self.layouts.append(self.layout)
                self.pen_down.append(keyword == "PEN_DOWN")
                self.writers.append(self.writer)
        elif keyword == "SEGMENT":
            self.add_segment(argument, place)
        elif keyword == "INCLUDE":
            self.include(argument.strip().strip('"').replace("\\", "/"), chain)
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
            self.close(*self.open_ended)
            self.first_of_set = len(self.texts)
        elif (match := _RESOLUTION.fullmatch(keyword)) and argument.strip() != "?":
            per_inch = float(argument) * (25.4 if match[2] == "MM" else 1)
            if 0 < per_inch < math.inf:
                self.resolution[match[1]] = per_inch

    def include(self, name: str, chain: list[str]) -> None:
        if len(self.file.companions) >= MAX_INCLUDES:
            raise ValueError(f"there are more than the limit of {MAX_INCLUDES} included files")
        folder = posixpath.dirname(chain[-1])
        found = self.file.read_companion(folder, name)
        # In the UNIPEN distribution, the files under data/ draw on those under include/.
        parts = (folder if self.file.archive else posixpath.abspath(folder)).split("/")
        if found is None and "data" in parts and ".." not in name:
            top = "/".join(parts[: len(parts) - 1 - parts[::-1].index("data")])
            found = self.file.read_companion(top, f"include/{name}")
        if found is None:
            self.missing.append(name)  # Often just a description, so not yet a fault.
        elif found[0] in chain:
            raise ValueError(f"{name} is included in a loop")
        else:
            self.file.bytes_read += len(found[1])
            self.run(found[1], [*chain, found[0]])

    def add_segment(self, argument: str, place: str) -> None:
        if (match := _SEGMENT.fullmatch(" ".join(argument.split("\n")).strip())) is None:
            raise ValueError('a .SEGMENT is a level, components, a quality and a "label"')
        level, ranges, quoted, bare = match.groups()
        label = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), quoted) if quoted else bare
        if label and "\ufffd" in label:
            raise ValueError("the label is not UTF-8 text: save the file as UTF-8")
        segment = _Segment(f"the segment on {place}", level.upper(), [], label, self.writer)
        self.close(segment.level)
        self.segments.append(segment)
        if ranges is None or ranges.strip() == "?":
            segment.spans.append((len(self.texts), 0, 0, None))
            self.open_ended[segment.level] = segment
            return
        for text in re.sub(r" ?([:,-]) ?", r"\1", " ".join(ranges.split())).split(","):
            if (span := _RANGE.fullmatch(text)) is None:
                raise ValueError(f"{text!r} is not a range of components")
            first, start, last, end = span.groups() if span[3] else span.groups()[:2] * 2
            first, last = (self.first_of_set + int(number) for number in (first, last))
            segment.spans.append((first, int(start or 0), last, int(end) + 1 if end else None))
            if (first, int(start or 0)) > (last, int(end) if end else math.inf):
                raise ValueError(f"the range {text} runs backward")

    def close(self, *levels: str) -> None:
        """End the segments that gave no range: they cover the components that followed them."""
        for level in levels:
            if segment := self.open_ended.pop(level, None):
                first = segment.spans.pop()[0]
                if first < len(self.texts):
                    segment.spans.append((first, 0, len(self.texts) - 1, None))

    def refuse(self, component: int) -> NoReturn:
        raise ValueError(
            f"the points after {self.places[component]} are not lines of "
            f"{self.layouts[component][2]} numbers, as .COORD (by default X Y) requires"
            + self.missing_note()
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
        covered, outer = bytearray(len(self.texts)), set()
        for level in sorted(counts, key=lambda it: (rank.get(it, -1), counts[it]), reverse=True):
            spans = [(s, span[0], span[2] + 1) for s in by_level[level] for span in s.spans]
            outer |= {id(s) for s, start, stop in spans if covered.find(1, start, stop) >= 0}
            for _, start, stop in spans:
                covered[start:stop] = b"\1" * (stop - start)
        return [segment for segment in self.segments if id(segment) not in outer]

    def __iter__(self) -> Iterator[Symbol]:
        strokes = parse_strokes(self.texts, "\n", self.layouts, self.refuse)
        with np.errstate(all="ignore"):  # What overflows is refused with its symbol.
            for at, (stroke, aspect) in enumerate(zip(strokes, self.aspects, strict=True)):
                stroke[:, 1] = 0 - aspect * stroke[:, 1]
                strokes[at] = stroke if self.pen_down[at] else NO_POINTS
        for segment in self.segments:
            if any(span[2] >= len(strokes) for span in segment.spans):
                raise ValueError(
                    f"{segment.place} refers to more than the {len(strokes)} components that exist"
                    + self.missing_note()
                )
        if not self.segments:
            if not strokes and self.file.named:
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
