"""What the classifiers that store tangent planes share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.images import Shape, as_rows, check_like_fitted, resolve_shape
from skstroke._utils.threads import map_ranges
from skstroke._utils.validation import check_labels, check_number, check_option, encode_labels
from skstroke.neighbors._search import PLANES_PER_CHUNK, SPARE_CANDIDATES, nearest
from skstroke.neighbors.planes import (
    centre_and_scale,
    finish,
    image_planes,
    local_planes,
    standardize,
)

SIDES = "both", "query", "reference"


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of stacked images or flat rows."""

    image_shape_: Any  # None for flat rows that are not treated as images.

    def _check_training_set(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Record the images' shape and the classes; return flat rows and indices of classes."""
        rows, self.image_shape_ = as_rows(X)
        rows, y = validate_data(self, rows, check_labels(y), dtype=np.float64)
        self.classes_, labels = encode_labels(y)
        self.mean_, self.scale_ = centre_and_scale(rows)
        return rows, labels

    def _check_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return check_like_fitted(self, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class PlaneClassifier(ImageClassifier):
    """A classifier that stores `planes_`, and their classes as `labels_`.

    Planes live in the *space* of the smoothed and standardised images, projected on `components_`
    if there are any. Only the tangent metric treats rows as images.
    """

    metric: str
    side: str
    tangents: str
    n_tangents: int
    smoothing: float
    image_shape: Shape | None
    n_jobs: int | None
    components_: np.ndarray | None
    planes_: np.ndarray
    labels_: np.ndarray
    _shortlist_size: int  # How many candidates a two-sided search measures for one neighbour.

    def _fit_space(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        check_option("side", self.side, SIDES)
        check_option("tangents", self.tangents, ("transformations", "pca"))
        check_number("n_tangents", self.n_tangents, integer=True, at_least=1, at_most=100)
        check_number("smoothing", self.smoothing, at_least=0, at_most=1)
        if self.metric == "tangent" and self.tangents == "pca" and self.side == "query":
            raise ValueError(
                'tangents="pca" needs side="reference" or "both": a query has no class.'
            )
        rows, labels = self._check_training_set(X, y)
        if self.metric == "tangent":
            self.image_shape_ = resolve_shape(rows.shape[1], self.image_shape_, self.image_shape)
        self.components_ = None
        return rows, labels

    def _embed(self, rows: np.ndarray, with_tangents: bool = False) -> np.ndarray:
        """Return the planes of `rows` in the space, with tangents that are not yet orthonormal."""
        if self.metric == "tangent":
            images = rows.reshape(-1, *self.image_shape_)
            planes = image_planes(images, self.mean_, self.scale_, self.smoothing, with_tangents)
        else:
            planes = standardize(rows, self.mean_, self.scale_)[:, None]
        return planes if self.components_ is None else np.tensordot(planes, self.components_.T, 1)

    def _reference_planes(
        self, rows: np.ndarray, labels: np.ndarray, samples: np.ndarray, sample_labels: np.ndarray
    ) -> np.ndarray:
        """Return the planes to store for `rows`; any estimated tangents come from `samples`."""
        with_tangents = self.metric == "tangent" and self.side != "query"
        estimated = with_tangents and self.tangents == "pca"
        points = self._embed(samples)[:, 0] if estimated else samples

        def build(start: int, stop: int) -> np.ndarray:
            planes = self._embed(rows[start:stop], with_tangents and not estimated)
            if estimated:
                centres, chunk_labels = planes[:, 0], labels[start:stop]
                planes = np.empty((len(centres), 1 + self.n_tangents, centres.shape[1]))
                for label in np.unique(chunk_labels):
                    own, members = chunk_labels == label, points[sample_labels == label]
                    planes[own] = local_planes(centres[own], members, self.n_tangents)
            return finish(planes)

        return np.concatenate(map_ranges(build, len(rows), 4 * PLANES_PER_CHUNK, self.n_jobs))

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shapes that the fitted arrays must have if they belong together."""
        n_stored, n_pixels = self.labels_.size or 1, self.n_features_in_
        n_rows = max((*self.planes_.shape[1:2], 1))
        shapes: dict[str, tuple[int, ...]] = {"mean_": (n_pixels,), "labels_": (n_stored,)}
        if self.components_ is None:
            return shapes | {"planes_": (n_stored, n_rows, n_pixels)}
        size = len(self.components_)
        return shapes | {"planes_": (n_stored, n_rows, size), "components_": (size, n_pixels)}

    def _check_queries(self, X: Any) -> np.ndarray:
        """Return the rows of `X`, having made sure that kernels stay within the fitted arrays."""
        rows = self._check_rows(X)
        for name, shape in self._stored_shapes().items():
            if getattr(self, name).shape != shape:
                raise ValueError(f"The model is damaged: {name} disagrees with its other arrays.")
        if not 0 <= self.labels_.min() <= self.labels_.max() < len(self.classes_):
            raise ValueError("The model is damaged: labels_ disagrees with classes_.")
        return rows

    def _nearest(self, X: Any, n_neighbors: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances to the nearest stored planes, and their indices."""
        rows = self._check_queries(X)
        check_number("n_neighbors", n_neighbors, integer=True, at_least=1)
        if n_neighbors > len(self.planes_):
            raise ValueError(f"n_neighbors={n_neighbors} exceeds n_samples={len(self.planes_)}.")
        if self.metric == "tangent" and self.side == "both":
            n_candidates = max(int(self._shortlist_size * n_neighbors**0.5), 2 * n_neighbors)
        else:
            n_candidates = n_neighbors + SPARE_CANDIDATES

        def search(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            queries = finish(self._embed(rows[start:stop], self.side != "reference"))
            return nearest(queries, self.planes_, n_neighbors, n_candidates)

        found = map_ranges(search, len(rows), PLANES_PER_CHUNK, self.n_jobs)
        squared, indices = map(np.concatenate, zip(*found, strict=True))
        return np.sqrt(squared) * self.scale_, indices
