"""One model on one fold."""

import time
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_validate
from sklearn.utils import _safe_indexing

from skstroke._utils.scores import ranking_scores
from skstroke.evaluation._splits import Fold

_REHEARSAL_SIZE = 4000  # Enough to reach the kernels that only large inputs use.


class Data(NamedTuple):
    """What the two sides of a fold index. In cross-validation both sets are the same."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray


class Trial(NamedTuple):
    """A model's answers on a test fold, the place of each true class in its ranking, and times."""

    predicted: np.ndarray
    ranks: np.ndarray
    fit_seconds: float
    predict_seconds: float


def run_trial(model: Any, data: Data, fold: Fold) -> Trial:
    """Fit a clone of `model` on the fold's training side, and test it on the other."""
    train, test = fold
    fit = cross_validate(
        model,
        data.X,
        data.y,
        cv=[(train, train[:1])],
        scoring=_skip_scoring,
        return_estimator=True,
        error_score="raise",
    )
    (fitted,), (fit_seconds,) = fit["estimator"], fit["fit_time"]
    X_test, y_test = _safe_indexing(data.X_test, test), data.y_test[test]
    start = time.perf_counter()
    predicted = np.asarray(fitted.predict(X_test))
    predict_seconds = time.perf_counter() - start
    return Trial(predicted, _ranks(fitted, X_test, y_test, predicted), fit_seconds, predict_seconds)


def rehearse(model: Any, data: Data, fold: Fold) -> None:
    """Run a model on part of a fold, to keep compiling and loading code out of the times."""
    train, test = fold
    size = min(len(train) // 2, _REHEARSAL_SIZE)
    by_class = pd.Series(train).groupby(data.y[train])
    commonest_first = np.lexsort((by_class.ngroup(), -by_class.transform("size")))
    # Take few classes, which are quick to learn, but at least three, to reach multi-class code.
    part = train[commonest_first[by_class.cumcount().to_numpy()[commonest_first] <= size // 3]]
    # Some models need more samples than this. Any other fault will show in the real folds.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        run_trial(model, data, (part[:size], test[: size // 4 + 1]))


def _skip_scoring(*_: Any) -> float:
    """Stand in for a scorer, which can return one number but not each sample's answer."""
    return 0.0


def _ranks(model: Any, X: Any, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if (scores := ranking_scores(model, X)) is None:
        return np.full(len(y), np.nan)
    columns = pd.Index(model.classes_).get_indexer(y)
    own = np.take_along_axis(scores, columns[:, None], axis=1)
    # Ties count against the model. Otherwise one that scores every other class 0, as 1-NN does,
    # would always have the true class second.
    ranks = np.maximum(np.sum(~(scores < own), axis=1), 2)
    return np.select([predicted == y, columns < 0], [1, np.inf], ranks)
