"""Probabilities as a softmax of class scores, with one temperature fitted on held-out samples.

One temperature for all classes cannot reorder them, so probabilities agree with predictions.
Scores that class weights have tilted also need an offset for each class, which can reorder them.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar

from skstroke._utils.scores import class_columns, log_softmax

N_FOLDS = 5
_ENOUGH_HELD_OUT = 2000  # One number needs no more.
# With nothing to hold out, margins of 1 and -1 stand for odds of about 50 to 1.
_DEFAULT_TEMPERATURE = 0.5
_LOG_TEMPERATURE_BOUNDS = -7, 7
# Of a normal prior, which keeps the offset finite for a class with no held-out sample.
_OFFSET_VARIANCE = 4.0


def held_out_splits(
    labels: np.ndarray, groups: np.ndarray | None = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return stratified (train, test) rows, in as few folds as give enough held-out samples.

    Rows of one group are held out together. Every class stays in every training part, so one
    that falls into a single fold is never held out.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    # Dealing out the groups class by class spreads each class over the folds.
    order = np.random.default_rng(0).permutation(len(firsts))
    order = order[np.argsort(labels[firsts[order]], kind="stable")]
    folds = (np.argsort(order) % N_FOLDS)[group_of]
    folds[pd.Series(folds).groupby(labels).transform("nunique").to_numpy() == 1] = -1
    sizes = np.bincount(folds[folds >= 0])
    needed = np.flatnonzero((sizes > 0) & (sizes.cumsum() - sizes < _ENOUGH_HELD_OUT))
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in needed]


def fit_temperature(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the temperature under which the columns `labels` of `scores` are likeliest."""
    if not len(labels):
        return _DEFAULT_TEMPERATURE
    scores = class_columns(scores)
    targets = _targets(labels, scores.shape[1], weights)

    def loss(log_temperature: float) -> float:
        return -(targets * log_softmax(scores / np.exp(log_temperature))).sum()

    found = minimize_scalar(loss, bounds=_LOG_TEMPERATURE_BOUNDS, options={"xatol": 1e-3})
    return float(np.exp(found.x))


def fit_temperature_and_offsets(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """Like `fit_temperature`, with a number for each class that is added to its logit.

    At the optimum, the mean probability of each class is close to its share of the `weights`.
    """
    start, scores = np.log(fit_temperature(scores, labels, weights)), class_columns(scores)
    n_classes = scores.shape[1]
    targets = len(labels) * _targets(labels, n_classes, weights)

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offsets = scores / np.exp(point[0]), point[1:]
        logs = log_softmax(logits + offsets)
        errors = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        prior = offsets / _OFFSET_VARIANCE
        gradient = np.r_[-(errors * logits).sum(), errors.sum(axis=0) + prior]
        return prior @ offsets / 2 - (targets * logs).sum(), gradient

    bounds = [_LOG_TEMPERATURE_BOUNDS, *[(None, None)] * n_classes]
    best = minimize(loss_and_gradient, np.r_[start, np.zeros(n_classes)], jac=True, bounds=bounds).x
    return float(np.exp(best[0])), best[1:]


def _targets(labels: np.ndarray, n_classes: int, weights: np.ndarray | None) -> np.ndarray:
    """Return the probabilities to aim at, with each row scaled to its sample's share of weight."""
    # As in Platt's method, one imagined error keeps a faultless sample from meaning certainty.
    smoothing = 1 / (len(labels) + 2)
    targets = np.full((len(labels), n_classes), smoothing / (n_classes - 1))
    targets[np.arange(len(labels)), labels] = 1 - smoothing
    weights = np.ones(len(labels)) if weights is None else weights
    return targets * (weights / weights.sum())[:, np.newaxis]


def probabilities(
    scores: np.ndarray, temperature: float, offsets: np.ndarray | float = 0.0
) -> np.ndarray:
    """Turn the output of `decision_function` into a probability for each class."""
    return np.exp(log_softmax(class_columns(scores) / temperature + offsets))
