"""KernelSVC finds libsvm's solution, by every route through the solver."""

import numpy as np
import pytest
from libsvm.svmutil import svm_predict, svm_train
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

from skstroke.svm import KernelSVC
from skstroke.svm._solver import path, stages
from skstroke.svm._solver.kernel_cache import SMALL_GRAM
from tests.svm import naive

KERNELS = {
    "linear": {"kernel": "linear", "gamma": 1.0},
    "poly": {"kernel": "poly", "gamma": 0.2, "coef0": 1.0, "degree": 3},
    "rbf": {"kernel": "rbf", "gamma": 0.3},
}


def awkward(case):
    X, y = naive.classes(240, 3)
    if case == "unscaled":
        X = X * [8, 3, 1, 1, 0.01, 1e-4]
    elif case == "duplicated":
        X, y = np.tile(X[:80], (3, 1)), np.tile(y[:80], 3)
    elif case == "contradictory":
        X, y = np.tile(X[:120], (2, 1)), np.r_[y[:120], y[:60], (y[60:120] + 1) % 3]
    elif case == "unbalanced":
        y = np.r_[1, 2, 2, np.zeros(237, int)]
    return X, y


def libsvm_task(model, X, signs):
    """Return libsvm's dual objective and margins for one task."""
    order = np.flatnonzero(signs)[np.argsort(-signs[signs != 0])]  # Its first label is positive.
    kind = list(KERNELS).index(model.kernel)
    options = f"-q -e 1e-5 -t {kind} -c {model.C} -g {model.gamma} -r {model.coef0}"
    theirs = svm_train(signs[order], X[order].tolist(), options)
    coef = np.ravel(theirs.get_sv_coef())
    vectors = X[order][np.array(theirs.get_sv_indices()) - 1]
    objective = np.abs(coef).sum() - coef @ naive.model_kernel(model, vectors, vectors) @ coef / 2
    return objective, np.ravel(svm_predict([], X.tolist(), theirs, "-q")[2])


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("case", ["plain", "unscaled", "duplicated", "contradictory", "unbalanced"])
def test_objective_and_margins_are_libsvms(case, kernel, multi_class):
    X, y = awkward(case)
    X = X / 3 if (case, kernel) == ("unscaled", "poly") else X  # Or libsvm takes minutes.
    model = KernelSVC(C=2, tol=1e-5, multi_class=multi_class, **KERNELS[kernel]).fit(X, y)
    objectives, margins = zip(
        *(libsvm_task(model, X, signs) for signs in naive.task_signs(model, y)), strict=True
    )
    naive.assert_optimal(model, X, y)
    assert_allclose(naive.dual_objectives(model), objectives, rtol=1e-5)
    assert_allclose(naive.margins(model, X), margins, rtol=5e-3, atol=5e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_samples", [200, 3000])
def test_an_offset_changes_nothing(kernel, n_samples):
    X, y = naive.classes(n_samples, 2)
    model = KernelSVC(tol=1e-5, **KERNELS[kernel]).fit(X + 1e6, y)
    expected = SVC(tol=1e-5, **KERNELS[kernel]).fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(X + 1e6), expected, atol=1e-3)


# Samples, classes, parameters, and what the solver must be seen to do.
ROUTES = {
    "small tasks": (240, 2, {}, set()),
    "whole matrix": (1500, 6, {}, {"cache"}),
    "matrix read by blocks": (2400, 13, {}, {"large cache", "cancellable"}),
    "stages": (2500, 6, {"cache_size": 10}, {"stages"}),
    "two classes": (3000, 2, {}, {"stages"}),
    "many pairs": (3500, 12, {"cache_size": 10}, {"stages", "cancellable"}),
    "batches and small blocks": (2400, 3, {"cache_size": 0.02}, {"stages", "batches", "blocks"}),
    "double precision": (1200, 3, {"tol": 1e-8}, {"cache", "double"}),
}


@pytest.fixture
def seen(monkeypatch):
    """Make even few tasks share their scans, and collect the names of the routes that they take."""
    routes, states = set(), {}
    advance_tasks, map_cancellably = stages.advance_tasks, stages.map_cancellably

    def advance(data, state, tasks, costs, n_seen, limits, *others):
        done = advance_tasks(data, state, tasks, costs, n_seen, limits, *others)
        states[id(state)] = state
        facts = {
            "cache": 0 < len(data.gram) <= SMALL_GRAM,
            "large cache": len(data.gram) > SMALL_GRAM,
            "stages": n_seen.sum() < len(state.rows),
            "batches": len(states) > 1,
            "blocks": state.records["n_support"].max() > limits.max_block,
            "double": state.records["needs_double"].all(),
        }
        routes.update(name for name, holds in facts.items() if holds)
        return done

    def map_and_note(*arguments):
        routes.add("cancellable")
        return map_cancellably(*arguments)

    monkeypatch.setattr(path, "are_few", lambda *_: False)
    monkeypatch.setattr(stages, "advance_tasks", advance)
    monkeypatch.setattr(stages, "map_cancellably", map_and_note)
    return routes


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
@pytest.mark.parametrize("kernel", ["poly", "rbf"])
@pytest.mark.parametrize("route", ROUTES)
def test_the_stopping_rule_holds_on_every_sample(route, kernel, multi_class, seen):
    n_samples, n_classes, options, expected = ROUTES[route]
    X, y = naive.classes(n_samples, n_classes, class_sep=1.5)
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], n_samples)
    model = KernelSVC(C=3, multi_class=multi_class, **KERNELS[kernel], **options)
    naive.assert_optimal(model.fit(X, y, weights), X, y, weights)
    assert seen == expected


