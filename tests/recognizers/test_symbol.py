import copy
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import skstroke
from skstroke import Ink, SymbolClassifier
from skstroke._recognizers import _calibration, _shell, _symbol
from skstroke.datasets import make_symbols
from skstroke.features import HBF49, with_context
from skstroke.features.hints import as_hinted_ink
from skstroke.io import read_ink
from skstroke.multiclass import OneVsOneClassifier
from skstroke.neural import CommitteeClassifier, _committee
from skstroke.preprocessing import InkAugmenter
from skstroke.svm import KernelSVC
from tests.shapes import AWKWARD, MINUS, PLUS

TRAIN, TEST = make_symbols(1700, random_state=0), make_symbols(1100, random_state=1)
X, y, X_test, y_test = TRAIN.data, TRAIN.target, TEST.data, TEST.target
DIGITS, DIGIT_LABELS = make_symbols(40, n_classes=4, random_state=0, return_X_y=True)


def as_if_large():
    return SymbolClassifier(tremor=True, network=True)


@pytest.fixture(scope="module")
def large():
    return as_if_large().fit(X, y)


@pytest.fixture(scope="module", params=["default", "as if large"])
def model(request):
    return (
        SymbolClassifier().fit(X, y)
        if request.param == "default"
        else request.getfixturevalue("large")
    )


@pytest.fixture(scope="module")
def without_digits(model):
    kept = ~np.isin(y, list("2345678"))
    return clone(model).fit(X[kept], y[kept])


def test_is_accurate_and_calibrated_on_new_writers(model):
    accuracy = model.score(X_test, y_test)
    assert accuracy > 0.88
    assert model.predict_proba(X_test).max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_all_outputs_agree(n_classes):
    kept = np.isin(DIGIT_LABELS, list("0123")[:n_classes])
    small = SymbolClassifier().fit(DIGITS[kept], DIGIT_LABELS[kept])
    predicted, proba = small.predict(X_test), small.predict_proba(X_test)
    scores = small.decision_function(X_test)
    labels, top = small.predict_top_k(X_test, 3)
    best = scores.argmax(axis=1) if n_classes > 2 else (scores > 0).astype(int)
    for answer in small.classes_[best], small.classes_[proba.argmax(axis=1)], labels[:, 0]:
        np.testing.assert_array_equal(answer, predicted)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    np.testing.assert_array_equal(top, -np.sort(-proba)[:, :3])
    assert small.predict([]).shape == (0,)
    assert small.predict_proba([]).shape == (0, n_classes)


@pytest.mark.parametrize(("many", "few", "is_on"), [(40, 3, True), (41, 3, False), (40, 4, False)])
def test_tremor_and_networks_start_with_many_symbols_and_classes(monkeypatch, many, few, is_on):
    monkeypatch.setattr(_symbol, "_MANY_SYMBOLS", many)
    monkeypatch.setattr(_symbol, "_FEW_CLASSES", few)
    fitted = SymbolClassifier().fit(DIGITS, DIGIT_LABELS)
    assert fitted.tremor_ == (fitted.network_ is not None) == is_on
    assert fitted.set_params(network=False).fit(DIGITS, DIGIT_LABELS).network_ is None


@pytest.mark.parametrize(("n_copies", "n_distinct"), [(1, 4), (0, 1)])
def test_networks_see_new_copies_unless_copies_are_off(monkeypatch, n_copies, n_distinct):
    seen = []
    train = _committee._train
    monkeypatch.setattr(
        _committee, "_train", lambda epochs, *rest: seen.append(epochs) or train(epochs, *rest)
    )
    augmenter = InkAugmenter(n_copies, random_state=0)
    as_if_large().set_params(augmenter=augmenter).fit(DIGITS, DIGIT_LABELS)
    assert {len({points.tobytes() for points in epochs}) for epochs in seen} == {n_distinct}


def test_two_classes_get_no_network():
    assert as_if_large().fit([PLUS, MINUS], [0, 1]).network_ is None


def test_networks_change_close_calls_but_not_rejection(large):
    alone = copy.deepcopy(large)
    alone.estimator_["classifier"].voter_ = None
    assert 0 < np.mean(large.predict(X_test) != alone.predict(X_test)) < 0.1
    np.testing.assert_allclose(large.score_samples(X_test), alone.score_samples(X_test))


