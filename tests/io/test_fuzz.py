"""However a file is damaged, the outcome is a valid result or a ValueError."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skstroke import Ink
from skstroke.io import read_images, read_ink
from tests.io import test_images as images
from tests.io.helpers import INPUTS, inkml, labelled, tarred, zipped
from tests.io.test_inkml import CROHME, LINE, YX, resolutions

INK = {
    **{path.name: path.read_bytes() for path in sorted(INPUTS.glob("[cdghpt]*"))},
    **{path.name: path.read_bytes() for path in sorted(INPUTS.glob("apps*/[dfnosw]*"))},
    "crohme.inkml": CROHME.encode(),
    "office.xml": inkml(
        f'{YX}{resolutions((1, "cm"), (2, "in"))}{LINE}<traceGroup contextRef="#yx">'
        '<traceView traceDataRef="#t" from="1" to="2"/><trace>1 2,\'#A*</trace></traceGroup>'
    ).encode(),
    "gesture.xml": b'<Gesture Name="a01"><Stroke><Point X="1" Y="2"/></Stroke></Gesture>',
    "flat.json": b'[{"X": 1, "Y": 2, "ID": 1}, {"X": 3, "Y": 4, "ID": 2, "label": "a"}]',
    "ranges.unipen": b'.X_POINTS_PER_MM 2\n.SEGMENT A 0:0-0:1,1 ? "a"\n'
    + b".PEN_DOWN\n1 2\n3 4\n" * 2,
    "a.zip": zipped({"a.inkml": labelled("a")}),
    "a.tar": tarred({"a.inkml": labelled("a")})[:1024],
    "a.inkml.gz": gzip.compress(labelled("a").encode(), mtime=0),
}
IMAGES = {
    **{name: images.CROPS[name] for name in ("turned.png", "colour.jpg", "16-bit.tif")},
    "a-idx3-ubyte": images.idx(images.ELL[None]),
    "a.tra": f"{images.BITMAP} 3\n".encode() * 2,
    "a.npy": zipfile.ZipFile(io.BytesIO(images.npz(X=images.SQUARE))).read("X.npy"),
}
TOKENS = [*"\0\n\r ,;:-.\"'[]{}<>#*?09é", "1e999", "nan", "null", "[]", "9" * 30, "\n.PEN_UP\n"]
insertions = st.sampled_from([token.encode() for token in TOKENS]) | st.binary(max_size=2)
edits = st.lists(st.tuples(st.integers(0, 1100), st.integers(0, 3), insertions), max_size=3)


def damage(data, changes):
    for at, n_removed, inserted in changes:
        at %= len(data)
        data = data[:at] + inserted + data[at + n_removed :]
    return data


@pytest.mark.filterwarnings("ignore:Skipped")
@settings(max_examples=600)
@given(st.sampled_from(list(INK)), edits)
def test_ink(read, name, changes):
    try:
        symbols, message = read(name, damage(INK[name], changes), read_ink), name
    except ValueError as error:
        symbols, message = None, str(error)
    assert name in message
    if symbols:
        assert Ink.from_arrays(*symbols.data.arrays) == symbols.data
        assert len(symbols.data) == len(symbols.target) == len(symbols.meta)


@settings(max_examples=250)
@given(st.sampled_from(list(IMAGES)), edits)
def test_images(read, name, changes):
    try:
        found, message = read(name, damage(IMAGES[name], changes), read_images), name
    except ValueError as error:
        found, message = None, str(error)
    assert name in message
    if found:
        assert np.all((found.data >= 0) & (found.data <= 1))
        assert len(found.data) == len(found.target)
