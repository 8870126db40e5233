"""HBF49 on flat arrays (Oliveira 2014, chapter 5).

Each kernel fills in its own columns, for all symbols. Column `i` is the thesis's feature `i + 1`.
"""

import math

import numpy as np

from skstroke._ink.geometry import TIE, argsort, bounding_box, distance
from skstroke._utils.jit import jit

FEATURE_NAMES = [
    *("first_x", "first_y", "last_x", "last_y"),
    *("chord_length", "chord_cos", "chord_sin", "closure", "initial_cos", "initial_sin"),
    *("inflexion_x", "inflexion_y", "downstroke_share", "n_strokes"),
    *("box_angle", "length", "box_to_length", "deviation", "mean_direction"),
    *("curvature", "perpendicularity", "k_perpendicularity", "max_k_angle"),
    *(f"direction_{degrees}" for degrees in (0, 45, 90, 135)),
    *(f"turn_{rank}" for rank in range(1, 5)),
    *(f"zone_{row}_{column}" for row in range(3) for column in range(3)),
    *(f"hu_{rank}" for rank in range(1, 8)),
    *("hull_fill", "compactness"),
]

Heading = tuple[float, float, float]

_LENGTH = FEATURE_NAMES.index("length")

# A downstroke descends by more than 2, and never climbs by more than 5. The margin keeps rounding
# from deciding a run that is exactly at a limit.
_MIN_DESCENT = 2 * (1 + 100 * TIE)
_MAX_CLIMB = 5 * (1 + 100 * TIE)


