"""InkML (W3C Recommendation, 2011): which traces make up which symbol."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._inkml_traces import Format, Trace, read_format, read_traces, split_points
from skstroke.io._ink._symbols import MAX_NESTING, MAX_POINTS, Symbol
from skstroke.io._ink._xml import local_name

_XML = "{http://www.w3.org/XML/1998/namespace}"
_ID, _SPACE = _XML + "id", _XML + "space"
_SPELLINGS = {"<": r"\lt", ">": r"\gt"}  # CROHME has used both.
_LABEL_TYPES = ("truth", "normalizedlabel", "label", "transcription")

Notes = dict[str, str]  # Annotations, by type.
Piece = tuple[int, int, int]  # A stroke's number, and a start and stop among its points.


class _Context(NamedTuple):
    format: Format = Format()
    trace_format: Element | None = None
    ink_source: Element | None = None


_DEFAULT = _Context()
# Traces often add an undeclared time. But if a file defines its channels, a trace with more
# than x and y has lost its contextRef, and is refused.
_STRICT_DEFAULT = _Context(Format(layout=(0, 1, 2)))


def tidy(topic: str, text: str) -> str:
    """Return an annotation as it is read, unless it has `xml:space="preserve"`."""
    text = text.strip()
    return _SPELLINGS.get(text, text) if topic == "truth" else text


class InkML:
    """The symbols of a document: its innermost groups, or else all of its traces."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.traces: list[Trace] = []  # One for each stroke.
        self.link_of: dict[str | None, int] = {}  # A continuing trace's place in its stroke.
        self.stroke_of: dict[Element | str, int | None] = {}  # By trace and by id; None if shared.
        self.loose: list[Element] = []  # Traces and views outside the innermost groups.
        self.groups: list[tuple[list[Element], Notes, list[Notes]]] = []  # And their ancestors.
        self.contexts: dict[str, _Context] = {}
        self.n_lookups = 0
        self.notes: Notes = {}
        self.walk(root, _DEFAULT, self.notes, [])
        self.strokes, self.contacts = read_traces(self.traces)
        self.y_up = any(trace.format.scale[1] < 0 for trace in self.traces)

    def walk(self, parent: Element, context: _Context, notes: Notes, above: list[Notes]) -> None:
        """Collect the traces and the innermost groups under `parent`."""
        if len(above) > MAX_NESTING:
            raise ValueError(f"groups are nested beyond the limit of {MAX_NESTING}")
        if reference := parent.get("contextRef"):
            context = self.context_named(reference)
        members = [parent] if parent.get("traceDataRef") else []
        lineage = None
        for child in parent:
            kind = local_name(child.tag)
            if kind == "traceView" and not len(child):
                members.append(child)
            elif kind == "annotation":
                topic, text = child.get("type", "").lower(), child.text or ""
                if child.get(_SPACE) == "preserve" or (text := tidy(topic, text)):
                    notes[topic] = text
            elif kind == "trace":
                members.append(child)
                self.add_trace(child, context)
            elif kind == "traceGroup" or kind == "traceView":  # Older files group with traceView.
                lineage = lineage or [*above, notes]
                self.walk(child, context, {}, lineage)
            elif kind == "context" or kind == "traceFormat":
                defined = self.context_of(child, context)
                if local_name(parent.tag) != "definitions":  # There it counts only where named.
                    context = defined
            elif kind == "definitions":  # Its traces and groups count only where viewed.
                n_groups, n_loose = len(self.groups), len(self.loose)
                self.walk(child, _DEFAULT, {}, [*above, notes])
                del self.groups[n_groups:], self.loose[n_loose:]
                if context is _DEFAULT and child.find(".//{*}channel") is not None:
                    context = _STRICT_DEFAULT
        if above and not lineage:
            self.groups.append((members, notes, above))
        else:
            self.loose += members

    def add_trace(self, trace: Element, context: _Context) -> None:
        name = trace.get("id") or trace.get(_ID)
        if len(trace):
            raise ValueError(f"trace number {len(self.traces) + 1} holds elements, not just points")
        text = trace.text or ""
        if prior := trace.get("priorRef"):
            if (stroke := self.stroke_of.get(prior.removeprefix("#"))) is None:
                raise ValueError(f"a trace continues {prior!r}, which is not an earlier trace")
            self.link_of[name] = len(self.traces[stroke].texts)
            self.traces[stroke].texts.append(text)
        else:
            if reference := trace.get("contextRef"):
                context = self.context_named(reference)
            stroke = len(self.traces)
            self.traces.append(Trace(name, [text], context.format, trace.get("type")))
        self.stroke_of[trace] = stroke
        if name is not None:
            self.stroke_of[name] = None if name in self.stroke_of else stroke

    @cached_property
    def by_id(self) -> dict[str | None, Element]:
        return {item.get("id") or item.get(_ID): item for item in self.root.iter()}

    def definition(self, reference: str) -> Element:
        if (element := self.by_id.get(reference.removeprefix("#"))) is None:
            raise ValueError(f"it refers to {reference!r}, which it does not define")
        return element

    def context_named(self, reference: str, depth: int = 0) -> _Context:
        if depth > MAX_NESTING:
            raise ValueError(f"the context {reference!r} is defined in a loop")
        if (name := reference.removeprefix("#")) == "DefaultContext":
            return _DEFAULT
        if name not in self.contexts:
            self.contexts[name] = self.context_of(self.definition(reference), _DEFAULT, depth)
        return self.contexts[name]

    def context_of(self, element: Element, base: _Context, depth: int = 0) -> _Context:
        """Return `base` as changed by a <context> or a bare <traceFormat>."""
        if local_name(element.tag) == "traceFormat":
            return _Context(read_format(element, base.ink_source), element, base.ink_source)
        if reference := element.get("contextRef"):
            base = self.context_named(reference, depth + 1)
        transform = self.part(element, "canvasTransform")
        for mapping in () if transform is None else transform.iterfind("{*}mapping"):
            if mapping.get("type", "unknown") not in ("identity", "unknown"):
                raise ValueError("a context has a canvasTransform, which is not supported")
        source, trace_format = self.part(element, "inkSource"), self.part(element, "traceFormat")
        if trace_format is None and element.get("traceFormatRef") == "#DefaultTraceFormat":
            base = _DEFAULT
        elif trace_format is None and source is not None:
            trace_format = self.part(source, "traceFormat")
        source = base.ink_source if source is None else source
        trace_format = base.trace_format if trace_format is None else trace_format
        form = base.format if trace_format is None else read_format(trace_format, source)
        context = _Context(form, trace_format, source)
        if name := element.get("id") or element.get(_ID):
            self.contexts[name] = context  # With what it inherits from its place in the stream.
        return context

    def part(self, element: Element, kind: str) -> Element | None:
        """Return the child of that kind, or else the definition that stands for it."""
        child, reference = element.find("{*}" + kind), element.get(f"{kind}Ref")
        if child is None and reference and not reference.startswith("#Default"):
            return self.definition(reference)
        return child

    def __iter__(self) -> Iterator[Symbol]:
        if not self.groups:
            if not self.loose:
                raise ValueError("the InkML holds no traces")
            yield self.symbol("the ink", self.loose, self.notes, self.notes.get("writer"), 0)
            return
        # Each outer group is an expression. Symbols outside any make one together.
        expressions = {id(self.notes): 0}
        lineage, writer, expression = None, None, 0
        for number, (members, notes, above) in enumerate(self.groups, 1):
            if above is not lineage:
                lineage = above
                writer = next((up["writer"] for up in reversed(above) if "writer" in up), None)
                expression = expressions.setdefault(id(above[:2][-1]), len(expressions))
            if len(self.groups) == len(above) == 1:  # The file's label is that of its one group.
                notes = self.notes | notes
            yield self.symbol(f"group {number}", members, notes, writer, expression)
        # Where groups only view traces, as in CROHME, the rest are simply not annotated.
        if self.loose and all(item in self.stroke_of for group in self.groups for item in group[0]):
            rest = self.symbol("the ink outside the innermost groups", self.loose, {}, None, 0)
            if any(map(len, rest.strokes)):
                yield rest._replace(flaw="belongs to no symbol")

    def symbol(
        self, place: str, members: list[Element], notes: Notes, writer: str | None, expression: int
    ) -> Symbol:
        for topic in _LABEL_TYPES:
            if (label := notes.get(topic)) is not None:
                break
        try:
            strokes = self.strokes_of(members)
        except KeyError as error:
            return Symbol(place, [], flaw=f"refers to the trace {error}, which does not exist")
        return Symbol(
            place, strokes, label, notes.get("writer", writer), expression, None, self.y_up
        )

    def strokes_of(self, members: list[Element]) -> list[np.ndarray]:
        """Return the strokes that some traces and views stand for, in writing order."""
        whole = set()
        for member in members:
            stroke = self.stroke_of.get(member.get("traceDataRef") or member)
            if stroke is None or member.get("from") or member.get("to"):
                pieces = set(_leaves([self.select(member) for member in members]))
                break
            whole.add(stroke)
        else:
            if not self.contacts:
                return [self.strokes[at] for at in sorted(whole)]
            pieces = {(at, 0, len(self.strokes[at])) for at in whole}
        return [stroke for piece in sorted(pieces) for stroke in self.touching(*piece)]

    def touching(self, at: int, start: int, stop: int) -> list[np.ndarray]:
        """Return the runs of a piece in which the pen is down."""
        points = self.strokes[at][start:stop]
        if at not in self.contacts:
            return [points]
        edges = np.flatnonzero(np.diff(self.contacts[at][start:stop], prepend=False, append=False))
        return [points[down:up] for down, up in edges.reshape(-1, 2)]

    def piece_of(self, stroke: int, name: str) -> Piece:
        """Return the part of a stroke that one of its traces holds."""
        if len(texts := self.traces[stroke].texts) == 1:
            return stroke, 0, len(self.strokes[stroke])
        *before, own = (len(split_points(text)) for text in texts[: self.link_of.get(name, 0) + 1])
        return stroke, sum(before), sum(before) + own

    def select(self, element: Element, depth: int = 0) -> Any:
        """Return a trace as a `Piece`, and a group as a list of what its members stand for."""
        self.n_lookups += 1
        if depth > MAX_NESTING or self.n_lookups > MAX_POINTS + 10 * len(self.stroke_of):
            raise ValueError("traceViews refer to each other in a loop, or beyond the limit")
        if (stroke := self.stroke_of.get(element)) is not None:
            return stroke, 0, len(self.strokes[stroke])
        if (reference := element.get("traceDataRef")) is None:
            kinds = "trace", "traceGroup", "traceView"
            return [self.select(it, depth + 1) for it in element if local_name(it.tag) in kinds]
        name = reference.removeprefix("#")
        if name not in self.stroke_of:
            viewed = self.select(self.by_id[name], depth + 1)
        elif (stroke := self.stroke_of[name]) is None:
            raise ValueError(f"a group refers to {reference!r}, which is the id of several traces")
        elif element.get("from") or element.get("to"):
            viewed = self.piece_of(stroke, name)
        else:
            viewed = stroke, 0, len(self.strokes[stroke])
        ends = [element.get(end, "") for end in ("from", "to")]
        try:
            first, last = ([int(at) for at in end.split(":") if end] for end in ends)
            return _cut(_cut(viewed, last, keep_start=True), first, keep_start=False)
        except ValueError:
            raise ValueError(
                f"{reference!r} has no range from {ends[0]!r} to {ends[1]!r}"
            ) from None


def _cut(selection: Any, path: list[int], keep_start: bool) -> Any:
    """Drop all that comes after, or before, a position counted from 1 at each level."""
    if not path:
        return selection
    at, *deeper = path
    if isinstance(selection, list):
        if not 1 <= at <= len(selection):
            raise ValueError
        edge = _cut(selection[at - 1], deeper, keep_start)
        return [*selection[: at - 1], edge] if keep_start else [edge, *selection[at:]]
    stroke, start, stop = selection
    if deeper or not 1 <= at <= stop - start:
        raise ValueError
    return (stroke, start, start + at) if keep_start else (stroke, start + at - 1, stop)


def _leaves(selection: Any) -> Iterator[Piece]:
    if isinstance(selection, list):
        for item in selection:
            yield from _leaves(item)
    else:
        yield selection
