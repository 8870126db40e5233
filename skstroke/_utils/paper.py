"""Kernels that tell marks from bare paper, for the readers and the normaliser alike."""

import numpy as np

from skstroke._utils.jit import jit

_FAINTEST, BOLD = 0.025, 0.2  # Contrasts, as shares of the image's greatest value.
# Marks stand this many deviations of the paper above it. Noise and shading reach about 3.
_SEPARATION = 4.3
_CLEAR = 6.0  # An image with this separation needs no smoothing.
_FEW_PIXELS = 150  # Up to this size, grain cannot be told from the soft edges of strokes.


@jit
def value_range(image: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest pixel."""
    low = high = image[0, 0]
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            low, high = min(low, image[y, x]), max(high, image[y, x])
    return low, high


@jit
def is_flat(low: float, high: float) -> bool:
    """Tell whether an image with this range has no contrast that can be divided by."""
    return not 1e-290 < high - low < 1e290


@jit(vectorize=True)
def subtract_paper(ink: np.ndarray) -> None:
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


def level(image: np.ndarray, invert: bool, white: float = 0) -> tuple[np.ndarray, float]:
    """Return the image with paper about 0 and ink above, and the size of its greatest value.

    `invert` says that ink is low. The unit of both results is the image's range. `white` stands
    in for the greatest value where it is known.
    """
    low, high = value_range(image)
    if is_flat(low, high):
        return np.zeros(image.shape), 1.0
    ink = high - image if invert else image - low
    ink /= high - low
    subtract_paper(ink)
    return ink, max(-low, high, white) / (high - low)


def has_marks_only_if_reversed(image: np.ndarray, invert: bool, white: float = 0) -> bool:
    """Tell whether `invert` must be wrong, as it can be under heavy grain or shading."""
    if find_marks(*level(image, invert, white))[1] < np.inf:
        return False
    source, start = find_marks(*level(image, not invert, white))
    return bool(0 < np.count_nonzero(source > start) < image.size / 2)


@jit(vectorize=True)
def _split(ink: np.ndarray, cut: float) -> tuple[float, float, float, float]:
    """Return the share, mean and deviation of the pixels up to `cut`, and the mean of the rest."""
    count = total = squares = whole = 0.0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            below = ink[y, x] * (ink[y, x] <= cut)
            count += ink[y, x] <= cut
            total += below
            squares += below * below
            whole += ink[y, x]
    mean = total / count
    deviation = abs(squares / count - mean * mean) ** 0.5
    return count / ink.size, mean, deviation, (whole - total) / (ink.size - count)


def _smooth(ink: np.ndarray) -> np.ndarray:
    """Average 3 × 3 pixels, with paper beyond the edges."""
    for _ in range(2):
        total = ink.copy()
        total[1:] += ink[:-1]
        total[:-1] += ink[1:]
        ink = total.T
    return np.divide(ink, 9, order="C")


def _is_noise(ink: np.ndarray) -> bool:
    """Tell whether neighbouring pixels are no more alike than chance would make them."""
    pixels, width = (ink - ink.mean()).ravel(), ink.shape[1]
    covariance = sum(pixels[lag:] @ pixels[:-lag] for lag in (1, width - 1 or 1, width, width + 1))
    # For independent pixels, these four correlations sum to 0 with a deviation of 2 / √n.
    return covariance < 8 / ink.size**0.5 * (pixels @ pixels)


def _is_vignette(ink: np.ndarray) -> bool:
    """Tell whether the image is one smooth bowl, as from light that fades towards the corners."""
    curvatures, rest = [], ink - ink.mean()
    for _ in range(2):
        places = np.linspace(-1, 1, rest.shape[1])
        parabola = np.polyfit(places, rest.mean(axis=0), 2)
        curvatures.append(parabola[0])
        rest = (rest - np.polyval(parabola, places)).T
    # A tight crop of a soft, straight stroke curves along only one axis.
    is_bowl = curvatures[0] * curvatures[1] > np.square(curvatures).max() / 4
    return bool(is_bowl and (rest.var() < 0.01 * ink.var() or _is_noise(rest)))


def find_marks(ink: np.ndarray, brightness: float) -> tuple[np.ndarray, float]:
    """Return a levelled image, smoothed if it is grainy, and the height at which marks begin.

    That height is infinite for bare paper, where the upper half of the range is too faint to see
    or is only the tail of the paper's own variation.
    """
    contrast, separation, start = _measure(ink, brightness)
    if not contrast or ink.size <= _FEW_PIXELS:
        return ink, start
    if _is_noise(ink):
        return ink, np.inf
    if separation > _CLEAR:
        return ink, start
    if min(ink.shape) >= 8 and _is_vignette(ink):
        return ink, np.inf
    smooth = _smooth(ink)
    _, smooth_separation, smooth_start = _measure(smooth, brightness)
    if smooth_separation > max(separation, _SEPARATION):
        return smooth, smooth_start
    # A tight crop of a soft stroke has too little paper to stand out from. Unlike noise, it is
    # bold, and smoothing leaves most of its variance.
    if separation > _SEPARATION or (contrast > BOLD and smooth.var() > 0.3 * ink.var()):
        return ink, start
    return ink, np.inf


def _measure(ink: np.ndarray, brightness: float) -> tuple[float, float, float]:
    """Return the contrast of the marks, their separation from the paper, and where they begin."""
    half = ink.max() / 2
    share, paper, deviation, marks = _split(ink, half)
    if not marks - paper > _FAINTEST * brightness:
        return 0, 0, np.inf
    contrast, separation = (marks - paper) / brightness, (marks - paper) / (deviation + 1e-9)
    if share < 0.5 and separation < 2 * _CLEAR:  # The rare dips of grain that is cut off at white.
        separation = 0
    # Measure the paper again, without the soft edges of the marks and any faint lines.
    faintest, cut = 0.3 * half, min(paper + 2 * deviation + 1e-9, half)
    _, paper, deviation, _ = _split(ink, min(cut, faintest))
    if share < 0.5 or not paper + 3.5 * deviation < faintest:  # That cut lies within the grain.
        _, paper, deviation, _ = _split(ink, cut)
    elif 7 * deviation < faintest:  # The paper is even, and a grey box must not count as its grain.
        separation = (marks - paper) / (deviation + 1e-9)
    return contrast, separation, min(paper + max(3.5 * deviation, faintest), half)
