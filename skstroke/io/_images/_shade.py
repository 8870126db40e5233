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


def paper_lightness(grey: np.ndarray) -> float:
    """Return 1 for an image whose edges and corners are all light, down to -1 for all dark."""
    if (darkest := grey.min()) == (lightest := grey.max()):
        return 0
    is_light = grey > (darkest + lightest) / 2
    outer = _edge_lightness(is_light)
    inset = min(grey.shape) // 12
    # Edges that most of the crop and a ring just inside contradict are the frame of a form's cell,
    # unless nothing is written there: then they are the margin of a bold bar.
    if inset and outer * (2 * np.count_nonzero(is_light) - grey.size) < 0:
        inner = _edge_lightness(is_light[inset:-inset, inset:-inset])
        core = is_light[2 * inset : -2 * inset, 2 * inset : -2 * inset]
        if abs(inner) > 0.9 and inner * outer < 0 and core.any() and not core.all():
            return inner / 2  # Which leaves the last word to the other crops.
    return outer


def _edge_lightness(is_light: np.ndarray) -> float:
    edges = np.concatenate([is_light[0], is_light[-1], is_light[:, 0], is_light[:, -1]])
    width = is_light.shape[1]
    corners = edges[[0, width - 1, width, 2 * width - 1]]
    return np.count_nonzero(edges) / edges.size + np.count_nonzero(corners) / 4 - 1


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
