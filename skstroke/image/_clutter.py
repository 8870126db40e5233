"""Which of the blots that remain when lines are erased are writing, and which are the form's."""

from skstroke.image._sheet import Blot, Layout, Line, Sheet, length_of, middle_of, side_of, window


def sort_blots(rest: Sheet, layout: Layout) -> tuple[list[Blot], list[Blot], bool]:
    """Return the symbol's blots and the form's, and whether those include the ticks of a comb."""
    symbol, clutter, crumbs, ticks = [], [], [], []
    for blot in rest.blots:
        touched = [line for line in layout.lines if line.touches(blot.box)]
        if _is_sliver(blot, layout, 0):
            clutter.append(blot)
        elif any(_is_crumb(blot, line) for line in touched) or _is_ghost(blot, touched, rest):
            crumbs.append(blot)
        elif any(_is_tick(blot, line) for line in touched):
            ticks.append(blot)
        elif not blot.is_speck:
            symbol.append(blot)
    if len(ticks) == 1 and not symbol:
        return ticks, clutter + crumbs, False
    # What lies beyond the nearest line or tick on each side belongs to a neighbouring cell.
    walls = [(line.axis, line.place) for line in layout.lines if layout.side(line)]
    walls += [
        (1, middle_of(tick.box[1])) for tick in ticks if length_of(tick.box[0]) > tick.pen * 2
    ]
    inside = [
        blot
        for blot in symbol
        if not _is_sliver(blot, layout, 0.12)
        and all(
            (middle_of(blot.box[axis]) > place) == (middle_of(layout.box[axis]) > place)
            for axis, place in walls
        )
    ]
    clutter += [blot for blot in crumbs if not _is_cut(blot, inside)]
    if inside:
        clutter += [blot for blot in symbol if blot not in inside and not _is_cut(blot, inside)]
    symbol = [blot for blot in symbol if blot not in clutter]
    if not any(max(map(length_of, blot.box)) > 2.5 * blot.pen for blot in symbol):
        symbol = []  # Dots alone, as of ÷, say nothing about the lines.
    return symbol, clutter + ticks, len(ticks) > 1


def _is_cut(blot: Blot, inside: list[Blot]) -> bool:
    """Tell whether a blot beyond a line is so near the symbol as to be a piece cut off it."""
    return any(
        max(map(length_of, blot.box)) < max(map(length_of, other.box))
        and max(max(a[0] - b[1], b[0] - a[1]) for a, b in zip(blot.box, other.box, strict=True))
        < 2 * other.pen
        for other in inside
    )


def _is_crumb(blot: Blot, line: Line) -> bool:
    """Tell whether a blot that touches a line is only what its ragged edge or corner left."""
    across, along = length_of(blot.box[line.axis]), length_of(blot.box[1 - line.axis])
    offset = abs(middle_of(blot.box[line.axis]) - line.place_at(middle_of(blot.box[1 - line.axis])))
    is_alongside = offset + (across - abs(line.slope) * along) / 2 < line.reach + 0.5
    return is_alongside or max(across, along) < 0.12 * line.length


def _is_ghost(blot: Blot, touched: list[Line], rest: Sheet) -> bool:
    """Tell whether a blot is the faint blur that is left in the corner of a turned box."""
    return (
        len(touched) > 1
        and max(map(length_of, blot.box)) < 0.35 * max(line.length for line in touched)
        and rest.ink[window(blot.box, 0)].max() < 0.35
    )


def _is_sliver(blot: Blot, layout: Layout, slack: float) -> bool:
    """Tell whether a blot is a piece of a box's side, within `slack` of the edge of the crop.

    The edge cuts such pieces from a box that is turned.
    """
    return len(layout.lines) > 1 and any(
        min(low, layout.shape[axis] - high) <= slack * layout.shape[axis]
        and high - low <= layout.lines[0].thickness + 1 + slack * length_of(blot.box[1 - axis])
        and high - low <= length_of(blot.box[1 - axis]) / 3
        for axis, (low, high) in enumerate(blot.box)
    )


def _is_tick(blot: Blot, line: Line) -> bool:
    """Tell whether a blot that touches a line is a tick that parts the cells of a comb field."""
    length, width = length_of(blot.box[0]), length_of(blot.box[1])
    return (
        line.axis == 0
        and side_of(middle_of(blot.box[1]), line.span) != 0
        and width < min(line.thickness + 1.5 + abs(line.slope) * length, length)
    )
