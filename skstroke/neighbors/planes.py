"""Build the tangent planes of images, from their gradients or from their classmates."""

from functools import lru_cache

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter1d

from skstroke.neighbors._kernels import N_TRANSFORMATIONS, fill_transformations, orthonormalize
from skstroke.neighbors._search import SPARE_CANDIDATES, nearest

_LARGEST = 1e12  # Sums of such values' squares still fit in single precision.
_NEIGHBORS_PER_TANGENT = 3
_BLUR, _MEAN, _SLOPE = range(3)


def centre_and_scale(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the mean row, and the mean absolute deviation from it (1 if there is none)."""
    mean = rows.mean(axis=0, dtype=np.float64)
    return mean, float(np.abs(rows - mean).mean()) or 1.0


def standardize(rows: np.ndarray, mean: np.ndarray, scale: float) -> np.ndarray:
    """Bring rows near the origin and to unit size, where single precision is enough."""
    with np.errstate(over="ignore"):
        rows = rows - mean
        rows /= scale
    if not -_LARGEST < rows.min() <= rows.max() < _LARGEST:
        raise ValueError("X has values far beyond those that it is compared with: check its units.")
    return rows


@lru_cache(maxsize=8)
def _filters(n_pixels: int, sigma: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return as matrices a Gaussian blur, and that followed by each factor of Sobel's filter."""
    blur = np.eye(n_pixels)
    if sigma > 0.1:
        blur = gaussian_filter1d(blur, sigma, axis=0, mode="nearest")
    mean, slope = (correlate1d(blur, taps, 0, mode="nearest") for taps in ([1, 2, 1], [-1, 0, 1]))
    return blur, mean, slope


def _filter(images: np.ndarray, smoothing: float, down: int, across: int) -> np.ndarray:
    height, width = images.shape[-2:]
    sigma = smoothing * max(height, width)
    return _filters(height, sigma)[down] @ images @ _filters(width, sigma)[across].T


def smooth(images: np.ndarray, smoothing: float) -> np.ndarray:
    """Blur images with a deviation of `smoothing` times their longer side."""
    return _filter(images, smoothing, _BLUR, _BLUR)


def image_planes(
    images: np.ndarray, mean: np.ndarray, scale: float, smoothing: float, with_tangents: bool
) -> np.ndarray:
    """Return the smoothed, standardised images, with the raw tangents of seven transformations."""
    points = smooth(standardize(images, mean.reshape(images.shape[1:]), scale), smoothing)
    planes = np.empty((len(images), 1 + N_TRANSFORMATIONS * with_tangents, mean.size))
    planes[:, 0] = points.reshape(len(images), -1)
    if with_tangents:
        images = np.subtract(images, images[:, :1, :1], dtype=np.float64) / scale
        dx = _filter(images, smoothing, _MEAN, _SLOPE)
        dy = _filter(images, smoothing, _SLOPE, _MEAN)
        fill_transformations(planes, dx, dy)
    return planes


def local_planes(centres: np.ndarray, members: np.ndarray, n_tangents: int) -> np.ndarray:
    """Return planes through `centres` along the principal directions of the nearest `members`."""
    n_near = _NEIGHBORS_PER_TANGENT * n_tangents
    queries, references = (rows[:, None].astype(np.float32) for rows in (centres, members))
    gaps = members[nearest(queries, references, n_near, n_near + SPARE_CANDIDATES)[1]]
    gaps -= centres[:, None]
    weights = np.linalg.eigh(gaps @ gaps.mT).eigenvectors.mT[:, ::-1][:, :n_tangents]
    planes = np.zeros((len(centres), 1 + n_tangents, centres.shape[1]))
    planes[:, 0], planes[:, 1 : 1 + weights.shape[1]] = centres, weights @ gaps
    return planes


def finish(planes: np.ndarray) -> np.ndarray:
    """Return planes as the search takes them: orthonormal and in single precision."""
    # Keep the tangents under half the dimensions. Otherwise any two planes could span the whole
    # space and intersect, which would make every distance zero.
    planes = np.ascontiguousarray(planes[:, : 1 + (planes.shape[2] - 1) // 2])
    orthonormalize(planes)
    return planes.astype(np.float32)
