import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import center_of_mass

from skstroke._utils.jit import frozen
from skstroke.image import ImageAugmenter
from skstroke.image._warping import warp
from tests.image import naive

STILL = dict.fromkeys(["shift", "rotation", "scale", "shear", "bend", "thickness"], 0)
IMAGES, LABELS = np.random.default_rng(0).random((4, 7, 10)) - 1, list("abcd")


def test_warp_matches_its_twin():
    rng, out = np.random.default_rng(0), np.empty(IMAGES.shape)
    fields, growths = rng.normal(0, 0.3, (4, 2, 6)), rng.normal(0, 0.2, 4)
    warp(frozen(IMAGES), out, frozen(fields), frozen(growths))
    assert_allclose(out, list(map(naive.warp, IMAGES, fields, growths)), atol=1e-12)


def test_copies_follow_the_originals_in_the_form_of_the_input():
    X, y = ImageAugmenter(2, **STILL).fit_resample(IMAGES, LABELS)
    assert_allclose(X, [*IMAGES, *IMAGES.repeat(2, axis=0)])
    assert list(y) == list("abcdaabbccdd")
    flat, _ = ImageAugmenter(0, image_shape=(7, 10)).fit_resample(IMAGES.reshape(4, -1), LABELS)
    assert_array_equal(flat, IMAGES.reshape(4, -1))


@pytest.mark.parametrize("name", STILL)
def test_each_distortion_acts_and_is_seeded(name):
    augmenter = ImageAugmenter(2, random_state=0, **STILL | {name: 0.2})
    X, _ = augmenter.fit_resample(IMAGES, LABELS)
    assert np.abs(X[4::2] - X[5::2]).max() > 1e-3
    assert_array_equal(X, augmenter.fit_resample(IMAGES, LABELS)[0])


def test_shifts_fill_their_limit():
    dot = np.pad([[1.0]], 10)
    X, _ = ImageAugmenter(200, random_state=0, **STILL | {"shift": 0.2}).fit_resample([dot], [0])
    moves = np.array([center_of_mass(image) for image in X]) - 10
    assert 0.19 * 21 < np.abs(moves).max() <= 0.2 * 21


@pytest.mark.parametrize("invert", ["auto", True])
def test_copies_of_a_scan_get_paper_at_their_edges(invert):
    ink = np.pad(np.full((1, 10, 3), 200, np.uint8), [(0, 0), (5, 5), (8, 9)])
    expected, _ = ImageAugmenter(5, random_state=0).fit_resample(ink, [1])
    found, _ = ImageAugmenter(5, invert=invert, random_state=0).fit_resample(255 - ink, [1])
    assert_allclose(found, 255 - expected)


def test_max_samples_spends_the_copies_on_small_classes():
    y = np.repeat([0, 1, 2], [2, 40, 300])
    _, labels = ImageAugmenter(9, max_samples=600).fit_resample(np.zeros((342, 4)), y)
    assert_array_equal(np.bincount(labels), [20, 200, 300])


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="inconsistent"):
        ImageAugmenter().fit_resample(IMAGES, [0])
    with pytest.raises(ValueError, match="thickness"):
        ImageAugmenter(thickness=-1).fit_resample(IMAGES, LABELS)
