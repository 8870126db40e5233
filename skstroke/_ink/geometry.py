"""Plane geometry that the kernels for pen strokes share.

Those kernels take writable arrays laid out as in `Ink`: `points`, the offsets `strokes` into the
points, and the offsets `symbols` into the strokes.
"""

import math

import numpy as np

from skstroke._utils.jit import jit

# Devices report integers, so quantities often fall exactly on a threshold, and rounding would put
# them on one side or the other according to position and units. Every comparison therefore treats
# relative differences this small as ties.
TIE = 1e-6

# Points, and the offsets of the strokes in them.
Strokes = tuple[np.ndarray, np.ndarray]


@jit(inline=True)
def distance(points: np.ndarray, i: int, j: int) -> float:
    """Return the distance between two of the points."""
    dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
    return math.sqrt(dx * dx + dy * dy)


@jit
def path_length(points: np.ndarray) -> float:
    """Return the length of the line through the points."""
    length = 0.0
    for i in range(1, len(points)):
        length += distance(points, i - 1, i)
    return length


@jit
def bounding_box(points: np.ndarray) -> tuple[float, float, float, float]:
    """Return the left edge, top edge, width and height of one or more points."""
    left = right = points[0, 0]
    top = bottom = points[0, 1]
    for i in range(1, len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    return left, top, right - left, bottom - top


@jit
def arc_lengths(points: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Return how far along its stroke each point lies."""
    arcs = np.empty(len(points))
    for s in range(len(strokes) - 1):
        arcs[strokes[s]] = arc = 0.0
        for i in range(strokes[s] + 1, strokes[s + 1]):
            arc += distance(points, i - 1, i)
            arcs[i] = arc
    return arcs


@jit
def resample(
    points: np.ndarray, strokes: np.ndarray, arcs: np.ndarray, new_strokes: np.ndarray
) -> Strokes:
    """Spread over each stroke, evenly from end to end, as many points as `new_strokes` gives it."""
    new = np.empty((new_strokes[-1], 2))
    for s in range(len(strokes) - 1):
        i, last = strokes[s], strokes[s + 1] - 1
        first, n_segments = new_strokes[s], new_strokes[s + 1] - new_strokes[s] - 1
        spacing = arcs[last] / n_segments
        for j in range(n_segments):
            arc = j * spacing
            while i + 1 < last and arcs[i + 1] <= arc:
                i += 1
            share = (arc - arcs[i]) / (arcs[i + 1] - arcs[i]) if spacing > 0 else 0.0
            for axis in range(2):
                step = points[min(i + 1, last), axis] - points[i, axis]
                new[first + j, axis] = points[i, axis] + share * step
        new[first + n_segments, 0], new[first + n_segments, 1] = points[last, 0], points[last, 1]
    return new, new_strokes


def divide_paths(
    points: np.ndarray, starts: np.ndarray, n_segments: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the knots that cut each symbol into equal segments, and the arc length to each point.

    A symbol counts as one stroke, lifts included.
    """
    arcs = arc_lengths(points, starts)
    knots, _ = resample(points, starts, arcs, np.arange(len(starts)) * (n_segments + 1))
    return knots, arcs


@jit
def argsort(keys: np.ndarray, tolerance: float) -> np.ndarray:
    """Return the order of the keys, which stays as it is among those within `tolerance`.

    A merge sort, which also compiles several times as fast as NumPy's.
    """
    n = len(keys)
    order, merged = np.empty(n, np.int64), np.empty(n, np.int64)
    for i in range(n):
        order[i] = i
    run = 1
    while run < n:
        for start in range(0, n, 2 * run):
            middle, stop = min(start + run, n), min(start + 2 * run, n)
            i, j = start, middle
            for k in range(start, stop):
                if i == middle or (j < stop and keys[order[j]] < keys[order[i]] - tolerance):
                    merged[k] = order[j]
                    j += 1
                else:
                    merged[k] = order[i]
                    i += 1
        order, merged = merged, order
        run *= 2
    return order
