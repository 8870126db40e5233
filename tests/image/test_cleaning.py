import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skstroke.image import GradientMaps, ImageNormalizer
from skstroke.io import read_images
from tests.image import naive


def path(*points):
    return [points[at : at + 2] for at in range(0, len(points), 2)]


def draw(strokes, side=40, pen=0.08):
    return np.max([naive.draw([stroke], side, pen) for stroke in strokes], axis=0)


SYMBOLS = {
    "1": [path(0.5, 0, 0.5, 1)],
    "-": [path(0, 0.5, 1, 0.5)],
    "+": [path(0.5, 0, 0.5, 1), path(0, 0.5, 1, 0.5)],
    "=": [path(0, 0.3, 1, 0.3), path(0, 0.7, 1, 0.7)],
    "uneven =": [path(0, 0.3, 1, 0.28), path(0.25, 0.7, 0.75, 0.65)],
    "wide +": [path(0.5, 0.15, 0.55, 0.85), path(0, 0.5, 1, 0.5)],
    "÷": [path(0, 0.5, 1, 0.5), path(0.5, 0.2, 0.5, 0.22), path(0.5, 0.78, 0.5, 0.8)],
    "±": [path(0.5, 0, 0.5, 0.7), path(0.1, 0.35, 0.9, 0.35), path(0.1, 1, 0.9, 1)],
    "≤": [path(0.9, 0, 0.1, 0.35, 0.9, 0.7), path(0.1, 1, 0.9, 1)],
    "0": [path(0.2, 0, 0.8, 0, 0.8, 1, 0.2, 1, 0.2, 0)],
    "4": [path(0.7, 1, 0.7, 0, 0.1, 0.7, 0.9, 0.7)],
    "7": [path(0.1, 0, 0.9, 0, 0.4, 1)],
    "crossed 7": [path(0.2, 0, 0.8, 0, 0.8, 1), path(0.6, 0.5, 1, 0.5)],
    "8": [path(0.2, 0, 0.8, 0, 0.8, 1, 0.2, 1, 0.2, 0), path(0.2, 0.5, 0.8, 0.5)],
    "E": [path(0.8, 0, 0.2, 0, 0.2, 1, 0.8, 1), path(0.2, 0.5, 0.65, 0.5)],
    "F": [path(0.8, 0, 0.2, 0, 0.2, 1), path(0.2, 0.5, 0.65, 0.5)],
    "H": [path(0.1, 0, 0.1, 1), path(0.9, 0, 0.9, 1), path(0.1, 0.5, 0.9, 0.5)],
    "L": [path(0.2, 0, 0.2, 1, 0.8, 1)],
    "M": [path(0, 1, 0, 0, 0.5, 0.6, 1, 0, 1, 1)],
    "N": [path(0.1, 1, 0.1, 0, 0.9, 1, 0.9, 0)],
    "T": [path(0, 0, 1, 0), path(0.5, 0, 0.5, 1)],
    "slanted T": [path(0, 0, 1, 0), path(0.55, 0, 0.3, 1)],
    "U": [path(0.2, 0, 0.2, 1, 0.8, 1, 0.8, 0)],
    "Z": [path(0.1, 0, 0.9, 0, 0.1, 1, 0.9, 1)],
    "π": [path(0, 0.1, 1, 0.1), path(0.25, 0.1, 0.25, 0.9), path(0.75, 0.1, 0.75, 0.9)],
}
TWO = np.pad(draw([path(0.2, 0.2, 0.5, 0, 0.8, 0.3, 0.2, 1, 0.8, 0.9)], 32), 8)


def form(*parts, shade=1.0):
    lines = np.zeros_like(TWO)
    for part in parts:
        lines[part] = shade
    return lines


def box(inset, thickness, shade=1.0):
    near, far = inset + thickness, 64 - inset
    lines = form(np.s_[inset:far, inset:far], shade=shade)
    lines[near : far - thickness, near : far - thickness] = 0
    return lines


