"""A radial basis function network."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.utils import gen_batches

from skstroke._utils.scores import winners
from skstroke._utils.validation import check_number
from skstroke.neighbors._base import ImageClassifier
from skstroke.neighbors._prototypes import class_centroids
from skstroke.neighbors._search import to_points
from skstroke.neighbors.planes import standardize

_ROWS_PER_BATCH = 256  # Few enough to stay in cache.


class RBFNetworkClassifier(ImageClassifier):
    """A layer of Gaussian units at k-means centroids, read by a linear output layer.

    It takes any features. A unit's radius is the root mean square distance to the samples nearest
    to it, among which the closest other unit is counted so that no radius is zero.

    Parameters
    ----------
    n_prototypes : int, default=16
        Units a class. A class with no more distinct samples than this has a unit at each.
    sigma_factor : float, default=2.0
        A unit's standard deviation over its radius.
    alpha : float, default=1e-3
        Ridge penalty of the output layer.
    random_state : int, RandomState or None, default=None
        Seed of k-means.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    prototypes_ : ndarray of shape (n_units, n_features_in_)
        The units' centres.
    sigmas_ : ndarray of shape (n_units,)
        Their standard deviations.
    coef_, intercept_ : ndarray
        The output layer, as in `sklearn.linear_model.RidgeClassifier`.

    References
    ----------
    J. Moody and C. Darken, "Fast Learning in Networks of Locally-Tuned Processing Units", Neural
    Computation 1(2), 1989.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.neighbors import RBFNetworkClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> network = RBFNetworkClassifier(random_state=0).fit(X[:1000], y[:1000])
    >>> network.score(X[1000:], y[1000:]) > 0.95
    True
    """

    def __init__(
        self,
        n_prototypes: int = 16,
        *,
        sigma_factor: float = 2.0,
        alpha: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.sigma_factor = sigma_factor
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Place and size the units, then fit the output layer by least squares."""
        check_number("sigma_factor", self.sigma_factor, at_least=1e-6, at_most=1e6)
        check_number("alpha", self.alpha, above=0)
        rows, labels = self._check_training_set(X, y)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and at least two are needed.")
        self.prototypes_, _ = class_centroids(rows, labels, self.n_prototypes, self.random_state)
        squared = np.vstack([*self._squared_distances(rows)])
        gaps = np.vstack([*self._squared_distances(self.prototypes_)])
        gaps = np.nan_to_num(gaps.min(axis=1, where=gaps > 1e-9, initial=np.inf), posinf=1.0)
        owners = squared.argmin(axis=1)
        scatter = np.bincount(owners, squared.min(axis=1), len(gaps))
        radii = np.sqrt((scatter + gaps) / (np.bincount(owners, minlength=len(gaps)) + 1))
        self.sigmas_ = self.sigma_factor * self.scale_ * radii
        output = RidgeClassifier(self.alpha).fit(self._activate(squared), labels)
        self.coef_, self.intercept_ = output.coef_, output.intercept_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return one score a class, or for two classes that of the second."""
        units = map(self._activate, self._squared_distances(self._check_rows(X)))
        scores = np.concatenate([batch @ self.coef_.T for batch in units]) + self.intercept_
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score."""
        columns = winners(self.decision_function(X))
        return self.classes_[columns]

    def _squared_distances(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield those to the prototypes, for one batch of rows at a time."""
        centres = standardize(self.prototypes_, self.mean_, self.scale_)
        for batch in gen_batches(len(rows), _ROWS_PER_BATCH):
            points = standardize(rows[batch], self.mean_, self.scale_)
            yield np.maximum(to_points(points[:, None], centres), 0)

    def _activate(self, squared: np.ndarray) -> np.ndarray:
        return np.exp(squared * (-0.5 * (self.scale_ / self.sigmas_) ** 2))
