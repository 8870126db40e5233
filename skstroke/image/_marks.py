"""Kernels that find the marks on a crop: connected blots, and lines drawn with a ruler."""

import numpy as np

from skstroke._utils.jit import jit

LARGEST_SPECK = 0.17  # As a share of the crop's longer side.
_MAX_SLOPE = 0.1  # About 6°.
_MAX_LINES = 12  # In each direction.


@jit
def find_blots(source: np.ndarray, start: float) -> tuple[np.ndarray, np.ndarray]:
    """Label the 8-connected sets of pixels above `start` from 1, and measure them.

    A row holds a set's half-open box (top, bottom, left, right), its area, its perimeter, and
    whether it is a speck: small beside the crop, and too compact to be a stroke.
    """
    height, width = source.shape
    labels = np.empty((height, width), np.int32)
    n_pixels = 0
    for y in range(height):
        for x in range(width):
            labels[y, x] = -1 if source[y, x] > start else 0
            n_pixels += source[y, x] > start
    stack, blots, n_blots = np.empty((n_pixels, 2), np.int32), np.empty((n_pixels, 7), np.int32), 0
    for first_y in range(height):
        for first_x in range(width):
            if labels[first_y, first_x] >= 0:
                continue
            n_blots += 1
            labels[first_y, first_x], stack[0, 0], stack[0, 1] = n_blots, first_y, first_x
            bottom, left, right, area, perimeter, n_waiting = 0, width, 0, 0, 0, 1
            while n_waiting:
                n_waiting -= 1
                y, x = stack[n_waiting, 0], stack[n_waiting, 1]
                bottom, left, right = max(bottom, y + 1), min(left, x), max(right, x + 1)
                area, perimeter = area + 1, perimeter + 4
                for row in range(max(y - 1, 0), min(y + 2, height)):
                    for column in range(max(x - 1, 0), min(x + 2, width)):
                        perimeter -= (labels[row, column] != 0) & ((row == y) != (column == x))
                        if labels[row, column] < 0:
                            labels[row, column] = n_blots
                            stack[n_waiting, 0], stack[n_waiting, 1] = row, column
                            n_waiting += 1
            size = max(bottom - first_y, right - left)
            is_speck = size <= LARGEST_SPECK * max(height, width) and (
                size <= 6 or area > 0.55 * size**2
            )
            blot = blots[n_blots - 1]
            blot[0], blot[1], blot[2], blot[3] = first_y, bottom, left, right
            blot[4], blot[5], blot[6] = area, perimeter, is_speck
    return labels, blots[:n_blots]


