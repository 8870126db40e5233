"""Pictures of ink that need no plotting library."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

# By writing order. After black, from Okabe and Ito's palette for colour-blind readers.
STROKE_COLORS = "#1a1a1a", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"

_CELL, _MARGIN, _COLUMNS = 56, 8, 12


def fit_unit_box(strokes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Centre a symbol on the origin, and scale its longer side to 1."""
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    return [(stroke - (low + high) / 2) / ((high - low).max() or 1.0) for stroke in strokes]


def sheet_svg(symbols: Sequence[Sequence[np.ndarray]], caption: str = "") -> str:
    """Draw symbols in rows, with a dot where each stroke starts. `caption` must be markup."""
    shapes = []
    for position, symbol in enumerate(symbols):
        centre = _CELL * (np.array(divmod(position, _COLUMNS)[::-1]) + 0.5)
        for stroke, color in zip(fit_unit_box(symbol), cycle(STROKE_COLORS)):
            points = (centre + (_CELL - 2 * _MARGIN) * stroke).round(1)
            moved = np.diff(points, axis=0, prepend=np.nan).any(axis=1)
            path = " ".join(f"{x:g},{y:g}" for x, y in points[moved].tolist())
            shapes.append(
                f'<polyline points="{path}" stroke="{color}"/>'
                f'<circle cx="{points[0, 0]:g}" cy="{points[0, 1]:g}" r="2.2" fill="{color}"/>'
            )
    width = max(_CELL * min(len(symbols), _COLUMNS), 7 * len(caption))
    height = _CELL * -(-len(symbols) // _COLUMNS) + 20 * bool(caption)
    if caption:
        shapes.append(f'<text x="{_MARGIN}" y="{height - 6}" fill="#555">{caption}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" fill="none" stroke-width="1.5" stroke-linecap="round" '
        'stroke-linejoin="round" font-family="sans-serif" font-size="12">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(shapes)}</svg>'
    )
