"""What the image transformers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._jit import frozen
from skstroke._threads import map_ranges
from skstroke.image._input import Shape, as_rows, check_images, check_like_fitted, resolve_shape

# Fills one row of its second argument from each image of its first.
Kernel = Callable[[np.ndarray, np.ndarray], None]

PIXELS_PER_CHUNK = 2**18


class ImageTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Turn each image into a row, learning nothing but the shape of flat input."""

    image_shape: Shape | None
    n_jobs: int | None
    _takes_any_size = True

    @abstractmethod
    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        """Check the parameters; return the kernel for images of this size and its row length."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and record the shape of the images."""
        rows, stacked = as_rows(X)
        n_pixels = validate_data(self, rows).shape[1]
        self.image_shape_ = resolve_shape(n_pixels, stacked, self.image_shape)
        _, self._n_features_out = self._plan(*self.image_shape_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return one row for each image of `X`, which is (n, height, width) or flat rows."""
        check_is_fitted(self)
        flat, stacked = as_rows(X)
        if stacked and self._takes_any_size:
            images = check_images(flat, stacked)
        else:
            images = check_like_fitted(self, X).reshape(-1, *self.image_shape_)
        kernel, n_features = self._plan(*images.shape[1:])
        rows = np.zeros((len(images), n_features))
        map_ranges(
            lambda start, stop: kernel(frozen(images[start:stop]), rows[start:stop]),
            len(images),
            1 + PIXELS_PER_CHUNK // max(images[0].size, n_features),
            self.n_jobs,
        )
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
