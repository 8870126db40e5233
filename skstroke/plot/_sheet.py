"""A sheet of symbols."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from skstroke._utils.validation import check_number
from skstroke.evaluation.samples import as_drawable
from skstroke.plot._canvas import Display, draw_samples, shorten, write

MAX_SAMPLES = 1000
_LINE = 15  # Characters of a label.


class SheetDisplay(Display):
    """Symbols in rows, each under its label.

    A stroke has a dot where it starts, an arrow where it ends, and a number and colour that give
    its place in the writing order.

    Parameters
    ----------
    X : ink, or array of shape (n_samples, height, width)
        Up to 1,000 samples.
    y : array-like of shape (n_samples,), optional
        Their labels, which are drawn as plain text.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> from skstroke.plot import SheetDisplay
    >>> display = SheetDisplay.from_samples(*make_symbols(20, random_state=0, return_X_y=True))
    """

    def __init__(self, X: Any, y: Any = None) -> None:
        self.X, self.y = X, y

    @classmethod
    def from_samples(
        cls, X: Any, y: Any = None, *, n_columns: int = 10, ax: Axes | None = None
    ) -> Self:
        """Draw the samples `X`, with the labels `y`."""
        return cls(X, y).plot(ax=ax, n_columns=n_columns)

    def plot(self, ax: Axes | None = None, *, n_columns: int = 10) -> Self:
        """Draw on `ax`, or in a new figure."""
        check_number("n_columns", n_columns, integer=True, at_least=1)
        samples = as_drawable(self.X)
        if not 0 < len(samples) <= MAX_SAMPLES:
            raise ValueError(
                f"A sheet holds 1 to {MAX_SAMPLES:,} samples, not {len(samples):,}. Pass a slice."
            )
        labels = [None] * len(samples) if self.y is None else list(self.y)
        if len(labels) != len(samples):
            raise ValueError(f"There are {len(labels):,} labels for {len(samples):,} samples.")
        rows, columns = np.divmod(np.arange(len(samples)), n_columns)
        headroom = 0.3 if pd.notna(labels).any() else 0.0
        centres = np.column_stack([columns, rows * (1 + headroom)])
        bottom = centres[-1, 1] + 0.5
        ax = self._cells(ax, (-0.5, columns.max() + 0.5), (-0.5 - headroom, bottom), 0.72)
        draw_samples(ax, samples, centres)
        for (x, y), label in zip(centres, labels, strict=True):
            if pd.notna(label):
                text = _fold(shorten(label, 2 * _LINE))
                size = min(9, 80 / np.clip(len(text), 1, _LINE))
                write(ax, x, y - 0.62, text, fontsize=size, linespacing=1)
        return self


def _fold(text: str) -> str:
    """Put a long label on two lines, broken between words if both parts then fit."""
    if len(text) <= _LINE:
        return text
    cuts = range(_LINE, len(text) - _LINE - 1, -1)
    cut = next((cut for cut in cuts if not text[cut - 1].isalnum()), _LINE)
    return f"{text[:cut]}\n{text[cut:]}"
