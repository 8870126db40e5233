import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import skstroke
from skstroke.neighbors import (
    AssociativeMemoryClassifier,
    PrototypeClassifier,
    RBFNetworkClassifier,
    TangentNeighborsClassifier,
)
from tests.neighbors import naive

ON_PLANES = [
    TangentNeighborsClassifier(),
    PrototypeClassifier(3, random_state=0),
    PrototypeClassifier(3, n_components=30, random_state=0),
    AssociativeMemoryClassifier(3, random_state=0),
    AssociativeMemoryClassifier(3, n_components=30, metric="l1", random_state=0),
]
MODELS = [*ON_PLANES, RBFNetworkClassifier(8, random_state=0)]


@parametrize_with_checks(
    [
        TangentNeighborsClassifier(image_shape=(1, -1)),
        PrototypeClassifier(3, image_shape=(1, -1)),
        AssociativeMemoryClassifier(3, metric="euclidean"),
        RBFNetworkClassifier(3),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=repr)
class TestEveryClassifier:
    def test_learns_digits_and_survives_saving(self, model, digits, tmp_path):
        X, y, queries, truth = digits
        model = clone(model).fit(X, y.astype(str))
        assert model.score(queries, truth.astype(str)) > 0.8
        skstroke.save(model, tmp_path / "model")
        loaded = skstroke.load(tmp_path / "model")
        assert_array_equal(loaded.predict(queries), model.predict(queries))

    def test_units_form_and_batch_do_not_matter(self, model, digits):
        X, y, queries, _ = digits
        expected = clone(model).fit(X, y).predict(queries)
        moved = clone(model).fit(1e6 + 64 * X.reshape(-1, 64), y)
        assert_array_equal(moved.predict(1e6 + 64 * queries), expected)
        assert_array_equal(moved.predict(1e6 + 64 * queries[-1:]), expected[-1:])

    def test_blank_images_get_a_class(self, model):
        blank = np.zeros((40, 8, 8), np.uint8)
        assert set(clone(model).fit(blank, [3, 4] * 20).predict(blank + 1)) <= {3, 4}

    def test_bad_queries_are_refused(self, model, digits):
        X, y, *_ = digits
        model = clone(model).fit(X[:50], y[:50])
        with pytest.raises(ValueError, match="ImageNormalizer"):
            model.predict(np.zeros((1, 4, 16)))
        with pytest.raises(ValueError, match="check its units"):
            model.predict(1e100 * X)


@pytest.mark.parametrize("model", ON_PLANES, ids=repr)
def test_arrays_that_disagree_are_an_error(model, digits):
    X, y, *_ = digits
    model = clone(model).fit(X[:50], y[:50])
    for name in "planes_", "labels_", "mean_", "components_", "sigmas_", "weights_":
        if (whole := getattr(model, name, None)) is not None:
            for damaged in whole[1:], whole[..., 1:], whole[:0], whole[None]:
                setattr(model, name, damaged)
                with pytest.raises(ValueError, match="damaged"):
                    model.predict(X)
            setattr(model, name, whole)
    model.classes_ = model.classes_[1:]
    with pytest.raises(ValueError, match="damaged"):
        model.predict(X)


@pytest.mark.parametrize("metric", ["euclidean", "tangent"])
def test_prototypes_and_tangents_are_compared_in_the_pca_space(digits, metric):
    X, y, queries, _ = digits
    settings = {"side": "reference", "tangents": "transformations", "smoothing": 0}
    model = PrototypeClassifier(2, n_components=20, metric=metric, random_state=0, **settings)
    predicted = model.fit(X, y).predict(queries[:40])
    axes = PCA(20, random_state=0).fit(X.reshape(-1, 64)).components_.T
    planes = [naive.plane(row.reshape(8, 8), 0) for row in model.prototypes_]
    n_tangents = 7 if metric == "tangent" else 0
    for query, label in zip(queries, predicted, strict=False):
        gaps = [
            naive.residual((query.ravel() - p) @ axes, t[:n_tangents] @ axes) for p, t in planes
        ]
        assert label == np.linalg.norm(gaps, axis=1).argmin() // 2


def test_a_small_class_keeps_its_distinct_images():
    X = [[0, 0], [0, 0], [1, 0], [5, 5], [5, 6], [9, 9], [9, 10]]
    model = PrototypeClassifier(2, metric="euclidean", random_state=0).fit(X, list("aaabbbb"))
    assert sorted(model.prototypes_.tolist()) == [[0, 0], [1, 0], [5, 5.5], [9, 9.5]]


def test_the_network_is_ridge_regression_on_gaussian_units(digits):
    X, y, queries, _ = digits
    network = RBFNetworkClassifier(2, random_state=0).fit(X, y)

    def units(images):
        distances = cdist(images.reshape(-1, 64), network.prototypes_)
        return np.exp(-(distances**2) / (2 * network.sigmas_**2))

    expected = RidgeClassifier(network.alpha).fit(units(X), y).decision_function(units(queries))
    assert_allclose(network.decision_function(queries), expected, atol=1e-6)
