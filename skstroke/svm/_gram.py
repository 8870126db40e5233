"""The whole kernel matrix, for samples so few that looking values up beats computing them again."""

from typing import NamedTuple

import numpy as np

from skstroke._jit import jit
from skstroke._threads import map_threads
from skstroke.svm._kernel import (
    LARGEST_SINGLE_SIZE,
    SINGLE,
    Lifted,
    aligned_empty,
    gather,
    gather_centers,
    kernel_values,
    padded,
)

SMALL_BLOCK = 384
_TILE = 128
_THREAD_WORK = 50_000_000  # In multiplications.


class LastBlock(NamedTuple):
    """The last small block that was looked up: the tasks of one-vs-all all want the same."""

    rows: np.ndarray  # Ended by -1.
    values: np.ndarray


def no_block() -> LastBlock:
    """Return room for one thread's last block."""
    return LastBlock(np.full(SMALL_BLOCK + 1, -1), np.empty(SMALL_BLOCK**2, np.float32))


def gram_pays(n_samples: int, n_tasks: int, memory: int) -> bool:
    """Tell whether the matrix fits, and enough tasks would use it."""
    return 4 * n_samples**2 <= memory and n_samples <= 150 * n_tasks**1.7


def with_gram(lifted: Lifted, n_jobs: int | None) -> Lifted:
    """Add the matrix in single precision, as libsvm caches it, unless that would overflow."""
    if lifted.sizes.max() > LARGEST_SINGLE_SIZE:
        return lifted
    size, depth = lifted.points.shape
    gram, rows = np.empty((size, size), np.float32), np.arange(size)
    tiles = gather_centers(lifted.points, rows, _TILE, SINGLE)
    map_threads(
        lambda at: _fill_strip(gram, tiles, lifted, rows[at : at + _TILE]),
        range(0, size, _TILE)[::-1],
        n_jobs if size * size * (depth + 30) > _THREAD_WORK else 1,
    )
    return lifted._replace(gram=gram)


@jit
def _fill_strip(gram: np.ndarray, tiles: np.ndarray, lifted: Lifted, rows: np.ndarray) -> None:
    """Fill consecutive `rows` up to the diagonal, and their mirror image."""
    points, buffer = gather(lifted.points, rows, gram[0]), aligned_empty(_TILE * _TILE, gram[0])
    first = rows[0]
    for start in range(0, first + 1, _TILE):
        values = kernel_values(tiles[start // _TILE], points, lifted.degree, buffer)
        height = min(_TILE, len(gram) - start)
        for k in range(height):
            for i in range(len(rows)):
                gram[start + k, np.uint64(first + i)] = values[k, i]
        for i in range(len(rows)):  # Within the diagonal tile, too, which is then symmetric.
            for k in range(height if start < first else i):
                gram[first + i, np.uint64(start + k)] = values[k, i]


@jit
def look_up_block(
    gram: np.ndarray, rows: np.ndarray, buffer: np.ndarray, last: LastBlock
) -> np.ndarray:
    """Return some rows and the same columns, padded with zeros to whole vectors."""
    size, is_small = padded(len(rows)), len(rows) <= SMALL_BLOCK
    block = (last.values if is_small else buffer)[: size**2].reshape(size, size)
    if is_small:
        is_same = last.rows[len(rows)] < 0
        last.rows[len(rows)] = -1
        for i in range(len(rows)):
            is_same &= last.rows[i] == rows[i]
            last.rows[i] = rows[i]
        if is_same:
            return block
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
