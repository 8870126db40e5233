"""Slow, obvious twins of the image kernels, and pictures to try them on."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

ELEMENTS = {
    "vertical": [[0, 1, 0], [0, 1, 0], [0, 1, 0]],
    "horizontal": [[0, 0, 0], [1, 1, 1], [0, 0, 0]],
    "falling": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "rising": [[0, 0, 1], [0, 1, 0], [1, 0, 0]],
    "cross": [[0, 1, 0], [1, 1, 1], [0, 1, 0]],
}


def zoning(image, size):
    tops, lefts = (range(0, side, size) for side in image.shape)
    return [image[y : y + size, x : x + size].sum() for y in tops for x in lefts]


def pattern_spectrum(image, element, n_sizes):
    ink = image > (image.min() + image.max()) / 2
    opened = [ndimage.binary_opening(ink, ELEMENTS[element], k) for k in range(1, n_sizes + 1)]
    return -np.diff([bitmap.sum() for bitmap in (ink, *opened)]) / ink.sum()


def gradient_maps(image, n_directions, n_cells):
    dy, dx = (ndimage.sobel(image - image.min(), axis, mode="constant") for axis in (0, 1))
    step = 2 * np.pi / n_directions
    maps = np.zeros((n_directions, n_cells, n_cells))
    for y, x in np.ndindex(image.shape):
        before = int(np.arctan2(dy[y, x], dx[y, x]) // step)
        angles = step * np.array([before, before + 1])
        parts = np.linalg.solve([np.cos(angles), np.sin(angles)], [dx[y, x], dy[y, x]])
        place = (np.array([y, x]) + 0.5) / image.shape * n_cells
        squared = ((np.stack(np.indices(maps.shape[1:]), -1) + 0.5 - place) ** 2).sum(axis=-1)
        for direction, part in enumerate(parts, before):
            maps[direction % n_directions] += abs(part) * np.exp(-squared * np.pi**2 / 4)
    return np.sqrt(maps / maps.sum()).ravel()


def warp(image, field, growth):
    unit = max(image.shape) / 2
    dy, dx = (ndimage.correlate1d(image, [-0.5, 0, 0.5], axis, mode="nearest") for axis in (0, 1))
    grown = np.clip(image + unit * growth * np.hypot(dx, dy), image.min(), image.max())
    y, x = np.indices(image.shape)
    u, v = (x - x.mean()) / unit, (y - y.mean()) / unit
    across, down = unit * np.tensordot(field, [u**0, u, v, u * u, u * v, v * v], 1)
    at = [y + down, x + across]
    return ndimage.map_coordinates(grown, at, order=1, mode="grid-constant", cval=image.min())


def blur(image, width):
    """Average over a square of any width, by cutting each pixel into a thousand."""
    for axis in 0, 1:
        fine = ndimage.uniform_filter1d(
            image.repeat(1000, axis), round(1000 * width), axis, mode="constant"
        )
        image = fine.take(np.arange(500, fine.shape[axis], 1000), axis)
    return image


def draw(strokes, side, pen, slant=0.0):
    """Draw lines within the unit square, with a margin of a quarter and soft edges."""
    y, x = (np.indices((side * 3 // 2,) * 2) + 0.5) / side - 0.25
    points = np.stack([x - slant * (y - 0.5), y], axis=-1)
    distance = np.full(x.shape, np.inf)
    for stroke in np.array(strokes, float):
        for a, b in pairwise(stroke):
            along = np.clip((points - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)
            gaps = points - a - along[..., None] * (b - a)
            distance = np.minimum(distance, np.linalg.norm(gaps, axis=-1))
    return np.clip(0.5 + side * (pen / 2 - distance), 0, 1)


def scan(image, rng):
    """Put ink on a large sheet of grey, unevenly lit, noisy and dusty paper."""
    sheet = np.pad(image, rng.integers(20, 70, (2, 2)))
    sheet[3:5, 4:6] = sheet[-6, -9] = 1
    light = np.linspace(-10, 10, sheet.shape[1])
    return (200 + light - 130 * sheet + rng.normal(0, 4, sheet.shape)).astype(np.uint8)


def blots(mask):
    """Return the labels, and each blot's box, area and perimeter."""
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    rows = []
    for label, (ys, xs) in enumerate(ndimage.find_objects(labels), 1):
        own = np.pad(labels == label, 1)
        perimeter = np.diff(own, axis=0).sum() + np.diff(own, axis=1).sum()
        rows.append([ys.start, ys.stop, xs.start, xs.stop, own.sum(), perimeter])
    return labels, np.reshape(rows, (-1, 6))


def band(shape, start, stop, top, thickness, slope):
    """Draw the level line that `find_lines` describes by these numbers."""
    y, x = np.indices(shape)
    below = y - np.round(top + slope * x)
    return (start <= x) & (x < stop) & (below >= 0) & (below < thickness)


def without_band(ink, top, bottom, start):
    """Erase rows `top` to `bottom` and one more each side, and mend the strokes through them."""
    out, before, after = ink.copy(), top - 2, bottom + 2
    for y, x in np.ndindex(ink.shape):
        if before < y < after:
            ends = [
                (x - int(lean * (y - before)), x + int(lean * (after - y)))
                for lean in (-1, -0.5, 0, 0.5, 1)
            ]
            inside = [pair for pair in ends if 0 <= min(pair) <= max(pair) < ink.shape[1]]
            crossing = [min(ink[before, a], ink[after, b]) for a, b in inside]
            sides = [ink[side, x] for side in (top - 1, bottom + 1) if abs(side - y) <= 2]
            out[y, x] = min(ink[y, x], max(crossing + [side for side in sides if side > start]))
    return out