@pytest.mark.parametrize("label", ["x", "2", "a"])
def test_networks_do_not_overrule_a_new_shape_of_a_known_class(large, label):
    box = [[(0, 0), (0, 6), (9, 6), (9, 0), (0, 0)]]
    boxes, _ = InkAugmenter(29, random_state=0).fit_resample([box], [label])
    taught = copy.deepcopy(large).partial_fit(boxes[:10], [label] * 10)
    assert np.mean(taught.predict(boxes[10:]) == label) >= 0.9


def test_networks_are_saved_and_damaged_ones_are_named(large, tmp_path):
    skstroke.save(large, tmp_path / "model")
    loaded = skstroke.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X_test), large.predict_proba(X_test))
    loaded.network_.networks_[0][0].fill(np.nan)
    with pytest.raises(ValueError, match="damaged"):
        loaded.predict([PLUS])


def test_some_training_symbols_lose_their_tremor_and_keep_their_place(large):
    augmenter = copy.copy(large).set_params(augmenter=InkAugmenter(0))._make_augmenter
    degraded = augmenter(np.random.RandomState(0)).fit_resample(as_hinted_ink(X, []), y)[0].ink
    pairs = list(zip(X, degraded, strict=True))
    assert np.mean([len(a[0]) != len(b[0]) for a, b in pairs]) == pytest.approx(0.3, abs=0.05)
    np.testing.assert_allclose(*zip(*((a[-1][-1], b[-1][-1]) for a, b in pairs), strict=True))


def test_a_failed_partial_fit_leaves_a_small_model_as_it_was():
    small = SymbolClassifier().fit(DIGITS, DIGIT_LABELS)
    expected = small.predict_proba(X_test)
    with pytest.raises(ValueError, match="C must be"):
        small.set_params(classifier=KernelSVC(C=-1)).partial_fit(X[:60], y[:60])
    np.testing.assert_array_equal(small.predict_proba(X_test), expected)


def test_a_preprocessor_may_return_lists():
    fitted = as_if_large().set_params(preprocessor=FunctionTransformer(list))
    assert fitted.fit(DIGITS, DIGIT_LABELS).score(DIGITS, DIGIT_LABELS) == 1


def test_the_number_of_threads_has_no_effect():
    one, two = (as_if_large().set_params(n_jobs=n).fit(DIGITS, DIGIT_LABELS) for n in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(X_test), two.predict_proba(X_test))


def test_learns_from_one_sample_a_class():
    writer = make_symbols(550, n_writers=1, random_state=0)
    firsts = np.unique(writer.target, return_index=True)[1]
    fitted = SymbolClassifier().fit(writer.data[firsts], writer.target[firsts])
    assert fitted.score(writer.data, writer.target) > 0.9


def test_stroke_order_and_direction_matter_little(model):
    backward = [[stroke[::-1] for stroke in symbol[::-1]] for symbol in X_test]
    assert model.score(backward, y_test) > model.score(X_test, y_test) - 0.02


def test_direction_is_kept_where_it_tells_classes_apart(model):
    swipes = [[[(0, 0), end]] for end in [(9, 0), (-9, 0), (0, 9), (0, -9)]]
    labels = ["right", "left", "down", "up"]
    fitted = SymbolClassifier().fit(DIGITS, DIGIT_LABELS).partial_fit(swipes, labels)
    drawn = InkAugmenter(20, reverse=0, random_state=1).fit_resample(swipes, labels)
    assert fitted.score(*drawn) == 1
    assert fitted.keep_direction_
    assert not model.keep_direction_
    assert not SymbolClassifier(keep_direction=False).fit(swipes, labels).keep_direction_


def test_position_units_and_batching_have_no_effect(model):
    expected = model.predict_proba(X_test)
    moved = Ink.from_arrays(X_test.points * 0.037 - (1e4, 70), *X_test.arrays[1:])
    np.testing.assert_allclose(model.predict_proba(moved), expected, atol=1e-5)
    singly = [model.predict_proba([symbol])[0] for symbol in X_test[:50]]
    np.testing.assert_allclose(singly, expected[:50], atol=1e-5)


