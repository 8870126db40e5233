import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from skstroke.io import holds_images, read_images
from tests.io.helpers import write, zipped
from tests.io.test_images import ELL, picture

DIGITS = load_digits()
IMAGES, LABELS = DIGITS.images[:12] / 16, DIGITS.target[:12]
PIXELS = pd.DataFrame(DIGITS.data[:12].astype(int))
NAMED = PIXELS.add_prefix("pixel")


def first(frame, **columns):
    return pd.concat([pd.DataFrame(columns), frame], axis=1)


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


KAGGLE = text(first(NAMED, label=LABELS))
BARE = text(first(PIXELS, label=LABELS), header=False)
LABELLED = {
    "Kaggle": KAGGLE,
    "no header": BARE,
    "label last": text(PIXELS.assign(label=LABELS), header=False),
    "label last, named y": text(NAMED.assign(y=LABELS)),
    "sorted as text": text(first(NAMED, label=LABELS).sort_index(axis=1)),
    "counted pixels": text(first(PIXELS, label=LABELS)),
    "counted columns": text(pd.DataFrame(np.c_[LABELS, PIXELS])),
    "index": text(first(NAMED, label=LABELS), index=True),
    "id": text(first(NAMED, ImageId=range(12), digit=LABELS)),
    "floats": text(first(PIXELS, label=LABELS) * 1.0, header=False, float_format="%.18e"),
    "dark ink": text(first(16 - NAMED, label=LABELS)),
    "decimal commas": text(first(NAMED / 16, label=LABELS), sep=";", decimal=","),
    "tabs": BARE.replace(",", "\t"),
    "spaces": BARE.replace(",", " "),
    "Windows": "\ufeff" + KAGGLE.replace("\n", "\r\n"),
    "title and blank rows": f"Digits{',' * 64}\n\n{KAGGLE}{',' * 64}\n\n",
    "trailing commas": BARE.replace("\n", ",\n"),
    "quoted": text(first(NAMED, label=LABELS), quoting=1),
}


@pytest.mark.parametrize("form", LABELLED)
def test_rows_of_pixels(tmp_path, form):
    path = write(tmp_path, {"a.csv": LABELLED[form]}) / "a.csv"
    images = read_images(path)
    assert holds_images(path)
    assert images.data.dtype == np.float32
    assert_allclose(images.data, IMAGES)
    assert images.target.tolist() == list(map(str, LABELS))


@pytest.mark.parametrize("content", [text(NAMED), text(PIXELS), text(PIXELS, header=False)])
def test_rows_of_pixels_without_labels(read, content):
    images = read("a.csv.gz", gzip.compress(content.encode()), read_images)
    assert_allclose(images.data, IMAGES)
    assert images.target.tolist() == [None] * 12


@pytest.mark.parametrize("header", [True, False])
def test_labels_stay_text(read, header):
    labels = ["NA", "01", "é", ","] * 3
    images = read("a.csv", text(first(NAMED, label=labels), header=header), read_images)
    assert images.target.tolist() == labels


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (KAGGLE[:-20], "missing on line 13"),
        (BARE.replace("\n1,0,0,", "\n1,0,x,", 1), "column 3 is 'x', not a number, on line 2"),
        (BARE.replace("\n2,", ",7\n2,"), "line 2 .* more cells"),
        (text(first(PIXELS, a=LABELS, b=LABELS), header=False), "66 columns"),
        (text(first(NAMED, a=LABELS, b=LABELS)), "'a' and 'b' could each be the label"),
        (BARE.splitlines()[0], "first or its last column"),
        (KAGGLE.splitlines()[0], "no rows"),
        (text(first(NAMED.iloc[:, 1:], label=LABELS)), "numbers 63 pixels"),
        ("file,label\na.png,1", "together with their folder"),
    ],
    ids=range(9),
)
def test_bad_rows_of_pixels(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read("a.csv", content, read_images)


FILES = {"images/1.png": picture(255 * ELL), "images/2.png": picture(255 * ELL[::-1])}
LISTS = [
    "file,label\nimages/2.png,1\nimages/1.png,NA\n",
    "2.png,1\n1.png,NA",
    "1,2.png\nNA,1.png",
    "id,label\n2,1\n1,NA",
    "2,1\n1,NA",
    ",scan,answer\n1,2.png,1\n2,1.png,NA",
    "no,image,class,note\n1,2.png,1,\n2,1.png,NA,faint",
    "\ufeffMy digits;\r\n;\r\nFile name;Label\r\nimages\\2.PNG;1\r\n.\\images\\1.png; NA \r\n;\r\n",
    "path\tlabel\nC:\\scans\\images\\2.png\t1\n/home/me/1.png\tNA",
]


@pytest.mark.parametrize("content", LISTS)
@pytest.mark.parametrize("source", ["set", "set.zip"])
def test_a_list_of_labels(tmp_path, content, source):
    files = FILES | {"labels.csv": content}
    write(write(tmp_path, {"set.zip": zipped(files)}) / "set", files)
    images = read_images(tmp_path / source)
    assert_array_equal(images.data, [ELL, ELL[::-1]])
    assert images.target.tolist() == ["NA", "1"]


def test_a_list_gives_writers_and_counts_as_read(tmp_path):
    write(tmp_path, FILES | {"key.csv": "file,label,writer\n1.png,a,Ann\n2.png,b,Bo"})
    assert read_images(tmp_path).target.tolist() == ["images"] * 2
    images = read_images([tmp_path / "images", tmp_path / "key.csv"], pattern="*2.png")
    assert (images.target.tolist(), images.meta["writer"].tolist()) == (["b"], ["Bo"])
    assert str((tmp_path / "key.csv").resolve()) in images.files


def test_a_list_does_not_outvote_its_one_image(tmp_path):
    assert holds_images(write(tmp_path, {"1.png": picture(ELL), "labels.csv": "1.png,a"}))
    assert not holds_images(write(tmp_path, {"points.csv": "x,y\n1,2"}))


def test_files_that_are_missing_or_not_listed(tmp_path):
    write(tmp_path, FILES | {"labels.csv": "file,label\nother/2.png,b\n1.png,a"})
    with pytest.warns(UserWarning, match="other/2.png: line 2 of .*labels.csv"):
        assert read_images(tmp_path).target.tolist() == ["a", None]


def test_a_list_of_something_else_leaves_the_folders_labels(tmp_path):
    write(tmp_path, FILES | {"labels.csv": "class,meaning\nimages,ell"})
    with pytest.warns(UserWarning, match="names none of the image files"):
        assert read_images(tmp_path).target.tolist() == ["images"] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("2.png,a\n2.png,b", "line 2 relabels"),
        ("1.png,a", "line 1 could mean"),
        ("file,a,b\n2.png,1,2", "name it label"),
        ("file,label\n2.png,1,5", "line 2 has more cells"),
        ('file,label\n2.png,"\nimages/1.png,"', "quote of whole rows"),
        (b"2.png,\xe9", "not UTF-8"),
    ],
)
def test_bad_lists(tmp_path, content, cause):
    write(tmp_path, FILES | {"more/1.png": picture(ELL), "labels.csv": content})
    with pytest.raises(ValueError, match=f"labels.csv: .*{cause}"):
        read_images(tmp_path)
