"""A recurrent associative memory that classifies."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from skstroke._utils.images import Shape
from skstroke._utils.jit import frozen
from skstroke._utils.threads import map_ranges, map_threads
from skstroke._utils.validation import check_labels, check_number, check_option, merge_classes
from skstroke.neighbors._flow import MAX_STEPS, l1_distances, settle
from skstroke.neighbors._prototypes import CentroidPlanes
from skstroke.neighbors._search import PLANES_PER_CHUNK, to_points
from skstroke.neighbors.planes import smooth

_L1_SLOPE = 4.0  # Per mean absolute deviation of the training data.
_ROUNDING = 1e-4  # Bounds d's error in single precision, relative to the squared lengths.


class AssociativeMemoryClassifier(CentroidPlanes):
    """Let each image roll down an energy landscape to the stored prototype that it recalls.

    The energy is V(x) = Σ w (1 − exp(−d(x, m) / 2σ²)) over the memories m, at first the k-means
    centroids of each class. An image follows dx/dt = −∇V to rest and takes the class of the memory
    that holds it there. Memories can be added and removed without refitting.

    Parameters
    ----------
    n_prototypes : int, default=16
        Centroids a class. A class with no more distinct images than this keeps them all.
    n_components : int, default=None
        Let the state move in this many principal components.
    metric : {"tangent", "euclidean", "l1"}, default="tangent"
        d is the squared distance to the memory's tangent plane or to the memory, or the L1
        distance with its corners rounded. The last two take any features.
    sigma_factor : float, default=0.25
        σ over √d between the closest memories of different classes. Small values give the
        nearest memory; large ones let memories pull together, and in the end merge.
    shared_sigma : bool, default=True
        If false, each memory's σ comes from its own closest memory of another class.
    tangents : {"pca", "transformations"}, default="pca"
        The memories' tangents, as in `TangentNeighborsClassifier`.
    n_tangents : int, default=12
        Number of tangents that "pca" estimates.
    smoothing : float, default=0.04
        For the tangent metric, a Gaussian blur's deviation as a share of the longer side.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    random_state : int, RandomState or None, default=None
        Seed of k-means and PCA.
    n_jobs : int, default=-1
        Number of threads of the descent; -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that have a memory.
    prototypes_ : ndarray of shape (n_memories, n_features_in_)
        The memories, as flat images.
    labels_ : ndarray of shape (n_memories,)
        Each memory's index into `classes_`.
    weights_, sigmas_ : ndarray of shape (n_memories,)
        Each memory's w and σ, the latter for data divided by `scale_`.
    scale_ : float
        Mean absolute deviation of the training data.

    References
    ----------
    C.-I. Mărmureanu, *Recunoașterea caracterelor scrise de mână folosind rețele neurale artificiale
    recurente*, bachelor's thesis, Technical University of Iași, 2014.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.neighbors import AssociativeMemoryClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> memory = AssociativeMemoryClassifier(4, random_state=0).fit(X[y < 9], y[y < 9])
    >>> memory.add_memories(X[y == 9][:5], [9] * 5).predict(X[10:20])
    array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
    >>> (path,) = memory.paths(X[:1])
    >>> bool(path.energies[-1] < path.energies[0])
    True
    """

    side = "reference"

    def __init__(
        self,
        n_prototypes: int = 16,
        *,
        n_components: int | None = None,
        metric: str = "tangent",
        sigma_factor: float = 0.25,
        shared_sigma: bool = True,
        tangents: str = "pca",
        n_tangents: int = 12,
        smoothing: float = 0.04,
        image_shape: Shape | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_prototypes, self.n_components = n_prototypes, n_components
        self.metric = metric
        self.sigma_factor, self.shared_sigma = sigma_factor, shared_sigma
        self.tangents, self.n_tangents = tangents, n_tangents
        self.smoothing = smoothing
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Store each class's centroids as memories of weight 1."""
        check_option("metric", self.metric, ("tangent", "euclidean", "l1"))
        check_number("sigma_factor", self.sigma_factor, at_least=1e-6, at_most=1e6)
        check_option("shared_sigma", self.shared_sigma, (True, False))
        self._fit_prototypes(X, y)
        self._slope = _L1_SLOPE if self.metric == "l1" else 0.0
        weights = np.ones(len(self.labels_))
        return self._store(self.prototypes_, self.classes_[self.labels_], self.planes_, weights)

    def add_memories(self, X: Any, y: Any, weight: float = 1.0) -> Self:
        """Store each image of `X` as a memory with this weight; its class may be new.

        Other memories stay as they are, except for σ. Estimated tangents come from `X` alone.
        """
        rows, y = self._check_queries(X), column_or_1d(check_labels(y))
        check_consistent_length(rows, y)
        check_number("weight", weight, above=0)
        merge_classes(self.classes_, y)  # Refuses a mix of text and numbers.
        return self._store(
            np.concatenate([self.prototypes_, rows]),
            np.concatenate([self.classes_[self.labels_], y]),
            np.concatenate([self.planes_, self._reference_planes(rows, y, rows, y)]),
            np.concatenate([self.weights_, np.full(len(y), weight)]),
        )

    def remove_memories(self, indices: Any) -> Self:
        """Forget the rows of `prototypes_` given by indices or a mask, and any class left empty."""
        check_is_fitted(self)
        kept = np.delete(np.arange(len(self.labels_)), indices)
        if not len(kept):
            raise ValueError("At least one memory must remain.")
        y = self.classes_[self.labels_[kept]]
        return self._store(self.prototypes_[kept], y, self.planes_[kept], self.weights_[kept])

    def recall(self, X: Any) -> np.ndarray:
        """Return the index of the memory at which each image comes to rest."""
        rows = self._check_queries(X)

        def descend(start: int, stop: int) -> np.ndarray:
            return self._settle(self._embed(rows[start:stop])[:, 0], 0)[0]

        return np.concatenate(map_ranges(descend, len(rows), PLANES_PER_CHUNK, self.n_jobs))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of the memory at which each image comes to rest."""
        memories = self.recall(X)
        return self.classes_[self.labels_[memories]]

    def paths(self, X: Any) -> list[Bunch]:
        """Return each image's way to rest.

        Each has `states`, of shape (n_steps, n_features_in_), which are flat images as the memory
        sees them (smoothed and projected); their `energies`; and the index of the `memory` reached.
        """

        def follow(row: np.ndarray) -> Bunch:
            (memory,), states = self._settle(self._embed(row[np.newaxis])[0], MAX_STEPS)
            exponents = -self._distances(states) / (2 * self.sigmas_**2)
            energies = -np.expm1(exponents) @ self.weights_
            states = states if self.components_ is None else states @ self.components_
            states = self._origin() + self.scale_ * states
            return Bunch(states=states, energies=energies, memory=int(memory))

        return map_threads(follow, self._check_queries(X), self.n_jobs)

    def _origin(self) -> np.ndarray:
        """Return the image at the origin of the space: the mean, smoothed as all images are."""
        if self.metric != "tangent":
            return self.mean_
        return smooth(self.mean_.reshape(self.image_shape_), self.smoothing).ravel()

    def _store(
        self, prototypes: np.ndarray, y: np.ndarray, planes: np.ndarray, weights: np.ndarray
    ) -> Self:
        """Replace the memories, and size their basins."""
        self.prototypes_, self.planes_, self.weights_ = prototypes, planes, weights
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)

        def closest_rival(start: int, stop: int) -> np.ndarray:
            gaps = self._distances(planes[start:stop, 0])
            # One image stored under two classes must not shrink every basin to nothing.
            rivals = (self.labels_[start:stop, None] != self.labels_) & (gaps > 1e-9)
            return gaps.min(axis=1, where=rivals, initial=np.inf)

        gaps = np.concatenate(map_ranges(closest_rival, len(y), PLANES_PER_CHUNK, self.n_jobs))
        gaps = np.full_like(gaps, gaps.min()) if self.shared_sigma else gaps
        self.sigmas_ = self.sigma_factor * np.sqrt(np.nan_to_num(gaps, posinf=1.0))
        return self

    def _distances(self, states: np.ndarray) -> np.ndarray:
        """Return d from each state to each memory."""
        if not self._slope:
            squared = to_points(self.planes_.astype(np.float64), states.astype(np.float64))
            return np.maximum(squared.T, 0)
        out = np.empty((len(states), len(self.planes_)))
        l1_distances(frozen(states), frozen(self.planes_, np.float32), self._slope, out)
        return out

    def _settle(self, states: np.ndarray, n_recorded: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the memories reached, and up to `n_recorded` steps of the last state's path."""
        planes, rates = frozen(self.planes_, np.float32), 0.5 / self.sigmas_**2
        landscape = planes, self._slope, frozen(rates), frozen(np.log(rates * self.weights_))
        bounds = np.zeros((len(states), len(planes)))
        if not self._slope:
            squared = to_points(planes, states.astype(np.float32)).T
            lengths = np.vecdot(states, states)[:, None] + np.vecdot(planes[:, 0], planes[:, 0])
            bounds[:] = np.sqrt(np.maximum(squared - _ROUNDING * lengths, 0))
        reached, path = np.empty(len(states), np.intp), np.empty((n_recorded, states.shape[1]))
        return reached, path[: settle(frozen(states), *landscape, bounds, reached, path)]

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        return super()._stored_shapes() | dict.fromkeys(["sigmas_", "weights_"], self.labels_.shape)
