"""JSON decoded a value at a time, so that a drawing past the limit is never built."""

import json
import re
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from typing import IO, Any, NoReturn

from skstroke.io._ink._symbols import check_size

_BLOCK = 1 << 20  # Characters to read at a time.
_DECODER = json.JSONDecoder()
_NOT_SPACE = re.compile(r"\S")
_STRING = r'"(?:[^"\\]++|\\.?)*+(?:"|\Z)'
# An innermost list or object, or else a string or a bracket. The text may end within any of them.
_TOKEN = re.compile(
    rf'(?P<leaf>[\[{{](?:[^\[\]{{}}"]++|{_STRING})*+(?:[\]}}]|\Z))|{_STRING}|[\[\]{{}}]'
)


def parse_json(text: str) -> Any:
    """Return the one value of a text."""
    # A StringIO would take four bytes for each character.
    return JSONStream(TextIOWrapper(BytesIO(text.encode()), encoding="utf-8")).only_value()


class JSONStream:
    """The values of a JSON text, with only the current one in memory."""

    def __init__(self, source: IO[str]) -> None:
        self.is_empty = True  # Until a value is found.
        self._source = source
        self._text, self._at = "", 0
        self._line, self._line_start, self._counted = 1, 0, 0

    def top_level(self) -> Iterator[tuple[int, Any]]:
        """Yield each value with its line. A list comes as an iterator, to be used up at once."""
        while char := self._peek():
            self.is_empty = False
            yield self._locate(self._at), self._list() if char == "[" else self._value()

    def only_value(self) -> Any:
        """Return the one value of the text."""
        value = self._value()
        if self._peek():
            self._fail("Extra data", self._at)
        return value

    def _list(self) -> Iterator[Any]:
        """Decode a list at once if the text in hand holds all of it, or else item by item."""
        try:
            items, self._at = _DECODER.raw_decode(self._text, self._at)
        except (json.JSONDecodeError, RecursionError):
            return self._items()
        return iter(items)

    def _items(self) -> Iterator[Any]:
        self._at += 1
        if self._peek() != "]":
            yield self._value()
            while (char := self._peek()) != "]":
                if char != ",":
                    self._fail("Expecting ',' delimiter", self._at)
                self._at += 1
                yield self._value()
        self._at += 1

    def _peek(self) -> str:
        """Skip to the next character that is no space, and return it, or "" at the end."""
        while not (match := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = match.start()
        return match[0]

    def _value(self, is_whole: bool = False) -> Any:
        self._peek()
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if is_whole:
                self._fail(error.msg.removesuffix(" at"), error.pos)
        except RecursionError:
            line = self._locate(self._at)
            raise ValueError(f"the JSON on line {line} is nested beyond the limit") from None
        else:
            return value
        while self._read_more() and not self._holds_value():
            pass
        return self._value(is_whole=True)

    def _read_more(self) -> bool:
        """Drop the text that is used up, and at least double the rest."""
        self._locate(self._at)
        more = self._source.read(max(_BLOCK, len(self._text) - self._at))
        self._line_start -= self._at
        self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def _holds_value(self) -> bool:
        """Tell whether the current value ends within the text, and refuse too many points in it."""
        place = f"the JSON on line {self._locate(self._at)}"
        depth = n_points = 0
        for token in _TOKEN.finditer(self._text, self._at):
            start, end = token.span()
            if token.lastgroup:  # A point, or one of up to four axes.
                is_list = self._text[start] == "["
                n_points += max(1, self._text.count(",", start, end) // 4) if is_list else 1
                check_size(place, n_points)
            elif self._text[start] != '"':
                depth += 1 if self._text[start] in "[{" else -1
            if depth <= 0:
                return end < len(self._text)
        return False

    def _locate(self, at: int) -> int:
        """Return the line of a position, which must not precede the last one asked for."""
        if n_breaks := self._text.count("\n", self._counted, at):
            self._line += n_breaks
            self._line_start = self._text.rindex("\n", self._counted, at) + 1
        self._counted = at
        return self._line

    def _fail(self, cause: str, at: int) -> NoReturn:
        line = self._locate(at)
        column = at - self._line_start + 1
        raise ValueError(f"bad JSON at line {line}, column {column}: {cause}") from None