def test_large_linear_tasks_do_without_the_cache(seen):
    X, y = naive.classes(1800, 8, class_sep=2)
    naive.assert_optimal(KernelSVC(C=0.1, **KERNELS["linear"]).fit(X, y), X, y)
    assert seen == {"stages"}


@pytest.mark.parametrize("seed", range(6))
def test_easy_tasks_are_not_passed_on_old_evidence(seed):
    # Tasks that hardly move in the last stage are the ones that a bound could clear too soon.
    X, y = naive.classes(4000, 8, 5, seed, class_sep=3, flip_y=0, n_clusters_per_class=1)
    model = KernelSVC(C=30, gamma=0.1, multi_class=("ova", "ovo")[seed % 2], cache_size=10)
    naive.assert_optimal(model.fit(X, y), X, y)


@pytest.mark.parametrize("n_samples", [400, 2500])
@pytest.mark.parametrize(
    ("scale", "options"),
    [
        (50, {"kernel": "poly", "gamma": 0.2, "coef0": 1.0}),  # Kernel values beyond 1e9.
        (1e4, {"kernel": "rbf", "gamma": 0.3}),
        (1, {"kernel": "poly", "gamma": 0.2, "coef0": -0.3}),  # Not positive definite.
    ],
)
def test_outliers_and_odd_kernels(n_samples, scale, options):
    X, y = naive.classes(n_samples, 5, class_sep=1.5)
    X[:8, 0] *= scale
    X[8:12] = X[:4] + 0.5
    model = KernelSVC(**options).fit(X, y)
    naive.assert_optimal(model, X, y)
    assert_allclose(model.decision_function(X), naive.margins(model, X).T, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 2: 0.2}])
@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_parameters_mean_what_they_do_in_svc(class_weight, gamma):
    X, y = naive.classes(weights=[0.6, 0.2, 0.1])
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    options = {"class_weight": class_weight, "gamma": gamma, "tol": 1e-6}
    theirs = SVC(decision_function_shape="ovo", **options).fit(2 * X, y, weights)
    ours = KernelSVC(multi_class="ovo", **options).fit(2 * X, y, weights)
    assert_allclose(ours.intercept_, -theirs.intercept_, atol=1e-4)
    assert_array_equal(np.sort(ours.support_), np.sort(theirs.support_))
    assert_array_equal(ours.n_support_, theirs.n_support_)


@pytest.mark.parametrize("n_samples", [300, 3000])
def test_a_small_problem_goes_on_after_a_pause(n_samples, monkeypatch):
    monkeypatch.setattr(path, "are_few", lambda *_: False)
    monkeypatch.setattr(stages, "_WORK_BETWEEN_PAUSES", 200 * n_samples)
    X, y = naive.classes(n_samples, 3)
    model = KernelSVC(C=5, gamma=0.3).fit(X, y)
    assert model.n_iter_.min() > 120
    naive.assert_optimal(model, X, y)


def test_weights_are_repetitions():
    X, y = naive.classes()
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    model = KernelSVC(gamma=0.3, tol=1e-7)
    expected = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).decision_function(X)
    assert_allclose(model.fit(X, y, counts).decision_function(X), expected, atol=1e-5)


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_neither_threads_nor_batches_change_results(multi_class):
    X, y = naive.classes(3000, 10, 30)
    one, two = (
        KernelSVC(C=8, multi_class=multi_class, cache_size=10, n_jobs=n).fit(X, y) for n in (1, 2)
    )
    scores = two.decision_function(X)
    assert_array_equal(one.decision_function(X), scores)
    for rows in slice(0, 1), slice(5, 8), slice(100, 170):
        assert_allclose(two.decision_function(X[rows]), scores[rows], atol=1e-5, rtol=0)


def test_one_wild_row_does_not_spoil_the_others():
    X, y = naive.classes(600, 2)
    X[0] = 1e12
    ours, theirs = (svm(gamma=0.2, tol=1e-5).fit(X, y) for svm in (KernelSVC, SVC))
    assert_allclose(ours.decision_function(X[1:]), theirs.decision_function(X[1:]), atol=0.02)
