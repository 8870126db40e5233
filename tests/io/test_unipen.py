import pytest

from skstroke.io import read_ink
from tests.io.helpers import contents, write, zipped

POINTS = ".PEN_DOWN\n1 1\n2 2\n.PEN_UP\n.PEN_DOWN\n3 3\n4 4\n.PEN_UP\n"
FIRST, SECOND = [[1, -1], [2, -2]], [[3, -3], [4, -4]]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("", [(None, [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER 1,0 ? "a"', [("a", [FIRST, SECOND])]),
        ('.SEGMENT CHARACTER ? ? "\\""', [('"', [FIRST, SECOND])]),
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
        ('.SEGMENT DIGIT 1-0 ? "1"', "line 1: the range 1-0 runs backward"),
        ('.SEGMENT DIGIT 0:0-0:9 ? "1"', "points that do not exist"),
        ('.SEGMENT DIGIT 0 ? "1', "line 1: a .SEGMENT is"),
        pytest.param(f".SEGMENT {'a' * 100_000} b c d", "a .SEGMENT is", id="long"),
        (".COORD T X Y", "after line 2 are not lines of 3 numbers"),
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
