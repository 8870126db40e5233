import numpy as np
import pytest
from hypothesis import given

from skstroke.features import DirectionMaps, Trajectory
from tests.features import naive
from tests.shapes import generic_ink, grid_symbols

INK = generic_ink(20)


@pytest.mark.parametrize(
    "maps",
    [
        DirectionMaps(),
        DirectionMaps(3, directed=False, grid_size=4, blur=1, normalization="box", stretch=1),
        DirectionMaps(pen_up_weight=0, end_point_weight=0, stretch=0, power=1),
    ],
    ids=repr,
)
def test_maps_equal_their_slow_twin(maps):
    expected = np.array([naive.direction_maps(symbol, maps) for symbol in INK])
    root = 1 / maps.power
    np.testing.assert_allclose(maps.transform(INK) ** root, expected**root, atol=2e-5)


@pytest.mark.parametrize("path", [Trajectory(), Trajectory(5, normalization="box", stretch=0)])
def test_trajectory_equals_its_slow_twin(path):
    expected = [naive.trajectory(symbol, path) for symbol in INK]
    np.testing.assert_allclose(path.transform(INK), expected, atol=1e-8)


@given(grid_symbols)
def test_orientation_maps_ignore_stroke_order_and_direction(symbol):
    maps = DirectionMaps(4, directed=False, pen_up_weight=0)
    written, backward = maps.transform([symbol, [stroke[::-1] for stroke in symbol[::-1]]])
    np.testing.assert_allclose(written, backward, atol=1e-5)


def test_names_say_where_the_ink_is():
    maps = DirectionMaps(grid_size=3, normalization="box").set_output(transform="pandas")
    corner = maps.transform([[[(0, 0), (9, 0), (9, 9)]]]).iloc[0]
    assert corner.filter(like="direction_0_").idxmax() == "direction_0_0_1"
    assert corner.filter(like="direction_90_").idxmax() == "direction_90_1_2"
    assert set(corner.filter(like="ends").nlargest(2).index) == {"ends_0_0", "ends_2_2"}
