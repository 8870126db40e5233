"""The size and place of boxes among the others of their expression."""

import math

import numpy as np

from skstroke._geometry import argsort, bounding_box
from skstroke._jit import jit

_SIDES = "left", "right", "above", "below"
CONTEXT_NAMES = [
    *("width", "height", "top", "bottom"),
    *(f"{side}_{what}" for side in _SIDES for what in ("presence", "top", "bottom", "width")),
]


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


@jit
def context(all_boxes: np.ndarray, expressions: np.ndarray) -> np.ndarray:
    """Return the features of boxes that are grouped by offsets. The boxes are overwritten.

    A side's neighbour is a weighted mean that the nearest box dominates, not a choice of one box,
    so no tie or order of rows can change it.
    """
    out = np.zeros((len(all_boxes), 4 + 4 * len(_SIDES)))
    for e in range(len(expressions) - 1):
        boxes = all_boxes[expressions[e] : expressions[e + 1]]
        _rescale(boxes)
        for i in range(len(boxes)):
            row = out[expressions[e] + i]
            width, height = boxes[i, 2], boxes[i, 3]
            for j in range(len(boxes)):
                top = boxes[j, 1] - boxes[i, 1]
                wider, taller = boxes[j, 2] - width, boxes[j, 3] - height
                dx, dy = boxes[j, 0] - boxes[i, 0] + wider / 2, top + taller / 2
                gap_x = max(abs(dx) - (width + boxes[j, 2]) / 2, 0.0)
                gap_y = max(abs(dy) - (height + boxes[j, 3]) / 2, 0.0)
                nearness = 1 / (0.1 + gap_x * gap_x + gap_y * gap_y) ** 3
                # A box is beside another as far as it is clear of it along x, and else over it.
                beside = min(abs(dx) / (0.01 + (width + boxes[j, 2]) / 2), 1.0) ** 2
                over = (1 - beside) * min(abs(dy) / (0.01 + (height + boxes[j, 3]) / 2), 1.0) ** 2
                for at, share in ((8 if dx > 0 else 4, beside), (16 if dy > 0 else 12, over)):
                    weight = share * nearness
                    row[at] += weight
                    row[at + 1] += weight * top
                    row[at + 2] += weight * (top + taller)
                    row[at + 3] += weight * wider
            for at in range(4, len(row), 4):
                total = row[at] + 0.01  # What a box about two symbols away weighs.
                row[at] /= total
                for column in range(at + 1, at + 4):
                    row[column] = math.tanh(row[column] / total)
            row[0], row[1] = math.log(0.1 + width), math.log(0.1 + height)
            row[2], row[3] = math.tanh(boxes[i, 1]), math.tanh(boxes[i, 1] + height)
    return out
