"""Kernels that measure images. Each fills one zeroed row of `out` for each image."""

import math

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.paper import is_flat, value_range


@jit(vectorize=True)
def sum_blocks(images: np.ndarray, out: np.ndarray, block_size: int) -> None:
    """Add up the pixels of each block, row by row."""
    n_images, height, width = images.shape
    n_across = (width + block_size - 1) // block_size
    columns = np.zeros(width)
    for i in range(n_images):
        for row, top in enumerate(range(0, height, block_size)):
            for y in range(top, min(top + block_size, height)):
                for x in range(width):
                    columns[x] += images[i, y, x]
            for column, left in enumerate(range(0, width, block_size)):
                for x in range(left, min(left + block_size, width)):
                    out[i, row * n_across + column] += columns[x]
                    columns[x] = 0.0


@jit
def _morph(source: np.ndarray, target: np.ndarray, a: int, b: int, erode: bool) -> int:
    """Erode or dilate a flat, framed bitmap by the offsets 0, ±a and ±b; return its new area."""
    far = max(a, b)
    here, inner = source[far:], target[far:]
    p, q, r, s = source[far - a :], source[far + a :], source[far - b :], source[far + b :]
    area = 0
    for j in range(len(source) - 2 * far):
        if erode:
            inner[j] = here[j] & p[j] & q[j] & r[j] & s[j]
        else:
            inner[j] = here[j] | p[j] | q[j] | r[j] | s[j]
        area += inner[j]
    return area


@jit
def pattern_spectra(images: np.ndarray, out: np.ndarray, elements: np.ndarray) -> None:
    """Measure the share of the ink that each larger opening removes.

    An element is two steps (dy, dx), taken both ways. An opening lies within the image's ink, so
    a frame of one pixel keeps the rows apart.
    """
    n_images, height, width = images.shape
    n_sizes, stride = out.shape[1] // len(elements), width + 2
    for i in range(n_images):
        low, high = value_range(images[i])
        for e in range(len(elements)):
            a = elements[e, 0, 0] * stride + elements[e, 0, 1]
            b = elements[e, 1, 0] * stride + elements[e, 1, 1]
            planes = np.zeros((4, (height + 2) * stride), np.uint8)  # Two to erode, two to dilate.
            whole = 0
            for y in range(height):
                line = planes[0, (y + 1) * stride + 1 :]
                for x in range(width):
                    line[x] = images[i, y, x] > (low + high) / 2
                    whole += line[x]
            area = whole
            for k in range(n_sizes):
                if area == 0:
                    break
                source = planes[(k + 1) % 2]
                opened = _morph(planes[k % 2], source, a, b, True)
                for step in range(k + 1 if opened else 0):
                    opened = _morph(source, planes[2 + step % 2], a, b, False)
                    source = planes[2 + step % 2]
                out[i, e * n_sizes + k] = (area - opened) / whole
                area = opened


@jit(vectorize=True)
def gradient_maps(
    images: np.ndarray, out: np.ndarray, pool_y: np.ndarray, pool_x: np.ndarray
) -> None:
    """Split Sobel gradients among directions, pool them, and take roots of their shares."""
    n_images, height, width = images.shape
    n_cells = len(pool_y)
    n_directions = out.shape[1] // n_cells**2
    angle = 2 * math.pi / n_directions
    cosines, sines = np.empty(n_directions + 2), np.empty(n_directions + 2)
    for d in range(n_directions + 2):
        cosines[d], sines[d] = math.cos((d - 1) * angle), math.sin((d - 1) * angle)
    framed = np.zeros((height + 2, width + 2))
    dx, dy, parts = np.empty(width), np.empty(width), np.empty(n_directions * width)
    for i in range(n_images):
        paper, peak = value_range(images[i])
        if is_flat(paper, peak):
            continue
        for y in range(height):
            for x in range(width):
                framed[y + 1, x + 1] = images[i, y, x] - paper
        bands = np.zeros((n_cells, n_directions * width))
        for y in range(height):
            up, here, down = framed[y], framed[y + 1], framed[y + 2]
            for x in range(width):
                falling, rising = down[x + 2] - up[x], up[x + 2] - down[x]
                dx[x] = falling + rising + 2 * (here[x + 2] - here[x])
                dy[x] = falling - rising + 2 * (down[x + 1] - up[x + 1])
            for d in range(n_directions):
                # By the parallelogram rule, a direction's part is the lesser of the gradient's
                # cross products with its two neighbours: no arctangent is needed.
                part = parts[d * width :]
                cos_a, sin_a, cos_b, sin_b = cosines[d], sines[d], cosines[d + 2], sines[d + 2]
                for x in range(width):
                    after, before = cos_a * dy[x] - sin_a * dx[x], sin_b * dx[x] - cos_b * dy[x]
                    lesser = after if after < before else before
                    part[x] = lesser if lesser > 0 else 0.0
            for row in range(n_cells):
                weight = pool_y[row, y]
                for j in range(len(parts)):
                    bands[row, j] += weight * parts[j]
        total = 0.0
        for d in range(n_directions):
            for row in range(n_cells):
                band = bands[row, d * width :]
                for column in range(n_cells):
                    value = 0.0
                    for x in range(width):
                        value += pool_x[column, x] * band[x]
                    out[i, (d * n_cells + row) * n_cells + column] = value
                    total += value
        if total > 0:
            for j in range(out.shape[1]):
                out[i, j] = math.sqrt(out[i, j] / total)
