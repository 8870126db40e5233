"""Which straight lines of a crop belong to the form, and which to the symbol.

Symbols have straight strokes too, and a tight crop takes them from edge to edge. So a line is
erased only on evidence that the writer did not draw it. In doubt it stays.
"""

import numpy as np

from skstroke.image._clutter import sort_blots
from skstroke.image._sheet import (
    Blot,
    Box,
    Layout,
    Line,
    Sheet,
    around,
    length_of,
    middle_of,
    side_of,
    window,
)

# In fewer pixels a stroke looks as straight as a ruled line, so only whole boxes are looked for.
SHORTEST_RULING = 21


def without_rulings(sheet: Sheet) -> np.ndarray | None:
    """Return the ink less the lines of the form, or None if it has none."""
    lines = sheet.lines()
    while len(lines) > 3 or any(line.length >= SHORTEST_RULING for line in lines):
        layout = Layout(lines, sheet.ink.shape)
        if len(long_lines := [line for line in lines if _is_long(line, layout)]) < len(lines):
            lines = long_lines
            continue
        rest = sheet.under(lines)
        symbol, clutter, has_ticks = sort_blots(rest, layout)
        if not symbol:
            is_form = _is_empty_form(layout, sheet, has_ticks)
            return rest.without(clutter) if is_form else None
        is_comb = has_ticks and layout.anchored == lines
        rulings = [
            line for line in lines if is_comb or _is_ruling(line, layout, symbol, sheet, rest)
        ]
        if len(rulings) == len(lines):
            return _within(rest.without(clutter), around([blot.box for blot in symbol]))
        lines = rulings  # The others are strokes, which changes what the symbol is.
    return None


def _within(ink: np.ndarray, box: Box) -> np.ndarray:
    """Return the ink in and near `box`, which leaves out the faint ghosts of erased lines."""
    near = window(box, 2 + 0.2 * max(map(length_of, box)))
    kept = np.zeros_like(ink)
    kept[near] = ink[near]
    return kept


def _is_long(line: Line, layout: Layout) -> bool:
    """Tell whether `line` could be a ruling. One that is short, or inside a box, is a stroke."""
    longest = max(other.length for other in layout.lines)
    low, high = layout.box[line.axis]
    is_outermost = min(line.place - low, high - line.place) < line.reach + 0.03 * longest
    if layout.is_closed and not is_outermost:
        # The inner wall of a comb, or a box inside a margin, is about as long as those around it.
        if line.length < 0.6 * length_of(layout.box[1 - line.axis]):
            return False
        is_parallel = Layout([line, layout.lines[0]], layout.shape).is_square
        return is_parallel and line in layout.anchored and layout.side(line) != 0
    if line in layout.anchored:
        return True
    if is_outermost and any(layout.meets(line, end) for end in line.span):
        return line.length > max(0.8 * length_of(layout.box[1 - line.axis]), 0.55 * longest)
    return line.length > 0.85 * longest


def _is_ruling(line: Line, layout: Layout, symbol: list[Blot], sheet: Sheet, rest: Sheet) -> bool:
    """Tell whether `line` belongs to the form, given the blots that would be left as the symbol."""
    main, box = max(symbol, key=lambda blot: blot.area), around([blot.box for blot in symbol])
    has_other_pen = _is_other_pen(line, main.pen, sheet.shade(line) / rest.peak)
    is_apart = not any(line.touches(blot.box) for blot in symbol)
    n_touched = sum(other.touches(main.box) for other in layout.lines)
    is_free = not n_touched
    is_anchored = line in layout.anchored
    is_bar = not main.is_curved and length_of(main.box[0]) < length_of(main.box[1])  # As in E or 8.
    if layout.is_closed:
        return layout.is_cell or has_other_pen or is_free or not is_bar
    # A free stroke is seldom eight times as long as it is wide, and a form's line seldom less.
    is_stout = line.length < 8 * line.thickness and line.thickness < 1.8 * main.pen
    if not is_anchored and (is_stout or not layout.is_square):
        return False
    # A stroke covers a whole edge only in a tight crop, where ink reaches the far edge too.
    if is_anchored and layout.is_flush(line) and not _is_tight(sheet, line.axis):
        return True
    is_margin = layout.is_flush(line) and line.thickness > 2.5 * main.pen
    height, width = map(length_of, main.box)
    if height < max(width / 2, 3 * main.pen) and not (is_margin or layout.has_corner):
        return False  # The other bar of = or +, or the hook of a minus.
    # Lines around the symbol are the rest of a box, unless it joins them, as in N or R.
    is_within = all(
        low < middle_of(main.box[at]) < high for at, (low, high) in enumerate(layout.box)
    )
    if len(layout.lines) > 1 and is_within and n_touched < 2 - layout.has_corner and not is_bar:
        return True
    if is_anchored and has_other_pen and (is_apart or is_margin):
        return True
    # A stroke ends where its symbol does, but a ruling runs on past it.
    (start, stop), (low, high) = line.span, box[1 - line.axis]
    least = max(1.5, 0.05 * line.length)
    if not all(
        overshoot > least or layout.meets(line, end)
        for end, overshoot in [(start, low - start), (stop, stop - high)]
    ):
        return False
    if layout.has_corner:
        is_cut_off = is_anchored and not any(map(layout.is_flush, layout.lines))
        return is_free or is_cut_off or has_other_pen or main.is_curved
    # A lone line must also be longer than the symbol, or it could be the bar of a T or a J.
    excess = line.length / max(map(length_of, box))
    if line.axis == 1 and not is_apart:  # The stem of a 4 or a φ.
        return is_anchored and has_other_pen and line.length > 9 * line.thickness and excess > 1.3
    is_baseline = line.axis == 0 and side_of(line.place, box[0]) > 0
    is_clear = is_anchored and (is_apart or is_baseline) and not _is_tight(sheet, line.axis)
    if has_other_pen or main.is_curved or is_clear:
        return excess > 1.25
    return is_apart and excess > 1.6


