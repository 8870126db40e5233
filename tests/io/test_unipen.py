import gzip

import pytest

from skstroke.io import read_ink
from skstroke.io._ink import _unipen_statements
from tests.io.helpers import contents, write, zipped

POINTS = ".PEN_DOWN\n1 1\n2 2\n.PEN_UP\n.PEN_DOWN\n3 3\n4 4\n.PEN_UP\n"
FIRST, SECOND = [[1, -1], [2, -2]], [[3, -3], [4, -4]]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("", [(None, [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER 1,0 ? "a"', [("a", [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER ? ? "\\""', [('"', [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER 0- ? "a"', [("a", [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER 0:1- OK "a"', [("a", [FIRST[1:], SECOND])]),
        ('.SEGMENT CHARACTER 0, 1 - "a"', [("a", [FIRST, SECOND])]),
        ('.SEGMENT WORD 0 ? "a\\ b"', [("a b", [FIRST])]),
        (".SEGMENT WORD 0 ? a\\ b", [("a b", [FIRST])]),
        (".segment CHARACTER 0 a", [("a", [FIRST])]),
        (".SEGMENT CHARACTER 0 OK", [(None, [FIRST])]),
        ('.SEGMENT CHARACTER 0:1-1:0 OK "a b"', [("a b", [FIRST[1:], SECOND[:1]])]),
        (
            '.HIERARCHY WORD CHARACTER\n.SEGMENT WORD 0-1 ? "ab"\n'
            '.SEGMENT CHARACTER 0 ? "a"\n.SEGMENT CHARACTER 1 ? "b"',
            [("a", [FIRST]), ("b", [SECOND])],
        ),
        (
            '.X_POINTS_PER_INCH 200\n.Y_POINTS_PER_INCH 100\n.SEGMENT CHARACTER 0 ? "a"',
            [("a", [[[1, -2], [2, -4]]])],
        ),
    ],
)
def test_segments(read, head, expected):
    assert contents(read("a.unipen", f"{head}\n{POINTS}")) == expected


def test_each_set_numbers_its_components_afresh(read):
    sets = [f'.START_SET\n.WRITER_ID {n}\n.SEGMENT DIGIT 0 ? "1"\n.PEN_DOWN\n{n} 0\n' for n in "78"]
    symbols = read("a.unipen", "".join(sets))
    assert contents(symbols) == [("1", [[[7, 0]]]), ("1", [[[8, 0]]])]
    assert symbols.meta["writer"].tolist() == ["7", "8"]


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ('.SEGMENT DIGIT 0-2 ? "1"', "line 1 refers to more than the 2 components"),
        ('.SEGMENT DIGIT 2- ? "1"', "line 1 refers to more than the 2 components"),
        (".PEN_DOWN 1 x", "after line 1 do not have 2 numbers"),
        ('.SEGMENT DIGIT 1-0 ? "1"', "line 1: the range 1-0 runs backward"),
        ('.SEGMENT DIGIT 0:0-0:9 ? "1"', "points that do not exist"),
        ('.SEGMENT DIGIT 0 ? "1', "line 1: a .SEGMENT is"),
        pytest.param(f".SEGMENT {'a' * 100_000} b c d", "a .SEGMENT is", id="long"),
        (".COORD T X Y", "after line 2 do not have 3 numbers"),
        ('.INCLUDE gone.dat\n.SEGMENT DIGIT 5 ? "1"', "gone.dat was not found"),
        (".INCLUDE a.unipen", "loop"),
        (".INCLUDE ../other.dat", "outside the data set"),
    ],
)
def test_errors(read, head, cause):
    with pytest.raises(ValueError, match=f"a.unipen: .*{cause}"):
        read("a.unipen", f"{head}\n{POINTS}")


@pytest.mark.parametrize("source", ["set", "set/data/1a", "set.zip", "set.zip/data"])
def test_included_points_are_read_once(tmp_path, source):
    files = {
        "data/1a/one.dat": '.INCLUDE site/points.dat\n.SEGMENT DIGIT 1 ? "1"',
        "include/site/points.dat": f".WRITER_ID ann\n{POINTS}",
    }
    write(tmp_path / "set", files)
    symbols = read_ink(write(tmp_path, {"set.zip": zipped(files)}) / source)
    assert contents(symbols) == [("1", [SECOND])]
    assert symbols.meta["writer"].tolist() == ["ann"]


def test_an_include_cannot_leave_by_a_link_or_a_full_path(tmp_path):
    files = {"other.dat": POINTS, "set/a.dat": ".INCLUDE link.dat"}
    write(tmp_path, {**files, "set/b.dat": f".INCLUDE {tmp_path / 'other.dat'}"})
    (tmp_path / "set/link.dat").symlink_to(tmp_path / "other.dat")
    for name in "a.dat", "b.dat":
        with pytest.raises(ValueError, match="outside the data set"):
            read_ink(tmp_path / "set" / name)


def test_an_open_range_ends_with_its_set(read):
    one_set = f'.START_SET\n.SEGMENT DIGIT 1- ? "1"\n{POINTS}'
    assert contents(read("a.unipen", one_set * 2)) == [("1", [SECOND])] * 2


@pytest.mark.parametrize(
    "text",
    [
        ".PEN_DOWN 1 1 2 2",
        ".PEN_DOWN 1\n1 2\n2",
        ".PEN_DOWN\n1\n1\n2\n2",
        ".COORD T X Y\n.PEN_DOWN 0 1 1 9 2 2",
        ".PEN_DOWN\r\n1\t1\r\n2\t2\r\n.PEN_UP\r\n\x1a",
    ],
)
def test_line_breaks_mean_nothing_among_numbers(read, text):
    assert contents(read("a.unipen", text)) == [(None, [FIRST])]


@pytest.mark.parametrize(("head", "row"), [("", "1 2 9"), (".COORD X Y", "1 2 9"), ("", "1 2 8 9")])
def test_undeclared_columns_are_not_taken_for_points(read, head, row):
    with pytest.raises(ValueError, match=r"after line 2 do not have 2 numbers each, as \.COORD"):
        read("a.unipen", f"{head}\n.PEN_DOWN\n{row}\n{row}")


@pytest.mark.parametrize("size", [12, 13, 20, 1000])
def test_chunks_change_neither_points_nor_line_numbers(read, monkeypatch, size):
    monkeypatch.setattr(_unipen_statements, "_CHUNK_CHARACTERS", size)
    assert contents(read("a.unipen", f"\n{POINTS * 5}")) == [(None, [FIRST, SECOND] * 5)]
    with pytest.raises(ValueError, match="after line 42 "):
        read("a.unipen", f"\n{POINTS * 5}.PEN_DOWN 1")


def both_ways(folder, files):
    """Read files from a folder and from an archive, which lie in a folder named data."""
    write(folder / "data/set", files)
    write(folder / "data", {"set.zip": zipped(files)})
    return [contents(read_ink(folder / "data" / source)) for source in ("set", "set.zip")]


@pytest.mark.parametrize("top", ["", "unipen/"])
def test_files_that_nothing_includes_are_no_symbols(tmp_path, top):
    files = {
        f"{top}data/1a/one.dat": '.INCLUDE site/data/head.doc\n.SEGMENT DIGIT 1 ? "1"',
        f"{top}include/site/data/head.doc": ".INCLUDE site/data/points.dat",
        f"{top}include/site/data/points.dat": POINTS,
        f"{top}include/site/data/other.dat": POINTS,
    }
    assert both_ways(tmp_path, files) == [[("1", [SECOND])]] * 2
    assert len(read_ink(tmp_path / f"data/set/{top}include/site/data/other.dat").data) == 1


def test_a_distribution_in_capitals(tmp_path):
    files = {
        "DATA/1A/ONE.DAT": '.INCLUDE site/points.dat\n.SEGMENT DIGIT 1 ? "1"',
        "INCLUDE/SITE/POINTS.DAT": POINTS,
        "INCLUDE/SITE/OTHER.DAT": POINTS,
    }
    assert both_ways(tmp_path, files) == [[("1", [SECOND])]] * 2


@pytest.mark.parametrize(
    "name",
    [
        r"site\points.dat",
        r"SITE\Points.DAT",
        r"..\include\site\points.dat",
        r'"C:\My Data\unipen\include\site\points.dat"',
        r"\\server\share\site\points.dat",
        "packed.dat",
    ],
)
def test_includes_as_windows_names_them(tmp_path, name):
    files = {
        "data/one.dat": f'.INCLUDE {name}\r\n.SEGMENT DIGIT 1 ? "1"\r\n',
        "include/site/points.dat": POINTS,
        "include/packed.dat.gz": gzip.compress(POINTS.encode()),
    }
    assert both_ways(tmp_path, files) == [[("1", [SECOND])]] * 2


def test_a_missing_description_does_no_harm(tmp_path):
    files = {"one.dat": f'.INCLUDE gone.doc\n.SEGMENT DIGIT 1 ? "1"\n{POINTS}'}
    assert both_ways(tmp_path, files) == [[("1", [SECOND])]] * 2


def test_what_a_broken_file_includes_is_no_symbol(tmp_path):
    write(tmp_path, {"a.dat": '.INCLUDE b.dat\n.SEGMENT DIGIT 9 ? "1"', "b.dat": POINTS})
    with pytest.warns(UserWarning, match="Skipped 1"):
        assert len(read_ink(tmp_path).data) == 0
