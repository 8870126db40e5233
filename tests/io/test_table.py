from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstroke import Ink
from skstroke.datasets import make_symbols
from skstroke.io import read_ink
from skstroke.io._ink import _symbols, _table
from tests.io.helpers import contents, strokes

TWO_POINTS = [("NA", [[[1.5, -2], [3, 4]]])]


@pytest.mark.parametrize(
    "text",
    [
        "label\tx\ty\nNA\t1,5\t-2\nNA\t3\t4",
        "sep=;\nY (mm);X (mm);Class\n−2;1,5;NA\n4;3;NA",
        'label,x,y,\n"NA","1,5",-2,\nNA,3,4\n,,,',
        "Export of x and y\n\nlabel x y\nNA  1.5 -2\nNA 3 4",
        ",Sample ID,label,pos_x,pos_y,time\n0,a,NA,1.5,-2,7\n1,a,,3,4,8",
    ],
)
def test_forms(read, text):
    assert contents(read("a.csv", text)) == TWO_POINTS


def test_a_column_of_file_names_parts_the_samples(read):
    symbols = read("a.csv", 'File name,x,y,note\na,0,0,"two,\nlines"\na,1,1\nb,2,2\nb,3,3')
    assert strokes(symbols) == [[[[0, 0], [1, 1]]], [[[2, 2], [3, 3]]]]


def test_an_identifier_may_be_typed_in_several_ways(read):
    symbols = read("a.csv", "sample,label,x,y\n1 ,é,0,0\n１,e\u0301,1,1")
    assert contents(symbols) == [("é", [[[0, 0], [1, 1]]])]


@pytest.mark.parametrize("ids", [("1.1", "1.10"), ("1", "01"), (2**60, 2**60 + 1), (1, "a")])
def test_identifiers_that_are_nearly_the_same_number_stay_apart(read, ids):
    rows = "".join(f"{sample},0,0\n{sample},1,1\n" for sample in ids)
    assert len(read("a.csv", "sample,x,y\n\n" + rows).data) == 2


@pytest.mark.parametrize("ignore", [["a", "b"], pd.Index(["a", "b"])], ids=str)
def test_several_columns_may_be_ignored(ignore):
    frame = pd.DataFrame({"x": range(4), "y": 0, "a": [1, 1, 2, 2], "b": [1, 1, 1, 2]})
    assert len(read_ink(frame, columns={"ignore": ignore}).data) == 1


def test_the_strokes_of_symbols_may_be_interleaved(read):
    symbols = read("a.csv", "sample,stroke,x,y\nb,0,0,0\na,0,1,1\na,0,2,2\nb,1,3,3\nb,1,4,4")
    assert strokes(symbols) == [[[[0, 0]], [[3, 3], [4, 4]]], [[[1, 1], [2, 2]]]]


@pytest.mark.parametrize("row", ['1, 2, "a,b"', '1,2, "a,b" '])
def test_spaces_may_first_pad_a_cell_far_down(read, monkeypatch, row):
    monkeypatch.setattr(_table, "_HEAD_SIZE", 20)
    symbols = read("a.csv", "x,y,label\n" + '1,2,"a,b"\n' * 3 + row)
    assert contents(symbols) == [("a,b", [[[1, 2]] * 4])]


def test_a_symbol_that_never_touches_is_skipped(read):
    with pytest.warns(UserWarning, match="the symbol from line 3 has no points"):
        symbols = read("a.csv", "sample,x,y,down\n1,0,0,1\n2,1,1,0\n3,2,2,1\n3,3,3,1")
    assert strokes(symbols) == [[[[0, 0]]], [[[2, 2], [3, 3]]]]
    assert symbols.positions.tolist() == [0, 2]


