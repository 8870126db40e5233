"""The genetic operators, on populations that have a row of bits for each chromosome."""

import numpy as np


def breed(
    ranked: np.ndarray, crossover_rate: float, mutation_rate: float, rng: np.random.RandomState
) -> np.ndarray:
    """Return the generation after `ranked`, which is sorted fittest first.

    The fittest lives on unchanged. The others are children of the winners of tournaments of two.
    """
    size, length = ranked.shape
    n_couples = size // 2
    first = rng.randint(size, size=(2, n_couples))
    rival = (first + rng.randint(1, size, size=first.shape)) % size
    parents = ranked[np.minimum(first, rival)]

    start, stop = np.sort(rng.randint(length + 1, size=(2, n_couples, 1)), axis=0)
    is_crossed = rng.random((n_couples, 1)) < crossover_rate
    swapped = is_crossed & (start <= np.arange(length)) & (np.arange(length) < stop)
    children = np.where(swapped, parents[::-1], parents).reshape(-1, length)[: size - 1]

    children ^= rng.random(children.shape) < mutation_rate
    return np.vstack([ranked[0], children])
