"""Direction maps and trajectories on flat arrays."""

import math

import numpy as np

from skstroke._ink.geometry import TIE, bounding_box, distance
from skstroke._utils.jit import jit

# The shorter side counts as at least this share of the longer one. Otherwise stretching would
# magnify the tremor across a straight line.
_MIN_ASPECT = 0.1


@jit
def standardize(
    points: np.ndarray, starts: np.ndarray, moments: bool, stretch: float
) -> np.ndarray:
    """Centre each symbol on the origin with a longer side of 1; return the scales of its axes.

    With `moments`, the centre is the centroid and a side is four standard deviations.
    """
    scales = np.empty((len(starts) - 1, 2))
    for k in range(len(scales)):
        symbol = points[starts[k] : starts[k + 1]]
        left, top, width, height = bounding_box(symbol)
        x, y = left + width / 2, top + height / 2
        if moments:
            sum_x = sum_y = sum_xx = sum_yy = 0.0
            for i in range(len(symbol)):
                dx, dy = symbol[i, 0] - x, symbol[i, 1] - y
                sum_x, sum_y = sum_x + dx, sum_y + dy
                sum_xx, sum_yy = sum_xx + dx * dx, sum_yy + dy * dy
            dx, dy = sum_x / len(symbol), sum_y / len(symbol)
            x, y = x + dx, y + dy
            width = 4 * math.sqrt(max(sum_xx / len(symbol) - dx * dx, 0.0))
            height = 4 * math.sqrt(max(sum_yy / len(symbol) - dy * dy, 0.0))
        side = max(width, height, TIE)
        scales[k, 0] = 1 / (side * max(width / side, _MIN_ASPECT) ** stretch)
        scales[k, 1] = 1 / (side * max(height / side, _MIN_ASPECT) ** stretch)
        for i in range(len(symbol)):
            symbol[i, 0] = (symbol[i, 0] - x) * scales[k, 0]
            symbol[i, 1] = (symbol[i, 1] - y) * scales[k, 1]
    return scales


@jit(inline=True)
def _spread(position: float, blur: float, shares: np.ndarray) -> None:
    """Fill in the Gaussian weight of a position for each cell along one axis."""
    cell = (min(max(position, -0.5), 0.5) + 0.5) * len(shares) - 0.5
    for j in range(len(shares)):
        shares[j] = math.exp(-0.5 * ((cell - j) / blur) ** 2)


@jit(inline=True)
def _stamp(plane: np.ndarray, weight: float, rows: np.ndarray, columns: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(len(columns)):
            plane[i, j] += weight * rows[i] * columns[j]


@jit
def add_directions(
    points: np.ndarray,
    strokes: np.ndarray,
    symbols: np.ndarray,
    scales: np.ndarray,
    n_planes: int,
    period: float,
    pen_up_weight: float,
    blur: float,
    maps: np.ndarray,
) -> None:
    """Add each segment's length, where it lies, to the planes of its two nearest directions."""
    grid_size = maps.shape[2]
    rows, columns = np.empty(grid_size), np.empty(grid_size)
    for k in range(len(maps)):
        s = symbols[k] + 1
        for i in range(strokes[symbols[k]], strokes[symbols[k + 1]] - 1):
            weight, n_pieces = distance(points, i, i + 1) * grid_size, 1
            if i + 1 == strokes[s]:
                weight, n_pieces, s = weight * pen_up_weight, 2 * grid_size, s + 1
            if weight < TIE:
                continue
            dx, dy = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
            # Directions are those written, before any stretching (Liu and Zhou 2006).
            place = (math.atan2(dy / scales[k, 1], dx / scales[k, 0]) / period + 1) * n_planes
            below, above = maps[k, int(place) % n_planes], maps[k, (int(place) + 1) % n_planes]
            # Snap shares within TIE of 0 or 1. The features' square root would magnify the little
            # that rounding leaks into the next plane.
            share = min(max((place - int(place) - 0.5) * (1 + 2 * TIE) + 0.5, 0.0), 1.0)
            for piece in range(n_pieces):
                along = (piece + 0.5) / n_pieces
                _spread(points[i, 0] + along * dx, blur, columns)
                _spread(points[i, 1] + along * dy, blur, rows)
                _stamp(below, (1 - share) * weight / n_pieces, rows, columns)
                _stamp(above, share * weight / n_pieces, rows, columns)


@jit
def add_end_points(
    points: np.ndarray,
    strokes: np.ndarray,
    symbols: np.ndarray,
    weight: float,
    blur: float,
    maps: np.ndarray,
) -> None:
    """Add both ends of each stroke to the last plane."""
    rows, columns = np.empty(maps.shape[2]), np.empty(maps.shape[2])
    for k in range(len(maps)):
        for s in range(symbols[k], symbols[k + 1]):
            for i in (strokes[s], strokes[s + 1] - 1):
                _spread(points[i, 0], blur, columns)
                _spread(points[i, 1], blur, rows)
                _stamp(maps[k, -1], weight, rows, columns)


@jit
def lifted_shares(
    arcs: np.ndarray, strokes: np.ndarray, symbols: np.ndarray, n_segments: int
) -> np.ndarray:
    """Return the share of each equal part of a symbol's path that the pen spends in the air."""
    shares = np.zeros((len(symbols) - 1, n_segments))
    for k in range(len(shares)):
        spacing = max(arcs[strokes[symbols[k + 1]] - 1] / n_segments, TIE)
        for s in range(symbols[k] + 1, symbols[k + 1]):
            lift, landing = arcs[strokes[s] - 1] / spacing, arcs[strokes[s]] / spacing
            for j in range(int(lift), min(int(landing) + 1, n_segments)):
                shares[k, j] += min(landing, j + 1.0) - max(lift, float(j))
    return shares
