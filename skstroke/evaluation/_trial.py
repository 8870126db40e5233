"""One model on one fold."""

import time
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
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
    model, X, y = clone(model), _safe_indexing(data.X, train), data.y[train]
    start = time.perf_counter()
    model.fit(X, y)
    fit_seconds = time.perf_counter() - start
    X_test, y_test = _safe_indexing(data.X_test, test), data.y_test[test]
    start = time.perf_counter()
    predicted = np.asarray(model.predict(X_test))
    predict_seconds = time.perf_counter() - start
    return Trial(predicted, _ranks(model, X_test, y_test, predicted), fit_seconds, predict_seconds)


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


def _ranks(model: Any, X: Any, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Return each true class's place in the model's ranking: 1 only if it was predicted."""
    if (scores := ranking_scores(model, X)) is None:
        return np.full(len(y), np.nan)
    columns = pd.Index(model.classes_).get_indexer(y)
    own = np.take_along_axis(scores, columns[:, None], axis=1)
    # Ties count against the model. Otherwise one that scores every other class 0, as 1-NN does,
    # would always have the true class second.
    ranks = np.maximum(np.sum(~(scores < own), axis=1), 2)
    return np.select([predicted == y, columns < 0], [1, np.inf], ranks)
