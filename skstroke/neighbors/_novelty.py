"""How near a sample is to anything that was learnt."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.validation import FLOATS, check_features, check_number

_N_ITERATIONS = 3
_COVERAGE = 0.99


class NoveltyDetector(BaseEstimator):
    """Score samples by their distance to the nearest of a few centroids of each class.

    A classifier that only weighs classes against each other favours one of them for any input.
    This tells whether the input is like any class at all.

    Parameters
    ----------
    n_centroids : int, default=16
        The most centroids that `fit` finds for a class, by k-means.
    min_radius : float, default=1
        The radius covers 99% of the training rows, but is at least this: new samples scatter
        more widely than a few training samples do. The default suits a total variance of 1.

    Attributes
    ----------
    centroids_ : ndarray of shape (n_all_centroids, n_features)
        The centroids of all classes.
    radius_ : float
        The distance at which the score is 0.5.

    References
    ----------
    D. Tax, "One-class classification", PhD thesis, Delft University of Technology, 2001, which has
    k-means among its data descriptions.

    Examples
    --------
    >>> from skstroke.neighbors import NoveltyDetector
    >>> detector = NoveltyDetector().fit([[-1.0], [1.0]], ["low", "high"])
    >>> detector.score_samples([[1.0], [2.0], [9.0]]).round(2)
    array([0.88, 0.5 , 0.  ])
    """

    def __init__(self, n_centroids: int = 16, *, min_radius: float = 1.0) -> None:
        self.n_centroids = n_centroids
        self.min_radius = min_radius

    def fit(self, X: Any, y: Any) -> Self:
        """Find the centroids of each class, and the radius."""
        check_number("n_centroids", self.n_centroids, integer=True, at_least=1)
        check_number("min_radius", self.min_radius, above=0)
        X, y = validate_data(self, X, y, dtype=FLOATS)
        self.centroids_, distances = self._cluster(X, y)
        self.radius_ = float(max(self.min_radius, np.sqrt(np.quantile(distances, _COVERAGE))))
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Add centroids for the samples that lie beyond half of the radius."""
        if not hasattr(self, "radius_"):
            return self.fit(X, y)
        X, y = validate_data(self, X, y, dtype=FLOATS, reset=False)
        if (is_new := _distances(X, self.centroids_).min(axis=1) > self.radius_**2 / 4).any():
            self.centroids_ = np.vstack([self.centroids_, self._cluster(X[is_new], y[is_new])[0]])
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Return 0.88 on a centroid, as for a margin of 1, 0.5 at the radius, and 0 far away."""
        check_is_fitted(self, "radius_")
        nearest = _distances(check_features(self, X), self.centroids_).min(axis=1)
        return expit(2 * (1 - nearest / self.radius_**2))

    def _cluster(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the centroids, and each row's squared distance to the nearest of its class."""
        found, distances = [], []
        for rows in pd.Series(y).groupby(y, sort=False).indices.values():
            points = X[rows]
            centroids = points[:: -(-len(rows) // self.n_centroids)]
            for _ in range(_N_ITERATIONS):
                cells = _distances(points, centroids).argmin(axis=1)
                members = np.unique(cells)[:, np.newaxis] == cells
                centroids = members @ points / members.sum(axis=1, keepdims=True)
            found.append(centroids)
            distances.append(_distances(points, centroids).min(axis=1))
        return np.vstack(found), np.concatenate(distances)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _distances(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return the squared distance of each point to each centroid."""
    norms = np.square(points).sum(axis=1, keepdims=True) + np.square(centroids).sum(axis=1)
    return (norms - 2 * points @ centroids.T).clip(min=0)
