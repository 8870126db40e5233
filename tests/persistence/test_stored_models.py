"""Files of every format still open whole, and give the answers that they gave when saved."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.exceptions import InconsistentVersionWarning

from skstroke import load, save
from skstroke._persistence._migrations import FORMAT
from skstroke.features import with_context
from skstroke.preprocessing import InkPreprocessor
from tests.persistence import examples, stored

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
VERSIONS = range(1, FORMAT + 1)
CASES = [(version, name) for version in VERSIONS for name in stored.names(version)]


def assert_answers(found, expected, tolerance):
    for key, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            assert_allclose(found[key], value, rtol=0, atol=tolerance, err_msg=key)
        else:
            assert found[key].tolist() == value, key


def open_stored(path):
    """Load a stored model, unless it holds estimators of another release of scikit-learn."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InconsistentVersionWarning)
        model = load(path)
    for message in (each.message for each in caught if each.category is InconsistentVersionWarning):
        versions = message.original_sklearn_version, message.current_sklearn_version
        if len({tuple(version.split(".")[:2]) for version in versions}) > 1:
            pytest.skip("scikit-learn's own estimators do not outlive their release")
    return model


@pytest.mark.parametrize("version", VERSIONS)
def test_each_format_has_stored_models(version):
    assert stored.names(version), "Write them with `python -m tests.persistence.stored`."
    sizes = (path.stat().st_size for path in (stored.FOLDER / f"format_{version}").rglob("*.*"))
    assert sum(sizes) < 2_000_000, "They stay for good, so make the cases smaller."


@pytest.mark.parametrize(("version", "name"), CASES)
def test_a_stored_model_gives_its_answers_and_can_be_saved_again(version, name, tmp_path):
    path, X, expected = stored.read(version, name)
    model = open_stored(path)
    found = stored.answers(model, X)
    assert stored.parameters(model).items() >= expected["parameters"].items()
    assert_answers(found, expected["answers"], 1e-4)
    save(model, tmp_path / "again")
    assert not stored.private_names(tmp_path / "again")
    assert_equal(stored.answers(load(tmp_path / "again"), X), found)


@pytest.mark.parametrize(
    ("version", "name"), [case for case in CASES if "grown" in stored.read(*case)[2]]
)
def test_a_stored_model_learns_new_classes(version, name, tmp_path):
    path, X, expected = stored.read(version, name)
    save(open_stored(path), tmp_path / "again")
    model, after = load(tmp_path / "again"), expected["grown"]
    assert stored.grow(model, X)
    found = stored.answers(model, X)
    if "class_count_" in after:
        # A recogniser draws its own distorted copies, so its scores are not those that were stored.
        assert_answers(found, {key: after[key] for key in ("classes_", "class_count_")}, 0)
        best = [np.argmax(each["predict_proba"], axis=1)[-4:] for each in (found, after)]
        assert_array_equal(*best)
    else:
        assert_answers(found, after, 0.05)  # The solver stops within its own tolerance.


def test_true_means_the_steps_that_stored_preprocessors_were_fitted_with():
    steps = InkPreprocessor().get_steps()
    assert [(type(step).__name__, step.get_params()) for step in steps] == [
        (name, settings | {"n_jobs": -1})
        for name, settings in [
            ("DuplicateRemover", {"consecutive": True}),
            ("Resampler", {"spacing": "thesis"}),
            ("Smoother", {"weights": (0.25, 0.5, 0.25)}),
            ("Dehooker", {"max_angle": 85, "max_length": 0.12}),
            ("Resampler", {"spacing": "thesis"}),
            ("StrokeOrienter", {"threshold": 0.37}),
            ("StrokeSorter", {}),
            ("BoxNormalizer", {"size": 128}),
            ("Resampler", {"spacing": "auto"}),
        ]
    ]


def test_tuning_the_slope_of_l1_memories_leaves_stored_ones_alone(monkeypatch, tmp_path):
    path, X, expected = stored.read(1, "rows/memory_l1")
    save(load(path), tmp_path / "again")
    monkeypatch.setattr("skstroke.neighbors._memory._L1_SLOPE", 1.0)
    assert_answers(stored.answers(load(tmp_path / "again"), X), expected["answers"], 1e-4)


def test_the_search_for_private_names_finds_those_of_format_1():
    path, _, _ = stored.read(1, "table/svc")
    assert stored.private_names(path) == {"skstroke.svm._svc"}


def test_the_default_estimators_of_format_1_give_their_answers():
    with np.load(stored.FOLDER / "format_1.npz") as arrays:
        expected = dict(arrays)
    found = {}
    for _, estimator in load(stored.FOLDER / "format_1.skops").steps:
        found |= examples.answers(estimator, expected)
    for key in (key for key in expected if "." in key):
        if key.endswith(".predict"):
            assert_array_equal(found[key][:4], expected[key], key)
        else:
            assert_allclose(found[key][:4], expected[key], atol=1e-4, err_msg=key)


def test_a_model_with_fewer_columns_of_context_gives_its_answers():
    model = load(stored.FOLDER / "format_1_context.skops")
    with np.load(stored.FOLDER / "format_1.npz") as arrays:
        ink = examples.input_for(model, arrays)
    frame = with_context(ink, np.arange(len(ink)) // 6)
    expected = [[1.12126, -4.35877, -3.77597], [1.15108, -4.05526, -3.66173]]
    assert_allclose(model.decision_function(frame[:2]), expected, atol=1e-4)
    assert model.partial_fit(frame[:1], ["new"]).decision_function(frame[:2]).shape == (2, 4)
