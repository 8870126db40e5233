import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.svm import KernelSVC, KernelSVCCV
from tests.svm import naive
from tests.svm.test_svc import LOOSER_THAN_THE_CHECK

EXACT = KernelSVC(tol=1e-5, coef0=1)


@parametrize_with_checks(
    [KernelSVCCV(KernelSVC(), {"C": [1, 4]}, cv=2)],
    expected_failed_checks=lambda _: LOOSER_THAN_THE_CHECK,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def assert_same_search(estimator, grid, X, y, fit=None, atol=1e-9, **options):
    ours, theirs = (
        search(estimator, grid, **options).fit(X, y, **fit or {})
        for search in (KernelSVCCV, GridSearchCV)
    )
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name, column in theirs.cv_results_.items():
        if name.startswith(("split", "mean_test", "std_test")):
            assert_allclose(ours.cv_results_[name], column, atol=atol, err_msg=name)
    assert ours.best_params_ == theirs.best_params_
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))


@pytest.mark.parametrize("cache_size", [200, 0.5])
@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_a_grid_gives_the_results_of_gridsearchcv(multi_class, cache_size):
    grid = [
        {"C": [8, 0.1, 1], "gamma": ["scale", 0.05]},
        {"C": [0.3, 3], "kernel": ["poly"], "gamma": [0.2], "degree": [2, 3]},
        {"kernel": ["linear"], "class_weight": ["balanced", {0: 4}]},
    ]
    estimator = clone(EXACT).set_params(multi_class=multi_class, cache_size=cache_size)
    assert_same_search(estimator, grid, *naive.classes(700, n_clusters_per_class=1), cv=3)


@pytest.mark.parametrize("multi_class", ["ova", "ovo"])
def test_every_model_on_a_path_through_kernels_is_optimal(multi_class):
    X, y = naive.classes(2000, 3, class_sep=1.5)
    train, models = np.arange(1900), []

    def keep(model, *_):
        models.append(model)
        return 0.0

    grid = [
        {"C": [0.3, 7], "gamma": [2.0, 0.02]},
        {"C": [0.1, 3], "kernel": ["poly"], "gamma": [0.3], "degree": [4, 1]},
    ]
    estimator = KernelSVC(coef0=1, multi_class=multi_class, cache_size=5)
    KernelSVCCV(estimator, grid, cv=[(train, [1999])], scoring=keep, refit=False).fit(X, y)
    assert len(models) == 8
    for model in models:
        naive.assert_optimal(model, X[train], y[train])


@pytest.mark.parametrize("n_samples", [200, 1200])
@pytest.mark.parametrize("seed", range(4))
def test_the_intercept_is_right_when_every_coefficient_is_at_a_bound(n_samples, seed):
    X, y = make_blobs(n_samples, centers=[[0, 0], [2, 2]], random_state=seed)
    grid = {"gamma": [0.001, 0.01], "C": [0.01, 0.1, 1, 10]}
    ours, theirs = (
        search.fit(X, y).cv_results_["mean_test_score"]
        for search in (KernelSVCCV(EXACT, grid, cv=2), GridSearchCV(SVC(tol=1e-5), grid, cv=2))
    )
    assert_allclose(ours, theirs)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("options", [{"max_iter": 30}, {"kernel": "poly", "coef0": -1}])
def test_a_result_that_depends_on_its_start_starts_afresh(options):
    estimator = KernelSVC(cache_size=0.2, gamma=0.2, **options)
    assert_same_search(estimator, {"C": [1, 2], "degree": [3, 2]}, *naive.classes(), cv=2)


def test_a_split_may_repeat_samples():
    X, y = naive.classes()
    train, test = np.random.default_rng(0).integers(0, 250, 400), np.arange(250, 300)
    assert_same_search(EXACT, {"C": [0.1, 3], "gamma": [0.2]}, X, y, cv=[(train, test)])


def test_groups_and_a_class_that_a_fold_lacks():
    X, y = naive.classes()
    groups = np.where(y == 1, 0, np.arange(len(y)) % 3)
    grid = {"C": [1, 4], "gamma": [0.2], "class_weight": [None, "balanced"]}
    assert_same_search(EXACT, grid, X, y.astype(str), {"groups": groups}, cv=GroupKFold(3))


def test_several_metrics_and_probabilities():
    estimator = clone(EXACT).set_params(calibrate=True, gamma=0.2)
    options = {"scoring": ["f1_macro", "neg_log_loss"], "refit": "neg_log_loss", "cv": 2}
    assert_same_search(estimator, {"C": [0.1, 2]}, *naive.classes(), atol=1e-4, **options)


def test_a_pipeline_is_fitted_on_training_folds_only():
    X, y = naive.classes()
    X[:100] *= 5
    grid = {"standardscaler": [StandardScaler(), MinMaxScaler()], "kernelsvc__C": [1, 9]}
    pipeline = make_pipeline(StandardScaler(), clone(EXACT).set_params(gamma=0.5))
    assert_same_search(pipeline, grid, X, y, cv=KFold(3), n_jobs=None)


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy"])
def test_sample_weights_count_in_fits_and_scores(scoring):
    X, y = naive.classes()
    weights, (train, test) = np.arange(300) % 3, (np.arange(200), np.arange(200, 300))
    search = KernelSVCCV(EXACT, {"C": [2]}, cv=[(train, test)], scoring=scoring)
    model = clone(EXACT).set_params(C=2).fit(X[train], y[train], weights[train])
    right = (model.predict(X[test]) == y[test]) * weights[test]
    by_class = np.bincount(y[test], right) / np.bincount(y[test], weights[test])
    expected = by_class.mean() if scoring else right.sum() / weights[test].sum()
    assert search.fit(X, y, sample_weight=weights).best_score_ == pytest.approx(expected)


def test_jobs_change_nothing():
    X, y = naive.classes()
    searches = (KernelSVCCV(EXACT, {"C": [1, 2], "gamma": [0.1, 1]}, n_jobs=n) for n in (1, 2))
    assert_array_equal(*(search.fit(X, y).cv_results_["mean_test_score"] for search in searches))


@pytest.mark.parametrize(
    ("estimator", "grid", "options", "message"),
    [
        (SVC(), {"C": [1]}, {}, "must be a KernelSVC"),
        (EXACT, {"c": [1]}, {}, "no parameter called c"),
        (EXACT, {"C": [1, -1]}, {}, "C must be"),
        (EXACT, {"C": [1]}, {"scoring": ["accuracy", "f1_macro"]}, "refit must be"),
        (EXACT, {"C": [1]}, {"cv": []}, "Nothing to search"),
    ],
)
def test_mistakes_are_named(estimator, grid, options, message):
    with pytest.raises(ValueError, match=message):
        KernelSVCCV(estimator, grid, **options).fit(*naive.classes())
