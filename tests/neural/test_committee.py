import numpy as np
from scipy.special import log_softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.neural import CommitteeClassifier, _committee

POINTS = np.random.default_rng(0).normal(0, 0.7, (3000, 2)).astype(np.float32)
# No line separates these classes.
LABELS = np.array(list("abc"))[(POINTS[:, 0] * POINTS[:, 1] > 0) * (1 + (POINTS[:, 0] > 0))]


@parametrize_with_checks(
    [CommitteeClassifier(20, n_jobs=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows change the batches"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), (6, 4), (5, 3)]]
    points, labels = rng.normal(size=(7, 3)), np.arange(7) % 3
    masks = [1.25 * (rng.random((7, size)) < 0.8) for size in (5, 4)]
    weights = rng.random(7)
    targets = (0.9 * np.eye(3)[labels] + 0.1 / 3) * weights[:, None]

    def loss():
        return -np.sum(
            targets * log_softmax(_committee._forward(layers, points, masks)[-1], axis=1)
        )

    gradients, before = _committee._gradients(layers, points, labels, weights, masks), loss()
    for layer, gradient in zip(layers, gradients, strict=True):
        slopes = np.empty_like(layer)
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-7
            slopes[place] = (loss() - before) / 1e-7
            layer[place] -= 1e-7
        np.testing.assert_allclose(gradient, slopes, atol=1e-4)


def test_learns_the_same_on_any_number_of_threads():
    one, two = (
        CommitteeClassifier(random_state=0, n_jobs=n).fit(POINTS[:1000], LABELS[:1000])
        for n in (1, 2)
    )
    assert one.score(POINTS, LABELS) > 0.9
    np.testing.assert_array_equal(two.predict_proba(POINTS), one.predict_proba(POINTS))


def test_learns_from_every_variation():
    first, second = np.c_[POINTS, 0 * POINTS][:1000], np.c_[0 * POINTS, POINTS][:1000]
    fitted = CommitteeClassifier(random_state=0).fit(first, LABELS[:1000], variations=[second])
    assert min(fitted.score(points, LABELS[:1000]) for points in (first, second)) > 0.8


def test_a_class_without_weight_keeps_its_column():
    fitted = CommitteeClassifier(1).fit(POINTS, LABELS, LABELS != "b")
    assert fitted.classes_.tolist() == ["a", "b", "c"]
    assert not fitted.predict_proba(POINTS)[:, 1].any()


def test_training_stops_once_cancelled(monkeypatch):
    cancelled, steps = np.zeros(1, bool), []
    monkeypatch.setattr(
        _committee, "_descend", lambda *state: (steps.append(state[-1]), cancelled.fill(True))
    )
    _committee._train(
        [POINTS], np.arange(len(POINTS)) % 3, np.ones(len(POINTS), np.float32), [8], 0, cancelled
    )
    assert set(steps) == {1}
