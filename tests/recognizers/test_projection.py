import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from skstroke._recognizers._projection import Block, Projection


@pytest.mark.parametrize("n_rows", [10, 200])
def test_equals_scaling_and_pca(n_rows):
    rng = np.random.default_rng(0)
    shared, mixed = rng.normal(size=(n_rows, 9)), rng.lognormal(size=(n_rows, 6)) * np.arange(1, 7)
    blocks = [Block(2.0), Block(0.5, standardize=True), Block(standardize=True)]
    features = [shared, mixed, np.full((n_rows, 2), 0.1)]
    points = Projection(5).fit(features, blocks, np.zeros(n_rows)).transform(features)

    standard = ((mixed - mixed.mean(axis=0)) / mixed.std(axis=0)).clip(-4, 4)
    weighted = np.c_[2 * shared / np.sqrt(shared.var(axis=0).sum()), 0.5 * standard / np.sqrt(6)]
    expected = PCA(5).fit_transform(weighted)
    expected /= np.sqrt(expected.var(axis=0).sum())
    np.testing.assert_allclose(pdist(points), pdist(expected), atol=1e-3)


def test_shrinkage_prefers_what_separates_the_classes():
    y = np.arange(400) % 2
    features = [np.random.default_rng(0).normal(size=(400, 2)) * (3, 0.05) + y[:, None] * (0, 1)]
    for shrinkage, expected in (None, 0), (0.001, 1):
        points = Projection(1, shrinkage).fit(features, [Block()], y).transform(features)
        assert abs(np.corrcoef(points[:, 0], y)[0, 1]) == pytest.approx(expected, abs=0.1)
