import copy

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.multiclass import MarginClassifier
from skstroke.svm import KernelSVC

X, Y = np.array([[0.0], [2.0], [2.0], [4.0], [9.0]]), np.array([0, 0, 1, 2, 3])


class Fixed(BaseEstimator):
    """Give the same scores for any input."""

    def __init__(self, scores):
        self.scores = scores

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return np.array(self.scores)

    predict_log_proba = decision_function


@parametrize_with_checks([MarginClassifier(RidgeClassifier(), LogisticRegression(tol=1e-12))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_losers_are_ranked_by_nearness_and_a_far_winner_still_wins():
    model = MarginClassifier(Fixed([[-1.2, -1.0, -0.9, 0.1]])).fit(X, Y)
    assert model.class_sums_.tolist() == [[2, 2], [2, 1], [4, 1], [9, 1]]
    scores = model.decision_function([[1.0]])
    np.testing.assert_allclose(scores, [[-0.8, -0.76 - 1, -0.74 - 9, 0.1]])


def test_probabilities_keep_the_order():
    model = MarginClassifier(Fixed([np.linspace(-30, 30, 99)])).fit(
        np.zeros((297, 1)), [*range(99)] * 3
    )
    assert (np.diff(model.predict_log_proba([[0.0]])) > 0).all()


def test_votes_settle_a_close_call_and_leave_the_best_score_and_other_classes():
    model = MarginClassifier(Fixed([[0.1, -0.3, 0.0, -0.6], [-0.5, 0.4, -0.6, -0.6]])).fit(0 * X, Y)
    scores = model.decision_function(0 * X[:2])
    model.voter_ = Fixed([[0.0, 3.0, 0.0]] * 2).fit(None, [0, 2, 3])
    voted = model.decision_function(0 * X[:2])
    assert voted.argmax(axis=1).tolist() == [2, 1]
    np.testing.assert_allclose(voted.max(axis=1), scores.max(axis=1))
    np.testing.assert_array_equal(voted[:, 1], scores[:, 1])


def test_a_wild_vote_leaves_finite_scores():
    model = MarginClassifier(Fixed(np.zeros((1, 4))), Fixed([[0, -1e6, -np.inf, 0]])).fit(X, Y)
    assert np.isfinite(model.decision_function([[0.0]])).all()


def test_partial_fit_adds_a_class_and_leaves_a_shallow_copy():
    model = MarginClassifier(KernelSVC(gamma=1)).fit(X[2:], Y[2:])
    grown = copy.copy(model).partial_fit([[-5.0], [5.0]], [0, 2])
    assert grown.class_sums_.tolist() == [[-5, 1], [2, 1], [9, 2], [9, 1]]
    assert grown.predict([[-5.0]]) == [0]
    assert model.decision_function([[-5.0]]).shape == (1, 3)
