import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import parametrize_with_checks

from skstroke.image import GradientMaps, Granulometry, ImageNormalizer, Zoning
from skstroke.io import read_images
from tests.image import naive

TRANSFORMERS = [GradientMaps, Granulometry, ImageNormalizer, Zoning]
SHAPES = [(1, 7), (6, 1), (8, 8), (11, 14)]


def random_images(shape, n_images=3):
    return np.random.default_rng(0).random((n_images, *shape))


@parametrize_with_checks([kind(image_shape=(1, -1)) for kind in TRANSFORMERS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 3, 4, 50])
def test_zoning_matches_its_twin(shape, size):
    images = random_images(shape)
    assert_allclose(Zoning(size).fit_transform(images), [naive.zoning(i, size) for i in images])


def test_zoning_of_optdigits_is_load_digits(data_dir):
    bitmaps = read_images(data_dir / "optdigits" / "optdigits-orig.windep").data
    assert_array_equal(Zoning().fit_transform(bitmaps), load_digits().data)


@pytest.mark.parametrize("shape", SHAPES)
def test_granulometry_matches_its_twin(shape):
    images = random_images(shape, 6) ** 0.2
    expected = [
        np.concatenate([naive.pattern_spectrum(image, name, 5) for name in naive.ELEMENTS])
        for image in images
    ]
    found = Granulometry(list(naive.ELEMENTS), 5, invert=False).fit_transform(images)
    assert_allclose(found, expected)


@pytest.mark.parametrize("kind", [GradientMaps, Granulometry])
def test_dark_ink_gives_the_features_of_light_ink(kind):
    light = load_digits().images[:20]
    expected = kind(invert=False).fit_transform(light)
    for images, invert in (light, "auto"), (16 - light, "auto"), (16 - light, True):
        assert_allclose(kind(invert=invert).fit_transform(images), expected, atol=1e-9)
    with pytest.raises(ValueError, match="invert"):
        kind(invert="yes").fit(light)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n_directions", "grid_size"), [(4, 1), (7, 2), (12, 5)])
def test_gradient_maps_match_their_twin(shape, n_directions, grid_size):
    images = random_images(shape, 2)
    expected = [naive.gradient_maps(image, n_directions, grid_size) for image in images]
    found = GradientMaps(n_directions, grid_size, invert=False).fit_transform(images)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("kind", TRANSFORMERS)
class TestEveryTransformer:
    def test_every_form_of_input_gives_the_same_rows(self, kind):
        images = load_digits().images[:5, :, 1:7]
        flat, expected = images.reshape(5, -1), kind().fit_transform(images)
        stacks = list(images), images.tolist(), pd.Series(list(images)), np.asfortranarray(images)
        for X in *stacks, images.astype(np.uint8), images.astype(np.float32):
            assert_allclose(kind().fit_transform(X), expected)
        for X in flat, pd.DataFrame(flat):
            assert_allclose(kind(image_shape=(8, 6)).fit_transform(X), expected)

    def test_rows_depend_on_neither_batch_nor_threads(self, kind):
        images = np.tile(load_digits().images, (3, 1, 1))
        transformer = kind(n_jobs=2).fit(images)
        together = transformer.transform(images)
        transformer.set_params(n_jobs=1)
        assert_array_equal(together[-3:], transformer.transform(images[-3:]))

    @pytest.mark.parametrize("level", [0, 255, 1e-320, 1e300])
    def test_blank_and_extreme_images_give_finite_rows(self, kind, level):
        images = np.zeros((3, 5, 5))
        images[1], images[2, 2, 2] = level, level
        assert np.isfinite(kind().fit_transform(images)).all()
        assert np.isfinite(kind().fit_transform(np.full((1, 1, 1), level))).all()

    @pytest.mark.parametrize(
        ("X", "message"),
        [
            (np.zeros((2, 15)), "not square"),
            (np.zeros((2, 4, 4, 3)), "colour"),
            (np.zeros((28, 28, 3)), "colour"),
            (np.zeros((2, 0, 4)), "0 feature"),
            (np.zeros((0, 4, 4)), "0 sample"),
            (np.full((2, 4, 4), np.nan), "NaN"),
        ],
    )
    def test_bad_images_are_refused(self, kind, X, message):
        with pytest.raises(ValueError, match=message):
            kind().fit(X)
        if X.ndim > 2 and kind is not Zoning:
            with pytest.raises(ValueError, match=message):
                kind().fit(np.zeros((1, 4, 4))).transform(X)

    def test_pandas_output_has_a_name_for_each_column(self, kind):
        transformer = kind().set_output(transform="pandas")
        frame = transformer.fit_transform(random_images((8, 8)))
        assert list(frame) == list(transformer.get_feature_names_out())


def test_zoning_refuses_images_of_another_shape():
    with pytest.raises(ValueError, match="ImageNormalizer"):
        Zoning().fit(np.zeros((1, 4, 8))).transform(np.zeros((1, 8, 4)))
    with pytest.raises(ValueError, match="ImageNormalizer"):
        Zoning().fit([np.zeros((4, 8)), np.zeros((8, 4))])


@pytest.mark.parametrize(
    "transformer",
    [
        Zoning(0),
        Zoning(image_shape=(3, 3)),
        Zoning(image_shape=(-1, -1)),
        Granulometry("disc"),
        Granulometry([]),
        GradientMaps(2),
        ImageNormalizer(0),
        ImageNormalizer(normalization="fit"),
        ImageNormalizer(invert="yes"),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(transformer):
    with pytest.raises(
        ValueError, match=r"size|image_shape|elements|n_directions|normalization|invert"
    ):
        transformer.fit(np.zeros((1, 16)))
