"""Take from crops what was not written: boxes, ruled lines, margins, dust and grain."""

import math

import numpy as np

from skstroke._utils.jit import frozen
from skstroke._utils.padding import is_padding, unpadded
from skstroke._utils.paper import has_marks_only_if_reversed, level
from skstroke.image._marks import find_lines
from skstroke.image._rulings import SHORTEST_RULING, without_rulings
from skstroke.image._sheet import Line, Sheet
from skstroke.image._survey import survey

_MAX_LAYERS = 4  # A black margin can hide a grey box, and that a pencil stroke.


def clean_crops(images: np.ndarray, inverted: np.ndarray, guess: bool) -> np.ndarray:
    """Return the images with only their writing, and the blank ones in one shade.

    `inverted` says of each image that ink is low. It is brought up to date for the result, and
    with `guess` an image may overrule it.
    """
    is_padded = is_padding(images[:, -1, -1]) & (guess | ~inverted)
    cuts, sizes = np.empty(len(images)), np.empty(len(images))
    survey(images, inverted, guess, cuts, sizes)
    if min(images.shape[1:]) < 8:  # Only a stroke is cropped so narrowly.
        return images
    cleaned = None
    for i, (image, cut, size) in enumerate(zip(images, cuts.tolist(), sizes.tolist(), strict=True)):
        if size < SHORTEST_RULING and not math.isnan(cut):
            continue
        if is_padded[i] and (crop := unpadded(image)) is not None:
            writing, inverted[i] = _clean_padded(image, crop), False
        elif math.isnan(cut) or _may_be_ruled(image, inverted[i], cut, size):
            writing = _writing(*level(image, inverted[i]))
            is_blank = writing is not None and not writing.any()
            if is_blank and guess and has_marks_only_if_reversed(image, inverted[i]):
                inverted[i] = not inverted[i]
                writing = _writing(*level(image, inverted[i]))
        else:
            continue
        if writing is not None:
            cleaned = images.copy() if cleaned is None else cleaned
            cleaned[i], inverted[i] = writing, False
    return images if cleaned is None else frozen(cleaned)


def _clean_padded(image: np.ndarray, crop: tuple[slice, slice]) -> np.ndarray | None:
    """Clean the crop inside the padding of `read_images`. Return None if it needs nothing."""
    alone = frozen(image[crop][np.newaxis])
    # Ink of one shade is a stroke that fills its crop.
    if alone.min() == alone.max() or (ink := clean_crops(alone, np.zeros(1, bool), False)) is alone:
        return None
    writing = np.zeros_like(image)
    writing[crop] = np.maximum(ink[0], 0)
    return writing


def _may_be_ruled(image: np.ndarray, invert: bool, cut: float, size: float) -> bool:
    """Tell whether the ink, which is `size` pixels across, holds a very long line or several."""
    n_lines, shortest = 0, max(min(0.6 * size, min(image.shape)), 15.0)
    for line in map(Line, find_lines(image < cut if invert else image > cut, float(shortest))):
        if line.length > min(size, image.shape[1 - line.axis]) - 2:  # A margin is this long.
            return True
        if line.length > 7 * line.thickness:  # A stouter one is a stroke of a bold pen.
            n_lines += 1
            if n_lines > 1 or line.length > 0.8 * size:
                return True
    return False


def _writing(ink: np.ndarray, brightness: float) -> np.ndarray | None:
    """Peel off rulings and dust, strongest first. Return None if there are none."""
    for layer in range(_MAX_LAYERS):
        sheet = Sheet(ink, brightness)
        if not sheet.blots:
            break
        if sheet.writing:
            rest = without_rulings(sheet)
        else:
            rest = None if sheet.is_dotted else sheet.without(sheet.blots)
        if rest is None:
            return ink if layer else None
        ink, brightness = rest, sheet.brightness_of_rest
    return np.zeros_like(ink)
