"""Bring crops of any size, position, slant and contrast into one frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from skstroke._utils.images import Shape
from skstroke._utils.validation import check_number, check_option
from skstroke.image._base import ImageTransformer, Kernel
from skstroke.image._cleaning import clean_crops
from skstroke.image._polarity import ink_is_low
from skstroke.image._warping import normalize, thicken


class ImageNormalizer(ImageTransformer):
    """Square images of centred, upright ink, whatever the crop's size, padding and paper.

    Each image becomes a flat row of `size` × `size` pixels with paper at 0 and ink up to 1, ready
    for another image transformer or any estimator. Only a blank image becomes zeros. The images may
    be a list of crops that differ in size, and need not have the size of those seen in `fit`.

    Parameters
    ----------
    size : int, default=32
        Side of the output, in pixels.
    normalization : {"moment", "box"}, default="moment"
        What is centred and scaled: four standard deviations around the centre of mass, or
        the bounding box. Specks far from the rest of the ink are erased first.
    margin : float, default=0.1
        Share of `size` left on each side of that frame.
    deslant : bool, default=True
        Shear the ink upright, by at most 45°.
    stretch : float, default=0.65
        How far the shorter side is widened: 0 keeps the aspect ratio and 1 fills the square.
    pen_width : float, default=0.07
        Strokes thinner than this share of `size` are widened towards it.
    binarize : bool, default=False
        Set pixels above half of the output's peak to 1 and the others to 0.
    noise : float, default=0.2
        Marks fainter than this share of the contrast between ink and paper are erased.
    clean : bool, default=True
        Erase the boxes of forms, ruled lines and a scanner's margins, and give zeros for a crop
        that holds nothing else but grain, shading or dust. Turn it off if a symbol is itself a
        ruled square. Then only a crop of one shade is blank.
    invert : "auto" or bool, default="auto"
        Whether ink is lower than paper, as in a scan. "auto" decides for each image, and
        takes a doubtful one, such as a tight crop of a thick stroke, to be like those in `fit`.
    dtype : {"float64", "float32"}, default="float64"
        Type of the output.
    image_shape : (int, int), default=None
        Height and width of flat rows that are not square. One of them may be -1.
    n_jobs : int, default=-1
        Number of threads; -1 is all cores.

    Attributes
    ----------
    image_shape_ : (int, int)
        Height and width of the images seen in `fit`, or of the first if they differ.
    invert_ : bool
        `invert`, or for "auto" whether ink was lower than paper in most of those images.

    References
    ----------
    R. G. Casey, "Moment normalization of handprinted characters", IBM Journal of Research and
    Development 14(5), 1970.

    C.-L. Liu, K. Nakashima, H. Sako and H. Fujisawa, "Handwritten digit recognition: investigation
    of normalization and feature extraction techniques", Pattern Recognition 37(2), 2004.

    R. O. Duda and P. E. Hart, "Use of the Hough transformation to detect lines and curves in
    pictures", Communications of the ACM 15(1), 1972.

    Examples
    --------
    >>> import numpy as np
    >>> from skstroke.image import ImageNormalizer
    >>> scan = np.full((90, 60), 230)
    >>> scan[10:50, 5:25] = 40
    >>> normalizer = ImageNormalizer(4, normalization="box", margin=0, stretch=0)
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
        normalization: str = "moment",
        margin: float = 0.1,
        deslant: bool = True,
        stretch: float = 0.65,
        pen_width: float = 0.07,
        binarize: bool = False,
        noise: float = 0.2,
        clean: bool = True,
        invert: str | bool = "auto",
        dtype: DTypeLike = "float64",
        image_shape: Shape | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.size = size
        self.normalization = normalization
        self.margin = margin
        self.deslant = deslant
        self.stretch = stretch
        self.pen_width = pen_width
        self.binarize = binarize
        self.noise = noise
        self.clean = clean
        self.invert = invert
        self.dtype = dtype
        self.image_shape = image_shape
        self.n_jobs = n_jobs

    def _plan(self, height: int, width: int) -> tuple[Kernel, int]:
        check_number("size", self.size, integer=True, at_least=1, at_most=4096)
        check_option("normalization", self.normalization, ("moment", "box"))
        check_number("margin", self.margin, at_least=0, at_most=0.45)
        check_option("deslant", self.deslant, (True, False))
        check_number("stretch", self.stretch, at_least=0, at_most=1)
        check_number("pen_width", self.pen_width, at_least=0, at_most=0.5)
        check_option("binarize", self.binarize, (True, False))
        check_number("noise", self.noise, at_least=0, at_most=0.9)
        check_option("clean", self.clean, (True, False))
        check_option("dtype", np.dtype(self.dtype).name, ("float64", "float32"))
        return self._normalize, int(self.size) ** 2

    def _learn(self, stacks: Sequence[np.ndarray]) -> None:
        self.invert_ = ink_is_low(stacks, self.invert)

    def _normalize(self, images: np.ndarray, out: np.ndarray) -> None:
        inverted, guess = np.full(len(images), bool(self.invert_)), self.invert == "auto"
        if self.clean:
            images, guess = clean_crops(images, inverted, guess), False
        normalize(
            images,
            out,
            int(self.size),
            float(self.size * (1 - 2 * self.margin)),
            self.normalization == "moment",
            bool(self.deslant),
            float(self.stretch),
            inverted,
            guess,
            float(self.noise),
        )
        thicken(out.reshape(-1, self.size, self.size), float(self.pen_width * self.size))
        if self.binarize:
            # Just under a half, so that rounding does not decide a pixel that is half covered.
            out[:] = out > 0.4999 * out.max(axis=1, keepdims=True)
