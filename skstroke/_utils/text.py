"""Users' text on a terminal, a page or a picture."""

import re
from typing import Any

# Control characters, line and paragraph separators, overrides of the writing direction, and the
# surrogates and non-characters that XML forbids.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(value: Any) -> str:
    """Spell out the characters that a terminal would obey, or that would break HTML or SVG."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(value))
