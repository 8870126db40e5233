"""A quick first look at each crop, which spares clean ones the search for rulings and dust."""

import numpy as np

from skstroke._utils.jit import jit
from skstroke._utils.paper import BOLD, value_range
from skstroke._utils.polarity import paper_lightness
from skstroke.image._marks import LARGEST_SPECK

_FAINT = 0.15  # Fainter marks, as a share of the contrast, are left to the `noise` parameter.


@jit
def survey(
    images: np.ndarray, inverted: np.ndarray, guess: bool, cuts: np.ndarray, sizes: np.ndarray
) -> None:
    """Find the images that plainly hold a bold stroke on even paper, with no box around it.

    For those, `cuts` gets the value at which ink begins and `sizes` the longer side of the box
    around it. The others get a cut of NaN. With `guess`, each image may overrule `inverted`.
    """
    n_images, height, width = images.shape
    speck = LARGEST_SPECK * max(height, width)
    chains = np.empty(width + 1, np.intp)
    for i in range(n_images):
        image = images[i]
        low, high = value_range(image)
        lightness = paper_lightness(image, low / 2 + high / 2) if guess else 0.0
        if abs(lightness) >= 0.5:
            inverted[i] = lightness > 0
        paper, contrast = (high, low - high) if inverted[i] else (low, high - low)
        scale = 1 / contrast
        top, bottom, left, right = height, 0, width, 0
        n_faint = n_strong = n_runs = longest = n_top = n_bottom = 0
        for x in range(width + 1):
            chains[x] = 0
        for y in range(height):
            in_row = 0
            for x in range(width):
                in_row += (image[y, x] - paper) * scale > _FAINT
            if in_row:
                was_strong = False
                for x in range(width):
                    is_strong = (image[y, x] - paper) * scale > 0.5
                    n_strong += is_strong
                    n_runs += is_strong > was_strong
                    was_strong = is_strong
                n_top, n_bottom, n_faint = n_top or in_row, in_row, n_faint + in_row
                top, bottom = min(top, y), y + 1
                for x in range(width):
                    if not left <= x < right and (image[y, x] - paper) * scale > _FAINT:
                        left, right = min(left, x), max(right, x + 1)
            if longest <= speck and bottom >= y:
                # A stroke, unlike a speck, has a long run across or a long chain downward.
                run = before = 0
                for x in range(width):
                    is_strong, above = (image[y, x] - paper) * scale > 0.5, chains[x]
                    chains[x] = (1 + max(before, above, chains[x + 1])) * is_strong
                    run, before = (run + 1) * is_strong, above
                    longest = max(longest, run, chains[x])
        is_plain = (
            high - low > 2 * BOLD * max(-low, high)
            and longest > speck
            and n_faint < min(2.5 * n_strong, 0.8 * image.size)
            # Strokes break into fewer runs than as many pixels of salt and pepper would.
            and n_runs < 0.7 * n_strong * (1 - n_strong / image.size)
            # A box fills its first and last rows.
            and not min(n_top, n_bottom) == right - left > 9
        )
        cuts[i] = paper + _FAINT * contrast if is_plain else np.nan
        sizes[i] = max(bottom - top, right - left)
