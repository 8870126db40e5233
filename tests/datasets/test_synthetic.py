from collections import Counter

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from skstroke.datasets import make_symbols
from skstroke.features import HBF49


def test_has_the_form_of_read_ink_and_says_that_it_is_synthetic():
    symbols = make_symbols(200, n_writers=7, random_state=0)
    assert len(symbols.data) == len(symbols.target) == len(symbols.meta) == 200
    assert symbols.meta.columns.tolist() == ["source", "writer", "expression"]
    assert symbols.meta["writer"].nunique() == 7
    assert set(symbols.meta["source"]) == {"synthetic"}
    assert symbols.skipped.empty
    counts = np.unique(symbols.target, return_counts=True)[1]
    assert (len(counts), counts.min(), counts.max()) == (55, 3, 4)


def test_the_seed_decides_the_data():
    first, again, other = (make_symbols(50, random_state=seed).data for seed in (0, 0, 1))
    assert first == again != other


def test_is_learnable_but_not_trivially_separable():
    symbols = make_symbols(random_state=0)
    X, folds = StandardScaler().fit_transform(HBF49().transform(symbols.data)), GroupKFold(3)
    writers = symbols.meta["writer"]
    scores = cross_val_score(KNeighborsClassifier(1), X, symbols.target, groups=writers, cv=folds)
    assert 0.6 < scores.mean() < 0.95


@pytest.mark.parametrize(
    ("name", "value"), [("n_samples", 0), ("n_classes", 56), ("n_writers", 0), ("noise", -1)]
)
def test_a_setting_out_of_range_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        make_symbols(**{name: value})


def test_a_writer_keeps_to_one_order_and_direction_of_strokes_and_writers_differ():
    symbols = make_symbols(3000, n_classes=11, n_writers=100, noise=0, random_state=0)
    habits = {}
    for i in np.flatnonzero(symbols.target == "+"):
        moves = tuple(tuple(np.sign(stroke[-1] - stroke[0])) for stroke in symbols.data[i])
        assert np.abs(moves).tolist() in ([[1, 0], [0, 1]], [[0, 1], [1, 0]])
        assert habits.setdefault(symbols.meta["writer"][i], moves) == moves
    counts = Counter(habits.values())
    assert counts.most_common(1)[0][0] == ((1, 0), (0, 1))
    assert {((-1, 0), (0, 1)), ((1, 0), (0, -1)), ((0, 1), (1, 0))} <= set(counts)


def test_expressions_run_from_left_to_right_and_only_letters_have_exponents():
    symbols = make_symbols(1000, noise=0, random_state=0)
    points = symbols.data.to_frame().groupby("sample")
    low, high = points[["x", "y"]].min().to_numpy(), points[["x", "y"]].max().to_numpy()
    expressions = symbols.meta["expression"].to_numpy()
    follows = np.flatnonzero(expressions[1:] == expressions[:-1]) + 1
    assert (low[follows, 0] > high[follows - 1, 0]).all()
    digits = [i for i in follows if symbols.target[i].isdigit()]
    raised = [i for i in digits if high[i, 1] < (low[i - 1, 1] + high[i - 1, 1]) / 2]
    before = set(symbols.target[np.subtract(raised, 1)]) - {",", "-", "="}  # These lie low.
    assert len(before) > 10
    assert all(label.isalpha() for label in before)
