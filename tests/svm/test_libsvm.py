import pickle
import sys
from ctypes import CDLL

import numpy as np
import pytest
from libsvm.svmutil import svm_predict, svm_train
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.svm import KernelSVC, LibSVC


def blobs(n_classes=4):
    X, y = make_blobs(120, n_features=3, centers=n_classes, cluster_std=3, random_state=0)
    return X / 8, y


@parametrize_with_checks([LibSVC()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.skipif(sys.platform == "win32", reason="seeds the C library as POSIX does")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_are_those_of_libsvms_own_wrapper(n_classes):
    X, y = blobs(n_classes)
    model = LibSVC(C=8, kernel="poly", gamma=0.5, coef0=1, class_weight={1: 3}, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(X, y)))
    order = y.argsort(kind="stable")
    CDLL(None).srand(np.random.RandomState(0).randint(2**31 - 1))
    with threadpool_limits(1):
        theirs = svm_train(y[order], X[order].tolist(), "-q -c 8 -t 1 -g 0.5 -r 1 -w1 3 -b 1")
        _, _, expected = svm_predict(y, X.tolist(), theirs, "-q -b 1")
    assert_allclose(model.predict_proba(X), expected)
    assert_array_equal(X[model.support_], model.support_vectors_)
    assert_array_equal(model.n_support_, theirs.nSV[:n_classes])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_scores_are_those_of_kernel_svc(kernel, n_classes):
    X, y = blobs(n_classes)
    shared = {"kernel": kernel, "C": 2, "tol": 1e-7, "class_weight": {0: 2}}
    expected = KernelSVC(multi_class="ovo", **shared).fit(X, y).decision_function(X)
    scores = LibSVC(probability=False, **shared).fit(X, y).decision_function(X)
    assert_allclose(scores, expected, atol=1e-3)


@pytest.mark.parametrize(
    "meta", [OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier]
)
def test_inside_the_meta_estimators_with_a_class_of_one_sample(meta):
    X, y = blobs()
    y[0] = 9
    model = pickle.loads(pickle.dumps(meta(LibSVC()).fit(X, y)))
    assert model.score(X, y) > 0.7
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "libsvm", None)
    with pytest.raises(ImportError, match=r"skstroke\[libsvm\]"):
        LibSVC().fit(*blobs())


def test_bad_input():
    X, y = blobs()
    with pytest.raises(ValueError, match="too large"):
        LibSVC(kernel="poly", gamma=1).fit(1e8 * X, y)
    with pytest.raises(ValueError, match="no sample with a weight"):
        LibSVC(class_weight=dict.fromkeys(y, 0)).fit(X, y)
    with pytest.raises(ValueError, match="C must be"):
        LibSVC(C=0).fit(X, y)
    with pytest.raises(NotFittedError, match="probability=True"):
        LibSVC(probability=False).fit(X, y).set_params(probability=True).predict_proba(X)


def test_a_failed_refit_leaves_no_model_of_another_width():
    X, y = blobs()
    model = LibSVC(probability=False).fit(X, y)
    with pytest.raises(ValueError, match="two classes"):
        model.fit(X[:, :1], 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X[:, :1])


@pytest.mark.parametrize("name", ["vectors", "n_support", "coefs", "rho", "platt"])
def test_arrays_that_disagree_are_refused(name):
    model = LibSVC().fit(*blobs())
    model._solution = model._solution._replace(**{name: getattr(model._solution, name)[:-1]})
    with pytest.raises(ValueError, match="disagree"):
        pickle.loads(pickle.dumps(model))
