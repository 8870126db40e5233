"""Take from crops what was not written: boxes, ruled lines, margins, dust and grain."""

import numpy as np

from skstroke._utils.jit import frozen
from skstroke._utils.paper import find_marks, level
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
    cuts, sizes = np.empty(len(images)), np.empty(len(images))
    survey(images, inverted, guess, cuts, sizes)
    if min(images.shape[1:]) < 8:  # Only a stroke is cropped so narrowly.
        return images
    cleaned = None
    for i in np.flatnonzero(np.isnan(cuts) | (sizes >= SHORTEST_RULING)):
        if not (np.isnan(cuts[i]) or _may_be_ruled(images[i], inverted[i], cuts[i], sizes[i])):
            continue
        ink, brightness = level(images[i], inverted[i])
        if guess and find_marks(ink, brightness)[1] == np.inf:
            # Heavy grain or shading can mislead the judge of polarity.
            inverted[i] = not inverted[i]
            ink, brightness = level(images[i], inverted[i])
        if (writing := _writing(ink, brightness)) is not ink:
            cleaned = images.copy() if cleaned is None else cleaned
            cleaned[i], inverted[i] = writing, False
    return images if cleaned is None else frozen(cleaned)


def _may_be_ruled(image: np.ndarray, invert: bool, cut: float, size: float) -> bool:
    """Tell whether the ink, which is `size` pixels across, holds a very long line or several."""
    lengths = []
    for row in find_lines(image < cut if invert else image > cut, max(0.6 * size, 15.0)):
        line = Line(row)
        across = image.shape[1 - line.axis]
        # A stout line is a stroke of a bold pen, unless it spans all the ink as a margin does.
        if line.length > 7 * line.thickness or line.length > min(size, across) - 2:
            lengths.append(line.length)
    return len(lengths) > 1 or any(length > 0.8 * size for length in lengths)


def _writing(ink: np.ndarray, brightness: float) -> np.ndarray:
    """Peel off rulings and dust, strongest first. Return `ink` itself if it has none."""
    for _ in range(_MAX_LAYERS):
        sheet = Sheet(ink, brightness)
        if not sheet.blots:
            break
        rest = without_rulings(sheet) if sheet.writing else sheet.without(sheet.blots)
        if rest is None:
            return ink
        ink, brightness = rest, sheet.brightness_of_rest
    return np.zeros_like(ink)
