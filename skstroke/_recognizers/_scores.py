"""From the margins of a one-vs-all SVM to scores that rank all classes, and on to probabilities.

An SVM presses the margins of wrong classes against -1, where their order says little.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from skstroke._utils.calibration import fit_temperature, probabilities
from skstroke._utils.scores import class_columns

_RULED_OUT = -0.7
_STEEPNESS = 8
_MAX_EVIDENCE = 30  # Far from all training data, logits grow without bound.
_VOTE_SHARE, _CLEAR_LEAD = 1 / 3, 1.0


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

    So a vote changes neither rejection nor the score of a class that the voter does not know. It
    fades as the best class's lead grows, or it would overrule what `partial_fit` has since taught.
    """
    own, leaders = evidence(scores)[:, columns], np.partition(scores[:, columns], -2)[:, -2:]
    closeness = (2 * (_CLEAR_LEAD - np.diff(leaders))).clip(0, 1)
    joint = own + _VOTE_SHARE * closeness * (logits - own)
    joint += (own.max(axis=1) - joint.max(axis=1))[:, None]
    scores = scores.copy()
    scores[:, columns] = np.sinh(joint.clip(min=-_MAX_EVIDENCE)) / _STEEPNESS - 1
    return scores


def fit_cautious_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """Return the likeliest temperature, raised as far as that improves the Brier score.

    The likelihood heeds the many unlikely classes, and can leave the best one too sure. The Brier
    score alone would choose certainty wherever errors are few.
    """
    likeliest = fit_temperature(logits, labels)

    def loss(temperature: float) -> float:
        errors = probabilities(logits, temperature)
        errors[np.arange(len(labels)), labels] -= 1
        return np.square(errors).sum()

    bounds = likeliest, 2 * likeliest
    return float(minimize_scalar(loss, bounds=bounds, options={"xatol": likeliest / 100}).x)


def familiarity(scores: np.ndarray) -> np.ndarray:
    """Map each sample's best score to between 0 and 1."""
    return expit(2 * class_columns(scores).max(axis=1))
