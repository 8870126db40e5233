import threading

import joblib
import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import balanced_accuracy_score, make_scorer
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, MaxAbsScaler, MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier
from skstroke.svm import SVC, FoldScorer, KernelSVC, KernelSVCCV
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
    options = {"error_score": "raise"} | options
    ours, theirs = (
        search(estimator, grid, **options).fit(X, y, **fit or {})
        for search in (KernelSVCCV, GridSearchCV)
    )
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name, column in theirs.cv_results_.items():
        if name.startswith(("split", "mean_t", "std_t")):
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
        for search in (
            KernelSVCCV(EXACT, grid, cv=2),
            GridSearchCV(sklearn.svm.SVC(tol=1e-5), grid, cv=2),
        )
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


@pytest.fixture
def _must_share(monkeypatch):
    monkeypatch.delattr(FoldScorer, "_fit_alone")


@pytest.mark.usefixtures("_must_share")
@pytest.mark.parametrize("break_ties", [False, True])
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_svc_keeps_its_own_ties(break_ties, scoring):
    estimator = SVC(tol=1e-6, break_ties=break_ties)
    grid = {"C": [0.1, 3], "kernel": ["linear", "rbf"], "gamma": [0.1]}
    X, y = naive.classes(300, 8, flip_y=0.3)
    assert_same_search(estimator, grid, X, y, cv=2, scoring=scoring, return_train_score=True)


@pytest.mark.filterwarnings("ignore:.*`probability`:FutureWarning")
@pytest.mark.usefixtures("_must_share")
def test_svc_with_probabilities():
    estimator = SVC(tol=1e-6, probability=True, random_state=0)
    options = {"cv": 2, "scoring": "neg_log_loss", "atol": 1e-4}
    assert_same_search(estimator, {"C": [0.1, 3]}, *naive.classes(), **options)


@pytest.mark.usefixtures("_must_share")
@pytest.mark.parametrize("base", [EXACT, SVC(tol=1e-5)], ids=["KernelSVC", "SVC"])
@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("meta", [OneVsAllClassifier, OneVsOneClassifier])
def test_meta_estimators(meta, base, in_pipeline):
    estimator, grid = meta(base), {"estimator__C": [0.2, 5], "estimator__gamma": ["scale", 0.5]}
    if meta is OneVsOneClassifier:
        grid["aggregation"] = ["votes", "confidence"]
    if in_pipeline:
        estimator = make_pipeline(StandardScaler(), estimator)
        grid = {f"{estimator.steps[-1][0]}__{name}": values for name, values in grid.items()}
    assert_same_search(estimator, grid, *naive.classes(), cv=2, return_train_score=True)


def test_a_base_that_is_cloned_for_each_task():
    grid = {"estimator__class_weight": [None, {1: 5}], "estimator__C": [0.2, 5]}
    assert_same_search(OneVsAllClassifier(SVC(tol=1e-5)), grid, *naive.classes(), cv=2)


@pytest.mark.usefixtures("_must_share")
@pytest.mark.parametrize("cache_size", [200, 0.2])
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_sparse_samples(cache_size, scoring):
    grid = {"C": [5, 0.2], "gamma": ["scale", 0.3], "kernel": ["rbf", "linear"]}
    svc, options = SVC(tol=1e-6, cache_size=cache_size), {"cv": 2, "scoring": scoring}
    X, y = naive.classes()
    for samples in naive.sparse_classes(), (csr_array(X), y):
        assert_same_search(svc, grid, *samples, **options)
        pipeline = make_pipeline(MaxAbsScaler(), OneVsAllClassifier(svc))
        assert_same_search(
            pipeline, {"onevsallclassifier__estimator__C": [1, 9]}, *samples, **options
        )


def test_precomputed_callable_and_sigmoid_kernels():
    X, y = naive.classes()
    gram, svc = laplacian_kernel(X), SVC(kernel="precomputed", tol=1e-6)
    options = {"cv": 2, "return_train_score": True}
    assert_same_search(svc, {"C": [0.2, 5]}, gram, y, **options)
    assert_same_search(OneVsAllClassifier(svc), {"estimator__C": [0.2, 5]}, gram, y, **options)
    assert_same_search(make_pipeline(KernelCenterer(), svc), {"svc__C": [1, 9]}, gram, y, **options)
    assert_same_search(svc, {"kernel": [laplacian_kernel]}, X.tolist(), y, **options)
    assert_same_search(EXACT, {"kernel": [laplacian_kernel, "rbf", "sigmoid"]}, X, y, **options)
    with pytest.raises(ValueError, match="square"):
        KernelSVCCV(svc, {}).fit(X, y)


@pytest.mark.filterwarnings("ignore:One or more of the t")
@pytest.mark.parametrize("error_score", [np.nan, -1])
@pytest.mark.parametrize(
    ("estimator", "grid", "n_failed"),
    [
        (EXACT, {"C": [1, -1]}, 2),
        (EXACT, {"kernel": ["poly"], "gamma": [0.1, 1e99], "cache_size": [0.1]}, 2),
        (make_pipeline(PCA(), EXACT), {"pca__n_components": [2, 99], "kernelsvc__C": [1, 2]}, 4),
    ],
)
def test_a_failed_fit_gets_the_error_score(estimator, grid, n_failed, error_score):
    options = {"cv": 2, "error_score": error_score, "return_train_score": True}
    with pytest.warns(FitFailedWarning, match=f"{n_failed} fits failed") as caught:
        assert_same_search(estimator, grid, *naive.classes(), **options)
    assert len(caught) >= 2  # One from each search.


