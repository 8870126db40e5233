"""Kernels that bring paper to 0 and ink to 1."""

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.paper import is_flat, subtract_paper, value_range
from skstroke._utils.polarity import looks_inverted

_BRIGHTEST = 1.5  # Ink beyond this multiple of its typical level counts no more.
_GRAIN = 0.7  # Paper strays up about as far as down: this share of the worst is noise.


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
def _ink_range(ink: np.ndarray, noise: float) -> tuple[float, float]:
    """Return where ink begins and where it is full, so that a black speck cannot hide pencil."""
    least, full = value_range(ink)
    floor = noise * full
    for _ in range(3):
        total, weights = 0.0, 1e-30
        for y in range(ink.shape[0]):
            for x in range(ink.shape[1]):
                value = min(ink[y, x], full)
                total += max(value - floor, 0.0) * value
                weights += max(value - floor, 0.0)
        if _BRIGHTEST * total / weights >= full:
            break
        full = _BRIGHTEST * total / weights
        floor = min(max(noise * full, -_GRAIN * least), floor)
    return floor, full


@jit(vectorize=True)
def extract_ink(image: np.ndarray, invert: bool, guess: bool, noise: float) -> np.ndarray:
    """Return the image less its padding, with paper at 0 and the strongest ink at 1.

    `invert` says that ink is low, and `guess` lets the image overrule that. A blank image comes
    back empty.
    """
    low, high = value_range(image)
    if is_flat(low, high):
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
    ink = np.empty((bottom - top, right - left))
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = scaled[top + y, left + x]
    subtract_paper(ink)
    floor, full = _ink_range(ink, noise)
    if full < 1e-6:
        return np.empty((0, 0))
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = min(max((ink[y, x] - floor) / (full - floor), 0.0), 1.0)
    return ink
