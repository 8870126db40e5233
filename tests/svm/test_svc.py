import copy
import pickle
import signal
import threading
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array, csr_array
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_selection import RFE
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke._utils.calibration import fit_temperature, held_out_splits, probabilities
from skstroke.svm import KernelSVC
from tests.svm import naive

LOOSER_THAN_THE_CHECK = {
    f"check_sample_weight_equivalence_on_{form}_data": "Holds only within tol, as for SVC."
    for form in ("dense", "sparse")
}


@parametrize_with_checks(
    [KernelSVC(), KernelSVC(kernel="linear", multi_class="ovo"), KernelSVC(calibrate=True)],
    expected_failed_checks=lambda _: LOOSER_THAN_THE_CHECK,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_scores_probabilities_and_predictions_agree(n_classes, multi_class):
    X, y = naive.classes(n_classes=n_classes)
    model = KernelSVC(multi_class=multi_class, calibrate=True).fit(X, np.array(list("abcde"))[y])
    scores, proba = model.decision_function(X), model.predict_proba(X)
    assert scores.shape == ((300,) if n_classes == 2 else (300, 5))
    winners = (scores > 0) * 1 if n_classes == 2 else scores.argmax(axis=1)
    assert_array_equal(proba.argmax(axis=1), winners)
    assert_array_equal(model.classes_[winners], model.predict(X))
    assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(X), np.log(proba))


def test_the_temperature_suits_new_samples_and_not_the_training_set():
    X, y = naive.classes(4000, flip_y=0.1)
    model = KernelSVC(C=10, gamma=1.0, calibrate=True).fit(X[:1000], y[:1000])
    scores = model.decision_function(X)
    assert model.temperature_ == pytest.approx(fit_temperature(scores[1000:], y[1000:]), rel=0.15)
    assert model.temperature_ > 2 * fit_temperature(scores[:1000], y[:1000])


@pytest.mark.parametrize("y", [[0, 1, 2], [0, 1, 1, 2], [0, 0, 1, 1, 2, 2], [0, 1]])
def test_classes_of_one_or_two_samples(y):
    X = np.array(y)[:, np.newaxis] + np.linspace(0, 0.1, len(y))[:, np.newaxis]
    proba = KernelSVC(C=10, calibrate=True).fit(X, y).predict_proba(X)
    assert_array_equal(proba.argmax(axis=1), y)
    assert proba.max() < 0.999


def test_the_temperature_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 4))
    labels = (probabilities(scores, 0.7).cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    assert fit_temperature(scores, labels) == pytest.approx(0.7, rel=0.03)


def test_held_out_parts_keep_groups_whole_and_classes_in_training():
    labels, groups = np.repeat([0, 1, 1, 2, 2, 2, 2], 3), np.repeat(np.arange(7), 3)
    splits = held_out_splits(labels, groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(3, 21))
    for train, test in splits:
        assert set(labels[train]) == {0, 1, 2}
        assert not set(groups[train]) & set(groups[test])


def test_probabilities_need_a_calibrated_fit():
    X, y = naive.classes()
    model = KernelSVC(calibrate=True).fit(X, y).set_params(calibrate=False).fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="calibrate=True"):
        model.set_params(calibrate=True).predict_proba(X)


def test_linear_weights_rank_features():
    X, y = naive.classes(n_features=3, n_clusters_per_class=1, class_sep=2)
    X = np.c_[np.random.default_rng(0).normal(size=(300, 4)), X] + 5
    model = KernelSVC(kernel="linear").fit(X, y)
    assert_allclose(X @ model.coef_.T + model.intercept_, model.decision_function(X))
    assert_allclose(model.decision_function(X), naive.margins(model, X).T, atol=1e-8)
    assert_array_equal(RFE(model, n_features_to_select=3).fit(X, y).get_support(True), [4, 5, 6])
    assert not hasattr(KernelSVC().fit(X, y), "coef_")


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
@pytest.mark.parametrize(("n_samples", "n_first"), [(400, 2), (400, 4), (6000, 3)])
def test_partial_fit_is_optimal_on_what_it_kept(multi_class, n_samples, n_first):
    X, y = naive.classes(n_samples, 5)
    first = (y >= 5 - n_first) & (np.arange(n_samples) % 4 > 0)
    weights = np.random.default_rng(0).choice([0.5, 2], n_samples)
    model = KernelSVC(gamma=0.3, multi_class=multi_class, cache_size=5)
    kept = np.flatnonzero(first)[model.fit(X[first], y[first], weights[first]).support_]
    model.partial_fit(X[~first], y[~first], sample_weight=weights[~first])
    rows = np.r_[kept, np.flatnonzero(~first)]
    assert_array_equal(model.classes_, range(5))
    naive.assert_optimal(model, X[rows], y[rows], weights[rows])


