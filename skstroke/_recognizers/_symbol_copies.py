"""The training rows of a symbol recogniser: copies of the ink, and of its hints at size."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skstroke._ink import Ink
from skstroke.features.hints import HintedInk
from skstroke.preprocessing import InkAugmenter, Resampler

# How far a copy's pace and context stray from its source's. Equal ones would give away its class.
_JITTER, _VARIATION_JITTER = 0.3, 0.1
# This share of the rows loses its tremor, or smooth ink would be taken for large symbols.
_COARSE_SHARE = 0.3


class SymbolAugmenter:
    """An `InkAugmenter` for `HintedInk`, which also reverses and coarsens some symbols."""

    def __init__(self, augmenter: InkAugmenter, coarsen: bool, rng: np.random.RandomState) -> None:
        self.augmenter, self.coarsen, self.rng = augmenter, coarsen, rng

    def fit_resample(
        self, symbols: HintedInk, y: np.ndarray, class_counts: Mapping[Any, int] | None = None
    ) -> tuple[HintedInk, np.ndarray]:
        """Return the symbols followed by their copies, and the labels of both."""
        augmenter, rng = self.augmenter, self.rng
        ink, _ = augmenter.fit_resample(symbols.ink, y, class_counts)
        sources = augmenter.sample_indices_
        if augmenter.min_class_size:
            # A closed stroke cannot be oriented, so even full classes need reversed copies.
            labels = pd.Series(y, dtype=object)
            sizes = labels.map(class_counts or labels.value_counts()).to_numpy()
            is_chosen = rng.random(len(y)) < augmenter.reverse
            backward = np.flatnonzero(is_chosen & (sizes >= augmenter.min_class_size))
            reverser = clone(augmenter).set_params(reverse=1)
            ink = Ink.concatenate([ink, next(reverser.variations(symbols.ink[backward]))])
            sources = np.concatenate([sources, backward])
        hints = symbols.hints[sources]
        hints[len(y) :] = rng.normal(hints[len(y) :], _JITTER)
        self.sample_indices_ = sources
        return HintedInk(self._coarsen(ink) if self.coarsen else ink, hints), y[sources]

    def variations(self, symbols: HintedInk) -> Iterator[HintedInk]:
        """Yield a new copy of all the symbols each time."""
        for ink in self.augmenter.variations(symbols.ink):
            yield HintedInk(ink, self.rng.normal(symbols.hints, _VARIATION_JITTER))

    def _coarsen(self, ink: Ink) -> Ink:
        """Replace some symbols with ones of the same shape but no tremor."""
        is_coarse = self.rng.random(len(ink)) < _COARSE_SHARE
        coarse = Resampler("coarse", n_jobs=self.augmenter.n_jobs).transform(ink[is_coarse])
        places = np.where(is_coarse, len(ink) + is_coarse.cumsum() - 1, np.arange(len(ink)))
        return Ink.concatenate([ink, coarse])[places]
