import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.multiclass import OneVsAllClassifier, TreeDecompositionClassifier
from skstroke.multiclass._tree_growth import Base
from skstroke.svm import KernelSVC


def classes_in_a_row(seed=0, spread=1.0):
    """No linear score is highest for a class that lies between two others."""
    centers = [[10 * i, 0] for i in range(8)]
    X, y = make_blobs(480, centers=centers, cluster_std=spread, random_state=seed)
    return X / 10, np.array(list("hgfedcba"))[y]


def fit(base, X, y, sample_weight=None, **parameters):
    return TreeDecompositionClassifier(base, random_state=0, **parameters).fit(X, y, sample_weight)


@pytest.fixture
def base_fits(monkeypatch):
    sizes, fit_rows = [], Base.fit
    monkeypatch.setattr(Base, "fit", lambda *given: sizes.append(len(given[1])) or fit_rows(*given))
    return sizes


@parametrize_with_checks(
    [TreeDecompositionClassifier(LogisticRegression(solver="newton-cholesky"))],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("criterion", ["entropy", "twoing"])
def test_it_splits_and_beats_a_linear_base(criterion):
    train, test = classes_in_a_row(0), classes_in_a_row(1)
    model = fit(RidgeClassifier(), *train, criterion=criterion)
    assert RidgeClassifier().fit(*train).score(*test) < 0.3
    assert model.get_n_leaves() == 4
    assert model.score(*test) == model.division_rate(*test) == 1


def test_gini_peels_off_classes_and_beats_a_linear_base():
    model = fit(RidgeClassifier(), *classes_in_a_row(0), criterion="gini")
    assert model.export_text().splitlines()[0].endswith("60 samples of 'h'")
    assert model.score(*classes_in_a_row(1)) > 0.99


@pytest.mark.parametrize(("class_limit", "n_leaves"), [(8, 1), (7, 2), (4, 2), (3, 4)])
def test_class_limit(class_limit, n_leaves):
    model = fit(RidgeClassifier(), *classes_in_a_row(), class_limit=class_limit)
    assert model.get_n_leaves() == n_leaves


def test_a_leaf_learns_from_all_the_samples_of_its_classes():
    X, y = classes_in_a_row(spread=3)
    weights = 1 + np.arange(len(y)) % 3
    model = fit(RidgeClassifier(), X, y, weights)
    leaves = model.apply(X)
    assert len(model.estimators_) > 1
    for leaf in np.unique(leaves):
        rows, reached = np.isin(y, y[leaves == leaf]), X[leaves == leaf]
        expected = RidgeClassifier().fit(X[rows], y[rows], weights[rows])
        assert_allclose(model.estimators_[model.estimator_index_[leaf]].coef_, expected.coef_)
        assert_array_equal(model.predict(reached), expected.predict(reached))


def test_no_fit_is_needless(base_fits):
    X, y = classes_in_a_row()
    assert fit(GaussianNB(), X, y).get_n_leaves() == 1
    assert base_fits == [360, 480]  # Nothing can beat a perfect root.
    base_fits.clear()
    fit(RidgeClassifier(), X, y)
    assert base_fits == [360] + 2 * [180] + 4 * [90] + 4 * [120]


def test_division_rate_counts_samples_that_stray_or_are_of_an_unknown_class():
    model = fit(RidgeClassifier(), *classes_in_a_row())
    assert model.division_rate(np.zeros((4, 2)), ["h", "g", "a", "?"]) == 0.5


@pytest.mark.parametrize("n_samples", [2, 5, 9, 14, 30])
def test_classes_too_small_for_a_validation_part(n_samples):
    X, y = (part[:n_samples] for part in classes_in_a_row())
    model = fit(KNeighborsClassifier(1), X, y, class_limit=1, validation_fraction=0.5)
    assert_array_equal(model.predict(X), y)


def test_a_child_too_small_for_the_base_is_not_made():
    X, y = classes_in_a_row(spread=5)
    assert fit(KNeighborsClassifier(200), X, y).get_n_leaves() == 1
    with pytest.raises(ValueError, match="'alpha' parameter"):
        fit(RidgeClassifier(alpha=-1), X, y)
    with pytest.raises(ValueError, match="one column for each class"):
        fit(SVC(decision_function_shape="ovo"), X, y).predict(X)


@pytest.mark.parametrize(
    "base",
    [
        # Shrunken features make it weak enough to need a tree.
        make_pipeline(
            FunctionTransformer(lambda X: X / 32), LogisticRegression(class_weight={"a": 2})
        ),
        make_pipeline(OneVsAllClassifier(KernelSVC(kernel="linear", class_weight={"a": 2}))),
        KNeighborsClassifier(150),
    ],
)
def test_scores_probabilities_and_predictions_agree(base):
    model = fit(base, *classes_in_a_row(), class_limit=1)
    assert model.get_n_leaves() > 1
    X, _ = classes_in_a_row(1, spread=20)
    scores = model.decision_function(X)
    assert np.isfinite(scores).all()
    assert_array_equal(model.classes_[scores.argmax(axis=1)], model.predict(X))
    if hasattr(base, "predict_proba"):
        assert_array_equal(model.predict_proba(X).argmax(axis=1), scores.argmax(axis=1))
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_the_base_and_the_export_see_column_names():
    X, y = classes_in_a_row()
    frame = pd.DataFrame(X, columns=["along", "across"])
    base = make_pipeline(make_column_transformer(("passthrough", ["along"])), RidgeClassifier())
    model = fit(base, frame, y)
    assert model.score(frame, y) == 1
    assert model.export_text().startswith("along <= 3.")


@pytest.mark.parametrize(
    "parameters", [{"criterion": "gain"}, {"class_limit": 0}, {"validation_fraction": 1}]
)
def test_bad_parameters(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be"):
        fit(RidgeClassifier(), *classes_in_a_row(), **parameters)


def test_a_model_that_lacks_a_leaf_is_refused():
    model = fit(RidgeClassifier(), *classes_in_a_row())
    model.estimators_.pop()
    with pytest.raises(ValueError, match="disagree"):
        pickle.loads(pickle.dumps(model))
