import numpy as np
import pytest
from hypothesis import given
from sklearn.pipeline import make_pipeline

from skstroke import Ink
from skstroke.preprocessing import (
    BoxNormalizer,
    Dehooker,
    DuplicateRemover,
    InkPreprocessor,
    Resampler,
    Smoother,
    StrokeOrienter,
    StrokeSorter,
)
from tests.preprocessing import naive
from tests.shapes import PLUS, assert_same_ink, generic_ink, grid_symbols

INK = generic_ink()


def each_stroke(function, *settings):
    return lambda symbol: [function(stroke, *settings) for stroke in symbol]


def resample_by_size(symbol):
    side = np.ptp(np.concatenate(symbol), axis=0).max()
    return [naive.resample(stroke, side / 16) for stroke in symbol]


TWINS = [
    (Resampler(), resample_by_size),
    (Resampler(7.5), each_stroke(naive.resample, 7.5)),
    (Resampler("thesis"), each_stroke(naive.resample, "thesis")),
    (Smoother(), each_stroke(naive.smooth)),
    (Smoother((1, 0, 3, 2, 5)), each_stroke(naive.smooth, (1, 0, 3, 2, 5))),
    (Dehooker(), each_stroke(naive.dehook)),
    (Dehooker(max_angle=30, max_length=0.5), each_stroke(naive.dehook, 30, 0.5)),
    (StrokeOrienter(), each_stroke(naive.orient)),
    (StrokeOrienter(0.8), each_stroke(naive.orient, 0.8)),
    (StrokeSorter(), naive.sort),
    (BoxNormalizer(), naive.normalize),
    (BoxNormalizer(2), lambda symbol: naive.normalize(symbol, 2)),
    (InkPreprocessor(), naive.preprocess),
]


@pytest.mark.parametrize(("step", "twin"), TWINS, ids=[repr(step) for step, _ in TWINS])
def test_step_equals_its_slow_twin(step, twin):
    result = step.transform(INK)
    assert result != INK
    assert_same_ink(result, [twin(symbol) for symbol in INK])


@pytest.mark.parametrize("consecutive", [True, False])
@given(grid_symbols)
def test_duplicate_remover_equals_its_slow_twin(consecutive, symbol):
    symbol = [np.array(stroke) // 5 for stroke in symbol]
    expected = [naive.remove_duplicates(stroke, consecutive) for stroke in symbol]
    assert DuplicateRemover(consecutive=consecutive).transform([symbol]) == Ink([expected])


def test_only_the_thesis_rule_opens_a_loop():
    loop = [[(0, 0), (4, 0), (4, 4), (0, 0)]]
    assert len(DuplicateRemover().transform([loop]).points) == 4
    assert len(DuplicateRemover(consecutive=False).transform([loop]).points) == 3


def test_a_dot_goes_to_the_centre():
    assert InkPreprocessor().transform([[[(7, 9)] * 3]]).points.tolist() == [[64, 64]]


def test_strokes_that_end_together_keep_their_order():
    arrow = [[(0, 4), (9, 4)], [(6, 0), (9, 4)], [(6, 8), (9, 4)]]
    assert StrokeSorter().transform([arrow, arrow[::-1]]) == Ink([arrow, arrow[::-1]])


def test_a_spacing_that_would_exhaust_memory_is_refused():
    with pytest.raises(ValueError, match="too fine"):
        Resampler(1e-12).transform([PLUS])


@pytest.mark.parametrize(
    "chain",
    [
        InkPreprocessor(),
        InkPreprocessor(resample=Resampler(5), smooth=False, normalize=BoxNormalizer(10)),
        InkPreprocessor(normalize=False, final_resample=False, dehook=Dehooker(max_angle=40)),
    ],
    ids=repr,
)
def test_the_chain_equals_its_listed_steps(chain):
    assert_same_ink(chain.transform(INK), make_pipeline(*chain.get_steps()).fit_transform(INK))


def test_a_chain_with_every_step_off_changes_nothing():
    names = InkPreprocessor().get_params().keys() - {"n_jobs"}
    assert InkPreprocessor(**dict.fromkeys(names, False)).transform(INK) == INK


def test_a_step_of_the_chain_can_be_searched_over():
    chain = InkPreprocessor(dehook=Dehooker()).set_params(dehook__max_angle=10)
    assert chain.transform(INK) != InkPreprocessor().transform(INK)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (Resampler(0), "spacing"),
        (Smoother((1, 1)), "weights"),
        (Smoother((0, 0, 0)), "weights"),
        (Smoother((1, -1, 1)), "weights"),
        (Dehooker(max_length=0.6), "max_length"),
        (BoxNormalizer(np.inf), "size"),
        (InkPreprocessor(smooth=Dehooker()), "smooth"),
        (InkPreprocessor(dehook=Dehooker(max_angle=-1)), "max_angle"),
    ],
    ids=str,
)
def test_a_setting_out_of_range_is_named(step, name):
    with pytest.raises(ValueError, match=name):
        step.transform([PLUS])
