"""No command replaces its data, and a failed write costs nothing that was there."""

import json
import os
import shutil
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.io.helpers import zipped
from tests.limits import full_disk

# Each ends with the option that names its output.
WRITERS = {
    "train": ["train", "--model", "1nn", "-o"],
    "evaluate": ["evaluate", "--model", "1nn", "--folds", 2, "--report"],
    "show": ["show", "--limit", 1, "-o"],
}
OUTPUTS = [
    ("train", "model.skstroke"),
    ("evaluate", "report.html"),
    *(("show", f"sheet.{kind}") for kind in ("png", "pdf")),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    return Path(shutil.copy("train.csv", tmp_path / "data")).parent


def assert_refused(run, command, output, *data):
    before = output.read_bytes()
    status, out, err = run(*WRITERS[command], output, *data)
    assert (status, out) == (1, "")
    assert "would be overwritten" in err
    assert output.read_bytes() == before


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    "name",
    ["broken.inkml", "notes.md", "photo.png", "page.html", ".hidden.png", "a.xopp~", ".old/a.png"],
)
def test_a_file_that_was_passed_over_is_kept(run, folder, command, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("<!DOCTYPE html>\n<p>Mine")
    assert_refused(run, command, folder / name, folder)


def test_a_hidden_file_is_kept_behind_any_link(run, folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (folder / "linked").symlink_to(outside)
    (tmp_path / "alias").symlink_to(folder / ".inside")
    for output in folder / "linked" / ".hidden", tmp_path / "alias":
        output.write_text("Mine")
        assert_refused(run, "train", output, folder)


def test_a_file_beside_the_data_folder_is_replaced(run, folder, tmp_path):
    (tmp_path / "model").write_text("earlier")
    assert run(*WRITERS["train"], folder / ".." / "model", folder).status == 0


def test_an_archive_that_gave_no_file_is_kept(run, tmp_path):
    (tmp_path / "more.zip").write_bytes(zipped({".hidden": "Mine"}))
    assert_refused(run, "train", tmp_path / "more.zip", "train.csv", tmp_path / "more.zip")


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_labels_beside_idx_images_are_kept_under_any_name(run, tmp_path, command, link):
    images, labels = tmp_path / "a-images-idx3-ubyte.bin", tmp_path / "a-labels-idx1-ubyte.bin"
    images.write_bytes(struct.pack(">4I", 0x803, 4, 3, 3) + bytes(range(36)))
    labels.write_bytes(struct.pack(">2I", 0x801, 4) + bytes([0, 1, 0, 1]))
    if link:
        link(labels, labels := tmp_path / "link.png")
    assert_refused(run, command, labels, images)


def test_the_list_of_labels_in_a_folder_of_images_is_kept(run, tmp_path):
    shutil.copytree("scans/1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "labels.csv").write_text("file,label\n1.png,one\n")
    assert_refused(run, "train", tmp_path / "labels.csv", tmp_path)


def test_an_included_file_is_kept(run, tmp_path):
    (tmp_path / "head.doc").write_text(".COORD X Y\n")
    (tmp_path / "a.unipen").write_text(
        '.INCLUDE head.doc\n.SEGMENT DIGIT 0 ? "1"\n.PEN_DOWN\n 1 2\n 1 9\n.PEN_UP\n'
    )
    assert_refused(run, "train", tmp_path / "head.doc", tmp_path / "a.unipen")


def test_a_skipped_file_of_the_test_set_is_kept(run, folder):
    broken = Path(shutil.copy("broken.inkml", folder))
    status, _, err = run("evaluate", "test.csv", "--test", folder, "--report", broken)
    assert status == 1
    assert "would be overwritten" in err


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_command_replaces_only_its_own_output_in_the_data_folder(run, folder, command, name):
    for _ in range(2):
        assert run(*WRITERS[command], folder / name, folder).status == 0
    for other in WRITERS.keys() - {command}:
        assert_refused(run, other, folder / name, folder)


def test_a_sheet_that_was_read_as_a_sample_is_kept(run, tmp_path):
    assert run(*WRITERS["show"], tmp_path / "sheet.png", "scans").status == 0
    assert_refused(run, "show", tmp_path / "sheet.png", tmp_path)


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_cannot_be_written_is_refused_before_reading(run, tmp_path, command):
    (tmp_path / "link.png").symlink_to(tmp_path / "absent" / "file.png")
    (tmp_path / "loop.png").symlink_to("loop.png")
    for output, reason in [
        (tmp_path / "link.png", "no folder"),
        (tmp_path / "loop.png", "regular file"),
        (os.devnull, "regular file"),
    ]:
        (line,) = run(*WRITERS[command], output, "train.csv").err.splitlines()
        assert reason in line


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_failed_write_keeps_the_earlier_file(run, tmp_path, command, name):
    (tmp_path / name).write_text("earlier")
    with full_disk(500):
        status, out, err = run(*WRITERS[command], tmp_path / name, "train.csv")
    assert status == 1
    assert name in err.splitlines()[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert ("Accuracy" in out) == (command == "evaluate")


@pytest.mark.filterwarnings("always")
def test_a_study_survives_a_cache_that_fills_up(run, tmp_path):
    command = "evaluate", "train.csv", "--model", "1nn", "--json", "--cache", tmp_path / "cache"
    with full_disk(300):
        first = run(*command)
    assert json.loads(first.out)["accuracy"] == json.loads(run(*command).out)["accuracy"]


def test_a_cache_in_the_data_folder_is_not_read_as_data(run, folder):
    command = "evaluate", folder, "--model", "1nn", "--json", "--cache", folder / "cache"
    assert run(*command).out == run(*command).out


def test_a_control_character_in_a_label_is_spelled_out_in_svg(run, tmp_path):
    (tmp_path / "a.ndjson").write_text(
        json.dumps({"word": "a\x01b", "drawing": [[[0, 4, 9], [0, 5, 9]]]})
    )
    assert run("show", tmp_path / "a.ndjson", "-o", tmp_path / "sheet.svg").status == 0
    assert ElementTree.parse(tmp_path / "sheet.svg").getroot().tag.endswith("svg")
    assert "a\\x01b" in (tmp_path / "sheet.svg").read_text()
