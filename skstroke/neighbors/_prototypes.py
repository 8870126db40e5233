"""Classify by the nearest of a few centroids a class."""

from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.utils import check_random_state

from skstroke._utils.images import Shape
from skstroke._utils.threads import single_threaded_blas
from skstroke._utils.validation import check_number, check_option
from skstroke.neighbors._base import PlaneClassifier


def class_centroids(
    rows: np.ndarray, labels: np.ndarray, n_prototypes: int, random_state: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's k-means centroids, or its distinct rows if fewer, and their labels."""
    check_number("n_prototypes", n_prototypes, integer=True, at_least=1)
    kmeans = KMeans(n_prototypes, random_state=check_random_state(random_state))
    centroids = []
    with single_threaded_blas():  # BLAS's threads would compete with those of k-means.
        for label in range(labels.max() + 1):
            members = rows[labels == label]
            # Adding 0.0 turns -0.0 into 0.0, so that equal rows have equal bytes.
            distinct = list({row.tobytes(): row for row in members + 0.0}.values())
            many = len(distinct) > n_prototypes
            centroids.append(kmeans.fit(members).cluster_centers_ if many else np.array(distinct))
    return np.vstack(centroids), np.repeat(np.arange(len(centroids)), list(map(len, centroids)))


class CentroidPlanes(PlaneClassifier):
    """A classifier whose planes pass through k-means centroids, optionally in a PCA space."""

    n_prototypes: int
    n_components: int | None
    random_state: Any

    def _fit_prototypes(self, X: Any, y: Any) -> None:
        rows, labels = self._fit_space(X, y)
        if self.n_components is not None:
            check_number("n_components", self.n_components, integer=True, at_least=1)
            pca = PCA(self.n_components, random_state=self.random_state)
            with np.errstate(invalid="ignore"):  # Identical images have no variance to explain.
                self.components_ = pca.fit(self._embed(rows)[:, 0]).components_
        self.prototypes_, self.labels_ = class_centroids(
            rows, labels, self.n_prototypes, self.random_state
        )
        self.planes_ = self._reference_planes(self.prototypes_, self.labels_, rows, labels)


class PrototypeClassifier(CentroidPlanes):
    """A small, quick model: the nearest of a few k-means centroids a class.

    Parameters
    ----------
    n_prototypes : int, default=16
        Centroids a class. A class with no more distinct images than this keeps them all.
    n_components : int, default=None
        Compare images and tangents on this many principal components.
    metric : {"tangent", "euclidean"}, default="tangent"
        "euclidean" takes any features, and ignores the next five parameters.
    side : {"both", "query", "reference"}, default="both"
        Whose tangents count: those of the image to classify, of the centroid, or both.
    tangents : {"pca", "transformations"}, default="pca"
        The centroids' tangents, as in `TangentNeighborsClassifier`.
    n_tangents : int, default=12
        Number of tangents that "pca" estimates.
    smoothing : float, default=0.04
        Standard deviation of a Gaussian blur of all images, as a share of their longer side.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    random_state : int, RandomState or None, default=None
        Seed of k-means and PCA.
    n_jobs : int, default=-1
        Number of threads of the search; -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    prototypes_ : ndarray of shape (n_stored, n_features_in_)
        The centroids, as flat images.
    labels_ : ndarray of shape (n_stored,)
        Each centroid's index into `classes_`.

    References
    ----------
    T. Hastie and P. Simard, "Metrics and Models for Handwritten Character Recognition", Statistical
    Science 13(1), 1998.

    C.-I. Mărmureanu, *Recunoașterea caracterelor scrise de mână folosind rețele neurale artificiale
    recurente*, bachelor's thesis, Technical University of Iași, 2014.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.neighbors import PrototypeClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = PrototypeClassifier(4, random_state=0).fit(X[:1000], y[:1000])
    >>> model.prototypes_.shape, model.score(X[1000:], y[1000:]) > 0.95
    ((40, 64), True)
    """

    _shortlist_size = 12  # Centroids lie far apart, so a longer shortlist is no more accurate.

    def __init__(
        self,
        n_prototypes: int = 16,
        *,
        n_components: int | None = None,
        metric: str = "tangent",
        side: str = "both",
        tangents: str = "pca",
        n_tangents: int = 12,
        smoothing: float = 0.04,
        image_shape: Shape | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.n_components = n_components
        self.metric = metric
        self.side = side
        self.tangents = tangents
        self.n_tangents = n_tangents
        self.smoothing = smoothing
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Find the centroids and their tangents."""
        check_option("metric", self.metric, ("tangent", "euclidean"))
        self._fit_prototypes(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of the nearest centroid."""
        _, indices = self._nearest(X, 1)
        return self.classes_[self.labels_[indices[:, 0]]]
