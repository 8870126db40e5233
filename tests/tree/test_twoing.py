import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.tree import TwoingTreeClassifier
from skstroke.tree._kernels import CRITERIA, LEAF
from skstroke.tree.splitter import Splitter


def merit(criterion, goes_left, labels, weights):
    """The textbook formulas, from the class shares on either side."""
    sides = np.array([np.bincount(labels, weights * side) for side in (goes_left, ~goes_left)])
    shares, p = sides.sum(axis=1) / sides.sum(), sides / sides.sum(axis=1, keepdims=True)
    if criterion == "twoing":
        return shares.prod() / 4 * np.abs(p[0] - p[1]).sum() ** 2
    return -shares @ (entropy(p, axis=1) if criterion == "entropy" else 1 - (p**2).sum(axis=1))


def best_merit(criterion, X, labels, weights, min_samples_leaf=1):
    masks = (column <= value for column in X.T for value in np.unique(column))
    allowed = (mask for mask in masks if min(mask.sum(), (~mask).sum()) >= min_samples_leaf)
    return max((merit(criterion, mask, labels, weights) for mask in allowed), default=None)


def random_problem(seed, n_samples):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n_samples) % rng.integers(2, 9))
    X = rng.normal(size=(n_samples, 3)) + labels[:, np.newaxis] * [0, 0.2, -0.3]
    return X.round(rng.integers(3)), labels, rng.exponential(size=n_samples) ** rng.integers(3)


@parametrize_with_checks([TwoingTreeClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("criterion", CRITERIA)
@given(seed=st.integers(0, 1000), n_samples=st.integers(2, 25), smallest=st.integers(1, 4))
def test_the_split_is_the_best_of_all(criterion, seed, n_samples, smallest):
    X, labels, weights = random_problem(seed, n_samples)
    splitter = Splitter(X, labels, weights, criterion, smallest)
    (feature,), (threshold,), (size,) = splitter.find(splitter.root)
    if (expected := best_merit(criterion, X, labels, weights, smallest)) is None:
        assert feature == LEAF
    else:
        goes_left = X[:, feature] <= threshold
        assert goes_left.sum() == size
        assert merit(criterion, goes_left, labels, weights) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_every_node_has_the_best_split_and_the_right_counts(seed):
    X, labels, weights = random_problem(seed, 150)
    model = TwoingTreeClassifier().fit(X, labels, weights)
    tree, members = model.tree_, {0: np.arange(len(X))}
    for node, feature in enumerate(tree.feature):
        rows = members[node]
        assert tree.n_node_samples[node] == len(rows)
        assert_allclose(
            tree.value[node], np.bincount(labels[rows], weights[rows], labels.max() + 1)
        )
        if feature == LEAF:
            assert np.ptp(labels[rows]) == 0 or not np.ptp(X[rows], axis=0).any()
            assert (model.apply(X[rows]) == node).all()
            continue
        left = X[rows, feature] <= tree.threshold[node]
        expected = best_merit("twoing", X[rows], labels[rows], weights[rows])
        assert merit("twoing", left, labels[rows], weights[rows]) == pytest.approx(expected)
        members[tree.children_left[node]], members[tree.children_right[node]] = (
            rows[left],
            rows[~left],
        )


def test_threads_and_the_scale_of_the_weights_change_nothing(monkeypatch):
    X, labels, _ = random_problem(0, 300)
    expected = TwoingTreeClassifier(n_jobs=1).fit(X, labels).tree_
    monkeypatch.setattr("skstroke.tree.splitter._THREADS_FROM", 1)
    for weight in (2.0**-1000, 2.0**1000):
        tree = TwoingTreeClassifier(n_jobs=3).fit(X, labels, weight).tree_
        assert_array_equal(tree[:-1], expected[:-1])


@pytest.mark.parametrize("pair", [(1, np.nextafter(1, 2)), (1e308, 1.7e308), (-5e-324, 0)])
def test_a_threshold_separates_any_two_numbers(pair):
    splitter = Splitter(np.array([pair]).T, np.arange(2), np.ones(2), "twoing")
    assert pair[0] <= splitter.find(splitter.root).threshold[0] < pair[1]


def test_limits():
    X, labels, _ = random_problem(0, 300)
    assert TwoingTreeClassifier(max_depth=3).fit(X, labels).get_depth() == 3
    assert TwoingTreeClassifier(min_samples_leaf=20).fit(X, labels).tree_.n_node_samples.min() >= 20
    assert TwoingTreeClassifier(min_samples_leaf=10**30).fit(X, labels).get_n_leaves() == 1
    with pytest.raises(ValueError, match="max_depth must be"):
        TwoingTreeClassifier(max_depth=0).fit(X, labels)


def test_export():
    model = TwoingTreeClassifier().fit(pd.DataFrame({"width": range(10)}), list("abcdefghij"))
    assert model.export_text(max_depth=0) == (
        "all: 10 samples of 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h' and 2 more"
    )
    assert model.export_text(max_depth=1).startswith("width <= 4.5: 5 samples of 'a',")
    assert model.export_text(["w"]).endswith("|   |   |   w > 8.5: 1 sample of 'j'")
    with pytest.raises(ValueError, match=r"There are \d feature_names for 1"):
        model.export_text(["w", "h"])


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("feature", lambda feature: np.where(feature < 0, feature, 4)),
        ("feature", lambda feature: np.where(feature < 0, feature, -2)),
        ("children_left", np.zeros_like),
        ("threshold", lambda threshold: threshold[:-1]),
        ("value", np.zeros_like),
    ],
)
def test_arrays_that_disagree_are_refused(name, spoil):
    model = TwoingTreeClassifier().fit(*load_iris(return_X_y=True))
    model.tree_ = model.tree_._replace(**{name: spoil(getattr(model.tree_, name))})
    with pytest.raises(ValueError, match="disagree"):
        pickle.loads(pickle.dumps(model))
