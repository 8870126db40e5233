"""Kernels that tell ink from paper."""

import numpy as np

from skstroke._utils.jit import jit

_BRIGHTEST = 1.5  # Ink beyond this multiple of its typical level counts no more.
_GRAIN = 0.7  # Paper strays up about as far as down: this share of the worst is noise.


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
def _subtract_paper(ink: np.ndarray) -> None:
    """Subtract a plane fitted to the fainter pixels, of an image that peaks at 1.

    Their weights fade out, so that the result never jumps. With no such pixel, all is ink.
    """
    middle = min(0.5 * (value_range(ink)[0] + 1), 0.75)
    n, sx, sy, sv, sxx, sxy, syy, sxv, syv, svv = 1e-6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            v = ink[y, x]
            w = max(middle - v, 0.0)
            n, sx, sy, sv = n + w, sx + w * x, sy + w * y, sv + w * v
            sxx, sxy, syy = sxx + w * x * x, sxy + w * x * y, syy + w * y * y
            sxv, syv, svv = sxv + w * x * v, syv + w * y * v, svv + w * v * v
    mean_x, mean_y, mean = sx / n, sy / n, sv / n
    var_x, var_y = sxx / n - mean_x**2 + 1, syy / n - mean_y**2 + 1  # A lone row has no slope.
    cov, by_x, by_y = sxy / n - mean_x * mean_y, sxv / n - mean_x * mean, syv / n - mean_y * mean
    slope_x = (var_y * by_x - cov * by_y) / (var_x * var_y - cov**2)
    slope_y = (var_x * by_y - cov * by_x) / (var_x * var_y - cov**2)
    # A slope that explains little comes from the soft edges of strokes, and not from the light.
    explained = (slope_x * by_x + slope_y * by_y) / (svv / n - mean**2 + 1e-9)
    trust = min(max(8 * explained - 1, 0.0), 1.0)
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] -= mean + trust * (slope_x * (x - mean_x) + slope_y * (y - mean_y))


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
    ink = np.empty((bottom - top, right - left))
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = scaled[top + y, left + x]
    _subtract_paper(ink)
    floor, full = _ink_range(ink, noise)
    if full < 1e-6:
        return np.empty((0, 0))
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = min(max((ink[y, x] - floor) / (full - floor), 0.0), 1.0)
    return ink
