import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstroke import Ink
from skstroke.datasets import make_symbols
from skstroke.io import read_ink
from tests.io.helpers import contents, strokes

TWO_POINTS = [("NA", [[[1.5, -2], [3, 4]]])]


@pytest.mark.parametrize(
    "text",
    [
        "label\tx\ty\nNA\t1,5\t-2\nNA\t3\t4",
        "sep=;\nY (mm);X (mm);Class\n−2;1,5;NA\n4;3;NA",
        'label,x,y,\n"NA","1,5",-2,\n,,,\nNA,3,4',
        "Export of x and y\n\nlabel x y\nNA  1.5 -2\nNA 3 4",
        ",Sample ID,label,pos_x,pos_y,time\n0,a,NA,1.5,-2,7\n1,a,,3,4,8",
    ],
)
def test_forms(read, text):
    assert contents(read("a.csv", text)) == TWO_POINTS


def test_a_column_of_file_names_parts_the_samples(read):
    symbols = read("a.csv", 'File name,x,y,note\na,0,0,"two,\nlines"\na,1,1\nb,2,2\nb,3,3')
    assert strokes(symbols) == [[[[0, 0], [1, 1]]], [[[2, 2], [3, 3]]]]


def test_writers_may_number_their_samples_afresh(read):
    symbols = read("a.csv", "writer,sample,x,y\n01,1,0,0\n01,1,1,1\n1,1,2,2\n1,1,3,3")
    assert strokes(symbols) == [[[[0, 0], [1, 1]]], [[[2, 2], [3, 3]]]]
    assert symbols.meta["writer"].tolist() == ["01", "1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no header row"),
        ("x,y", "no rows"),
        ("x,y,X\n1,2,3", "'x' and 'X' could each be x"),
        ("x,y\n1,2\n1,5,2,5", "line 3 .* more cells"),
        ("Title\nx,y\n\n1,n/a", "y is 'n/a', not a number, on line 4"),
        ('x,y\n"1,200",5', "decimals or thousands"),
        ("x;y\n950;5\n1.020;6", "'1.020' on line 3 could have decimals or thousands"),
        ("x;y\n950;5\n5;1,020", "'1,020' on line 3 could have decimals or thousands"),
        ("x,y,pen_up\n1,2,0", "pen state"),
        ("label,x,y\na,1,2\nb,3,4", "label changes within a symbol on line 3"),
        ("writer,x,y\nAnn,1,2\nAn,3,4\nAn,5,6", "writer changes within a stroke on line 3"),
        ("stroke,x,y\n0,1,2\n1,3,4\n0,5,6", "line 4 returns to an earlier stroke"),
        ('label\tx\ty\n"\t1\t2\n"\t3\t4', "line 3 .*holds whole rows"),
        ('x,y,label\n1,2,"\n3,4,"', "line 3 .*holds whole rows"),
        ("take,x,y\n1,0,0\n1,1,1\n2,5,0\n2,6,1", "'take' changes within a symbol on line 4"),
        ("nr,x,y\nA,0,0\n,1,1\nB,5,0\n,6,1", "'nr' changes within a symbol on line 4"),
        ("nr,stroke,x,y\n1,0,0,0\n1,1,1,1\n2,2,2,2\n2,3,3,3", "'nr' changes"),
        ("who,sample,x,y\nA,1,0,0\nA,1,1,1\nB,1,5,0\nB,1,6,1", "'who' changes"),
        ("sample,x,y\n1,1,2\n,3,4", "sample is missing on line 3"),
        ("sample,label,x,y\n1,a,1,2\n2,a,3,4\n3,a,5,6", "counts rows"),
        ("label,x,y\né,1,2".encode("cp1252"), "line 2 is not UTF-8"),
    ],
)
def test_errors(read, text, cause):
    with pytest.raises(ValueError, match=f"a.csv: .*{cause}"):
        read("a.csv", text)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Time (s)", [0, 0, 0, 1, 1, 1]),
        ("Zeit", [0, 8, 8, 16, 24, 32]),
        ("Druck", [3, 3, 5, 5, 3, 3]),
        ("phase", ["down", "move", "move", "move", "move", "up"]),
        ("device", ["pen"] * 6),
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


@pytest.mark.parametrize("name", ["candidate", "section", "trace_group", "frame_id", "take"])
@pytest.mark.parametrize("period", [2, 20])
def test_an_identifier_is_noticed_whatever_its_name(drawn, name, period):
    frame = drawn[["x", "y"]].assign(**{name: drawn["sample"] % period})
    second = drawn["sample"].searchsorted(1)
    with pytest.raises(ValueError, match=f"'{name}' changes .* row {second}\\..* name it sample"):
        read_ink(frame)


@pytest.mark.parametrize(
    ("name", "of_strokes", "is_clear"),
    [
        ("contact", [2, 3, 4], True),
        ("pointerId", range(30), True),
        ("colour", ["red", "red", "blue"], True),
        ("take", [0, 0, 1], False),
        ("take", range(30), False),
    ],
)
def test_a_column_that_changes_between_the_strokes_of_one_symbol(name, of_strokes, is_clear):
    clean = Ink([[[(0, y), (1, y), (2, y)] for y in range(len(of_strokes))]]).to_frame()
    frame = clean.drop(columns="sample").assign(**{name: np.repeat(of_strokes, 3)})
    if is_clear:
        assert read_ink(frame).data == read_ink(clean).data
    else:
        with pytest.raises(ValueError, match=f"'{name}' changes"):
            read_ink(frame)


def test_a_column_may_describe_the_strokes_of_numbered_symbols():
    frame = pd.DataFrame({"sample": 0, "stroke": [0, 0, 1, 1], "x": range(4), "y": 0})
    assert read_ink(frame.assign(nib=[3, 3, 5, 5])).data == read_ink(frame).data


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
