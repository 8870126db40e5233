import gzip
import struct

import pytest

from skstroke.io import read_ink
from tests.io.helpers import contents, write

DRAWING = struct.pack("<Q2sbIH", 2**52, b"US", 1, 1_488_000_000, 1) + b"\2\0" + b"\0\xff\3\4"
STROKES = [[[0, 3], [255, 4]]]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("hot air balloon.bin", "hot air balloon"),
        ("full_binary_The Mona Lisa (1).bin", "The Mona Lisa"),
        ("full%2Fbinary%2Fice%20cream.BIN", "ice cream"),
        ("t-shirt.bin.gz", "t-shirt"),
        ("drawings", None),
    ],
)
def test_the_label_is_in_the_name(read, name, label):
    data = gzip.compress(DRAWING * 2) if name.endswith(".gz") else DRAWING * 2
    assert contents(read(name, data)) == [(label, STROKES)] * 2


@pytest.mark.parametrize(
    ("rest", "cause"),
    [(DRAWING[:-1], "ends early, within drawing 2"), (b"-" * 20, "drawing 2 does")],
)
def test_errors(read, rest, cause):
    with pytest.raises(ValueError, match=cause):
        read("cat.bin", DRAWING + rest)


def test_other_binary_files_are_passed_over(tmp_path):
    write(tmp_path, {"cat.bin": DRAWING, "weights.bin": bytes(range(100))})
    assert contents(read_ink(tmp_path)) == [("cat", STROKES)]
