"""Cross-validated scores of many `KernelSVC` candidates, with the work that they share done once.

Candidates that differ only in C form a *run*: each starts from the last one's solution, and one
pass over the test samples scores them all. With few samples, the folds share a kernel matrix.
With many, the runs of different kernels follow each other on one path.
"""

import copy
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils.parallel import Parallel, delayed

from skstroke._utils.decomposition import count_tasks
from skstroke._utils.threads import single_threaded_blas
from skstroke._utils.validation import check_finite_matrix, check_sample_weight, encode_labels
from skstroke.svm._parameters import check_parameters, class_weights, make_kernel, make_settings
from skstroke.svm._solver.kernel import Kernel, KernelData
from skstroke.svm._solver.kernel_cache import gram_pays, with_gram
from skstroke.svm._solver.path import Path, predict_along_path, solve
from skstroke.svm._solver.problem import Problem, Solution, Stack
from skstroke.svm._svc import KernelSVC, warn_unless_converged

_KERNEL_PARAMETERS = "kernel", "degree", "gamma", "coef0"


class Outcome(NamedTuple):
    """How a candidate did on a fold. A run's time is divided evenly among its candidates."""

    score: Any
    fit_time: float
    score_time: float


class FoldScorer:
    """Score variants of a `KernelSVC` on fixed `splits` of `y`, for any features `X`.

    `scoring` is as in `GridSearchCV`, and `sample_weight` weighs both fitting and scoring.
    """

    def __init__(
        self,
        estimator: KernelSVC,
        y: Any,
        splits: Iterable[tuple[np.ndarray, np.ndarray]],
        scoring: Any = None,
        sample_weight: Any = None,
    ) -> None:
        self.classes, self.labels = encode_labels(y)
        self._parameters, rows = estimator.get_params(), np.arange(len(self.labels))
        self.splits = [(rows[train], rows[test]) for train, test in splits]
        self.weights = check_sample_weight(sample_weight, len(self.labels))
        self.is_weighted = sample_weight is not None
        is_accuracy = scoring is None or (isinstance(scoring, str) and scoring == "accuracy")
        self.scorer = None if is_accuracy else check_scoring(estimator, scoring)
        self._stacks: dict[tuple[range, str, str], Stack] = {}

    def run(
        self,
        X: Any,
        candidates: Sequence[Mapping[str, Any]],
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> list[list[Outcome]]:
        """Return each candidate's outcome on each split."""
        X = check_finite_matrix(X)
        if len(X) != len(self.labels):
            raise ValueError(f"X has {len(X)} samples, but y has {len(self.labels)}.")
        svms = [self._variant(candidate) for candidate in candidates]
        jobs = [
            (runs, folds)
            for runs in self._paths(candidates, svms)
            for folds in self._fold_sets(svms[runs[0][0]])
        ]
        calls = [(X, [[svms[i] for i in run] for run in runs], folds) for runs, folds in jobs]
        # The limit is for the whole process, so it is set once here and not by each thread.
        with single_threaded_blas():
            if len(calls) == 1:
                results = [self._follow_path(*calls[0])]
            else:
                parallel = Parallel(n_jobs, verbose=verbose, prefer="threads")
                results = parallel(delayed(self._follow_path)(*call) for call in calls)
        outcomes: list[list[Outcome]] = [[] for _ in svms]
        for (runs, _), result in zip(jobs, results, strict=True):
            for index, own in zip(chain(*runs), result, strict=True):
                outcomes[index] += own
        return outcomes

    def _paths(
        self, candidates: Sequence[Mapping[str, Any]], svms: list[KernelSVC]
    ) -> list[list[list[int]]]:
        """Group the indices of the candidates into paths of runs, each in rising order of C."""
        paths: dict[str, dict[str, list[int]]] = {}
        for index in sorted(range(len(svms)), key=lambda index: svms[index].C):
            svm, items = svms[index], sorted(candidates[index].items())
            # Where a fit is cut short or has several optima, its result depends on its start.
            is_alone = svm.max_iter != -1 or (svm.kernel == "poly" and svm.coef0 < 0)
            run = [item for item in items if item[0] != "C" or is_alone]
            others = [item for item in run if item[0] not in _KERNEL_PARAMETERS]
            path = run if is_alone or self._gram_pays(svm, len(self.splits)) else others
            paths.setdefault(repr(path), {}).setdefault(repr(run), []).append(index)
        return [list(runs.values()) for runs in paths.values()]

    def _variant(self, candidate: Mapping[str, Any]) -> KernelSVC:
        # Built directly, since `clone` and `set_params` take as long as fitting a small fold.
        if unknown := candidate.keys() - self._parameters.keys():
            raise ValueError(f"KernelSVC has no parameter called {', '.join(sorted(unknown))}.")
        svm = KernelSVC(**self._parameters | dict(candidate))
        check_parameters(svm)
        return svm

    def _gram_pays(self, svm: KernelSVC, n_folds: int) -> bool:
        n_tasks = n_folds * count_tasks(svm.multi_class, len(self.classes))
        return gram_pays(len(self.labels), n_tasks, make_settings(svm).memory)

    def _fold_sets(self, svm: KernelSVC) -> list[range]:
        """Put the folds together if they can share a kernel matrix."""
        folds = range(len(self.splits))
        if svm.gamma != "scale" and self._gram_pays(svm, len(folds)):
            return [folds]
        return [folds[fold : fold + 1] for fold in folds]

    def _stack(self, svm: KernelSVC, folds: range) -> Stack:
        key = folds, svm.multi_class, repr(svm.class_weight)
        if key not in self._stacks:
            problems = []
            for train, _ in self.splits[folds.start : folds.stop]:
                labels = self.labels[train]
                weights = self.weights[train] * class_weights(
                    svm.class_weight, self.classes, labels
                )
                problems.append(Problem(train, labels, weights, svm.multi_class))
            self._stacks[key] = Stack(problems)
        return self._stacks[key]

    def _follow_path(
        self, X: np.ndarray, runs: list[list[KernelSVC]], folds: range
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
            if has_gram:
                data = with_gram(kernel.prepare(X), svm.n_jobs)
            else:
                data = kernel.prepare(X[stack.rows])
            if kernel.is_definite:
                solved = path.solve(data, [svm.C for svm in run])
            else:  # There may be several optima, so take the route of a plain fit.
                solved = [solve(stack, X, kernel, svm.C, make_settings(svm)) for svm in run]
            if self.scorer is None:  # Otherwise each model warns for itself.
                warn_unless_converged(np.concatenate([solution.converged for solution in solved]))
            fit_time, by_fold = (time.perf_counter() - started) / len(run) / len(folds), []
            parts = zip(*map(stack.split, solved), strict=True)
            for fold, problem, solutions in zip(folds, stack.problems, parts, strict=True):
                started, test = time.perf_counter(), self.splits[fold][1]
                scores = self._score(X, test, run, kernel, data, problem, solutions)
                score_time = (time.perf_counter() - started) / len(run)
                by_fold.append([Outcome(score, fit_time, score_time) for score in scores])
            outcomes += zip(*by_fold, strict=True)
        return outcomes

    def _score(
        self,
        X: np.ndarray,
        test: np.ndarray,
        run: list[KernelSVC],
        kernel: Kernel,
        data: KernelData,
        problem: Problem,
        solutions: Sequence[Solution],
    ) -> list[Any]:
        if self.scorer is None:
            chosen = predict_along_path(X, test, kernel, data, problem, solutions, run[0].n_jobs)
            is_right = chosen == self.labels[test]
            return (is_right @ self.weights[test] / self.weights[test].sum()).tolist()
        weights = {"sample_weight": self.weights[test]} if self.is_weighted else {}
        models = (
            copy.copy(svm)
            ._adopt(X, self.classes, kernel, problem, solution)
            ._calibrate(X, problem, self.weights)
            for svm, solution in zip(run, solutions, strict=True)
        )
        truth = self.classes[self.labels[test]]
        return [self.scorer(model, X[test], truth, **weights) for model in models]
