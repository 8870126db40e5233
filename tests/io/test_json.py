import io
import json
from functools import partial

import pytest

from skstroke.io import read_ink
from skstroke.io._ink import _json, _json_stream, _symbols
from tests.io.helpers import contents, strokes

STROKE = [[1, 2], [3, 4]]
POINTS = [{"x": x, "y": y, "time": 0} for x, y in STROKE]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([{"penColor": "black", "points": POINTS}], [(None, [STROKE])]),
        ([STROKE, []], [(None, [STROKE])]),
        (POINTS, [(None, [STROKE])]),
        ([{"X": 1, "Y": 2, "ID": n} for n in (1, 2)], [(None, [[[1, 2]]] * 2)]),
        ({"label": 0, "strokes": [POINTS]}, [("0", [STROKE])]),
        ([{"word": "a", "drawing": [[[1, 3], [2, 4]]]}] * 2, [("a", [STROKE])] * 2),
        ({"user": {"id": 3}, "strokes": [POINTS]}, [(None, [STROKE])]),
        ([[POINTS], [POINTS]], [(None, [STROKE])] * 2),
        ([*POINTS, None, *POINTS], [(None, [STROKE] * 2)]),
        ({"Class": "a", "x": 0, "strokes": POINTS}, [("a", [STROKE])]),
        ({"word": "a", "label": 3, "drawing": "[[[1, 3], [2, 4]]]"}, [("a", [STROKE])]),
        ({"drawing": [[[1, 3], [2, 4], [0, 16]]]}, [(None, [STROKE])]),
        ([[[1, 2, 0], [3, 4, 9]], [[5, 0, 20]] * 4], [(None, [STROKE, [[5, 0]] * 4])]),
    ],
)
def test_forms(read, value, expected):
    assert contents(read("a.json", json.dumps(value, indent=2))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[[1, 2]]]\n{"drawing": [', "bad JSON at line 2"),
        ('[[{"x": 1}]]', "stroke 1 .*'y' is missing"),
        ('\n[[{"x": 1, "y": null}]]', "line 2 has a coordinate that is missing"),
        ('{"drawing": [[[1, 2], [3]]]}', "all of one length"),
        ('[{"points": [], "compositeOperation": "destination-out"}]', "eraser"),
        ('[{"points": [[1, 2]], "tool": "eraser"}]', "eraser"),
        ('[{"label": "a", "points": [[1, 2]]}]', "label of its own"),
        ('[{"Name": "a", "points": [[1, 2]]}]', "label of its own"),
        ("[[[0, 5, 9], [1, 2, 3]]]", r"\[xs, ys\]"),
        ('{"strokes": [[[0, 5], [1, 2]], [[0, 5, 9, 9], [1, 2, 3, 4]]]}', r"\[xs, ys\]"),
        ('{"strokes": [[[0, 5, 9], [1, 2, 3], [0, 16, 33]]]}', r"\[xs, ys\]"),
        ('{"strokes": [[[0, 1, 2, 3, 4], [0, 1, 2, 3, 4]]]}', r"\[xs, ys\]"),
        ('{"drawing": [[[0, 0], [4, 4], [8, 8]]]}', "look like points"),
        ('{"drawing": [[[0, 0], [4, 0]], [[4, 0], [4, 3], [4, 6], [4, 9]]]}', "look like points"),
        ('{"drawing": [[[0, 0], [1, 1], [2, 2], [3, 3], [4, 4]]]}', "look like points"),
        ('[[{"x": 1, "y": 2, "stroke": 0}, {"x": 1, "y": 2, "stroke": 1}]]', "differ in 'stroke'"),
        ('[{"x": 1, "y": 2}, 3]', "point 2 is 3"),
        ("[[[1, 2]],\n ]", "line 2, column 2: Expecting value"),
        (" \n", "the file is empty"),
        pytest.param("[" * 100_000, "nested beyond the limit", id="deep"),
    ],
)
def test_errors(read, text, cause):
    with pytest.raises(ValueError, match=f"a.json: .*{cause}"):
        read("a.json", text)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([STROKE], indent=1),
        json.dumps([{"points": STROKE}]),
        json.dumps({"events": [{"clientX": x, "clientY": y} for x, y in STROKE]}),
        "x,y\n1,2\n3,4",
    ],
)
def test_a_file_needs_no_telling_name(read, text):
    assert strokes(read_ink(io.StringIO(text))) == strokes(read("upload.tmp", text)) == [[STROKE]]


