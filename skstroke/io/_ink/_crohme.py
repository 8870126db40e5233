"""A short cut for InkML that is laid out as CROHME's: traces, then one group of labelled groups.

Building an element tree would take most of the time, so such a file is only checked for being
well-formed, and then split by patterns that must account for all of it. Any other file, and any
fault, is left to the full reader, whose results these equal.
"""

import re
from functools import lru_cache
from html import unescape
from xml.parsers import expat

from skstroke.io._ink._inkml import tidy
from skstroke.io._ink._inkml_traces import Format, read_format, read_traces
from skstroke.io._ink._symbols import Symbol
from skstroke.io._ink._xml import parse_xml

_ATTRIBUTES = r"""(?:\s+[\w:]+\s*=\s*"[^"]*+")*\s*"""
_TEXT = r"((?:[^<&\r]++|&[lg]t;|&amp;)*)"
_LINK = rf"(?:<annotationXML{_ATTRIBUTES}/>\s*+)?"
_GROUP_START = r'<traceGroup(?: xml:id="[^"]*+")?>\s*+'
_HEAD = re.compile(
    rf"""(?:<\?xml\ version="1.0"(?:\ encoding="(?i:utf-8)")?\s*\?>)?\s*+
    <ink\ xmlns="http://www.w3.org/2003/InkML">\s*+
    (?:(?>
        (<traceFormat>(?:\s*+<channel{_ATTRIBUTES}/>)*\s*</traceFormat>)
        | <annotation\ type="writer">{_TEXT}</annotation>
        | <annotation\ type="(?!(?i:writer))\w*+">[^<]*+</annotation>
        | <annotationXML{_ATTRIBUTES}>(?:[^<]*+<(?!/?annotationXML))*[^<]*+</annotationXML>
    )\s*+)*""",
    re.VERBOSE,
)
_TRACE = re.compile(r'<trace\s+id\s*=\s*"(\d+)"\s*>([^<]*+)</trace>\s*+')
_EXPRESSION = re.compile(rf'{_GROUP_START}(?:<annotation type="truth">[^<]*+</annotation>\s*+)?')
_SYMBOL = re.compile(
    rf'{_GROUP_START}<annotation type="truth">{_TEXT}</annotation>\s*+{_LINK}'
    rf'((?:<traceView traceDataRef="\d+"\s*/>\s*+)+){_LINK}</traceGroup>\s*+'
)
_END = re.compile(r"</traceGroup>\s*</ink>\s*")


def read_crohme(data: bytes) -> list[Symbol] | None:
    """Return the symbols, or None if the file is not of this kind."""
    if not data.isascii() or (b"!" in data and b"<!" in data) or b"<traceView " not in data:
        return None
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(data, True)
        return _symbols(data.decode())
    except (expat.ExpatError, LookupError, ValueError):
        return None


def _symbols(text: str) -> list[Symbol] | None:
    # Splitting gives what precedes the first match, then each one's groups and what follows it.
    before, *traces = _TRACE.split(text)
    head = _HEAD.fullmatch(before)
    if not (head and traces) or any(traces[2:-1:3]) or "<?" in before[1:]:
        return None
    if max(before.count("<traceFormat"), before.count('"writer"')) > 1:
        return None
    before, *groups = _SYMBOL.split(traces[-1])
    if not (_EXPRESSION.fullmatch(before) and _END.fullmatch(groups[-1])) or any(groups[2:-1:3]):
        return None
    names = traces[::3]
    position = {name: at for at, name in enumerate(names)}
    if len(position) < len(names):
        return None
    strokes = read_traces(traces[1::3], [_format(head[1])] * len(names), names)
    writer = _annotation("writer", head[2] or "")
    symbols = []
    for number, (label, views) in enumerate(zip(groups[::3], groups[1::3], strict=True), 1):
        if len(viewed := views.split('"')) == 3:
            own = [strokes[position[viewed[1]]]]
        else:
            own = [strokes[at] for at in sorted({position[name] for name in viewed[1::2]})]
        symbols.append(Symbol(f"group {number}", own, _annotation("truth", label), writer, 1))
    return symbols


@lru_cache(maxsize=16)
def _format(trace_format: str | None) -> Format:
    return read_format(parse_xml(trace_format.encode()), None) if trace_format else Format()


@lru_cache(maxsize=1024)
def _annotation(topic: str, text: str) -> str | None:
    return tidy(topic, unescape(text)) or None
