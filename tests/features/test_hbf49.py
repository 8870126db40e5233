from math import pi, sqrt

import numpy as np
import pytest

from skstroke.features import HBF49
from skstroke.preprocessing import BoxNormalizer, Resampler
from tests.features import naive
from tests.shapes import generic_ink


def describe(symbol, normalize=True):
    return HBF49(normalize=normalize).set_output(transform="pandas").transform([symbol]).iloc[0]


def assert_features(features, **expected):
    assert features[list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)


def test_equals_its_slow_twin():
    ink = BoxNormalizer().transform(generic_ink())
    ink = ink[[sum(map(len, symbol)) > len(symbol) + 1 for symbol in ink]]
    expected = [naive.hbf49(symbol) for symbol in ink]
    np.testing.assert_allclose(HBF49(normalize=False).transform(ink), expected, 1e-6, 1e-6)


def test_normalize_means_a_box_of_128_and_a_spacing_of_8():
    ink = generic_ink()
    ready = Resampler(8).transform(BoxNormalizer(128).transform(ink))
    np.testing.assert_allclose(HBF49().transform(ink), HBF49(normalize=False).transform(ready))


def test_a_vertical_line_by_hand():
    # 17 points 8 apart, in a box 1 wide and 128 high. The sum of k**2 from -8 to 8 is 408.
    spread = 64 * 408 / 17**2
    assert_features(
        describe([[(3, 0), (3, 5)]]),
        **{"first_x": 0.5, "first_y": 0, "last_x": 0.5, "last_y": 1},
        **{"chord_length": 128, "chord_cos": 0, "chord_sin": 1, "closure": 1},
        **{"initial_cos": 0, "initial_sin": 1, "inflexion_x": 0, "inflexion_y": 0},
        **{"downstroke_share": 1, "n_strokes": 1, "box_angle": np.arctan(128), "length": 128},
        **{"box_to_length": 129 / 128, "deviation": 8 * 72 / 17, "mean_direction": pi / 2},
        **{"curvature": 0, "perpendicularity": 0, "k_perpendicularity": 0, "max_k_angle": 0},
        **{"direction_0": 0, "direction_90": 1, "turn_1": 13 / 16, "turn_2": 0},
        **{"hu_1": spread, "hu_2": spread**2, "hu_3": 0, "hu_7": 0},
        **{"hull_fill": 0, "compactness": 128},
    )


def test_a_corner_by_hand():
    # Down, then right. With k = 2 the turn is 45°, 90° and 45° at the three points around the
    # corner, so psi is 33.75°, 90° and 33.75°, and 0 at the other 26 points that have it.
    assert_features(
        describe([[(0, 0), (0, 1), (1, 1)]]),
        **{"chord_length": 128 * sqrt(2), "chord_cos": sqrt(0.5), "closure": sqrt(0.5)},
        **{"inflexion_x": -0.5, "inflexion_y": 0.5, "downstroke_share": 0.5},
        **{"box_angle": pi / 4, "length": 256, "box_to_length": 1, "mean_direction": pi / 4},
        **{"curvature": pi / 2, "perpendicularity": 1},
        **{"k_perpendicularity": 2, "max_k_angle": pi / 2},
        **{"direction_0": 0.5, "direction_45": 0, "direction_90": 0.5, "direction_135": 0},
        **{"turn_1": 27.5 / 32, "turn_2": 1 / 32, "turn_3": 0.5 / 32, "turn_4": 0},
        **{"hull_fill": 0.5, "compactness": 8},
    )


def test_a_closed_square_by_hand():
    assert_features(
        describe([[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]]),
        **{"chord_length": 0, "chord_cos": 0, "chord_sin": 0, "closure": 0},
        **{"inflexion_x": 1, "inflexion_y": 1, "downstroke_share": 0.25},
        **{"curvature": 3 * pi / 2, "perpendicularity": 3, "hull_fill": 1, "compactness": 16},
    )


def test_a_dot_by_hand():
    features = describe([[(7, 7)]])
    expected = dict.fromkeys(features.index, 0)
    expected |= dict.fromkeys(["first_x", "first_y", "last_x", "last_y"], 0.5)
    assert_features(features, **expected | {"n_strokes": 1, "box_angle": pi / 4, "zone_1_1": 1})


def test_nothing_is_measured_across_a_pen_lift():
    features = describe([[(0, 0), (8, 0)], [(0, 4), (8, 4)]])
    assert_features(features, length=256, curvature=0, downstroke_share=0, direction_0=1)


@pytest.mark.parametrize(
    ("heights", "share"),
    [
        ([0, 2], 0),
        ([0, 3], 1),
        ([0, 10, 5, 15], 1),
        ([0, 10, 4, 14], 20 / 26),
        ([0, 10, 8], 10 / 12),
    ],
)
def test_downstrokes_descend_by_over_2_and_climb_by_at_most_5(heights, share):
    assert_features(describe([[(0, y) for y in heights]], normalize=False), downstroke_share=share)
