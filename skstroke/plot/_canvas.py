"""What the displays share: one axes each, on which a symbol fills a cell one unit wide."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from skstroke._ink import Ink
from skstroke._ink.drawing import STROKE_COLORS, fit_unit_box
from skstroke._utils.text import printable

INK, ACCENT, FAINT, GREY = STROKE_COLORS[0], STROKE_COLORS[1], "#d9d9d9", "#595959"
FONT_SIZE = 8
CHARACTER_INCHES = 0.62 * FONT_SIZE / 72

_MARGIN_INCHES = 0.05
_SYMBOL_SIZE = 0.72
_ARROW_LENGTH = 0.09
_MAX_NUMBERED_STROKES = 9


class Display:
    """A picture that keeps its data, and after `plot` also `ax_` and `figure_`."""

    ax_: Axes
    figure_: Any  # A figure, or the subfigure that holds the caller's axes.

    def _adopt(self, ax: Axes) -> Axes:
        self.ax_, self.figure_ = ax, ax.figure
        return ax

    def _cells(
        self, ax: Axes | None, x: tuple[float, float], y: tuple[float, float], cell_inches: float
    ) -> Axes:
        """Return bare axes with square units, on which y grows downward as it does in ink."""
        if ax is None:  # Sized by hand, since a layout engine would be slow with so many texts.
            inches = cell_inches * np.ptp([x, y], axis=1) + 2 * _MARGIN_INCHES
            margins = _MARGIN_INCHES / inches
            figure = plt.figure(figsize=inches, layout="none")
            ax = figure.add_axes((*margins, *(1 - 2 * margins)))
        ax.set(xlim=x, ylim=y[::-1], aspect="equal", autoscale_on=False)
        ax.set_axis_off()
        return self._adopt(ax)


def write(ax: Axes, x: float, y: float, text: Any, **style: Any) -> Text:
    """Add text that is never taken for TeX, whatever it holds."""
    style = {"ha": "center", "va": "center", "fontsize": FONT_SIZE, "color": INK, **style}
    return ax.text(x, y, str(text), parse_math=False, usetex=False, **style)


def shorten(label: Any, width: int) -> str:
    """Cut the middle out of a long label, since look-alikes tend to differ at the ends."""
    text = printable(" ".join(str(label).split()))
    return text if len(text) <= width else f"{text[: (width - 1) // 2]}…{text[-(width // 2) :]}"


def draw_samples(
    ax: Axes, samples: Ink | np.ndarray, centres: np.ndarray, *, order: bool = True
) -> None:
    """Draw ink or images in the cells around `centres`."""
    if isinstance(samples, Ink):
        draw_ink(ax, samples, centres, order=order)
    else:
        for image, centre in zip(samples, centres, strict=True):
            draw_image(ax, image, centre)


def draw_image(ax: Axes, image: np.ndarray, centre: Sequence[float], **style: Any) -> None:
    """Draw an image in a frame, with high values dark."""
    (x, y), (dy, dx) = centre, 0.43 * np.array(image.shape) / max(image.shape)
    style = {"cmap": "gray_r", "interpolation": "nearest", **style}
    ax.imshow(image, extent=(x - dx, x + dx, y + dy, y - dy), origin="upper", **style)
    ax.add_patch(plt.Rectangle((x - dx, y - dy), 2 * dx, 2 * dy, fill=False, ec=FAINT, lw=0.6))


def draw_ink(
    ax: Axes, ink: Ink, centres: np.ndarray, *, order: bool = True, points: bool = False
) -> None:
    """Draw symbols. `order` marks each stroke's number and direction, and `points` its points."""
    strokes, colors = [], []
    for symbol, centre in zip(map(fit_unit_box, ink), centres, strict=True):
        palette = cycle(STROKE_COLORS if order else [INK])
        for number, (stroke, color) in enumerate(zip(symbol, palette, strict=False), start=1):
            strokes.append(centre + _SYMBOL_SIZE * stroke)
            colors.append(color)
            if order and 1 < len(symbol) <= _MAX_NUMBERED_STROKES:
                away = _outward(strokes[-1])
                x, y = strokes[-1][0] + 0.09 * (away if away.any() else np.array([1.0, 0.0]))
                halo = [withStroke(linewidth=1.5, foreground="white")]
                write(ax, x, y, number, color=color, fontsize=6, path_effects=halo)
    width = 0.6 if points else 1.2
    ax.add_collection(
        LineCollection(strokes, colors=colors, lw=width, capstyle="round", joinstyle="round")
    )
    if points:
        shades = np.repeat(colors, list(map(len, strokes)))
        xs, ys = np.concatenate(strokes).T
        ax.scatter(xs, ys, s=3, c=shades, lw=0)
    # A stroke of no length would be invisible without its mark.
    marked = [i for i, stroke in enumerate(strokes) if order or (stroke == stroke[0]).all()]
    xs, ys = np.reshape([strokes[i][0] for i in marked], (-1, 2)).T
    ax.scatter(xs, ys, s=12, c=[colors[i] for i in marked], lw=0, zorder=2.5)
    if order:
        heads = [_arrowhead(stroke) for stroke in strokes]
        ax.add_collection(PolyCollection(heads, facecolors=colors, lw=0, zorder=2.5))


def _outward(stroke: np.ndarray) -> np.ndarray:
    """Return the unit vector that points out of a stroke's start; 0 if the stroke is too short."""
    offsets = stroke[0] - stroke
    distances = np.hypot(*offsets.T)
    far = np.argmax(distances >= _ARROW_LENGTH)
    return offsets[far] / distances[far] if far else np.zeros(2)


def _arrowhead(stroke: np.ndarray) -> np.ndarray:
    along = _ARROW_LENGTH * _outward(stroke[::-1])
    across = 0.4 * along[::-1] * (-1, 1)
    return stroke[-1] + [0.35 * along, across - 0.65 * along, -across - 0.65 * along]
