import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skstroke.datasets import make_symbols
from skstroke.evaluation import evaluate
from skstroke.features import HBF49, with_context

X, y = make_classification(200, 8, n_informative=6, n_classes=4, random_state=0)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def sides(study, labels):
    """Return the set of `labels` that each fold tests."""
    return [set(labels[rows["sample"]]) for _, rows in study.predictions.groupby("fold")]


class Fragile(ClassifierMixin, BaseEstimator):
    """Counts its fits on whole folds, and is interrupted once they pass `budget`."""

    fits = 0
    budget = np.inf

    def __init__(self, smoothing=1e-9):
        self.smoothing = smoothing

    def fit(self, X, y):
        if len(X) > 100:
            if Fragile.fits >= Fragile.budget:
                raise KeyboardInterrupt
            Fragile.fits += 1
        self.model_ = GaussianNB(var_smoothing=self.smoothing).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
def test_scores_are_those_of_scikit_learn(model):
    study = evaluate({"other": GaussianNB(), "model": model}, X, y, top_k=2)
    scoring = ["accuracy", "balanced_accuracy", "top_k_accuracy"]
    expected = cross_validate(model, X, y, cv=FOLDS, scoring=scoring)
    for score in scoring:
        values = expected[f"test_{score}"]
        np.testing.assert_allclose(study.folds.query("model == 'model'")[score], values)
        assert study.summary[score][1] == pytest.approx(values.mean())
        assert study.summary[f"{score}_std"][1] == pytest.approx(values.std(ddof=1))
    assert (study.folds[["fit_seconds", "predict_seconds"]] > 0).all(axis=None)
    assert not hasattr(model, "classes_")


def test_mistakes_add_up_to_the_confusion_matrix():
    study = evaluate(GaussianNB(), X, y)
    predicted = cross_val_predict(GaussianNB(), X, y, cv=FOLDS)
    matrix = confusion_matrix(y, predicted)
    assert study.confusions["count"].sum() == len(y) - matrix.trace()
    assert study.confusions["count"].is_monotonic_decreasing
    for _, row in study.confusions.iterrows():
        assert row["count"] == matrix[row["true"], row["predicted"]]
        assert row["share"] == pytest.approx(row["count"] / matrix[row["true"]].sum())
        assert row["samples"] == list(
            np.flatnonzero((y == row["true"]) & (predicted == row["predicted"]))
        )
    rates = 1 - matrix.diagonal() / matrix.sum(axis=1)
    np.testing.assert_allclose(study.errors_by_class["error_rate"], np.sort(rates)[::-1])


def test_ties_earn_no_top_k_and_a_model_without_scores_has_none():
    study = evaluate({"1-NN": KNeighborsClassifier(1), "bare": Fragile()}, X, y, top_k=3)
    assert study.summary["top_k_accuracy"][0] == pytest.approx(study.summary["accuracy"][0])
    assert study.summary["accuracy"][0] < 0.9
    assert np.isnan(study.summary["top_k_accuracy"][1])
    assert "n/a" in str(study)


@pytest.mark.parametrize("form", ["ink", "list", "series"])
def test_every_form_of_ink_gives_the_same_study(form):
    symbols = make_symbols(60, n_classes=3, random_state=0)
    column = with_context(symbols.data, symbols.meta["expression"])["ink"]
    forms = {
        "ink": symbols.data,
        "list": list(symbols.data),
        "series": column.set_axis(range(60, 0, -1)),
    }
    study = evaluate(make_pipeline(HBF49(), GaussianNB()), forms[form], symbols.target, cv=2)
    expected = evaluate(GaussianNB(), HBF49().transform(symbols.data), symbols.target, cv=2)
    assert study.predictions["predicted"].equals(expected.predictions["predicted"])


def test_small_classes_are_kept_and_reported():
    labels = np.array(["a"] * 100 + ["b"] * 97 + ["rare"] * 2 + ["lone"])
    study = evaluate(RidgeClassifier(), X, labels)
    assert sorted(study.predictions["sample"]) == list(range(200))
    assert "fewer than 5 samples (2 of 4)" in study.notes[0]
    assert "unseen in training (1)" in study.notes[1]
    assert study.predictions.query("true == 'lone'")["rank"].item() == np.inf
    assert all(note in str(study) for note in study.notes)


def test_folds_are_cut_to_what_the_data_can_fill():
    study = evaluate(KNeighborsClassifier(1), X[:9], list("aaabbbccc"))
    assert study.split.startswith("3 stratified folds")
    assert "cut from 5 to 3" in study.notes[0]
    study = evaluate(GaussianNB(), X, y, writers=np.arange(200) % 2)
    assert study.split.startswith("2 folds by writer")
    assert "cut from 5 to 2" in study.notes[0]