def test_partial_fit_starts_from_where_it_stands():
    X, y = naive.classes(1000)
    model = KernelSVC(C=10).fit(X[1:], y[1:])
    first_steps = model.n_iter_.sum()
    assert model.partial_fit(X[:1], y[:1]).n_iter_.sum() < first_steps / 3


def test_partial_fit_leaves_a_shallow_copys_original_alone():
    X, y = naive.classes()
    model = KernelSVC(calibrate=True, class_weight={1: 3}).fit(X[y > 0], y[y > 0])
    before = joblib.hash(model)
    grown = copy.copy(model).partial_fit(X[:50], y[:50])
    assert joblib.hash(model) == before
    assert_array_equal(grown.logit_offsets_, [0, *model.logit_offsets_])


def test_partial_fit_can_teach_a_class_that_had_no_weight():
    X, y = naive.classes(class_sep=3)
    model = KernelSVC().fit(X, y, y != 1).partial_fit(X[y == 0], y[y == 0])
    assert model.n_support_[1] == 0
    assert model.partial_fit(X[y == 1], y[y == 1]).score(X, y) > 0.9


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_partial_fit_keeps_all_samples_until_a_second_class_comes(form, multi_class):
    X, y = naive.classes()
    X, y = X[np.argsort(y)], np.array(["b", "a", "cc", "d"])[np.sort(y)]
    model = KernelSVC(calibrate=True, multi_class=multi_class, class_weight={"a": 2, "b": 1})
    for batch in slice(1), slice(1, 40):
        samples = X[batch].copy()
        model = pickle.loads(pickle.dumps(model)).partial_fit(form(samples), y[batch])
        samples[:] = 0
        assert_array_equal(model.predict(X[:2]), ["b", "b"])
        assert_array_equal(model.predict_proba(X[:2]), [[1], [1]])
        assert model.decision_function(X[:2]).shape == (2, 1)
    model.partial_fit(form(X[40:200]), y[40:200])
    assert_array_equal(
        model.predict_proba(X), clone(model).fit(form(X[:200]), y[:200]).predict_proba(X)
    )
    assert model.partial_fit(form(X[200:]), y[200:]).score(X, y) > 0.7


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("offset", [0, 1])
def test_partial_fit_of_sparse_samples(kernel, offset):
    X, y = naive.sparse_classes()
    first = X[:20].toarray() + offset  # Without zeros, it is solved as an array.
    model = KernelSVC(kernel=kernel, tol=1e-6)
    found, expected = (
        clone(model).fit(form(first), y[:20]).partial_fit(form(X[20:].toarray()), y[20:])
        for form in (csr_array, np.asarray)
    )
    assert isinstance(found.support_vectors_, csr_array)
    assert_allclose(found.decision_function(X), expected.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
def test_sparse_and_dense_samples_in_any_mix(kernel):
    X, y = naive.sparse_classes()
    X = X.toarray()
    model = KernelSVC(kernel=kernel, gamma=0.02 if kernel == "sigmoid" else "scale", tol=1e-6)
    rows, columns = np.nonzero(X)
    # Each value in two halves.
    halves = np.repeat(X[rows, columns] / 2, 2), np.repeat(columns, 2), 2 * csr_array(X).indptr
    repeated = csr_array(halves, X.shape)
    expected = clone(model).fit(X, y).decision_function(X)
    for first, second in (repeated, X), (X, repeated), (csc_array(X), repeated):
        assert_allclose(model.fit(first, y).decision_function(second), expected, atol=1e-3)
    assert repeated.nnz == 2 * len(rows)


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_a_precomputed_or_callable_kernel_gives_the_built_in_ones_model(multi_class):
    X, y = naive.classes()
    model = KernelSVC(gamma=1 / 6, tol=1e-6, calibrate=True, multi_class=multi_class)
    expected = model.fit(X[:200], y[:200]).predict_proba(X[200:])
    for kernel, samples in ("precomputed", rbf_kernel(X, X[:200])), (rbf_kernel, X.tolist()):
        model.set_params(kernel=kernel).fit(samples[:200], y[:200])
        restored = pickle.loads(pickle.dumps(model))
        assert_allclose(restored.predict_proba(samples[200:]), expected, atol=1e-3)
        assert not hasattr(model, "partial_fit")


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("precomputed", "square"),
        (lambda A, B: A, "kernel must return"),
        (lambda A, B: A @ B.T * np.nan, "kernel contains NaN"),
    ],
)
def test_a_bad_kernel_matrix_is_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        KernelSVC(kernel=kernel).fit(*naive.classes())