@jit
def _fit_edge(
    xs: np.ndarray, ys: np.ndarray, chosen: np.ndarray, height: int, width: int
) -> tuple[float, float, int]:
    """Find the nearly level line through most of the chosen points, and keep only those chosen.

    A Hough transform finds it and least squares refines it. Return its y at x = 0, its slope and
    the number of points.
    """
    n_tilts = min(int(_MAX_SLOPE * width / 1.5) + 1, 16)
    reach = int(_MAX_SLOPE * width) + 2
    votes = np.empty(height + 2 * reach + 1, np.int32)
    most, intercept, slope = 0, 0.0, 0.0
    for step in range(2 * n_tilts + 1):
        tilt = _MAX_SLOPE * ((step + 1) // 2) / n_tilts * (1 if step % 2 else -1)  # Level first.
        for cell in range(len(votes)):
            votes[cell] = 0
        for i in range(len(xs)):
            if chosen[i]:
                cell = int(ys[i] - tilt * xs[i] + reach + 0.5)
                votes[cell] += 1
                if votes[cell] > most:
                    most, intercept, slope = votes[cell], float(cell - reach), tilt
    tolerance = 0.8 + width / 300
    for _ in range(2):
        n = sum_x = sum_y = sum_xx = sum_xy = 0.0
        for i in range(len(xs)):
            if chosen[i] and abs(ys[i] - intercept - slope * xs[i]) < tolerance:
                n, sum_x, sum_y = n + 1, sum_x + xs[i], sum_y + ys[i]
                sum_xx, sum_xy = sum_xx + xs[i] * xs[i], sum_xy + xs[i] * ys[i]
        slope = (n * sum_xy - sum_x * sum_y) / (n * sum_xx - sum_x * sum_x + 1e-9)
        intercept = (sum_y - slope * sum_x) / n
    count = 0
    for i in range(len(xs)):
        chosen[i] = chosen[i] and abs(ys[i] - intercept - slope * xs[i]) < tolerance
        count += chosen[i]
    return intercept, slope, count


@jit
def find_lines(mask: np.ndarray, shortest: float) -> np.ndarray:
    """Return the nearly level and nearly upright bands of ink that have two straight edges.

    A row holds whether the band is upright, the half-open range that it covers along its length,
    and the intercept and slope of its first and of its last pixel across. Other ink may touch or
    cross up to two thirds of it.
    """
    lines, n_lines = np.empty((2 * _MAX_LINES, 7)), 0
    pixels = mask.reshape(mask.size)
    runs = np.empty((3, (mask.size + mask.shape[0] + mask.shape[1]) // 2), np.int32)
    for upright in range(2):
        # An upright line is a level one of the transposed image.
        height, width = mask.shape[upright], mask.shape[1 - upright]
        down, along = (1, height) if upright else (width, 1)
        n_runs = 0
        for x in range(width):
            was_ink = False
            for y in range(height):
                is_ink = pixels[y * down + x * along]
                if is_ink:
                    if not was_ink:
                        runs[0, n_runs], runs[1, n_runs] = x, y
                        n_runs += 1
                    runs[2, n_runs - 1] = y
                was_ink = is_ink
        xs, tops, bottoms = runs[0, :n_runs], runs[1, :n_runs], runs[2, :n_runs]
        unused, chosen = np.empty(n_runs, np.bool_), np.empty(n_runs, np.bool_)
        for i in range(n_runs):
            unused[i] = True
        for _ in range(_MAX_LINES):
            for i in range(n_runs):
                chosen[i] = unused[i]
            top, top_slope, count = _fit_edge(xs, tops, chosen, height, width)
            if count < max(0.6 * shortest, 7):
                break
            bottom, bottom_slope, _ = _fit_edge(xs, bottoms, chosen, height, width)
            # The longest stretch in which ink fills the band, but for small gaps.
            start = stop = first = 0
            last, slack = -width, 0.8 + width / 300
            for x in range(width):
                upper, lower = top + top_slope * x, bottom + bottom_slope * x
                middle = (upper + lower) / 2
                is_filled = (upper < lower + 1) & (-1 < middle < height)
                for edge in min(upper + slack, middle), middle, max(lower - slack, middle):
                    above = min(max(int(edge + 0.2), 0), height - 1) * down + x * along
                    below = min(max(int(edge + 0.8), 0), height - 1) * down + x * along
                    is_filled &= pixels[above] | pixels[below]
                if is_filled:
                    first, last = x if x - last > 2 + width / 25 else first, x
                    if last + 1 - first > stop - start:
                        start, stop = first, last + 1
            count = 0
            for i in range(n_runs):
                count += chosen[i] and start <= xs[i] < stop
            for i in range(n_runs):
                unused[i] &= not (chosen[i] and (start <= xs[i] < stop or count < 3))
            length = stop - start
            thickness = bottom - top + 1 + (bottom_slope - top_slope) * (start + stop) / 2
            # A stout band from edge to edge is a stroke of a tight crop, unless it is a margin.
            is_margin = length >= width - 1 and (top < 0.5 or bottom > height - 1.5)
            is_slender = is_margin or length >= thickness * (3.3 if length < width - 1 else 5)
            is_level = abs(top_slope + bottom_slope) < 2.6 * _MAX_SLOPE
            if length >= shortest and 3 * count >= length and is_slender and is_level:
                line = lines[n_lines]
                line[0], line[1], line[2] = upright, start, stop
                line[3], line[4], line[5], line[6] = top, top_slope, bottom, bottom_slope
                n_lines += 1
    return lines[:n_lines]


@jit
def erase_lines(ink: np.ndarray, lines: np.ndarray, start: float) -> np.ndarray:
    """Return the image without `lines`, but with the strokes that cross or touch them.

    `start` is the height at which marks begin.
    """
    # `beside` lacks the lines, and `bare` their blurred fringes too.
    bare, beside, out = np.empty(ink.size), np.empty(ink.size), np.empty(ink.size)
    pixels = ink.reshape(ink.size)
    for i in range(ink.size):
        bare[i] = beside[i] = out[i] = pixels[i]
    # All lines go before any stroke is mended, or each would pass for a stroke that meets another.
    for mend in range(2):
        for j in range(len(lines)):
            line = lines[j]
            upright = int(line[0])
            height, width = ink.shape[upright], ink.shape[1 - upright]
            down, along = (1, height) if upright else (width, 1)
            fringe = 1 + int(line[2] - line[1]) // 100  # A scanner blurs the edges.
            for x in range(max(int(line[1]) - fringe, 0), min(int(line[2]) + fringe, width)):
                top = int(line[3] + line[4] * x + height + 0.1) - height
                bottom = int(line[5] + line[6] * x + height + 0.9) - height
                before, after = top - fringe - 1, bottom + fringe + 1
                for y in range(max(before + 1, 0), min(after, height)):
                    at = y * down + x * along
                    if not mend:
                        bare[at] = out[at] = 0.0
                        beside[at] *= y < top or y > bottom
                        continue
                    # A stroke goes on where it shows on both sides, straight across or aslant.
                    value = 0.0
                    for lean in range(-2, 3):
                        x_before = x - int(0.5 * lean * (y - before))
                        x_after = x + int(0.5 * lean * (after - y))
                        is_inside = min(x_before, x_after) >= 0 and max(x_before, x_after) < width
                        if is_inside and before >= 0 and after < height:
                            enters = bare[before * down + x_before * along]
                            leaves = bare[after * down + x_after * along]
                            value = max(value, min(enters, leaves))
                    # One that bulges from one side lies partly under the line.
                    for side in top - 1, bottom + 1:
                        if 0 <= side < height and abs(y - side) <= 2 * fringe:
                            bulge = beside[side * down + x * along]
                            value = max(value, bulge * (bulge > start))
                    out[at] = max(out[at], min(value, pixels[at]))
    return out.reshape(ink.shape)