def test_writers_may_number_their_samples_afresh(read):
    symbols = read("a.csv", "writer,sample,x,y\n01,1,0,0\n01,1,1,1\n1,1,2,2\n1,1,3,3")
    assert strokes(symbols) == [[[[0, 0], [1, 1]]], [[[2, 2], [3, 3]]]]
    assert symbols.meta["writer"].tolist() == ["01", "1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no header row"),
        ("x,y", "no rows"),
        ("sample,x,y\n1,0,0\n2,0,1e30", "symbol from line 3 has a coordinate"),
        ("x,y,X\n1,2,3", "'x' and 'X' could each be x"),
        ("x,y\n1,2\n1,5,2,5", "line 3 .* more cells"),
        ("Title\nx,y\n\n1,n/a", "y is 'n/a', not a number, on line 4"),
        ('x,y\n"1,200",5', "decimals or thousands"),
        ("x;y\n950;5\n1.020;6", "'1.020' on line 3 could have decimals or thousands"),
        ("x;y\n950;5\n5;1,020", "'1,020' on line 3 could have decimals or thousands"),
        ("x;y\n1,5;2.5", "'1,5' on line 2 could mark decimals or thousands"),
        ('x,y,label\n1,2,a\n3,4,"', "line 3 .*quote is not closed"),
        ('word,drawing\na,"[[[1, 2]"', "drawing on line 2: bad JSON"),
        ("label,x,y\na,1,2\nb,3,4", "label changes within a symbol on line 3"),
        ("writer,x,y\nAnn,1,2\nAn,3,4\nAn,5,6", "writer changes within a stroke on line 3"),
        ("stroke,x,y\n0,1,2\n1,3,4\n0,5,6", "line 4 returns to an earlier stroke"),
        ('label\tx\ty\n"\t1\t2\n"\t3\t4', "line 2 .*holds whole rows"),
        ('x,y,label\n1,2,"\n3,4,"', "line 2 .*holds whole rows"),
        ("take,x,y\n1,0,0\n1,1,1\n2,5,0\n2,6,1", "'take' changes within a symbol on line 4"),
        ("nr,x,y\nA,0,0\n,1,1\nB,5,0\n,6,1", "'nr' changes within a symbol on line 4"),
        ("nr,stroke,x,y\n1,0,0,0\n1,1,1,1\n2,2,2,2\n2,3,3,3", "'nr' changes"),
        ("who,sample,x,y\nA,1,0,0\nA,1,1,1\nB,1,5,0\nB,1,6,1", "'who' changes"),
        ("sample,x,y\n1,1,2\n,3,4", "sample is missing on line 3"),
        ("sample,label,x,y\n1,a,1,2\n2,a,3,4\n3,a,5,6", "counts rows"),
        ("label,x,y\né,1,2".encode("cp1252"), "line 2 is not UTF-8"),
        pytest.param(b"x,y\n" + b"1,2\n" * 20_000 + b"\xe9", "line 20002 is not UTF-8", id="late"),
    ],
)
def test_errors(read, text, cause):
    with pytest.raises(ValueError, match=f"a.csv: .*{cause}"):
        read("a.csv", text)


@pytest.mark.parametrize("delimiter", "\t;| ")
@pytest.mark.parametrize("xs", ["950 1.020", "1.020 1.060", "950 1.000", "-1,020 7"])
def test_a_mark_that_could_part_thousands_is_refused(read, delimiter, xs):
    text = "\n".join([f"x{delimiter}y", *(f"{x}{delimiter}5" for x in xs.split())])
    with pytest.raises(ValueError, match=r"on line \d could have decimals or thousands"):
        read("a.tsv", text)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("x,y\n1.020,950", [1.02, 950]),
        ("x\ty\n1.020\t2.500", [1.02, 2.5]),
        ("x;y\n1,020;2,500", [1.02, 2.5]),
        ("x\ty\n1.020\t950\n0.5\t1", [1.02, 950]),
        ("x\ty\n1,020\t950\n0,125\t1", [1.02, 950]),
    ],
)
def test_the_other_numbers_may_show_the_decimal_mark(read, text, point):
    assert read("a.csv", text).data.points[0].tolist() == point


