"""XML, parsed safely and with errors that say where and why."""

from functools import lru_cache
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString, errors

_ENDS_EARLY = {errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN}


def parse_xml(data: bytes) -> ElementTree.Element:
    # The first test is quick, and nearly always enough. Zero bytes would hide the word in UTF-16.
    if b"!" in data and b"<!ENTITY" in data.replace(b"\0", b""):
        raise ValueError("it declares XML entities, which are refused: they can expand without end")
    body = data.lstrip()
    try:
        return ElementTree.fromstring(body)
    except LookupError as error:
        raise ValueError(f"line 1 declares an {error}") from None
    except ElementTree.ParseError as error:
        line, column = error.position
        line += data.count(b"\n", 0, len(data) - len(body))
        cause = ErrorString(error.code)
        if cause in _ENDS_EARLY:
            raise ValueError(f"the XML ends early, at line {line}") from None
        if cause == errors.XML_ERROR_INVALID_TOKEN:
            cause = "a character is not allowed there, or not valid in UTF-8 or the stated encoding"
        raise ValueError(f"bad XML at line {line}, column {column + 1}: {cause}") from None


@lru_cache(maxsize=1024)
def local_name(tag: str) -> str:
    """Return a tag without its namespace."""
    return tag.rpartition("}")[2]
