"""Distances between many planes, and the search for the nearest, by matrix products."""

import numpy as np

from skstroke._utils.jit import frozen
from skstroke.neighbors._kernels import between_planes, finish_one_sided, keep_nearest

PLANES_PER_CHUNK = 64
SPARE_CANDIDATES = 4  # For near-ties that single precision puts in the wrong order.
_TILE_SIZE = 2**19  # Products at a time: few enough to stay in cache.


def to_points(planes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the squared distances from planes to points. Those near zero are imprecise."""
    n_planes, n_rows, n_features = planes.shape
    products = (planes.reshape(-1, n_features) @ points.T).reshape(n_planes, n_rows, -1)
    out = np.tile(np.vecdot(points, points), (n_planes, 1))
    finish_one_sided(products, np.ascontiguousarray(np.vecdot(planes, planes[:, :1])), out)
    return out


def one_sided(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return squared distances by the tangents of `first`, or of `second` if it has none."""
    if first.shape[1] == 1 < second.shape[1]:
        return np.ascontiguousarray(to_points(second, first[:, 0]).T)
    return to_points(first, second[:, 0])


def tiles(first: np.ndarray, second: np.ndarray) -> list[slice]:
    """Split `second` into parts of a good size for `one_sided`."""
    size = 1 + _TILE_SIZE // (max(len(first), 8) * max(first.shape[1], second.shape[1]))
    return [slice(start, start + size) for start in range(0, len(second), size)]


def exact(first: np.ndarray, second: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Return the squared distances from each plane of `first` to its partners in `second`."""
    out = np.empty(partners.shape)
    between_planes(
        frozen(first, np.float32), frozen(second, np.float32), frozen(partners, np.intp), out
    )
    return out


def nearest(
    queries: np.ndarray, references: np.ndarray, n_neighbors: int, n_candidates: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances to each query's nearest references, and their indices.

    Single-precision products shortlist the candidates. Measuring these pair by pair then makes
    the result precise, two-sided if both have tangents, and independent of the batch.
    """
    least = np.full((len(queries), min(n_candidates, len(references))), np.inf)
    where = np.zeros(least.shape, np.intp)
    for tile in tiles(queries, references):
        keep_nearest(one_sided(queries, references[tile]), tile.start, least, where)
    where.sort()  # Ties go to the earlier reference.
    distances = exact(queries, references, where)
    order = np.argsort(distances, kind="stable")[:, :n_neighbors]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(where, order, 1)
