import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import skstroke
from skstroke._utils.search import configure
from skstroke.datasets import make_symbols
from skstroke.features import HBF49
from skstroke.selection import GeneticSearchCV, _fitness
from skstroke.selection._breeding import breed
from skstroke.selection._genome import Genome
from skstroke.svm import KernelSVC

X, Y = load_iris(return_X_y=True)
# Off their lattice, where samples can lie exactly on a boundary and rounding decides their class.
X = X + np.random.default_rng(0).uniform(-0.05, 0.05, X.shape)
SPACE = {"C": (0.01, 1000), "gamma": (1e-5, 0.5)}


def small_search(estimator, space=None, **settings):
    defaults = {"population_size": 4, "n_tries": 1, "max_generations": 2, "cv": 2}
    return GeneticSearchCV(estimator, space, **{"random_state": 0} | defaults | settings)


@parametrize_with_checks([small_search(Ridge(), {"alpha": (0.1, 1)}, max_generations=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "space", "scoring"),
    [
        (KernelSVC(), SPACE, None),
        (KernelSVC(), {"kernel": ["rbf", "linear"]}, "f1_macro"),
        (KNeighborsClassifier(), {"n_neighbors": (1, 30)}, None),
    ],
)
def test_scores_are_those_of_cross_validation(estimator, space, scoring):
    search = small_search(estimator, space, scoring=scoring, cv=3).fit(X, Y)
    results = search.cv_results_
    for index, params in enumerate(results["params"]):
        model, columns = configure(estimator, params), X[:, results["support"][index]]
        found = [results[f"split{k}_test_score"][index] for k in range(3)]
        assert_allclose(found, cross_val_score(model, columns, Y, cv=3, scoring=scoring))
    assert search.best_score_ == pytest.approx(results["mean_test_score"].max())
    assert results["rank_test_score"][search.best_index_] == 1
    refitted = configure(estimator, search.best_params_).fit(X[:, search.support_], Y)
    assert_array_equal(search.predict(X), refitted.predict(X[:, search.support_]))


def test_it_finds_the_few_features_that_matter():
    rng = np.random.default_rng(0)
    noisy = rng.normal(size=(150, 12))
    y = noisy[:, 3] * noisy[:, 7] > 0
    settings = {"population_size": 10, "max_generations": 30}
    search = small_search(KernelSVC(), {"C": (1, 100)}, **settings).fit(noisy, y)
    assert search.support_[[3, 7]].all()
    assert search.support_.sum() <= 3
    history = search.history_
    assert (np.diff(history["best_score"]) >= 0).all()
    assert history["best_score"][0] < history["best_score"][-1] == pytest.approx(search.best_score_)
    assert history["n_evaluations"][-1] == len(search.cv_results_["params"])


def test_no_candidate_is_evaluated_twice_and_ties_go_to_fewer_features():
    calls = []

    def scoring(estimator, X, y):
        calls.append((estimator.alpha, *X[0]))
        return 1.0

    folds = [(np.arange(100), np.arange(100, 150))]
    settings = {"scoring": scoring, "cv": folds, "n_tries": 20, "max_generations": 1000}
    search = small_search(Ridge(), {"alpha": [1, 2]}, n_iter_no_change=7, **settings).fit(X, Y)
    assert len(set(calls)) == len(calls) <= 2 * 15
    assert search.support_.sum() == 1
    assert_array_equal(search.history_["generation"], range(8))


def test_kernel_svc_takes_the_shared_folds(monkeypatch):
    monkeypatch.setattr(_fitness, "cross_validate", None)
    assert small_search(KernelSVC(), SPACE).fit(X, Y).best_score_ > 0.9


def test_the_seed_decides_and_the_threads_do_not():
    one, two, other = (
        small_search(KernelSVC(), SPACE, **settings).fit(X, Y).cv_results_["params"]
        for settings in ({}, {"n_jobs": 2}, {"random_state": 1})
    )
    assert one == two != other


def test_progress_goes_to_standard_error_if_asked_for(capsys):
    small_search(GaussianNB()).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    small_search(GaussianNB(), verbose=1).fit(X, Y)
    out, err = capsys.readouterr()
    assert not out
    assert "3/3" in err
    assert "best_score" in err


def test_frames_sparse_rows_images_and_groups():
    frame = pd.DataFrame(X, columns=list("abcd"))
    search = small_search(Ridge(), cv=GroupKFold(3)).set_output(transform="pandas")
    search.fit(frame, Y, groups=np.arange(150) % 3)
    pd.testing.assert_frame_equal(search.transform(frame), frame.loc[:, search.support_])
    assert search.score(frame, Y) > 0.5
    assert small_search(Ridge()).fit_transform(csr_array(X), Y).format == "csr"
    digits = load_digits()
    search = small_search(KernelSVC()).fit(digits.images[:100], digits.target[:100])
    assert_array_equal(search.transform(digits.images), digits.data[:, search.support_])
    assert_array_equal(search.predict(digits.images), search.predict(digits.data))


def test_parameters_alone_can_be_searched_on_ink():
    ink, labels = make_symbols(300, n_classes=8, random_state=0, return_X_y=True)
    model = make_pipeline(HBF49(), StandardScaler(), KernelSVC())
    space = {"kernelsvc__C": (0.1, 100)}
    search = small_search(model, space, select_features=False).fit(ink, labels)
    assert search.score(ink, labels) > 0.8
    with pytest.raises(ValueError, match="select_features"):
        search.get_support()


def test_it_survives_saving(tmp_path):
    search = small_search(KernelSVC(), SPACE).fit(X, Y)
    skstroke.save(search, tmp_path / "search")
    assert_array_equal(skstroke.load(tmp_path / "search").predict(X), search.predict(X))


def test_failing_candidates_lose_and_are_reported():
    with pytest.warns(FitFailedWarning, match="candidates failed.*C must be"):
        search = small_search(KernelSVC(), {"C": [-1, 1]}, n_tries=3).fit(X, Y)
    assert search.best_params_ == {"C": 1}
    with pytest.raises(ValueError, match="C must be"):
        small_search(KernelSVC(), {"C": [-1]}).fit(X, Y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"space": {"cost": (1, 2)}}, "cost"),
        ({"space": {"C": (2, 1)}}, "upper end of C"),
        ({"space": {"C": (1, 2, 3)}}, "range"),
        ({"space": {"C": []}}, "list of choices"),
        ({"space": [{"C": [1]}]}, "dict"),
        ({"select_features": False}, "Nothing to search"),
        ({"scoring": ["accuracy", "f1"]}, "one metric"),
        ({"population_size": 1}, "population_size"),
        ({"cv": []}, "no splits"),
    ],
)
def test_bad_parameters_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        small_search(KernelSVC(), **settings).fit(X, Y)


