"""Digits as they are cut from scanned forms: in boxes and combs, on lines, beside margins."""

import numpy as np
from scipy import ndimage

KINDS = (
    "box",
    "box, crossed by the digit",
    "box, turned and grainy",
    "part of a box",
    "comb",
    "ruled line",
    "scanner margin",
)


def on_form(digit: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Return a grey scan, from 0 to 255, of a 28 × 28 digit whose ink runs from 0 to 1."""
    height, width = rng.integers(36, 53, 2)
    thickness = rng.integers(1, 4)
    top, left = rng.integers(0, 5, 2)
    bottom, right = (height, width) - rng.integers(0, 5, 2)
    # The digit's own margin is 4 pixels, so that it touches the box at most.
    y = rng.integers(max(top + thickness - 4, 0), min(bottom - thickness + 4, height) - 27)
    x = rng.integers(max(left + thickness - 4, 0), min(right - thickness + 4, width) - 27)
    if kind == "box, crossed by the digit":
        height, width, top, left = height + 12, width + 12, top + 6, left + 6
        bottom, right, y, x = bottom + 6, right + 6, y + 6, x + 6
        beyond = rng.integers(1, 5)
        y = rng.choice([top - 4 - beyond, bottom - 24 + beyond]).clip(0, height - 28)

    form = np.zeros((height, width))
    sides = [
        np.s_[top : top + thickness, left:right],
        np.s_[bottom - thickness : bottom, left:right],
        np.s_[top:bottom, left : left + thickness],
        np.s_[top:bottom, right - thickness : right],
    ]
    if kind == "part of a box":
        sides = [sides[side] for side in rng.permutation(4)[: rng.integers(2, 4)]]
    elif kind == "comb":
        ticks = slice(bottom - rng.integers(7, 18), bottom)
        sides = [(sides[1][0],), (ticks, sides[2][1]), (ticks, sides[3][1])]
    elif kind == "ruled line":
        level = y + rng.integers(12, 26)
        sides = [np.s_[level : level + min(thickness, 2)]]
    elif kind == "scanner margin":
        wide = rng.integers(2, 13)
        top, bottom = min(wide, y + 3), max(height - wide, y + 25)
        left, right = min(wide, x + 3), max(width - wide, x + 25)
        margins = np.s_[:top], np.s_[bottom:], np.s_[:, :left], np.s_[:, right:]
        sides = [margins[side] for side in rng.permutation(4)[: rng.integers(1, 5)]]
    for side in sides:
        form[side] = 1 if kind == "scanner margin" else 0.8
    grain = 0
    if kind == "box, turned and grainy":
        form, grain = ndimage.rotate(form, rng.uniform(-4, 4), reshape=False, order=1), 6
    ink = np.pad(digit, [(y, height - 28 - y), (x, width - 28 - x)]) * rng.uniform(0.5, 1)
    scan = 240 * (1 - form) * (1 - 0.9 * ink) + rng.normal(0, grain, form.shape)
    return scan.clip(0, 255).round()
