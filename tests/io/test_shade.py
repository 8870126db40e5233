import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skstroke.io._images._shade import ink_of, judged

BOLD_BAR = np.pad(np.ones((12, 40), np.float32), 1)


def framed(sides):
    ink = np.zeros((40, 30), np.float32)
    ink[8:32, 13:17] = 1
    for side in (np.s_[:2], np.s_[:, :2], np.s_[-2:], np.s_[:, -2:])[:sides]:
        ink[side] = 1
    return ink


def bold_ring():
    """Return a zero that fills most of its crop, within a thin margin of paper."""
    radii = np.hypot(*np.mgrid[-18:19, -18:19])
    return np.float32((radii > 5) & (radii < 17.5))


@pytest.mark.parametrize("ink", [*map(framed, range(5)), bold_ring(), BOLD_BAR])
def test_neither_the_frame_of_a_cell_nor_a_bold_stroke_is_taken_for_paper(ink):
    for grey in ink, 1 - ink:
        assert_array_equal(ink_of(judged(grey), "auto", 0), ink)
