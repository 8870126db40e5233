"""A kernel that turns rows of plain decimal numbers into points."""

import numpy as np

from skstroke._utils.jit import jit

# A whole number of 15 digits and a power of ten up to 1e15 are exact as floats, so that their
# quotient is rounded just as `float` rounds the text (Clinger, 1990).
_EXACT_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])
_ZERO, _NINE, _DOT, _MINUS, _PLUS, _SPACE, _LOWER_E, _UPPER_E = b"09.-+ eE"


@jit(inline=True)
def _digits(text: np.ndarray, at: np.uint64, whole: int) -> tuple[np.uint64, int]:
    while _ZERO <= text[at] <= _NINE:
        whole = whole * 10 + (text[at] - _ZERO)
        at += np.uint64(1)
    return at, whole


@jit(inline=True)
def _number(text: np.ndarray, at: np.uint64) -> tuple[np.uint64, float]:
    """Read a number. Its value is NaN if it is none, and infinite if `float` has to round it."""
    one = np.uint64(1)  # Unsigned indices spare numba the test for negative ones.
    negative = text[at] == _MINUS
    if negative or text[at] == _PLUS:
        at += one
    end, whole = _digits(text, at, 0)
    n_digits, n_decimals = np.int64(end - at), np.int64(0)
    if text[end] == _DOT:
        at = end + one
        end, whole = _digits(text, at, whole)
        n_decimals = np.int64(end - at)
    if n_digits + n_decimals == 0:
        return end, np.nan
    if text[end] == _LOWER_E or text[end] == _UPPER_E:
        at = end + one
        if text[at] == _MINUS or text[at] == _PLUS:
            at += one
        end, _ = _digits(text, at, 0)
        return end, np.inf if end > at else np.nan
    if n_digits + n_decimals > _EXACT_DIGITS:
        return end, np.inf
    value = whole / _POWERS[n_decimals]
    return end, -value if negative else value


@jit
def scan_strokes(
    text: np.ndarray,
    row_end: int,
    layouts: np.ndarray,
    points: np.ndarray,
    ends: np.ndarray,
    deferred: np.ndarray,
) -> int:
    """Fill `points` from strokes that each end in a zero byte, and `ends` with where they end.

    A stroke's row of `layouts` holds the columns of x and y and the most values that a point may
    have. If it is anything but equally long rows of plain numbers, it gets no points and its end
    is -1. Numbers left to `float` get a row of `deferred`: their flat index in `points`,
    start and stop. Returns how many those are.
    """
    one = np.uint64(1)
    at = np.uint64(0)
    n_points = n_deferred = 0
    for stroke in range(len(ends)):
        x, y, most = layouts[stroke, 0], layouts[stroke, 1], layouts[stroke, 2]
        first_point, first_deferred = n_points, n_deferred
        column = width = 0
        plain = True
        while plain:
            byte = text[at]
            if byte == row_end or byte == 0:
                if column:
                    plain = max(x, y) < column <= most and (width == 0 or width == column)
                    n_points, width, column = n_points + 1, column, 0
                if byte == 0:
                    break
                at += one
            elif byte <= _SPACE:
                at += one
            else:
                end, value = _number(text, at)
                plain = not np.isnan(value) and (text[end] <= _SPACE or text[end] == row_end)
                if plain and (column == x or column == y):  # noqa: SIM109  (`in` is slow)
                    index = 2 * n_points + (column == y)
                    points[index] = value
                    if value == np.inf:
                        deferred[n_deferred, 0] = index
                        deferred[n_deferred, 1] = at
                        deferred[n_deferred, 2] = end
                        n_deferred += 1
                at, column = end, column + 1
        if not plain:
            n_points, n_deferred = first_point, first_deferred
            while text[at]:
                at += one
        ends[stroke] = n_points if plain else -1
        at += one
    return n_deferred