FORMS = {
    "box": box(4, 2),
    "hairline at the edge": box(0, 1),
    "thick box": box(3, 5),
    "grey box": box(5, 2, 0.4),
    "turned box": ndimage.rotate(box(6, 2), 3, reshape=False, order=1),
    "blurred box": ndimage.gaussian_filter(box(5, 2), 0.8),
    "shifted box": np.pad(box(2, 2), 9)[:64, :64],
    "three sides": box(4, 2) * (np.arange(64) > 6)[:, None],
    "table": form(np.s_[5:7], np.s_[57:59], np.s_[:, 6:8], np.s_[:, 55:57]),
    "comb": form(np.s_[54:56], np.s_[40:56, 6:8], np.s_[40:56, 56:58]),
    "line below": form(np.s_[53:55]),
    "line through": form(np.s_[38:39]),
    "margin": form(np.s_[:, :9]),
    "margins": form(np.s_[:5], np.s_[:, 54:]),
    "wedge": naive.band(TWO.shape, 0, 64, -20, 24, 0.06) * 1.0,
    "margin and grey box": np.maximum(form(np.s_[:3]), box(8, 2, 0.5)),
}


def normalized(*images, **parameters):
    # As a model of light ink meets scans.
    return ImageNormalizer(**parameters).fit([TWO]).transform(images)


def scan(ink, grain=0):
    return (235 - 225 * ink + np.random.default_rng(0).normal(0, grain, ink.shape)).round()


def difference(first, second):
    return np.linalg.norm(first - second) / np.linalg.norm(first)


def tight(image):
    return image[ndimage.find_objects(np.uint8(image > 0.3))[0]]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(("shade", "grain"), [(1, 0), (0.7, 4), (0.25, 2)])
def test_a_form_is_erased(name, shade, grain):
    bare, ruled = scan(shade * TWO, grain), scan(np.maximum(shade * TWO, FORMS[name]), grain)
    assert difference(*normalized(bare, ruled)) < 0.2
    assert difference(*normalized(bare, ruled, clean=False)) > 0.25


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("grain", [0, 4])
def test_an_empty_form_is_blank(name, grain):
    assert not normalized(scan(FORMS[name], grain)).any()


@pytest.mark.parametrize("name", SYMBOLS)
def test_a_symbol_of_straight_strokes_is_left_alone(name):
    for side, pen in (20, 0.12), (40, 0.08), (100, 0.07):
        image = draw(SYMBOLS[name], side, pen)
        crops = image, image > 0.5, np.pad(tight(image), 1), tight(image)
        assert_allclose(normalized(*crops), normalized(*crops, clean=False), atol=1e-9)
    hairline = draw(SYMBOLS[name], 150, 0.015)
    assert_allclose(normalized(hairline), normalized(hairline, clean=False), atol=1e-9)


@pytest.mark.parametrize("name", SYMBOLS)
def test_it_is_left_alone_inside_a_box_too(name):
    symbol = np.pad(draw(SYMBOLS[name], 32), 8)
    assert difference(*normalized(scan(symbol), scan(np.maximum(symbol, box(4, 2))))) < 0.1


def test_a_stroke_from_wall_to_wall_of_a_box_is_kept():
    seven = tight(draw([path(0, 0.08, 1, 0, 0.4, 1)], 40))
    assert (
        difference(*normalized(np.pad(seven, 4), np.pad(framed(seven, [(6, 3), (0, 0)], 2), 3)))
        < 0.3
    )


def test_a_stroke_that_crosses_the_box_is_mended():
    low = np.roll(TWO, 12, axis=0)
    lines = np.roll(box(10, 2), -4, axis=0)
    assert difference(*normalized(low, np.maximum(low, lines))) < 0.2


