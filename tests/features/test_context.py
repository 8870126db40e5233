import numpy as np
import pandas as pd
import pytest

from skstroke import Ink
from skstroke.datasets import make_symbols
from skstroke.features import with_context
from tests.features import naive
from tests.shapes import AWKWARD, MINUS, PLUS

SYMBOLS = make_symbols(60, random_state=0)
INK, IDS = SYMBOLS.data, SYMBOLS.meta["expression"].to_numpy()


def numbers(ink, ids):
    return with_context(ink, ids).drop(columns="ink").to_numpy()


def test_equals_its_slow_twin():
    expected = [naive.context(list(INK[name == IDS])) for name in pd.unique(IDS)]
    np.testing.assert_allclose(numbers(INK, IDS), np.concatenate(expected), atol=1e-9)


def test_position_units_and_row_order_have_no_effect():
    order = np.random.default_rng(0).permutation(len(INK))
    moved = Ink.from_arrays(INK.points * 0.037 - (500, 90), *INK.arrays[1:])
    np.testing.assert_allclose(
        numbers(moved[order], IDS[order]), numbers(INK, IDS)[order], atol=1e-6
    )


def test_the_frame_keeps_the_ink_and_its_index():
    frame = with_context(pd.Series([PLUS, MINUS], index=["a", "b"]), [0, 0])
    assert Ink(frame["ink"]) == Ink([PLUS, MINUS])
    assert frame.index.tolist() == ["a", "b"]


def test_symbols_without_an_id_stand_alone():
    np.testing.assert_array_equal(
        numbers(INK[:3], [None, np.nan, None]), numbers(INK[:3], [0, 1, 2])
    )


@pytest.mark.parametrize("ids", [np.zeros(len(AWKWARD)), np.arange(len(AWKWARD))])
def test_awkward_shapes_stay_finite(ids):
    assert np.isfinite(numbers(AWKWARD.values(), ids)).all()


def test_ids_must_match_the_symbols():
    with pytest.raises(ValueError, match="one id for each of the 2 symbols"):
        with_context([PLUS, MINUS], "formula")


def test_an_enormous_expression_is_refused():
    with pytest.raises(ValueError, match="5001 symbols, but the limit is 5000"):
        with_context([MINUS] * 5001, ["page"] * 5001)
