"""What the image transformers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.images import (
    Shape,
    as_crops,
    as_rows,
    check_images,
    check_like_fitted,
    resolve_shape,
    stack,
)
from skstroke._utils.jit import frozen
from skstroke._utils.threads import map_ranges

# Fills one zeroed row of its second argument from each image of its first.
Kernel = Callable[[np.ndarray, np.ndarray], None]

PIXELS_PER_CHUNK = 2**18
_CROPS_PER_CHUNK = 256


class ImageTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Turn each image into a row, whatever the other images are."""

    image_shape: Shape | None
    n_jobs: int | None
    dtype: DTypeLike = "float64"
    _takes_any_size = True

    @abstractmethod
    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        """Check the parameters; return the kernel for images of this size and its row length."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and record the shape of the images."""
        X = stack(X)
        crops = as_crops(X) if self._takes_any_size else None
        rows, stacked = (crops[0].reshape(1, -1), crops[0].shape[1:]) if crops else as_rows(X)
        rows = validate_data(self, rows)
        self.image_shape_ = resolve_shape(rows.shape[1], stacked, self.image_shape)
        _, self._n_features_out = self._plan(*self.image_shape_)
        self._learn(crops or rows.reshape(-1, 1, *self.image_shape_))
        return self

    def _learn(self, stacks: Sequence[np.ndarray]) -> None:
        """Learn what else there is to learn from the training images, each in a stack of one."""

    def transform(self, X: Any) -> np.ndarray:
        """Return one row for each image of `X`, which is (n, height, width) or flat rows."""
        check_is_fitted(self)
        return self._transform(X, self.dtype)

    def _transform(self, X: Any, dtype: DTypeLike) -> np.ndarray:
        X = stack(X)
        if self._takes_any_size and (crops := as_crops(X)):
            return np.concatenate(
                map_ranges(
                    lambda start, stop: np.vstack(
                        [self._apply(c, dtype) for c in crops[start:stop]]
                    ),
                    len(crops),
                    _CROPS_PER_CHUNK,
                    self.n_jobs,
                )
            )
        flat, stacked = as_rows(X)
        if stacked and self._takes_any_size:
            return self._apply(check_images(flat.reshape(len(flat), *stacked), None), dtype)
        return self._apply(check_like_fitted(self, X).reshape(-1, *self.image_shape_), dtype)

    def _apply(self, images: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        kernel, n_features = self._plan(*images.shape[1:])
        rows = np.empty((len(images), n_features), dtype)

        def fill(start: int, stop: int) -> None:
            part = np.zeros((stop - start, n_features))
            kernel(frozen(images[start:stop]), part)
            rows[start:stop] = part

        chunk_size = 1 + PIXELS_PER_CHUNK // max(images[0].size, n_features)
        map_ranges(fill, len(images), chunk_size, self.n_jobs)
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
