"""Grid search for this package's SVMs."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping, process_routing

from skstroke._utils.search import (
    RefittedSearch,
    configure,
    score_results,
    search_results,
    time_results,
)
from skstroke._utils.validation import encode_labels
from skstroke.svm._base import BaseSVM, stack_rows
from skstroke.svm._folds import META_ESTIMATORS, FoldScorer, Outcome, run_jobs, take_samples
from skstroke.svm._metadata import Metadata, route_metadata, take_metadata


class KernelSVCCV(RefittedSearch):
    """Search a grid of SVM parameters, in a fraction of the time of `GridSearchCV`.

    Each candidate starts from the solution for the one before it, one pass over a test fold scores
    every C, and on small data all folds share a kernel matrix. The models are the same, within
    `tol`.

    Parameters
    ----------
    estimator : estimator
        A `KernelSVC` or this package's `SVC`, a `OneVsAllClassifier` or `OneVsOneClassifier` around
        either, or a pipeline that ends in any of these. Its other steps are fitted on each training
        fold, once for each of their own settings.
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
        each fit uses the estimator's own threads. None is one unless `joblib.parallel_config` says
        otherwise.
    verbose : int, default=0
        Report progress, as joblib does.
    error_score : "raise" or float, default=np.nan
        The score of a fit that fails, which also gives a warning. If all fail, that is an error.
    return_train_score : bool, default=False
        Score the training folds too.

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

    # These two are routed like any other metadata, and not consumed here.
    __metadata_request__fit: ClassVar = {"groups": UNUSED, "sample_weight": UNUSED}

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        scoring: Any = None,
        cv: Any = None,
        refit: Any = True,
        n_jobs: int | None = None,
        verbose: int = 0,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.error_score = error_score
        self.return_train_score = return_train_score

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Run the search.

        `groups` go to the splitter, `sample_weight` to the SVM and the scores, and `params`, named
        `step__parameter`, to the steps of a pipeline. With metadata routing, all go where they are
        requested.
        """
        _check_estimator(self.estimator)
        if self.error_score != "raise" and not isinstance(self.error_score, Real):
            raise ValueError(f'error_score must be "raise" or a number; got {self.error_score!r}.')
        classes, labels = encode_labels(y)
        X, y, groups = indexable(X, classes[labels], groups)
        metadata = route_metadata(self, len(y), groups, sample_weight, params)
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, **metadata.split))
        candidates = list(ParameterGrid(self.param_grid))
        if not splits or not candidates:
            raise ValueError("Nothing to search: cv or param_grid is empty.")
        if isinstance(self.estimator, Pipeline):
            outcomes = self._run_pipeline(X, y, splits, candidates, metadata)
        else:
            scorer = self._fold_scorer(self.estimator, y, splits, metadata.weights, metadata.score)
            outcomes = scorer.run(X, candidates, self.n_jobs, self.verbose)
        _report_failures([outcome.error for row in outcomes for outcome in row], self.error_score)
        self._record(candidates, outcomes)
        self._refit(X, y, **metadata.fit)
        return self

    def _fold_scorer(
        self, estimator: Any, y: np.ndarray, splits: list[Any], weights: Any, score_params: Any
    ) -> FoldScorer:
        return FoldScorer(
            estimator,
            y,
            splits,
            self.scoring,
            weights,
            score_params=score_params,
            raises=self.error_score == "raise",
            scores_train=self.return_train_score,
        )

    def _run_pipeline(
        self,
        X: Any,
        y: np.ndarray,
        splits: list[tuple[np.ndarray, np.ndarray]],
        candidates: list[dict[str, Any]],
        metadata: Metadata,
    ) -> list[list[Outcome]]:
        name = self.estimator.steps[-1][0]
        variants = [configure(self.estimator, candidate) for candidate in candidates]
        # Group the candidates that set the earlier steps alike. Values are compared by identity,
        # since they may be unhashable and the grid gives each candidate the same objects.
        sharing: dict[tuple[Any, ...], list[int]] = {}
        for index, candidate in enumerate(candidates):
            _check_estimator(variants[index])
            key = [(k, id(v)) for k, v in candidate.items() if k.partition("__")[0] != name]
            sharing.setdefault((*key, _is_pairwise(variants[index])), []).append(index)
        rows = np.arange(len(y))
        jobs = [(indices, split) for indices in sharing.values() for split in splits]
        calls = [
            ([variants[index] for index in indices], X, y, rows[train], rows[test], metadata)
            for indices, (train, test) in jobs
        ]
        outcomes: list[list[Outcome]] = [[] for _ in candidates]
        results = run_jobs(self._run_fold, calls, self.n_jobs, self.verbose)
        for (indices, _), result in zip(jobs, results, strict=True):
            for index, own in zip(indices, result, strict=True):
                outcomes[index] += own
        return outcomes

    def _run_fold(
        self,
        variants: list[Pipeline],
        X: Any,
        y: np.ndarray,
        train: np.ndarray,
        test: np.ndarray,
        metadata: Metadata,
    ) -> list[list[Outcome]]:
        """Score pipelines that differ only in their last step on one fold."""
        head, tails = clone(variants[0][:-1]), [variant[-1] for variant in variants]
        rows, columns = np.r_[train, test], train if _is_pairwise(variants[0]) else None
        split = np.arange(len(train)), np.arange(len(train), len(rows))
        weights = None if metadata.weights is None else metadata.weights[rows]
        score_params = take_metadata(metadata.score, len(y), rows)
        scorer = self._fold_scorer(tails[0], y[rows], [split], weights, score_params)
        try:
            first, second = (take_samples(X, part, columns) for part in (train, test))
            if len(head):
                head_params = take_metadata(metadata.head, len(y), train)
                first = head.fit_transform(first, y[train], **head_params)
                second = head.transform(second)
            return scorer.evaluate(_join(first, second), tails, n_jobs=1)
        except Exception as error:
            if self.error_score == "raise":
                raise
            return [[Outcome.of_failure(error)] for _ in variants]

    def _record(self, candidates: list[dict[str, Any]], outcomes: list[list[Outcome]]) -> None:
        def table(field: str, metric: str | None = None) -> np.ndarray:
            values = np.empty((len(outcomes), len(outcomes[0])))
            for row, column in np.ndindex(values.shape):
                value = getattr(outcomes[row][column], field)
                value = value[metric] if isinstance(value, dict) else value
                values[row, column] = self.error_score if value is None else value
            return values

        first = next(outcome.score for row in outcomes for outcome in row if not outcome.error)
        metrics = list(first) if isinstance(first, dict) else ["score"]
        results = search_results(candidates, {metric: table("score", metric) for metric in metrics})
        results |= time_results(table("fit_time"), table("score_time"))
        for metric in metrics if self.return_train_score else ():
            results |= score_results(f"train_{metric}", table("train_score", metric))
        self.cv_results_, self.n_splits_ = results, len(outcomes[0])

        metric = self.refit if isinstance(first, dict) else "score"
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        elif metric in metrics:
            self.best_index_ = int(results[f"rank_test_{metric}"].argmin())
            self.best_score_ = float(results[f"mean_test_{metric}"][self.best_index_])
        elif self.refit:
            raise ValueError(f"With several metrics, refit must be False or one of {metrics}.")
        else:
            return
        self.best_params_ = candidates[self.best_index_]

    def score(self, X: Any, y: Any, **params: Any) -> float:
        """Score the best estimator as the search did. `params` go to the scorer."""
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "score", **params)["scorer"]["score"]
        return super().score(X, y, **params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata reaches the estimator, the scorer and the splitter."""
        scores = MethodMapping().add(caller="fit", callee="score")
        return (
            MetadataRouter(owner=type(self).__name__)
            .add(
                estimator=self.estimator,
                method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            )
            .add(
                scorer=check_scoring(self.estimator, self.scoring),
                method_mapping=scores.add(caller="score", callee="score"),
            )
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
        )

    @property
    def n_features_in_(self) -> int:
        """The number of features that the best estimator saw."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if they had any."""
        return self.best_estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse, tags.input_tags.pairwise = inner.sparse, inner.pairwise
        return tags