def test_a_neighbour_beyond_the_wall_of_a_cell_is_erased():
    cells = np.pad(np.maximum(TWO, FORMS["table"]), [(0, 0), (0, 12)], mode="edge")
    cells[:, -12:] = np.maximum(cells[:, -12:], TWO[:, 20:32])
    assert difference(*normalized(TWO, cells)) < 0.05


def test_small_digits_are_left_alone():
    digits = load_digits().images
    for images in digits, digits[:300].repeat(5, axis=1).repeat(5, axis=2):
        assert_array_equal(normalized(*images), normalized(*images, clean=False))


def jpeg(grey):
    buffer = io.BytesIO()
    Image.fromarray(np.uint8(grey)).save(buffer, "JPEG", quality=50)
    return np.asarray(Image.open(buffer))


def dusty(grey):
    grey[5:7, 9:11] = grey[30, 30] = grey[20:23, 41:43] = 30
    return grey


BOWL = 50 * np.add.outer(np.linspace(-1.2, 0.8, 40) ** 2, np.linspace(-1, 1, 50) ** 2)
BLANKS = {
    "grain": lambda grain: 220 + 8 * grain,
    "grain cut off at white": lambda grain: np.minimum(254 + 5 * grain, 255),
    "uniform noise": lambda grain: grain % 0.01,
    "fibres": lambda grain: 220 + 20 * ndimage.gaussian_filter(grain, 1.5),
    "gradient": lambda grain: np.round(0 * grain + np.linspace(180, 240, 50)),
    "shadow": lambda grain: 240 - 40 * np.linspace(-1, 1, 50) ** 2 + grain,
    "vignette": lambda grain: 240 - BOWL + grain,
    "vignette on dark paper": lambda grain: 20 + BOWL + 3 * grain,
    "JPEG": lambda grain: jpeg(230 + 5 * grain),
    "salt and pepper": lambda grain: 128 + 127 * np.sign(grain) * (abs(grain) > 1.2),
    "black and white noise": lambda grain: 255.0 * (grain > -0.5),
    "strong grain cut off at white": lambda grain: np.minimum(255 + 60 * grain, 255),
    "dust": lambda grain: dusty(230 + 3 * grain),
}


@pytest.mark.parametrize("name", BLANKS)
def test_bare_paper_is_blank(name):
    crops = [BLANKS[name](grain) for grain in np.random.default_rng(0).normal(size=(10, 40, 50))]
    assert not normalized(*crops).any()
    assert normalized(*crops, clean=False).any(axis=1).all()


@pytest.mark.parametrize("places", [[0.5], [0.3, 0.7], [0.2, 0.5, 0.8]])
@pytest.mark.parametrize("around", [0 * TWO, FORMS["box"]])
def test_bold_dots_are_ink(places, around):
    y, x = np.indices(TWO.shape)
    dots = np.any([np.hypot(y - 40, x - 12 - 40 * place) < 3 for place in places], axis=0)
    expected = normalized(scan(dots), clean=False)[0]
    assert difference(expected, normalized(scan(np.maximum(dots, around), 2))[0]) < 0.1


SMALL_TWO = draw([path(0.2, 0.2, 0.5, 0, 0.8, 0.3, 0.2, 1, 0.8, 0.9)], 16, 0.14)


def framed(ink, gap, thickness, outside=0, shade=1):
    return np.pad(np.pad(np.pad(ink, gap), thickness, constant_values=shade), outside)


CLOSE_FORMS = {
    "thick box that touches": framed(tight(SMALL_TWO), [(0, 2), (3, 3)], 4),
    "box with paper outside": framed(SMALL_TWO, 0, 3, 2),
    "blurred thick box": ndimage.gaussian_filter(framed(SMALL_TWO, 3, 4, 1), 0.7),
    "thick grey box": framed(SMALL_TWO, 3, 3, 2, 0.43),
    "thick box in a wide field": framed(tight(SMALL_TWO), [(0, 2), (3, 3)], 4, 18),
    "wide margins": framed(SMALL_TWO, 2, 14),
    "margin of half the crop": framed(SMALL_TWO, 2, [(0, 0), (28, 0)]),
    "margin as thin as the pen": framed(SMALL_TWO, 2, [(0, 0), (0, 2)]),
}


