"""The size and place of boxes among the others of their expression."""

import math

import numpy as np

from skstroke._ink.geometry import argsort, bounding_box
from skstroke._utils.jit import jit

_SIDES = "left", "right", "above", "below"
_PLACE_NAMES = [
    *("width", "height", "top", "bottom"),
    *(f"{side}_{what}" for side in _SIDES for what in ("presence", "top", "bottom", "width")),
]
_OF_A_NEIGHBOUR = "height_ratio", "gap", "middle", "aspect", "height"
CONTEXT_NAMES = [
    *_PLACE_NAMES,
    *(f"{side}_{what}" for side in _SIDES[:2] for what in _OF_A_NEIGHBOUR),
    *(f"line_{what}" for what in ("height_ratio", "width_ratio", "top", "bottom", "middle")),
    *(f"others_{what}" for what in ("height_ratio", "width_ratio", "taller")),
]
_N_PLACES, _N_FEATURES = len(_PLACE_NAMES), len(CONTEXT_NAMES)
# Added to the weights of each mean, which so fades to 0 where it has only far boxes to go by.
_FAR = 0.01


@jit
def symbol_boxes(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Return each symbol's left edge, top edge, width and height."""
    boxes = np.empty((len(symbols) - 1, 4))
    for k in range(len(boxes)):
        box = bounding_box(points[strokes[symbols[k]] : strokes[symbols[k + 1]]])
        boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3] = box
    return boxes


@jit
def _median(values: np.ndarray) -> float:
    order = argsort(values, 0.0)
    return (values[order[len(values) // 2]] + values[order[(len(values) - 1) // 2]]) / 2


@jit
def _rescale(boxes: np.ndarray) -> None:
    """Measure one expression's boxes in typical symbols, with y = 0 on its typical middle."""
    sizes, middles = np.empty(len(boxes)), np.empty(len(boxes))
    left = right = boxes[0, 0]
    top = bottom = boxes[0, 1]
    for i in range(len(boxes)):
        x, y, width, height = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        sizes[i], middles[i] = max(width, height), y + height / 2
        left, right = min(left, x), max(right, x + width)
        top, bottom = min(top, y), max(bottom, y + height)
    # The floors are for an expression that is mostly dots, or one dot.
    unit, middle = (
        max(_median(sizes), (right - left + bottom - top) / 1000, 1e-300),
        _median(middles),
    )
    for i in range(len(boxes)):
        boxes[i, 0], boxes[i, 1] = (boxes[i, 0] - left) / unit, (boxes[i, 1] - middle) / unit
        boxes[i, 2], boxes[i, 3] = boxes[i, 2] / unit, boxes[i, 3] / unit


@jit(inline=True)
def _separation(boxes: np.ndarray, i: int, j: int, axis: int) -> tuple[float, float, float]:
    """Return, along an axis, the way from box `i` to `j`, their gap, and how clear it leaves them.

    The gap is negative where they overlap. They are clear, at 1, if they do not.
    """
    way = boxes[j, axis] - boxes[i, axis] + (boxes[j, 2 + axis] - boxes[i, 2 + axis]) / 2
    touching = (boxes[i, 2 + axis] + boxes[j, 2 + axis]) / 2
    return way, abs(way) - touching, min(abs(way) / (0.01 + touching), 1.0) ** 2


@jit
def _nearness(gap_x: float, gap_y: float) -> float:
    """Return the weight of a neighbour, which is `_FAR` about two symbols away."""
    return 1 / (0.1 + max(gap_x, 0.0) ** 2 + max(gap_y, 0.0) ** 2) ** 3


@jit
def _place(boxes: np.ndarray, logs: np.ndarray, i: int, row: np.ndarray) -> None:
    """Fill in the size and height of a box, and the edges of its neighbours on four sides."""
    for j in range(len(boxes)):
        dx, gap_x, beside = _separation(boxes, i, j, 0)
        dy, gap_y, over = _separation(boxes, i, j, 1)
        top, nearness = boxes[j, 1] - boxes[i, 1], _nearness(gap_x, gap_y)
        # A box is beside another as far as it is clear of it along x, and else over it.
        sides = (8 if dx > 0 else 4, beside), (16 if dy > 0 else 12, (1 - beside) * over)
        for at, share in sides:
            weight = share * nearness
            row[at] += weight
            row[at + 1] += weight * top
            row[at + 2] += weight * (top + boxes[j, 3] - boxes[i, 3])
            row[at + 3] += weight * (boxes[j, 2] - boxes[i, 2])
    for at in range(4, len(row), 4):
        total = row[at] + _FAR
        row[at] /= total
        for column in range(at + 1, at + 4):
            row[column] = math.tanh(row[column] / total)
    row[0], row[1] = logs[i, 0], logs[i, 1]
    row[2], row[3] = math.tanh(boxes[i, 1]), math.tanh(boxes[i, 1] + boxes[i, 3])


@jit
def _compare(boxes: np.ndarray, logs: np.ndarray, i: int, row: np.ndarray) -> None:
    """Fill in how a box compares with those to its left and right, on its line, and anywhere."""
    totals = np.zeros(4)
    for j in range(len(boxes)):
        if j == i:
            continue
        dx, gap_x, beside = _separation(boxes, i, j, 0)
        dy, gap_y, _ = _separation(boxes, i, j, 1)
        width, height = boxes[j, 2], boxes[j, 3]
        wider, taller = logs[j, 0] - logs[i, 0], logs[j, 1] - logs[i, 1]
        top = boxes[j, 1] - boxes[i, 1]
        middle = math.tanh(dy / (0.1 + (height + boxes[i, 3]) / 2))
        # Letters and digits show the size of the writing. Bars, brackets and dots do not.
        body = width * height / (width**2 + height**2 + 1e-9) * min(max(width, height), 1.0)
        in_line = math.exp(-abs(dx) / 2 - (max(gap_y, 0.0) / 0.3) ** 2 - (dy / 0.6) ** 2 / 2)
        neighbour = taller, math.tanh(gap_x), middle, logs[j, 1] - logs[j, 0], logs[j, 1]
        for group, weight, values in (
            (1 if dx > 0 else 0, beside * _nearness(gap_x, gap_y), neighbour),
            (2, body * in_line, (taller, wider, top, top + height - boxes[i, 3], dy)),
            (3, body, (taller, wider, math.tanh(8 * taller), 0.0, 0.0)),
        ):
            totals[group] += weight
            for k in range(min(5, len(row) - 5 * group)):
                row[5 * group + k] += weight * values[k]
    for column in range(len(row)):
        row[column] /= totals[column // 5] + _FAR
    for column in range(12, 15):
        row[column] = math.tanh(2 * row[column])


@jit
def context(all_boxes: np.ndarray, expressions: np.ndarray) -> np.ndarray:
    """Return the features of boxes that are grouped by offsets. The boxes are overwritten.

    A side's neighbour is a weighted mean that the nearest box dominates, not a choice of one box,
    so no tie or order of rows can change it.
    """
    out = np.zeros((len(all_boxes), _N_FEATURES))
    for e in range(len(expressions) - 1):
        boxes = all_boxes[expressions[e] : expressions[e + 1]]
        _rescale(boxes)
        logs = np.empty((len(boxes), 2))
        for i in range(len(boxes)):
            logs[i, 0], logs[i, 1] = math.log(0.1 + boxes[i, 2]), math.log(0.1 + boxes[i, 3])
        for i in range(len(boxes)):
            row = out[expressions[e] + i]
            _place(boxes, logs, i, row[:_N_PLACES])
            _compare(boxes, logs, i, row[_N_PLACES:])
    return out
