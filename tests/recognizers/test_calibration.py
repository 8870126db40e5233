import numpy as np
import pytest
from scipy.special import softmax

from skstroke._recognizers._calibration import calibrate, fit_cautious_temperature
from skstroke._utils.calibration import fit_temperature


def folds(labels, writers):
    """Return the rows that calibration learns from and scores, if each sample has one copy."""
    found = []

    def logits(train, test):
        found.append((train, test))
        return np.eye(labels.max() + 1)[labels[test]]

    sources = np.tile(np.arange(len(labels)), 2)
    calibrate(logits, labels, np.ones(len(labels)), writers, sources, np.random.RandomState(0))
    return [(sources[train], test) for train, test in found]


def test_writers_are_held_out_whole_in_any_order():
    rng = np.random.default_rng(0)
    labels, writers = rng.integers(4, size=300), rng.integers(1, 11, 300)
    splits = folds(labels, writers)
    assert sum(len(test) for _, test in splits) == 300
    for train, test in splits:
        assert not set(writers[train]) & set(writers[test])
        assert len(train) == 2 * (300 - len(test))


@pytest.mark.parametrize("writers", [0, 7, [1] * 20 + [2] * 20])
def test_consecutive_runs_stand_in_for_writers_who_cannot_be_held_out(writers):
    splits = folds(np.arange(40) // 20, np.broadcast_to(writers, 40))
    assert len(splits) == 5
    for _, test in splits:
        assert (np.diff(test.reshape(2, 4)) == 1).all()


def test_a_class_of_one_sample_is_never_held_out():
    assert all(0 in train for train, _ in folds(np.r_[0, [1, 2] * 10], np.arange(21) % 3 + 1))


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
