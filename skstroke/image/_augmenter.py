"""Virtual samples: slightly distorted copies of images."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d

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

    def fit_resample(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the images with their copies, stacked or flat as `X` is, and the labels."""
        images, y = check_images(X, self.image_shape), column_or_1d(y)
        check_consistent_length(images, y)
        _, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if is_inverted := ink_is_low(images[:, np.newaxis], self.invert):
            images = np.negative(images, dtype=np.float64)
        out, sources = self._extend(images, counts[labels], len(counts), np.float64)
        if is_inverted:
            out *= -1
        return out.reshape(-1, *as_rows(X)[1] or (images[0].size,)), y[sources]

    def _extend(
        self, images: np.ndarray, class_sizes: np.ndarray, n_classes: int, dtype: DTypeLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return images of high ink followed by their copies, and the image behind each row."""
        check_number("rotation", self.rotation, at_least=0, at_most=180)
        for name in "shift", "scale", "shear", "bend", "thickness":
            check_number(name, getattr(self, name), at_least=0, at_most=1)
        rng, originals = check_random_state(self.random_state), np.arange(len(images))
        sources = originals.repeat(self._count_copies(class_sizes, n_classes, rng))
        fields = frozen(self._draw_fields(rng, len(sources)))
        growths = frozen(2 * self.thickness * rng.uniform(-1, 1, len(sources)))
        out = np.empty((len(images) + len(sources), *images.shape[1:]), dtype)
        out[: len(images)], copies = images, out[len(images) :]

        def fill(start: int, stop: int) -> None:
            part, warped = slice(start, stop), np.empty((stop - start, *images.shape[1:]))
            warp(frozen(images[sources[part]]), warped, fields[part], growths[part])
            copies[part] = warped

        map_ranges(fill, len(sources), 1 + PIXELS_PER_CHUNK // images[0].size, self.n_jobs)
        return out, np.concatenate([originals, sources])

    def _count_copies(
        self, class_sizes: np.ndarray, n_classes: int, rng: np.random.RandomState
    ) -> int | np.ndarray:
        """Return how often to copy each image, given the size of its class."""
        check_number("n_copies", self.n_copies, integer=True, at_least=0)
        if self.max_samples is None:
            return self.n_copies
        check_number("max_samples", self.max_samples, integer=True, at_least=1)
        room = np.clip(self.max_samples / (n_classes * class_sizes) - 1, 0, self.n_copies)
        return (room + rng.random(len(room))).astype(np.intp)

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
