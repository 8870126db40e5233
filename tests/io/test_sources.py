import bz2
import errno
import gzip
import io
import lzma
import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from skstroke.io import _packed, _sources, read_images, read_ink
from skstroke.io._ink import _read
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


UNIX_COMPRESSED = bytes.fromhex("1f9d902ea01471f285c8932b4e14c40021432143870d01")


@pytest.mark.parametrize("name", ["a.tra.Z", "a.zip", "a.zip/a.tra.Z"])
def test_unix_compress(tmp_path, name):
    write(tmp_path, {"a.tra.Z": UNIX_COMPRESSED, "a.zip": zipped({"a.tra.Z": UNIX_COMPRESSED})})
    assert strokes(read_ink(tmp_path / name)) == [[[[1, -2]] * 3]]


def test_unix_compress_that_is_damaged(read):
    with pytest.raises(ValueError, match=r"a\.tra\.Z: Invalid code"):
        read("a.tra.Z", UNIX_COMPRESSED[:12] + b"\xff" * 4)


def test_a_download_that_the_browser_has_decompressed(read):
    assert read("a.inkml.gz", labelled("a")).target.tolist() == ["a"]


A = labelled("a").encode()


@pytest.mark.parametrize(
    "files",
    [
        {"a.inkml": A, "a.inkml.gz": gzip.compress(A), "a.inkml.XZ": lzma.compress(A)},
        {"a.inkml.bz2": bz2.compress(A), "a.inkml.gz": gzip.compress(A)},
        {"s.zip": zipped({"a.inkml": A, "a.inkml.gz": gzip.compress(A)})},
        {"s/a.inkml": A, "s.zip": zipped({"a.inkml": A})},
        {"t/a.inkml": A, "s.tgz": tarred({"t/a.inkml": A}, "gz")},
        {"s.tar": tarred({"a.inkml": A}), "s.tar.gz": tarred({"a.inkml": A}, "gz")},
        {"a.inkml": A, "a.inkml~": A},
    ],
)
def test_copies_are_read_once(tmp_path, files):
    assert read_ink(write(tmp_path, files)).target.tolist() == ["a"]


def test_mnist_as_torchvision_leaves_it_is_read_once(tmp_path):
    files = {
        "t10k-images-idx3-ubyte": np.array([0x803, 1, 2, 2], ">u4").tobytes() + b"\0\0\0\xff",
        "t10k-labels-idx1-ubyte": np.array([0x801, 1], ">u4").tobytes() + b"\7",
    }
    write(tmp_path, files | {f"{name}.gz": gzip.compress(data) for name, data in files.items()})
    assert read_images(tmp_path).target.tolist() == ["7"]


def test_a_packed_file_that_differs_is_reported_or_read_if_named(tmp_path):
    write(tmp_path, {"a.inkml": labelled("b"), "a.inkml.gz": gzip.compress(A)})
    with pytest.warns(UserWarning, match=r"a.inkml.gz: it differs from .*a.inkml"):
        assert read_ink(tmp_path).target.tolist() == ["b"]
    assert read_ink(list(tmp_path.iterdir())).target.tolist() == ["b", "a"]


def test_members_that_only_share_a_name_are_all_read(tmp_path):
    archive = zipped({"a.inkml": A})
    write(tmp_path, {"a.inkml": labelled("b"), "s.zip": archive, "t.zip": archive})
    assert read_ink(tmp_path).target.tolist() == list("baa")


ACCENTED = '<?xml version="1.0" encoding="ISO-8859-1"?>' + labelled("é")