def test_without_pace_the_rate_of_the_device_has_no_effect():
    faster = [[stroke.repeat(3, axis=0) for stroke in symbol] for symbol in DIGITS]
    for pace in True, False:
        decide = SymbolClassifier(pace=pace).fit(DIGITS, DIGIT_LABELS).decision_function
        assert np.allclose(decide(faster), decide(DIGITS), atol=1e-5) != pace


def test_awkward_shapes_are_learnt_and_scored(model):
    assert np.isfinite(model.predict_proba(AWKWARD.values())).all()
    small = {name: shape for name, shape in AWKWARD.items() if "100,000" not in name}
    fitted = SymbolClassifier().fit(small.values(), list(small))
    assert fitted.predict([small["retraced"]]) == ["retraced"]


def test_classes_that_cannot_be_told_apart_get_even_odds():
    fitted = SymbolClassifier(augmenter=InkAugmenter(0)).fit([PLUS] * 4, [0, 0, 1, 1])
    np.testing.assert_allclose(fitted.predict_proba([PLUS, MINUS]), 0.5, atol=0.01)


def test_context_tells_look_alikes_apart(model):
    frame, test_frame = (with_context(s.data, s.meta["expression"]) for s in (TRAIN, TEST))
    alike = np.isin(y_test, ["c", "C", "s", "S", "v", "V", ",", "\\prime", "o", "0"])
    informed = SymbolClassifier(context=True).fit(frame, y)
    isolated = model.score(test_frame[alike], y_test[alike])
    assert isolated == model.score(X_test[alike], y_test[alike])
    assert 1 - informed.score(test_frame[alike], y_test[alike]) < (1 - isolated) / 3
    with pytest.raises(ValueError, match="with_context"):
        informed.predict(X_test)
    with pytest.raises(ValueError, match="Sample 0 has NaN"):
        informed.predict(test_frame.assign(width=np.nan))


def test_unknown_classes_are_rejected(without_digits):
    known = np.isin(y_test, without_digits.classes_)
    familiar = without_digits.score_samples(X_test)
    assert roc_auc_score(known, familiar) > 0.85
    answers = copy.copy(without_digits).set_params(reject_below=0.5).predict(X_test)
    expected = np.where(familiar < 0.5, "<rejected>", without_digits.predict(X_test))
    np.testing.assert_array_equal(answers, expected)


@pytest.mark.parametrize(
    ("n_classes", "classifier"),
    [
        (2, None),
        (3, KernelSVC(C=4, multi_class="ovo")),
        (10, OneVsOneClassifier(KernelSVC(C=4))),
        (3, LogisticRegression()),
        (2, KNeighborsClassifier()),
    ],
)
def test_scribbles_are_rejected_by_any_classifier(n_classes, classifier):
    train, test = (
        make_symbols(60 * n_classes, n_classes=n_classes, random_state=s) for s in (0, 1)
    )
    rng = np.random.default_rng(0)
    walks = [list(rng.normal(size=(rng.integers(1, 4), 40, 2)).cumsum(axis=1)) for _ in range(300)]
    strict = SymbolClassifier(classifier=classifier, reject_below=0.5).fit(train.data, train.target)
    assert np.mean(strict.predict(walks) == "<rejected>") > 0.9
    assert strict.score(test.data, test.target) > 0.9


def test_a_class_added_to_a_large_model_of_two_is_not_rejected():
    train, test = (make_symbols(150, n_classes=3, random_state=seed) for seed in (0, 1))
    new = train.target == "2"
    strict = SymbolClassifier(reject_below=0.5, max_stored_samples=0)
    strict.fit(train.data[~new], train.target[~new]).partial_fit(train.data[new], train.target[new])
    assert strict.score(test.data, test.target) > 0.85


@pytest.mark.parametrize("max_stored_samples", [0, 1000])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_teaching_a_shallow_copy_leaves_the_original(max_stored_samples, n_classes):
    known = np.isin(DIGIT_LABELS, list("0123")[:n_classes])
    original = SymbolClassifier(max_stored_samples=max_stored_samples)
    original.fit(DIGITS[known], DIGIT_LABELS[known])
    expected = original.predict_proba(X_test), original.score_samples(X_test)
    assert copy.copy(original).partial_fit([PLUS], ["+"]).predict([PLUS]) == ["+"]
    np.testing.assert_array_equal(original.predict_proba(X_test), expected[0])
    np.testing.assert_array_equal(original.score_samples(X_test), expected[1])


