import numpy as np
import pytest

from skstroke import Ink
from skstroke.preprocessing import InkAugmenter
from skstroke.preprocessing._kernels import distort
from tests.shapes import AWKWARD, MINUS, PLUS, assert_same_ink, generic_ink

INK = generic_ink()
LABELS = np.arange(len(INK)) % 7
OFF = dict.fromkeys(["slant", "rotation", "stretch", "elastic", "shuffle", "reverse"], 0)


def copies(symbol, n=300, **settings):
    augmenter = InkAugmenter(n, random_state=0, **OFF | settings)
    return augmenter.fit_resample([symbol], [0])[0][1:]


def test_distortion_equals_its_slow_twin():
    rng = np.random.default_rng(0)
    matrices, waves = rng.normal(size=(len(INK), 2, 2)), rng.normal(size=(len(INK), 2, 4))
    points, strokes, symbols = (array.copy() for array in INK.arrays)
    distort(points, strokes, symbols, matrices, waves)
    expected = []
    for symbol, matrix, wave in zip(INK, matrices, waves, strict=True):
        own = np.concatenate(symbol)
        centre, side = (own.min(axis=0) + own.max(axis=0)) / 2, np.ptp(own, axis=0).max()
        unit = (own - centre) / side
        bent = unit + wave[:, 0] * np.sin(unit @ wave[:, 1:3].T + wave[:, 3])
        expected.append(bent @ matrix.T * side + centre)
    np.testing.assert_allclose(points, np.concatenate(expected), atol=1e-8)


def test_originals_come_first_and_copies_follow_their_sources():
    augmenter = InkAugmenter(**OFF)
    X, y = augmenter.fit_resample(INK, LABELS)
    assert X[: len(INK)] == INK
    assert len(X) == 3 * len(INK)
    assert_same_ink(X, INK[augmenter.sample_indices_])
    np.testing.assert_array_equal(y, LABELS[augmenter.sample_indices_])


def test_small_classes_are_filled_up():
    _, y = InkAugmenter(0, min_class_size=4).fit_resample([PLUS] * 5 + [MINUS], list("+++++-"))
    assert "".join(y) == "+++++----"


def test_the_seed_decides_the_copies_and_threads_do_not():
    def run(seed, n_jobs):
        return InkAugmenter(30, random_state=seed, n_jobs=n_jobs).fit_resample(INK, LABELS)[0]

    assert run(0, 1) == run(0, 2) != run(1, 2)


@pytest.mark.parametrize("name", ["slant", "rotation"])
def test_angles_reach_their_limit_and_no_further(name):
    dx, dy = np.diff(copies([[(0, 0), (0, 9)]], **{name: 20}).points, axis=0)[::2].T
    angles = np.degrees(np.arctan2(dx, dy))
    assert -20 <= angles.min() < -19
    assert 19 < angles.max() <= 20


def test_stretch_changes_proportions_and_keeps_area():
    dx, dy = np.diff(copies([[(0, 0), (1, 1)]], stretch=0.5).points, axis=0)[::2].T
    np.testing.assert_allclose(dx * dy, 1)
    assert 1.45 < (dx / dy).max() <= 1.5


def test_elastic_displacement_is_bounded():
    moves = copies(PLUS, elastic=0.1).points - np.tile(np.concatenate(PLUS), (300, 1))
    assert 0.9 < np.abs(moves).max() <= 1


def test_order_and_direction_change_at_their_rates():
    assert copies(PLUS, 1, reverse=1) == Ink([[stroke[::-1] for stroke in PLUS]])
    swapped = copies(PLUS, shuffle=0.5).points[::4, 0] == 5
    assert swapped.mean() == pytest.approx(0.25, abs=0.07)


def test_by_default_a_swipe_keeps_its_direction():
    X, _ = InkAugmenter(200, random_state=0).fit_resample([[[(0, 0), (9, 0)]]], ["right"])
    assert (X.points[1::2, 0] > X.points[::2, 0]).all()


def test_awkward_shapes_stay_finite():
    X, _ = InkAugmenter(1, random_state=0).fit_resample(AWKWARD.values(), list(AWKWARD))
    assert np.isfinite(X.points).all()


def test_labels_must_match_the_symbols():
    with pytest.raises(ValueError, match="one label for each of the 2 symbols"):
        InkAugmenter().fit_resample([PLUS, MINUS], ["+"])