@pytest.mark.parametrize(
    "content",
    [
        ACCENTED,
        ACCENTED.encode("latin-1"),
        "\ufeffx,y,label\r\n1,2,é\r\n3,4,é\r\n",
        '{"label": "é", "strokes": [[[1, 2], [3, 4]]]}',
        gzip.compress(labelled("é").encode()),
        zipped({"a.inkml": labelled("é")}),
        tarred({"a.inkml": labelled("é")}, "gz"),
    ],
    ids=["text", "bytes", "table", "json", "gzip", "zip", "tgz"],
)
def test_a_file_in_memory(content):
    stream = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
    symbols = read_ink(stream)
    assert (symbols.target.tolist(), strokes(symbols)) == (["é"], [[[[1, 2], [3, 4]]]])
    assert (symbols.files, stream.tell()) == ([], 0)


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_finds_its_companions(tmp_path, mode):
    write(tmp_path, {"a.dat": '.INCLUDE b.dat\n.SEGMENT D 0 ? "1"', "b.dat": ".PEN_DOWN 1 2"})
    with (tmp_path / "a.dat").open(mode) as stream:
        symbols = read_ink(stream)
    assert symbols.target.tolist() == ["1"]
    assert symbols.files == [str(tmp_path.resolve() / name) for name in ("a.dat", "b.dat")]


def test_open_files_keep_their_order_and_take_no_folder_label():
    labels = list("zyxwvutsrqpo")
    streams = [io.StringIO(labelled(label)) for label in labels]
    streams.append(io.StringIO("x,y\n1,2"))
    assert read_ink(streams, folder_labels=True).target.tolist() == [*labels, None]


def test_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, A)
    os.close(writing)
    with os.fdopen(reading, "rb") as stream:
        assert read_ink(stream).target.tolist() == ["a"]


def test_an_image_in_memory():
    stream = io.BytesIO()
    Image.fromarray(np.pad(np.uint8([[0]]), 2, constant_values=255)).save(stream, "png")
    stream.seek(0)
    images = read_images(stream)
    assert (images.target.tolist(), images.data.sum()) == ([None], 1)


@pytest.mark.parametrize("source", ["", "a.tgz"])
def test_a_large_archive_is_not_unpacked_in_memory(tmp_path, source):
    files = {"a.inkml": A, **{f"{number}.wav": bytes(4 << 20) for number in range(16)}}
    write(tmp_path, {"a.tgz": tarred(files, "gz")})
    read_ink(io.BytesIO(A))
    tracemalloc.start()
    labels = read_ink(tmp_path / source).target.tolist()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert labels == ["a"]
    assert peak < 20 << 20


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "No memory")])
@pytest.mark.parametrize("source", ["set", "set/c.zip"])
@pytest.mark.parametrize("step", [(_read, "gather"), (_sources.Spool, "keep")])
def test_running_out_of_memory_is_no_fault_of_the_file(folder, monkeypatch, error, source, step):
    def fail(*args):
        raise error

    monkeypatch.setattr(*step, fail)
    with pytest.raises(type(error)):
        read_ink(folder / source)


def test_pandas_running_out_of_memory_is_no_fault_of_the_file(tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise pd.errors.ParserError("Error tokenizing data. C error: out of memory")

    monkeypatch.setattr(pd, "read_csv", fail)
    with pytest.raises(MemoryError):
        read_ink(write(tmp_path, {"a.csv": "x,y\n" + "1,2\n" * 50_000}))


def test_accents_are_composed_in_labels_and_writers(tmp_path):
    notes = '<annotation type="truth">e\u0301</annotation>'
    notes += '<annotation type="writer">o\u0308</annotation>'
    files = {"a.inkml": inkml(f"{notes}<trace>1 2</trace>"), "b.csv": "x,y,label,writer\n1,2,é,ö"}
    symbols = read_ink(write(tmp_path, files))
    assert (set(symbols.target), set(symbols.meta["writer"])) == ({"\xe9"}, {"\xf6"})


def test_positions_count_the_skipped_symbols(read):
    groups = (f"<traceGroup><trace>{points}</trace></traceGroup>" for points in ("1 2", "", "3 4"))
    with pytest.warns(UserWarning, match="Skipped 1"):
        assert read("a.inkml", inkml("".join(groups))).positions.tolist() == [0, 2]