def test_prediction_holds_one_block_at_a_time(model, monkeypatch):
    expected = model.predict_top_k(X_test, 2)
    monkeypatch.setattr(_shell, "_CHUNK_SIZE", 32)
    single, peaks = copy.copy(model).set_params(n_jobs=1), []
    for ink in X_test, Ink.concatenate([X_test] * 8):
        tracemalloc.start()
        labels, proba = single.predict_top_k(ink, 2)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_array_equal(labels[-len(X_test) :], expected[0])
    np.testing.assert_allclose(proba[-len(X_test) :], expected[1], atol=1e-5)
    assert (peaks[1] - peaks[0]) / (7 * len(X_test)) < 100  # Bytes for each further symbol.


def test_a_network_alone_stores_no_samples(tmp_path):
    sizes = []
    for n in 300, 900:
        train = make_symbols(n, n_classes=10, random_state=0)
        alone = SymbolClassifier(
            classifier=CommitteeClassifier(15), n_components=20, max_stored_samples=0
        )
        skstroke.save(alone.fit(train.data, train.target), path := tmp_path / "model")
        with zipfile.ZipFile(path) as archive:
            assert b"SVC" not in archive.read("schema.json")
            sizes.append(sum(m.file_size for m in archive.infolist() if ".npy" in m.filename))
    assert sizes[0] == sizes[1]
    test, loaded = make_symbols(300, n_classes=10, random_state=1), skstroke.load(path)
    assert loaded.score(test.data, test.target) > 0.95
    assert loaded.predict_proba(test.data).max(axis=1).mean() > 0.9


