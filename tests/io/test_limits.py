"""A symbol past the limit on points is refused before it is in memory."""

import struct
import tracemalloc

import pytest

from skstroke.io import read_ink
from skstroke.io._ink import _symbols, _unipen, _xml, _xml_points
from tests.io.helpers import inkml, write

ROW = "1.00000001 2.00000002"
TRACE = f"<trace>{f'{ROW},' * 500}</trace>"
POINT = f'<Point X="1" Y="2" x="1" y="2" note="{"-" * 100}"/>'
COMPONENT = ".PEN_DOWN\n" + f"{ROW}\n" * 500
OVERSIZED = {
    "trace.inkml": lambda: inkml(f"<trace>{f'{ROW},' * 400_000}</trace>"),
    "loose.inkml": lambda: inkml(TRACE * 800),
    "group.inkml": lambda: inkml(f"<traceGroup>{TRACE * 800}</traceGroup>"),
    "views.inkml": lambda: inkml(
        "".join(TRACE.replace("e>", f'e id="{n}">', 1) for n in range(800))
        + "<traceGroup>"
        + "".join(f'<traceView traceDataRef="#{n}"/>' for n in range(800))
        + "</traceGroup>"
    ),
    "gesture.xml": lambda: f"<Gesture>{POINT * 60_000}</Gesture>",
    "iam.xml": lambda: f"<WhiteboardCaptureSession>{POINT * 60_000}</WhiteboardCaptureSession>",
    "a.xopp": lambda: f"<xournal><page><stroke>{f'{ROW} ' * 400_000}</stroke></page></xournal>",
    "paths.svg": lambda: "<svg>" + f'<path d="M{f"{ROW} " * 500}"/>' * 800 + "</svg>",
    "path.svg": lambda: '<svg><path d="M' + f"{ROW} " * 400_000 + '"/></svg>',
    "component.unipen": lambda: ".PEN_DOWN\n" + f"{ROW}\n" * 400_000,
    "line.unipen": lambda: ".PEN_DOWN " + f"{ROW} " * 400_000,
    "segment.unipen": lambda: '.SEGMENT A 0- ? "a"\n' + COMPONENT * 400,
    "a.bin": lambda: struct.pack("<Q2sbIH", 1, b"US", 1, 1, 9000) + (b"\0\1" + bytes(512)) * 9000,
}


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    for module in _symbols, _unipen, _xml_points:
        monkeypatch.setattr(module, "MAX_POINTS", 2000)
    monkeypatch.setattr(_xml, "UNCOUNTED_CHUNKS", 1)
    monkeypatch.setattr(_xml, "MAX_TAG_BYTES", 1 << 19)


@pytest.mark.parametrize("name", OVERSIZED)
def test_an_oversized_symbol(tmp_path, name):
    path = write(tmp_path, {name: OVERSIZED[name]()}) / name
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="than the limit"):
            read_ink(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.inkml", inkml(f"<traceGroup>{TRACE * 4}</traceGroup>" * 9)),
        ("a.unipen", f'.SEGMENT A ? ? "a"\n{COMPONENT * 4}' * 9),
        (
            "a.xopp",
            "<xournal>{}</xournal>".format(
                f"<page><layer><stroke>{f'{ROW} ' * 2000}</stroke></layer></page>" * 9
            ),
        ),
    ],
    ids=["InkML", "UNIPEN", "Xournal"],
)
def test_many_symbols_at_the_limit(read, name, text):
    assert [sum(map(len, symbol)) for symbol in read(name, text).data] == [2000] * 9


@pytest.mark.parametrize(
    ("head", "cause"), [('<!DOCTYPE ink [<!ENTITY a "b">]>', "entities"), ("\n\n<a><", "line 3")]
)
def test_a_long_file_gets_the_same_errors(read, head, cause):
    with pytest.raises(ValueError, match=cause):
        read("a.inkml", head + inkml(TRACE * 9))
