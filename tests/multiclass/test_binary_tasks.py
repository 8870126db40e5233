import pickle
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn import multiclass
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.datasets import make_symbols
from skstroke.features import HBF49
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, _binary_tasks
from skstroke.svm import KernelSVC
from tests.svm import naive

SummedPairs = partial(OneVsOneClassifier, aggregation="confidence")
each_meta = pytest.mark.parametrize(
    "meta", [OneVsAllClassifier, OneVsOneClassifier, SummedPairs], ids=["ova", "votes", "sums"]
)


def blobs(n_classes=4):
    X, y = make_blobs(160, n_features=3, centers=n_classes, cluster_std=4, random_state=0)
    return X, np.array(list("edcba"))[y]


class Unshared(Pipeline):
    """A subclass may fit in a way of its own, so it is cloned for each task."""


def cloning(*steps):
    return Unshared(make_pipeline(*steps).steps)


class ClassCentred(TransformerMixin, BaseEstimator):
    """Uses the labels, though neither its tags nor its signature say so."""

    def fit(self, X, y=None):
        self.centre_ = 0 if y is None else X[y == 1].mean(axis=0)
        return self

    def transform(self, X):
        return X - self.centre_


@parametrize_with_checks(
    [
        OneVsAllClassifier(LogisticRegression(solver="newton-cholesky", tol=1e-10)),
        OneVsOneClassifier(RidgeClassifier(tol=1e-12)),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("meta", [OneVsAllClassifier, OneVsOneClassifier])
@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
def test_sparse_and_precomputed_input_take_the_shared_route(meta, kernel):
    X, y = naive.sparse_classes()
    X = (X @ X[:200].T).toarray() if kernel == "precomputed" else X
    shared, cloned = (
        meta(base(kernel=kernel, tol=1e-6)).fit(X[:200], y[:200]) for base in (KernelSVC, SVC)
    )
    assert len(shared.estimators_) == 1
    assert_allclose(shared.decision_function(X), cloned.decision_function(X), atol=1e-3)
    if kernel == "linear":
        assert_allclose(shared.coef_.toarray(), cloned.coef_.toarray(), atol=1e-3)


def test_one_vs_all_equals_scikit_learns():
    X, y = blobs()
    ours = OneVsAllClassifier(LogisticRegression()).fit(X, y)
    theirs = multiclass.OneVsRestClassifier(LogisticRegression()).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("base", [LogisticRegression(), GaussianNB()])
def test_pairs_equal_a_plain_loop(base):
    X, y = blobs()
    votes, sums, inverses = np.zeros((3, len(X), 4))
    for (i, first), (j, second) in combinations(enumerate(np.unique(y)), 2):
        rows = np.isin(y, [first, second])
        p = clone(base).fit(X[rows], y[rows]).predict_proba(X)
        votes[:, [i, j]] += p > 0.5
        sums[:, [i, j]] += p
        inverses[:, [i, j]] += 1 / p
    model = OneVsOneClassifier(base).fit(X, y)
    assert_array_equal(np.floor(model.decision_function(X)), votes)
    assert_allclose(SummedPairs(base).fit(X, y).decision_function(X), sums, atol=1e-6)
    coupled = 1 / (inverses - 2)
    coupled /= coupled.sum(axis=1, keepdims=True)
    assert_allclose(np.sort(model.predict_proba(X)), np.sort(coupled), atol=1e-9)


@each_meta
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_shared_and_cloned_paths_give_the_same_model(meta, n_classes, kernel):
    X, y = blobs(n_classes)
    weights = np.random.default_rng(0).integers(0, 3, len(y)) * (y != "a")
    base = KernelSVC(kernel=kernel, gamma=0.02, coef0=1, tol=1e-7)
    shared = meta(base).fit(X, y, sample_weight=weights)
    cloned = meta(cloning(base)).fit(X, y, sample_weight=weights)
    assert len(shared.estimators_) == 1
    assert n_classes == 2 or len(cloned.estimators_) >= 4
    assert_array_equal(shared.classes_, cloned.classes_)
    assert_allclose(shared.decision_function(X), cloned.decision_function(X), atol=1e-3)
    assert_array_equal(shared.predict(X), cloned.predict(X))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("meta", "steps", "class_weight", "is_shared"),
    [
        (OneVsAllClassifier, [], None, True),
        (OneVsAllClassifier, [StandardScaler(), "passthrough", PCA(2)], None, True),
        (OneVsAllClassifier, [StandardScaler()], "balanced", False),
        (OneVsAllClassifier, [make_union(PCA(1), SelectKBest(k=1))], None, False),
        (OneVsAllClassifier, [ClassCentred()], None, False),
        (OneVsOneClassifier, [Normalizer()], None, True),
        (OneVsOneClassifier, [StandardScaler()], None, False),
    ],
)
def test_a_pipeline_is_shared_where_that_changes_nothing(
    meta, steps, class_weight, is_shared, is_weighted, tmp_path
):
    X, y = blobs()
    weights = np.arange(len(y)) % 3 if is_weighted else None
    svm = KernelSVC(gamma=0.1, tol=1e-7, class_weight=class_weight)
    expected = meta(cloning(*steps, svm)).fit(X, y, weights).decision_function(X)
    nested = make_pipeline(*steps, make_pipeline(svm))
    for base in make_pipeline(*steps, svm, memory=str(tmp_path) if is_shared else None), nested:
        model = pickle.loads(pickle.dumps(meta(base).fit(X, y, weights)))
        assert (len(model.estimators_) == 1) == is_shared
        assert_allclose(model.decision_function(X), expected, atol=1e-4)


@each_meta
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "base",
    [
        KNeighborsClassifier(2),
        AdaBoostClassifier(n_estimators=3, random_state=0),
        SGDClassifier(loss="modified_huber", random_state=0),
        KernelSVC(calibrate=True),
    ],
    ids=lambda base: type(base).__name__,
)
def test_scores_probabilities_and_predictions_agree(meta, base, n_classes):
    X, y = blobs(n_classes)
    model = meta(base).fit(X, y)
    X = np.vstack([X, 30 * X])
    probabilities = model.predict_proba(X)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))


