import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skstroke.neighbors import AssociativeMemoryClassifier, PrototypeClassifier
from tests.neighbors import naive


@pytest.mark.parametrize("metric", ["euclidean", "l1", "tangent"])
@pytest.mark.parametrize("shared_sigma", [True, False])
def test_descent_follows_the_gradient_flow(digits, metric, shared_sigma):
    X, y, queries, _ = digits
    settings = {"metric": metric, "shared_sigma": shared_sigma, "smoothing": 0, "n_tangents": 3}
    memory = AssociativeMemoryClassifier(2, sigma_factor=0.3, random_state=0, **settings).fit(X, y)
    paths = memory.paths(queries[:6])
    assert_array_equal(memory.recall(queries[:6]), [path.memory for path in paths])
    for query, path in zip(queries, paths, strict=False):
        assert_allclose(path.states[0], query.ravel(), atol=1e-9)
        states = (path.states - memory.mean_) / memory.scale_
        assert_allclose(path.energies, [naive.energy(memory, state) for state in states])
        assert (np.diff(path.energies) < 1e-12).all()
        rest = naive.resting_state(memory, states[0])
        assert np.linalg.norm(states[-1] - rest) < 0.1 * np.linalg.norm(states[0] - rest)


def test_narrow_basins_give_the_nearest_prototype_where_the_gradient_underflows(digits):
    X, y, queries, _ = digits
    memory = AssociativeMemoryClassifier(3, sigma_factor=1e-3, random_state=0).fit(X, y)
    nearest = PrototypeClassifier(3, side="reference", random_state=0).fit(X, y)
    queries = np.concatenate([queries, 1000 * queries])
    assert_array_equal(memory.predict(queries), nearest.predict(queries))


def test_two_memories_together_outpull_a_nearer_one():
    X, y = [[-1, 0], [1, 0.2], [1, -0.2]], list("abb")
    for sigma_factor, label in (0.01, "a"), (0.25, "b"):
        memory = AssociativeMemoryClassifier(metric="euclidean", sigma_factor=sigma_factor)
        assert memory.fit(X, y).predict([[-0.01, 0]]) == [label]


def test_memories_come_and_go_without_refitting(digits):
    X, y, queries, truth = digits
    memory = AssociativeMemoryClassifier(3, random_state=0).fit(X[y > 0], y[y > 0])
    before, planes = memory.predict(queries), memory.planes_
    memory.add_memories(X[y == 0][:10], [0] * 10)
    assert_array_equal(memory.planes_[:27], planes)
    assert not memory.predict(queries[truth == 0]).any()
    memory.remove_memories(memory.labels_ == 0)
    assert_array_equal(memory.classes_, range(1, 10))
    assert_array_equal(memory.predict(queries), before)
    with pytest.raises(ValueError, match="must remain"):
        memory.remove_memories(np.arange(27))
    with pytest.raises(ValueError, match="Mix of label"):
        memory.add_memories(X[:1], ["zero"])


def test_a_heavier_memory_has_a_wider_basin():
    for weight, label in (1, 0), (100, 2):
        memory = AssociativeMemoryClassifier(metric="euclidean").fit([[0], [-1]], [0, 1])
        assert memory.add_memories([[1]], [2], weight).predict([[0.45]]) == [label]


@pytest.mark.parametrize("metric", ["euclidean", "l1"])
def test_a_memory_that_starts_out_of_reach_still_captures_the_state(metric):
    memory = AssociativeMemoryClassifier(metric=metric, sigma_factor=0.5).fit([[0], [1]], [0, 1])
    memory.add_memories([[1]], [1], weight=100)
    assert_array_equal(memory.predict([[0], [-20]]), [1, 1])


def test_long_steps_follow_a_slow_drift(digits):
    X, y, queries, _ = digits
    memory = AssociativeMemoryClassifier(2, sigma_factor=0.4, smoothing=0, random_state=0).fit(X, y)
    longest = max(memory.paths(queries), key=lambda path: len(path.states))
    states = (longest.states - memory.mean_) / memory.scale_
    assert len(states) > 100
    assert (np.diff(longest.energies) < 1e-12).all()
    rest = naive.resting_state(memory, states[0])
    assert np.linalg.norm(states[-1] - rest) < 0.1 * np.linalg.norm(states[20] - rest)
