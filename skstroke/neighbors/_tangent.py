"""The tangent distance, and nearest neighbours by it."""

from typing import Any, Self

import numpy as np

from skstroke._utils.images import Shape, check_images
from skstroke._utils.threads import map_ranges
from skstroke._utils.validation import check_number, check_option
from skstroke.neighbors._base import SIDES, PlaneClassifier
from skstroke.neighbors._search import PLANES_PER_CHUNK, exact, one_sided, tiles
from skstroke.neighbors.planes import centre_and_scale, finish, image_planes


def tangent_distances(
    X: Any,
    Y: Any = None,
    *,
    side: str = "both",
    smoothing: float = 0.04,
    squared: bool = False,
    image_shape: Shape | None = None,
    n_jobs: int | None = -1,
) -> np.ndarray:
    """Return the distances between images that remain after the best small distortion.

    An image's tangent plane holds, to first order, its copies under two shifts, rotation, scaling,
    two shears and a change of thickness. The result never exceeds the Euclidean distance between
    the smoothed images.

    Parameters
    ----------
    X, Y : array-like of shape (n, height, width) or (n, height * width)
        Queries and references. `Y` defaults to `X`.
    side : {"both", "query", "reference"}, default="both"
        Whose planes count: the distance between both, from the plane of `X[i]` to the image
        `Y[j]`, or from that of `Y[j]` to `X[i]`. One side is many times faster.
    smoothing : float, default=0.04
        Standard deviation of a Gaussian blur of all images, as a share of their longer side.
    squared : bool, default=False
        Return squared distances.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    References
    ----------
    P. Simard, Y. LeCun and J. Denker, "Efficient Pattern Recognition Using a New Transformation
    Distance", Advances in Neural Information Processing Systems 5, 1993.

    Examples
    --------
    >>> import numpy as np
    >>> from skstroke.neighbors import tangent_distances
    >>> y, x = np.mgrid[-8:8, -8:8]
    >>> blob, moved = np.exp(-(x**2 + y**2) / 16), np.exp(-((x - 1) ** 2 + y**2) / 16)
    >>> bool(tangent_distances([blob], [moved]) < np.linalg.norm(blob - moved) / 10)
    True
    """
    check_option("side", side, SIDES)
    check_number("smoothing", smoothing, at_least=0, at_most=1)
    X = check_images(X, image_shape)
    Y = X if Y is None else check_images(Y, image_shape)
    if X.shape[1:] != Y.shape[1:]:
        raise ValueError(f"X holds images of shape {X.shape[1:]}, but Y of {Y.shape[1:]}.")
    mean, scale = centre_and_scale(np.concatenate([X, Y]))
    references = finish(image_planes(Y, mean, scale, smoothing, side != "query"))
    if side != "both":
        # One-sided distances are differences of products, so short ones need double precision.
        references = references.astype(np.float64)
    out = np.empty((len(X), len(Y)))

    def fill(start: int, stop: int) -> None:
        queries = finish(image_planes(X[start:stop], mean, scale, smoothing, side != "reference"))
        queries = queries.astype(references.dtype)
        for tile in tiles(queries, references):
            part = references[tile]
            if side == "both":
                block = exact(queries, part, np.tile(np.arange(len(part)), (len(queries), 1)))
            else:
                block = np.maximum(one_sided(queries, part), 0)
            out[start:stop, tile] = block * scale**2 if squared else np.sqrt(block) * scale

    map_ranges(fill, len(X), PLANES_PER_CHUNK, n_jobs)
    return out


class TangentNeighborsClassifier(PlaneClassifier):
    """Nearest neighbours among images, blind to small shifts, turns and changes of thickness.

    The distance is that of `tangent_distances`. One-sided search is exhaustive. Two-sided search
    measures the 60 × √`n_neighbors` images nearest to the query's own plane, and at least twice
    `n_neighbors`.

    Parameters
    ----------
    n_neighbors : int, default=1
        Number of neighbours that vote. A tie goes to the class of the nearest.
    side : {"both", "query", "reference"}, default="both"
        Whose tangents count: those of the image to classify, of the training image, or both.
    tangents : {"transformations", "pca"}, default="transformations"
        The training images' tangents: the seven transformations, or the principal directions
        of each one's nearest classmates. A query always has the seven.
    n_tangents : int, default=12
        Number of tangents that "pca" estimates, each from three more classmates.
    smoothing : float, default=0.04
        Standard deviation of a Gaussian blur of all images, as a share of their longer side.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    labels_ : ndarray of shape (n_samples,)
        Each training image's index into `classes_`.

    References
    ----------
    P. Simard, Y. LeCun and J. Denker, "Efficient Pattern Recognition Using a New Transformation
    Distance", Advances in Neural Information Processing Systems 5, 1993.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.neighbors import TangentNeighborsClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> TangentNeighborsClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.96
    True
    """

    metric = "tangent"
    _shortlist_size = 60

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        side: str = "both",
        tangents: str = "transformations",
        n_tangents: int = 12,
        smoothing: float = 0.04,
        image_shape: Shape | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.side = side
        self.tangents = tangents
        self.n_tangents = n_tangents
        self.smoothing = smoothing
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Store the images and, unless `side` is "query", their tangents."""
        check_number("n_neighbors", self.n_neighbors, integer=True, at_least=1)
        rows, self.labels_ = self._fit_space(X, y)
        self.planes_ = self._reference_planes(rows, self.labels_, rows, self.labels_)
        return self

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances to the nearest training images and their indices, nearest first."""
        return self._nearest(X, self.n_neighbors if n_neighbors is None else n_neighbors)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the neighbours' votes."""
        _, indices = self.kneighbors(X)
        votes = np.zeros((len(indices), len(self.classes_)))
        # Nearer neighbours weigh very slightly more, so that a tie goes to the nearest one's class.
        weights = 1 + 1e-7 * 0.5 ** np.arange(self.n_neighbors)
        np.add.at(votes, (np.arange(len(votes))[:, None], self.labels_[indices]), weights)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the most votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
