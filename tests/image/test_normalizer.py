import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from skstroke.image import ImageNormalizer
from skstroke.image._warping import thicken
from tests.image import naive

Z = [[(0.2, 0), (0.8, 0), (0.2, 1), (0.8, 1)]]
CLEAN = naive.draw(Z, 40, 0.12)


def normalized(image, **parameters):
    normalizer = ImageNormalizer(**parameters)
    return normalizer.fit_transform([image]).reshape(normalizer.size, -1)


def difference(first, second):
    return np.linalg.norm(first - second) / np.linalg.norm(first)


def moments(image):
    points = np.indices(image.shape).reshape(2, -1)
    weights = image.ravel()
    return np.average(points, 1, weights), np.cov(points, aweights=weights, bias=True)


def test_box_normalization_averages_the_area_under_each_pixel():
    bitmap = np.random.default_rng(0).random((12, 18)) < 0.9
    plain = {"margin": 0, "deslant": False, "pen_width": 0, "invert": False}
    found = normalized(np.pad(bitmap, 3), size=6, normalization="box", stretch=1, **plain)
    assert_allclose(found, bitmap.reshape(6, 2, 6, 3).mean(axis=(1, 3)), atol=1e-6)


def test_moment_normalization_centres_deslants_and_sizes_the_ink():
    image = normalized(naive.draw(Z, 60, 0.12, slant=-0.3), size=64, margin=0.2, stretch=1)
    mean, covariance = moments(image)
    assert_allclose(mean, 31.5, atol=0.05)
    assert_allclose(covariance / (64 * 0.6 / 4) ** 2, np.eye(2), atol=0.02)


def test_stretch_sets_the_aspect_ratio():
    bar = np.pad(np.ones((80, 20)), 5)
    for stretch, width in (0, 8), (0.5, 16), (1, 32):
        image = normalized(bar, normalization="box", margin=0, stretch=stretch)
        assert image[16].sum() == pytest.approx(width, abs=0.5)


@pytest.mark.parametrize("normalization", ["moment", "box"])
def test_margins_units_and_polarity_do_not_matter(normalization):
    expected = normalized(CLEAN, normalization=normalization)
    for image in np.pad(CLEAN, ((0, 90), (35, 2))), 255 * CLEAN, 2 * CLEAN - 1, 230 - 99 * CLEAN:
        assert_allclose(normalized(image, normalization=normalization), expected, atol=1e-6)


def test_size_and_slant_hardly_matter():
    for image in naive.draw(Z, 200, 0.12), naive.draw(Z, 40, 0.12, slant=0.25):
        assert difference(normalized(CLEAN), normalized(image)) < 0.15


@pytest.mark.parametrize("normalization", ["moment", "box"])
@pytest.mark.parametrize("pen", [0.03, 0.2])
def test_a_dusty_grey_scan_looks_like_the_clean_image(pen, normalization):
    clean = naive.draw(Z, 40, pen)
    scan = naive.scan(clean, np.random.default_rng(0))
    assert (
        difference(
            normalized(clean, normalization=normalization),
            normalized(scan, normalization=normalization),
        )
        < 0.15
    )


def test_uneven_light_is_taken_out():
    y, x = np.indices(np.pad(CLEAN, 30).shape)
    shaded = 200 - 50 * np.pad(CLEAN, 30) + 0.2 * x - 0.1 * y
    assert difference(normalized(CLEAN), normalized(shaded)) < 0.1


def test_black_dust_does_not_hide_pencil():
    sheet = np.zeros((360, 360))
    sheet[tuple(np.random.default_rng(0).integers(0, len(sheet), (2, 25)))] = 1
    sheet[130:230, 130:230] = np.pad(0.3 * CLEAN, 20)
    assert difference(normalized(CLEAN), normalized(sheet)) < 0.2


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(-1e9, 1e9))
)
def test_any_image_comes_out_between_0_and_1(image):
    for settings in {}, {"normalization": "box", "noise": 0}, {"noise": 0.9}:
        found = normalized(image, size=8, **settings)
        assert 0 <= found.min() <= found.max() <= 1


def test_padding_does_not_turn_grey_paper_into_ink():
    padded = np.pad(0.3 + 0.7 * CLEAN, 40)
    assert difference(normalized(CLEAN), normalized(padded)) < 0.05


def test_the_dot_of_an_i_is_not_dust():
    letter = naive.draw([[(0.5, 0.35), (0.5, 1)], [(0.5, 0.05), (0.5, 0.06)]], 60, 0.08)
    column = normalized(letter, normalization="box")[:, 16] > 0.5
    assert np.count_nonzero(np.diff(column)) == 4


def test_a_hairline_comes_out_at_full_strength():
    image = normalized(naive.draw(Z, 400, 0.004))
    assert image.max() == 1
    assert difference(normalized(naive.draw(Z, 100, 0.07)), image) < 0.3


def test_thickening_matches_its_twin():
    image = 0.3 * naive.draw(Z, 12, 0.05)
    outline = np.hypot(image[1:, 1:] - image[:-1, :-1], image[1:, :-1] - image[:-1, 1:]).sum()
    width = 2 * np.sqrt(2) * image.sum() / outline
    blurred = naive.blur(image, np.sqrt(1 + 3**2 - width**2))
    expected = np.minimum(0.8 * blurred / np.average(blurred, weights=blurred), 1)
    thicken(image[None], 3.0)
    assert_allclose(image, expected, atol=2e-3)


@pytest.mark.parametrize("dark", [False, True])
def test_a_doubtful_crop_is_taken_to_be_like_the_training_images(dark):
    bar = np.ones((12, 4))
    bar[0, 0] = bar[-1, -1] = 0
    training, crop = (1 - CLEAN, 1 - bar) if dark else (CLEAN, bar)
    normalizer = ImageNormalizer().fit([training])
    assert normalizer.invert_ == dark
    expected = ImageNormalizer(invert=False).fit_transform([bar, CLEAN, CLEAN])
    assert_allclose(normalizer.transform([crop, CLEAN, 1 - CLEAN]), expected, atol=1e-9)


def test_crops_may_differ_in_size():
    crops = [CLEAN, CLEAN[5:-3], np.zeros((3, 9)), naive.draw(Z, 17, 0.2)]
    expected = [normalized(crop).ravel() for crop in crops]
    assert_array_equal(ImageNormalizer().fit_transform(crops), expected)
    assert not expected[2].any()
    for bad in np.zeros((4, 4, 3)), np.zeros((0, 4)):
        with pytest.raises(ValueError, match="Image 1 has shape"):
            ImageNormalizer().fit([CLEAN, bad])


def test_binarize_cuts_at_half():
    assert_array_equal(normalized(CLEAN, binarize=True), normalized(CLEAN) > 0.5)


@pytest.mark.parametrize("dtype", ["float32", np.float32])
def test_the_output_may_be_float32(dtype):
    assert_array_equal(normalized(CLEAN, dtype=dtype), np.float32(normalized(CLEAN)), strict=True)
    with pytest.raises(ValueError, match="dtype must be one of"):
        normalized(CLEAN, dtype=int)
