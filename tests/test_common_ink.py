"""What every estimator that takes ink must do. scikit-learn's own checks skip such estimators."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from skstroke import Ink, SymbolClassifier, features, preprocessing
from skstroke._ink.transformers import CHUNK_SIZE, InkFeatures, InkTransformer
from skstroke.datasets import make_symbols
from skstroke.features import HBF49, Trajectory
from skstroke.preprocessing import BoxNormalizer, InkAugmenter, InkPreprocessor
from tests.shapes import AWKWARD, PLUS, grid_symbols

X, y = make_symbols(90, n_classes=3, random_state=0, return_X_y=True)
LISTS = [[stroke.tolist() for stroke in symbol] for symbol in X]
SERIES = pd.Series(LISTS, index=np.arange(len(X))[::-1] * 10, name="ink")
FORMS = {
    "canvas": [[[{"x": a, "y": b} for a, b in stroke] for stroke in symbol] for symbol in LISTS],
    "ink": X,
    "lists": LISTS,
    "float32 with time": [[np.c_[s, s[:, 0]].astype(np.float32) for s in symbol] for symbol in X],
    "object array": np.asarray(X),
    "object column": np.asarray(X)[:, None],
    "series": SERIES,
    "frame": SERIES.to_frame(),
}

PUBLIC = [getattr(module, name) for module in (preprocessing, features) for name in module.__all__]
TRANSFORMERS = [kind() for kind in PUBLIC if InkTransformer in getattr(kind, "__mro__", ())]
FEATURES = [transformer for transformer in TRANSFORMERS if isinstance(transformer, InkFeatures)]
ESTIMATORS = [*TRANSFORMERS, InkAugmenter(random_state=0), SymbolClassifier()]


def for_each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: type(e).__name__)


def run(estimator, samples):
    """Fit a clone, and return its output as an array."""
    estimator = clone(estimator)
    if hasattr(estimator, "fit_resample"):
        return estimator.fit_resample(samples, y[: len(samples)])[0].points
    if hasattr(estimator, "predict_proba"):
        return estimator.fit(samples, y[: len(samples)]).predict_proba(samples)
    output = estimator.fit_transform(samples)
    return output.points if isinstance(output, Ink) else output


@for_each(ESTIMATORS)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ],
)
def test_scikit_learn_conventions(estimator, check):
    check(type(estimator).__name__, estimator)


@for_each(ESTIMATORS)
def test_every_form_of_input_gives_the_same_output(estimator):
    expected = run(estimator, X)
    for name, samples in FORMS.items():
        np.testing.assert_array_equal(run(estimator, samples), expected, err_msg=name)


@for_each(ESTIMATORS)
def test_fit_returns_self_and_changes_no_parameter(estimator):
    fitted = clone(estimator)
    assert fitted.fit(X, y) is fitted
    assert joblib.hash(fitted.get_params()) == joblib.hash(estimator.get_params())
    np.testing.assert_array_equal(run(pickle.loads(pickle.dumps(fitted)), X), run(estimator, X))


@for_each(ESTIMATORS)
def test_bad_ink_is_located(estimator):
    with pytest.raises(ValueError, match=r"Sample 1 .*NaN"):
        run(estimator, [PLUS, [[(0, np.nan)]]])
    with pytest.raises(ValueError, match="bare stroke"):
        run(estimator, PLUS)


@for_each(ESTIMATORS)
def test_every_parameter_is_checked(estimator):
    for name in estimator.get_params().keys() - {"random_state", "reject_label"}:
        with pytest.raises(ValueError, match=name):
            run(clone(estimator).set_params(**{name: "nonsense"}), X)


@for_each([*TRANSFORMERS, HBF49(normalize=False)])
def test_awkward_shapes_give_finite_output(estimator):
    for name, symbol in AWKWARD.items():
        assert np.isfinite(run(estimator, [symbol])).all(), name


@for_each(TRANSFORMERS)
def test_an_empty_batch_gives_empty_output(estimator):
    assert run(estimator, []).shape == (0, run(estimator, X).shape[1])


@for_each(TRANSFORMERS)
def test_batching_and_threads_have_no_effect(estimator):
    singly = np.concatenate([run(estimator, [symbol]) for symbol in X])
    n_repeats = CHUNK_SIZE // len(X) + 1
    together = run(clone(estimator).set_params(n_jobs=2), Ink.concatenate([X] * n_repeats))
    np.testing.assert_allclose(together, np.tile(singly, (n_repeats, 1)), rtol=1e-12)


@for_each(TRANSFORMERS)
@given(grid_symbols, st.sampled_from([1e-9, 0.037, 1, 7e5]), st.floats(-1e4, 1e4))
def test_position_and_units_have_no_effect(estimator, symbol, scale, shift):
    def output(sample):
        result = estimator.transform([sample])
        return BoxNormalizer(1).transform(result).points if isinstance(result, Ink) else result

    moved = [(np.array(stroke) + np.array([shift, -shift / 3])) * scale for stroke in symbol]
    assert np.isfinite(output(symbol)).all()
    np.testing.assert_allclose(output(moved), output(symbol), rtol=1e-5, atol=1e-5)


@for_each(FEATURES)
def test_pandas_output_has_names_and_the_index(estimator):
    frame = clone(estimator).set_output(transform="pandas").fit_transform(SERIES)
    assert frame.columns.tolist() == estimator.get_feature_names_out().tolist()
    assert frame.columns.is_unique
    assert frame.index.equals(SERIES.index)
    with config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(estimator.transform(Ink(SERIES)), frame)


def test_a_union_with_pandas_output_keeps_rows_aligned():
    union = make_union(make_pipeline(InkPreprocessor(), HBF49()), Trajectory())
    expected = union.fit_transform(X)
    frame = union.set_output(transform="pandas").fit_transform(SERIES)
    assert frame.index.equals(SERIES.index)
    np.testing.assert_array_equal(frame, expected)


@pytest.mark.parametrize("column", ["ink", ["ink"]], ids=str)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_ink_is_a_column_among_others(column, output):
    table = SERIES.to_frame().assign(age=np.arange(len(X)))
    describe = make_pipeline(InkPreprocessor(), HBF49())
    columns = make_column_transformer((describe, column), remainder="passthrough")
    result = columns.set_output(transform=output).fit_transform(table)
    np.testing.assert_array_equal(result, np.c_[describe.fit_transform(X), table["age"]])
    assert columns.get_feature_names_out()[[0, -1]].tolist() == [
        "pipeline__first_x",
        "remainder__age",
    ]


MODEL = make_pipeline(InkPreprocessor(), HBF49(), StandardScaler(), RidgeClassifier())


@pytest.mark.parametrize("form", FORMS)
def test_cross_validation(form):
    scores = cross_val_score(MODEL, FORMS[form], y, cv=3, error_score="raise")
    np.testing.assert_array_equal(
        scores, cross_val_score(MODEL[2:], MODEL[:2].transform(X), y, cv=3)
    )


def test_grid_search_in_worker_processes():
    grid = {"inkpreprocessor__orient": [True, False]}
    search = GridSearchCV(MODEL, grid, cv=2, n_jobs=2, error_score="raise")
    for samples in X, LISTS:
        assert search.fit(samples, y).best_score_ > 0.8
