"""Whether a column of no known role tells symbols apart, judged by where it changes."""

from typing import Any

import numpy as np
import pandas as pd

# A value for each of more strokes than this may as well number symbols of one stroke.
_MAX_STROKES = 12


def first_seam(
    cells: Any, points: np.ndarray, sample: np.ndarray, stroke: np.ndarray, numbered: bool
) -> int | None:
    """Return the first row at which `cells` seem to begin a symbol that the known columns miss.

    A clock or a measurement changes as the pen glides on, an identifier only where it is lifted.
    `sample` and `stroke` count from 0, and `numbered` says that a column names the samples.
    """
    changes = _changes(cells)
    changes = changes[sample[changes] == sample[changes - 1]]
    within = changes[stroke[changes] == stroke[changes - 1]]
    if len(within):
        if 2 * len(changes) >= len(points):
            return None
        # Named samples leave less doubt, so it takes a plainer leap to question them.
        leaps = within[_leap_sizes(points, within) > (2 if numbered else 1)]
        return int(leaps[0]) if 2 * len(leaps) > len(within) else None
    describes_strokes = numbered or len(changes) == stroke[-1] - sample.max() < _MAX_STROKES
    return int(changes[0]) if len(changes) and not describes_strokes else None


def _changes(cells: Any) -> np.ndarray:
    """Return the rows whose value differs from the last one given above."""
    try:
        codes, values = pd.factorize(np.array(cells, object) if isinstance(cells, list) else cells)
    except TypeError:  # Lists and objects identify nothing.
        return np.empty(0, np.intp)
    given = np.flatnonzero(np.append(values.astype(object) != "", False)[codes])
    return given[1:][np.diff(codes[given]) != 0]


def _leap_sizes(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return how far the step to each row departs from those around it, in ordinary steps."""
    steps = np.diff(points[:, 0] + 1j * points[:, 1])
    if not steps.any():
        return np.zeros(len(rows))
    padded = np.pad(steps, 1, mode="reflect")
    before, step, after = padded[rows - 1], padded[rows], padded[rows + 1]
    # A slow pen on a grid of pixels rests between its steps.
    usual = np.median(abs(steps[steps != 0]))
    return abs(step - (before + after) / 2) / np.maximum(abs(before), abs(after)).clip(usual)
