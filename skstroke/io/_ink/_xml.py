"""XML, parsed safely and with errors that say where and why."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from skstroke.io._ink._xml_points import PointCounter
from skstroke.io._sources import File

# A longer file has its points counted as it streams by, before its tree is built.
UNCOUNTED_CHUNKS = 128
MAX_TAG_BYTES = 32 << 20

_ENDS_EARLY = {expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN}
_ENTITIES = "it declares XML entities, which are refused: they can expand without end"


def parse_xml(file: File) -> ElementTree.Element:
    chunks = file.chunks()
    start = list(islice(chunks, UNCOUNTED_CHUNKS))
    data = b"".join(start)
    body = data.removeprefix(b"\xef\xbb\xbf").lstrip()  # XML forbids space before its declaration.
    n_stripped = len(data) - len(body)
    try:
        if len(start) == UNCOUNTED_CHUNKS:
            _count_points(chain([body], chunks))
            body = file.read()[n_stripped:]
        # The first test is quick, and nearly always enough. UTF-16 puts zeros between the letters.
        if b"!" in body and b"<!ENTITY" in body.replace(b"\0", b""):
            raise ValueError(_ENTITIES)
        return ElementTree.fromstring(body)
    except LookupError as error:
        raise ValueError(f"line 1 declares an {error}") from None
    except ElementTree.ParseError as error:
        code, (line, column) = error.code, error.position
    except expat.ExpatError as error:
        code, line, column = error.code, error.lineno, error.offset
    line += data.count(b"\n", 0, n_stripped)
    cause = expat.ErrorString(code)
    if cause == expat.errors.XML_ERROR_NO_MEMORY:
        raise MemoryError(f"{file.name} does not fit in memory")
    if cause in _ENDS_EARLY:
        raise ValueError(f"the XML ends early, at line {line}")
    if cause == expat.errors.XML_ERROR_INVALID_TOKEN:
        cause = "a character is not allowed there, or not valid in UTF-8 or the stated encoding"
    raise ValueError(f"bad XML at line {line}, column {column + 1}: {cause}")


def _count_points(chunks: Iterable[bytes]) -> None:
    def refuse_entity(*declaration: object) -> None:
        raise ValueError(_ENTITIES)

    parser, counter = expat.ParserCreate(), PointCounter()
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = counter.start
    parser.CharacterDataHandler = counter.text
    parser.EndElementHandler = counter.end
    n_bytes = 0
    for chunk in chunks:
        parser.Parse(chunk)
        n_bytes += len(chunk)
        # The parser holds an unfinished tag whole. On Windows its index wraps at 32 bits.
        if (n_bytes - parser.CurrentByteIndex) % 2**32 > MAX_TAG_BYTES:
            raise ValueError(f"a tag is longer than the limit of {MAX_TAG_BYTES >> 20} MB")


@lru_cache(maxsize=1024)
def local_name(tag: str) -> str:
    """Return a tag without its namespace."""
    return tag.rpartition("}")[2]


def read_point_elements(stroke: ElementTree.Element, x: str, y: str, place: str) -> np.ndarray:
    """Return the attributes `x` and `y` of the `Point` elements of a stroke."""
    values: list[float] = []
    for point in stroke.findall("Point"):
        first, second = point.get(x, ""), point.get(y, "")
        try:
            values += float(first), float(second)
        except ValueError:
            raise ValueError(
                f"{place} has a point with {x}={first!r} and {y}={second!r}, "
                "which are not two numbers"
            ) from None
    return np.array(values).reshape(-1, 2)
