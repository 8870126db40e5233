"""What the features of evenly spaced ink share, so that several of them space it only once."""

from abc import abstractmethod
from collections.abc import Collection
from typing import Any

import numpy as np

from skstroke._ink import as_ink
from skstroke._ink.geometry import Strokes
from skstroke._ink.transformers import InkFeatures, map_chunks
from skstroke.preprocessing import BoxNormalizer, Resampler


class EvenFeatures(InkFeatures):
    """Features of ink that is first fitted into a box of 128, with its points 8 apart."""

    def _spaces_evenly(self) -> bool:
        return True

    def _extract(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        if self._spaces_evenly():
            points, strokes = _space_evenly(points, strokes, symbols)
        return self._describe(points, strokes, symbols)

    @abstractmethod
    def _describe(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """Return the features of a chunk of prepared symbols, whose points may be overwritten."""


def transform_all(parts: Collection[Any], X: Any, n_jobs: int | None) -> list[np.ndarray]:
    """Return the array of features that each of some transformers makes of `X`."""
    sharing = [part for part in parts if _takes_even_ink(part)]
    for part in sharing:
        part._check_parameters()

    def describe(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> list[np.ndarray]:
        points, strokes = _space_evenly(points, strokes, symbols)
        return [part._describe(points.copy(), strokes, symbols) for part in sharing]

    chunks = map_chunks(describe, as_ink(X), n_jobs) if sharing else []
    shared = map(np.concatenate, zip(*chunks, strict=True))
    return [next(shared) if part in sharing else np.asarray(part.transform(X)) for part in parts]


def _takes_even_ink(part: Any) -> bool:
    return (
        isinstance(part, EvenFeatures)
        and type(part).transform is EvenFeatures.transform
        and part._spaces_evenly()
    )


def _space_evenly(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
    for step in BoxNormalizer(), Resampler():
        points, strokes = step._apply(points, strokes, symbols)
    return points, strokes
