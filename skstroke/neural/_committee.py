"""Small perceptrons that are trained apart and answer together.

scikit-learn's have no dropout, label smoothing or decay to zero, and see one version of the data.
"""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.scores import log_softmax
from skstroke._utils.threads import map_cancellably, map_ranges
from skstroke._utils.validation import (
    check_features,
    check_labels,
    check_number,
    check_sample_weight,
    encode_labels,
)

_N_NETWORKS, _N_VARIATIONS = 2, 3
_BATCH_SIZE = 256
_LEARNING_RATE, _WARM_UP, _WEIGHT_DECAY = 3e-3, 0.1, 0.2
_DROPOUT, _LABEL_SMOOTHING = 0.15, 0.1
# Other writers and texts use the classes in other shares, so those in training count for less.
_PRIOR_DISCOUNT = 0.3
_CHUNK_SIZE = 1024

# The weights of each layer, with the biases as their last row.
Layers = list[np.ndarray]


class CommitteeClassifier(ClassifierMixin, BaseEstimator):
    """Average the logits of two multilayer perceptrons, trained in single precision.

    The features should be centred and have a total variance of about 1, as `Projection` leaves
    them. The fitted model holds weights alone.

    Parameters
    ----------
    n_epochs : int, default=10
        Passes over the data, in batches of 256. Raise it for fewer than a few thousand rows.
    hidden_layer_sizes : sequence of int, default=(384, 256)
        The number of units in each hidden layer.
    random_state : int, RandomState instance or None, default=None
        Seeds the weights, the batches and the dropout.
    n_jobs : int or None, default=-1
        The number of threads. Each network trains on one, so results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    networks_ : list of lists of ndarray
        The weights of each layer of each network, with the biases as their last row.

    References
    ----------
    N. Srivastava et al., "Dropout: a simple way to prevent neural networks from overfitting",
    Journal of Machine Learning Research 15, 2014.

    I. Loshchilov and F. Hutter, "Decoupled weight decay regularization", ICLR, 2019.

    Examples
    --------
    >>> from skstroke.neural import CommitteeClassifier
    >>> corners = [[-1, -1], [1, 1], [-1, 1], [1, -1]]
    >>> CommitteeClassifier(50, random_state=0).fit(corners, [0, 0, 1, 1]).predict(corners)
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        n_epochs: int = 10,
        *,
        hidden_layer_sizes: Sequence[int] = (384, 256),
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_epochs = n_epochs
        self.hidden_layer_sizes = hidden_layer_sizes
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, variations: Iterable[np.ndarray] = ()
    ) -> Self:
        """Train the networks.

        `variations` yields arrays like `X`, which describe distorted copies of the same samples.
        The epochs take up to three of them in turn with `X`, and end on `X`.
        """
        check_number("n_epochs", self.n_epochs, integer=True, at_least=1)
        for size in (sizes := np.ravel(self.hidden_layer_sizes).tolist()):
            check_number("Each of hidden_layer_sizes", size, integer=True, at_least=1)
        X, y = validate_data(self, X, check_labels(y), dtype=np.float32)
        self.classes_, labels = encode_labels(y)
        weights = check_sample_weight(sample_weight, len(y))
        weights = (weights / weights.mean()).astype(np.float32)
        versions = [X, *(np.asarray(v, np.float32) for v in islice(variations, _N_VARIATIONS))]
        if any(version.shape != X.shape for version in versions):
            raise ValueError(f"Each variation must have the shape of X, {X.shape}.")
        epochs = [versions[epoch % len(versions)] for epoch in reversed(range(self.n_epochs))]
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=_N_NETWORKS)
        self.networks_ = map_cancellably(
            lambda seed, cancelled: _train(epochs, labels, weights, sizes, seed, cancelled),
            seeds,
            self.n_jobs,
        )
        shares = np.bincount(labels, weights)
        for layers in self.networks_:
            layers[-1][-1] -= _PRIOR_DISCOUNT * np.log(shares.clip(min=1))
            layers[-1][-1, shares == 0] = -1e4  # A class without weight gets no probability.
        return self

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of each class's probability."""
        if not hasattr(self, "networks_"):
            check_is_fitted(self, "networks_")
        points = check_features(self, X)

        def predict(start: int, stop: int) -> np.ndarray:
            logits = [_forward(layers, points[start:stop])[-1] for layers in self.networks_]
            return np.add.reduce(logits) / len(logits)

        logits = np.concatenate(map_ranges(predict, len(points), _CHUNK_SIZE, self.n_jobs))
        if logits.shape[1] != len(self.classes_) or not np.isfinite(logits).all():
            raise ValueError("The stored weights of this model's networks are damaged.")
        return log_softmax(logits)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a probability for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]


