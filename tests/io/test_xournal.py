import gzip
import io

import pytest

from skstroke.io import read_ink
from tests.io.helpers import strokes, zipped

NOTEBOOK = b"""<?xml version="1.0" standalone="no"?>
<xournal version="0.4.8"><title>Xournal document</title><preview>iVBORw0K</preview>
<page><background type="solid"/>
<layer><text x="1" y="1">5 5</text><stroke tool="pen" width="1 2">
1.50 2.00 3.00 4.00
</stroke><stroke tool="eraser">0 0 1 1</stroke></layer>
<layer><image>iVBORw0K</image><stroke tool="pen">5,5 6 7 8</stroke></layer></page>
<page><layer><stroke tool="pen">9 9 9 9</stroke></layer></page>
</xournal>"""
PAGES = [[[[1.5, 2], [3, 4]], [[5.5, 6], [7, 8]]], [[[9, 9], [9, 9]]]]
SAVED = {
    "a.xoj": gzip.compress(NOTEBOOK),
    "plain.xopp": NOTEBOOK,
    "zipped.xopp": zipped({"mimetype": "application/xournal++", "content.xml": NOTEBOOK}),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_page_is_a_drawing(read, name):
    assert strokes(read(name, SAVED[name])) == PAGES
    assert strokes(read_ink(io.BytesIO(SAVED[name]))) == PAGES
    assert strokes(read("a.zip", zipped({name: SAVED[name]}))) == PAGES


def test_a_blank_page_is_reported(read):
    with pytest.warns(UserWarning, match="page 1 has no points"):
        pages = read("a.xopp", NOTEBOOK.replace(b"<page>", b"<page><layer/></page><page>", 1))
    assert pages.positions.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (NOTEBOOK.replace(b"9 9 9 9", b"9 9 9"), "page 2 has a stroke that is not pairs"),
        (b"<xournal/>", "no pages"),
        (zipped({"a": ""}), "without content.xml"),
    ],
    ids=["odd", "empty", "zip"],
)
def test_errors(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read("a.xopp", content)
