"""The result of `evaluate`."""

from typing import Any

from skstroke.evaluation._html import html_body, html_page
from skstroke.evaluation._results import Results
from skstroke.evaluation._text import text_report


class Study(Results):
    """What `evaluate` found, as tidy tables. Print it for a report.

    Attributes
    ----------
    summary : DataFrame
        A row a model: mean `accuracy`, `balanced_accuracy` and `top_k_accuracy`, and median
        `fit_seconds` and `predict_seconds`. Each has its deviation over folds in a `_std` column.
    folds : DataFrame
        The same for each `model` and `fold`, with `n_train` and `n_test`.
    errors_by_class : DataFrame
        `model`, `true`, `n_test`, `errors` and `error_rate`, each model's worst class first.
    confusions : DataFrame
        `model`, `true`, `predicted`, `count`, its `share` of the true class, and the positions of
        those `samples`, each model's commonest first.
    comparisons : DataFrame
        A row a pair: `model`, `other`, their `difference` in accuracy, the counts
        `only_model_right` and `only_other_right`, and a `p_value`. That is the larger of McNemar's
        exact test and the corrected t-test over folds, with Holm's adjustment for several pairs.
    predictions : DataFrame
        `model`, `fold`, the `sample`'s position, its `true` and `predicted` labels, and the `rank`
        of the true one: infinite if the model never saw it, NaN if the model gives no scores.
    n_train, n_test : int
        The number of samples on each side of an average fold.
    n_classes : int
        The number of classes in the data, without those that only a separate test set has.
    top_k : int
        The number of guesses behind `top_k_accuracy`.
    split : str
        How the data was split.
    notes : list of str
        Whatever was left out or adapted to the data.
    """

    def to_html(self, X: Any = None, *, title: str = "Study") -> str:
        """Return the report as a page that needs no other file, no script and no network.

        Parameters
        ----------
        X : ink or array of shape (n_samples, height, width), optional
            The samples that were tested, to show each confusion with examples.
        title : str, default="Study"
            The page's heading.
        """
        return html_page(self, X, title)

    def _repr_html_(self) -> str:
        return html_body(self, None)

    def __repr__(self) -> str:
        return text_report(self)