def test_decimal_commas_in_a_frame():
    assert strokes(read_ink(pd.DataFrame({"x": ["1,5"], "y": [2]}))) == [[[[1.5, 2]]]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Time (s)", [0, 0, 0, 1, 1, 1]),
        ("Zeit", [0, 8, 8, 16, 24, 32]),
        ("tilt_x", [3, 3, 5, 5, 3, 3]),
        ("phase", ["down", "move", "move", "move", "move", "up"]),
        ("device", ["pen"] * 6),
        ("direction", ["up"] * 6),
        ("state", [1] * 6),
        ("extra", [[0]] * 3 + [[1]] * 3),
    ],
)
def test_a_column_that_identifies_nothing_is_ignored(name, values):
    frame = pd.DataFrame({"x": range(6), "y": 0})
    assert read_ink(frame.assign(**{name: values})).data == read_ink(frame).data


@pytest.fixture(scope="module")
def drawn():
    return make_symbols(20, random_state=0).data.to_frame()


@pytest.mark.parametrize("absent", [[], ["stroke"], ["sample", "stroke"]])
def test_clocks_and_slow_measurements_are_ignored(read, drawn, absent):
    clean, rows = drawn.drop(columns=absent), np.arange(len(drawn))
    frame = clean.assign(t_ms=rows * 5 // 15.625 * 15.625, pitch=rows // 25, az=rows // 40 % 3)
    for symbols in read_ink(frame), read("a.csv", frame.to_csv()):
        assert symbols.data == read_ink(clean).data


@pytest.mark.parametrize("name", ["candidate", "trace_group", "take"])
@pytest.mark.parametrize("size", [2, 5, 40])
def test_an_identifier_is_named_even_where_the_pen_does_not_leap(name, size):
    rows = np.arange(3 * size)
    frame = pd.DataFrame({"x": rows, "y": 0, name: rows // size})
    with pytest.raises(ValueError, match=f"'{name}' changes .* row {size}.*columns=.*'ignore'"):
        read_ink(frame)
    assert (
        np.diff(read_ink(frame, columns={"sample": name}).data.symbol_offsets).tolist() == [1] * 3
    )
    assert read_ink(frame, columns={"stroke": name}).data.symbol_offsets.tolist() == [0, 3]
    assert read_ink(frame, columns={"ignore": name}).data.symbol_offsets.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "samples", "is_clear"),
    [
        ("pointerId", {}, True),
        ("colour", {}, True),
        ("take", {}, False),
        ("take", {"session": 1}, False),
        ("take", {"sample": 1}, True),
        ("session", {"trial_id": 1}, False),
    ],
)
def test_a_column_that_changes_between_the_strokes_of_one_symbol(name, samples, is_clear):
    clean = Ink([[[(0, y), (1, y), (2, y)] for y in range(3)]]).to_frame()
    frame = clean.drop(columns="sample").assign(**{name: clean["stroke"]}, **samples)
    if is_clear:
        assert read_ink(frame).data == read_ink(clean).data
    else:
        with pytest.raises(ValueError, match=f"'{name}' changes"):
            read_ink(frame)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_columns_overrule_the_known_names(read, name):
    text = "Export\nh;v;Nr;x;label;Zeichen;Wer;id\n1;2;7;0;p;a;Ann;1\n3;4;7;0;q;a;Ann;2"
    columns = {"x": "h", "y": "v", "sample": "nr", "label": "Zeichen", "writer": "Wer"}
    symbols = read(name, text, partial(read_ink, columns={**columns, "ignore": ["id", "absent"]}))
    assert contents(symbols) == [("a", [[[1, 2], [3, 4]]])]
    assert symbols.meta["writer"].tolist() == ["Ann"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"take": "sample"}, "columns must map some of x, y"),
        (["x", "y"], "columns must map"),
        ({"sample": ["a", "b"]}, "one name for each role"),
        ({"x": "y", "y": "y"}, "same name"),
        ({"sample": "take"}, "names 'take' as sample, but there is only 'x', 'y'"),
    ],
)
def test_bad_columns(columns, cause):
    with pytest.raises(ValueError, match=cause):
        read_ink(pd.DataFrame({"x": [0], "y": 0}), columns=columns)


