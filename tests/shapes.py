"""Ink that several test modules use."""

import numpy as np
from hypothesis import strategies as st

from skstroke import Ink
from skstroke.datasets import make_symbols

PLUS = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]]
MINUS = [[(0, 5), (10, 5)]]

_rng = np.random.default_rng(0)
_turns = np.linspace(0, 2 * np.pi, 40)
_zigzag = np.array([(0, 0), (3, 1), (1, 4), (5, 5)], dtype=float)

# Shapes that hang other tools, or turn their features into NaN.
AWKWARD = {
    "one point": [[(3, 4)]],
    "one point repeated": [[(3, 4)] * 9],
    "two dots": [[(0, 0)], [(0, 5)]],
    "two dots in one place": [[(1, 1)], [(1, 1)]],
    "an empty stroke": [[], [(0, 0), (4, 5)]],
    "vertical": [[(2, y) for y in range(9)]],
    "horizontal": [[(x, 2) for x in range(9)]],
    "retraced": [[(0, 0), (4, 4), (8, 8), (4, 4), (0, 0)]],
    "closed loop": [np.column_stack([np.cos(_turns), np.sin(_turns)])],
    "tiny": [_zigzag * 2e-10],
    "vanishing": [_zigzag * 1e-320],
    "huge": [_zigzag * 1e17],
    "far away": [_zigzag + 1e9],
    "a dot far from a tiny stroke": [_zigzag * 1e-9, [(1e6, 1e6)]],
    "100,000 points": [_rng.normal(size=(100_000, 2)).cumsum(axis=0)],
    "100,000 points of noise": [_rng.random((100_000, 2))],
    "500 strokes": list(_rng.random((500, 3, 2))),
}

# Small integers, as devices report them, fall on every threshold and make every tie.
_points = st.tuples(st.integers(0, 12), st.integers(0, 12))
grid_symbols = st.lists(st.lists(_points, min_size=1, max_size=8), min_size=1, max_size=4)


def generic_ink(n_symbols=60):
    """Symbols without ties, on which a slow twin needs no rule for breaking them."""
    rng = np.random.default_rng(1)
    written = make_symbols(n_symbols, random_state=1).data
    scribbles = [[rng.random((n, 2)) * 90 for n in rng.integers(1, 9, size=3)] for _ in range(20)]
    shaken = [[s + rng.normal(0, 0.3, s.shape) for s in symbol] for symbol in written]
    return Ink(shaken + scribbles)


def assert_same_ink(actual, expected, atol=1e-8):
    expected = Ink(expected)
    np.testing.assert_array_equal(actual.symbol_offsets, expected.symbol_offsets)
    np.testing.assert_array_equal(actual.stroke_offsets, expected.stroke_offsets)
    np.testing.assert_allclose(actual.points, expected.points, rtol=0, atol=atol)
