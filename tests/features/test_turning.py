import numpy as np

from skstroke import Ink
from skstroke.features._turning import turning
from tests.shapes import AWKWARD, generic_ink


def describe(ink):
    return turning(*(array.copy() for array in Ink(ink).arrays))


def slow_turning(symbol):
    path = np.concatenate(symbol) @ (1, 1j)
    arcs = np.r_[0, abs(np.diff(path)).cumsum()]
    for n in 64, 16:
        knots = np.interp(np.linspace(0, arcs[-1], n + 1), arcs, path)
        turns = np.r_[0, abs(np.diff(knots, 2))] / (arcs[-1] / n)
        yield from np.sqrt(0.1 + turns.reshape(4, -1).sum(axis=1))


def test_equals_its_slow_twin():
    ink = generic_ink(20)
    np.testing.assert_allclose(describe(ink), [list(slow_turning(s)) for s in ink], atol=1e-9)


def test_tremor_shows_on_the_fine_scale_only():
    x = np.linspace(0, 100, 400)
    steady, shaky = describe([[np.c_[x, size * np.sin(x)]] for size in (0, 0.3)])
    assert (shaky[:4] > 5 * steady[:4]).all()
    assert (shaky[4:] < 2 * steady[4:]).all()


def test_awkward_shapes_stay_finite():
    assert np.isfinite(describe(AWKWARD.values())).all()