def test_changing_parameters_or_data_after_the_fit_changes_nothing():
    X, y = naive.classes()
    model, original = KernelSVC().fit(X, y), X.copy()
    expected = model.decision_function(X)
    X[:] = 0
    model = pickle.loads(pickle.dumps(model.set_params(kernel="poly", gamma=9, multi_class="ovo")))
    assert_array_equal(model.decision_function(original), expected)


@pytest.mark.parametrize("name", ["rows", "offsets", "values", "biases", "vectors", "origin"])
@pytest.mark.parametrize("spoil", [lambda array: array[:-1], lambda array: array * np.nan])
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_stored_arrays_are_checked(name, spoil):
    state = KernelSVC().fit(*naive.classes()).__getstate__()
    state["_model"][name] = spoil(state["_model"][name])
    with pytest.raises(ValueError, match="disagree"):
        KernelSVC().__setstate__(state)


@pytest.mark.parametrize(
    "parameters",
    [
        {"C": 0},
        {"C": np.inf},
        {"kernel": "laplacian"},
        {"degree": 2.5},
        {"gamma": "big"},
        {"gamma": -1},
        {"tol": 0},
        {"cache_size": 0},
        {"multi_class": "ovr"},
        {"class_weight": {7: 1}},
        {"class_weight": {0: -1}},
        {"n_jobs": 0},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        KernelSVC(**parameters).fit(*naive.classes())


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_overflow_is_an_error_and_never_a_nan(kernel):
    X, y = naive.classes()
    with pytest.raises(ValueError, match="Scale the features"):
        KernelSVC(kernel=kernel, gamma=1.0).fit(X * 1e200, y)
    with pytest.raises(ValueError, match="Scale the features"):
        KernelSVC(kernel=kernel).fit(X, y).predict(np.sign(X) * 1e308)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("value", [0.0, 3.0])
def test_constant_data_gives_the_majority(kernel, value):
    model = KernelSVC(kernel=kernel).fit(np.full((9, 2), value), [0, 0, 1, 1, 1, 1, 1, 1, 2])
    assert model.predict([[value, value]]) == [1]


def test_column_names_are_checked():
    X, y = naive.classes()
    frame = pd.DataFrame(X, columns=list("abcdef"))
    with pytest.raises(ValueError, match="order"):
        KernelSVC().fit(frame, y).predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("n_samples", [300, 3000])
def test_stopping_early_warns(n_samples):
    with pytest.warns(ConvergenceWarning, match="4 of 4 binary tasks"):
        model = KernelSVC(max_iter=5).fit(*naive.classes(n_samples))
    assert_array_equal(model.n_iter_, 5)


def test_progress_goes_to_standard_error(capsys):
    KernelSVC(verbose=True).fit(*naive.classes(3000))
    printed = capsys.readouterr()
    assert not printed.out
    assert "3,000 of 3,000 samples" in printed.err


def test_memory_is_far_below_the_kernel_matrix():
    X, y = make_blobs(8000, centers=5, random_state=0, center_box=(-40, 40))
    model = KernelSVC(gamma=0.02, cache_size=2).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2**20  # The matrix would take 256.


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="sends a POSIX signal")
def test_ctrl_c_stops_a_fit_that_would_take_minutes(request):
    X, y = naive.classes(900, 3, flip_y=0.5)
    KernelSVC().fit(X, y)
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread hears signals")
    # A shell's background job starts with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    before = threading.active_count()
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    timer.start()
    model = KernelSVC(kernel="linear", C=1e6)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X * 1e3, y)
    timer.join()
    assert threading.active_count() <= before
    assert not hasattr(model, "classes_")


def test_a_failed_refit_leaves_no_model():
    X, y = naive.classes()
    model = KernelSVC().fit(X, y)
    with pytest.raises(ValueError, match="two classes"):
        model.fit(X[:5, :2], [1] * 5)
    with pytest.raises(NotFittedError):
        model.predict(X[:1, :2])


def test_class_weight_may_name_a_class_that_a_fold_lacks():
    X, y = naive.classes()
    weights = {0: 1, 1: 2, 2: 3, 3: 1}
    scores = (
        KernelSVC(class_weight=named).fit(X, y).decision_function(X)
        for named in (weights, weights | {4: 9})
    )
    assert_array_equal(*scores)
