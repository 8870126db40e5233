import numpy as np

from skstroke._recognizers._scores import class_sums, evidence, rank_losers

SUMS = class_sums(np.array([[0.0], [2.0], [2.0], [4.0], [9.0]]), np.array([0, 0, 1, 2, 3]), 4)


def test_class_sums():
    assert SUMS.tolist() == [[2, 2], [2, 1], [4, 1], [9, 1]]


def test_losers_are_ranked_by_nearness_and_a_far_winner_still_wins():
    margins = np.array([[-1.2, -1.0, -0.9, 0.1]])
    scores = rank_losers(margins, np.array([[1.0]]), SUMS)
    np.testing.assert_allclose(scores, [[-0.8, -0.76 - 1, -0.74 - 9, 0.1]])


def test_evidence_keeps_the_order():
    assert (np.diff(evidence(np.linspace(-30, 30, 999)[None])) > 0).all()
