"""Features of images of handwriting."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from skstroke._utils.images import Shape
from skstroke._utils.jit import frozen
from skstroke._utils.validation import check_number, check_option
from skstroke.image._base import ImageTransformer, Kernel
from skstroke.image._feature_kernels import gradient_maps, pattern_spectra, sum_blocks
from skstroke.image._polarity import ink_is_low

# Each 3 × 3 element as two steps (dy, dx) from its centre, taken both ways.
_ELEMENTS = {
    "vertical": [(1, 0), (1, 0)],
    "rising": [(1, -1), (1, -1)],
    "horizontal": [(0, 1), (0, 1)],
    "falling": [(1, 1), (1, 1)],
    "cross": [(1, 0), (0, 1)],
}


class _ShapeFeatures(ImageTransformer):
    """Features of the ink's shape. `fit` settles whether ink is dark or light in all images."""

    # For a model file that holds neither, ink is high.
    invert: str | bool = False
    invert_ = False

    def _learn(self, stacks: Sequence[np.ndarray]) -> None:
        self.invert_ = ink_is_low(stacks, self.invert)

    def _ink(self, images: np.ndarray) -> np.ndarray:
        return frozen(-images) if self.invert_ else images


class GradientMaps(_ShapeFeatures):
    """How much of the ink's outline faces each way, in each part of the image.

    The best features here for digits, best taken after `ImageNormalizer`. Sobel gradients are
    split between their two nearest directions and pooled under a grid of Gaussians. A row holds
    the square roots of the shares, by direction, grid row and grid column. So it has unit length
    whatever the contrast, or is zero for a blank image.

    Parameters
    ----------
    n_directions : int, default=12
        Number of directions, clockwise from +x.
    grid_size : int, default=5
        Cells along each side.
    invert : "auto" or bool, default="auto"
        Whether ink is lower than paper, as in a scan. "auto" follows most of the images in `fit`.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    image_shape_ : (int, int)
        Height and width of the images seen in `fit`.
    invert_ : bool
        Whether ink is taken to be lower than paper.

    References
    ----------
    C.-L. Liu, K. Nakashima, H. Sako and H. Fujisawa, "Handwritten digit recognition: benchmarking
    of state-of-the-art techniques", Pattern Recognition 36(10), 2003.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.pipeline import make_pipeline
    >>> from skstroke.image import GradientMaps, ImageNormalizer
    >>> make_pipeline(ImageNormalizer(), GradientMaps()).fit_transform(load_digits().images).shape
    (1797, 300)
    """

    def __init__(
        self,
        n_directions: int = 12,
        grid_size: int = 5,
        *,
        invert: str | bool = "auto",
        image_shape: Shape | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_directions = n_directions
        self.grid_size = grid_size
        self.invert = invert
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        check_number("n_directions", self.n_directions, integer=True, at_least=4, at_most=360)
        check_number("grid_size", self.grid_size, integer=True, at_least=1, at_most=256)
        n_cells = int(self.grid_size)
        pools = _pooling_weights(height, n_cells), _pooling_weights(width, n_cells)
        n_features = int(self.n_directions) * n_cells**2
        return lambda images, out: gradient_maps(self._ink(images), out, *pools), n_features


@lru_cache(maxsize=8)
def _pooling_weights(n_pixels: int, n_cells: int) -> np.ndarray:
    """Return each cell's Gaussian weight at each pixel along one side."""
    offsets = (np.arange(n_pixels) + 0.5) * n_cells / n_pixels - np.arange(0.5, n_cells)[:, None]
    # A deviation of √2/π cells passes only the detail that the grid can sample.
    return frozen(np.exp(-((np.pi * offsets / 2) ** 2)))


class Zoning(ImageTransformer):
    """The sum of the pixels in each square block of the image, row by row.

    Parameters
    ----------
    block_size : int, default=4
        Side of a block, in pixels. Blocks at the right and bottom edges may be cut short.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    image_shape_ : (int, int)
        Height and width of the images seen in `fit`, which later ones must share.

    References
    ----------
    Ø. D. Trier, A. K. Jain and T. Taxt, "Feature extraction methods for character recognition: a
    survey", Pattern Recognition 29(4), 1996.

    Examples
    --------
    >>> import numpy as np
    >>> from skstroke.image import Zoning
    >>> Zoning().fit_transform([np.tri(8)])
    array([[10.,  0., 16., 10.]])
    """

    _takes_any_size = False

    def __init__(
        self, block_size: int = 4, *, image_shape: Shape | None = None, n_jobs: int | None = -1
    ) -> None:
        self.block_size = block_size
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        check_number("block_size", self.block_size, integer=True, at_least=1)
        side = min(int(self.block_size), max(height, width))
        n_blocks = len(range(0, height, side)) * len(range(0, width, side))
        return lambda images, out: sum_blocks(images, out, side), n_blocks


class Granulometry(_ShapeFeatures):
    """The pattern spectrum: the share of the ink that lies in structures of each size.

    With A(k) the area left by k erosions and then k dilations, feature k of an element is
    (A(k) − A(k + 1)) / A(0). Ink and paper part at the middle of an image's range. The spectrum
    says how thick the ink is but not where, so it tells digits apart poorly: prefer
    `GradientMaps`.

    Parameters
    ----------
    elements : str or sequence of str, default=("vertical", "rising", "horizontal", "falling")
        The 3 × 3 structuring elements, whose spectra are joined: these four lines, or "cross".
    n_sizes : int, default=16
        Length of each spectrum. The default covers structures of up to 32 pixels.
    invert : "auto" or bool, default="auto"
        Whether ink is lower than paper, as in a scan. "auto" follows most of the images in `fit`.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    image_shape_ : (int, int)
        Height and width of the images seen in `fit`.
    invert_ : bool
        Whether ink is taken to be lower than paper.

    References
    ----------
    P. Maragos, "Pattern spectrum and multiscale shape representation", IEEE Transactions on Pattern
    Analysis and Machine Intelligence 11(7), 1989.

    Examples
    --------
    >>> import numpy as np
    >>> from skstroke.image import Granulometry
    >>> bar = np.zeros((8, 8))
    >>> bar[1:6, 3] = 1
    >>> Granulometry(["vertical", "horizontal"], n_sizes=3).fit_transform([bar])
    array([[0., 0., 1., 1., 0., 0.]])
    """

    def __init__(
        self,
        elements: str | Sequence[str] = ("vertical", "rising", "horizontal", "falling"),
        n_sizes: int = 16,
        *,
        invert: str | bool = "auto",
        image_shape: Shape | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.elements = elements
        self.n_sizes = n_sizes
        self.invert = invert
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        names = np.ravel(self.elements).tolist() or [""]
        for name in names:
            check_option("elements", name, _ELEMENTS)
        check_number("n_sizes", self.n_sizes, integer=True, at_least=1, at_most=4096)
        steps = frozen([_ELEMENTS[name] for name in names], np.intp)
        n_features = len(names) * int(self.n_sizes)
        return lambda images, out: pattern_spectra(self._ink(images), out, steps), n_features
