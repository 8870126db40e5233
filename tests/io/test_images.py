import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skstroke.io import holds_images, read_images
from skstroke.io._images import _pictures
from skstroke.io._images import _read as _read_images
from tests.io.helpers import INPUTS, write, zipped

ELL = np.zeros((12, 8), dtype=np.uint8)
ELL[2:10, 2] = ELL[9, 2:6] = 1
BITMAP = ("0" * 31 + "1\n") * 32


def picture(pixels, form="PNG", mode=None, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(buffer, form, **options)
    return buffer.getvalue()


def idx(array):
    return np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.tobytes()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def turned(form):
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture(np.rot90(255 * ELL), form, exif=exif)


CROPS = {
    "dark.png": picture(255 - 255 * ELL),
    "light.png": picture(255 * ELL),
    "grey-paper.png": picture(180 - 180 * ELL),
    "colour.jpg": picture(255 - 255 * ELL, "JPEG", "RGB", quality=100),
    "palette.png": picture(255 * ELL, mode="P"),
    "bilevel.tif": picture(255 * ELL, "TIFF", "1"),
    "packed.tif": picture(255 * ELL, "TIFF", compression="packbits"),
    "16-bit.tif": picture(65535 - 65535 * ELL.astype(np.uint16), "TIFF"),
    "black-on-clear.png": picture(np.dstack([0 * ELL, 255 * ELL])),
    "white-on-clear.png": picture(np.dstack([0 * ELL + 255, 255 * ELL])),
    "opaque.png": picture(255 - 255 * ELL, mode="RGBA"),
    "turned.png": turned("PNG"),
    "turned.tif": turned("TIFF"),
    "no-extension": picture(255 * ELL),
}


@pytest.mark.parametrize("name", CROPS)
def test_a_crop(read, name):
    images = read(name, CROPS[name], read_images)
    assert images.data.dtype == np.float32
    assert_allclose(images.data, [ELL], atol=0.02)
    assert images.target.tolist() == [None]


def test_crops_of_all_kinds_together(tmp_path):
    assert_allclose(read_images(write(tmp_path, CROPS)).data, [ELL] * len(CROPS), atol=0.02)


@pytest.mark.parametrize("shade", [lambda ink: 255 * ink, lambda ink: 255 - 255 * ink])
def test_a_tight_crop_follows_the_others(tmp_path, shade):
    bold = np.ones_like(ELL)
    bold[:4, 4:] = 0
    write(tmp_path, {f"{n}.png": picture(shade(ink)) for n, ink in enumerate([bold, *[ELL] * 4])})
    assert_array_equal(read_images(tmp_path).data, [bold, *[ELL] * 4])


def test_the_shade_can_be_given(tmp_path):
    write(tmp_path, {"a.png": CROPS["light.png"]})
    assert_array_equal(read_images(tmp_path, ink="dark").data, [1 - ELL])


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_crop(read, level):
    assert not read("a.png", picture(0 * ELL + level), read_images).data.any()


@pytest.mark.parametrize("source", ["set", "set.zip"])
def test_labels_and_padding(tmp_path, source):
    files = {"01/a.png": picture(255 * ELL), "NA/a.png": picture(255 * ELL.T), "NA/b.png": "text"}
    write(tmp_path / "set", files)
    with pytest.warns(UserWarning, match="Skipped 1 .*b.png: it is not an image"):
        images = read_images(write(tmp_path, {"set.zip": zipped(files)}) / source)
    padded = np.pad(ELL, [(0, 0), (2, 2)])
    assert_array_equal(images.data, [padded, padded.T])
    assert images.target.tolist() == ["01", "NA"]


def test_limits(tmp_path, monkeypatch):
    write(tmp_path, {"a.png": picture(ELL), "b.png": picture(ELL.T)})
    monkeypatch.setattr(_read_images, "MAX_PADDED_PIXELS", 200)
    with pytest.raises(ValueError, match="padded to 12 x 12 pass the limit"):
        read_images(tmp_path)
    monkeypatch.setattr(_pictures, "MAX_PIXELS", 50)
    with pytest.raises(ValueError, match="limit of 50 pixels"):
        read_images(tmp_path / "a.png")


def test_idx_finds_its_labels(tmp_path):
    name = "t-images-idx3-ubyte.gz"
    write(tmp_path, {name: gzip.compress(idx(255 * ELL[None]))})
    write(tmp_path, {"t-labels-idx1-ubyte": idx(np.uint8([7]))})
    for source in tmp_path, tmp_path / name:
        images = read_images(source)
        assert_array_equal(images.data, [ELL])
        assert images.target.tolist() == ["7"]


def test_optdigits(read):
    images = read(
        "a.tra", f"A header\n\n{BITMAP} 3\n{BITMAP} 4\n".replace("\n", "\r\n"), read_images
    )
    assert images.target.tolist() == ["3", "4"]
    assert images.data[:, :, 31].all()
    assert images.data.sum() == 64


SQUARE = ELL[None, 3:11]


@pytest.mark.parametrize(
    "images",
    [SQUARE, 255 - 255 * SQUARE, 2.0 * SQUARE - 1, SQUARE[..., None], SQUARE.reshape(1, 64)],
)
def test_arrays(read, images):
    found = read("a.npz", npz(images=images, labels=[3.0]), read_images)
    assert_array_equal(found.data, SQUARE)
    assert found.target.tolist() == ["3"]


def test_one_array_of_an_npz(tmp_path):
    write(tmp_path, {"a.npz": npz(X_train=SQUARE, y_train=["a"], X_test=SQUARE, y_test=["b"])})
    assert read_images(tmp_path / "a.npz").target.tolist() == ["b", "a"]
    assert read_images(tmp_path / "a.npz/X_train").target.tolist() == ["a"]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": np.array([[None]])}, "not a plain NumPy array"),
        ({"X": SQUARE * np.nan}, "not finite"),
        ({"X": np.zeros((2, 5))}, r"shape \(2, 5\)"),
        ({"X": SQUARE, "y": [1, 2]}, "1 images, but y.npy"),
    ],
)
def test_bad_arrays(tmp_path, arrays, cause):
    with pytest.raises(ValueError, match=cause):
        read_images(write(tmp_path, {"a.npz": npz(**arrays)}) / "a.npz/X")


