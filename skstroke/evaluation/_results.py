"""The figures of a study, from which its reports are made."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from skstroke.evaluation import tables


@dataclass(eq=False, repr=False)
class Results:
    """The attributes of `Study`. Each table is computed on first use."""

    predictions: pd.DataFrame
    _costs: pd.DataFrame
    n_classes: int
    top_k: int
    split: str
    notes: list[str]

    @cached_property
    def folds(self) -> pd.DataFrame:
        """Each model's accuracies and times on each fold."""
        return tables.score_folds(self.predictions, self.top_k).merge(self._costs)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each model's accuracies and times over all folds."""
        return tables.summarize(self.folds)

    @cached_property
    def errors_by_class(self) -> pd.DataFrame:
        """Each model's errors in each class."""
        return tables.count_errors(self.predictions)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """Each model's kinds of mistake."""
        return tables.count_confusions(self.predictions)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The paired tests."""
        return tables.compare(self.predictions, self.folds)

    @property
    def n_train(self) -> int:
        """The number of training samples in an average fold."""
        # Rounded through the total, so that both sides add up to the number of samples.
        return round((self._costs["n_train"] + self._costs["n_test"]).mean()) - self.n_test

    @property
    def n_test(self) -> int:
        """The number of test samples in an average fold."""
        return round(self._costs["n_test"].mean())