def test_a_row_may_hold_a_whole_drawing(read):
    frame = pd.DataFrame({"drawing": [[[[0, 8], [1, 2]]]] * 2, "word": ["01", "b"], "user": 7})
    as_text = frame.to_csv(sep=";")
    for symbols in read_ink(frame), read("a.csv", "Drawing\n" + as_text), read("a.txt", as_text):
        assert contents(symbols) == [(word, [[[0, 1], [8, 2]]]) for word in ("01", "b")]
        assert symbols.meta["writer"].tolist() == ["7", "7"]


@pytest.mark.parametrize("options", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}])
def test_the_size_of_a_chunk_changes_nothing(read, monkeypatch, drawn, options):
    frame = drawn[:300].assign(label=lambda rows: rows["sample"].map("0{}".format))
    monkeypatch.setattr(_table, "CHUNK_ROWS", 37)
    symbols = read("a.csv", frame.to_csv(**options))
    assert contents(symbols) == contents(read_ink(frame))


# On a chunk's first row, pandas 2 drops what lies beyond a blank extra cell, which shifts nothing.
@pytest.mark.parametrize(("row", "extra"), [*product(range(2, 9), [",5", ",5,6"]), (6, ",,,6")])
def test_a_row_with_too_many_cells_is_found_in_any_chunk(read, monkeypatch, row, extra):
    monkeypatch.setattr(_table, "CHUNK_ROWS", 3)
    monkeypatch.setattr(_table, "MAX_TITLE_ROWS", 1)
    lines = ["x,y", *["1,2"] * 8]
    lines[row - 1] += extra
    with pytest.raises(ValueError, match=f"line {row} .*more cells"):
        read("a.csv", "\n".join(lines))


def test_a_symbol_past_the_limit_is_refused_before_the_rest_is_read(read, monkeypatch):
    monkeypatch.setattr(_table, "CHUNK_ROWS", 10)
    monkeypatch.setattr(_symbols, "MAX_POINTS", 25)
    assert len(read("a.csv", "sample,x,y\n" + "1,0,0\n" * 25 + "2,0,0\n" * 25).data) == 2
    with pytest.raises(ValueError, match="by line 31, a symbol has more than the limit of 25"):
        read("a.csv", "sample,x,y\n" + "1,0,0\n" * 100 + "broken")


def test_frames_joined_under_unnamed_keys_are_not_merged():
    frame = pd.DataFrame({"x": [0, 1], "y": 0})
    with pytest.raises(ValueError, match="'level_0' changes"):
        read_ink(pd.concat({"a": frame, "b": frame}))


def test_a_frame_names_its_faulty_row():
    with pytest.raises(ValueError, match="y is missing on row b"):
        read_ink(pd.DataFrame({"x": [1, 2], "y": [1, None]}, index=["a", "b"]))


coordinates = st.floats(-1e18, 1e18)
points = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=3)
labels = st.sampled_from([None, "NA", "01", "1", ",", '"', "<", "é"])


@given(st.lists(st.tuples(st.lists(points, min_size=1, max_size=3), labels), min_size=1))
def test_to_frame_reads_back(read, rows):
    samples, target = map(list, zip(*rows, strict=True))
    frame = Ink(samples).to_frame(target)
    indexed = frame.set_index(["sample", "stroke"])
    for symbols in read_ink(frame), read_ink(indexed), read("a.csv", frame.to_csv()):
        assert symbols.data == Ink(samples)
        assert symbols.target.tolist() == target


def test_to_frame_needs_a_label_for_each_symbol():
    with pytest.raises(ValueError, match="one entry for each of the 1"):
        Ink([[[(0, 0)]]]).to_frame(["a", "b"])


def test_a_session_separates_samples_where_nothing_else_does():
    frame = pd.DataFrame({"session": [1, 1, 2, 2], "label": "-", "x": [0, 1, 0, 1], "y": 0})
    assert len(read_ink(frame).data) == 2
