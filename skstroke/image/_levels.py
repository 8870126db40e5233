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


@jit(vectorize=True)
def _ink_is_low(image: np.ndarray, low: float, high: float) -> bool:
    """Guess that the paper is high if much of the image is, and its rim more than the rest."""
    height, width = image.shape
    whole = rim = 0.0
    for y in range(height):
        rim += image[y, 0] + image[y, width - 1] - 2 * low
        for x in range(width):
            whole += image[y, x] - low
    for x in range(width):
        rim += image[0, x] + image[height - 1, x] - 2 * low
    whole /= image.size * (high - low)
    rim /= 2 * (height + width) * (high - low)
    return whole > 0.4 and rim > whole + 0.01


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
def extract_ink(image: np.ndarray, invert: int, noise: float) -> np.ndarray:
    """Return the image less its padding, with paper at 0 and the strongest ink at 1.

    `invert` is 1 if ink is low, 0 if it is high and -1 to guess. A blank image comes back empty.
    """
    low, high = value_range(image)
    if low == high:
        return np.empty((0, 0))
    if invert == 1 or (invert == -1 and _ink_is_low(image, low, high)):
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
