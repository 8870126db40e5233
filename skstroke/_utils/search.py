"""What the parameter searches share: their table of results, and their refitted estimator."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted


def configure(estimator: Any, params: Mapping[str, Any]) -> Any:
    """Return a fresh estimator with `params`, which may be estimators themselves."""
    return clone(estimator).set_params(**clone(params, safe=False))


def search_results(
    candidates: Sequence[Mapping[str, Any]], scores: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """Lay out `cv_results_`. Each metric has a row for each candidate, a column for each split."""
    results: dict[str, Any] = {"params": list(candidates)}
    for name in sorted({name for candidate in candidates for name in candidate}):
        column = results[f"param_{name}"] = np.ma.masked_all(len(candidates), object)
        for row, candidate in enumerate(candidates):
            if name in candidate:
                column[row] = candidate[name]
    for metric, table in scores.items():
        results |= score_results(f"test_{metric}", table)
        results[f"rank_test_{metric}"] = rank_scores(results[f"mean_test_{metric}"])
    return results


def score_results(name: str, table: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns of `cv_results_` for one table of scores, such as "train_score"."""
    results = {f"split{k}_{name}": column for k, column in enumerate(table.T)}
    with np.errstate(invalid="ignore"):  # An infinite score has no deviation.
        return results | {f"mean_{name}": table.mean(axis=1), f"std_{name}": table.std(axis=1)}


def time_results(fit_times: np.ndarray, score_times: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns of `cv_results_` for times that are laid out as the scores are."""
    results: dict[str, np.ndarray] = {}
    for name, table in ("fit_time", fit_times), ("score_time", score_times):
        results |= {f"mean_{name}": table.mean(axis=1), f"std_{name}": table.std(axis=1)}
    return results


def rank_scores(means: np.ndarray) -> np.ndarray:
    """Rank from 1 for the highest. Equals share a rank, and NaN comes last."""
    return rankdata(np.where(np.isnan(means), np.inf, -means), "min").astype(np.int32)


def _best_has(method: str) -> Callable[[Any], bool]:
    return lambda search: (
        bool(search.refit) and hasattr(getattr(search, "best_estimator_", search.estimator), method)
    )


class RefittedSearch(MetaEstimatorMixin, BaseEstimator):
    """A search that predicts with its `best_estimator_`."""

    estimator: Any
    best_estimator_: Any
    best_params_: dict[str, Any]
    refit: Any
    scoring: Any

    def _refit(self, X: Any, y: Any, **fit_params: Any) -> None:
        """Fit the best candidate if `refit` says so, and forget that of an earlier search."""
        for name in "best_estimator_", "refit_time_":
            self.__dict__.pop(name, None)
        if self.refit:
            started = time.perf_counter()
            best = configure(self.estimator, self.best_params_)
            self.best_estimator_ = best.fit(X, y, **fit_params)
            self.refit_time_ = time.perf_counter() - started

    def _input_of_best(self, X: Any) -> Any:
        """Return what the best estimator takes in place of `X`."""
        return X

    def _call_best(self, method: str, X: Any) -> np.ndarray:
        check_is_fitted(self, "best_estimator_")
        return getattr(self.best_estimator_, method)(self._input_of_best(X))

    @available_if(_best_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        """Predict with the best estimator."""
        return self._call_best("predict", X)

    @available_if(_best_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the best estimator's scores."""
        return self._call_best("decision_function", X)

    @available_if(_best_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the best estimator's probabilities."""
        return self._call_best("predict_proba", X)

    @available_if(_best_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithms of the best estimator's probabilities."""
        return self._call_best("predict_log_proba", X)

    def score(self, X: Any, y: Any, **params: Any) -> float:
        """Score the best estimator as the search did. `params` go to the scorer."""
        check_is_fitted(self, "best_estimator_")
        scoring = self.scoring
        if isinstance(scoring, dict | list | tuple | set):  # Only the metric that decided.
            scoring = scoring[self.refit] if isinstance(scoring, dict) else self.refit
        scorer = check_scoring(self.best_estimator_, scoring)
        score = scorer(self.best_estimator_, self._input_of_best(X), y, **params)
        return score[self.refit] if isinstance(score, dict) else score

    @property
    def classes_(self) -> np.ndarray:
        """The best estimator's labels."""
        return self.best_estimator_.classes_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type, tags.target_tags.required = inner.estimator_type, True
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        return tags
