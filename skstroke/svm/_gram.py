"""The whole kernel matrix, for samples so few that looking values up beats computing them again."""

import numpy as np

from skstroke._jit import jit
from skstroke._threads import map_threads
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
_TILE = 128
_THREAD_WORK = 50_000_000  # In multiplications.


def gram_pays(n_samples: int, n_tasks: int, memory: int) -> bool:
    """Tell whether the matrix fits, and enough tasks would use it."""
    return 4 * n_samples**2 <= memory and n_samples <= 150 * n_tasks**1.7


def with_gram(lifted: Lifted, n_jobs: int | None) -> Lifted:
    """Add the matrix in single precision, as libsvm caches it, unless that would overflow."""
    if lifted.sizes.max() > LARGEST_SINGLE_SIZE:
        return lifted
    size, depth = lifted.points.shape
    area = padded(size) ** 2
    # Unlike numba, NumPy asks for huge pages, which are quicker to fill.
    memory = aligned_empty(area, SINGLE) if size <= SMALL_GRAM else np.empty(area, np.float32)
    gram = _padded_block(size, memory)
    tiles = gather_centers(lifted.points, np.arange(size), _TILE, SINGLE)
    map_threads(
        lambda at: _fill_strip(gram, tiles, lifted, np.arange(at, min(at + _TILE, size)), at),
        range(0, size, _TILE)[::-1],
        n_jobs if size * size * (depth + 30) > _THREAD_WORK else 1,
    )
    return lifted._replace(gram=gram)


@jit
def _fill_strip(
    matrix: np.ndarray, tiles: np.ndarray, lifted: Lifted, rows: np.ndarray, first: int
) -> None:
    """Fill the lines of some `rows`, from line `first` on, up to the diagonal and mirrored."""
    points, buffer = gather(lifted.points, rows, matrix[0]), aligned_empty(_TILE**2, matrix[0])
    for start in range(0, first + 1, _TILE):
        values = kernel_values(tiles[start // _TILE], points, lifted.degree, buffer)
        height = _TILE if start < first else len(rows)
        for k in range(height):
            source, target = values[k], matrix[start + k, first:]
            for i in range(len(rows)):
                target[i] = source[i]
        for low in range(0, height, LANES):  # A cache line of each target at a time.
            # Within the diagonal tile, too, which is then symmetric.
            for i in range(0 if start < first else low, len(rows)):
                for k in range(low, min(low + LANES, height if start < first else i)):
                    matrix[np.uint64(first + i), np.uint64(start + k)] = values[np.uint64(k), i]


@jit
def _padded_block(size: int, buffer: np.ndarray) -> np.ndarray:
    """Return room for a square matrix, with a border of zeros that completes its vectors."""
    block = buffer[: padded(size) ** 2].reshape(padded(size), padded(size))
    for i in range(size, len(block)):
        for k in range(len(block)):
            block[i, k] = block[k, i] = 0
    return block


@jit
def symmetric_block(lifted: Lifted, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """Compute half of the matrix of some rows, padded, and mirror it."""
    block = _padded_block(len(rows), buffer)
    tiles = gather_centers(lifted.points, rows, np.int64(_TILE), buffer)
    for first in range(0, len(rows), _TILE):
        _fill_strip(block, tiles, lifted, rows[first : first + _TILE], first)
    return block


@jit
def look_up_block(gram: np.ndarray, rows: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """Return some rows and the same columns, padded."""
    block = _padded_block(len(rows), buffer)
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
    picked, weights = np.zeros(4, np.uint64), np.zeros(4, np.float32)
    for first in range(0, len(centers), 4):
        for k in range(4):
            is_real = first + k < len(centers)
            picked[k] = centers[first + k * is_real]
            weights[k] = coefs[first + k] if is_real else 0
        a, b, c, d = picked[0], picked[1], picked[2], picked[3]
        coef_a, coef_b, coef_c, coef_d = weights[0], weights[1], weights[2], weights[3]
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
