"""Our SVC beside scikit-learn's."""

import inspect
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse import csr_array, issparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr
from sklearn.utils.estimator_checks import parametrize_with_checks

import skstroke
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier
from skstroke.svm import SVC
from skstroke.svm._pairs import fit_sigmoids
from skstroke.svm._parameters import make_settings
from tests.svm import naive
from tests.svm.test_svc import LOOSER_THAN_THE_CHECK

pytestmark = pytest.mark.filterwarnings("ignore:.*`prob.*deprecated:FutureWarning")
METHODS = "predict", "decision_function", "predict_proba", "predict_log_proba"
ATTRIBUTES = (
    *("classes_", "class_weight_", "support_", "support_vectors_", "n_support_", "dual_coef_"),
    *("coef_", "intercept_", "probA_", "probB_", "fit_status_", "shape_fit_", "n_features_in_"),
    *("feature_names_in_", "_gamma"),
)
KERNELS = ["rbf", "linear", "poly", "sigmoid", "precomputed", laplacian_kernel]
each_setting = pytest.mark.parametrize(
    ("kernel", "form"),
    [(kernel, np.asarray) for kernel in KERNELS] + [(kernel, csr_array) for kernel in KERNELS[:4]],
)


def data(kernel="rbf", form=np.asarray, n_classes=4):
    """Return training samples, their labels, and new samples."""
    X, y = naive.classes(160, n_classes, n_features=12)
    X[np.abs(X) < 0.5] = 0
    if form is csr_array and n_classes > 2:
        X = np.c_[X, np.zeros((160, 200))]  # Or else it would be solved as an array.
    X = laplacian_kernel(X, X[:120]) if kernel == "precomputed" else X
    return form(X[:120]), np.array(list("dbacefgh"))[y[:120]], form(X[120:])


def assert_alike(ours, theirs, X, atol):
    for name in ATTRIBUTES + METHODS:
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if not hasattr(ours, name):
            continue
        found, expected = getattr(ours, name), getattr(theirs, name)
        if name in METHODS:
            found, expected = found(X), expected(X)
        assert isinstance(found, float if isinstance(expected, float) else type(expected)), name
        if issparse(found):
            found, expected = found.toarray(), expected.toarray()
        found, expected = np.asarray(found), np.asarray(expected)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), name
        if found.dtype.kind == "f":
            assert_allclose(found, expected, rtol=atol, atol=atol, err_msg=name)
        else:
            assert_array_equal(found, expected, err_msg=name)
    assert (ours.n_iter_.shape, ours.n_iter_.dtype) == (theirs.n_iter_.shape, theirs.n_iter_.dtype)


