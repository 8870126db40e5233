"""The preprocessing steps on flat arrays (Oliveira 2014, chapter 4).

Each returns the points and stroke offsets that result, and may reuse those that it was given.
"""

import math

import numpy as np

from skstroke._ink.geometry import TIE, Strokes, argsort, bounding_box, distance, path_length
from skstroke._utils.jit import jit


@jit
def keep_points(points: np.ndarray, strokes: np.ndarray, keep: np.ndarray) -> Strokes:
    """Drop the points outside a mask, which must keep one or more of each stroke."""
    n_kept = start = 0
    for s in range(1, len(strokes)):
        for i in range(start, strokes[s]):
            points[n_kept, 0], points[n_kept, 1] = points[i, 0], points[i, 1]
            n_kept += keep[i]
        start, strokes[s] = strokes[s], n_kept
    return points[:n_kept], strokes


def drop_repeats(points: np.ndarray, strokes: np.ndarray) -> Strokes:
    """Drop each point that equals the one before it."""
    positions = points.view(np.complex128)[:, 0]
    keep = np.empty(len(points), dtype=bool)
    keep[1:] = positions[1:] != positions[:-1]
    keep[strokes[:-1]] = True
    return keep_points(points, strokes, keep)


def drop_revisits(points: np.ndarray, strokes: np.ndarray) -> Strokes:
    """Drop each point that equals any earlier one of its stroke."""
    owners = np.arange(len(strokes) - 1).repeat(np.diff(strokes))
    _, firsts = np.unique(np.column_stack([owners, points]), axis=0, return_index=True)
    return keep_points(points, strokes, np.bincount(firsts, minlength=len(points)) > 0)