@pytest.mark.parametrize("cv", [4, LeaveOneGroupOut()])
def test_writers_stay_on_one_side_and_the_nameless_are_grouped_by_file(cv):
    meta = pd.DataFrame({"writer": np.arange(200) % 5, "source": np.arange(200) // 20}).astype(str)
    meta.loc[140:, "writer"] = None
    study = evaluate(GaussianNB(), X, y, writers=meta.set_axis(range(200, 0, -1)), cv=cv)
    tested = sides(study, meta["writer"].fillna("file " + meta["source"]).to_numpy())
    assert sum(map(len, tested)) == len(set.union(*tested)) == 8
    assert study.split.endswith("but an unnamed one may be on both sides)")
    assert "name no writer (60 of 200) were grouped by file" in str(study)


def test_a_split_claims_to_keep_writers_apart_only_if_all_are_named():
    meta = pd.DataFrame({"writer": None, "source": np.arange(200) % 5})
    split = evaluate(GaussianNB(), X, y, writers=meta).split
    assert split == "5 folds by file (no sample names its writer, so one may be on both sides)"
    split = evaluate(GaussianNB(), X, y, writers=meta.assign(writer=meta["source"])).split
    assert split == "5 folds by writer (no writer is on both sides)"


def test_a_stratified_report_says_that_it_mixes_writers():
    assert "a writer may be on both sides" in str(evaluate(GaussianNB(), X, y))


@pytest.mark.parametrize("cv", [5, KFold(2)])
def test_unlabelled_samples_are_left_out_and_positions_kept(cv):
    labels = np.array(list("abcd"), dtype=object)[y]
    labels[:10] = None
    study = evaluate(GaussianNB(), X, labels, cv=cv)
    assert sorted(study.predictions["sample"]) == list(range(10, 200))
    assert list(study.predictions["true"]) == list(labels[study.predictions["sample"]])
    assert study.notes == ["Samples without a label (10) were left out."]


@pytest.mark.parametrize("kind", [int, bool])
@pytest.mark.parametrize("form", [list, pd.Series, pd.array])
def test_missing_labels_leave_the_type_of_the_others(kind, form):
    labels = form([None, *map(kind, y[1:])])
    for settings in {}, {"test": (X, labels)}:
        study = evaluate(GaussianNB(), X, labels, **settings)
        assert list(study.predictions[["true", "predicted"]].dtypes) == [kind, kind]
        assert list(study.predictions["true"]) == list(y[study.predictions["sample"]].astype(kind))


@pytest.mark.parametrize("form", [list, pd.array, pd.Categorical])
def test_missing_labels_do_not_merge_large_integers(form):
    labels = form([None, *(2**60 + y[1:]).tolist()])
    for test in None, (X, labels):
        study = evaluate(GaussianNB(), X, labels, test=test)
        assert study.n_classes == 4
        assert list(study.predictions["true"] - 2**60) == list(y[study.predictions["sample"]])
        assert set(study.predictions["predicted"] - 2**60) == set(y)


@pytest.mark.parametrize("first", [None, 0.5, 7])
def test_labels_that_mix_text_and_numbers_are_refused(first):
    with pytest.raises(ValueError, match="mixes text"):
        evaluate(GaussianNB(), X, [first, 3, *y[2:].astype(str).tolist()])


def test_a_separate_test_set():
    study = evaluate(GaussianNB(), X[:150], y[:150], test=(X[150:], y[150:]))
    expected = GaussianNB().fit(X[:150], y[:150]).score(X[150:], y[150:])
    assert study.folds[["accuracy", "n_train", "n_test"]].to_numpy().tolist() == [
        [expected, 150, 50]
    ]
    assert "nan" not in str(study).lower()


def test_a_stopped_study_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Fragile, "fits", 0)
    monkeypatch.setattr(Fragile, "budget", 3)
    with pytest.raises(KeyboardInterrupt):
        evaluate(Fragile(), X, y, memory=joblib.Memory(str(tmp_path)))
    Fragile.budget = np.inf
    resumed = evaluate(Fragile(), X, y, memory=tmp_path)
    assert Fragile.fits == 5
    assert resumed.predictions.equals(evaluate(Fragile(), X, y).predictions)
    assert capsys.readouterr().out == ""

    for change in {"models": Fragile(0.1)}, {"X": X + 1}, {"y": y[::-1]}, {"random_state": 1}:
        Fragile.fits = 0
        evaluate(**{"models": Fragile(), "X": X, "y": y, **change}, memory=tmp_path)
        assert Fragile.fits == 5


def test_a_damaged_fold_is_run_again(tmp_path):
    first = evaluate(GaussianNB(), X, y, memory=tmp_path)
    (stored, *_) = tmp_path.rglob("*.pkl")
    stored.write_bytes(stored.read_bytes()[:100])
    assert evaluate(GaussianNB(), X, y, memory=tmp_path).predictions.equals(first.predictions)


def test_progress_goes_to_standard_error(capsys):
    evaluate(GaussianNB(), X, y)
    assert "5/5" in capsys.readouterr().err
    evaluate(GaussianNB(), X, y, verbose=False)
    assert capsys.readouterr() == ("", "")


def test_a_failing_model_is_named():
    with pytest.raises(ValueError, match="model 'broken' on fold 0"):
        evaluate({"fine": DummyClassifier(), "broken": LogisticRegression(tol=-1)}, X, y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": {}}, "dict of classifiers"),
        ({"models": [GaussianNB()]}, "dict of classifiers"),
        ({"y": y[:5]}, "inconsistent numbers"),
        ({"y": np.eye(200)}, "one label for each"),
        ({"y": [None] * 200}, "no labelled sample"),
        ({"y": np.arange(200)}, "Every class has one sample"),
        ({"cv": 1}, "cv must be"),
        ({"cv": []}, "no folds"),
        ({"top_k": 0}, "top_k must be"),
        ({"writers": ["me"] * 200}, "needs two writers"),
        ({"writers": ["me"] * 5}, "inconsistent numbers"),
        ({"writers": ["me", None] * 100}, "writers are missing"),
        ({"writers": pd.DataFrame({"name": y})}, "columns writer and source"),
        ({"writers": y}, "No tested class"),
        ({"writers": np.arange(200) % 7, "cv": list(KFold(2).split(X))}, "both sides"),
        ({"writers": y, "test": (X, y)}, "cannot go with it"),
        ({"test": X}, "must be a pair"),
        ({"test": (X, y.astype(str))}, "No tested class"),
    ],
)
def test_mistakes_are_explained(change, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"models": GaussianNB(), "X": X, "y": y, **change})
