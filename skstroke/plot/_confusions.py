"""The commonest mistakes, with examples."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.utils import check_consistent_length

from skstroke._utils.validation import check_number, check_option
from skstroke.evaluation import Study
from skstroke.evaluation.samples import as_drawable
from skstroke.evaluation.tables import count_confusions
from skstroke.plot._canvas import (
    ACCENT,
    CHARACTER_INCHES,
    FAINT,
    Display,
    draw_samples,
    shorten,
    write,
)

_CELL_INCHES = 0.42
_BAR, _FIGURES = 2.6, 2.3  # Widths, in cells.


class ConfusionsDisplay(Display):
    """The commonest mistakes, each with samples on which it was made.

    Unlike a confusion matrix, it reads as well with a thousand classes as with ten.

    Parameters
    ----------
    confusions : DataFrame
        One model's rows of `Study.confusions`.
    X : ink, or array of shape (n_samples, height, width)
        The samples that were tested.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skstroke.plot import ConfusionsDisplay
    >>> X = [[[(0, 0), (1, 9)]], [[(0, 0), (9, 0)]]]
    >>> display = ConfusionsDisplay.from_predictions(X, ["1", "-"], ["|", "-"])
    >>> display.confusions[["true", "predicted", "count"]]
      true predicted  count
    0    1         |      1
    """

    def __init__(self, confusions: pd.DataFrame, X: Any) -> None:
        self.confusions, self.X = confusions, X

    @classmethod
    def from_study(cls, study: Study, X: Any, *, model: str | None = None, **kwargs: Any) -> Self:
        """Draw the mistakes of one `model`, by default the first. `kwargs` go to `plot`."""
        names = study.summary["model"].tolist()
        model = names[0] if model is None else model
        check_option("model", model, names)
        return cls(study.confusions[study.confusions["model"] == model], X).plot(**kwargs)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **kwargs: Any) -> Self:
        """Draw the mistakes of a fitted classifier on `X`. `kwargs` go to `plot`."""
        return cls.from_predictions(X, y, estimator.predict(X), **kwargs)

    @classmethod
    def from_predictions(cls, X: Any, y_true: Any, y_pred: Any, **kwargs: Any) -> Self:
        """Draw the mistakes in `y_pred`. `kwargs` go to `plot`."""
        check_consistent_length(X, y_true, y_pred)
        answers = pd.DataFrame({"model": "", "true": list(y_true), "predicted": list(y_pred)})
        answers = answers.reset_index(names="sample").dropna(subset="true")
        answers["true"] = answers["true"].convert_dtypes().to_numpy()  # Gaps made integers floats.
        return cls(count_confusions(answers), X).plot(**kwargs)

    def plot(self, ax: Axes | None = None, *, n_pairs: int = 10, n_examples: int = 8) -> Self:
        """Draw `n_pairs` kinds of mistake, with `n_examples` each, on `ax` or in a new figure."""
        check_number("n_pairs", n_pairs, integer=True, at_least=1, at_most=100)
        check_number("n_examples", n_examples, integer=True, at_least=1, at_most=50)
        table, samples = self.confusions.head(n_pairs), as_drawable(self.X)
        if table.empty:
            write(self._cells(ax, (-2, 2), (-0.5, 0.5), _CELL_INCHES), 0, 0, "No mistakes")
            return self
        examples = [chosen[:n_examples] for chosen in table["samples"]]
        shown = np.concatenate(examples)
        if shown.max() >= len(samples):
            raise ValueError("X must hold the samples that were tested, but it has too few.")

        texts = {
            "Written": [shorten(label, 28) for label in table["true"]],
            "Read as": [shorten(label, 28) for label in table["predicted"]],
        }
        widths = [
            0.4 + max(map(len, [title, *column])) * CHARACTER_INCHES / _CELL_INCHES
            for title, column in texts.items()
        ]
        bars = -0.5 - _FIGURES - _BAR
        left, right = bars - sum(widths), max(2, *map(len, examples)) - 0.5
        ax = self._cells(ax, (left, right), (-1.15, len(table) - 0.45), _CELL_INCHES)
        for x, (title, column) in zip((left, left + widths[0]), texts.items(), strict=True):
            write(ax, x, -0.8, title, ha="left", weight="bold")
            for row, text in enumerate(column):
                write(ax, x, row, text, ha="left")
        write(ax, bars, -0.8, "Count (share of class)", ha="left", weight="bold")
        write(ax, -0.36, -0.8, "Examples", ha="left", weight="bold")

        rows, lengths = range(len(table)), _BAR * table["count"] / table["count"].max()
        ax.barh(rows, lengths, height=0.36, left=bars, color=ACCENT)
        for row, length, count, share in zip(
            rows, lengths, table["count"], table["share"], strict=True
        ):
            write(ax, bars + length + 0.12, row, f"{count:,} ({share:.1%})", ha="left")
        ax.hlines(np.arange(len(table) + 1) - 0.5, left, right, color=FAINT, lw=0.6)
        cells = [(column, row) for row in rows for column in range(len(examples[row]))]
        draw_samples(ax, samples[shown], np.array(cells), order=False)
        return self
