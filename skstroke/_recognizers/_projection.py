"""From blocks of features to the few dimensions that the SVM works in."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.base import BaseEstimator

# In standard deviations. Some features have long tails, which would swamp any distance.
_CLIP = 4.0
# Variation below this share of the values is rounding, which must not be scaled up.
_NOISE = 1e-4


class Block(NamedTuple):
    """How a block of features counts: `standardize` is for columns that share no scale."""

    weight: float = 1.0
    standardize: bool = False


class Projection(BaseEstimator):
    """Give each block of features its weight, and keep their principal components.

    Parameters
    ----------
    n_components : int, default=128
        The most dimensions to keep.
    shrinkage : float or None, default=None
        First damp the directions in which samples of one class differ, by whitening their
        covariance with this share of its trace added to the diagonal. None leaves that out.

    Attributes
    ----------
    mean_, lower_, upper_ : ndarray of shape (n_features,)
        Features are centred on the first, and then clipped to between the others.
    components_ : ndarray of shape (n_features, n_components)
        What they are then multiplied by. The result has a total variance of 1.
    """

    def __init__(self, n_components: int = 128, shrinkage: float | None = None) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, features: Sequence[np.ndarray], blocks: Sequence[Block], y: np.ndarray) -> Self:
        """Learn from one array of features for each block, and the class of each row."""
        scales, limits = zip(*map(_scale_block, features, blocks), strict=True)
        scale = np.concatenate(scales)
        self.mean_ = np.concatenate([block.mean(axis=0) for block in features])
        self.upper_ = np.concatenate(limits)
        self.lower_ = -self.upper_
        scaled = self._center(features) * scale.astype(np.float32)
        if self.shrinkage is None:
            variances, axes = _principal_axes(scaled, self.n_components)
        else:
            _, axes = _principal_axes(scaled, 3 * self.n_components)
            axes = axes @ _within_class_whitening(scaled @ axes, y, self.shrinkage)
            variances, turn = _principal_axes(scaled @ axes, self.n_components)
            axes = axes @ turn
        spread = np.sqrt(variances.sum()) or 1.0
        self.components_ = np.ascontiguousarray(scale[:, None] * axes / spread, dtype=np.float32)
        return self

    def transform(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """Return the components of one array of features for each block, in single precision."""
        return self._center(features) @ self.components_

    def _center(self, features: Sequence[np.ndarray]) -> np.ndarray:
        centered = np.concatenate(features, axis=1, dtype=np.float64)
        centered -= self.mean_
        return centered.clip(self.lower_, self.upper_, out=centered).astype(np.float32)


def _scale_block(features: np.ndarray, block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Return what gives a block the total variance `weight**2`, and where to clip its columns."""
    deviations = features.std(axis=0)
    varies = deviations > _NOISE * np.abs(features).max(axis=0, initial=_NOISE)
    if not varies.any():
        return np.zeros(len(varies)), np.zeros(len(varies))
    if block.standardize:
        scale = varies / np.where(varies, deviations, 1) / np.sqrt(varies.sum())
        return block.weight * scale, _CLIP * deviations
    scale = np.full(len(varies), 1 / np.linalg.norm(deviations))
    return block.weight * scale, np.full(len(varies), np.inf)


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
    n_kept = np.clip(np.count_nonzero(values > _NOISE * values[-1] / 10), 1, n_components)
    values, vectors = values[::-1][:n_kept].clip(min=0), vectors[:, ::-1][:, :n_kept]
    if is_wide:
        vectors = centered.T @ vectors / np.sqrt(values.clip(min=1e-30))
    return values / len(centered), vectors
