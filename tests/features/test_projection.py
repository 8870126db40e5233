import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.datasets import make_symbols
from skstroke.features import HBF49, Projection, ScaledUnion, SymbolUnion, Trajectory, with_context
from skstroke.preprocessing import BoxNormalizer


@parametrize_with_checks([Projection(), Projection(shrinkage=0.01)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


class Shared(FunctionTransformer):
    common_scale = True


@pytest.mark.parametrize("n_rows", [10, 200])
def test_equals_scaling_and_pca(n_rows):
    rng = np.random.default_rng(0)
    shared, mixed = rng.normal(size=(n_rows, 9)), rng.lognormal(size=(n_rows, 6)) * np.arange(1, 7)
    parts = [
        ("shared", Shared(lambda X: X[:, :9]), 2.0),
        ("mixed", FunctionTransformer(lambda X: X[:, 9:]), 0.5),
        ("constant", FunctionTransformer(lambda X: np.full((len(X), 2), 0.1)), 1),
    ]
    points = Projection(5).fit_transform(ScaledUnion(parts).fit_transform(np.c_[shared, mixed]))

    standard = ((mixed - mixed.mean(axis=0)) / mixed.std(axis=0)).clip(-4, 4)
    weighted = np.c_[2 * shared / np.sqrt(shared.var(axis=0).sum()), 0.5 * standard / np.sqrt(6)]
    expected = PCA(5).fit_transform(weighted)
    expected /= np.sqrt(expected.var(axis=0).sum())
    np.testing.assert_allclose(pdist(points), pdist(expected), atol=1e-3)


def test_shrinkage_prefers_what_separates_the_classes():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 2)) * (3, 0.05) + y[:, None] * (0, 1)
    for shrinkage, expected in (None, 0), (0.001, 1):
        points = Projection(1, shrinkage).fit_transform(X, y)
        assert abs(np.corrcoef(points[:, 0], y)[0, 1]) == pytest.approx(expected, abs=0.1)


def test_hints_follow_the_features_with_their_own_weights():
    symbols = make_symbols(300, random_state=0)
    frame = with_context(symbols.data, symbols.meta["expression"])
    union = SymbolUnion([("path", Trajectory(2), 1)], BoxNormalizer(), pace_weight=0.3)
    blocks = np.split(union.set_params(context_weight=2).fit_transform(frame), [10, 11], axis=1)
    np.testing.assert_allclose([b.var(axis=0).sum() for b in blocks], [1, 0.09, 4], rtol=0.1)
    with pytest.raises(ValueError, match="with_context"):
        union.transform(symbols.data)


def test_parts_need_names_of_their_own():
    with pytest.raises(ValueError, match="name of its own"):
        ScaledUnion([("a", HBF49(), 1), ("a", Trajectory(), 1)]).fit([[[(0, 0), (1, 1)]]])
