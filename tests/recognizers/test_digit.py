import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import FeatureUnion
from sklearn.utils.estimator_checks import parametrize_with_checks

import skstroke
from skstroke import DigitClassifier
from skstroke._recognizers import _shell
from skstroke.image import GradientMaps, ImageAugmenter, ImageNormalizer, Zoning
from skstroke.io import read_images
from tests.image import naive

DIGITS = load_digits()
X, Y = DIGITS.images[:200], DIGITS.target[:200]
QUERIES, TRUTH = DIGITS.images[1000:1300], DIGITS.target[1000:1300]


@pytest.fixture(scope="module")
def model():
    return DigitClassifier().fit(X, Y)


# The checks' images of three pixels normalise alike. Without copies, classes would tie exactly.
@parametrize_with_checks(
    [
        DigitClassifier(
            preprocessor=ImageNormalizer(8), augmenter=ImageAugmenter(1), image_shape=(1, -1)
        )
    ],
    expected_failed_checks=lambda _: {
        "check_classifiers_train": "the normaliser removes all that tells two-pixel images apart",
        "check_sample_weight_equivalence_on_dense_data": "repeated rows change the projection",
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_virtual_samples_help_a_small_training_set():
    default, plain = (
        DigitClassifier(augmenter=augmenter)
        .fit(X[:100], Y[:100])
        .score(DIGITS.images[1000:], DIGITS.target[1000:])
        for augmenter in (None, ImageAugmenter(0))
    )
    assert default > plain > 0.9


def test_probabilities_and_top_k_agree_with_predict(model):
    probabilities = model.predict_proba(QUERIES)
    labels, best = model.predict_top_k(QUERIES, 3)
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)
    assert_array_equal(labels[:, 0], model.predict(QUERIES))
    assert_allclose(best[:, 0], probabilities.max(axis=1))
    assert best[:, 0].mean() == pytest.approx(model.score(QUERIES, TRUTH), abs=0.06)


def test_margins_units_polarity_and_batch_do_not_matter(model):
    expected = model.decision_function(QUERIES[:20])
    padded = [np.pad(image, (1 + at, 3)) for at, image in enumerate(QUERIES[:20])]
    for queries in QUERIES[:20].reshape(20, 64) / 16, padded, [255 - image for image in padded]:
        assert_allclose(model.decision_function(queries), expected, atol=1e-4)
    assert_allclose(model.decision_function(QUERIES[7:8]), expected[7:8], atol=1e-4)


def test_it_reads_scans_of_any_size_and_pen():
    shapes = {
        "L": [[(0.2, 0), (0.2, 1), (0.8, 1)]],
        "V": [[(0.1, 0), (0.5, 1), (0.9, 0)]],
        "7": [[(0.2, 0), (0.8, 0), (0.4, 1)]],
        "Z": [[(0.2, 0), (0.8, 0), (0.2, 1), (0.8, 1)]],
        "N": [[(0.2, 1), (0.2, 0), (0.8, 1), (0.8, 0)]],
    }
    model = DigitClassifier().fit([naive.draw(s, 20, 0.12) for s in shapes.values()], list(shapes))
    rng = np.random.default_rng(0)
    for side, pen in (25, 0.05), (40, 0.25), (150, 0.01):
        scans = [naive.scan(naive.draw(s, side, pen, 0.15), rng) for s in shapes.values()]
        assert list(model.predict(scans)) == list(shapes)


def test_a_blank_crop_is_always_rejected(model):
    crops = [QUERIES[1], np.full((30, 20), 255), QUERIES[2]]
    assert model.predict(crops).tolist() == [TRUTH[1], -1, TRUTH[2]]
    assert model.score_samples(crops)[1] == 0
    assert_allclose(model.predict_proba(crops)[1], 0.1)
    assert_allclose(model.predict_top_k(crops[1:2], 3)[1], 0.1)


@pytest.mark.parametrize("max_stored_samples", [0, 1000])
def test_blank_crops_can_be_a_class_but_not_by_accident(max_stored_samples):
    blank = np.zeros((2, 8, 8))
    model = DigitClassifier(augmenter=ImageAugmenter(1), max_stored_samples=max_stored_samples)
    model.fit(np.concatenate([X[:50], blank]), [*Y[:50], 7, 7])
    assert model.predict(blank[:1]) == [-1]
    assert model.partial_fit(blank, [10, 10]).score_samples(blank[:1]) > 0


def test_long_input_is_read_in_blocks(model, monkeypatch):
    crops = [*QUERIES[:40], np.zeros((8, 8)), *QUERIES[40:50]]
    expected = model.predict_proba(crops)
    monkeypatch.setattr(_shell, "_CHUNK_SIZE", 1)
    for form in crops, np.array(crops), pd.DataFrame(np.reshape(crops, (51, 64))):
        assert_allclose(model.predict_proba(form), expected, atol=1e-4)


def test_an_error_counts_images_from_the_first_block(model, monkeypatch):
    monkeypatch.setattr(_shell, "_CHUNK_SIZE", 1)
    with pytest.raises(ValueError, match="Image 40 has shape"):
        model.predict([*QUERIES[:40], np.zeros((8, 8, 3)), *QUERIES[40:50]])


@pytest.mark.parametrize("labels", [(-1, 1), (False, True)])
def test_a_blank_crop_is_an_error_of_any_two_classes(labels):
    y = np.where(Y[:40] < 5, *labels)
    model = DigitClassifier(augmenter=ImageAugmenter(0)).fit(X[:40], y)
    assert model.score([X[0], X[5], X[0], 0 * X[0]], y[[0, 5, 0, 0]]) == 0.75


def test_bagging_keeps_its_columns_when_one_class_has_all_the_weight():
    rows, y = X[:12].reshape(12, -1), np.arange(12) == 7
    base = DigitClassifier(augmenter=ImageAugmenter(0))
    bag = BaggingClassifier(base, 4, max_samples=3, random_state=0).fit(rows, y)
    lacking = [model for model in bag.estimators_ if not model.class_count_[1]]
    assert lacking[0].predict_proba(rows).tolist() == [[1, 0]] * 12
    assert not lacking[0].predict(rows).any()
    assert_allclose(bag.predict_proba(rows).sum(axis=1), 1)


def test_two_classes_reject_what_is_neither():
    known = np.isin(DIGITS.target[:1000], [0, 1])
    model = DigitClassifier(reject_below=0.5)
    model.fit(DIGITS.images[:1000][known], DIGITS.target[:1000][known])
    rejected = model.predict(QUERIES) == -1
    assert rejected[TRUTH < 2].mean() < 0.1
    assert rejected[TRUTH > 1].mean() > 0.5


def test_partial_fit_adds_a_class_from_crops_of_another_size():
    model = DigitClassifier(augmenter=ImageAugmenter(1)).fit(X[Y > 0], Y[Y > 0])
    model.partial_fit(np.pad(X[Y == 0], ((0, 0), (4, 9), (2, 2))), Y[Y == 0])
    assert not model.predict(QUERIES[TRUTH == 0]).any()


def test_every_step_can_be_replaced():
    features = FeatureUnion([("maps", GradientMaps(8, 3)), ("zones", Zoning())])
    steps = {"preprocessor": ImageNormalizer(16), "augmenter": ImageAugmenter(rotation=0)}
    model = DigitClassifier(features=features, **steps).fit(X, Y)
    assert model.projection_.mean_.shape == (8 * 9 + 16,)
    assert model.score(QUERIES, TRUTH) > 0.85
    for name in "preprocessor", "augmenter":
        with pytest.raises(ValueError, match=name):
            DigitClassifier(**{name: "other"}).fit(X, Y)


def test_it_survives_saving(model, tmp_path):
    skstroke.save(model, tmp_path / "digits")
    loaded = skstroke.load(tmp_path / "digits")
    assert_array_equal(loaded.predict_proba(QUERIES), model.predict_proba(QUERIES))


def test_optdigits(data_dir):
    names = (data_dir / "optdigits" / f"optdigits-orig.{part}" for part in ("cv", "wdep"))
    train, test = map(read_images, names)
    model = DigitClassifier(augmenter=ImageAugmenter(1)).fit(train.data, train.target)
    assert model.score(test.data, test.target) > 0.99


def test_a_failed_refit_leaves_no_mixture_of_two_models():
    model = DigitClassifier().fit(X[:10], Y[:10])
    with pytest.raises(ValueError, match="Two classes"):
        model.fit(16 - X[:10], [0] * 10)
    with pytest.raises(NotFittedError):
        model.predict(X[:1])


def test_a_missing_label_does_not_become_a_class():
    with pytest.raises(ValueError, match="Sample 2 has no label"):
        DigitClassifier().fit(X[:3], ["a", "b", np.nan])


def test_parameters_of_a_default_part_need_that_part():
    with pytest.raises(ValueError, match="default_parts"):
        DigitClassifier().set_params(classifier__C=1)
    part = DigitClassifier().default_parts()["classifier"]
    assert DigitClassifier().set_params(classifier=part, classifier__C=7).classifier.C == 7


def test_normalised_ink_that_fills_the_frame_is_not_taken_for_paper():
    tight = ImageNormalizer(normalization="box", margin=0)
    rings = np.pad(np.ones((4, 12, 12)), ((0, 0), (6, 6), (6, 6)))
    rings[:2, 9:15, 9:15] = rings[2:, 10:14, 9:15] = 0
    assert GradientMaps().fit(tight.fit_transform(rings)).invert_
    model = DigitClassifier(preprocessor=tight, augmenter=ImageAugmenter(0)).fit(
        rings, [0, 0, 1, 1]
    )
    assert [part.invert_ for part in model.features_.values()] == [False]