@pytest.mark.parametrize("name", CLOSE_FORMS)
def test_a_heavy_form_around_a_small_digit_is_erased_in_either_shade(name):
    ink = CLOSE_FORMS[name]
    expected, *rows = normalized(SMALL_TWO, ink, scan(ink))
    assert max(difference(expected, row) for row in rows) < 0.4
    assert difference(expected, normalized(ink, clean=False)[0]) > 0.6


def test_a_file_is_cleaned_alike_whatever_it_is_read_with(tmp_path):
    inks = [*CLOSE_FORMS.values(), *FORMS.values(), np.pad(TWO, 20)]
    for at, ink in enumerate(inks):
        Image.fromarray(np.uint8(scan(ink))).save(tmp_path / f"{at:02}.png")
    alone = normalized(*(read_images(file).data[0] for file in sorted(tmp_path.iterdir())))
    assert_allclose(normalized(*read_images(tmp_path).data), alone, atol=0.1)


def test_bold_grain_and_shading_are_read_from_files_as_blank(tmp_path):
    ramp = np.linspace(20, 250, 40) + np.zeros((30, 1))
    for at, grey in enumerate([ramp, *np.random.default_rng(0).normal(128, 40, (5, 30, 40))]):
        Image.fromarray(np.uint8(grey.clip(0, 255))).save(tmp_path / f"{at}.png")
    assert not read_images(tmp_path).data.any()


def test_other_negative_zeros_are_not_taken_for_padding():
    assert_allclose(normalized(-TWO), normalized(0 - TWO))


@pytest.mark.parametrize("around", [0 * TWO, FORMS["box"], FORMS["margin"]])
def test_faint_pencil_survives(around):
    pencil = scan(np.maximum(0.12 * TWO, around), 3)
    assert difference(*normalized(TWO, pencil)) < 0.3


def test_a_crop_four_pixels_wide_is_not_taken_for_colour():
    assert ImageNormalizer().fit_transform([np.eye(20, 4), TWO]).any(axis=1).all()


@given(arrays(bool, (6, 6)), st.integers(2, 7), st.integers(2, 7), st.integers(0, 3))
def test_any_pattern_of_bars_comes_out_between_0_and_1(cells, height, width, margin):
    found = normalized(np.pad(cells.repeat(height, 0).repeat(width, 1), margin))
    assert 0 <= found.min() <= found.max() <= 1


def test_crops_on_forms_are_read_from_files(tmp_path):
    for at, lines in enumerate(FORMS.values()):
        for name, ink in ("two", np.maximum(0.6 * TWO, lines)), ("none", lines):
            (tmp_path / name).mkdir(exist_ok=True)
            grey = np.uint8(scan(ink, 4).clip(0, 255))
            Image.fromarray(grey).save(tmp_path / name / f"{at}.png")
    images = read_images(tmp_path)
    expected, *rows = normalized(TWO, *images.data)
    for row, label in zip(rows, images.target, strict=True):
        assert difference(expected, row) < 0.25 if label == "two" else not row.any()


def test_mnist_in_boxes(data_dir):
    digits = read_images(data_dir / "mnist")
    X, y = digits.data[:2000], digits.target[:2000]
    model = make_pipeline(ImageNormalizer(), GradientMaps(), KNeighborsClassifier(3))
    model.fit(X[300:], y[300:])
    rng, boxed = np.random.default_rng(0), []
    for digit in X[:300]:
        inside = np.pad(digit, rng.integers(0, 6, (2, 2)))
        frame = np.pad(inside, rng.integers(1, 4), constant_values=1)
        boxed.append(scan(np.pad(frame, rng.integers(0, 4, (2, 2)))))
    assert model.score(boxed, y[:300]) >= model.score(X[:300], y[:300]) - 0.01
