import numpy as np
import pytest
from scipy.special import softmax

from skstroke._recognizers._scores import (
    add_votes,
    class_sums,
    evidence,
    fit_cautious_temperature,
    rank_losers,
)
from skstroke._utils.calibration import fit_temperature

SUMS = class_sums(np.array([[0.0], [2.0], [2.0], [4.0], [9.0]]), np.array([0, 0, 1, 2, 3]), 4)


def test_class_sums():
    assert SUMS.tolist() == [[2, 2], [2, 1], [4, 1], [9, 1]]


def test_losers_are_ranked_by_nearness_and_a_far_winner_still_wins():
    margins = np.array([[-1.2, -1.0, -0.9, 0.1]])
    scores = rank_losers(margins, np.array([[1.0]]), SUMS)
    np.testing.assert_allclose(scores, [[-0.8, -0.76 - 1, -0.74 - 9, 0.1]])


def test_evidence_keeps_the_order():
    assert (np.diff(evidence(np.linspace(-30, 30, 999)[None])) > 0).all()


def test_votes_settle_a_close_call_and_leave_the_best_score_and_other_classes():
    scores = np.array([[0.1, -0.3, 0.0, -1.5], [-0.5, 0.4, -0.6, -1.5]])
    voted = add_votes(scores, np.array([[0.0, 3.0, 0.0]] * 2), np.array([0, 2, 3]))
    assert voted.argmax(axis=1).tolist() == [2, 1]
    np.testing.assert_allclose(voted.max(axis=1), scores.max(axis=1))
    np.testing.assert_array_equal(voted[:, 1], scores[:, 1])


@pytest.mark.parametrize("temperature", [0.2, 1, 5])
def test_the_true_temperature_is_found(temperature):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 6))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    found = fit_cautious_temperature(logits * temperature, labels)
    assert found == pytest.approx(temperature, rel=0.05)


def test_a_faultless_sample_does_not_mean_certainty():
    temperature = fit_cautious_temperature(np.eye(8), np.arange(8))
    assert softmax(np.eye(8)[0] / temperature)[0] == pytest.approx(0.9, abs=0.01)


def test_one_confident_error_does_not_mean_certainty_either():
    labels = np.arange(1000) % 4
    logits = np.eye(4)[np.r_[1, labels[1:]]]
    assert softmax(logits[0] / fit_cautious_temperature(logits, labels))[0] > 1e-4


def test_many_unlikely_classes_do_not_make_the_best_too_sure():
    rng = np.random.default_rng(0)
    logits = np.tile(np.r_[1.0, 0.5, np.zeros(200)], (1000, 1))
    labels = (rng.random(1000) < 0.4).astype(int)
    assert fit_cautious_temperature(logits, labels) > 1.1 * fit_temperature(logits, labels)


def test_a_wild_vote_leaves_finite_scores():
    assert np.isfinite(add_votes(np.zeros((1, 3)), np.array([[1e6, 0, -1e6]]), np.arange(3))).all()
