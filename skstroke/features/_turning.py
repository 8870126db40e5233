"""How much the pen turns, in the large and in the small.

The tremor of a hand does not shrink with the symbol, so fine turning hints at size in any units.
"""

import math

import numpy as np

from skstroke._ink.geometry import divide_paths
from skstroke._utils.jit import jit

_N_SEGMENTS, _N_PARTS = 64, 4
_STRIDES = 1, 4
# Added before the square root, which would otherwise magnify rounding errors on a straight line.
_FLOOR = 0.1


def turning(points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Return the root of the turning in each quarter of each path, for short and long chords."""
    starts = strokes[symbols]
    knots, arcs = divide_paths(points, starts, _N_SEGMENTS)
    return np.sqrt(_FLOOR + _sum_turns(knots, arcs[starts[1:] - 1]))


@jit
def _sum_turns(knots: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Add up the changes between consecutive chords, which for small turns are their angles."""
    sums = np.zeros((len(lengths), len(_STRIDES) * _N_PARTS))
    for k in range(len(lengths)):
        path = knots[k * (_N_SEGMENTS + 1) :]
        for scale, stride in enumerate(_STRIDES):
            chord = max(lengths[k] * stride / _N_SEGMENTS, 1e-300)
            for i in range(stride, _N_SEGMENTS, stride):
                dx = (path[i + stride, 0] - path[i, 0]) - (path[i, 0] - path[i - stride, 0])
                dy = (path[i + stride, 1] - path[i, 1]) - (path[i, 1] - path[i - stride, 1])
                part = scale * _N_PARTS + i * _N_PARTS // _N_SEGMENTS
                sums[k, part] += math.sqrt(dx * dx + dy * dy) / chord
    return sums
