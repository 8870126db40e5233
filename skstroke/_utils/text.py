"""Users' text on a terminal."""

from typing import Any


def printable(value: Any) -> str:
    """Spell out line breaks and control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))
