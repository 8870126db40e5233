"""From many features to the few dimensions that a classifier works in."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.validation import FLOATS, check_features, check_number

# Components with less than this share of the largest one's variance are rounding errors.
_MIN_VARIANCE = 1e-5


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Keep the principal components, scaled to a total variance of 1, in single precision.

    Parameters
    ----------
    n_components : int, default=128
        The most dimensions to keep.
    shrinkage : float or None, default=None
        First damp the directions in which samples of one class differ, by whitening their
        covariance with this share of its trace added to the diagonal. None leaves that out, and
        needs no labels.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        What is subtracted from the features.
    components_ : ndarray of shape (n_features, n_components)
        What they are then multiplied by.

    References
    ----------
    A. Hatch, S. Kajarekar and A. Stolcke, "Within-class covariance normalization for SVM-based
    speaker recognition", Interspeech, 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.features import Projection
    >>> points = Projection(2, shrinkage=0.01).fit_transform(*load_iris(return_X_y=True))
    >>> points.shape, round(float(points.var(axis=0).sum()), 3)
    ((150, 2), 1.0)
    """

    def __init__(self, n_components: int = 128, shrinkage: float | None = None) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of the rows `X`, whose classes are `y`."""
        check_number("n_components", self.n_components, integer=True, at_least=1)
        if self.shrinkage is None:
            X = validate_data(self, X, dtype=FLOATS)
        else:
            check_number("shrinkage", self.shrinkage, above=0)
            X, y = validate_data(self, X, y, dtype=FLOATS)
        self.mean_ = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
        centered = self._center(X)
        if self.shrinkage is None:
            variances, axes = _principal_axes(centered, self.n_components)
        else:
            _, axes = _principal_axes(centered, 3 * self.n_components)
            axes = axes @ _within_class_whitening(centered @ axes, y, self.shrinkage)
            variances, turn = _principal_axes(centered @ axes, self.n_components)
            axes = axes @ turn
        spread = np.sqrt(variances.sum()) or 1.0
        self.components_ = np.ascontiguousarray(axes / spread, dtype=np.float32)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the components of each row."""
        if not hasattr(self, "components_"):
            check_is_fitted(self, "components_")
        return self._center(check_features(self, X)) @ self.components_

    def _center(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_).astype(np.float32, copy=False)

    @property
    def _n_features_out(self) -> int:
        return self.components_.shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.target_tags.required = self.shrinkage is not None
        return tags


def _within_class_whitening(points: np.ndarray, y: np.ndarray, shrinkage: float) -> np.ndarray:
    """Return the matrix that evens out how the rows scatter around the means of their classes."""
    residuals = points - pd.DataFrame(points).groupby(y, sort=False).transform("mean").to_numpy()
    scatter, axes = eigh(residuals.T @ residuals, driver="evd")
    # The floor is for classes of one sample, which do not scatter at all.
    ridge = shrinkage * max(scatter.sum(), 0.01 * np.square(points).sum()) or 1.0
    return axes / np.sqrt(1 + scatter.clip(min=0) / ridge)


def _principal_axes(centered: np.ndarray, n_components: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the greatest variances of the rows, and their directions as columns."""
    is_wide = centered.shape[0] < centered.shape[1]
    products = centered @ centered.T if is_wide else centered.T @ centered
    values, vectors = eigh(products, driver="evd")
    n_kept = np.clip(np.count_nonzero(values > _MIN_VARIANCE * values[-1]), 1, n_components)
    values, vectors = values[::-1][:n_kept].clip(min=0), vectors[:, ::-1][:, :n_kept]
    if is_wide:
        vectors = centered.T @ vectors / np.sqrt(values.clip(min=1e-30))
    return values / len(centered), vectors
