"""InkML (W3C Recommendation, 2011): which traces make up which symbol."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._inkml_traces import Format, read_format, read_traces
from skstroke.io._ink._symbols import MAX_NESTING, MAX_POINTS, Symbol
from skstroke.io._ink._xml import local_name

_XML = "{http://www.w3.org/XML/1998/namespace}"
_ID, _SPACE = _XML + "id", _XML + "space"
_SPELLINGS = {"<": r"\lt", ">": r"\gt"}  # CROHME has used both.
_LABEL_TYPES = ("truth", "label", "normalizedlabel", "transcription")

Notes = dict[str, str]  # Annotations, by type.
Piece = tuple[int, int, int]  # A stroke's number, and a start and stop among its points.


class _Context(NamedTuple):
    format: Format = Format()
    trace_format: Element | None = None
    ink_source: Element | None = None


_DEFAULT = _Context()
# In a file that defines its channels, a third value means a lost reference, not a time.
_STRICT_DEFAULT = _Context(Format(layout=(0, 1, 2)))


def tidy(topic: str, text: str) -> str:
    """Return an annotation as it is read, unless it has `xml:space="preserve"`."""
    text = text.strip()
    return _SPELLINGS.get(text, text) if topic == "truth" else text


class InkML:
    """The symbols of a document: its innermost groups, or else all of its traces."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.texts: list[list[str]] = []  # A stroke may be continued over several traces.
        self.formats: list[Format] = []
        self.names: list[str | None] = []
        self.stroke_of: dict[Element | str, int | None] = {}  # By trace and by id; None if shared.
        self.loose: list[Element] = []  # Traces and views outside the innermost groups.
        self.groups: list[tuple[list[Element], Notes, list[Notes]]] = []  # And their ancestors.
        self.contexts: dict[str, _Context] = {}
        self.n_lookups = 0
        self.notes: Notes = {}
        self.walk(root, _DEFAULT, self.notes, [])
        self.strokes = read_traces(list(map(",".join, self.texts)), self.formats, self.names)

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
            elif kind == "traceGroup" or kind == "traceView":  # Drafts nested views as groups.
                lineage = lineage or [*above, notes]
                self.walk(child, context, {}, lineage)
            elif kind == "context" or kind == "traceFormat":
                context = self.context_of(child, context)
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
            raise ValueError(f"trace number {len(self.texts) + 1} holds elements, not just points")
        text = "" if trace.get("type") == "penUp" else trace.text or ""
        if prior := trace.get("priorRef"):
            if (stroke := self.stroke_of.get(prior.removeprefix("#"))) is None:
                raise ValueError(f"a trace continues {prior!r}, which is not an earlier trace")
            self.texts[stroke].append(text)
        else:
            if reference := trace.get("contextRef"):
                context = self.context_named(reference)
            stroke = len(self.texts)
            self.texts.append([text])
            self.formats.append(context.format)
            self.names.append(name)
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
        if reference == "#DefaultContext":
            return _DEFAULT
        if reference not in self.contexts:
            self.contexts[reference] = self.context_of(self.definition(reference), _DEFAULT, depth)
        return self.contexts[reference]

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
        if trace_format is None and source is not None:
            trace_format = self.part(source, "traceFormat")
        if element.get("traceFormatRef") == "#DefaultTraceFormat":
            return _DEFAULT
        source = base.ink_source if source is None else source
        trace_format = base.trace_format if trace_format is None else trace_format
        form = base.format if trace_format is None else read_format(trace_format, source)
        context = _Context(form, trace_format, source)
        if name := element.get(_ID):  # With what it inherits from its place in the stream.
            self.contexts[f"#{name}"] = context
        return context

    def part(self, element: Element, kind: str) -> Element | None:
        """Return the child of that kind, or the definition that stands for it."""
        reference = element.get(f"{kind}Ref")
        if reference and not reference.startswith("#Default"):
            return self.definition(reference)
        return element.find("{*}" + kind)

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
        return Symbol(place, strokes, label, notes.get("writer", writer), expression)

    def strokes_of(self, members: list[Element]) -> list[np.ndarray]:
        """Return the strokes that some traces and views stand for, in writing order."""
        whole = set()
        for member in members:
            stroke = self.stroke_of.get(member.get("traceDataRef") or member)
            if stroke is None or member.get("from") or member.get("to"):
                pieces = set(_leaves([self.select(member) for member in members]))
                return [self.strokes[at][start:stop] for at, start, stop in sorted(pieces)]
            whole.add(stroke)
        return [self.strokes[at] for at in sorted(whole)]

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
