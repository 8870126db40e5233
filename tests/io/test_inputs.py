"""The awkward files of `inputs`, as they are and as other programs save them."""

import json

import pytest

from skstroke.io import read_ink
from tests.io.helpers import INPUTS, contents

EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())
READABLE = [name for name, result in EXPECTED.items() if "symbols" in result]
SAVED = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


def expected(name):
    return [(symbol["label"], symbol["strokes"]) for symbol in EXPECTED[name]["symbols"]]


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("how", SAVED)
def test_symbols(read, name, how):
    text = (INPUTS / name).read_text("utf-8-sig")
    assert contents(read(name, SAVED[how](text))) == expected(name)


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("rename", [str.upper, lambda name: "data.txt", lambda name: "data"])
def test_the_format_is_found_under_any_name(read, name, rename):
    assert contents(read(rename(name), (INPUTS / name).read_bytes())) == expected(name)


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - READABLE))
def test_errors(name):
    with pytest.raises(ValueError, match=f"{name}: {EXPECTED[name]['error']}"):
        read_ink(INPUTS / name)
