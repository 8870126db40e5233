"""QuickDraw's binary form: a header for each drawing, then each stroke's xs and ys as bytes."""

import posixpath
import re
import struct
from collections.abc import Iterator
from itertools import count
from typing import IO
from urllib.parse import unquote

import numpy as np

from skstroke.io._ink._symbols import Symbol, check_size
from skstroke.io._sources import File

# A key of 8 bytes, a country, whether it was recognised, a time of 4 bytes, the number of strokes.
HEADER = re.compile(rb".{8}[A-Za-z]{2}[\0\1].{6}", re.DOTALL)
_FIELDS = struct.Struct("<10xB4xH")
# Browsers save full/binary/cat.bin as full_binary_cat.bin, and number a second download.
_NAME = re.compile(r"(?:full[_/]binary[_/])?(.+?)(?: ?\(\d+\))?\.bin(?:\.\w+)?", re.IGNORECASE)


def read_quickdraw(file: File) -> Iterator[Symbol]:
    name = _NAME.fullmatch(unquote(posixpath.basename(file.name)))
    label = name[1] if name else None
    with file.open() as stream:
        for number in count(1):
            if not stream.peek(1):  # type: ignore[attr-defined]
                return
            place = f"drawing {number}"
            recognised, n_strokes = _FIELDS.unpack(_take(stream, _FIELDS.size, place))
            if recognised > 1:
                raise ValueError(f"{place} does not start with QuickDraw's header")
            strokes, n_points = [], 0
            for _ in range(n_strokes):
                size = int.from_bytes(_take(stream, 2, place), "little")
                n_points += size
                check_size(place, n_points)
                axes = np.frombuffer(_take(stream, 2 * size, place), np.uint8).reshape(2, size)
                strokes.append(axes.T.astype(np.float64))
            yield Symbol(place, strokes, label)


def _take(stream: IO[bytes], size: int, place: str) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError(f"the file ends early, within {place}")
    return data
