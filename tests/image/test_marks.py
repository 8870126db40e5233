import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skstroke._utils.jit import frozen
from skstroke._utils.paper import _split
from skstroke._utils.polarity import paper_lightness
from skstroke.image._marks import erase_lines, find_blots, find_lines
from skstroke.image._survey import survey
from tests.image import naive

RING = naive.draw([[(0.5 + np.cos(t) / 3, 0.5 + np.sin(t) / 2) for t in range(8)]], 30, 0.1)


@pytest.mark.parametrize("share", [0, 0.1, 0.4, 1])
def test_blots_match_their_twin(share):
    values = np.random.default_rng(0).random((17, 23))
    labels, rows = find_blots(values, 1.0 - share)
    expected_labels, expected_rows = naive.blots(values > 1 - share)
    assert_array_equal(labels, expected_labels)
    assert_array_equal(rows[:, :6], expected_rows)


@pytest.mark.parametrize("upright", [0, 1])
@pytest.mark.parametrize("seed", range(8))
def test_a_line_is_found_as_it_was_drawn(seed, upright):
    rng = np.random.default_rng(seed)
    start, stop, top, thickness = rng.integers([0, 38, 15, 1], [5, 46, 30, 5])
    slope = rng.uniform(-0.08, 0.08)
    mask = naive.band(RING.shape, start, stop, top, thickness, slope) | (RING > 0.5)
    [line] = find_lines(np.ascontiguousarray(mask.T if upright else mask), 30.0)
    assert line[:3].tolist() == [upright, start, stop]
    for x in start, stop:
        edges = line[[3, 5]] + x * line[[4, 6]]
        assert_allclose(edges - slope * x, [top, top + thickness - 1], atol=0.9)


@pytest.mark.parametrize("upright", [0, 1])
@pytest.mark.parametrize("thickness", [1, 6])
def test_erasing_matches_its_twin(thickness, upright):
    ink = np.random.default_rng(0).random((20, 30))
    line = np.array([[upright, 0, 30, 7, 0, 6 + thickness, 0]], float)
    found = erase_lines(np.ascontiguousarray(ink.T if upright else ink), line, 0.5)
    assert_allclose(found.T if upright else found, naive.without_band(ink, 7, 6 + thickness, 0.5))


def test_splitting_matches_its_twin():
    low, high = RING[RING <= 0.4], RING[RING > 0.4]
    assert_allclose(_split(RING, 0.4), [low.size / RING.size, low.mean(), low.std(), high.mean()])


def test_the_survey_matches_its_twin():
    grain = np.random.default_rng(0).random(RING.shape)
    images = frozen([RING, 200 - 100 * RING, grain, 0 * RING, grain > 0.999])
    inverted, cuts, sizes = np.zeros(5, bool), np.empty(5), np.empty(5)
    survey(images, inverted, True, cuts, sizes)
    assert inverted[:2].tolist() == [False, True]
    assert_allclose(cuts, [0.15, 185, np.nan, np.nan, np.nan])
    assert_array_equal(sizes[:2], np.ptp(np.nonzero(RING > 0.15), axis=1).max() + 1)


@pytest.mark.parametrize("margins", [3, 9, (0, 12), ((0, 0), (8, 8)), ((14, 0), (0, 0))])
def test_a_margin_is_not_taken_for_paper(margins):
    ink = np.pad(RING, margins, constant_values=1)
    assert paper_lightness(frozen(ink), 0.5) <= -0.5
    assert paper_lightness(frozen(1 - ink), 0.5) >= 0.5
