"""Kernels that move ink about: into a standard frame, or at random."""

import math

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.paper import value_range
from skstroke.image._levels import box_above, extract_ink

_PIXEL_VARIANCE = 1 / 12  # A pixel is a square, so even one has a width.
_MAX_SLANT = 1.0
_DEVIATIONS = 4.0  # The side of the moment frame, in standard deviations.
# In root mean square distances from the centre: the symbol's body, and where dust begins.
_BODY, _STRAY = 2.5, 3.0
_MAX_TRIMS = 12
_INK_LEVEL = 0.8  # The level of a stroke, averaged over its ink, when its core is at 1.


@jit(vectorize=True)
def _moments(
    ink: np.ndarray, around_x: float, around_y: float, squared_radius: float
) -> tuple[float, float, float, float, float]:
    """Return the mean x and y of the ink within a circle, their variances, and their covariance."""
    mass = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            value = ink[y, x] * ((x - around_x) ** 2 + (y - around_y) ** 2 <= squared_radius)
            mass += value
            sum_x += value * x
            sum_y += value * y
            sum_xx += value * x * x
            sum_yy += value * y * y
            sum_xy += value * x * y
    mean_x, mean_y = sum_x / mass, sum_y / mass
    var_x = sum_xx / mass - mean_x * mean_x + _PIXEL_VARIANCE
    var_y = sum_yy / mass - mean_y * mean_y + _PIXEL_VARIANCE
    return mean_x, mean_y, var_x, var_y, sum_xy / mass - mean_x * mean_y


@jit(vectorize=True)
def _erase_strays(ink: np.ndarray) -> None:
    """Erase dust far from the symbol, a speck of which would outweigh it in the variances."""
    mean_x, mean_y, spread = 0.0, 0.0, math.inf
    for _trim in range(_MAX_TRIMS):
        mean_x, mean_y, var_x, var_y, _ = _moments(ink, mean_x, mean_y, _BODY**2 * spread)
        before, spread = spread, var_x + var_y
        if spread > 0.9 * before:
            break
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] *= (x - mean_x) ** 2 + (y - mean_y) ** 2 <= _STRAY**2 * spread


@jit
def _frame(
    ink: np.ndarray, by_moments: bool, deslant: bool
) -> tuple[float, float, float, float, float]:
    """Return the centre (x, y), width, height and slant of the parallelogram around the ink."""
    mean_x, mean_y, var_x, var_y, covariance = _moments(ink, 0.0, 0.0, math.inf)
    slant = min(max(covariance / var_y, -_MAX_SLANT), _MAX_SLANT) if deslant else 0.0
    if by_moments:
        var_x += slant * (slant * var_y - 2 * covariance)
        return mean_x, mean_y, _DEVIATIONS * math.sqrt(var_x), _DEVIATIONS * math.sqrt(var_y), slant
    top, bottom, _, _ = box_above(ink, 0.0)
    middle = (top + bottom - 1) / 2
    left, right = math.inf, -math.inf
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            if ink[y, x] > 0:
                upright = x - slant * (y - middle)
                left, right = min(left, upright), max(right, upright)
    return (left + right) / 2, middle, right - left + 1, float(bottom - top), slant


@jit(inline=True)
def _footprint(centre: float, reach: float, length: int) -> tuple[int, int]:
    """Return the range of the pixels that lie, at least in part, within `reach` of `centre`."""
    first, last = math.floor(centre - reach + 0.5), math.floor(centre + reach + 0.5)
    return max(first, 0), min(last + 1, length)


@jit(inline=True)
def _share(pixel: int, centre: float, reach: float) -> float:
    """Return the share of that footprint which `pixel` covers."""
    return (min(pixel + 0.5, centre + reach) - max(pixel - 0.5, centre - reach)) / (2 * reach)


@jit(vectorize=True)
def normalize(
    images: np.ndarray,
    out: np.ndarray,
    size: int,
    inner_size: float,
    by_moments: bool,
    deslant: bool,
    stretch: float,
    inverted: np.ndarray,
    guess: bool,
    noise: float,
) -> None:
    """Draw each image's ink in the middle of a zeroed row of `size` × `size` pixels.

    An output pixel averages the area that it covers, so no stroke is too thin to be seen. Where
    that is less than a pixel, this is linear interpolation.
    """
    line = np.empty(size)
    middle = (size - 1) / 2
    for i in range(len(images)):
        ink = extract_ink(images[i], inverted[i], guess, noise)
        if ink.size == 0:
            continue
        _erase_strays(ink)
        centre_x, centre_y, width, height, slant = _frame(ink, by_moments, deslant)
        longer = max(width, height)
        step_x = longer * (width / longer) ** stretch / inner_size
        step_y = longer * (height / longer) ** stretch / inner_size
        reach_x, reach_y = max(step_x, 1.0) / 2, max(step_y, 1.0) / 2
        for y in range(ink.shape[0]):
            for column in range(size):
                at = centre_x + slant * (y - centre_y) + step_x * (column - middle)
                start, stop = _footprint(at, reach_x, ink.shape[1])
                value = 0.0
                for x in range(start, stop):
                    value += _share(x, at, reach_x) * ink[y, x]
                line[column] = value
            for row in range(size):
                share = _share(y, centre_y + step_y * (row - middle), reach_y)
                if share > 0:
                    target = out[i, row * size :]
                    for column in range(size):
                        target[column] += share * line[column]