@parametrize_with_checks(
    [SVC(), SVC(kernel="linear"), SVC(kernel="precomputed")],
    expected_failed_checks=lambda svc: {} if svc.kernel == "precomputed" else LOOSER_THAN_THE_CHECK,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_signature_is_scikit_learns_with_n_jobs():
    ours, theirs = (
        [
            (each.name, each.kind, each.default)
            for each in inspect.signature(cls).parameters.values()
        ]
        for cls in (SVC, sklearn.svm.SVC)
    )
    assert ours == [*theirs, ("n_jobs", inspect.Parameter.KEYWORD_ONLY, -1)]


@each_setting
@pytest.mark.parametrize("n_classes", [2, 4])
def test_every_attribute_and_method_agrees(kernel, form, n_classes):
    X, y, new = data(kernel, form, n_classes)
    options = {"kernel": kernel, "tol": 1e-7, "probability": True, "random_state": 3}
    options |= {"class_weight": {"b": 2}, "gamma": 0.01 if kernel == "sigmoid" else "scale"}
    weights = 0.5 + np.arange(len(y)) % 3
    ours, theirs = (cls(**options).fit(X, y, weights) for cls in (SVC, sklearn.svm.SVC))
    assert_alike(ours, theirs, new, 2e-3)
    for svc in ours, theirs:
        svc.set_params(decision_function_shape="ovo")
    assert_alike(ours, theirs, new, 2e-3)


@each_setting
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_converted_the_pickled_and_the_saved_model_are_equal(kernel, form, n_classes, tmp_path):
    X, y, new = data(kernel, form, n_classes)
    model = SVC(kernel=kernel, probability=True).fit(X, y)
    twin = model.to_sklearn()
    assert type(twin) is sklearn.svm.SVC
    assert_alike(model, pickle.loads(pickle.dumps(twin)), new, 1e-9)
    assert_alike(model, pickle.loads(pickle.dumps(model)), new, 0)
    skstroke.save(model, tmp_path / "model")
    assert_alike(model, skstroke.load(tmp_path / "model"), new, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_a_notebook_can_show_it(kernel):
    assert "SVC" in estimator_html_repr(SVC(kernel=kernel).fit(*data(kernel)[:2]))


def test_libsvm_is_never_called(monkeypatch):
    X, y, new = data()
    monkeypatch.setattr("sklearn.svm._base.libsvm", None)
    assert SVC(probability=True).fit(X, y).predict_proba(new).shape == (40, 4)


@pytest.mark.parametrize("break_ties", [False, True])
def test_tied_votes(break_ties):
    X, y = naive.classes(200, 8, flip_y=0.5)
    new = np.random.default_rng(0).normal(size=(2000, 6))
    model = SVC(kernel="linear", break_ties=break_ties).fit(X, y)
    assert_array_equal(model.predict(new), model.to_sklearn().predict(new))
    assert (model.predict(new) == model.decision_function(new).argmax(axis=1)).all() == break_ties


def test_a_margin_of_zero_goes_to_the_second_class():
    for cls in SVC, sklearn.svm.SVC:
        assert cls(kernel="linear").fit([[-1], [1]], ["a", "b"]).predict([[0]]) == ["b"]


def test_probabilities_of_many_classes_are_as_good_as_libsvms():
    X, y = naive.classes(3000, 12, n_clusters_per_class=1, class_sep=2)
    ours, theirs = (
        cls(probability=True, random_state=0).fit(X[:1000], y[:1000]).predict_proba(X[1000:])
        for cls in (SVC, sklearn.svm.SVC)
    )
    assert log_loss(y[1000:], ours) == pytest.approx(log_loss(y[1000:], theirs), rel=0.02)
    assert np.abs(ours - theirs).mean() < 0.003


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 1, 1, 1, 1, 2], [0, 0, 1, 1, 2, 2]])
def test_probabilities_of_classes_that_folds_lack(y):
    X = np.random.default_rng(0).normal(size=(len(y), 3))
    options = {"probability": True, "random_state": 0, "tol": 1e-7}
    assert_alike(*(cls(**options).fit(X, y) for cls in (SVC, sklearn.svm.SVC)), X, 1e-3)


def test_each_sigmoid_has_the_least_loss():
    rng = np.random.default_rng(0)
    pairs, is_first = np.arange(300) % 3, rng.random(300) < 0.3
    margins = (rng.normal(size=300) - is_first * np.array([0, 2, 30])[pairs]) * 10.0**-pairs
    for pair, found in enumerate(np.transpose(fit_sigmoids(pairs, margins, is_first, 3))):
        values, labels = -margins[pairs == pair], is_first[pairs == pair]
        n_first, n_second = labels.sum(), (~labels).sum()
        targets = np.where(labels, (n_first + 1) / (n_first + 2), 1 / (n_second + 2))

        def loss(point, values=values, targets=targets):
            chances = expit(-point[0] * values - point[1])
            return -(targets * np.log(chances) + (1 - targets) * np.log1p(-chances)).sum()

        assert_allclose(found, minimize(loss, [0, 0], method="Nelder-Mead").x, atol=1e-3)


@pytest.mark.parametrize("n_classes", [3, 8])
def test_a_class_without_weight_keeps_its_place_and_is_never_predicted(n_classes):
    X, y, new = data(n_classes=n_classes)
    options = {"probability": True, "random_state": 0, "gamma": 0.1}
    model, kept = SVC(**options).fit(X, y, np.where(y == "b", -1, 1)), y != "b"
    without = SVC(**options).fit(X[kept], y[kept])
    assert_array_equal(model.predict(new), without.predict(new))
    assert_array_equal(model.support_, np.flatnonzero(kept)[without.support_])
    expected = np.insert(without.predict_proba(new), 1, 0, axis=1)
    assert_allclose(model.predict_proba(new), expected, atol=5e-3)
    assert_alike(model, model.to_sklearn(), new, 1e-6)


