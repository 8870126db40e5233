import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstroke import Ink
from skstroke.io import read_ink, write_inkml
from skstroke.io._ink._inkml_traces import Format, decode_trace, read_plain
from tests.io.helpers import contents, inkml, labelled, strokes, write


def channels(*names):
    listed = "".join(f'<channel name="{name}"/>' for name in names)
    return f"<traceFormat>{listed}</traceFormat>"


def resolutions(x, y, units="dev"):
    properties = "".join(
        f'<channelProperty channel="{name}" name="resolution" value="{value}" units="1/{unit}"/>'
        for name, (value, unit) in {"X": x, "Y": y}.items()
    )
    source = f"{channels(*'XY')}<channelProperties>{properties}</channelProperties>"
    source = source.replace("<channel ", f'<channel units="{units}" ')
    return f"<context><inkSource>{source}</inkSource></context>"


YX = f'<definitions><context xml:id="yx">{channels(*"YX")}</context></definitions>'
LINE = '<trace xml:id="t">0 0, 1 1, 2 2, 3 3</trace>'
CROHME = """\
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
</ink>"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<trace>1.5e1 -.5, +2 3.</trace>", [[[15, -0.5], [2, 3]]]),
        ("<trace>1 2 900, 3 4 910</trace>", [[[1, 2], [3, 4]]]),
        ("<trace>#A - #F, 1-2</trace>", [[[10, -15], [1, -2]]]),
        ("<trace>5 5,'1'2,**,!0 3</trace>", [[[5, 5], [6, 7], [7, 9], [0, 12]]]),
        ("<trace>0 0,'1'1,\"1\"0,**</trace>", [[[0, 0], [1, 1], [3, 2], [6, 3]]]),
        ('<trace type="penUp">9 9</trace><trace>1 2</trace><trace/>', [[[1, 2]]]),
        (f'{YX}<trace contextRef="#yx">1 2</trace><trace>1 2</trace>', [[[2, 1]], [[1, 2]]]),
        (f'{YX}<traceGroup contextRef="#yx"><trace>1 2</trace></traceGroup>', [[[2, 1]]]),
        (
            f'{YX}<trace>1 2</trace><context contextRef="#yx"/><trace>1 2</trace>',
            [[[1, 2]], [[2, 1]]],
        ),
        (resolutions((10, "cm"), (20, "cm")) + "<trace>8 8</trace>", [[[8, 4]]]),
        (resolutions((10, "cm"), (20, "cm"), "cm") + "<trace>8 8</trace>", [[[8, 8]]]),
        (resolutions((10, "in"), (20, "in"), "in") + "<trace>8 8</trace>", [[[8, 8]]]),
        (
            "<trace> </trace><trace>1 2,\n3 4,</trace><trace>5 6,,7 8</trace>",
            [[[1, 2], [3, 4]], [[5, 6], [7, 8]]],
        ),
        (
            f'<definitions>{channels(*"YX")}<context id="c"/></definitions>'
            '<trace contextRef="c">1 2</trace>',
            [[[1, 2]]],
        ),
        (
            f'<definitions><context>{channels(*"YX")}</context><trace id="t">1 2</trace>'
            '</definitions><traceView traceDataRef="t"/>',
            [[[1, 2]]],
        ),
        (
            f'{channels(*"YX")}<context id="now"/><context contextRef="#DefaultContext"/>'
            '<trace>1 2</trace><trace contextRef="now">1 2</trace>',
            [[[1, 2]], [[2, 1]]],
        ),
        (
            f'<context traceFormatRef="#DefaultTraceFormat">{channels(*"YX")}</context>'
            "<trace>1 2</trace>",
            [[[2, 1]]],
        ),
        (
            channels(*"XYS") + "<trace>1 1 T, 2 2 *, 3 3 F, 4 4 T</trace>",
            [[[1, 1], [2, 2]], [[4, 4]]],
        ),
        (channels(*"XYS") + '<trace type="penUp">1 1 0, 2 2 1</trace>', [[[2, 2]]]),
        (
            channels(*"XYF") + '<trace type="indeterminate">1 1 5, 2 2 \'-5, 3 3 2</trace>',
            [[[1, 1]], [[3, 3]]],
        ),
        (channels(*"XYF") + '<trace type="indeterminate">1 1 0, 2 2 0</trace>', [[[1, 1], [2, 2]]]),
        (channels(*"XYF") + "<trace>1 1 5, 2 2 0</trace>", [[[1, 1], [2, 2]]]),
        (
            '<trace xml:id="a">1 1, 2 2</trace><trace xml:id="b" priorRef="#a">3 3, 4 4</trace>'
            '<traceGroup><traceView traceDataRef="#b" from="2"/></traceGroup>',
            [[[4, 4]]],
        ),
        (resolutions((10, "cm"), (1, "mm")) + "<trace>8 8</trace>", [[[8, 8]]]),
        (
            '<traceFormat><channel name="X"/><channel name="Y" orientation="-ve"/>'
            '<intermittentChannels><channel name="B"/></intermittentChannels></traceFormat>'
            "<trace>1 2 T, 3 4, 5 6 ?</trace>",
            [[[1, -2], [3, -4], [5, -6]]],
        ),
        (
            '<trace xml:id="a" continuation="begin">1 2</trace>'
            '<trace continuation="end" priorRef="#a">3 4</trace>',
            [[[1, 2], [3, 4]]],
        ),
        (
            f'<definitions>{LINE}</definitions><traceView traceDataRef="#t" from="2" to="3"/>',
            [[[1, 1], [2, 2]]],
        ),
        (
            f'<definitions><traceGroup xml:id="g"><trace>7 7</trace>{LINE}</traceGroup>'
            '</definitions><traceView traceDataRef="#g" from="2:4"/>',
            [[[3, 3]]],
        ),
    ],
)
def test_points(read, body, expected):
    assert strokes(read("a.inkml", inkml(body))) == [expected]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no traces"),
        ('<trace id="7">1 2, 3 x</trace>', "trace '7', point 2 holds 'x'"),
        ("<trace>1 2, 3</trace>", "point 2 has 1 values"),
        ("<trace>1,5 2,5</trace>", "Commas separate points"),
        ("<trace>1 2 3 4 5 6</trace>", "6 values"),
        ("<trace>'1 '2</trace>", "point 1 has '1 for a position"),
        ("<trace>1e999 2</trace>", "not finite"),
        (channels("X", "T") + "<trace>1 2</trace>", "lacks X or Y"),
        ('<trace contextRef="#c">1 2</trace>', "'#c', which it does not define"),
        ('<context xml:id="c" contextRef="#c"/>', "loop"),
        ('<traceView xml:id="v" traceDataRef="#v"/>', "loop"),
        (f'{LINE}<traceGroup><traceView traceDataRef="t" to="5"/></traceGroup>', "no range"),
        (f'{LINE}{LINE}<traceGroup><traceView traceDataRef="t"/></traceGroup>', "several traces"),
        (
            '<context><canvasTransform><mapping type="affine"/></canvasTransform></context>',
            "canvas",
        ),
        pytest.param("<traceGroup>" * 500 + "</traceGroup>" * 500, "limit of 100", id="deep"),
        pytest.param(f"<trace>{'1 1,' * 1_000_001}</trace>", "limit of 1,000,000", id="long"),
    ],
)
def test_errors(read, body, cause):
    with pytest.raises(ValueError, match=f"a.inkml: .*{cause}"):
        read("a.inkml", inkml(body))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(read, encoding):
    text = '<!DOCTYPE ink [<!ENTITY a "b">]>' + labelled("&a;")
    with pytest.raises(ValueError, match="entities"):
        read("a.inkml", text.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_the_declared_encoding_is_used(read, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + labelled("é")
    assert read("a.inkml", text.encode(encoding)).target.tolist() == ["é"]


@pytest.mark.parametrize(("written", "label"), [("&lt;", r"\lt"), (">", r"\gt"), (" 01\n", "01")])
def test_spelling(read, written, label):
    assert read("a.inkml", labelled(written)).target.tolist() == [label]


def test_the_layout_of_crohme(read):
    symbols = read("a.inkml", CROHME)
    assert contents(symbols) == [(r"\lt", [[[2, 1], [4, 3]], [[8, 7]]]), ("&lt;", [[[6, 5]]])]
    assert symbols.meta["writer"].tolist() == ["w1", "w1"]


@pytest.mark.parametrize(("y_axis", "y"), [("auto", -2), ("up", -2), ("down", 2)])
def test_y_axis_overrules_the_orientation(tmp_path, y_axis, y):
    upward = channels(*"XY").replace('"Y"', '"Y" orientation="-ve"')
    write(tmp_path, {"a.inkml": inkml(f"{upward}<trace>1 2</trace>")})
    assert strokes(read_ink(tmp_path, y_axis=y_axis)) == [[[[1, y]]]]


def test_groups_without_ink_are_reported(read):
    groups = "".join(
        f"<traceGroup>{members}</traceGroup>"
        for members in ['<traceView traceDataRef="gone"/>', "", '<traceView traceDataRef="t"/>']
    )
    with pytest.warns(UserWarning, match="Skipped 2"):
        symbols = read("a.inkml", inkml(LINE + groups))
    assert len(symbols.data) == 1
    assert symbols.skipped["reason"].tolist() == [
        "group 1 refers to the trace 'gone', which does not exist",
        "group 2 has no points",
    ]


coordinates = st.floats(-1e18, 1e18)
points = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=4)


@given(points, st.sampled_from(["{!r}", "{:.3f}", "{:.0f}", "{:e}", "{:+.15g}"]))
def test_the_quick_route_equals_the_whole_grammar(stroke, form):
    text = ",\n".join(" ".join(map(form.format, point)) for point in stroke)
    (fast,) = read_plain([text], Format())
    np.testing.assert_array_equal(fast, decode_trace(text, Format()))


texts = st.none() | st.text("<>&\"' \n\r\\lté1", max_size=4)


@given(st.lists(st.tuples(st.lists(points, min_size=1, max_size=3), texts, texts), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.inkml"
    samples, labels, writers = map(list, zip(*rows, strict=True))
    write_inkml(path, samples, labels, writers=writers)
    symbols = read_ink(path)
    assert symbols.data == Ink(samples)
    assert (symbols.target.tolist(), symbols.meta["writer"].tolist()) == (labels, writers)


@pytest.mark.parametrize(("labels", "cause"), [(["a", "b"], "one entry"), (["\0"], "cannot hold")])
def test_a_refused_write_leaves_the_file(tmp_path, labels, cause):
    path = tmp_path / "a.inkml"
    write_inkml(path, [[[(1, 2)]]], ["<"])
    with pytest.raises(ValueError, match=cause):
        write_inkml(path, [[[(3, 4)]]], labels)
    assert contents(read_ink(path)) == [("<", [[[1, 2]]])]


@pytest.mark.parametrize("name", ["a.inkml.gz", "a.inkml.XZ", "~not-a-user.inkml"])
def test_any_name_that_is_written_reads_back(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_inkml(name, [[[(1, 2)]]], ["<"])
    assert contents(read_ink(name)) == [("<", [[[1, 2]]])]


@pytest.mark.parametrize("character", [*map(chr, [*range(32), 0x7F, 0x85, 0xD800, 0xFFFF])])
def test_a_control_character_reads_back_or_is_refused(tmp_path, character):
    path, label = tmp_path / "a.inkml", f"a{character}"
    if character in "\t\n\r\x7f\x85":
        write_inkml(path, [[[(1, 2)]]], [label])
        assert read_ink(path).target.tolist() == [label]
    else:
        with pytest.raises(ValueError, match="cannot hold"):
            write_inkml(path, [[[(1, 2)]]], [label])


def test_a_failed_write_leaves_the_file(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "a.inkml"
    write_inkml(path, [[[(1, 2)]]], ["<"])
    large, limits = Ink([[np.ones((5000, 2))]]), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*a\.inkml"):
            write_inkml(path, large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(read_ink(tmp_path)) == [("<", [[[1, 2]]])]
    assert list(tmp_path.iterdir()) == [path]


def test_the_name_of_an_archive_is_refused(tmp_path):
    with pytest.raises(ValueError, match="name of an archive"):
        write_inkml(tmp_path / "a.zip", [[[(1, 2)]]])
