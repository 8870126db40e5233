import numpy as np
import pytest

from skstroke.features import HBF49, DirectionMaps, Trajectory
from skstroke.features._even import transform_all
from tests.shapes import generic_ink

INK = generic_ink(20)


class Doubled(Trajectory):
    def transform(self, X):
        return 2 * super().transform(X)


@pytest.mark.parametrize("last", [HBF49(), HBF49(normalize=False), Doubled()], ids=repr)
def test_equals_each_part_alone(last):
    parts = [DirectionMaps(), Trajectory(stretch=1), last]
    for features, part in zip(transform_all(parts, INK, 1), parts, strict=True):
        np.testing.assert_array_equal(features, part.transform(INK))


def test_parameters_are_checked():
    with pytest.raises(ValueError, match="n_directions"):
        transform_all([DirectionMaps(0)], INK, 1)
