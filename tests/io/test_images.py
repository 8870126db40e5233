import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, TiffImagePlugin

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


def test_a_logo_does_not_make_images_ink(tmp_path):
    np.save(tmp_path / "digits.npy", np.ones((2, 8, 8)))
    (tmp_path / "logo.svg").write_text('<svg><path d="M0 0L9 9" stroke="red"/></svg>')
    assert holds_images(tmp_path)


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


def tiff(*pages):
    """Join pages of pixels and tags."""
    buffer = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(buffer) as writer:
        for pixels, tags in pages:
            Image.fromarray(pixels).save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    return buffer.getvalue()


@pytest.mark.parametrize("tags", [{254: 1}, {254: 3}, {254: 4}, {255: 2}])
def test_thumbnails_and_masks_are_not_samples(read, tags):
    page, extra = (255 * ELL, {254: 2}), (255 * ELL[::2, ::2], tags)
    for pages in (page, extra, page), (extra, page, page):
        assert_array_equal(read("a.tif", tiff(*pages), read_images).data, [ELL, ELL])
    with pytest.raises(ValueError, match="only a thumbnail"):
        read("a.tif", tiff(extra), read_images)


def test_a_mask_that_pillow_cannot_open_is_passed_over(read):
    shade = b"\6\1\3\0\1\0\0\0"  # The tag of the photometric interpretation.
    head, _, tail = tiff((255 * ELL, {}), (ELL > 0, {})).rpartition(shade + b"\1")
    assert_array_equal(read("a.tif", head + shade + b"\4" + tail, read_images).data, [ELL])


def test_a_camera_s_preview_is_not_a_sample(read):
    preview = Image.fromarray(ELL[::2, ::2])
    photo = picture(255 * ELL, "MPO", save_all=True, append_images=[preview], quality=100)
    assert_allclose(read("a.jpg", photo, read_images).data, [ELL], atol=0.02)


@pytest.mark.parametrize(
    ("name", "owner", "method", "error"),
    [
        ("a.png", Image.Image, "convert", MemoryError()),
        ("a.png", Image.Image, "convert", OSError("out of memory when reading image file")),
        ("a.npz", np.lib.format, "read_array", MemoryError()),
    ],
)
def test_lack_of_memory_is_no_fault_of_the_file(tmp_path, monkeypatch, name, owner, method, error):
    def fail(*_, **__):
        raise error

    write(tmp_path, {name: CROPS["dark.png"] if name == "a.png" else npz(X=SQUARE)})
    monkeypatch.setattr(owner, method, fail)
    with pytest.raises(MemoryError):
        read_images(tmp_path)


def test_an_array_that_overstates_its_size_is_damaged(read):
    buffer = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 8, 8)}
    np.lib.format.write_array_header_1_0(buffer, header)
    with pytest.raises(ValueError, match="too short"):
        read("a.npy", buffer.getvalue(), read_images)


def test_torchvision_s_mnist_is_read_once(tmp_path):
    files = {"t-images-idx3-ubyte": idx(255 * ELL[None]), "t-labels-idx1-ubyte": idx(np.uint8([7]))}
    files |= {f"{name}.gz": gzip.compress(content) for name, content in files.items()}
    assert read_images(write(tmp_path, files)).target.tolist() == ["7"]


@pytest.mark.parametrize("form", ["idx", "csv"])
def test_emnist_stands_upright_and_has_its_characters(tmp_path, form):
    stored = 255 * SQUARE.transpose(0, 2, 1)
    files = {
        "emnist-letters-test-images-idx3-ubyte": idx(stored),
        "emnist-letters-test-labels-idx1-ubyte": idx(np.uint8([12])),
    }
    if form == "csv":
        files = {"emnist-letters-test.csv": ",".join(map(str, [12, *stored.ravel()]))}
    assert read_images(write(tmp_path, files)).target.tolist() == ["12"]
    mapping = tmp_path / "emnist-letters-mapping.txt"
    mapping.write_bytes(b"11 75 107\r\n12 76 108\r\n")
    images = read_images(tmp_path / next(iter(files)))
    assert_array_equal(images.data, SQUARE)
    assert images.target.tolist() == ["L"]
    assert str(mapping.resolve()) in images.files
    mapping.write_text("11 75 107\n")
    with pytest.raises(ValueError, match="no line for the class 12"):
        read_images(tmp_path / next(iter(files)))


@pytest.mark.parametrize("paper", [3, 128, 235, 254])
@pytest.mark.parametrize("form", ["PNG", "JPEG"])
def test_the_grain_of_a_blank_crop_is_not_ink(read, paper, form):
    grain = np.random.default_rng(0).normal(paper, 4, (40, 40)) + np.linspace(-5, 5, 40)
    assert not read("a", picture(np.uint8(grain.clip(0, 255)), form), read_images).data.any()


def test_faint_pencil_is_ink(read):
    ink = np.pad(ELL.repeat(3, 0).repeat(3, 1), 6)
    grey = np.random.default_rng(0).normal(220, 4, ink.shape) - 20 * ink
    [found] = read("a.png", picture(np.uint8(grey)), read_images).data
    assert found[ink > 0].mean() > 8 * found[ink == 0].mean()
