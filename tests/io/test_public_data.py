import numpy as np
import pytest
from sklearn.datasets import load_digits

from skstroke.datasets import merge_lookalikes
from skstroke.io import holds_images, read_images, read_ink


def test_crohme(data_dir):
    with pytest.warns(UserWarning, match="Skipped 2"):
        symbols = read_ink(data_dir / "crohme-train.zip")
    assert (len(symbols.data), len(set(symbols.target))) == (85_782, 101)
    assert symbols.meta["writer"].isna().sum() == 14_774
    assert [name[-10:-6] for name in symbols.skipped["source"]] == ["0104", "3088"]
    assert len(set(merge_lookalikes(symbols).target)) == 87


@pytest.mark.parametrize(
    ("name", "n_samples", "n_classes"),
    [
        ("crohme-2014-test.zip", 10_019, 101),
        ("pendigits", 10_992, 10),
        ("unipen-1a.zip", 2_623, 10),
        ("dollar1.zip", 5_280, 16),
        ("mmg.zip", 4_798, 16),
        ("quickdraw.zip", 995, 20),
        ("formats", 11, 2),
        ("mnist", 10_000, 10),
        ("optdigits", 5_620, 10),
        ("usps.npz/X_train", 7_291, 10),
    ],
)
def test_counts(data_dir, name, n_samples, n_classes):
    found = (read_images if holds_images(data_dir / name) else read_ink)(data_dir / name)
    assert (len(found.data), len(set(found.target))) == (n_samples, n_classes)


@pytest.mark.parametrize("name", ["pendigits/pendigits-orig.tes", "unipen-1a.zip"])
def test_a_unipen_two_is_written_downward(data_dir, name):
    digits = read_ink(data_dir / name)
    twos = digits.data[digits.target == "2"]
    assert np.mean([two[0][0, 1] < two[-1][-1, 1] for two in twos]) > 0.95


def test_uji_is_upright_with_y_downward(data_dir):
    symbols = read_ink(data_dir / "uji.zip", y_axis="down")
    twos = symbols.data[symbols.target == "2"]
    assert np.mean([two[0][0, 1] < two[-1][-1, 1] for two in twos]) > 0.95


def test_office_ink_has_the_shape_that_office_measured(data_dir):
    word = read_ink(data_dir / "formats/inkmljs.xml").data[0]
    # The sides of the word's rotatedBoundingBox in that file.
    assert np.ptp(np.concatenate(word), axis=0) == pytest.approx([3611, 1803], rel=0.01)


def test_optdigits_are_scikit_learns_digits(data_dir):
    bitmaps = read_images(data_dir / "optdigits/optdigits-orig.windep").data
    counts = bitmaps.reshape(-1, 8, 4, 8, 4).sum(axis=(2, 4))
    np.testing.assert_array_equal(counts, load_digits().images)
