"""The kernel cache: the whole kernel (Gram) matrix, where it is small enough to repay its cost."""

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.threads import map_threads
from skstroke.svm._solver.kernel import (
    LANES,
    LARGEST_SINGLE_NORM,
    SINGLE,
    KernelData,
    aligned_empty,
    padded,
)
from skstroke.svm._solver.panels import gather, kernel_values

SMALL_GRAM = 1536  # Up to this many rows, SMO may run on the matrix itself, with no block copied.
_TILE_WIDTH = 128
_THREADS_FROM = 50_000_000  # Multiplications. Below that, starting threads does not pay.


def gram_pays(n_samples: int, n_tasks: int, memory: int) -> bool:
    """Tell whether the matrix fits in `memory` bytes, and enough tasks would use it."""
    # The matrix costs the same however many tasks read it. The curve is fitted to timings.
    return 4 * n_samples**2 <= memory and n_samples <= 150 * n_tasks**1.7


def with_gram(data: KernelData, n_jobs: int | None) -> KernelData:
    """Add the matrix in single precision, as libsvm caches it, unless that would overflow.

    It is padded with zeros to a multiple of `LANES`.
    """
    if data.norms.max() > LARGEST_SINGLE_NORM:
        return data
    size, depth = data.points.shape
    # Allocated by NumPy, which unlike numba asks for huge pages: they are quicker to fill.
    gram = np.empty((padded(size), padded(size)), np.float32)
    rows, width = np.arange(size), _TILE_WIDTH
    gram[size:] = gram[:, size:] = 0
    panels = gather(data.points, rows, SINGLE)
    map_threads(
        lambda at: _fill_strip(gram, panels, data.degree, rows[at : at + width]),
        range(0, size, width)[::-1],  # The longest strips first, so that threads end together.
        n_jobs if size * size * (depth + 30) > _THREADS_FROM else 1,
    )
    return data._replace(gram=gram)


@jit
def _fill_strip(gram: np.ndarray, panels: np.ndarray, degree: int, rows: np.ndarray) -> None:
    """Fill consecutive `rows` up to the diagonal, and their mirror image."""
    first, width = rows[0], _TILE_WIDTH
    points = panels[first // LANES : (first + width) // LANES]
    buffer = aligned_empty(width**2, gram[0])
    for start in range(0, first + 1, width):
        centers = panels[start // LANES : (start + width) // LANES]
        values = kernel_values(centers, points, padded(len(rows)), degree, buffer)
        height = width if start < first else len(rows)
        for k in range(height):
            source, target = values[k], gram[start + k, first:]
            for i in range(len(rows)):
                target[i] = source[i]
        # Mirror the tile, by cache lines. A tile on the diagonal is mirrored onto itself, since
        # rounding may have made its two halves differ.
        for low in range(0, height, LANES):
            for i in range(0 if start < first else low, len(rows)):
                for k in range(low, min(low + LANES, height if start < first else i)):
                    gram[np.uint64(first + i), np.uint64(start + k)] = values[np.uint64(k), i]


@jit
def look_up_block(gram: np.ndarray, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """Return `gram[rows][:, rows]` in `buffer`, padded with zeros to a multiple of `LANES`."""
    size = padded(len(rows))
    block = buffer[: size**2].reshape(size, size)
    for i in range(len(rows), size):
        for k in range(size):
            block[i, k] = block[k, i] = 0
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for k in range(i + 1):  # Most of these reads miss the cache, so symmetry halves the time.
            block[i, k] = block[k, i] = gram[row, np.uint64(rows[k])]
    return block


@jit
def subtract_looked_up(
    gram: np.ndarray, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> None:
    """Subtract `coefs @ gram[centers][:, rows]` from `totals`."""
    if 5 * len(rows) < len(gram):
        for k in range(len(centers)):
            center, coef = np.uint64(centers[k]), coefs[k]
            for i in range(len(rows)):
                totals[i] -= coef * gram[center, np.uint64(rows[i])]
        return
    # Whole rows are read several times as fast as scattered entries, so sum them, four at a time.
    sums = np.zeros(len(gram))
    last = len(centers) - 1
    for k in range(0, len(centers), 4):  # The last four is filled up with zero coefficients.
        a, b = np.uint64(centers[k]), np.uint64(centers[min(k + 1, last)])
        c, d = np.uint64(centers[min(k + 2, last)]), np.uint64(centers[min(k + 3, last)])
        coef_a, coef_b = np.float32(coefs[k]), np.float32(coefs[k + 1] if k + 1 <= last else 0)
        coef_c = np.float32(coefs[k + 2] if k + 2 <= last else 0)
        coef_d = np.float32(coefs[k + 3] if k + 3 <= last else 0)
        for i in range(len(gram)):
            sums[i] += (coef_a * gram[a, i] + coef_b * gram[b, i]) + (
                coef_c * gram[c, i] + coef_d * gram[d, i]
            )
    for i in range(len(rows)):
        totals[i] -= sums[np.uint64(rows[i])]


@jit
def negated_sums(
    gram: np.ndarray, offsets: np.ndarray, centers: np.ndarray, coefs: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return `-coefs @ gram[centers][:, rows]` for each task of `SparseCoefs` arrays."""
    sums = np.zeros((len(offsets) - 1, len(rows)))
    for task in range(len(sums)):
        entries = slice(offsets[task], offsets[task + 1])
        subtract_looked_up(gram, centers[entries], coefs[entries], rows, sums[task])
    return sums