def test_a_refit_replaces_every_attribute():
    X, y, new = data()
    model = SVC(kernel=laplacian_kernel, probability=True).fit(X, y)
    for options, columns in ({"kernel": "linear", "probability": False}, 5), ({"C": 0.1}, 3):
        assert_alike(model, model, new[:, : model.shape_fit_[1]], 0)  # Reads every attribute.
        model.set_params(**options).fit(X[:, :columns], y)
        assert_alike(model, clone(model).fit(X[:, :columns], y), new[:, :columns], 0)
    with pytest.raises(ValueError, match="greater than one"):
        model.fit(X, ["a"] * len(y))
    with pytest.raises(NotFittedError):
        model.to_sklearn()


def test_frames_and_single_precision():
    X, y, new = data(form=lambda X: pd.DataFrame(X, dtype=np.float32).add_prefix("x"))
    ours, theirs = (cls(tol=1e-7).fit(X, y) for cls in (SVC, sklearn.svm.SVC))
    assert_alike(ours, theirs, new, 1e-4)
    assert_alike(ours, ours.to_sklearn(), new, 1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"C": 0},
        {"kernel": "cubic"},
        {"gamma": -1},
        {"probability": "yes"},
        {"decision_function_shape": None},
        {"class_weight": {"z": 1}},
    ],
)
def test_a_bad_parameter_gives_scikit_learns_error(options):
    with pytest.raises(ValueError, match=next(iter(options))) as expected:
        sklearn.svm.SVC(**options).fit(*data()[:2])
    with pytest.raises(expected.type, match=next(iter(options))):
        SVC(**options).fit(*data()[:2])


def test_stopping_early_sets_the_status():
    with pytest.warns(ConvergenceWarning, match="terminated early") as caught:
        assert SVC(max_iter=3).fit(*data()[:2]).fit_status_ == 1
    assert caught[0].filename == __file__


def test_stored_sigmoids_are_checked():
    state = SVC(probability=True).fit(*data()[:2]).__getstate__()
    with pytest.raises(ValueError, match="disagree"):
        SVC().__setstate__(state | {"_sigmoids": state["_sigmoids"][:, 1:]})


def test_metadata_routing():
    X, y, _ = data()
    params = {"weights": np.where(y == "a", 9.0, 1)}
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            cross_val_score(
                cls(tol=1e-7).set_fit_request(sample_weight="weights"), X, y, params=params
            )
            for cls in (SVC, sklearn.svm.SVC)
        )
    assert_allclose(ours, theirs)
    assert (ours != cross_val_score(SVC(), X, y)).any()


def test_no_n_jobs_follows_joblib():
    assert make_settings(SVC(n_jobs=None)).n_jobs == 1
    with joblib.parallel_config(n_jobs=3):
        assert make_settings(SVC(n_jobs=None)).n_jobs == 3


@pytest.mark.parametrize("meta", [OneVsAllClassifier, OneVsOneClassifier])
@pytest.mark.parametrize("wrap", [clone, make_pipeline])
@pytest.mark.parametrize("options", [{}, {"class_weight": {1: 3}}, {"probability": True}])
def test_meta_estimators_share_its_work_where_that_changes_nothing(meta, wrap, options):
    X, y, new = data()
    ours, theirs = (
        meta(wrap(cls(gamma=0.1, tol=1e-7, random_state=0, **options))).fit(X, y)
        for cls in (SVC, sklearn.svm.SVC)
    )
    assert (len(ours.estimators_) == 1) == (not options)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("kernel", KERNELS[:4])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("probability", [False, True])
def test_onnx(kernel, n_classes, probability):
    skl2onnx, onnxruntime = map(pytest.importorskip, ("skl2onnx", "onnxruntime"))
    X, y, new = data(form=np.float32, n_classes=n_classes)
    model = SVC(kernel=kernel, probability=probability, random_state=0).fit(X, y)
    graph = skl2onnx.to_onnx(model.to_sklearn(), X[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(
        graph.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    labels, scores = session.run(None, {"X": new})
    assert_array_equal(labels, model.predict(new))
    expected = model.predict_proba(new) if probability else model.decision_function(new)
    assert_allclose(scores[:, 0] if expected.ndim == 1 else scores, expected, atol=1e-3)
