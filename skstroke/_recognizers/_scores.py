"""From the margins of a one-vs-all SVM to scores that rank all classes, and on to probabilities.

An SVM presses the margins of wrong classes against -1, where their order says little.
"""

import numpy as np
from scipy.special import expit

from skstroke._scores import class_columns

_RULED_OUT = -0.7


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
    return np.arcsinh(8 * (class_columns(scores) + 1))


def familiarity(scores: np.ndarray) -> np.ndarray:
    """Map each sample's best score to between 0 and 1."""
    return expit(2 * class_columns(scores).max(axis=1))