def _forward(layers: Layers, points: np.ndarray, masks: Sequence[np.ndarray] = ()) -> Layers:
    """Return the input of each layer, and then the logits. `masks` scale the hidden units."""
    values = [points]
    for depth, layer in enumerate(layers):
        output = values[-1] @ layer[:-1]
        output += layer[-1]
        if depth < len(layers) - 1:
            np.maximum(output, 0, out=output)
            if masks:
                output *= masks[depth]
        values.append(output)
    return values


def _gradients(
    layers: Layers,
    points: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    masks: Sequence[np.ndarray],
) -> Layers:
    """Return the gradient of the weighted sum of cross-entropies, against smoothed labels."""
    *inputs, logits = _forward(layers, points, masks)
    errors = softmax(logits, axis=1) - _LABEL_SMOOTHING / logits.shape[1]
    errors[np.arange(len(labels)), labels] -= 1 - _LABEL_SMOOTHING
    errors *= weights[:, np.newaxis]
    gradients = [np.empty_like(layer) for layer in layers]
    for depth in reversed(range(len(layers))):
        np.matmul(inputs[depth].T, errors, out=gradients[depth][:-1])
        gradients[depth][-1] = errors.sum(axis=0)
        if depth:
            errors = errors @ layers[depth][:-1].T
            errors *= masks[depth - 1] * (inputs[depth] > 0)
    return gradients


def _train(
    epochs: Sequence[np.ndarray],
    labels: np.ndarray,
    weights: np.ndarray,
    hidden_sizes: list[int],
    seed: int,
    cancelled: np.ndarray,
) -> Layers:
    """Fit one network by AdamW, at a rate that rises briefly and then falls to 0."""
    rng = np.random.default_rng(seed)
    n_rows, n_inputs = epochs[0].shape
    scale = n_inputs**0.5  # Gives the inputs a mean variance of 1.
    layers = [
        np.vstack([rng.normal(0, (2 * n) ** -0.5, (n, m)), np.zeros(m)], dtype=np.float32)
        for n, m in pairwise([n_inputs, *hidden_sizes, labels.max() + 1])
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    # Drawing new dropout masks would cost as much as the products, so batches slice these pools.
    pools = [
        (rng.random((16 * _BATCH_SIZE, size)) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        for size in hidden_sizes
    ]
    batches = [
        (points, rows)
        for points in epochs
        for rows in np.array_split(rng.permutation(n_rows), -(-n_rows // _BATCH_SIZE))
    ]
    for step, (points, rows) in enumerate(batches, 1):
        if cancelled[0]:
            break
        masks = [pool[rng.integers(len(pool) - len(rows)) :][: len(rows)] for pool in pools]
        gradients = _gradients(layers, scale * points[rows], labels[rows], weights[rows], masks)
        progress = step / len(batches)
        rate = _LEARNING_RATE * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        for state in zip(layers, gradients, means, squares, strict=True):
            _descend(*state, rate, step)
    layers[0][:-1] *= scale
    return layers


def _descend(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rate: float,
    step: int,
) -> None:
    """Take a step of AdamW in place. `mean` and `square` are decaying sums of the gradients."""
    gradient += 1e-12  # Keeps a dead unit's sums from decaying to subnormals, which are slow.
    mean *= 0.9
    mean += gradient
    square *= 0.99
    square += np.square(gradient, out=gradient)
    change = np.divide(mean, np.sqrt(square, out=gradient) + 1e-4, out=gradient)
    change *= rate * (1 - 0.99**step) ** 0.5
    weights *= 1 - rate * _WEIGHT_DECAY
    weights -= change
