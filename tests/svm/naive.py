"""Slow, obvious twins of the solver's parts, and the data that tries them."""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import make_classification


def classes(n_samples=300, n_classes=4, n_features=6, seed=0, **options):
    X, y = make_classification(
        n_samples,
        n_features,
        n_informative=n_features,
        n_redundant=0,
        n_classes=n_classes,
        random_state=seed,
        **options,
    )
    return X / X.std(), y


def sparse_classes(n_samples=300, n_classes=3):
    """Return counts that are too sparse to be worth making dense."""
    rng, y = np.random.default_rng(0), np.arange(n_samples) % n_classes
    X = rng.poisson(0.06 * rng.random((n_classes, 300))[y])
    return csr_array(X / 3), y


def kernel(A, B, name, gamma, degree=3, coef0=0.0):
    if name == "rbf":
        return np.exp(-gamma * cdist(A, B, "sqeuclidean"))
    if name == "sigmoid":
        return np.tanh(gamma * A @ B.T + coef0)
    return (gamma * A @ B.T + coef0) ** degree if name == "poly" else A @ B.T


def model_kernel(model, A, B):
    return kernel(A, B, model.kernel, model.gamma, model.degree, model.coef0)


def task_signs(model, y):
    """Return, for each task, 1, -1 or 0 for each sample."""
    labels = model.classes_
    if model.multi_class == "ova" and len(labels) > 2:
        return np.array([np.where(y == label, 1, -1) for label in labels])
    return np.array([(y == b) * 1 - (y == a) for a, b in combinations(labels, 2)])


def margins(model, X):
    values = model_kernel(model, model.support_vectors_, X)
    return model.dual_coef_ @ values + model.intercept_[:, np.newaxis]


def dual_objectives(model):
    coefs, vectors = model.dual_coef_.toarray(), model.support_vectors_
    if model.kernel == "linear":
        vectors = vectors - vectors.mean(axis=0)
    gram = model_kernel(model, vectors, vectors)
    return np.abs(coefs).sum(axis=1) - ((coefs @ gram) * coefs).sum(axis=1) / 2


def assert_optimal(model, X, y, weights=1.0):
    """Check feasibility and libsvm's stopping rule on every sample, in double precision."""
    coefs = np.zeros((len(model.intercept_), len(X)))
    coefs[:, model.support_] = model.dual_coef_.toarray()
    costs = model.C * np.broadcast_to(weights, len(X))
    for signs, coef, margin in zip(task_signs(model, y), coefs, margins(model, X), strict=True):
        lower, upper = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
        assert ((lower <= coef) & (coef <= upper)).all()
        assert abs(coef.sum()) < 1e-9 * costs.max()
        rising, falling = (signs - margin)[coef < upper], (signs - margin)[coef > lower]
        # Half as much again for single-precision kernel values, which libsvm has too.
        assert rising.max() - falling.min() < 1.5 * model.tol
        assert max(rising.max(), -falling.min()) < 1.5 * model.tol


def tally(margins, n_classes):
    votes, confidences = np.zeros((2, margins.shape[1], n_classes))
    for (first, second), margin in zip(combinations(range(n_classes), 2), margins, strict=True):
        votes[:, second] += margin > 0
        votes[:, first] += margin <= 0
        confidences[:, second] += expit(margin)
        confidences[:, first] += expit(-margin)
    return votes, confidences