@jit(vectorize=True)
def _pen_width(image: np.ndarray) -> float:
    """Return the width of the strokes: twice their area over the length of their outline."""
    area, outline = 0.0, 1e-30
    for y in range(image.shape[0] - 1):
        for x in range(image.shape[1] - 1):
            falling, rising = image[y + 1, x + 1] - image[y, x], image[y, x + 1] - image[y + 1, x]
            area += image[y, x]
            outline += math.sqrt((falling * falling + rising * rising) / 2)
    return 2 * area / outline


@jit(vectorize=True)
def _blur_and_transpose(source: np.ndarray, target: np.ndarray, reach: float) -> None:
    """Average the pixels within `reach` above and below, and swap the axes of the square."""
    size = len(source)
    line = np.zeros(size)
    for y in range(size):
        start, stop = _footprint(y, reach, size)
        for other in range(start, stop):
            share = _share(other, y, reach)
            for x in range(size):
                line[x] += share * source[other, x]
        for x in range(size):
            target[x, y], line[x] = line[x], 0.0


@jit(vectorize=True)
def thicken(images: np.ndarray, pen_width: float) -> None:
    """Spread thinner strokes to `pen_width` pixels, and bring the ink to full strength."""
    scratch = np.empty(images.shape[1:])
    for i in range(len(images)):
        image = images[i]
        missing = pen_width**2 - _pen_width(image) ** 2
        if missing > 0:
            reach = math.sqrt(1 + missing) / 2
            _blur_and_transpose(image, scratch, reach)
            _blur_and_transpose(scratch, image, reach)
        mass, energy = 0.0, 1e-30
        for y in range(image.shape[0]):
            for x in range(image.shape[1]):
                mass += image[y, x]
                energy += image[y, x] ** 2
        gain = max(_INK_LEVEL * mass / energy, 1.0)
        for y in range(image.shape[0]):
            for x in range(image.shape[1]):
                image[y, x] = min(gain * image[y, x], 1.0)


@jit(vectorize=True)
def warp(images: np.ndarray, out: np.ndarray, fields: np.ndarray, growths: np.ndarray) -> None:
    """Resample each image at displaced positions; beyond its edges lies its lowest value.

    `fields[i]` holds the displacement in x and in y as coefficients of 1, u, v, u², uv and v²,
    and `growths[i]` how far the ink's edges move outward, to first order. All lengths are measured
    from the centre, in halves of the longer side.
    """
    n_images, height, width = images.shape
    unit = max(height, width) / 2
    framed = np.zeros((height + 3, width + 3))
    for i in range(n_images):
        image = images[i]
        paper, peak = value_range(image)
        for y in range(height):
            up, down = image[max(y - 1, 0)], image[min(y + 1, height - 1)]
            for x in range(width):
                across = image[y, min(x + 1, width - 1)] - image[y, max(x - 1, 0)]
                slope = math.sqrt(across**2 + (down[x] - up[x]) ** 2) / 2
                grown = image[y, x] + unit * growths[i] * slope
                framed[y + 1, x + 1] = min(max(grown, paper), peak) - paper
        a, b = fields[i, 0], fields[i, 1]
        for y in range(height):
            v = (y - (height - 1) / 2) / unit
            for x in range(width):
                u = (x - (width - 1) / 2) / unit
                dx = a[0] + v * (a[2] + v * a[5]) + u * (a[1] + u * a[3] + v * a[4])
                dy = b[0] + v * (b[2] + v * b[5]) + u * (b[1] + u * b[3] + v * b[4])
                at_x = min(max(x + 1 + unit * dx, 0.0), width + 1.0)
                at_y = min(max(y + 1 + unit * dy, 0.0), height + 1.0)
                left, top = int(at_x), int(at_y)
                across, below = at_x - left, at_y - top
                upper = (1 - across) * framed[top, left] + across * framed[top, left + 1]
                lower = (1 - across) * framed[top + 1, left] + across * framed[top + 1, left + 1]
                out[i, y, x] = paper + (1 - below) * upper + below * lower
