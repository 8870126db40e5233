"""The one judge of whether an image has dark ink on light paper, or the reverse."""

import math
from typing import Any

import numpy as np

from skstroke._utils.jit import jit


@jit(vectorize=True)
def looks_inverted(image: np.ndarray, middle: float, sign: float) -> bool:
    """Tell whether the side of `middle` that should be paper (below, if `sign` is 1) is ink.

    It is if it is not most of the image and shuns the rim. A doubtful image is not inverted.
    """
    height, width = image.shape
    whole = rim = core = corners = 0.0
    for y in range(height):
        for x in range(width):
            whole += sign * (image[y, x] - middle) < 0
    for y in range(height // 4, height - height // 4):
        for x in range(width // 4, width - width // 4):
            core += sign * (image[y, x] - middle) < 0
    for end in (0, -1):
        for y in range(height):
            rim += sign * (image[y, end] - middle) < 0
        for x in range(width):
            rim += sign * (image[end, x] - middle) < 0
        corners += (sign * (image[end, 0] - middle) < 0) + (sign * (image[end, -1] - middle) < 0)
    whole, rim = whole / image.size, rim / (2 * (height + width))
    # Ink runs along the rim of a tight crop. But it seldom fills all four corners, or nearly
    # everything except some of the middle.
    slack = 0.3 if corners == 0 or (whole < 0.25 and core > 0) else 0.0
    return 0 < whole < 0.6 and rim < whole + slack


@jit
def _share_below(
    image: np.ndarray, middle: float, sign: float, top: int, bottom: int, left: int, right: int
) -> float:
    """Return the share of a half-open box that is below `middle`, or above if `sign` is -1."""
    count = 0
    for y in range(top, bottom):
        for x in range(left, right):
            count += sign * (image[y, x] - middle) < 0
    return count / ((bottom - top) * (right - left))


@jit
def _sheet_area(image: np.ndarray, middle: float, sign: float) -> int:
    """Return the area of a sheet that a frame or margins of the shade below `middle` surround.

    It is 0 if there is none. A sheet is rectangular and mostly bare, unlike a bold stroke.
    """
    height, width = image.shape
    zero: Any = np.intp(0)  # numba would compile the callee once more for a literal.
    top, bottom, left, right = zero, height, zero, width
    outer = top, bottom, left, right
    # Peel off any paper outside the frame, and then the frame.
    for side in (-sign, sign):
        outer, before = (top, bottom, left, right), zero
        while min(bottom - top, right - left) >= 12 and before != bottom - top + right - left:
            before = bottom - top + right - left
            top += _share_below(image, middle, side, top, top + 1, left, right) > 0.9
            bottom -= _share_below(image, middle, side, bottom - 1, bottom, left, right) > 0.9
            left += _share_below(image, middle, side, top, bottom, left, left + 1) > 0.9
            right -= _share_below(image, middle, side, top, bottom, right - 1, right) > 0.9
        if side != sign and min(bottom - top, right - left) < 12:  # Too narrow to be a frame.
            top, bottom, left, right = outer
    # On a side without a frame, the sheet runs to the edge of the image.
    top, bottom = top * (top > outer[0]), bottom if bottom < outer[1] else height
    left, right = left * (left > outer[2]), right if right < outer[3] else width
    rows, columns = bottom - top, right - left
    if rows * columns == image.size or min(rows, columns) < max(14, 0.25 * min(height, width)):
        return 0
    n_corners = 0
    for y in (top, bottom - 1):
        for x in (left, right - 1):
            n_corners += sign * (image[y, x] - middle) >= 0
    if n_corners < 3:
        return 0
    area, inner_area = rows * columns, (rows - 2) * (columns - 2)
    share = _share_below(image, middle, sign, top, bottom, left, right)
    inner = _share_below(image, middle, sign, top + 1, bottom - 1, left + 1, right - 1)
    rim = (share * area - inner * inner_area) / (area - inner_area)
    # A narrow or small rectangle is a bold stroke, unless it has writing clear of its rim.
    fill = area / ((outer[1] - outer[0]) * (outer[3] - outer[2]))  # The rest is the frame.
    is_closed = rows < height and columns < width
    is_between = (left > 0 and right < width) or (top > 0 and bottom < height)
    least_aspect = 0.4 if is_closed and area > 0.6 * image.size else 0.65
    is_narrow = min(rows, columns) < least_aspect * max(rows, columns)
    if is_narrow or fill < 0.2 or (is_between and not is_closed and rim > 0.01):
        return area * (share < 0.3 and rim < min(0.5 * inner, 0.08))
    # Writing may fill much of a box, and touch it.
    if is_closed and fill > 0.4 and min(rows, columns) >= 0.65 * max(rows, columns):
        return area * (share < 0.55 and rim < 0.4)
    return area * (share < 0.3 and rim < 0.15)


@jit
def paper_lightness(image: np.ndarray, middle: float) -> float:
    """Return from 1 for paper that is surely lighter than its ink to -1 for surely darker.

    `middle` is the middle of the image's range. A value between -0.5 and 0.5 is only a leaning.
    """
    height, width = image.shape
    zero: Any = np.intp(0)
    rim = (
        _share_below(image, middle, -1.0, zero, zero + 1, zero, width)
        + _share_below(image, middle, -1.0, height - 1, height, zero, width)
        + _share_below(image, middle, -1.0, zero, height, zero, zero + 1)
        + _share_below(image, middle, -1.0, zero, height, width - 1, width)
    ) / 2 - 1
    whole = 2 * _share_below(image, middle, -1.0, zero, height, zero, width) - 1
    side = math.copysign(1, whole)
    is_narrow = min(height, width) < 0.5 * max(height, width)
    is_plain = rim * whole > 0.5 and not is_narrow
    # Most of the rim and of the image is paper, unless it is a wide margin around a sheet.
    if is_plain and not _sheet_area(image, middle, -side):
        return side * max(rim * side, 0.5)
    light, dark = _sheet_area(image, middle, 1.0), _sheet_area(image, middle, -1.0)
    if light != dark:  # With both, the larger one is the frame itself.
        return 0.9 if dark == 0 or 0 < light < dark else -0.9
    # Ink covers most of the image, or nearly all of its middle, only in a tight crop of a bar.
    y, x = height // 6, width // 6
    core = 2 * _share_below(image, middle, -1.0, y, height - y, x, width - x) - 1
    is_most = abs(whole) > 0.5 or (abs(whole) > 0.25 and core * side > 0.6 and rim * side > -0.9)
    if is_most and not is_narrow and min(height, width) >= 20:
        return side * max(rim * side, 0.5)
    inverted = 0.0
    for sign in (1.0, -1.0):
        inverted += sign * looks_inverted(image, middle, sign)
    return inverted * max(inverted * rim, 0.5) if inverted else 0.4 * rim
