"""Kernels of the tangent distance.

A *plane* is an array of shape (1 + k, n_features): a point, then k tangents that are orthonormal
or zero. With k = 0 it is a bare point, so the Euclidean distance is a special case throughout.
"""

import math

import numpy as np

from skstroke._utils.jit import jit

N_TRANSFORMATIONS = 7
_NEGLIGIBLE = 1e-5  # The squared sine below which a direction counts as already spanned.
_ROUNDING = 1e-20  # The squared length of a tangent that is only noise, for pixels of order 1.


@jit(vectorize=True, inline=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Return the dot product, in double precision."""
    total = 0.0
    for j in range(len(a)):
        total += np.float64(a[j]) * np.float64(b[j])
    return total


@jit(vectorize=True)
def fill_transformations(planes: np.ndarray, dx: np.ndarray, dy: np.ndarray) -> None:
    """Write each image's seven tangents, from its gradients, after the point of its plane."""
    n_images, height, width = dx.shape
    for i in range(n_images):
        for row in range(height):
            y = row - (height - 1) / 2
            for column in range(width):
                x, at = column - (width - 1) / 2, row * width + column
                across, down = dx[i, row, column], dy[i, row, column]
                planes[i, 1, at] = across
                planes[i, 2, at] = down
                planes[i, 3, at] = y * across - x * down
                planes[i, 4, at] = x * across + y * down
                planes[i, 5, at] = x * across - y * down
                planes[i, 6, at] = y * across + x * down
                # Thickness is the gradient's length, where Simard et al. take its square: a thicker
                # pen moves faint and sharp edges by the same distance.
                planes[i, 7, at] = math.sqrt(across * across + down * down)


@jit(vectorize=True)
def orthonormalize(planes: np.ndarray) -> None:
    """Make the tangents of each plane orthonormal, and zero those that add no direction."""
    for i in range(len(planes)):
        for k in range(1, planes.shape[1]):
            tangent = planes[i, k]
            before = dot(tangent, tangent)
            for earlier in range(1, k):
                along = dot(tangent, planes[i, earlier])
                for j in range(len(tangent)):
                    tangent[j] -= along * planes[i, earlier, j]
            after = dot(tangent, tangent)
            factor = 1 / math.sqrt(after) if after > _NEGLIGIBLE * before + _ROUNDING else 0.0
            for j in range(len(tangent)):
                tangent[j] *= factor


@jit(vectorize=True)
def finish_one_sided(products: np.ndarray, own: np.ndarray, out: np.ndarray) -> None:
    """Turn `out[i, j]` from point j's squared length into its squared distance to plane i.

    `products[i, k, j]` is row k of plane i times point j, and `own[i, k]` is that row times the
    plane's own point.
    """
    n_planes, n_rows, n_points = products.shape
    for i in range(n_planes):
        start = own[i, 0]
        for j in range(n_points):
            out[i, j] += start - products[i, 0, j] - products[i, 0, j]
        for k in range(1, n_rows):
            start = own[i, k]
            for j in range(n_points):
                along = products[i, k, j] - start
                out[i, j] -= along * along


@jit
def keep_nearest(distances: np.ndarray, offset: int, least: np.ndarray, where: np.ndarray) -> None:
    """Merge each row of `distances`, whose columns count from `offset`, into a sorted shortlist."""
    last = least.shape[1] - 1
    for i in range(len(distances)):
        bound = least[i, last]
        for j in range(distances.shape[1]):
            value = distances[i, j]
            if value < bound:
                at = last
                while at > 0 and least[i, at - 1] > value:
                    least[i, at], where[i, at] = least[i, at - 1], where[i, at - 1]
                    at -= 1
                least[i, at], where[i, at] = value, offset + j
                bound = least[i, last]


@jit(vectorize=True)
def between_planes(
    first: np.ndarray, second: np.ndarray, partners: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[i, c]` to the squared distance between `first[i]` and `second[partners[i, c]]`.

    The gap between the points and the second plane's tangents are projected off the first plane.
    Gaussian elimination of the tangents from the Gram matrix of these vectors then leaves the
    squared distance in its last entry.
    """
    n_first, n_second, n_features = first.shape[1] - 1, second.shape[1] - 1, first.shape[2]
    gap = np.empty(n_features)
    cosines = np.empty((n_second, n_first), np.float32)
    cross = np.empty((n_second + 1, n_first))  # The second plane's tangents, then the gap.
    gram = np.empty((n_second + 1, n_second + 1))
    for i in range(len(first)):
        for c in range(partners.shape[1]):
            other = second[partners[i, c]]
            for j in range(n_features):
                gap[j] = np.float64(other[0, j]) - first[i, 0, j]
            if cosines.size:  # This product is most of the work, and single precision suffices.
                np.dot(other[1:], first[i, 1:].T, cosines)
            for p in range(n_second + 1):
                for k in range(n_first):
                    cross[p, k] = cosines[p, k] if p < n_second else dot(gap, first[i, 1 + k])
                for q in range(p + 1):
                    if p < n_second:
                        product = 1.0 * (p == q)
                    else:
                        product = dot(gap, other[1 + q]) if q < p else dot(gap, gap)
                    for k in range(n_first):
                        product -= cross[p, k] * cross[q, k]
                    gram[p, q] = product
            for k in range(n_second):
                if gram[k, k] > _NEGLIGIBLE:
                    for p in range(k + 1, n_second + 1):
                        factor = gram[p, k] / gram[k, k]
                        for q in range(k + 1, p + 1):
                            gram[p, q] -= factor * gram[q, k]
            out[i, c] = 0.0 if gram[n_second, n_second] < 0 else gram[n_second, n_second]
