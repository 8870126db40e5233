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
def _is_framed(image: np.ndarray, middle: float, sign: float) -> bool:
    """Tell whether the shade below `middle` is only a frame or margin around a sheet of the other.

    The sheet must be large and mostly bare, or it could be a bold stroke.
    """
    height, width = image.shape
    zero: Any = np.intp(0)  # numba would compile the callee once more for a literal.
    top, bottom, left, right = zero, height, zero, width
    while top < bottom and _share_below(image, middle, sign, top, top + 1, left, right) > 0.6:
        top += 1
    while top < bottom and _share_below(image, middle, sign, bottom - 1, bottom, left, right) > 0.6:
        bottom -= 1
    if bottom - top < 0.45 * height:
        return False
    while left < right and _share_below(image, middle, sign, top, bottom, left, left + 1) > 0.6:
        left += 1
    while left < right and _share_below(image, middle, sign, top, bottom, right - 1, right) > 0.6:
        right -= 1
    rows, columns = bottom - top, right - left
    if columns < 0.45 * width or rows * columns == image.size or min(rows, columns) < 14:
        return False
    share = _share_below(image, middle, sign, top, bottom, left, right)
    inner = _share_below(image, middle, sign, top + 1, bottom - 1, left + 1, right - 1)
    n_inner = (rows - 2) * (columns - 2)
    rim = (share * rows * columns - inner * n_inner) / (rows * columns - n_inner)
    whole = _share_below(image, middle, sign, zero, height, zero, width) * image.size
    solidity = (whole - share * rows * columns) / (image.size - rows * columns)  # Of the frame.
    # A bold 1 or minus is such a sheet too, but narrow and with no writing clear of its rim.
    is_between = (left > 0 and right < width and rows == height) or (
        top > 0 and bottom < height and columns == width
    )
    if min(rows, columns) < 0.65 * max(rows, columns) or (is_between and rim > 0.01):
        return solidity > 0.97 and share < 0.2 and rim < min(0.5 * inner, 0.03)
    most_rim = 0.35 if rows * columns > 0.8 * image.size else 0.15
    return solidity > 0.9 and share < 0.25 and rim < most_rim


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
    # Only a bar, tightly cropped, covers most of the image or nearly all of its middle.
    is_narrow = min(height, width) < 0.5 * max(height, width)
    y, x = height // 6, width // 6
    core = 2 * _share_below(image, middle, -1.0, y, height - y, x, width - x) - 1
    side = math.copysign(1, whole)
    is_most = abs(whole) > 0.5 or (abs(whole) > 0.25 and core * side > 0.6 and rim * side > -0.9)
    if not is_narrow and (rim * whole > 0.5 or (is_most and min(height, width) >= 20)):
        return side * max(rim * side, 0.5)
    framed = inverted = 0.0
    for sign in (1.0, -1.0):
        framed += sign * _is_framed(image, middle, sign)
        inverted += sign * looks_inverted(image, middle, sign)
    if framed:
        return 0.9 * framed
    return inverted * max(inverted * rim, 0.5) if inverted else 0.4 * rim
