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