def test_a_point_on_each_line(read):
    assert contents(read("a.jsonl", "\n".join(map(json.dumps, POINTS)))) == [(None, [STROKE])]


@pytest.mark.parametrize("key", ["writer", "user", "User ID", "subject", "participant_no"])
def test_a_writer_has_the_same_names_as_in_a_table(read, key):
    symbols = read("a.json", json.dumps({key: 7, "strokes": [STROKE]}))
    assert symbols.meta["writer"].tolist() == ["7"]


def test_columns_name_the_keys(read):
    value = {"sign": "a", "by": "Ann", "user": {}, "ink": [[{"h": 1, "v": 2}, {"h": 3, "v": 4}]]}
    columns = {"label": "sign", "writer": "by", "strokes": "ink", "x": "h", "y": "v"}
    symbols = read("a.json", json.dumps([value]), partial(read_ink, columns=columns))
    assert contents(symbols) == [("a", [STROKE])]
    assert symbols.meta["writer"].tolist() == ["Ann"]


@pytest.mark.parametrize(
    ("role", "stroke"), [("strokes", [[0, 1], [4, 5], [8, 9]]), ("drawing", [[0, 4], [1, 5]])]
)
def test_columns_settle_the_layout_of_a_stroke(read, role, stroke):
    text = '{"drawing": [[[0, 1], [4, 5], [8, 9]]]}'
    symbols = read("a.json", text, partial(read_ink, columns={role: "drawing"}))
    assert contents(symbols) == [(None, [stroke])]


def test_another_drawing_settles_the_layout_of_a_stroke(read):
    text = '{"drawing": [[[1, 3], [2, 4], [7, 9]]]}\n{"drawing": [[[1], [2], [7]]]}'
    assert contents(read("a.json", text)) == [(None, [STROKE]), (None, [STROKE[:1]])]


@pytest.mark.parametrize("block", range(1, 40, 3))
def test_the_size_of_a_block_changes_nothing(read, monkeypatch, block):
    monkeypatch.setattr(_json_stream, "_BLOCK", block)
    drawing = {"label": '"]}\\', "strokes": [POINTS, STROKE], "tags": ["]", "{"]}
    text = json.dumps([drawing] * 2, indent=1) + "\n" + json.dumps(drawing)
    assert contents(read("a.json", text)) == [('"]}\\', [STROKE] * 2)] * 3
    with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 2}, column 14"):
        read("a.json", text + '\n{"strokes": [?]}')


@pytest.mark.parametrize(
    ("start", "item"),
    [
        ("[[", "[1, 2],"),
        ("[", "[[1, 2]],"),
        ("[", '{"x": 1, "y": 2},'),
        ("", '{"x": 1, "y": 2}\n'),
        ('[{"strokes": [[', '{"x": 1, "y": 2},'),
        ('{"drawing": [[[', "1,"),
    ],
)
def test_a_symbol_past_the_limit_is_refused_before_the_rest_is_read(read, monkeypatch, start, item):
    monkeypatch.setattr(_json_stream, "_BLOCK", 64)
    monkeypatch.setattr(_json, "CHUNK_ROWS", 10)
    monkeypatch.setattr(_symbols, "MAX_POINTS", 25)
    with pytest.raises(ValueError, match="more than the limit of 25 points"):
        read("a.json", start + item * 1000 + "broken")


def test_short_axes_with_times_and_pressures_are_refused(read):
    with pytest.raises(ValueError, match="these could be"):
        read("a.json", '{"strokes": [[[0, 5, 9], [1, 2, 3], [0, 8, 16], [0.5, 0.6, 0.4]]]}')


def test_spaces_around_a_writer_mean_nothing(read):
    lines = (f'{{"user": "{name}", "strokes": [[[0, 0], [1, 1]]]}}' for name in ["a", " a ", " "])
    assert read("a.ndjson", "\n".join(lines)).meta["writer"].tolist() == ["a", "a", None]