@pytest.mark.parametrize(
    ("values", "scale", "expected"),
    [
        ((0.01, 10), "log", [0.01, 0.1, 1, 10]),
        ((1.0, 10), "linear", [1, 4, 7, 10]),
        ((-3.0, 3), "log", [-3, -1, 1, 3]),
        ((1, 30), "log", [1, 3, 10, 30]),
        ([7, 8], "log", [7, 7, 8, 8]),
    ],
)
def test_codes_spread_over_the_range(values, scale, expected):
    genome = Genome({"p": values}, 2, scale, 0)
    chromosomes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], bool)
    assert_allclose([genome.decode(row).params["p"] for row in chromosomes], expected)


def test_breeding():
    rng = np.random.RandomState(0)
    ranked = np.repeat(np.arange(2001) < 1000, 50).reshape(-1, 50)
    copies = breed(ranked, 0, 0, rng)
    assert copies.shape == ranked.shape
    assert copies.mean() == pytest.approx(0.75, abs=0.03)  # The fitter half loses only to itself.
    assert set(np.diff(copies).sum(axis=1)) == {0}
    assert set(np.diff(breed(ranked, 1, 0, rng)).sum(axis=1)) == {0, 1, 2}
    mutants = breed(np.zeros_like(ranked), 0, 0.1, rng)
    assert not mutants[0].any()
    assert mutants.mean() == pytest.approx(0.1, abs=0.005)