TIFF_HEIGHT = b"\1\1\4\0\1\0\0\0"  # The tag that precedes its value.
BROKEN = {
    "a.png": (b"", "the file is empty"),
    "b.png": (picture(ELL)[:50], "cannot be read"),
    "a.tif": (picture(ELL, "TIFF").replace(TIFF_HEIGHT + b"\x0c", TIFF_HEIGHT + b"\xff"), "fewer"),
    "a-idx3-ubyte": (idx(ELL[None])[:-1], "has 95 values"),
    "a.tra": (f"{BITMAP} 3\n{BITMAP[:330]}", "ends early, at line 43"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_errors(read, name):
    content, cause = BROKEN[name]
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read(name, content, read_images)


def test_holds_images(tmp_path):
    write(tmp_path, {**CROPS, "list.csv": "file,label", "sets/a.npz": npz(X=SQUARE)})
    assert holds_images(tmp_path)
    assert holds_images([tmp_path / "sets/a.npz"])
    assert not holds_images([INPUTS, tmp_path / "dark.png"])


def test_stacks_of_different_sizes_are_centred_in_turn(tmp_path):
    small, large = np.full((3, 2, 2), 255, np.uint8), np.full((2, 4, 4), 51, np.uint8)
    write(tmp_path, {"a-idx3": idx(small), "b-idx3": idx(large)})
    expected = np.concatenate([np.pad(small, [(0, 0), (1, 1), (1, 1)]), large]) / 255
    assert_allclose(read_images(tmp_path).data, expected)