@pytest.mark.filterwarnings("ignore:One or more of the t")
def test_one_of_several_metrics_may_fail():
    options = {"scoring": ["accuracy", "f1"], "refit": "accuracy", "error_score": 0}
    with pytest.warns(UserWarning, match="Scoring failed"):
        assert_same_search(EXACT, {"C": [1, 5]}, *naive.classes(), cv=2, **options)


@pytest.mark.usefixtures("_must_share")
def test_fit_parameters_reach_the_steps_of_a_pipeline():
    X, y = naive.classes()
    fit = {
        "standardscaler__sample_weight": X[:, 0] > 1,
        "kernelsvc__sample_weight": 1 + 9 * (y == 0),
    }
    pipeline = make_pipeline(StandardScaler(), EXACT)
    assert_same_search(pipeline, {"kernelsvc__C": [0.1, 2]}, X, y, fit, cv=2)
    with pytest.raises(TypeError, match="no argument called weights"):
        KernelSVCCV(pipeline, {}).fit(X, y, kernelsvc__weights=y)


def test_sample_weight_reaches_the_end_of_a_pipeline_and_the_scores():
    X, y = naive.classes()
    bare, piped = (
        KernelSVCCV(estimator, {}, cv=2).fit(X, y, sample_weight=list(1 + 9 * (y == 0)))
        for estimator in (EXACT, make_pipeline("passthrough", EXACT))
    )
    assert piped.best_score_ == bare.best_score_
    assert_array_equal(piped.decision_function(X), bare.decision_function(X))


def test_a_scorer_that_takes_no_weights_is_given_none():
    X, y = naive.classes()
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        search = KernelSVCCV(EXACT, {}, scoring=lambda model, X, y: 7).fit(
            X, y, sample_weight=y + 1
        )
    assert search.best_score_ == 7


@pytest.mark.usefixtures("_must_share")
@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("has_scorer", [False, True])
def test_metadata_routing(in_pipeline, has_scorer):
    if in_pipeline and not has_scorer and sklearn.__version__.startswith("1.7."):
        pytest.skip("here, GridSearchCV too cannot route to a pipeline's own score")
    X, y = naive.classes()
    fit = {"groups": np.arange(300) % 2, "cost": 1 + 9 * (y == 0), "sample_weight": 1 + y}
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = clone(EXACT).set_fit_request(sample_weight="cost")
        estimator.set_score_request(sample_weight=True)
        grid, scoring = {"C": [0.1, 2]}, None
        if has_scorer:
            scoring = make_scorer(balanced_accuracy_score).set_score_request(sample_weight=True)
        if in_pipeline:
            scaler = StandardScaler().set_fit_request(sample_weight="spread")
            estimator, grid = make_pipeline(scaler, estimator), {"kernelsvc__C": [0.1, 2]}
            fit["spread"] = X[:, 0] > 1
        assert_same_search(estimator, grid, X, y, fit, cv=GroupKFold(2), scoring=scoring)
        search = KernelSVCCV(estimator, grid, cv=GroupKFold(2), scoring=scoring).fit(X, y, **fit)
        right = search.predict(X) == y
        if not has_scorer:
            assert search.score(X, y, sample_weight=y) == pytest.approx(
                np.average(right, weights=y)
            )
        with pytest.raises(TypeError, match="unexpected argument"):
            search.fit(X, y, other=y, **fit)


@pytest.mark.parametrize("estimator", [EXACT, make_pipeline(StandardScaler(), EXACT)])
def test_no_n_jobs_follows_joblib(estimator):
    def in_caller(*_):
        return threading.get_ident() == caller

    search, caller = KernelSVCCV(estimator, {}, scoring=in_caller), threading.get_ident()
    assert search.fit(*naive.classes()).best_score_ == 1
    with joblib.parallel_config(n_jobs=2):
        assert search.fit(*naive.classes()).best_score_ == 0


def test_jobs_change_nothing():
    X, y = naive.classes()
    searches = (KernelSVCCV(EXACT, {"C": [1, 2], "gamma": [0.1, 1]}, n_jobs=n) for n in (1, 2))
    assert_array_equal(*(search.fit(X, y).cv_results_["mean_test_score"] for search in searches))


@pytest.mark.parametrize(
    ("estimator", "grid", "options", "message"),
    [
        (sklearn.svm.SVC(), {"C": [1]}, {}, "must be a KernelSVC"),
        (EXACT, {"c": [1]}, {}, "Invalid parameter 'c'"),
        (EXACT, {"C": [1, -1]}, {"error_score": "raise"}, "C must be"),
        (EXACT, {"C": [0, -1]}, {}, "(?s)All the 10 fits failed.*C must be"),
        (EXACT, {"C": [1]}, {"error_score": "skip"}, "error_score must be"),
        (EXACT, {"C": [1]}, {"scoring": ["accuracy", "f1_macro"]}, "refit must be"),
        (EXACT, {"C": [1]}, {"cv": []}, "Nothing to search"),
    ],
)
def test_mistakes_are_named(estimator, grid, options, message):
    with pytest.raises(ValueError, match=message):
        KernelSVCCV(estimator, grid, **options).fit(*naive.classes())
