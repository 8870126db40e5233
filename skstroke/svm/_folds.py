"""Cross-validated scores of many `KernelSVC` candidates, with the work that they share done once.

Candidates that differ only in C form a *path*: each starts from the last one's solution, and one
pass over the test samples scores them all. With few samples, the folds share a kernel matrix too.
"""

import copy
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed

from skstroke.multiclass._decomposition import decode
from skstroke.svm._gram import gram_matrix, gram_pays, sums_on_gram
from skstroke.svm._kernel import Kernel
from skstroke.svm._machines import Machines, keep_support
from skstroke.svm._model import best_columns
from skstroke.svm._parameters import (
    check_parameters,
    check_sample_weight,
    class_weights,
    make_kernel,
    make_settings,
)
from skstroke.svm._problem import Problem
from skstroke.svm._solver import Solution, join_solutions
from skstroke.svm._svc import FLOATS, KernelSVC, warn_unless_converged


class Outcome(NamedTuple):
    """How a candidate did on a fold. The times are its share of its path's."""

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
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.estimator, rows = estimator, np.arange(len(y))
        self.splits = [(rows[train], rows[test]) for train, test in splits]
        self.classes, self.labels = np.unique(y, return_inverse=True)
        self.weights = check_sample_weight(sample_weight, len(y))
        self.is_weighted = sample_weight is not None
        is_accuracy = scoring is None or (isinstance(scoring, str) and scoring == "accuracy")
        self.scorer = None if is_accuracy else check_scoring(estimator, scoring)
        self._problems: dict[tuple[int, str, str], Problem] = {}

    def score(self, X: Any, candidates: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """Return the scores, with a row for each candidate and a column for each split."""
        return np.array([[outcome.score for outcome in row] for row in self.run(X, candidates)])

    def run(
        self,
        X: Any,
        candidates: Sequence[Mapping[str, Any]],
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> list[list[Outcome]]:
        """Return each candidate's outcome on each split."""
        X = check_array(X, dtype=FLOATS, order="C", input_name="X")
        if len(X) != len(self.labels):
            raise ValueError(f"X has {len(X)} samples, but y has {len(self.labels)}.")
        svms = [self._variant(candidate) for candidate in candidates]
        paths: dict[str, list[int]] = {}
        for index in sorted(range(len(svms)), key=lambda index: svms[index].C):
            others = sorted(item for item in candidates[index].items() if item[0] != "C")
            paths.setdefault(repr(others), []).append(index)
        folds = range(len(self.splits))
        memory = min(make_settings(svm).memory for svm in svms)
        # Each fold reuses the matrix, which pays as if there were that many more tasks.
        share_gram = gram_pays(len(X), len(self.classes) * len(folds), memory)
        fold_sets = [folds] if share_gram else [folds[fold : fold + 1] for fold in folds]
        jobs = [(path, fold_set) for path in paths.values() for fold_set in fold_sets]
        calls = [(X, [svms[index] for index in path], folds, share_gram) for path, folds in jobs]
        if len(calls) == 1:
            results = [self._run_path(*calls[0])]
        else:
            parallel = Parallel(n_jobs, verbose=verbose, prefer="threads")
            results = parallel(delayed(self._run_path)(*call) for call in calls)
        outcomes: list[list[Outcome]] = [[] for _ in svms]
        for (path, _), result in zip(jobs, results, strict=True):
            for index, own in zip(path, zip(*result, strict=True), strict=True):
                outcomes[index] += own
        return outcomes

    def _variant(self, candidate: Mapping[str, Any]) -> KernelSVC:
        svm = KernelSVC(**self.estimator.get_params()).set_params(**candidate)
        check_parameters(svm)
        return svm

    def _problem(self, fold: int, svm: KernelSVC) -> Problem:
        key = fold, svm.multi_class, repr(svm.class_weight)
        if key not in self._problems:
            train = self.splits[fold][0]
            labels = self.labels[train]
            weights = self.weights[train] * class_weights(svm.class_weight, self.classes, labels)
            self._problems[key] = Problem(train, labels, weights, svm.multi_class)
        return self._problems[key]

    def _run_path(
        self, X: np.ndarray, path: list[KernelSVC], folds: range, share_gram: bool
    ) -> list[list[Outcome]]:
        """Return, for each fold, the outcomes of candidates that differ only in their rising C."""
        svm, Cs, settings = path[0], [svm.C for svm in path], make_settings(path[0])
        kernel, gram, outcomes = None, None, []
        for fold in folds:
            (train, test), started = self.splits[fold], time.perf_counter()
            if kernel is None or svm.gamma == "scale":
                kernel = make_kernel(svm, X[train])
                gram = gram_matrix(kernel.lift(X)) if share_gram else None
            problem = self._problem(fold, svm)
            solutions = problem.solve(X, kernel, Cs, settings, gram=gram)
            fitted = time.perf_counter()
            if self.scorer is None:
                scores = self._accuracies(X, test, kernel, gram, problem, solutions, svm.n_jobs)
            else:
                weights = {"sample_weight": self.weights[test]} if self.is_weighted else {}
                models = (
                    copy.copy(svm)._adopt(X, self.classes, kernel, problem, solution)
                    for svm, solution in zip(path, solutions, strict=True)
                )
                truth = self.classes[self.labels[test]]
                scores = [self.scorer(model, X[test], truth, **weights) for model in models]
            times = (fitted - started) / len(path), (time.perf_counter() - fitted) / len(path)
            outcomes.append([Outcome(score, *times) for score in scores])
        return outcomes

    def _accuracies(
        self,
        X: np.ndarray,
        test: np.ndarray,
        kernel: Kernel,
        gram: np.ndarray | None,
        problem: Problem,
        solutions: list[Solution],
        n_jobs: int | None,
    ) -> list[float]:
        joined, n_classes = join_solutions(solutions), len(problem.classes)
        warn_unless_converged(joined)

        def winners(margins: np.ndarray) -> np.ndarray:
            parts = margins.reshape(len(solutions), problem.coding.n_tasks, -1)
            return np.array(
                [best_columns(decode(problem.decomposition, n_classes, m)) for m in parts]
            )

        if gram is not None and len(joined.biases) * len(test) <= gram.size:
            offsets, rows, values = joined.coefs
            sums = sums_on_gram(gram, offsets, problem.rows[rows], values, test)
            columns = winners(sums + joined.biases[:, np.newaxis])
        else:
            support, coefs = keep_support(joined.coefs, len(problem.rows))
            machines = Machines(kernel, X[problem.rows[support]], coefs, joined.biases)
            columns = np.hstack(machines.map_margins(winners, X[test], n_jobs))
        weights = self.weights[test]
        return ((problem.classes[columns] == self.labels[test]) @ weights / weights.sum()).tolist()
