import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from skstroke import Ink
from tests.shapes import MINUS, PLUS, grid_symbols

DOT = [[(1, 2)]]
INK = Ink([PLUS, MINUS, DOT])


def test_layout_is_points_and_two_levels_of_offsets():
    assert INK.points.shape == (7, 2)
    assert INK.stroke_offsets.tolist() == [0, 2, 4, 6, 7]
    assert INK.symbol_offsets.tolist() == [0, 2, 3, 4]


@given(st.lists(grid_symbols, max_size=5))
def test_samples_come_back_as_they_went_in(samples):
    ink = Ink(samples)
    for symbols in list(ink), [ink[i] for i in range(len(ink))], np.asarray(ink):
        assert [[list(map(tuple, stroke)) for stroke in symbol] for symbol in symbols] == samples


@pytest.mark.parametrize(
    "key", [slice(None, None, -2), [2, 0], [-1, 0], (np.array([2, 0]), Ellipsis)], ids=str
)
def test_selection_gives_ink(key):
    assert INK[key] == Ink([DOT, PLUS])


def test_selection_by_mask_and_of_nothing():
    assert INK[np.array([False, True, True])] == Ink([MINUS, DOT])
    assert INK[[]] == INK[3:] == Ink([])


@pytest.mark.parametrize("key", [3, -4, [3], [True], [[0]], "a"], ids=str)
def test_a_bad_key_is_an_index_error(key):
    with pytest.raises(IndexError):
        INK[key]


def test_further_columns_and_empty_strokes_are_dropped():
    timed = [[(0, 5, 0.1), (10, 5, np.nan)], [], np.array([(5, 0, 1, 1), (5, 10, 2, 1)])]
    assert Ink([timed]) == Ink([PLUS])


@pytest.mark.parametrize("samples", [[PLUS, PLUS], [MINUS, MINUS]])
def test_a_regular_array_is_a_batch(samples):
    assert Ink(np.array(samples)) == Ink(samples)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (MINUS[0], "bare stroke"),
        (np.array(MINUS[0]), "bare stroke"),
        ([[range(6), range(6)]], r"\[xs, ys\]"),
        ([[(0, 0), (1, np.nan)]], "NaN"),
        ([[(0, 0), (1, None)]], "NaN"),
        ([[(0, np.inf)]], "infinite"),
        ([], "no points"),
        ([[]], "no points"),
        ([PLUS], "too deeply"),
        ([[(0, 0), (1,)]], "not a table"),
        ([[{"x": 0, "y": 0}, {"x": 1}]], "'y' is missing"),
        ([[{"x": 0, "y": None}]], "NaN"),
        ([{"x": 0, "y": 0}], "bare stroke"),
        ([{"points": [], "compositeOperation": "destination-out"}], "eraser"),
        ([[[0, 5, 9], [1, 2, 3]]], r"\[xs, ys\]"),
        ("x", "type str"),
        (None, "type NoneType"),
    ],
    ids=str,
)
def test_a_bad_sample_is_located_and_explained(sample, message):
    with pytest.raises(ValueError, match=f"Sample 1 .*{message}"):
        Ink([PLUS, sample])


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (PLUS, r"batch of one symbol as \[symbol\]"),
        ("symbols.inkml", "read_ink"),
        (pd.DataFrame({"x": [0], "y": [0]}), "one column"),
    ],
)
def test_what_is_no_batch_is_explained(samples, message):
    with pytest.raises(ValueError, match=message):
        Ink(samples)


@pytest.mark.parametrize("strokes", [[0, 3], [1, 2], [0, 3, 2], [0.0, 2.0], []], ids=str)
def test_offsets_that_would_mislead_a_kernel_are_refused(strokes):
    with pytest.raises(ValueError, match="stroke_offsets"):
        Ink.from_arrays(np.zeros((2, 2)), strokes, [0, len(strokes) - 1])


