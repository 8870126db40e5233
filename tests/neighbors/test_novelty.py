import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.neighbors import NoveltyDetector

RNG = np.random.default_rng(0)
Y = np.arange(1000) % 2
X = RNG.normal(size=(1000, 5)) + 10 * Y[:, None]


@parametrize_with_checks([NoveltyDetector()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_radius_covers_the_training_rows():
    detector = NoveltyDetector(4).fit(X, Y)
    assert len(detector.centroids_) == 8
    nearest = cdist(X, detector.centroids_).min(axis=1)
    scores = detector.score_samples(X)
    np.testing.assert_allclose(scores, (1 + np.tanh(1 - np.square(nearest / detector.radius_))) / 2)
    assert np.mean(scores >= 0.5) == pytest.approx(0.99, abs=0.002)
    assert detector.score_samples([[5.0] * 5]) < 0.01


def test_partial_fit_adds_only_what_is_new():
    detector = NoveltyDetector(1).fit(X / 100, Y)
    for _ in range(3):
        detector.partial_fit([[0.0] * 5, [9.0] * 5], [0, 2])
    assert len(detector.centroids_) == 3
    assert detector.score_samples([[9.0] * 5]) == pytest.approx(0.88, abs=0.01)