def test_probabilities_are_offered_only_if_the_base_has_them():
    assert not hasattr(OneVsAllClassifier(KernelSVC()), "predict_proba")
    X, y = blobs(2)
    model = OneVsOneClassifier(GaussianNB()).fit(X, y)
    assert_allclose(
        expit(model.decision_function(X)), GaussianNB().fit(X, y).predict_proba(X)[:, 1]
    )


@each_meta
@pytest.mark.parametrize(
    "convert", [csr_array, np.ndarray.tolist, lambda X: pd.DataFrame(X, index=-np.arange(len(X)))]
)
def test_containers_batches_and_threads_change_nothing(meta, convert, monkeypatch):
    X, y = blobs()
    expected = meta(SVC(gamma=0.1)).fit(X, y).decision_function(X)
    model = meta(SVC(gamma=0.1)).fit(convert(X), y)
    monkeypatch.setattr(_binary_tasks, "_MAX_MARGINS", 400)
    monkeypatch.setattr(_binary_tasks, "_THREADS_FROM", 1)
    assert_allclose(model.set_params(n_jobs=2).decision_function(convert(X)), expected, atol=1e-6)


@each_meta
def test_precomputed_kernel(meta):
    X, y = blobs()
    X, weights = X / 8, np.arange(len(y)) % 3
    expected = meta(SVC(kernel="linear", C=0.1, tol=1e-7)).fit(X, y, weights)
    model = meta(SVC(kernel="precomputed", C=0.1, tol=1e-7)).fit(X @ X.T, y, weights)
    scores = model.decision_function(X[:9] @ X.T)
    assert_allclose(scores, expected.decision_function(X[:9]), atol=1e-3)


@each_meta
def test_a_pipeline_on_ink_as_the_base(meta):
    symbols = make_symbols(random_state=0)
    rows = np.flatnonzero(np.isin(symbols.target, np.unique(symbols.target)[:3]))
    ink, y = symbols.data[rows], symbols.target[rows]
    base = make_pipeline(StandardScaler(), RidgeClassifier())
    features = HBF49().transform(ink)
    expected = meta(base).fit(features, y).decision_function(features)
    for X in (ink, list(ink), pd.Series(list(ink))):
        model = meta(make_pipeline(HBF49(), base)).fit(X, y)
        assert_allclose(model.decision_function(X), expected, atol=1e-6)


@pytest.mark.parametrize("base", [KernelSVC(kernel="linear"), RidgeClassifier()])
def test_a_linear_base_ranks_features(base):
    X, y = blobs()
    X = np.column_stack([np.zeros(len(X)), X])
    assert RFE(OneVsAllClassifier(base), n_features_to_select=3).fit(X, y).ranking_[0] == 2


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (OneVsOneClassifier(SVC(), aggregation="sum"), {}, "aggregation must be one of"),
        (OneVsAllClassifier(SVC), {}, "classifier instance"),
        (OneVsAllClassifier(SVR()), {}, "classifier instance"),
        (OneVsAllClassifier(SVC()), {"y": np.zeros(160)}, "two classes"),
        (OneVsAllClassifier(SVC()), {"y": np.arange(10) % 2}, "inconsistent numbers"),
        (OneVsAllClassifier(SVC()), {"sample_weight": -np.ones(160)}, "negative"),
        (OneVsAllClassifier(KNeighborsClassifier()), {"sample_weight": 2}, "does not take"),
    ],
)
def test_bad_input(model, arguments, message):
    X, y = blobs()
    with pytest.raises(ValueError, match=message):
        model.fit(X, **{"y": y} | arguments)


def test_a_model_that_lacks_a_task_is_refused():
    model = OneVsOneClassifier(GaussianNB()).fit(*blobs())
    model.estimators_.pop()
    with pytest.raises(ValueError, match="disagree"):
        pickle.loads(pickle.dumps(model))
