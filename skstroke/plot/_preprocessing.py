"""Symbols through each step of preprocessing."""

import re
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from skstroke._ink import Ink, as_ink
from skstroke.plot._canvas import GREY, Display, draw_ink, write

MAX_SYMBOLS = 50
_ROW = 1.2


class PreprocessingDisplay(Display):
    """Symbols after each step of preprocessing, a symbol a row, with their points.

    Every cell is scaled to its symbol, and the caption gives the number of points.

    Parameters
    ----------
    stages : list of (str, Ink)
        Each column's title and symbols.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> from skstroke.plot import PreprocessingDisplay
    >>> from skstroke.preprocessing import InkPreprocessor
    >>> ink = make_symbols(3, random_state=0).data
    >>> display = PreprocessingDisplay.from_estimator(InkPreprocessor(), ink)
    """

    def __init__(self, stages: list[tuple[str, Ink]]) -> None:
        self.stages = stages

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, *, ax: Axes | None = None) -> Self:
        """Draw up to 50 symbols `X` through a step, an `InkPreprocessor` or a pipeline of them.

        Of a whole recogniser's pipeline, the leading steps that give ink are drawn.
        """
        ink = as_ink(X)
        if not 0 < len(ink) <= MAX_SYMBOLS:
            raise ValueError(f"Pass 1 to {MAX_SYMBOLS} symbols, not {len(ink):,}.")
        stages = [("Input", ink)]
        for step in _steps(estimator):
            if not hasattr(step, "transform") or not isinstance(ink := step.transform(ink), Ink):
                break
            stages.append((re.sub("(?<=[a-z])(?=[A-Z])", "\n", type(step).__name__), ink))
        return cls(stages).plot(ax=ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or in a new figure."""
        rows = _ROW * np.arange(len(self.stages[0][1]))
        ax = self._cells(ax, (-0.5, len(self.stages) - 0.5), (-0.9, rows[-1] + 0.7), 0.95)
        for column, (title, ink) in enumerate(self.stages):
            write(ax, column, -0.7, title)
            centres = np.column_stack([np.full(len(rows), column), rows])
            draw_ink(ax, ink, centres, points=True)
            for row, symbol in zip(rows, ink, strict=True):
                count = sum(map(len, symbol))
                caption = f"{count:,} point" + "s" * (count > 1)
                write(ax, column, row + 0.56, caption, color=GREY, fontsize=6.5)
        return self


def _steps(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [step for _, part in estimator.steps for step in _steps(part)]
    if hasattr(estimator, "get_steps"):  # An InkPreprocessor.
        return list(estimator.get_steps())
    return [] if estimator in (None, "passthrough") else [estimator]
