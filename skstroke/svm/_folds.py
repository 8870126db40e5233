"""Cross-validated scores of many SVM candidates, with the work that they share done once.

Candidates that differ only in C form a *run*: each starts from the last one's solution, and one
pass over the test samples scores them all. With few samples, the folds share a kernel matrix.
With many, the runs of different kernels follow each other on one path. A candidate that can
share nothing, such as one with a callable kernel, is fitted on each fold as `GridSearchCV` would.
"""

import copy
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing, check_array, get_tags
from sklearn.utils.parallel import Parallel, delayed

from skstroke._utils.decomposition import VOTES, count_tasks
from skstroke._utils.search import configure
from skstroke._utils.threads import single_threaded_blas
from skstroke._utils.validation import (
    FLOATS,
    check_finite_matrix,
    check_sample_weight,
    encode_labels,
)
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier
from skstroke.svm._base import BaseSVM, canonical, count_samples, dense_if_quicker
from skstroke.svm._drop_in import SVC
from skstroke.svm._metadata import take_metadata
from skstroke.svm._parameters import (
    class_weights,
    finite_cost,
    make_kernel,
    make_settings,
    threads,
)
from skstroke.svm._solver.kernel import Kernel, KernelData
from skstroke.svm._solver.kernel_cache import gram_pays, with_gram
from skstroke.svm._solver.path import Path, predict_along_path, solve
from skstroke.svm._solver.problem import Problem, Settings, Solution, Stack, WarmStart
from skstroke.svm._svc import KernelSVC

META_ESTIMATORS = OneVsAllClassifier, OneVsOneClassifier
# Other kernels may have several optima, and which one is found would depend on the start.
_DEFINITE_KERNELS = "linear", "poly", "rbf"
_KERNEL_PARAMETERS = "kernel", "degree", "gamma", "coef0"


class Outcome(NamedTuple):
    """How a candidate did on a fold. A run's time is divided evenly among its candidates.

    A score is a number or a dict of them, with None for what failed.
    """

    score: Any
    fit_time: float
    score_time: float
    train_score: Any = None
    error: str | None = None

    @classmethod
    def of_failure(cls, error: Exception) -> "Outcome":
        """Return the outcome of a fit that raised `error`."""
        return cls(None, 0.0, 0.0, error=f"{type(error).__name__}: {error}")


