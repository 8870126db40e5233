"""Accuracy against time."""

from itertools import cycle
from typing import Self

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from skstroke._ink.drawing import STROKE_COLORS
from skstroke._utils.text import printable
from skstroke._utils.validation import check_option
from skstroke.evaluation import Study
from skstroke.plot._canvas import FAINT, FONT_SIZE, GREY, Display

_COSTS = {"fit": "Time to fit (s)", "predict": "Time to predict the test set (s)"}


class CostDisplay(Display):
    """Each model's accuracy against its time.

    A mark is the mean accuracy and the median time. Its bars span the folds.

    Parameters
    ----------
    folds : DataFrame
        `Study.folds`.
    split : str, default=""
        How the data was split, for the title.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skstroke.evaluation import evaluate
    >>> from skstroke.plot import CostDisplay
    >>> study = evaluate(GaussianNB(), *load_digits(return_X_y=True), verbose=False)
    >>> display = CostDisplay.from_study(study, cost="predict")
    """

    def __init__(self, folds: pd.DataFrame, split: str = "") -> None:
        self.folds, self.split = folds, split

    @classmethod
    def from_study(cls, study: Study, *, cost: str = "fit", ax: Axes | None = None) -> Self:
        """Draw the models of a study."""
        return cls(study.folds, study.split).plot(ax=ax, cost=cost)

    def plot(self, ax: Axes | None = None, *, cost: str = "fit") -> Self:
        """Draw against the time to `"fit"` or to `"predict"`, on `ax` or in a new figure."""
        check_option("cost", cost, _COSTS)
        ax = self._adopt(ax or plt.subplots(figsize=(5.6, 3.3), layout="constrained")[1])
        styles = zip(cycle(STROKE_COLORS), cycle("osD^vPX"))
        names, marks = [], []
        for (name, folds), (color, marker) in zip(
            self.folds.groupby("model", sort=False), styles, strict=False
        ):
            seconds, accuracy = folds[f"{cost}_seconds"], 100 * folds["accuracy"]
            x, y = seconds.median(), accuracy.mean()
            ax.hlines(y, seconds.min(), seconds.max(), color=color, lw=0.8)
            ax.vlines(x, accuracy.min(), accuracy.max(), color=color, lw=0.8)
            marks += ax.plot(x, y, marker, color=color, markersize=5)
            names.append(printable(name))
        legend = ax.legend(
            marks, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=FONT_SIZE
        )
        heading = f"Split: {printable(self.split)}" if self.split else ""
        title = ax.set_title(heading, loc="left", wrap=True)
        title.set(fontsize=FONT_SIZE - 1, color=GREY)
        for text in title, *legend.get_texts():
            text.set(parse_math=False, usetex=False)

        seconds = self.folds[f"{cost}_seconds"].clip(lower=1e-6)
        ax.set(xscale="log", xlim=(seconds.min() / 2, seconds.max() * 2))
        n_decades = np.log10(seconds.max() / seconds.min())
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if n_decades < 1.7 else (1,)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.set_xlabel(_COSTS[cost], fontsize=FONT_SIZE + 1)
        ax.set_ylabel("Accuracy (%)", fontsize=FONT_SIZE + 1)
        ax.tick_params(labelsize=FONT_SIZE)
        ax.grid(color=FAINT, lw=0.5)
        ax.set_axisbelow(True)
        ax.spines[["top", "right"]].set_visible(False)
        return self
