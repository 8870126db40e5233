"""The shapes that `make_symbols` starts from.

A point is two hexadecimal digits, x then y. Capitals start at y = 0, small letters at 4, the
baseline is 9 and descenders reach c. A smooth curve passes through the points, except at those
marked "!", which are corners. "/" lifts the pen. A class may have several ways of being written.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import block_diag

from skstroke._ink import offsets_from_counts

_TEMPLATES = {
    "0": ("30 12 05 18 39 57 53 30",),
    "1": ("20 29", "03 30! 39", "02 20! 29 / 09 49"),
    "2": ("02 20 51 44 09! 59", "02 20 51 45 19 08 17 39 69"),
    "3": ("01 30 52 24! 56 48 29 08", "00 50! 24! 56 39 08"),
    "4": ("30 06! 66 / 42 49", "49 40! 06! 66", "00 05! 55 / 50 49"),
    "5": ("10 04! 34 56 39 08 / 10 50", "50 10! 04! 34 56 39 08"),
    "6": ("40 12 06 29 58 45 25 07",),
    "7": ("00 50! 29", "00 50! 29 / 15 55"),
    "8": ("51 30 01 24 57 39 07 34 51", "30 12 34 52 30 / 34 07 39 67 34"),
    "9": ("51 30 02 14 43 51! 49", "51 30 02 14 43 51! 56 39 18"),
    "+": ("06 66 / 33 39",),
    "-": ("06 66",),
    "=": ("05 65 / 07 67",),
    "(": ("30 13 05 18 3b",),
    ")": ("00 23 35 28 0b",),
    "a": ("45 24 06 19 38 44! 48 59",),
    "b": ("00 09! 16 35 47 29 09",),
    "c": ("45 24 06 18 29 48",),
    "d": ("46 25 07 19 38 40! 48 59", "46 25 07 19 47 / 40 49"),
    "e": ("07 36 45 24 06 29 48",),
    "f": ("51 40 22 29 / 04 44",),
    "g": ("45 24 06 28 44! 4a 2c 0b",),
    "h": ("00 09! 16 35 46 49",),
    "i": ("15 18 29 / 12",),
    "k": ("00 09 / 44 07! 49",),
    "m": ("04 09! 15 24 35 39! 45 54 65 69",),
    "n": ("04 09! 15 34 45 49",),
    "o": ("24 05 07 29 48 45 24",),
    "p": ("04 0c / 05 24 46 28 08", "04 0c! 06 24 46 28 08"),
    "r": ("04 09! 15 34 45",),
    "s": ("45 24 05 26 48 29 08",),
    "t": ("21 28 39 58 / 04 44",),
    "u": ("04 08 19 38 44! 48 59",),
    "v": ("04 29! 44",),
    "x": ("04 49 / 44 09", "05 14 36 19 08 / 65 54 36 59 68"),
    "y": ("04 29 / 44 1c", "04 17 28 44! 4a 2c 0b"),
    "z": ("04 44! 09! 49", "04 44! 09! 49 / 16 36"),
    "A": ("09 30! 69 / 16 56",),
    "C": ("72 40 12 05 28 49 77",),
    "E": ("50 00! 09! 59 / 04 44", "00 09 / 00 50 / 04 44 / 09 59"),
    "S": ("61 30 02 34 67 39 08",),
    "T": ("00 60 / 30 39",),
    "V": ("00 39! 70",),
    "/": ("50 0b",),
    ",": ("18 1a 0b",),
    "\\prime": ("10 11 03",),
    "\\times": ("04 48 / 44 08",),
    "\\div": ("06 66 / 34 / 38",),
    "\\lt": ("53 06! 59",),
    "\\gt": ("03 56! 09",),
    "\\alpha": ("64 47 29 07 14 35 58 69",),
    "\\pi": ("04 64 / 24 19 / 44 48 59",),
    "\\sum": ("70 00! 45! 0b! 7b",),
    "\\int": ("51 40 32 3a 1c 0b",),
    "\\infty": ("46 24 06 28 46 64 86 68 46",),
}

LABELS = np.array(list(_TEMPLATES), dtype=object)

_POINTS_PER_UNIT = 3


class Templates(NamedTuple):
    """All templates, padded with zeros to as many controls and strokes as the largest has.

    The points of each are `basis @ controls`, so that moving a control bends it smoothly.
    """

    class_offsets: np.ndarray  # Where the templates of each class begin.
    controls: np.ndarray
    bases: list[np.ndarray]
    stroke_sizes: np.ndarray


@cache
def parse_templates() -> Templates:
    """Return every way of writing every class."""
    ways = [
        [_parse_stroke(stroke.split()) for stroke in template.split("/")]
        for templates in _TEMPLATES.values()
        for template in templates
    ]
    n_controls = max(sum(len(controls) for controls, _ in way) for way in ways)
    library = Templates(
        class_offsets=offsets_from_counts(list(map(len, _TEMPLATES.values()))),
        controls=np.zeros((len(ways), n_controls, 2)),
        bases=[],
        stroke_sizes=np.zeros((len(ways), max(map(len, ways))), np.intp),
    )
    for number, way in enumerate(ways):
        controls, bases = zip(*way, strict=True)
        basis = block_diag(*bases)
        library.controls[number, : basis.shape[1]] = np.concatenate(controls)
        library.bases.append(np.pad(basis, [(0, 0), (0, n_controls - basis.shape[1])]))
        library.stroke_sizes[number, : len(way)] = list(map(len, bases))
    return library


def _parse_stroke(tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the controls of a stroke, and its basis."""
    controls = np.array([(int(token[0], 16), int(token[1], 16)) for token in tokens], dtype=float)
    arcs = np.r_[0, np.linalg.norm(np.diff(controls, axis=0), axis=1).cumsum()]
    corners = {0, len(tokens) - 1} | {i for i, token in enumerate(tokens) if token.endswith("!")}
    identity = np.eye(len(tokens))
    basis = [identity[:1]]
    for a, b in pairwise(sorted(corners)):
        curve = CubicSpline(arcs[a : b + 1], identity[a : b + 1], bc_type="natural")
        times = np.linspace(0, 1, round(_POINTS_PER_UNIT * (arcs[b] - arcs[a])) + 1)[1:]
        eased = times - 0.1 * np.sin(2 * np.pi * times)  # The pen slows at ends and corners.
        basis.append(curve(arcs[a] + (arcs[b] - arcs[a]) * eased))
    return controls, np.concatenate(basis)
