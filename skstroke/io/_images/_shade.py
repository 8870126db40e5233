"""Telling ink from paper in grey images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Against a unanimous collection, a crop needs nearly all of its edge to keep its own reading.
_WEIGHT_OF_OTHERS = 0.95


class Crop(NamedTuple):
    """An image from 0 to 1 whose ink may be light or dark, or a whole stack of known ink."""

    grey: np.ndarray
    lightness: float | None  # Of its paper; None if `grey` is known to be the ink itself.


def judged(grey: np.ndarray) -> Crop:
    """Return a crop with the lightness of its paper, or in one shade if it is only paper."""
    from skstroke._utils.jit import frozen  # Reading ink or IDX does not wait for numba.
    from skstroke._utils.paper import find_marks, has_marks_only_if_reversed, level

    lightness, contrast = _lightness(grey), float(np.ptp(grey))
    # Bold writing leaves few pixels in the middle of the range, unlike grain or shading.
    midtones = np.count_nonzero(abs(grey - (grey.min() + contrast / 2)) < contrast / 4)
    if contrast == 0 or (contrast >= 0.5 and midtones < grey.size / 3):
        return Crop(grey, lightness)
    image, is_light = frozen(grey), lightness >= 0
    if find_marks(*level(image, is_light, white=1))[1] < np.inf:
        return Crop(grey, lightness)
    if has_marks_only_if_reversed(image, is_light, white=1):
        return Crop(grey, 0.5 - is_light)
    return Crop(np.full_like(grey, median(grey.ravel())), 0)


def ink_of_stack(images: np.ndarray, ink: str) -> np.ndarray:
    """Scale images in any units to ink from 0 to 1. They share their units and their shade."""
    if not -1e30 < float(images.min()) <= float(images.max()) < 1e30:
        raise ValueError("some pixels are not finite")
    images = images.astype(np.float32, order="C")
    images -= min(images.min(), 0)
    images /= max(images.max(), 1)
    if ink == "dark" or (ink == "auto" and _lightness(images.mean(axis=0)) > 0):
        np.subtract(images.max(), images, out=images)
    return images


def _lightness(grey: np.ndarray) -> float:
    from skstroke._utils.jit import frozen
    from skstroke._utils.polarity import paper_lightness

    darkest, lightest = float(grey.min()), float(grey.max())
    return paper_lightness(frozen(grey), (darkest + lightest) / 2) if darkest < lightest else 0


def usual_lightness(crops: Sequence[Crop]) -> float:
    """Return what a collection adds to the lightness of each crop's paper.

    A tight crop of a bold stroke can have more ink than paper on its edges, and mislead.
    """
    votes = [1 if crop.lightness > 0 else -1 for crop in crops if crop.lightness]
    if not votes or abs(lead := sum(votes) / len(votes)) < 0.5:
        return 0
    return _WEIGHT_OF_OTHERS * np.sign(lead)


def ink_of(crop: Crop, ink: str, usual: float) -> np.ndarray:
    """Return the ink of a crop on a ground of 0."""
    grey, lightness = crop
    if lightness is None:
        return grey
    if ink == "dark" or (ink == "auto" and lightness + usual >= 0):
        grey = 1 - grey
    if (lowest := grey.min()) == (highest := grey.max()):
        return np.zeros_like(grey) if ink == "auto" else np.round(grey)
    # Grey paper becomes 0, or padding would put a frame around it.
    paper = median(grey[grey < (lowest + highest) / 2]) if highest - lowest > 1e-6 else lowest
    return np.maximum((grey - paper) / max(1 - paper, 1e-6), 0)


def median(values: np.ndarray) -> np.float32:
    return np.partition(values, values.size // 2)[values.size // 2]
