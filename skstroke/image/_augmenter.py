"""Virtual samples: slightly distorted copies of images."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d

from skstroke._utils.copies import count_copies
from skstroke._utils.images import Shape, as_rows, check_images
from skstroke._utils.jit import frozen
from skstroke._utils.threads import map_ranges
from skstroke._utils.validation import check_number
from skstroke.image._base import PIXELS_PER_CHUNK
from skstroke.image._polarity import ink_is_low
from skstroke.image._warping import warp


class ImageAugmenter(BaseEstimator):
    """More training images: the originals, then shifted, turned, bent and thickened copies.

    Each copy draws its own distortion, uniformly within the limits below. Use it after
    `ImageNormalizer`, which would undo most of its work, and on training data only.

    Parameters
    ----------
    n_copies : int, default=4
        Copies of each image, besides the original.
    max_samples : int, default=None
        Make fewer copies of a class that would outgrow an equal share of this many images.
    shift : float, default=0.05
        Largest shift along each axis, as a share of the longer side.
    rotation : float, default=10
        Largest rotation, in degrees.
    scale : float, default=0.1
        Largest relative change of the width, and of the height.
    shear : float, default=0.1
        Largest horizontal shear.
    bend : float, default=0.07
        Largest coefficient of a quadratic displacement, which curves strokes and moves the
        parts of a symbol against each other. Lengths are in halves of the longer side.
    thickness : float, default=0.025
        Largest move of the ink's edges, in or out, as a share of the longer side.
    invert : "auto" or bool, default="auto"
        Whether ink is lower than paper, as in a scan, and so which shade fills the edges of a
        copy. "auto" follows most of the images. Copies keep the shades of their originals.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    random_state : int, RandomState or None, default=None
        Seed of the distortions.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_rows,)
        The input row behind each output row, by which to repeat weights or groups.

    References
    ----------
    D. DeCoste and B. Schölkopf, "Training invariant support vector machines", Machine Learning 46,
    2002.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.image import ImageAugmenter
    >>> digits = load_digits()
    >>> X, y = ImageAugmenter(2).fit_resample(digits.images[:3], digits.target[:3])
    >>> X.shape, y
    ((9, 8, 8), array([0, 1, 2, 0, 0, 1, 1, 2, 2]))
    """

    def __init__(
        self,
        n_copies: int = 4,
        *,
        max_samples: int | None = None,
        shift: float = 0.05,
        rotation: float = 10,
        scale: float = 0.1,
        shear: float = 0.1,
        bend: float = 0.07,
        thickness: float = 0.025,
        invert: str | bool = "auto",
        image_shape: Shape | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_copies = n_copies
        self.max_samples = max_samples
        self.shift = shift
        self.rotation = rotation
        self.scale = scale
        self.shear = shear
        self.bend = bend
        self.thickness = thickness
        self.invert = invert
        self.image_shape = image_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit_resample(
        self, X: Any, y: Any, class_counts: Mapping[Any, int] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the images with their copies, stacked or flat as `X` is, and the labels.

        If `X` is one batch of a larger set, `class_counts` gives the size of every class.
        """
        images, y = self._check_input(X), column_or_1d(y)
        check_consistent_length(images, y)
        originals = np.arange(len(y))
        copied = originals.repeat(count_copies(y, self._target_sizes, class_counts))
        self.sample_indices_ = np.concatenate([originals, copied])
        rows = images[self.sample_indices_]
        self._distort(rows[len(y) :], images, check_random_state(self.random_state))
        return _shaped_like(X, rows), y[self.sample_indices_]

    def variations(self, X: Any) -> Iterator[np.ndarray]:
        """Yield a new copy of all the images each time, or nothing if `n_copies` is 0."""
        images, rng = self._check_input(X), check_random_state(self.random_state)
        while self.n_copies:
            self._distort(copies := images.copy(), images, rng)
            yield _shaped_like(X, copies)

    def _check_input(self, X: Any) -> np.ndarray:
        """Check the parameters too, and return the images as floats."""
        check_number("n_copies", self.n_copies, integer=True, at_least=0)
        if self.max_samples is not None:
            check_number("max_samples", self.max_samples, integer=True, at_least=1)
        check_number("rotation", self.rotation, at_least=0, at_most=180)
        for name in "shift", "scale", "shear", "bend", "thickness":
            check_number(name, getattr(self, name), at_least=0, at_most=1)
        images = check_images(X, self.image_shape)
        return images if images.dtype == np.float32 else images.astype(np.float64, copy=False)

    def _target_sizes(self, sizes: np.ndarray) -> np.ndarray:
        share = np.inf if self.max_samples is None else self.max_samples // len(sizes)
        return np.clip(share, sizes, (1 + self.n_copies) * sizes)

    def _distort(
        self, copies: np.ndarray, originals: np.ndarray, rng: np.random.RandomState
    ) -> None:
        """Distort `copies` in place. The `originals` show whether ink is lower than paper."""
        sign = -1.0 if ink_is_low(originals[:, np.newaxis], self.invert) else 1.0
        fields = frozen(self._draw_fields(rng, len(copies)))
        growths = frozen(2 * self.thickness * rng.uniform(-1, 1, len(copies)))

        def distort(start: int, stop: int) -> None:
            part, warped = slice(start, stop), np.empty((stop - start, *copies.shape[1:]))
            warp(frozen(sign * copies[part]), warped, fields[part], growths[part])
            np.multiply(warped, sign, out=copies[part])

        map_ranges(distort, len(copies), 1 + PIXELS_PER_CHUNK // originals[0].size, self.n_jobs)

    def _draw_fields(self, rng: np.random.RandomState, n_fields: int) -> np.ndarray:
        """Draw displacements in the form that `warp` takes."""

        def draw(limit: float, *shape: int) -> np.ndarray:
            return rng.uniform(-limit, limit, (n_fields, *shape))

        angle = draw(np.radians(self.rotation))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).T
        linear = np.eye(2) * (1 + draw(self.scale, 2, 1))
        linear[:, 0, 1] = draw(self.shear)
        parts = draw(2 * self.shift, 2, 1), turn @ linear - np.eye(2), draw(self.bend, 2, 3)
        return np.concatenate(parts, axis=2)


def _shaped_like(X: Any, images: np.ndarray) -> np.ndarray:
    """Flatten the images if `X` holds flat rows."""
    return images if as_rows(X)[1] else images.reshape(len(images), -1)