def _check_estimator(estimator: Any) -> None:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not isinstance(last.estimator if isinstance(last, META_ESTIMATORS) else last, BaseSVM):
        raise ValueError(
            "estimator must be a KernelSVC or skstroke's SVC, skstroke's OneVsAllClassifier or "
            "OneVsOneClassifier around either, or a pipeline that ends in one of these. For "
            "anything else, use GridSearchCV."
        )


def _is_pairwise(estimator: Any) -> bool:
    return get_tags(estimator).input_tags.pairwise


def _join(first: Any, second: Any) -> Any:
    """Put two sets of samples one after the other. A callable kernel takes any kind."""
    if issparse(first):
        return stack_rows(first, second)
    if isinstance(first, pd.DataFrame):
        return pd.concat([first, second])
    return np.concatenate([first, second]) if hasattr(first, "shape") else [*first, *second]


def _report_failures(errors: list[str | None], error_score: Any) -> None:
    """Warn if some fits failed, and raise if all did."""
    counts = Counter(filter(None, errors))
    causes = "".join(f"\n{count} with {error}" for error, count in counts.items())
    if counts.total() == len(errors):
        raise ValueError(f"All the {len(errors)} fits failed:{causes}")
    if counts:
        warnings.warn(
            f"{counts.total()} fits failed out of a total of {len(errors)}, and score "
            f"{error_score}. Set error_score='raise' to see where.{causes}",
            FitFailedWarning,
            stacklevel=3,
        )
