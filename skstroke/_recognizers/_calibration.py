"""The temperature of a recogniser, fitted on writers whom its estimator has not seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from skstroke._utils.calibration import (
    N_FOLDS,
    fit_temperature,
    fit_temperature_and_offsets,
    held_out_splits,
    probabilities,
)

_MAX_ROWS = 25_000
# With one sample a class nothing can be held out. Gestures, digits and sketches need about this.
_ONE_SAMPLE_TEMPERATURE = 0.8


def calibrate(
    held_out_logits: Callable[[np.ndarray, np.ndarray], np.ndarray],
    labels: np.ndarray,
    weights: np.ndarray,
    writers: np.ndarray,
    sources: np.ndarray,
    rng: np.random.RandomState,
    with_offsets: bool = False,
) -> tuple[float, np.ndarray | float]:
    """Fit the temperature on samples that are held out together with their copies.

    The rows are the samples followed by their copies, and `sources` gives the sample behind each.
    `held_out_logits(train, test)` learns from the rows `train` and scores the rows `test`.
    Also return an offset for each class's logit, which undoes class weights, or 0 if not asked to.
    """
    ranks = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    groups = _groups(labels, ranks, writers)
    # A large set is thinned, but keeps a sample of every class.
    kept = np.flatnonzero((rng.random(len(labels)) * len(sources) < _MAX_ROWS) | (ranks == 0))
    splits = [(kept[a], kept[b]) for a, b in held_out_splits(labels[kept], groups[kept])]
    if not splits:
        return _ONE_SAMPLE_TEMPERATURE, 0.0
    logits = [held_out_logits(np.flatnonzero(np.isin(sources, a)), b) for a, b in splits]
    held_out = np.concatenate([test for _, test in splits])
    evidence = np.concatenate(logits), labels[held_out], weights[held_out]
    if with_offsets:
        return fit_temperature_and_offsets(*evidence)
    return fit_cautious_temperature(*evidence), 0.0


def _groups(labels: np.ndarray, ranks: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Group samples by writer, where 0 is an unknown one.

    Samples of unknown writers, and classes by a single writer, are grouped in consecutive runs
    instead. Data tends to come writer by writer, so a run is mostly by writers of its own.
    """
    runs = labels * N_FOLDS + ranks * N_FOLDS // np.bincount(labels)[labels]
    codes = pd.factorize(writers)[0]
    has_several = pd.Series(codes).groupby(labels).transform("nunique").to_numpy() > 1
    return np.where(has_several & (writers != 0), runs.max() + 1 + codes, runs)


def fit_cautious_temperature(
    logits: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the likeliest temperature, raised as far as that improves the Brier score.

    The likelihood heeds the many unlikely classes, and can leave the best one too sure. The Brier
    score alone would choose certainty wherever errors are few.
    """
    likeliest = fit_temperature(logits, labels, weights)

    def loss(temperature: float) -> float:
        errors = probabilities(logits, temperature)
        errors[np.arange(len(labels)), labels] -= 1
        return np.average(np.square(errors).sum(axis=1), weights=weights)

    bounds = likeliest, 2 * likeliest
    return float(minimize_scalar(loss, bounds=bounds, options={"xatol": likeliest / 100}).x)
