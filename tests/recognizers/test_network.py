import numpy as np
from scipy.special import log_softmax

from skstroke._recognizers import _network
from skstroke._recognizers._network import Committee

POINTS = np.random.default_rng(0).normal(0, 0.7, (3000, 2)).astype(np.float32)
# No line separates these classes.
LABELS = np.array(list("abc"))[(POINTS[:, 0] * POINTS[:, 1] > 0) * (1 + (POINTS[:, 0] > 0))]


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), (6, 4), (5, 3)]]
    points, labels = rng.normal(size=(7, 3)), np.arange(7) % 3
    masks = [1.25 * (rng.random((7, size)) < 0.8) for size in (5, 4)]
    targets = 0.9 * np.eye(3)[labels] + 0.1 / 3

    def loss():
        return -np.sum(targets * log_softmax(_network._forward(layers, points, masks)[-1], axis=1))

    gradients, before = _network._gradients(layers, points, labels, masks), loss()
    for layer, gradient in zip(layers, gradients, strict=True):
        slopes = np.empty_like(layer)
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-7
            slopes[place] = (loss() - before) / 1e-7
            layer[place] -= 1e-7
        np.testing.assert_allclose(gradient, slopes, atol=1e-4)


def test_learns_the_same_on_any_number_of_threads():
    one, two = (Committee(0, n_jobs).fit([POINTS[:1000]], LABELS[:1000]) for n_jobs in (1, 2))
    logits = one.decision_function(POINTS)
    assert logits.dtype == np.float32
    assert np.mean(one.classes_[logits.argmax(axis=1)] == LABELS) > 0.9
    np.testing.assert_array_equal(two.decision_function(POINTS), logits)


def test_learns_from_every_version():
    versions = [np.c_[POINTS, 0 * POINTS][:1000], np.c_[0 * POINTS, POINTS][:1000]]
    fitted = Committee(0).fit(versions, LABELS[:1000])
    for points in versions:
        predicted = fitted.classes_[fitted.decision_function(points).argmax(axis=1)]
        assert np.mean(predicted == LABELS[:1000]) > 0.8


def test_training_stops_once_cancelled(monkeypatch):
    cancelled, steps = np.zeros(1, bool), []
    monkeypatch.setattr(
        _network, "_descend", lambda *state: (steps.append(state[-1]), cancelled.fill(True))
    )
    _network._train([POINTS], np.arange(len(POINTS)) % 3, 0, cancelled)
    assert set(steps) == {1}
