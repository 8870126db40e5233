"""Grid search for `KernelSVC`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable

from skstroke._utils.search import RefittedSearch, configure, search_results, time_results
from skstroke._utils.validation import check_sample_weight, encode_labels
from skstroke.svm._folds import FoldScorer, Outcome
from skstroke.svm._svc import KernelSVC


class KernelSVCCV(RefittedSearch):
    """Search a grid of `KernelSVC` parameters, in a fraction of the time of `GridSearchCV`.

    Each candidate starts from the solution for the one before it, one pass over a test fold scores
    every C, and on small data all folds share a kernel matrix. The models are the same, within
    `tol`.

    Parameters
    ----------
    estimator : KernelSVC or Pipeline
        The model to tune. A pipeline must end in a `KernelSVC`; its other steps are fitted on
        each training fold, once for each of their own settings.
    param_grid : dict or list of dicts
        The values to try, as for `GridSearchCV`.
    scoring : str, callable, list or dict, default=None
        As for `GridSearchCV`. The default, accuracy, is the quickest.
    cv : int, splitter or iterable, default=None
        The folds; five stratified ones by default.
    refit : bool, str or callable, default=True
        Fit the best candidate on all the data. With several metrics, the one that decides.
    n_jobs : int or None, default=None
        How many folds, or on small data kernels, to work on at once, through joblib. With one,
        each fit uses the estimator's own threads.
    verbose : int, default=0
        Report progress, as joblib does.

    Attributes
    ----------
    cv_results_ : dict
        Scores, ranks and times of the candidates, as in `GridSearchCV`.
    best_params_, best_score_, best_index_, best_estimator_, n_splits_, refit_time_
        As in `GridSearchCV`.

    References
    ----------
    D. DeCoste and K. Wagstaff, "Alpha Seeding for Support Vector Machines", International
    Conference on Knowledge Discovery and Data Mining, 2000.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.svm import KernelSVC, KernelSVCCV
    >>> X, y = load_digits(return_X_y=True)
    >>> grid = {"C": [0.001, 1], "degree": [1, 3]}
    >>> KernelSVCCV(KernelSVC(kernel="poly", coef0=1), grid, cv=3).fit(X, y).best_params_
    {'C': 1, 'degree': 3}
    """

    def __init__(
        self,
        estimator: KernelSVC | Pipeline,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        scoring: Any = None,
        cv: Any = None,
        refit: Any = True,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> Self:
        """Run the search. `groups` go to the splitter, `sample_weight` to the SVM and scores."""
        _check_estimator(self.estimator)
        is_pipeline = isinstance(self.estimator, Pipeline)
        classes, labels = encode_labels(y)
        X, y, groups = indexable(X, classes[labels], groups)
        if sample_weight is not None:
            sample_weight = check_sample_weight(sample_weight, len(y))
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        candidates = list(ParameterGrid(self.param_grid))
        if not splits or not candidates:
            raise ValueError("Nothing to search: cv or param_grid is empty.")
        if is_pipeline:
            outcomes = self._run_pipeline(X, y, splits, candidates, sample_weight)
        else:
            scorer = FoldScorer(self.estimator, y, splits, self.scoring, sample_weight)
            outcomes = scorer.run(X, candidates, self.n_jobs, self.verbose)
        self._record(candidates, outcomes)
        prefix = f"{self.estimator.steps[-1][0]}__" if is_pipeline else ""
        weights = {} if sample_weight is None else {f"{prefix}sample_weight": sample_weight}
        self._refit(X, y, **weights)
        return self

    def _run_pipeline(
        self,
        X: Any,
        y: np.ndarray,
        splits: list[tuple[np.ndarray, np.ndarray]],
        candidates: list[dict[str, Any]],
        sample_weight: np.ndarray | None,
    ) -> list[list[Outcome]]:
        prefix = f"{self.estimator.steps[-1][0]}__"
        # Group the candidates that set the earlier steps alike. Values are compared by identity,
        # since they may be unhashable and the grid gives each candidate the same objects.
        sharing: dict[tuple[Any, ...], list[int]] = {}
        for index, candidate in enumerate(candidates):
            key = [(name, id(v)) for name, v in candidate.items() if not name.startswith(prefix)]
            sharing.setdefault(tuple(key), []).append(index)
        outcomes: list[list[Outcome]] = [[] for _ in candidates]
        for indices in sharing.values():
            variants = [configure(self.estimator, candidates[index]) for index in indices]
            _check_estimator(variants[0])
            head, tails = variants[0][:-1], [variant[-1].get_params() for variant in variants]
            for train, test in splits:
                parts = [_safe_indexing(X, train), _safe_indexing(X, test)]
                if len(head):
                    fitted = clone(head)
                    parts = [fitted.fit_transform(parts[0], y[train]), fitted.transform(parts[1])]
                rows = np.concatenate([np.arange(len(y))[part] for part in (train, test)])
                n_train = np.shape(parts[0])[0]
                split = np.arange(n_train), np.arange(n_train, len(rows))
                weights = None if sample_weight is None else sample_weight[rows]
                scorer = FoldScorer(variants[0][-1], y[rows], [split], self.scoring, weights)
                results = scorer.run(np.concatenate(parts), tails, self.n_jobs, self.verbose)
                for index, result in zip(indices, results, strict=True):
                    outcomes[index] += result
        return outcomes

    def _record(self, candidates: list[dict[str, Any]], outcomes: list[list[Outcome]]) -> None:
        def table(read: Any) -> np.ndarray:
            return np.array([[read(outcome) for outcome in row] for row in outcomes], np.float64)

        first = outcomes[0][0].score
        if isinstance(first, dict):
            scores = {name: table(lambda o, name=name: o.score[name]) for name in first}
        else:
            scores = {"score": table(lambda o: o.score)}
        times = time_results(table(lambda o: o.fit_time), table(lambda o: o.score_time))
        results = self.cv_results_ = search_results(candidates, scores) | times
        self.n_splits_ = len(outcomes[0])

        metric = self.refit if isinstance(first, dict) else "score"
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        elif metric in scores:
            self.best_index_ = int(results[f"rank_test_{metric}"].argmin())
            self.best_score_ = float(results[f"mean_test_{metric}"][self.best_index_])
        elif self.refit:
            raise ValueError(f"With several metrics, refit must be False or one of {list(scores)}.")
        else:
            return
        self.best_params_ = candidates[self.best_index_]

    @property
    def n_features_in_(self) -> int:
        """The number of features that the best estimator saw."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.best_estimator_.feature_names_in_


def _check_estimator(estimator: Any) -> None:
    if not isinstance(estimator[-1] if isinstance(estimator, Pipeline) else estimator, KernelSVC):
        raise ValueError(
            "estimator must be a KernelSVC or a pipeline that ends in one (its multi_class "
            "chooses the decomposition). For anything else, use GridSearchCV."
        )
