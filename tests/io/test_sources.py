import bz2
import gc
import gzip
import io
import lzma

import pytest

from skstroke.io import _packed, read_ink
from tests.io.helpers import inkml, labelled, strokes, tarred, write, zipped

FILES = {
    "b/2.inkml": labelled("c"),
    "b/10.inkml.gz": gzip.compress(labelled("b").encode()),
    "a.inkml": labelled("a"),
    "c.zip": zipped({"1.inkml": labelled("d")}),
    "README.txt": "Not ink.",
    "__MACOSX/._a.inkml": b"\0\5",
}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "set", FILES)
    packed = {"set.zip": zipped(FILES), "set.tar": tarred(FILES), "set.tgz": tarred(FILES, "gz")}
    return write(tmp_path, packed)


@pytest.mark.parametrize("name", ["set", "set.zip", "set.tar", "set.tgz"])
def test_folders_and_archives_are_read_alike(folder, name):
    symbols = read_ink(folder / name)
    assert symbols.target.tolist() == list("abcd")
    assert symbols.skipped.empty
    assert read_ink(symbols.meta["source"]).target.tolist() == list("abcd")
    assert read_ink(folder / name / "b").target.tolist() == list("bc")
    assert read_ink(folder / name, pattern=["*/a.*", "*/2.*"]).target.tolist() == list("ac")


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(read, suffix, codec):
    data = codec.compress(labelled("a").encode())
    assert read(f"a.inkml.{suffix}", data).target.tolist() == ["a"]
    with pytest.raises(ValueError, match="ended before"):
        read(f"a.inkml.{suffix}", data[:-20])


def test_expressions_differ_across_sources(folder):
    symbols = read_ink([folder / "set", folder / "set.zip", folder / "set.tar"])
    assert symbols.meta["expression"].nunique() == 12


@pytest.mark.parametrize(
    "paths", ["set set", "set set/a.inkml", "set/b/../b set", "set set/c.zip", "set.zip set.zip/b"]
)
def test_a_file_that_several_paths_lead_to_is_read_once(folder, paths):
    assert sorted(read_ink([folder / path for path in paths.split()]).target) == list("abcd")


def test_a_broken_file_is_an_error_if_it_is_named_as_well_as_found(tmp_path):
    write(tmp_path, {"a.inkml": labelled("a"), "b.inkml": ""})
    with pytest.raises(ValueError, match="empty"):
        read_ink([tmp_path, tmp_path / "b.inkml"])


def test_broken_files_are_skipped_under_one_warning(tmp_path):
    write(tmp_path, {"a.inkml": labelled("a"), "b.inkml": "", "c.zip": "PK", "d.csv": "x,y\n1,"})
    with pytest.warns(UserWarning, match="Skipped 3") as caught:
        symbols = read_ink(tmp_path)
    assert [warning.filename for warning in caught] == [__file__]
    assert symbols.target.tolist() == ["a"]
    assert [source[-5:] for source in symbols.skipped["source"]] == ["inkml", "c.zip", "d.csv"]


def test_folder_labels(tmp_path):
    bare = inkml("<trace>1 2</trace>")
    write(tmp_path, {"01/a.inkml": bare, "01/b.inkml": labelled("own"), "e\u0301/a.inkml": bare})
    assert read_ink(tmp_path).target.tolist() == [None, "own", None]
    assert read_ink(tmp_path, folder_labels=True).target.tolist() == ["01", "own", "é"]


def test_unflagged_utf8_names_in_a_zip(tmp_path):
    data = zipped({"@@/a.inkml": inkml("<trace>1 2</trace>")}).replace(b"@@/", "é/".encode())
    path = write(tmp_path, {"a.zip": data}) / "a.zip"
    assert read_ink(path, folder_labels=True).target.tolist() == ["é"]


@pytest.mark.parametrize("name", ["gone", "set.zip/gone"])
def test_a_missing_source(folder, name):
    with pytest.raises(ValueError, match="gone: no such file"):
        read_ink(folder / name)
    assert gc.isenabled()


def test_an_open_file_is_not_taken_for_a_list_of_paths():
    with pytest.raises(ValueError, match="Expected the path"):
        read_ink(io.StringIO("x,y\n1,2"))


def test_a_folder_without_ink(tmp_path):
    with pytest.raises(ValueError, match="No ink file was found"):
        read_ink(tmp_path)


def test_a_file_is_read_once_whatever_links_lead_to_it(folder):
    for link, target in (
        ("0.bak", "a.inkml"),
        ("e.inkml", "a.inkml"),
        ("f", "b"),
        ("g.zip", "c.zip"),
    ):
        (folder / "set" / link).symlink_to(target)
    assert read_ink(folder / "set").target.tolist() == list("abcd")
    assert read_ink([folder / "set/e.inkml", folder / "set/a.inkml"]).target.tolist() == ["a"]
    assert read_ink(folder / "set", pattern="*/e.inkml").target.tolist() == ["a"]


def test_a_link_up_the_tree_is_not_followed(folder):
    (folder / "set/b/up").symlink_to(folder / "set")
    assert read_ink(folder / "set").target.tolist() == list("abcd")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_stay_inside(read, pack):
    data = pack({"../a.inkml": labelled("a"), "b.unipen": ".INCLUDE ../../c.dat"})
    with pytest.warns(UserWarning, match="Skipped 2"):
        symbols = read("a.zip" if pack is zipped else "a.tar", data)
    assert symbols.skipped["reason"].str.contains("outside").all()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.csv.gz", gzip.compress),
        ("a.zip", lambda data: zipped({"a.csv": data})),
        ("a.zip", lambda data: zipped({"b.zip": zipped({"a.csv": data})})),
        ("a.tar.gz", lambda data: tarred({"a.csv": data}, "gz")),
    ],
)
def test_the_limit_on_unpacked_size(read, monkeypatch, name, pack):
    monkeypatch.setattr(_packed, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="more than the limit of 1 MB"):
        read(name, pack(b" " * (2 << 20)))


def test_the_limit_on_nested_archives(read):
    data = zipped({"a.inkml": labelled("a")})
    for _ in range(4):
        data = zipped({"a.zip": data})
    with pytest.warns(UserWarning, match="nested beyond the limit of 4"):
        assert len(read("a.zip", data).data) == 0


@pytest.mark.parametrize("name", ["set.zip", "set.tgz/b", "set/c.zip", "set/a.inkml"])
def test_files_names_the_file_on_disk(folder, name):
    assert read_ink(folder / name).files == [str(folder.resolve() / name.removesuffix("/b"))]


def test_files_includes_those_passed_over(folder):
    found = read_ink(folder / "set", pattern="*/a.*").files
    assert found == sorted(str(folder.resolve() / "set" / it) for it in FILES if "MACOSX" not in it)


@pytest.mark.parametrize(
    ("y_axis", "signs"), [("auto", (1, -1)), ("up", (-1, -1)), ("down", (1, 1))]
)
def test_y_axis(tmp_path, y_axis, signs):
    write(tmp_path, {"a.csv": "x,y\n1,2", "b.unipen": ".PEN_DOWN\n1 2"})
    assert strokes(read_ink(tmp_path, y_axis=y_axis)) == [[[[1, 2 * sign]]] for sign in signs]