class FoldScorer:
    """Score variants of an SVM on fixed `splits` of `y`, for any features `X`.

    `estimator` is a `KernelSVC`, an `SVC`, or a meta-estimator around either. `scoring` is as in
    `GridSearchCV`. `sample_weight` weighs the fits, and the scores too unless the scorer has
    `score_params` of its own. Unless it `raises`, a failure is recorded in its `Outcome`.
    """

    def __init__(
        self,
        estimator: Any,
        y: Any,
        splits: Iterable[tuple[np.ndarray, np.ndarray]],
        scoring: Any = None,
        sample_weight: Any = None,
        *,
        score_params: Mapping[str, Any] | None = None,
        raises: bool = True,
        scores_train: bool = False,
    ) -> None:
        self.classes, self.labels = encode_labels(y)
        self._estimator, rows = clone(estimator), np.arange(len(self.labels))
        self.splits = [(rows[train], rows[test]) for train, test in splits]
        self.weights = check_sample_weight(sample_weight, len(self.labels))
        self._fit_params = {} if sample_weight is None else {"sample_weight": self.weights}
        self._score_params = self._fit_params if score_params is None else score_params
        self._raises, self._scores_train = raises, scores_train
        self._is_accuracy = scoring is None or (isinstance(scoring, str) and scoring == "accuracy")
        self._scorer = check_scoring(estimator, scoring, raise_exc=raises)
        self._stacks: dict[tuple[range, str, str], Stack] = {}

    def run(
        self,
        X: Any,
        candidates: Sequence[Mapping[str, Any]],
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> list[list[Outcome]]:
        """Return the outcome on each split of each candidate, which is a dict of parameters."""
        if isinstance(self._estimator, BaseSVM):  # Cloning takes as long as fitting a small fold.
            models = [copy.copy(self._estimator).set_params(**params) for params in candidates]
        else:
            models = [configure(self._estimator, params) for params in candidates]
        return self.evaluate(X, models, n_jobs, verbose)

    def evaluate(
        self, X: Any, models: Sequence[Any], n_jobs: int | None = None, verbose: int = 0
    ) -> list[list[Outcome]]:
        """Return the outcome on each split of each unfitted model."""
        svms = {index: svm for index, svm in enumerate(map(_plain_svm, models)) if svm is not None}
        values = _check_samples(X) if svms else X
        if count_samples(values) != len(self.labels):
            raise ValueError(f"X has {count_samples(X)} samples, but y has {len(self.labels)}.")
        folds = range(len(self.splits))
        jobs = [
            (runs, folds)
            for runs in self._paths(svms)
            for folds in self._fold_sets(svms[runs[0][0]])
        ]
        alone = (index for index in range(len(models)) if index not in svms)
        jobs += [([[index]], folds[fold : fold + 1]) for index in alone for fold in folds]

        def work(runs: list[list[int]], folds: range) -> list[Sequence[Outcome]]:
            if runs[0][0] in svms:
                try:
                    return self._follow_path(values, [[svms[i] for i in r] for r in runs], folds)
                except Exception:  # Fitting each alone shows which of them fail.
                    if self._raises:
                        raise
            return [[self._fit_alone(X, models[i], fold) for fold in folds] for i in chain(*runs)]

        results = run_jobs(work, jobs, n_jobs, verbose)
        outcomes: list[list[Outcome]] = [[] for _ in models]
        for (runs, _), result in zip(jobs, results, strict=True):
            for index, own in zip(chain(*runs), result, strict=True):
                outcomes[index] += own
        return outcomes

    def _fit_alone(self, X: Any, model: Any, fold: int) -> Outcome:
        (train, test), started = self.splits[fold], time.perf_counter()
        try:
            columns = train if get_tags(model).input_tags.pairwise else None
            samples, params = take_samples(X, train, columns), self._take(self._fit_params, train)
            model = clone(model).fit(samples, self.classes[self.labels[train]], **params)
            fitted = time.perf_counter()
            score = self._score(model, take_samples(X, test, columns), test)
            times = fitted - started, time.perf_counter() - fitted
            train_score = self._score(model, samples, train) if self._scores_train else None
        except Exception as error:
            if self._raises:
                raise
            return Outcome.of_failure(error)
        return Outcome(score, *times, train_score)

    def _take(self, params: Mapping[str, Any], rows: np.ndarray) -> dict[str, Any]:
        return take_metadata(params, len(self.labels), rows)

    def _score(self, model: Any, samples: Any, rows: np.ndarray) -> Any:
        truth, params = self.classes[self.labels[rows]], self._take(self._score_params, rows)
        score = self._scorer(model, samples, truth, **params)
        for metric, value in score.items() if isinstance(score, dict) else ():
            if isinstance(value, str):  # One of several metrics failed, and this is its traceback.
                warnings.warn(f"Scoring failed for {metric}:\n{value}", stacklevel=2)
                score[metric] = None
        return score

    def _paths(self, svms: Mapping[int, Any]) -> list[list[list[int]]]:
        """Group the indices of the candidates into paths of runs, each in rising order of C."""
        paths: dict[str, dict[str, list[int]]] = {}
        for index, svm in sorted(svms.items(), key=lambda item: item[1].C):
            # Where a fit is cut short, its result depends on its start.
            is_alone = svm.max_iter != -1
            items = [item for item in sorted(vars(svm).items()) if not item[0].startswith("_")]
            run = [item for item in items if item[0] != "C" or is_alone]
            others = [item for item in run if item[0] not in _KERNEL_PARAMETERS]
            path = run if is_alone or self._gram_pays(svm, len(self.splits)) else others
            paths.setdefault(repr(path), {}).setdefault(repr(run), []).append(index)
        return [list(runs.values()) for runs in paths.values()]

    def _gram_pays(self, svm: BaseSVM, n_folds: int) -> bool:
        n_tasks = n_folds * count_tasks(_decomposition(svm), len(self.classes))
        return gram_pays(len(self.labels), n_tasks, make_settings(svm).memory)

    def _fold_sets(self, svm: Any) -> list[range]:
        """Put the folds together if they can share a kernel matrix."""
        folds = range(len(self.splits))
        if svm.gamma != "scale" and self._gram_pays(svm, len(folds)):
            return [folds]
        return [folds[fold : fold + 1] for fold in folds]

    def _stack(self, svm: BaseSVM, folds: range) -> Stack:
        key = folds, _decomposition(svm), repr(svm.class_weight)
        if key not in self._stacks:
            problems = []
            for train, _ in self.splits[folds.start : folds.stop]:
                labels = self.labels[train]
                if not np.ptp(labels):
                    raise ValueError("Training needs at least two classes; got 1 class.")
                weights = self.weights[train] * class_weights(
                    svm.class_weight, self.classes, labels
                )
                problems.append(Problem(train, labels, weights, _decomposition(svm)))
            self._stacks[key] = Stack(problems)
        return self._stacks[key]

    def _follow_path(
        self, X: Any, runs: list[list[BaseSVM]], folds: range
    ) -> list[Sequence[Outcome]]:
        """Return the outcomes on `folds` of each candidate of each run."""
        svm = runs[0][0]
        outcomes: list[Sequence[Outcome]] = []
        stack, has_gram = self._stack(svm, folds), self._gram_pays(svm, len(folds))
        rows = stack.rows if has_gram else np.arange(len(stack.rows))
        path = Path(stack, rows, make_settings(svm))
        for run in runs:
            started = time.perf_counter()
            # Folds are together only if gamma does not depend on their samples.
            kernel = make_kernel(run[0], X if len(folds) > 1 else X[self.splits[folds[0]][0]])
            costs, data = [finite_cost(svm) for svm in run], None
            if issparse(X):
                solved = _solve_in_turn(stack, X, kernel, costs, make_settings(svm))
            else:
                data = kernel.prepare(X if has_gram else X[stack.rows])
                data = with_gram(data, threads(svm)) if has_gram else data
                solved = path.solve(data, costs)
            fit_time, by_fold = (time.perf_counter() - started) / len(run) / len(folds), []
            parts = zip(*map(stack.split, solved), strict=True)
            for fold, problem, solutions in zip(folds, stack.problems, parts, strict=True):
                started, (train, test) = time.perf_counter(), self.splits[fold]
                score = self._run_scorer(X, run, kernel, data, problem, solutions)
                scores, score_time = score(test), (time.perf_counter() - started) / len(run)
                on_train = score(train) if self._scores_train else [None] * len(run)
                pairs = zip(scores, on_train, strict=True)
                by_fold.append([Outcome(own, fit_time, score_time, other) for own, other in pairs])
            outcomes += zip(*by_fold, strict=True)
        return outcomes

    def _run_scorer(
        self,
        X: Any,
        run: list[BaseSVM],
        kernel: Kernel,
        data: KernelData | None,
        problem: Problem,
        solutions: Sequence[Solution],
    ) -> Callable[[np.ndarray], list[Any]]:
        """Return a function that scores each candidate of a solved run on some rows of `X`."""
        if self._is_accuracy and data is not None:
            run[0]._warn_unless_converged(np.concatenate([each.converged for each in solutions]))
            path = kernel, data, problem, solutions, run[0]._choose, threads(run[0])

            def accuracies(rows: np.ndarray) -> list[Any]:
                is_right = predict_along_path(X, rows, *path) == self.labels[rows]
                weights = self._take(self._score_params, rows).get("sample_weight")
                return np.average(is_right, axis=1, weights=weights).tolist()

            return accuracies
        models = [
            copy.copy(svm)
            ._adopt(X, self.classes, kernel, problem, solution)
            ._calibrate(X, problem, self.weights)
            for svm, solution in zip(run, solutions, strict=True)
        ]
        return lambda rows: [self._score(model, X[rows], rows) for model in models]


def _solve_in_turn(
    tasks: Stack, X: Any, kernel: Kernel, costs: list[float], settings: Settings
) -> list[Solution]:
    """Solve for rising `costs`, each from the last solution, without the `Path` of dense data."""
    solutions, start = [], None
    for cost in costs:
        solutions.append(solve(tasks, X, kernel, cost, settings, start))
        (offsets, rows, values), biases, *_ = solutions[-1]
        start = WarmStart(np.arange(len(biases)).repeat(np.diff(offsets)), rows, values, biases)
    return solutions


def run_jobs(
    function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], n_jobs: int | None, verbose: int
) -> list[Any]:
    """Call `function` on each tuple of arguments, on threads unless joblib is set otherwise."""
    # The limit is for the whole process, so it is set once here and not by each thread.
    with single_threaded_blas():
        if len(calls) == 1:
            return [function(*calls[0])]
        # Where threads are preferred, joblib itself would overlook a configured `n_jobs`.
        n_jobs = effective_n_jobs(None) if n_jobs is None else n_jobs
        parallel = Parallel(n_jobs, verbose=verbose, prefer="threads")
        return parallel(delayed(function)(*call) for call in calls)


