"""Strokes from text with a row of numbers for each point."""

from collections.abc import Callable, Sequence

import numpy as np


def parse_strokes(
    texts: Sequence[str],
    row_end: str,
    layouts: Sequence[Sequence[int]],
    otherwise: Callable[[int], np.ndarray],
) -> list[np.ndarray]:
    """Return the points of each text, given its x column, y column and most values a row.

    `otherwise(i)` has to read or refuse a text that is not just rows of plain numbers.
    """
    from skstroke.io._ink._scan import scan_strokes  # Most formats need not wait for numba.

    if not texts:
        return []
    data = "\0".join([*texts, ""]).encode()
    # A number and its separator take two bytes, and four if it is deferred.
    values = np.empty(len(data) // 2 + 4)
    deferred = np.empty((len(data) // 4 + 1, 3), dtype=np.int64)
    ends = np.empty(len(texts), dtype=np.int64)
    uniform = layouts.count(layouts[0]) == len(layouts)
    table = np.empty((len(texts), 3), dtype=np.int64)
    table[:] = layouts[0] if uniform else layouts
    text = np.frombuffer(data, dtype=np.uint8)
    if count := scan_strokes(text, ord(row_end), table, values, ends, deferred):
        index, starts, stops = deferred[:count].T.tolist()
        values[index] = [float(data[a:b]) for a, b in zip(starts, stops, strict=True)]
    points = values[: len(values) // 2 * 2].reshape(-1, 2)
    strokes, start = [], 0
    for number, end in enumerate(ends.tolist()):
        strokes.append(otherwise(number) if end < 0 else points[start:end])
        start = max(start, end)
    return strokes
