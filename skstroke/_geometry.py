"""Plane geometry that the kernels for pen strokes share.

Those kernels take writable arrays laid out as in `Ink`: `points`, the offsets `strokes` into the
points, and the offsets `symbols` into the strokes.
"""

import math

import numpy as np

from skstroke._jit import jit

# Devices report integers, so quantities often fall exactly on a threshold, and rounding would put
# them on one side or the other according to position and units. Every comparison therefore treats
# relative differences this small as ties.
TIE = 1e-6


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