def test_writers_keep_shuffled_data_from_being_too_sure():
    # Each writer has shapes of their own, which say nothing about anybody else's.
    rng = np.random.default_rng(0)
    writers, labels = np.divmod(rng.permutation(200) // 5, 4)
    shapes = rng.normal(size=(10, 4, 1, 6, 2)).cumsum(axis=3)[writers, labels]
    ink = Ink(list(shapes + rng.normal(0, 0.02, shapes.shape)))
    novel = Ink(list(rng.normal(size=(100, 1, 6, 2)).cumsum(axis=2)))
    plain = SymbolClassifier(augmenter=InkAugmenter(0), n_components=3)
    guessed, told = (
        plain.fit(ink, labels, groups=groups).predict_proba(novel).max(axis=1).mean()
        for groups in (None, pd.Series(writers).map("writer {}".format))
    )
    assert told < guessed - 0.15
    assert b"writer 1" not in pickle.dumps(plain)


def test_a_sample_without_weight_is_left_out_and_its_class_stays():
    used = DIGIT_LABELS != "1"
    weighted = SymbolClassifier().fit(DIGITS, DIGIT_LABELS, sample_weight=used)
    without = SymbolClassifier().fit(DIGITS[used], DIGIT_LABELS[used])
    assert weighted.classes_.tolist() == list("0123")
    expected = np.insert(without.predict_proba(X_test), 1, 0, axis=1)
    np.testing.assert_array_equal(weighted.predict_proba(X_test), expected)
    np.testing.assert_array_equal(weighted.predict(X_test), without.predict(X_test))
    assert weighted.decision_function(X_test).shape == expected.shape


@pytest.mark.parametrize("heavy", ["a", "b"])
def test_weights_settle_conflicting_labels(heavy):
    labels = np.array(["a", "b", "c"] * 4)
    weights = np.where(labels == heavy, 5, 1)
    fitted = as_if_large().fit([PLUS, PLUS, MINUS] * 4, labels, sample_weight=weights)
    assert fitted.predict([PLUS]) == [heavy]


def test_the_reject_label_suits_the_classes():
    strict = SymbolClassifier(reject_below=1).fit([PLUS, MINUS], [-1, 1])
    with pytest.raises(ValueError, match="-1 is a class"):
        strict.set_params(reject_label=-1).predict([PLUS])
    assert strict.set_params(reject_label=0).predict([PLUS]).dtype.kind == "i"
    assert strict.set_params(reject_label="none").predict([PLUS]).tolist() == ["none"]


@pytest.mark.parametrize(
    ("labels", "rejected"),
    [([-1, 1], -2), ([False, True], -1), ([0.0, 1.0], -1), (np.uint64([1, 2**63 + 1]), -1)],
)
def test_any_numbers_get_a_reject_label_and_stay_exact(labels, rejected):
    model = SymbolClassifier(reject_below=0.5).fit([PLUS, MINUS], labels)
    star = [[(0, 0), (9, 9)], [(9, 0), (0, 9)], [(0, 4), (9, 4)]]
    assert model.predict([PLUS, MINUS, star]).tolist() == [*np.asarray(labels).tolist(), rejected]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_weights_move_the_decision_and_not_the_probabilities(n_classes):
    # A tenth of one shape has a label of its own, which nothing in the ink gives away.
    ink, labels = make_symbols(900, n_classes=n_classes - 1, random_state=0, return_X_y=True)
    is_rare = (labels == labels[0]) & (np.random.default_rng(0).random(900) < 0.1)
    labels = np.where(is_rare, "rare", "class " + labels.astype(object))
    weighted = KernelSVC(C=0.05, gamma=0.9, class_weight="balanced")
    model = SymbolClassifier(classifier=weighted).fit(ink[:600], labels[:600])
    share = is_rare[:600].mean()
    assert model.predict_proba(ink[600:])[:, -1].mean() == pytest.approx(share, abs=0.02)
    assert (model.predict(ink[600:]) == "rare").mean() > 1.5 * share


def test_the_offsets_of_class_weights_stay_with_their_classes():
    names = np.array(list("bcde"))[np.unique(DIGIT_LABELS, return_inverse=True)[1]]
    model = SymbolClassifier(classifier=KernelSVC(class_weight={"c": 9}), max_stored_samples=0)
    offsets = model.fit(DIGITS, names).logit_offsets_
    assert offsets.all()
    assert model.partial_fit([PLUS], ["a"]).logit_offsets_.tolist() == [0, *offsets]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_end_of_a_pipeline(routing):
    with config_context(enable_metadata_routing=routing):
        last = KernelSVC().set_fit_request(sample_weight=True) if routing else KernelSVC()
        model = SymbolClassifier(classifier=make_pipeline(FunctionTransformer(), last))
        for weights, heavy in ([9, 1, 1], "a"), ([1, 9, 1], "b"):
            model.fit([PLUS, PLUS, MINUS], list("abc"), sample_weight=weights)
            assert model.predict([PLUS]) == [heavy]


@pytest.mark.parametrize("n_classes", [3, 4])
def test_scores_of_pairs_are_not_taken_for_those_of_classes(n_classes):
    ink, labels = make_symbols(24, n_classes=n_classes, random_state=0, return_X_y=True)
    model = SymbolClassifier(classifier=SVC(decision_function_shape="ovo"))
    assert model.fit(ink, labels).score(ink, labels) == 1


def test_any_classifier_can_vote():
    model = SymbolClassifier(network=CommitteeClassifier())
    model.set_params(network__hidden_layer_sizes=[7]).fit(DIGITS, DIGIT_LABELS)
    assert [layer.shape[1] for layer in model.network_.networks_[0]] == [7, 4]
    model.set_params(network=LogisticRegression()).fit(DIGITS, DIGIT_LABELS)
    assert len(model.network_.coef_) == 4
    with pytest.raises(ValueError, match="network, unless it is a classifier, must be"):
        model.set_params(network=KernelSVC()).fit(DIGITS, DIGIT_LABELS)


def test_partial_fit_adds_classes_to_a_large_model(model, without_digits):
    new = ~np.isin(y, without_digits.classes_)
    grown = copy.deepcopy(without_digits).partial_fit(X[new], y[new])
    np.testing.assert_array_equal(grown.classes_, model.classes_)
    np.testing.assert_array_equal(grown.class_count_, model.class_count_)
    assert grown.score(X_test, y_test) > model.score(X_test, y_test) - 0.02


def test_partial_fit_adds_a_class_from_one_sample(without_digits):
    writer = make_symbols(100, n_classes=10, n_writers=1, random_state=2)
    threes = writer.data[writer.target == "3"]
    grown = copy.deepcopy(without_digits).partial_fit(threes[:1], ["3"])
    assert set(grown.predict(threes)) == {"3"}


def test_a_small_model_grows_from_one_class_into_what_fit_gives():
    order = np.argsort(DIGIT_LABELS)
    ink, labels = DIGITS[order], DIGIT_LABELS[order]
    grown = SymbolClassifier().partial_fit(ink[:1], labels[:1])
    with pytest.raises(NotFittedError, match="two classes"):
        grown.predict(ink)
    grown.partial_fit(ink[1:15], labels[1:15]).partial_fit(ink[15:], labels[15:])
    whole = SymbolClassifier().fit(ink, labels)
    np.testing.assert_array_equal(grown.predict_proba(DIGITS), whole.predict_proba(DIGITS))


def test_copies_never_reach_a_calibration_fold(monkeypatch):
    sizes = []

    class Spy(KernelSVC):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    monkeypatch.setattr(
        _calibration, "fit_cautious_temperature", lambda _, labels, __: sizes.append(len(labels))
    )
    SymbolClassifier(augmenter=InkAugmenter(2), classifier=Spy()).fit(DIGITS, DIGIT_LABELS)
    # Five folds of 32 symbols with two copies each; the 40 originals held out; the final fit.
    assert sizes == [96] * 5 + [40, 120]


def test_parts_can_be_swapped_and_searched():
    swapped = SymbolClassifier(features=HBF49(), classifier=LogisticRegression())
    assert swapped.fit(DIGITS, DIGIT_LABELS).score(DIGITS, DIGIT_LABELS) > 0.9
    assert swapped.projection_.components_.shape[0] == 49 + 1
    opened = SymbolClassifier(**SymbolClassifier().default_parts())
    np.testing.assert_array_equal(
        clone(opened).fit(DIGITS, DIGIT_LABELS).predict_proba(DIGITS),
        SymbolClassifier().fit(DIGITS, DIGIT_LABELS).predict_proba(DIGITS),
    )
    grid = {"classifier__C": [2], "features__hbf49": ["drop"]}
    search = GridSearchCV(opened, grid, cv=2, error_score="raise").fit(DIGITS, DIGIT_LABELS)
    assert list(search.best_estimator_.features_) == ["orientations", "directions", "trajectory"]


def test_fitted_state_holds_no_estimator_of_another_library(model):
    parts = [*vars(model).values(), *model.estimator_, *model.features_.values()]
    homes = {
        type(part).__module__.split(".")[0] for part in parts if isinstance(part, BaseEstimator)
    }
    assert homes == {"skstroke"}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["+", "+"], "one class"),
        (["+"], "2 samples and y has 1"),
        (["+", None], "Sample 1 has no label"),
        ([0.5, 1.5], "Unknown label type"),
    ],
)
def test_bad_labels_are_explained(labels, message):
    with pytest.raises(ValueError, match=message):
        SymbolClassifier().fit([PLUS, MINUS], labels)


