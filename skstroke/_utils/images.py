"""The one conversion of users' images, stacked or as flat rows, into an (n, h, w) array."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from skstroke._utils.validation import check_features

Shape = tuple[int, int]


def stack(X: Any) -> Any:
    """Turn a sequence of images into one array, or into a list of arrays if their sizes differ."""
    if hasattr(X, "stroke_offsets"):  # An Ink, which this layer cannot import.
        raise ValueError(
            "X is ink, but this estimator takes images or rows of numbers. Use SymbolClassifier, "
            "or put a feature extractor, such as skstroke.features.HBF49, before it."
        )
    holds_objects = getattr(X, "ndim", 0) == 1 and getattr(X, "dtype", None) == np.dtype(object)
    if not (holds_objects or isinstance(X, list | tuple)):
        return X
    images = list(map(np.asarray, X))
    return images if len({image.shape for image in images}) > 1 else np.asarray(images)


def as_crops(X: Any) -> list[np.ndarray] | None:
    """Return images that differ in size as checked stacks of one, or None for other input."""
    if not isinstance(X := stack(X), list):
        return None
    crops = [image[np.newaxis] for image in X]
    for index, crop in enumerate(crops):
        if crop.ndim != 3 or not crop.size:
            raise ValueError(
                f"Image {index} has shape {crop.shape[1:]}, but must be grey, (height, width), "
                "and not empty."
            )
    return [_finite(crop.reshape(1, -1), True).reshape(crop.shape) for crop in crops]


def as_rows(X: Any) -> tuple[Any, Shape | None]:
    """Flatten a stack of images and return their shape too; leave a table as it is."""
    if isinstance(X := stack(X), list):
        raise ValueError("The images differ in size: ImageNormalizer brings them to one.")
    ndim = getattr(X, "ndim", 2)
    # A stack of images so narrow is far less likely than one picture with its channels.
    if ndim > 3 or (ndim == 3 and X.shape[2] in (3, 4) and X.shape[1] >= 16 and len(X) > 1):
        raise ValueError(
            f"Expected grey images of shape (n, height, width), got {X.shape}. Average any colour "
            "channels, or load the files with read_images."
        )
    if ndim < 3:
        return X, None
    n_images, height, width = X.shape
    return np.reshape(np.asarray(X), (n_images, height * width)), (height, width)


def resolve_shape(n_pixels: int, stacked: Shape | None, image_shape: Any) -> Shape:
    """Return the images' height and width: as stacked, as `image_shape` says, or square."""
    if image_shape is None:
        side = math.isqrt(n_pixels)
        if stacked is None and side * side != n_pixels:
            raise ValueError(
                f"Rows of {n_pixels} pixels are not square images: set image_shape, or pass an "
                "array of shape (n, height, width). For a single image, pass [image]."
            )
        return stacked or (side, side)
    if np.shape(image_shape) != (2,) or not all(
        isinstance(side, int | np.integer) and (side > 0 or side == -1) for side in image_shape
    ):
        raise ValueError(f"image_shape must be (height, width), got {image_shape!r}.")
    height, width = image_shape
    height = n_pixels // width if height == -1 else height
    width = n_pixels // height if width == -1 and height > 0 else width
    if height < 1 or height * width != n_pixels or stacked not in (None, (height, width)):
        found = stacked or f"{n_pixels} pixels"
        raise ValueError(f"image_shape={image_shape!r} does not describe images of {found}.")
    return int(height), int(width)


def check_images(X: Any, image_shape: Any) -> np.ndarray:
    """Return finite images of shape (n, height, width), in their own numeric type."""
    rows, stacked = as_rows(X)
    rows = _finite(rows, stacked is not None)
    return rows.reshape(-1, *resolve_shape(rows.shape[1], stacked, image_shape))


def _finite(rows: Any, is_array: bool) -> np.ndarray:
    # For one image, scikit-learn's validation would take longer than the work.
    is_clean = is_array and rows.size and rows.dtype.kind in "buif" and np.isfinite(rows).all()
    return rows if is_clean else check_array(rows, input_name="X")


def check_like_fitted(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """Return flat rows, of images that have the shape of those that `estimator` was fitted on."""
    rows, stacked = as_rows(X)
    fitted = estimator.image_shape_
    if stacked and fitted and stacked != tuple(fitted):
        raise ValueError(
            f"X holds images of shape {stacked}, but {type(estimator).__name__} was fitted on "
            f"{fitted}. ImageNormalizer brings images to one size."
        )
    return check_features(estimator, rows, dtype="numeric")
