"""What the stateless transformers of ink share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skstroke._ink import Ink, as_ink, ink_from_valid_arrays
from skstroke._ink.geometry import Strokes
from skstroke._utils.threads import map_ranges

Result = TypeVar("Result")

# Symbols that a kernel takes at a time: a millisecond of work, on points that fit in the cache.
CHUNK_SIZE = 1024


def map_chunks(function: Callable[..., Result], ink: Ink, n_jobs: int | None) -> list[Result]:
    """Call `function(points, strokes, symbols)` on writable copies of consecutive symbols."""

    def run(start: int, stop: int) -> Result:
        symbols = ink.symbol_offsets[start : stop + 1]
        strokes = ink.stroke_offsets[symbols[0] : symbols[-1] + 1]
        points = ink.points[strokes[0] : strokes[-1]]
        return function(points.copy(), strokes - strokes[0], symbols - symbols[0])

    return map_ranges(run, len(ink), CHUNK_SIZE, n_jobs) or [run(0, 0)]


class InkTransformer(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that treats each symbol alone, and so has nothing to learn."""

    n_jobs: int | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the ink. There is nothing to learn, so this is optional."""
        self._check_parameters()
        as_ink(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do the same as `transform`."""
        return self.transform(X)

    @abstractmethod
    def transform(self, X: Any) -> Any:
        """Transform each symbol."""

    def _check_parameters(self) -> None:
        """Raise a `ValueError` that names any invalid parameter."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


class _Output(TransformerMixin):
    def transform(self, X: Any, features: np.ndarray) -> Any:
        """Let scikit-learn put `features` in the container that `set_output` asked for."""
        return features


class InkFeatures(InkTransformer, _Output, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer of each symbol into a row of named numbers."""

    def transform(self, X: Any) -> Any:  # type: ignore[override]
        """Describe each symbol.

        Parameters
        ----------
        X : Ink, or anything that `Ink` accepts
            The symbols.

        Returns
        -------
        features : ndarray of shape (n_symbols, n_features)
            The columns are named by `get_feature_names_out`.
        """
        self._check_parameters()
        ink = as_ink(X)
        chunks = map_chunks(self._extract, ink, self.n_jobs)
        # scikit-learn copies an index only from a pandas object.
        rows = ink if ink.index is None else pd.DataFrame(index=ink.index)
        return _Output.transform(self, rows, np.concatenate(chunks))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each feature."""
        self._check_parameters()
        return np.array(self._feature_names(), dtype=object)

    @abstractmethod
    def _extract(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """Return the features of a chunk of symbols, whose arrays may be overwritten."""

    @abstractmethod
    def _feature_names(self) -> list[str]: ...


class InkStep(InkTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer of ink into ink."""

    def transform(self, X: Any) -> Ink:
        """Apply the step to each symbol.

        Parameters
        ----------
        X : Ink, or anything that `Ink` accepts
            The symbols.

        Returns
        -------
        ink : Ink
            The same symbols in the same order, with the index of a pandas input.
        """
        self._check_parameters()
        ink = as_ink(X)
        chunks = map_chunks(self._apply, ink, self.n_jobs)
        points = np.concatenate([points for points, _ in chunks])
        offsets = [np.zeros(1, np.int64)]
        for _, strokes in chunks:
            offsets.append(strokes[1:] + offsets[-1][-1])
        return ink_from_valid_arrays(points, np.concatenate(offsets), ink.symbol_offsets, ink.index)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of the one column of ink."""
        return np.array(["ink"] if input_features is None else input_features, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, so that a pipeline can be configured as a whole: ink stays `Ink`."""
        return self

    @abstractmethod
    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        """Return new points and offsets of the same strokes. The arguments may be overwritten."""
