"""Probabilities as a softmax of class scores, with one temperature fitted on held-out samples.

One temperature for all classes cannot reorder them, so probabilities agree with predictions.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from skstroke._utils.scores import class_columns

_N_FOLDS = 5
ENOUGH_HELD_OUT = 2000  # One number needs no more.
# With nothing to hold out, margins of 1 and -1 stand for odds of about 50 to 1.
_DEFAULT_TEMPERATURE = 0.5


def held_out_splits(
    labels: np.ndarray, groups: np.ndarray | None = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return stratified (train, test) rows, in as few folds as give enough held-out samples.

    Every class stays in every training part, so one with a single group is never held out.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    _, group_labels, counts = np.unique(labels[firsts], return_inverse=True, return_counts=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts[group_labels] > 1))
    order = order[np.argsort(group_labels[order], kind="stable")]
    group_folds = np.full(len(firsts), -1)
    group_folds[order] = np.arange(len(order)) % _N_FOLDS
    folds = group_folds[group_of]
    n_folds = min(-(-ENOUGH_HELD_OUT * _N_FOLDS // max(len(order), 1)), _N_FOLDS, len(order))
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_folds)]


def fit_temperature(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the temperature under which the columns `labels` of `scores` are likeliest."""
    if not len(labels):
        return _DEFAULT_TEMPERATURE
    scores = class_columns(scores)
    # As in Platt's method, one imagined error keeps a faultless sample from meaning certainty.
    doubt = 1 / (len(labels) + 2)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        right = logs[np.arange(len(labels)), labels]
        wrong = (logs.sum(axis=1) - right) / (logs.shape[1] - 1)
        return -np.average((1 - doubt) * right + doubt * wrong, weights=weights)

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 7), options={"xatol": 1e-3}).x))


def probabilities(scores: np.ndarray, temperature: float) -> np.ndarray:
    """Turn the output of `decision_function` into a probability for each class."""
    return softmax(class_columns(scores) / temperature, axis=1)
