"""From the margins of a one-vs-all SVM to scores that rank all classes, and on to probabilities.

An SVM presses the margins of wrong classes against -1, where their order says little.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from skstroke._scores import class_columns

_RULED_OUT = -0.7
_STEEPNESS = 8
_MAX_EVIDENCE = 30  # Far from all training data, logits grow without bound.
_VOTE_SHARE = 1 / 3


def class_sums(points: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Return, for each class, the sum of its points and then their number."""
    columns = *points.T, None
    return np.column_stack([np.bincount(labels, column, n_classes) for column in columns])


def rank_losers(margins: np.ndarray, points: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Lower each negative margin by the distance to its class's mean, and keep positive ones.

    Among a thousand classes this finds the right one for the top five far more often.
    """
    if margins.ndim == 1:
        return margins
    means = sums[:, :-1] / sums[:, -1:]
    distances = np.einsum("ij,ij->i", means, means) - 2 * points @ means.T
    distances -= distances.min(axis=1, keepdims=True)
    flattened = np.maximum(margins, _RULED_OUT + (margins - _RULED_OUT) / 5)
    return flattened - distances * (margins / _RULED_OUT).clip(0, 1)


def evidence(scores: np.ndarray) -> np.ndarray:
    """Turn scores into something like log odds, with a column a class, in the same order.

    A softmax of plain scores would be too sure of easy samples, and too unsure of hard ones.
    """
    return np.arcsinh(_STEEPNESS * (class_columns(scores) + 1))


def add_votes(scores: np.ndarray, logits: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Average the evidence in some columns of the scores with `logits`, and keep their maximum.

    So a vote affects neither rejection nor the chances of a class that the voter does not know.
    """
    own = evidence(scores)[:, columns]
    joint = own + _VOTE_SHARE * (logits - own)
    joint += (own.max(axis=1) - joint.max(axis=1))[:, None]
    scores = scores.copy()
    scores[:, columns] = np.sinh(joint.clip(min=-_MAX_EVIDENCE)) / _STEEPNESS - 1
    return scores


def fit_brier_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """Return the temperature that gives the softmax of `logits` the least squared error.

    The likelihood would heed the many unlikely classes, and leave the best one too sure.
    """
    # As in Platt's method, one imagined error keeps a faultless sample from meaning certainty.
    doubt = 1 / (len(labels) + 2)
    targets = np.full(logits.shape, doubt / (logits.shape[1] - 1))
    targets[np.arange(len(labels)), labels] = 1 - doubt

    def loss(log_temperature: float) -> float:
        return np.square(softmax(logits / np.exp(log_temperature), axis=1) - targets).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 1e-3}).x))


def familiarity(scores: np.ndarray) -> np.ndarray:
    """Map each sample's best score to between 0 and 1."""
    return expit(2 * class_columns(scores).max(axis=1))
