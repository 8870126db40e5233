"""The files of `inputs/apps-and-devices`, as they are and as other programs save them."""

import gzip
import io
import json

import pytest

from skstroke.io import read_ink
from tests.io.helpers import INPUTS, contents
from tests.io.test_inputs import SAVED

FOLDER = INPUTS / "apps-and-devices"
EXPECTED = {
    name: [(symbol["label"], symbol["strokes"]) for symbol in result["symbols"]]
    for name, result in json.loads((FOLDER / "expected.json").read_bytes()).items()
    if "symbols" in result
}
CAUSES = {"points-under-drawing.json": r"\[xs, ys\]", "thousands.tsv": r"1\.020.*thousands"}
BINARY = "full_binary_hammer.bin"
TEXTS = [name for name in EXPECTED if name != BINARY]


@pytest.mark.parametrize("name", EXPECTED)
def test_symbols(name):
    assert contents(read_ink(FOLDER / name)) == EXPECTED[name]
    with (FOLDER / name).open("rb") as stream:
        assert contents(read_ink(stream)) == EXPECTED[name]


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir()))
def test_every_file_has_its_case(name):
    assert name in {*EXPECTED, *CAUSES, "expected.json"}


@pytest.mark.parametrize("name", CAUSES)
def test_errors(name):
    with pytest.raises(ValueError, match=f"{name}: .*{CAUSES[name]}"):
        read_ink(FOLDER / name)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("how", SAVED)
def test_as_others_save_it(read, name, how):
    data = (FOLDER / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".xopp") else data).decode()
    assert contents(read(name, SAVED[how](text))) == EXPECTED[name]


@pytest.mark.parametrize("name", TEXTS)
def test_the_format_is_found_without_a_name(name):
    assert contents(read_ink(io.BytesIO((FOLDER / name).read_bytes()))) == EXPECTED[name]
