"""The cross-validated fitness of candidates, each measured once."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import cross_validate
from sklearn.utils.parallel import Parallel, delayed

from skstroke._utils.search import configure
from skstroke.selection._genome import Candidate
from skstroke.svm import FoldScorer, KernelSVC

# Mean scores are rounded, so that the same fold scores tie in whatever order they were added.
_DECIMALS = 12


def select(X: Any, support: np.ndarray) -> Any:
    """Return the columns of `X` in `support`; an empty mask stands for `X` as it is."""
    if not support.size:
        return X
    # Indexing would give Fortran order, which most estimators copy once more.
    return X.compress(support, axis=1) if isinstance(X, np.ndarray) else X[:, support]


class _Folds:
    """Cross-validation of one estimator on fixed splits."""

    def __init__(self, estimator: Any, y: Any, splits: list[Any], scoring: Any) -> None:
        self.estimator, self.y, self.splits, self.scoring = estimator, y, splits, scoring
        is_native = type(estimator) is KernelSVC
        self.native = FoldScorer(estimator, y, splits, scoring) if is_native else None

    def run(self, X: Any, candidate: Candidate) -> np.ndarray | Exception:
        """Return the score, fit time and score time of each fold, or what went wrong."""
        X = select(X, candidate.support)
        try:
            if self.native:
                (outcomes,) = self.native.run(X, [candidate.params])
                return np.array([outcome[:3] for outcome in outcomes], np.float64)
            estimator = configure(self.estimator, candidate.params)
            found = cross_validate(
                estimator, X, self.y, cv=self.splits, scoring=self.scoring, error_score="raise"
            )
            return np.column_stack([found[key] for key in ("test_score", "fit_time", "score_time")])
        except (ValueError, ArithmeticError) as error:
            # One unlucky mask or value must not end a long search.
            return error


class Archive:
    """Every candidate so far, in the order of evaluation, and how it did."""

    def __init__(
        self, estimator: Any, X: Any, y: Any, splits: list[Any], scoring: Any, n_jobs: int | None
    ) -> None:
        self.candidates: list[Candidate] = []
        self.outcomes: list[np.ndarray] = []
        self.means: list[float] = []
        self._X, self._folds = X, _Folds(estimator, y, splits, scoring)
        self._parallel = Parallel(n_jobs, prefer="threads" if self._folds.native else None)
        self._indices: dict[Any, int] = {}
        self._errors: list[Exception] = []

    def evaluate(self, candidates: Sequence[Candidate]) -> list[int]:
        """Return the index of each candidate, having cross-validated those that are new."""
        new = {each.key: each for each in candidates if each.key not in self._indices}
        found = self._parallel(delayed(self._folds.run)(self._X, each) for each in new.values())
        for candidate, outcome in zip(new.values(), found, strict=True):
            if isinstance(outcome, Exception):
                # Only the first may be raised. The others' tracebacks would keep data in memory.
                self._errors.append(outcome.with_traceback(None) if self._errors else outcome)
                outcome = np.full((len(self._folds.splits), 3), np.nan)
            self._indices[candidate.key] = len(self.candidates)
            self.candidates.append(candidate)
            self.outcomes.append(outcome)
            self.means.append(round(float(outcome[:, 0].mean()), _DECIMALS))
        return [self._indices[each.key] for each in candidates]

    def loss(self, index: int) -> tuple[float, int, int]:
        """Return what sorts the fittest first: score, then fewer features, then the earlier one."""
        mean, support = self.means[index], self.candidates[index].support
        return np.inf if np.isnan(mean) else -mean, int(np.count_nonzero(support)), index

    def raise_unless_any_scored(self) -> None:
        """Raise the first error if no candidate has a score."""
        if np.isnan(self.means).all():
            raise self._errors[0] if self._errors else ValueError("Every candidate scored NaN.")

    def warn_of_failures(self) -> None:
        """Warn once if any candidate could not be fitted or scored."""
        if self._errors:
            warnings.warn(
                f"{len(self._errors)} of {len(self.candidates)} candidates failed and score NaN. "
                f"The first error: {self._errors[0]!r}",
                FitFailedWarning,
                stacklevel=3,
            )