def test_is_immutable_and_independent_of_its_source():
    stroke = np.zeros((2, 2))
    ink = Ink([[stroke]])
    stroke += 1
    assert not ink.points.any()
    with pytest.raises(ValueError, match="read-only"):
        ink[0][0][0] = 1
    with pytest.raises(AttributeError, match="immutable"):
        ink.points = stroke


def test_survives_copying_and_hashes_by_content():
    assert pickle.loads(pickle.dumps(INK)) == copy.deepcopy(INK) == INK
    assert joblib.hash(INK) == joblib.hash(Ink(list(INK))) != joblib.hash(INK[:2])


def test_concatenation():
    assert Ink.concatenate([INK[:1], [], [MINUS, DOT]]) == INK


def test_a_split_carries_the_index():
    ink = Ink(pd.Series([PLUS, MINUS, DOT], index=list("abc")))
    _, test = train_test_split(ink, test_size=1, shuffle=False)
    assert test == Ink([DOT])
    assert test.index.tolist() == ["c"]


def test_a_missing_feature_step_is_explained():
    with pytest.raises(ValueError, match="HBF49"):
        np.asarray(INK, dtype=float)


def test_a_stroke_in_a_dataframe_is_read_by_its_column_names():
    stroke = pd.DataFrame({"t": [9, 10], "Y": [2, 3], "X": [0, 1]})
    assert Ink([[stroke]]).points.tolist() == [[0, 2], [1, 3]]


def as_objects(symbol, x="x", y="y", **more):
    return [[{y: b, x: a, **more} for a, b in stroke] for stroke in symbol]


@pytest.mark.parametrize(
    "convert",
    [
        as_objects,
        lambda symbol: as_objects(symbol, "X", "Y", time=3, pressure=0),
        lambda symbol: as_objects(symbol, "offsetX", "offsetY", clientX=0, clientY=0),
        lambda symbol: [{"penColor": "red", "points": stroke} for stroke in as_objects(symbol)],
    ],
)
def test_points_as_a_canvas_gives_them(convert):
    samples = [convert(PLUS), MINUS, convert(DOT)]
    assert Ink(samples) == Ink(pd.Series(samples)) == INK
    assert Ink(pd.Series([convert(PLUS)]).to_frame().to_numpy()) == INK[:1]


@pytest.mark.parametrize(
    "samples",
    [
        [[[[0, 5, 9], [1, 2, 3]]]],
        [[np.array([[0, 5, 9, 9], [1, 2, 3, 4]])]],
        [[[[0, 5, 9], [1, 2, 3], [0, 16, 33]]]],
        [[[[0, 1], [2, 3]]], [[[0, 1, 2], [3, 4, 5]]]],
    ],
    ids=str,
)
def test_short_strokes_that_the_batch_shows_to_be_transposed(samples):
    with pytest.raises(ValueError, match=r"look like \[xs, ys\]"):
        Ink(samples)


@pytest.mark.parametrize("third", [(0, 16), (0.6, 0.5)])
def test_short_strokes_with_a_time_or_a_pressure_are_points(third):
    assert Ink([[[(0, 5, third[0]), (10, 5, third[1])]]]) == Ink([MINUS])


def test_stroke3():
    steps = np.array([[30000, 0, 0], [30000, 1, 1], [-5, 2, 1], [1, 1, 0], [0, 1, 0]], np.int16)
    strokes = [[(30000, 0), (60000, 1)], [(59995, 3)], [(59996, 4), (59996, 5)]]
    assert Ink.from_stroke3([steps, steps[:2]]) == Ink([strokes, strokes[:1]])
    assert Ink.from_stroke3(np.pad(steps, [(0, 3), (0, 0)])[None]) == Ink([strokes])
    assert Ink.from_stroke3(pd.Series([steps], index=["a"])).index.tolist() == ["a"]


@pytest.mark.parametrize("sketch", [[1, 2, 0], [[1, 2]], [[1, 2, 16]], [[1, 2, 0], [1]]], ids=str)
def test_what_is_not_stroke3_is_refused(sketch):
    with pytest.raises(ValueError, match="Sample 1 is not in the stroke-3 format"):
        Ink.from_stroke3([[[1, 2, 1]], sketch])