def take_samples(X: Any, rows: np.ndarray, columns: np.ndarray | None) -> Any:
    """Return some samples, and of a precomputed kernel only the `columns` of the training set."""
    if columns is None:
        return _safe_indexing(X, rows)
    # Behind a pipeline's steps, it has only those columns already.
    if np.ndim(X) != 2 or np.shape(X)[1] not in (count_samples(X), len(columns)):
        raise ValueError("X must be a square matrix, since the kernel is precomputed.")
    return _safe_indexing(
        _safe_indexing(X if issparse(X) else np.asarray(X), rows), columns, axis=1
    )


def _plain_svm(model: Any) -> BaseSVM | None:
    """Return an SVM that scores as `model` does, or None if `model` must be fitted alone."""
    is_meta = type(model) in META_ESTIMATORS
    svm = model.estimator if is_meta else model
    if type(svm) not in (KernelSVC, SVC) or svm.kernel not in _DEFINITE_KERNELS:
        return None
    try:
        svm._check_parameters()
        if is_meta:
            if not hasattr(svm, "fit_decomposition"):
                return None
            svm = svm._as_kernel_svc() if type(svm) is SVC else copy.copy(svm)
            svm.multi_class = model.get_decomposition()
    except ValueError:  # Its own fit will say so.
        return None
    if svm.kernel == "poly" and svm.coef0 < 0:
        return None
    is_invalid = type(svm) is SVC and svm.break_ties and svm.decision_function_shape == "ovo"
    return None if is_invalid else svm


def _decomposition(svm: BaseSVM) -> str:
    return svm.multi_class if isinstance(svm, KernelSVC) else VOTES


def _check_samples(X: Any) -> Any:
    if issparse(X):
        X = check_array(X, accept_sparse="csr", dtype=FLOATS, input_name="X")
        return dense_if_quicker(canonical(X))
    return check_finite_matrix(X)
