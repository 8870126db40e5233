"""Weights change which class is chosen, but neither the columns nor the true frequencies."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skstroke._utils.scores import winners
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.svm import KernelSVC, KernelSVCCV, LibSVC
from skstroke.tree import TwoingTreeClassifier

SVM = KernelSVC(gamma=0.2, calibrate=True)
each_weighted_model = pytest.mark.parametrize(
    "model",
    [
        SVM,
        KernelSVC(kernel="linear", multi_class="ovo", calibrate=True),
        KernelSVCCV(SVM, {"C": [1]}, cv=KFold(2, shuffle=True, random_state=0)),
        OneVsAllClassifier(make_pipeline(StandardScaler(), SVM)),
        OneVsAllClassifier(GaussianNB()),
        OneVsOneClassifier(GaussianNB()),
        TreeDecompositionClassifier(SVM, random_state=0),
        TwoingTreeClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
each_absence = pytest.mark.parametrize(
    ("n_classes", "absent"), [(2, 0), (2, 1), (3, 1), (4, 0), (4, 3)]
)


def assert_absent(model, X, n_classes, absent):
    model, X = pickle.loads(pickle.dumps(model)), np.vstack([X, 30 * X])
    assert_array_equal(model.classes_, range(n_classes))
    assert absent not in model.predict(X)
    probabilities = model.predict_proba(X)
    assert probabilities.shape == (len(X), n_classes)
    assert not probabilities[:, absent].any()
    assert_allclose(probabilities.sum(axis=1), 1)
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        assert scores.shape[1:] == ((n_classes,) if n_classes > 2 else ())
        assert np.isfinite(scores).all()
        assert_array_equal(winners(scores), model.predict(X))


@each_weighted_model
@each_absence
def test_a_class_without_sample_weight_keeps_its_column(model, n_classes, absent):
    X, y = make_blobs(120, centers=n_classes, random_state=0)
    kept = y != absent
    fitted = clone(model).fit(X, y, sample_weight=kept)
    assert_absent(fitted, X, n_classes, absent)
    if n_classes > 2:
        assert_array_equal(fitted.predict(X), clone(model).fit(X[kept], y[kept]).predict(X))


@pytest.mark.parametrize("model", [SVM, LibSVC(random_state=0)])
@each_absence
def test_a_class_without_class_weight_keeps_its_column(model, n_classes, absent):
    X, y = make_blobs(120, centers=n_classes, random_state=0)
    fitted = clone(model).set_params(class_weight={absent: 0}).fit(X, y)
    assert_absent(fitted, X, n_classes, absent)
    assert fitted.n_support_[absent] == 0


@each_weighted_model
def test_bagging_a_class_that_some_bootstraps_miss(model):
    X, y = make_blobs([40, 1, 40], centers=[[0, 0], [4, 4], [8, 0]], random_state=0)
    bagged = BaggingClassifier(model, n_estimators=8, random_state=0).fit(X, y)
    assert any(1 not in y[rows] for rows in bagged.estimators_samples_)
    assert bagged.score(X[y != 1], y[y != 1]) > 0.95
    assert bagged.predict_proba(X)[y == 2, 1].mean() < 0.1


@pytest.mark.parametrize("shares", [[0.06, 0.94], [0.06, 0.6, 0.3, 0.04]])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 10}])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda svm: svm,
        lambda svm: svm.set_params(multi_class="ovo"),
        lambda svm: OneVsAllClassifier(make_pipeline(StandardScaler(), svm)),
        lambda svm: TreeDecompositionClassifier(svm, class_limit=9),
    ],
    ids=["ova", "ovo", "clones", "tree"],
)
def test_class_weights_move_the_decision_and_not_the_probabilities(shares, class_weight, wrap):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), 3000, p=shares)
    X = rng.normal(size=(len(y), 4)) + np.eye(4)[y]
    model = wrap(KernelSVC(calibrate=True, class_weight=class_weight)).fit(X[:1500], y[:1500])
    probabilities = model.predict_proba(X[1500:])
    assert_allclose(probabilities.mean(axis=0), np.bincount(y[:1500]) / 1500, atol=0.02)
    assert (model.predict(X[1500:]) != probabilities.argmax(axis=1)).mean() > 0.02


def test_sample_weights_count_as_frequencies():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    X, weights = rng.normal(size=(1000, 2)) + y[:, np.newaxis], np.where(y, 0.25, 1)
    model = KernelSVC(calibrate=True, class_weight={1: 8}).fit(X, y, weights)
    share = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert share == pytest.approx(0.2, abs=0.02)
