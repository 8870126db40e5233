"""SVG, as one drawing: the centre lines of what is stroked. svgelements resolves the styles."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
import svgelements as svg

from skstroke.io._ink._symbols import Symbol, check_size
from skstroke.io._ink._xml import local_name
from skstroke.io._ink._xml_points import count_svg_points

_STEPS = np.linspace(0, 1, 17)[1:-1]  # Where a curve is sampled, between its ends.
_NOT_PATH_DATA = re.compile(r"(?i)NaN|[^\s\d.,+\-eMLHVCSQTAZ]\w*")
_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")


def read_svg(root: Element) -> Iterator[Symbol]:
    check_size("the drawing", _expanded_size(root))
    _mend_attributes(root)
    _hide_templates(root)
    try:
        document = svg.SVG.parse(BytesIO(tostring(root)), reify=False, on_error="raise")
        strokes = _strokes([it for it in document.elements() if isinstance(it, svg.Shape)])
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError) as error:
        cause = str(error) or "a path's data is malformed"
        raise ValueError(f"the SVG cannot be drawn: {cause}") from None
    if not strokes:
        raise ValueError("it has no stroked path or line. Filled shapes, as outlines, are not ink")
    yield Symbol("the drawing", strokes)


def _expanded_size(root: Element) -> int:
    """Count the points and elements that there are once each `use` is replaced by its target."""
    by_id = {f"#{item.get('id')}": item for item in root.iter()}

    @cache
    def size(item: Element) -> int:
        links = map(item.get, _HREFS) if local_name(item.tag) == "use" else ()
        targets = [by_id[link] for link in links if link in by_id]
        return max(count_svg_points(item.attrib), 1) + sum(map(size, [*item, *targets]))

    try:
        return size(root)
    except RecursionError:
        raise ValueError("its elements use each other in a loop, or are nested too deep") from None


def _mend_attributes(root: Element) -> None:
    """Rewrite the valid attributes that svgelements fails on or misreads."""
    for side in "width", "height":
        if root.get(side, "").endswith(("em", "ex", "auto")):  # They depend on the web page.
            del root.attrib[side]
    for item in root.iter():
        item.attrib = {name: value for name, value in item.items() if value != "inherit"}
        if (tag := local_name(item.tag)) == "path":
            item.attrib.setdefault("d", "")  # Matplotlib writes the glyph of a space without.
        elif tag == "svg" and item is not root and "viewBox" not in item.attrib:
            item.set("transform", f"translate({item.get('x', 0)} {item.get('y', 0)})")


def _hide_templates(root: Element) -> None:
    """Arrange the tree so that svgelements draws what a browser does.

    It would draw arrowheads and symbols where they are defined, and apply a style sheet only to
    what follows it.
    """
    for parent in list(root.iter()):
        for position, child in enumerate(parent):
            if local_name(child.tag) in ("marker", "mask", "symbol"):
                parent[position] = Element("defs")
                parent[position].append(child)
    root[:0] = root.findall(".//{*}style")


def _strokes(shapes: list[Any]) -> list[np.ndarray]:
    widths = [shape.stroke_width for shape in shapes if _is_piece(shape)]
    largest_dot = 2 * max(widths) if len(widths) > 1 else 0
    runs: list[list[np.ndarray]] = []  # The pieces of each stroke.
    open_end = None  # Of the last stroke, if a further piece may continue it.
    for shape in shapes:
        is_piece = _is_piece(shape)
        for line in _centre_lines(shape, largest_dot):
            points = _transform(line, shape.transform)
            if is_piece and open_end == points[0].tolist():
                runs[-1].append(points[1:])
            else:
                runs.append([points])
            open_end = points[-1].tolist() if is_piece else None
    return [np.concatenate(run) for run in runs]


def _is_piece(shape: Any) -> bool:
    """To vary the width, signature_pad and Xournal++ draw each segment as a round-capped path."""
    rounded = shape.values.get("stroke-linecap") == "round"
    return rounded and isinstance(shape, svg.Path) and len(shape) == 2


def _centre_lines(shape: Any, largest_dot: float) -> Iterable[np.ndarray]:
    filled = _shows(shape, "fill")
    if filled and isinstance(shape, svg.Circle) and shape.rx < largest_dot:  # signature_pad's dot.
        return [np.array([[shape.cx, shape.cy]], dtype=np.float64)]
    if not _shows(shape, "stroke") or shape.stroke_width == 0:
        return []
    data = shape.values.get("d" if isinstance(shape, svg.Path) else "points", "")
    if stray := _NOT_PATH_DATA.search(data):  # svgelements would drop the rest without a word.
        raise ValueError(f"a {shape.values['tag']} holds {stray[0]!r:.20}, which is not a number")
    segments = shape.segments(transformed=False)
    return (
        [] if filled and any(isinstance(it, svg.Close) for it in segments) else _flatten(segments)
    )


def _shows(shape: Any, paint: str) -> bool:
    """Tell whether the stroke or the fill of a shape can be seen."""
    colour = getattr(shape, paint)
    if colour is None or colour.value is None or colour.alpha == 0:
        return False
    hidden = shape.values.get("visibility") in ("hidden", "collapse")
    return not hidden and svg.Length(shape.values.get("opacity", 1)).amount > 0


def _flatten(segments: list[Any]) -> Iterator[np.ndarray]:
    """Yield the points of each subpath that draws something."""
    lines: list[list[Any]] = [[]]
    for segment in segments:
        if isinstance(segment, svg.Move):
            lines.append([])
        elif not isinstance(segment, svg.Linear):
            lines[-1] += np.asarray(segment.npoint(_STEPS)).tolist()
        end = [segment.end.x, segment.end.y]
        if not (isinstance(segment, svg.Close) and len(lines[-1]) > 1 and lines[-1][-1] == end):
            lines[-1].append(end)
    return (np.array(line, dtype=np.float64) for line in lines if len(line) > 1)


def _transform(points: np.ndarray, matrix: Any) -> np.ndarray:
    with np.errstate(all="ignore"):  # What overflows is refused with its symbol.
        return points @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + [matrix.e, matrix.f]
