"""Any number of labelled samples, from data that no default was tuned on.

The classes take turns, so that a few samples hold them all. Once the real samples run out,
distorted copies follow: exact ones would flatter a classifier.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import data_path
from skstroke import Ink
from skstroke.features import HBF49
from skstroke.image import ImageAugmenter
from skstroke.io import read_images, read_ink
from skstroke.preprocessing import InkAugmenter

Samples = Callable[[int], tuple[Any, np.ndarray]]

N_TRAIN = 2_000


class Kind(NamedTuple):
    take: Samples
    n_classes: int

    def training_set(self) -> tuple[Any, np.ndarray]:
        """Return samples that no input of up to 1,000 holds."""
        X, y = self.take(1_000 + N_TRAIN)
        return X[1_000:], y[1_000:]


def _in_turns(X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
    labels = pd.Series(y).sample(frac=1, random_state=0)
    order = labels.groupby(labels).cumcount().sort_values(kind="stable").index.to_numpy(copy=True)
    # After the rarest class has run out, turns would leave only the commonest for the end.
    np.random.default_rng(0).shuffle(order[1_000:])
    return X[order], y[order].astype(str)


def _extended(real: tuple[Any, np.ndarray], augmenter: type, size: int) -> tuple[Any, np.ndarray]:
    X, y = real
    if size <= len(y):
        return X[:size], y[:size]
    n_real = len(y)
    X, y = augmenter(n_copies=size // n_real, random_state=0).fit_resample(X, y)
    copies = n_real + np.random.default_rng(0).permutation(len(y) - n_real)
    chosen = np.r_[:n_real, copies[: size - n_real]]
    return X[chosen], y[chosen]


@cache
def _real_ink() -> tuple[Ink, np.ndarray]:
    parts = [read_ink(data_path(name)) for name in ("quickdraw.zip", "unipen-1a.zip")]
    labels = np.concatenate([part.target for part in parts])
    return _in_turns(Ink.concatenate(part.data for part in parts), labels)


@cache
def _real_images() -> tuple[np.ndarray, np.ndarray]:
    digits = read_images(data_path("mnist"))
    return _in_turns(digits.data, digits.target)


@cache
def ink(size: int) -> tuple[Ink, np.ndarray]:
    """Return QuickDraw sketches and UNIPEN digits, of 30 classes."""
    return _extended(_real_ink(), InkAugmenter, size)


@cache
def images(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return MNIST digits."""
    X, y = _extended(_real_images(), ImageAugmenter, size)
    return X.astype(np.float32, copy=False), y


@cache
def table(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the standardised HBF49 features of `ink`."""
    X, y = ink(size)
    return _scaler().transform(HBF49().transform(X)).clip(-4, 4), y


@cache
def _scaler() -> StandardScaler:
    return StandardScaler().fit(HBF49().transform(_real_ink()[0]))


INK, IMAGES, TABLE = Kind(ink, 30), Kind(images, 10), Kind(table, 30)
