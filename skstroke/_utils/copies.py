"""How many copies of each sample an augmenter makes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd


def count_copies(
    y: Any, target_sizes: Callable[[np.ndarray], np.ndarray], class_counts: Mapping[Any, int] | None
) -> np.ndarray:
    """Return how often to copy each sample, so that classes grow to `target_sizes(sizes)`.

    If the samples are only a part of their classes, `class_counts` has the full size of every
    class, and the samples get their share of the copies.
    """
    labels, classes = pd.factorize(np.asarray(y), use_na_sentinel=False)
    if class_counts is None:
        sizes, places = np.bincount(labels), labels
    else:
        sizes = np.array(list(class_counts.values()))
        places = pd.Index(list(class_counts)).get_indexer(classes)[labels]
        if (places < 0).any():
            raise ValueError("class_counts must give the size of every class in y.")
    rates = (target_sizes(sizes) / sizes - 1)[places]
    # Rounding the running total spreads a fractional rate evenly: 0.5 gives 1, 0, 1, 0, ...
    ranks = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return (np.floor((ranks + 1) * rates + 0.5) - np.floor(ranks * rates + 0.5)).astype(np.intp)