@jit
def symbol_sizes(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Return, for each stroke, the longer side of its symbol's box, or 1 for a dot."""
    sizes = np.empty(len(strokes) - 1)
    for k in range(len(symbols) - 1):
        _, _, width, height = bounding_box(points[strokes[symbols[k]] : strokes[symbols[k + 1]]])
        for s in range(symbols[k], symbols[k + 1]):
            sizes[s] = max(width, height) if width + height > 0 else 1.0
    return sizes


@jit
def smooth(points: np.ndarray, strokes: np.ndarray, weights: np.ndarray) -> Strokes:
    """Move each inner point to a weighted mean of its neighbours; the ends repeat outward."""
    new = np.empty((len(points), 2))
    for s in range(len(strokes) - 1):
        first, last = strokes[s], strokes[s + 1] - 1
        for i in range(first, last + 1):
            dx = dy = 0.0  # Summing offsets leaves a dot or an upright line exactly where it is.
            for k in range(len(weights) if first < i < last else 0):
                j = min(max(i + k - len(weights) // 2, first), last)
                dx += weights[k] * (points[j, 0] - points[i, 0])
                dy += weights[k] * (points[j, 1] - points[i, 1])
            new[i, 0], new[i, 1] = points[i, 0] + dx, points[i, 1] + dy
    return new, strokes


@jit
def _hook_size(stroke: np.ndarray, end: int, reach: float, min_cosine: float) -> int:
    """Count the points from `end` to the farthest sharp turn that is less than `reach` away."""
    step = -1 if end else 1
    size, arc, ux, uy = 0, 0.0, math.nan, math.nan  # No direction yet, so no turn.
    for n_passed in range(len(stroke) - 1):
        if arc >= reach * (1 - TIE):
            break
        i = end + step * n_passed
        length = distance(stroke, i, i + step)
        if length > TIE * reach:
            vx = (stroke[i + step, 0] - stroke[i, 0]) / length
            vy = (stroke[i + step, 1] - stroke[i, 1]) / length
            if ux * vx + uy * vy < min_cosine - TIE:
                size = n_passed
            ux, uy = vx, vy
        arc += length
    return size


@jit
def outside_hooks(
    points: np.ndarray, strokes: np.ndarray, min_cosine: float, max_share: float
) -> np.ndarray:
    """Mark the points that are in no hook, a hook being at most half of its stroke."""
    keep = np.empty(len(points), np.bool_)
    for s in range(len(strokes) - 1):
        stroke = points[strokes[s] : strokes[s + 1]]
        reach, last = max_share * path_length(stroke), len(stroke) - 1
        # numba gives a literal 0 a type of its own, and would compile `_hook_size` twice.
        head = _hook_size(stroke, np.int64(0), reach, min_cosine)  # type: ignore[arg-type]
        tail = _hook_size(stroke, last, reach, min_cosine)
        for i in range(len(stroke)):
            keep[strokes[s] + i] = head <= i <= last - tail
    return keep


@jit
def orient(points: np.ndarray, strokes: np.ndarray, threshold: float) -> Strokes:
    """Reverse the strokes that clearly run upward, or else clearly leftward."""
    for s in range(len(strokes) - 1):
        stroke = points[strokes[s] : strokes[s + 1]]
        _, _, width, height = bounding_box(stroke)
        clear = threshold * (1 - TIE) * math.sqrt(width * width + height * height)
        dx, dy = stroke[-1, 0] - stroke[0, 0], stroke[-1, 1] - stroke[0, 1]
        if (dy if abs(dy) >= clear else dx) < -clear:
            for i in range(len(stroke) // 2):
                for axis in range(2):
                    stroke[i, axis], stroke[-1 - i, axis] = stroke[-1 - i, axis], stroke[i, axis]
    return points, strokes


@jit
def sort_strokes(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
    """Order each symbol's strokes by the angle of their last point from its top-left corner."""
    new, new_strokes = np.empty((len(points), 2)), np.empty(len(strokes), np.int64)
    angles = np.empty(len(strokes) - 1)
    new_strokes[0] = n_points = 0
    for k in range(len(symbols) - 1):
        first, stop = symbols[k], symbols[k + 1]
        left, top, width, height = bounding_box(points[strokes[first] : strokes[stop]])
        for s in range(first, stop):
            dx, dy = points[strokes[s + 1] - 1, 0] - left, points[strokes[s + 1] - 1, 1] - top
            angles[s] = math.atan2(dy, dx) if dx + dy > TIE * (width + height) else 0.0
        order = argsort(angles[first:stop], TIE)
        for rank in range(stop - first):
            s = first + order[rank]
            for i in range(strokes[s], strokes[s + 1]):
                new[n_points, 0], new[n_points, 1] = points[i, 0], points[i, 1]
                n_points += 1
            new_strokes[first + rank + 1] = n_points
    return new, new_strokes


@jit
def fit_box(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray, size: float) -> Strokes:
    """Centre each symbol in a square from 0 to `size`, which its longer side spans."""
    for k in range(len(symbols) - 1):
        symbol = points[strokes[symbols[k]] : strokes[symbols[k + 1]]]
        left, top, width, height = bounding_box(symbol)
        side = max(width, height) if width + height > 0 else 1.0
        for i in range(len(symbol)):
            symbol[i, 0] = ((symbol[i, 0] - left - width / 2) / side + 0.5) * size
            symbol[i, 1] = ((symbol[i, 1] - top - height / 2) / side + 0.5) * size
    return points, strokes


@jit
def distort(
    points: np.ndarray,
    strokes: np.ndarray,
    symbols: np.ndarray,
    matrices: np.ndarray,
    waves: np.ndarray,
) -> None:
    """Bend each symbol, then map it linearly, about the centre of its box.

    `waves[k, axis]` holds the amplitude, the frequencies along x and y, and the phase of a sine
    that displaces points along that axis, with the symbol's longer side as the unit.
    """
    for k in range(len(symbols) - 1):
        symbol = points[strokes[symbols[k]] : strokes[symbols[k + 1]]]
        left, top, width, height = bounding_box(symbol)
        side, m, w = max(width, height, 1e-300), matrices[k], waves[k]
        for i in range(len(symbol)):
            u, v = (
                (symbol[i, 0] - left - width / 2) / side,
                (symbol[i, 1] - top - height / 2) / side,
            )
            x = u + w[0, 0] * math.sin(w[0, 1] * u + w[0, 2] * v + w[0, 3])
            y = v + w[1, 0] * math.sin(w[1, 1] * u + w[1, 2] * v + w[1, 3])
            symbol[i, 0] += (m[0, 0] * x + m[0, 1] * y - u) * side
            symbol[i, 1] += (m[1, 0] * x + m[1, 1] * y - v) * side
