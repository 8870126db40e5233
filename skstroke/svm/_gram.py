"""The whole kernel matrix, for samples so few that looking values up beats computing them again."""

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.threads import map_threads
from skstroke.svm._kernel import (
    LANES,
    LARGEST_SINGLE_SIZE,
    SINGLE,
    Lifted,
    aligned_empty,
    gather,
    gather_centers,
    kernel_values,
    padded,
)

SMALL_GRAM = 1536  # Up to this many rows, the matrix serves as a block as it is.
_THREAD_WORK = 50_000_000  # In multiplications.


def gram_pays(n_samples: int, n_tasks: int, memory: int) -> bool:
    """Tell whether the matrix fits, and enough tasks would use it."""
    return 4 * n_samples**2 <= memory and n_samples <= 150 * n_tasks**1.7


def with_gram(lifted: Lifted, n_jobs: int | None) -> Lifted:
    """Add the matrix in single precision, as libsvm caches it, unless that would overflow.

    It is padded with zeros to whole vectors.
    """
    if lifted.sizes.max() > LARGEST_SINGLE_SIZE:
        return lifted
    size, depth = lifted.points.shape
    area = padded(size) ** 2
    # Unlike numba, NumPy asks for huge pages, which are quicker to fill.
    memory = aligned_empty(area, SINGLE) if size <= SMALL_GRAM else np.empty(area, np.float32)
    gram, rows = memory.reshape(padded(size), -1), np.arange(size)
    gram[size:] = gram[:, size:] = 0
    # Tiles on the diagonal are computed whole, which tells in a small matrix.
    width = 80 if size <= SMALL_GRAM else 128
    tiles = gather_centers(lifted.points, rows, width, SINGLE)
    map_threads(
        lambda at: _fill_strip(gram, tiles, lifted, rows[at : at + width]),
        range(0, size, width)[::-1],
        n_jobs if size * size * (depth + 30) > _THREAD_WORK else 1,
    )
    return lifted._replace(gram=gram)


@jit
def _fill_strip(gram: np.ndarray, tiles: np.ndarray, lifted: Lifted, rows: np.ndarray) -> None:
    """Fill consecutive `rows` up to the diagonal, and their mirror image."""
    first, width = rows[0], tiles.shape[2]
    points, buffer = gather(lifted.points, rows, gram[0]), aligned_empty(width**2, gram[0])
    for start in range(0, first + 1, width):
        values = kernel_values(tiles[start // width], points, lifted.degree, buffer)
        height = width if start < first else len(rows)
        for k in range(height):
            source, target = values[k], gram[start + k, first:]
            for i in range(len(rows)):
                target[i] = source[i]
        for low in range(0, height, LANES):  # A cache line of each target at a time.
            # Within the diagonal tile, too, which is then symmetric.
            for i in range(0 if start < first else low, len(rows)):
                for k in range(low, min(low + LANES, height if start < first else i)):
                    gram[np.uint64(first + i), np.uint64(start + k)] = values[np.uint64(k), i]


@jit
def look_up_block(gram: np.ndarray, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """Return some rows and the same columns, padded with zeros to whole vectors."""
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
    # Whole rows stream from memory several times as fast as chosen entries.
    sums = np.zeros(len(gram))
    last = len(centers) - 1
    for k in range(0, len(centers), 4):  # Past the end, the last row counts with no weight.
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
    """Return minus each task's kernel sum, over its `centers`, at `rows` of the same matrix."""
    sums = np.zeros((len(offsets) - 1, len(rows)))
    for task in range(len(sums)):
        entries = slice(offsets[task], offsets[task + 1])
        subtract_looked_up(gram, centers[entries], coefs[entries], rows, sums[task])
    return sums
