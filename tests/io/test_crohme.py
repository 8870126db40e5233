"""The short cut for CROHME's layout, against the full InkML reader."""

import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skstroke.io._ink._crohme import read_crohme
from skstroke.io._ink._inkml import InkML
from skstroke.io._ink._xml import parse_xml

LINES = """\
<ink xmlns="http://www.w3.org/2003/InkML">
<traceFormat><channel name="Y"/><channel name="X"/></traceFormat>
<annotation type="writer"> w1 </annotation>
<annotationXML type="truth">
<math><mi>x</mi></math>
</annotationXML>
<trace id="0">1 2, 3 4</trace>
<trace  id = "1" >5 6</trace>
<trace id="2">7 8</trace>
<traceGroup xml:id="3">
<annotation type="truth">Segmentation</annotation>
<traceGroup xml:id="4">
<annotation type="truth">&lt;</annotation>
<traceView traceDataRef="2"/>
<traceView traceDataRef="0"/>
<annotationXML href="a"/>
</traceGroup>
<traceGroup>
<annotation type="truth">&amp;lt;</annotation>
<traceView traceDataRef="1"/>
</traceGroup>
</traceGroup>
</ink>""".splitlines()
STRAYS = [
    '<annotation type="Writer">w2</annotation>',
    '<annotation type="writer"></annotation>',
    '<trace id="1" type="penUp">0 0</trace>',
    '<traceView traceDataRef="9"/>',
    '<!-- <trace id="5">0 0</trace> -->',
    '<?note <trace id="5">0 0</trace> ?>',
    "&undefined;",
    "<open>",
]


def plain(symbols):
    return [it._replace(strokes=[stroke.tolist() for stroke in it.strokes]) for it in symbols]


def test_it_is_taken():
    assert plain(read_crohme("\n".join(LINES).encode())) == [
        ("group 1", [[[2, 1], [4, 3]], [[8, 7]]], r"\lt", "w1", 1, None, False),
        ("group 2", [[[6, 5]]], "&lt;", "w1", 1, None, False),
    ]


edits = st.tuples(
    st.integers(0, len(LINES)), st.integers(0, 1), st.sampled_from(["", *LINES, *STRAYS])
)


@settings(max_examples=500)
@given(st.lists(edits, min_size=1, max_size=2))
def test_it_agrees_or_declines(changes):
    lines = LINES.copy()
    for at, n_removed, line in changes:
        lines[at : at + n_removed] = [line]
    data = "\n".join(lines).encode()
    if symbols := read_crohme(data):
        assert plain(symbols) == plain(InkML(parse_xml(data)))


@pytest.mark.parametrize("name", ["crohme-train.zip", "crohme-2014-test.zip"])
def test_it_agrees_on_real_files(data_dir, name):
    with zipfile.ZipFile(data_dir / name) as archive:
        for data in map(archive.read, archive.namelist()[::40]):
            assert plain(read_crohme(data)) == plain(InkML(parse_xml(data)))