def test_a_classifier_without_scores_is_refused():
    with pytest.raises(ValueError, match="decision_function"):
        SymbolClassifier(classifier=KNeighborsRegressor()).fit([PLUS, MINUS], [0, 1])


def test_prediction_from_many_threads(model):
    batches = [X_test, X_test[:1], X_test[:40]] * 4
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(copy.deepcopy(model).predict_proba, batches))
    for batch, result in zip(batches, results, strict=True):
        np.testing.assert_allclose(result, model.predict_proba(batch), atol=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_prediction_after_fork(model):
    expected = model.predict(X_test)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(model.predict(X_test), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_prediction_in_a_read_only_install(large, tmp_path):
    package = tmp_path / "skstroke"
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(skstroke.__file__).parent, package, ignore=no_caches)
    # Files where the cache folders would go stop even root, as permissions would not.
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    blocked = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "py.typed")
    )
    skstroke.save(large, tmp_path / "model")
    script = f"import skstroke as s; print(s.__file__, *s.load('model').predict([{PLUS}]))"
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | blocked, text=True
    )
    assert output.strip() == f"{package / '__init__.py'} +"
    assert not list(tmp_path.rglob("*.nbi"))


def test_real_gestures_from_one_sample_a_class(data_dir):
    gestures = read_ink(data_dir / "mmg.zip")
    own = (gestures.meta["writer"] == gestures.meta["writer"][0]).to_numpy()
    ink, labels = gestures.data[own], gestures.target[own]
    firsts = np.unique(labels, return_index=True)[1]
    assert SymbolClassifier().fit(ink[firsts], labels[firsts]).score(ink, labels) > 0.97
