"""Bring crops of any size, position, slant and contrast into one frame."""

import numpy as np

from skstroke._validation import check_number, check_option
from skstroke.image._base import ImageTransformer, Kernel
from skstroke.image._input import Shape
from skstroke.image._warping import normalize


class ImageNormalizer(ImageTransformer):
    """Square images of centred, upright ink, whatever the crop's size, padding and paper.

    Each image becomes a flat row of `size` × `size` pixels with paper at 0 and ink up to 1, ready
    for another image transformer or any estimator. A blank image becomes zeros. Stacked images
    need not have the size of those seen in `fit`.

    Parameters
    ----------
    size : int, default=32
        Side of the output, in pixels.
    scaling : {"moment", "box"}, default="moment"
        What is centred and scaled: four standard deviations around the centre of mass, which
        stray marks hardly move, or the bounding box.
    margin : float, default=0.1
        Share of `size` left on each side of that frame.
    deslant : bool, default=True
        Shear the ink upright, by at most 45°.
    stretch : float, default=0.5
        How far the shorter side is widened: 0 keeps the aspect ratio and 1 fills the square.
    binarize : bool, default=False
        Set pixels above half of the output's peak to 1 and the others to 0.
    noise : float, default=0.2
        Marks fainter than this share of the contrast between ink and paper are erased.
    invert : "auto" or bool, default="auto"
        Whether ink is lower than paper, as in a scan. "auto" decides for each image.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    image_shape_ : (int, int)
        Height and width of the images seen in `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> from skstroke.image import ImageNormalizer
    >>> scan = np.full((90, 60), 230)
    >>> scan[10:50, 5:25] = 40
    >>> normalizer = ImageNormalizer(4, scaling="box", margin=0, stretch=0)
    >>> normalizer.fit_transform([scan]).reshape(4, 4).round(2)
    array([[0., 1., 1., 0.],
           [0., 1., 1., 0.],
           [0., 1., 1., 0.],
           [0., 1., 1., 0.]])
    """

    def __init__(
        self,
        size: int = 32,
        *,
        scaling: str = "moment",
        margin: float = 0.1,
        deslant: bool = True,
        stretch: float = 0.5,
        binarize: bool = False,
        noise: float = 0.2,
        invert: str | bool = "auto",
        image_shape: Shape | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.size = size
        self.scaling = scaling
        self.margin = margin
        self.deslant = deslant
        self.stretch = stretch
        self.binarize = binarize
        self.noise = noise
        self.invert = invert
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        check_number("size", self.size, integer=True, at_least=1, at_most=4096)
        check_option("scaling", self.scaling, ("moment", "box"))
        check_number("margin", self.margin, at_least=0, at_most=0.45)
        check_option("deslant", self.deslant, (True, False))
        check_number("stretch", self.stretch, at_least=0, at_most=1)
        check_option("binarize", self.binarize, (True, False))
        check_number("noise", self.noise, at_least=0, at_most=0.9)
        check_option("invert", self.invert, ("auto", True, False))
        return self._normalize, int(self.size) ** 2

    def _normalize(self, images: np.ndarray, out: np.ndarray) -> None:
        normalize(
            images,
            out,
            int(self.size),
            float(self.size * (1 - 2 * self.margin)),
            self.scaling == "moment",
            bool(self.deslant),
            float(self.stretch),
            -1 if self.invert == "auto" else int(self.invert),
            float(self.noise),
        )
        if self.binarize:
            # Just under a half, so that rounding does not decide a pixel that is half covered.
            out[:] = out > 0.4999 * out.max(axis=1, keepdims=True)