def _is_other_pen(line: Line, pen: float, shade: float) -> bool:
    """Tell whether a line differs from the symbol in width, or in `shade` as a multiple of its."""
    if not (0.55 * pen < line.thickness + 0.2 and line.thickness < 1.8 * pen + 0.5):
        return True
    # The shade of a hairline depends on how it falls on the pixels.
    return not (0.5 < shade < 1.4 if pen > 2.3 else 0.4 < shade < 2)


def _is_empty_form(layout: Layout, sheet: Sheet, has_ticks: bool) -> bool:
    """Tell whether lines with nothing beside them are a form's, and not a 1, −, +, =, L, T or 0."""
    lines, shape = layout.lines, layout.shape
    if has_ticks and not layout.has_corner:
        return lines[0] in layout.anchored and not _is_tight(sheet, 0)
    inset = max(map(layout.inset, lines))
    if layout.has_corner and inset > (0.27 if layout.is_closed else 0.15):  # A +, T, E, H or π.
        return False
    if layout.has_corner and layout.is_cell and (layout.is_closed or layout.is_square):
        return True
    is_anchored = layout.anchored == lines
    if not (is_anchored or layout.is_square):
        return False
    thinnest, thickest = (extreme(line.thickness for line in lines) for extreme in (min, max))
    is_thin = min(line.length for line in lines) > 11 * thickest
    if not layout.has_corner:
        axis, length = lines[0].axis, lines[0].length
        offsets = [abs(line.place / shape[axis] - 0.5) for line in lines]
        if len(lines) > 1:  # The bars of = are closer together.
            is_far = length_of(layout.box[axis]) > 0.7 * length and min(offsets) > 0.1
            is_aligned = length_of(layout.box[1 - axis]) < min(it.length for it in lines) + 2
            return is_far and (is_anchored or (is_aligned and layout.fills_crop))
        if is_anchored and layout.is_flush(lines[0]) and shape[axis] > 0.7 * length:
            return True  # A margin.
        # Data sets scale a 1 or a minus from edge to edge, but they also centre it.
        return (
            is_anchored and shape[axis] > 0.4 * length and offsets[0] > (0.08 if is_thin else 0.2)
        )
    if is_anchored and thickest > 1.3 * thinnest + 0.5:  # No one pen drew them.
        return True
    # An L, a square 7, a U or a square 0 reaches the edges only of a tight crop, which is tall.
    if len(lines) > 2 or layout.side(lines[0]) != layout.side(lines[1]):
        is_tight = layout.is_closed or all(map(layout.is_flush, lines))
        is_wide = (len(lines) > 2 or layout.is_square) and layout.width >= 0.75 * layout.height
        return is_anchored and ((is_wide and layout.fills_crop) or not is_tight)
    return is_anchored or (is_thin and layout.fills_crop)


def _is_tight(sheet: Sheet, axis: int) -> bool:
    """Tell whether the writing reaches both edges of the crop along `axis`."""
    return sheet.extent[axis] > sheet.ink.shape[axis] - 2
