"""The padding with which `read_images` brings crops to one size.

A margin or a ruled line reaches the edge of its crop, and plain zeros would hide that edge.
Negative zero is paper to all arithmetic, yet shows where the crop ends.
"""

import numpy as np

PADDING = -0.0


def is_padding(pixels: np.ndarray) -> np.ndarray:
    return np.signbit(pixels) & (pixels == 0)


def unpadded(image: np.ndarray) -> tuple[slice, slice] | None:
    """Return where the crop lies in an image, or None unless the image is a padded crop."""
    is_crop = ~np.signbit(image)
    rows, columns = (is_crop.any(axis=axis).nonzero()[0] for axis in (1, 0))
    if not len(rows):
        return None
    crop = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    # Rounding and negating make negative zeros too, but among the other pixels.
    return crop if is_crop[crop].all() and not image[~is_crop].any() else None