def hbf49(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Return the features of each symbol. The points are overwritten."""
    features = np.zeros((len(symbols) - 1, len(FEATURE_NAMES)))
    starts = strokes[symbols]
    boxes = _centre(points, starts)
    _directions(points, strokes, symbols, boxes, features)  # First: the others need the length.
    _landmarks(points, strokes, symbols, boxes, features)
    _downstrokes(points, strokes, symbols, features)
    _zones(points, starts, boxes, features)
    _moments(points, starts, features)
    _hull(points, starts, boxes, features)
    return features


@jit
def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else 0.0


@jit
def _centre(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Centre each box on the origin; return its width, height and the distance that counts as 0."""
    boxes = np.empty((len(starts) - 1, 3))
    for k in range(len(boxes)):
        left, top, width, height = bounding_box(points[starts[k] : starts[k + 1]])
        for i in range(starts[k], starts[k + 1]):
            points[i, 0] = points[i, 0] - left - width / 2
            points[i, 1] = points[i, 1] - top - height / 2
        boxes[k, 0], boxes[k, 1] = max(width, 1.0), max(height, 1.0)
        boxes[k, 2] = TIE * max(width, height)
    return boxes


@jit(inline=True)
def _heading(points: np.ndarray, i: int, j: int, zero: float) -> Heading:
    """Return the angle, cosine and sine of the move from point `i` to `j`; zeros for no move."""
    dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
    length = math.sqrt(dx * dx + dy * dy)
    if length <= zero:
        return 0.0, 0.0, 0.0
    angle = math.atan(dy / dx)  # Cheaper than atan2. The result is from -90° to 270°.
    return angle + math.pi * (math.copysign(1.0, dx) < 0), dx / length, dy / length


@jit
def _turn(before: Heading, after: Heading) -> tuple[float, float]:
    """Return the unsigned angle between two headings, and its squared sine."""
    sine = before[1] * after[2] - before[2] * after[1]
    cosine = before[1] * after[1] + before[2] * after[2]
    angle = abs(after[0] - before[0]) if sine != 0 or cosine != 0 else 0.0
    return min(angle, 2 * math.pi - angle), sine * sine


@jit
def _directions(
    points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray, boxes: np.ndarray, out: np.ndarray
) -> None:
    """Features 16 and 19-31: the length, and the directions of segments and turns between them."""
    for k in range(len(out)):
        row, zero = out[k], boxes[k, 2]
        for s in range(symbols[k], symbols[k + 1]):
            # `step` is the heading from point i - 1 to i, and `stride` that from i - 2 to i. A
            # suffix of 1 or 2 marks the value of one or two iterations ago.
            step1 = stride1 = stride2 = (0.0, 0.0, 0.0)
            theta1 = 0.0
            for i in range(strokes[s] + 1, strokes[s + 1]):
                row[_LENGTH] += distance(points, i - 1, i)
                step = _heading(points, i - 1, i, zero)
                slope = step[0] - math.pi * (step[1] < 0) if abs(step[1]) > TIE else math.pi / 2
                row[18] += slope
                if step[1] != 0 or step[2] != 0:
                    place = slope * (4 / math.pi) + 4
                    row[23 + int(place) % 4] += 1 - (place - int(place))
                    row[23 + (int(place) + 1) % 4] += place - int(place)
                theta, squared_sine = _turn(step1, step)
                row[19] += theta
                row[20] += squared_sine
                stride = _heading(points, max(i - 2, strokes[s]), i, zero)
                if i >= strokes[s] + 4:
                    theta_k, squared_sine = _turn(stride2, stride)  # At point i - 2, like theta1.
                    row[21] += squared_sine
                    row[22] = max(row[22], theta_k)
                    psi = 0.25 * theta1 + 0.75 * theta_k
                    place = min(max(psi * (4 / math.pi) - 0.5, 0.0), 3.0)
                    lower = min(int(place), 2)
                    row[27 + lower] += 1 - (place - lower)
                    row[28 + lower] += place - lower
                theta1, step1, stride1, stride2 = theta, step, stride, stride1
        n_points = strokes[symbols[k + 1]] - strokes[symbols[k]]
        n_segments = max(n_points - (symbols[k + 1] - symbols[k]), 1)
        row[18] /= n_segments
        for column in range(23, 31):
            row[column] /= n_segments


@jit
def _landmarks(
    points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray, boxes: np.ndarray, out: np.ndarray
) -> None:
    """Features 1-12, 14, 15 and 17: the first, middle and last points, and the box."""
    for k in range(len(out)):
        row, width, height, zero = out[k], boxes[k, 0], boxes[k, 1], boxes[k, 2]
        side, length, s = max(width, height), row[_LENGTH], symbols[k]
        first, last = strokes[s], strokes[symbols[k + 1]] - 1
        third = min(first + 2, strokes[s + 1] - 1)
        middle, arc = first, 0.0
        while arc < length / 2 * (1 - TIE):
            middle += 1
            if middle == strokes[s + 1]:
                s += 1
            else:
                arc += distance(points, middle - 1, middle)
        chord, start = distance(points, first, last), distance(points, first, third)
        for axis in range(2):
            a, b = points[first, axis], points[last, axis]
            row[axis], row[2 + axis] = a / side + 0.5, b / side + 0.5
            row[5 + axis] = (b - a) / chord if chord >= side / 4 * (1 - TIE) else 0.0
            row[8 + axis] = (points[third, axis] - a) / start if start > zero else 0.0
            row[10 + axis] = (points[middle, axis] - (a + b) / 2) / boxes[k, axis]
        row[4], row[7] = chord, _ratio(chord, length)
        row[13] = symbols[k + 1] - symbols[k]
        row[14], row[16] = math.atan(height / width), _ratio(width + height, length)


@jit
def _downstrokes(
    points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray, out: np.ndarray
) -> None:
    """Feature 13: the share of the length that is in downstrokes."""
    for k in range(len(out)):
        total = 0.0
        for s in range(symbols[k], symbols[k + 1]):
            # `pause` and `climb` are the length and rise since the run last descended.
            run = descent = pause = climb = 0.0
            for i in range(strokes[s] + 1, strokes[s + 1]):
                length, dy = distance(points, i - 1, i), points[i, 1] - points[i - 1, 1]
                if dy > TIE * max(length, 1.0):
                    run, descent, pause, climb = run + pause + length, descent + dy, 0.0, 0.0
                elif run > 0:
                    pause, climb = pause + length, climb - dy
                if climb > _MAX_CLIMB or i == strokes[s + 1] - 1:
                    total += run if descent > _MIN_DESCENT else 0.0
                    run = descent = pause = climb = 0.0
        out[k, 12] = _ratio(total, out[k, _LENGTH])


@jit
def _by_nearness(position: float) -> tuple[int, int, int]:
    """Order the cell centres -1, 0 and 1 of one axis by their distance from `position`."""
    side = 1 if position > 0 else -1
    return (side, 0, -side) if abs(position) > 0.5 else (0, side, -side)


@jit
def _zones(points: np.ndarray, starts: np.ndarray, boxes: np.ndarray, out: np.ndarray) -> None:
    """Features 32-40: the share of the points that each cell of a 3 x 3 grid attracts."""
    weights = np.empty(4)
    for k in range(len(out)):
        scale = 3 / max(boxes[k, 0], boxes[k, 1])
        for i in range(starts[k], starts[k + 1]):
            x, y = points[i, 0] * scale, points[i, 1] * scale
            # These tiny shifts break ties in favour of the upper row, then of the left column.
            u, v = x - TIE, y - math.pi * TIE
            (x0, x1, x2), (y0, y1, y2) = _by_nearness(u), _by_nearness(v)
            # Three of the four nearest centres are known; these three compete for the last place.
            x3, y3 = x1, y1
            if (u - x2) ** 2 + (v - y0) ** 2 < (u - x3) ** 2 + (v - y3) ** 2:
                x3, y3 = x2, y0
            if (u - x0) ** 2 + (v - y2) ** 2 < (u - x3) ** 2 + (v - y3) ** 2:
                x3, y3 = x0, y2
            columns, rows, total = (x0, x1, x0, x3), (y0, y0, y1, y3), 0.0
            for j in range(4):
                weights[j] = 1 / math.sqrt((x - columns[j]) ** 2 + (y - rows[j]) ** 2 + 1e-300)
                total += weights[j]
            share = 1 / (total * (starts[k + 1] - starts[k]))
            for j in range(4):
                out[k, 35 + 3 * rows[j] + columns[j]] += weights[j] * share


@jit
def _moments(points: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Features 18 and 41-47: the mean distance from the centroid, and Hu's invariants."""
    for k in range(len(out)):
        row, n = out[k], float(starts[k + 1] - starts[k])
        mean_x = mean_y = m20 = m11 = m02 = m30 = m21 = m12 = m03 = 0.0
        for i in range(starts[k], starts[k + 1]):
            mean_x, mean_y = mean_x + points[i, 0], mean_y + points[i, 1]
        for i in range(starts[k], starts[k + 1]):
            x, y = points[i, 0] - mean_x / n, points[i, 1] - mean_y / n
            row[17] += math.sqrt(x * x + y * y) / n
            m20, m11, m02 = m20 + x * x, m11 + x * y, m02 + y * y
            m30, m21 = m30 + x * x * x, m21 + x * x * y
            m12, m03 = m12 + x * y * y, m03 + y * y * y
        second, third = 1 / (n * n), 1 / (n * n * math.sqrt(n))
        spread, skew = (m20 - m02) * second, m11 * second
        a, b = (m30 + m12) * third, (m21 + m03) * third
        c, d = (m30 - 3 * m12) * third, (3 * m21 - m03) * third
        e, f = a * (a * a - 3 * b * b), b * (3 * a * a - b * b)
        row[40], row[41] = (m20 + m02) * second, spread * spread + 4 * skew * skew
        row[42], row[43], row[44] = c * c + d * d, a * a + b * b, c * e + d * f
        row[45], row[46] = spread * (a * a - b * b) + 4 * skew * a * b, d * e - c * f
        # For a symmetric shape, features 45-47 are differences of large, equal terms. Set them to
        # 0 where only rounding error is left.
        quartic = math.sqrt((row[42] + row[43]) * row[43]) * row[43]
        for column, terms in ((44, quartic), (45, row[40] * row[43]), (46, quartic)):
            if abs(row[column]) < TIE * terms:
                row[column] = 0.0


@jit
def _hull(points: np.ndarray, starts: np.ndarray, boxes: np.ndarray, out: np.ndarray) -> None:
    """Features 48 and 49, from the area between the convex envelopes above and below the points."""
    abscissas, xs, ys = np.empty(len(points)), np.empty(len(points)), np.empty(len(points))
    for k in range(len(out)):
        first, n = starts[k], starts[k + 1] - starts[k]
        for i in range(n):
            abscissas[i] = points[first + i, 0]
        order, area = argsort(abscissas[:n], 0.0), 0.0
        for sign in (1.0, -1.0):
            top = -1  # Andrew's monotone chain, on a stack of corners.
            for i in range(n):
                x, y = points[first + order[i], 0], sign * points[first + order[i], 1]
                if top >= 0 and x == xs[top]:
                    y = min(y, ys[top])
                    top -= 1
                while top > 0 and (xs[top] - xs[top - 1]) * (y - ys[top]) <= (x - xs[top]) * (
                    ys[top] - ys[top - 1]
                ):
                    top -= 1
                top += 1
                xs[top], ys[top] = x, y
            for i in range(top):
                area -= (xs[i + 1] - xs[i]) * (ys[i + 1] + ys[i]) / 2
        length = out[k, _LENGTH]
        out[k, 47] = max(area, 0.0) / (boxes[k, 0] * boxes[k, 1])
        out[k, 48] = _ratio(length * length, max(area, length))
