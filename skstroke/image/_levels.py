"""Kernels that tell ink from paper."""

import numpy as np

from skstroke._jit import jit


@jit
def value_range(image: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest pixel."""
    low = high = image[0, 0]
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            low, high = min(low, image[y, x]), max(high, image[y, x])
    return low, high


@jit
def is_blank(low: float, high: float) -> bool:
    """Tell whether an image with this range has no contrast that can be divided by."""
    return not 1e-290 < high - low < 1e290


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
def box_above(image: np.ndarray, level: float) -> tuple[int, int, int, int]:
    """Return the half-open box (top, bottom, left, right) of the pixels above `level`."""
    top, bottom, left, right = image.shape[0], 0, image.shape[1], 0
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if image[y, x] > level:
                top, bottom = min(top, y), y + 1
                left, right = min(left, x), max(right, x + 1)
    return top, bottom, left, right


@jit(vectorize=True)
def extract_ink(image: np.ndarray, invert: bool, guess: bool, noise: float) -> np.ndarray:
    """Return the image less its padding, with paper at 0 and the strongest ink at 1.

    `invert` says that ink is low, and `guess` lets the image overrule that. A blank image comes
    back empty.
    """
    low, high = value_range(image)
    if is_blank(low, high):
        return np.empty((0, 0))
    if guess and looks_inverted(image, (low + high) / 2, -1.0 if invert else 1.0):
        invert = not invert
    if invert:
        low, high = high, low
    scaled = np.empty(image.shape)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            scaled[y, x] = (image[y, x] - low) / (high - low)
    # Padding must not pass for paper, or a grey sheet inside it would pass for ink.
    top, bottom, left, right = box_above(scaled, 0.0)
    ink = np.empty((max(bottom - top, 0), max(right - left, 0)))
    least = 1.0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = scaled[top + y, left + x]
            least = min(least, ink[y, x])
    # The paper's level is a mean of the fainter pixels, with weights that fade out so that it
    # never jumps. A box with no such pixel is solid ink.
    middle = min(0.5 * (least + 1), 0.75)
    total, weights = 0.0, 1e-6
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            weight = max(middle - ink[y, x], 0.0)
            total += weight * ink[y, x]
            weights += weight
    floor = noise + (1 - noise) * total / weights
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = max(ink[y, x] - floor, 0.0) / (1 - floor)
    return ink
