"""An image's tangent vectors."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from skstroke._utils.images import check_images
from skstroke._utils.validation import check_number
from skstroke.plot._canvas import GREY, Display, draw_image, write

# In the order in which `image_planes` gives them.
_NAMES = "Shift x", "Shift y", "Rotation", "Scale", "Stretch", "Shear", "Thickness"
_STEP = 0.6  # The most that a pixel changes, as a share of the image's range.


class TangentDisplay(Display):
    """An image's seven tangent vectors, and where a step along each one leads.

    Tangent distance counts none of these changes. Red pixels gain ink, and blue ones lose it.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        The image, smoothed.
    tangents : ndarray of shape (7, height, width)
        Its tangents.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.plot import TangentDisplay
    >>> TangentDisplay.from_image(load_digits().images[3]).tangents.shape
    (7, 8, 8)
    """

    def __init__(self, image: np.ndarray, tangents: np.ndarray) -> None:
        self.image, self.tangents = image, tangents

    @classmethod
    def from_image(
        cls,
        image: Any,
        *,
        smoothing: float = 0.04,
        image_shape: tuple[int, int] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the tangents of one image or flat row, with the settings of `tangent_distances`."""
        from skstroke.neighbors.planes import image_planes

        check_number("smoothing", smoothing, at_least=0, at_most=1)
        images = check_images([image], image_shape).astype(float)
        (plane,) = image_planes(images, np.zeros(images.size), 1.0, smoothing, with_tangents=True)
        plane = plane.reshape(-1, *images.shape[1:])
        return cls(plane[0], plane[1:]).plot(ax=ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or in a new figure."""
        ax = self._cells(ax, (-0.5, len(_NAMES) + 0.85), (-0.8, 2.5), 0.8)
        low, high = self.image.min(), self.image.max()
        write(ax, 0, 0.38, "Image")
        draw_image(ax, self.image, (0, 1))
        for row, title in enumerate(["Step back", "Tangent", "Step forward"]):
            write(ax, 0.72, row, title, rotation=90, color=GREY, fontsize=7)
        for column, (name, tangent) in enumerate(zip(_NAMES, self.tangents, strict=True)):
            x, tangent = column + 1.3, tangent / (np.abs(tangent).max() or 1)
            write(ax, x, -0.62, name)
            draw_image(ax, tangent, (x, 1), cmap="RdBu_r", vmin=-1, vmax=1)
            for sign in -1, 1:
                moved = self.image + sign * _STEP * (high - low) * tangent
                draw_image(ax, moved, (x, 1 + sign), vmin=low, vmax=high)
        return self
