import gzip
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.dummy import DummyClassifier

from skstroke import SymbolClassifier, load, save
from skstroke.cli import _predict
from skstroke.cli._parser import MODELS
from skstroke.io import read_images, read_ink

INK_MODELS = sorted(set(MODELS) - {"pixels", "tangent"})
IMAGE_MODELS = sorted(set(MODELS) - {"context", "hbf49"})


def output_and_imports(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "skstroke", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return result.stdout, {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    output, imported = output_and_imports("evaluate", "--help")
    assert "skstroke.cli._parser" in imported
    assert not imported & {"numba", "numpy", "pandas", "sklearn"}
    assert all(name in output for name in MODELS)


def test_a_sheet_of_ink_does_not_wait_for_numba(tmp_path):
    _, imported = output_and_imports("show", "test.csv", "-o", tmp_path / "sheet.png")
    assert "matplotlib" in imported
    assert "numba" not in imported


def test_evaluate_without_data_says_that_it_is_synthetic(run):
    status, out, err = run("evaluate", "--model", "1nn", "--folds", 2)
    assert status == 0
    assert all(text in out for text in ["synthetic", "2 stratified folds", "Commonest confusions"])
    assert "2/2" in err


def test_evaluate_on_a_test_set_prints_strict_json(run):
    out = run("evaluate", "train.csv", "--test", "test.csv", "--json").out
    result = json.loads(out, parse_constant=pytest.fail)
    assert (result["n_train"], result["n_test"], result["n_classes"]) == (60, 12, 3)
    assert (result["model"], result["accuracy"], result["accuracy_std"]) == ("default", 1, None)
    assert min(result["fit_seconds"], result["predict_seconds"]) > 0


def test_evaluate_compares_models_by_writer_and_resumes(run, tmp_path):
    command = ["evaluate", "train.csv", "--by-writer", "--json", "--cache", tmp_path / "cache"]
    command += ["--model", "hbf49", "--model", "context", "--model", "tree"]
    out = run(*command, "--report", tmp_path / "report.html").out
    result = json.loads(out)
    assert [model["model"] for model in result["models"]] == ["hbf49", "context", "tree"]
    assert len(result["comparisons"]) == 3
    assert result["split"].startswith("4 folds by writer")
    assert result["split"] in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert run(*command).out == out  # Even the times are the same.


def test_evaluate_on_the_training_set_says_so(run):
    out = run("evaluate", "test.csv", "--test", "test.csv", "--model", "1nn").out
    assert "is the training set" in out


def test_evaluate_images(run):
    result = json.loads(run("evaluate", "scans", "--folds", 3, "--json").out)
    assert (result["n_train"], result["n_test"]) == (30, 15)
    assert result["accuracy"] > 0.9


@pytest.mark.parametrize("model", INK_MODELS)
def test_a_model_of_ink_labels_a_new_file(run, tmp_path, model):
    assert run("train", "train.csv", "-o", tmp_path / "model", "--model", model).status == 0
    lines = run("predict", tmp_path / "model", "unlabelled.csv").out.splitlines()
    sources, places, labels, _ = zip(*(line.split("\t") for line in lines), strict=True)
    assert (set(sources), places) == ({"unlabelled.csv"}, tuple(map(str, range(12))))
    assert (read_ink("test.csv").target == labels).sum() >= 10


@pytest.mark.parametrize("model", IMAGE_MODELS)
def test_a_model_of_images_labels_crops_of_another_size(run, tmp_path, model):
    assert run("train", "scans", "-o", tmp_path / "model", "--model", model).status == 0
    crop = Image.new("L", (20, 14), 255)
    crop.paste(Image.open("scans/2/2.png"), (5, 1))
    crop.save(tmp_path / "crop.png")
    (symbol,) = json.loads(run("predict", tmp_path / "model", tmp_path / "crop.png", "--json").out)
    assert symbol["label"] == "2"


def test_train_calibrates_on_the_writers_of_the_labelled_samples(run, tmp_path, monkeypatch):
    def fit(self, X, y, groups=None):
        given.append(groups)

    given = []
    monkeypatch.setattr(SymbolClassifier, "fit", fit)
    run("train", "train.csv", "unlabelled.csv", "-o", tmp_path / "model")
    assert list(given[0]) == read_ink("train.csv").meta["writer"].tolist()


def test_predict_holds_few_scores_at_a_time(run, tmp_path, monkeypatch):
    n_classes = n_samples = 3000
    model = DummyClassifier().fit(np.zeros(n_classes), np.arange(n_classes))
    monkeypatch.setattr(_predict, "load", lambda _: model)
    (tmp_path / "many.ndjson").write_text('{"drawing": [[[0, 4, 9], [0, 5, 9]]]}\n' * n_samples)
    tracemalloc.start()
    out = run("predict", "model", tmp_path / "many.ndjson", "--json").out
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [symbol["index"] for symbol in json.loads(out)] == list(range(n_samples))
    assert peak < 8 * n_samples * n_classes


def test_predict_gives_the_models_own_top_k(run, tmp_path):
    run("train", "scans", "-o", tmp_path / "model")
    symbols = json.loads(run("predict", tmp_path / "model", "scans", "--top", 9, "--json").out)
    labels, probabilities = load(tmp_path / "model").predict_top_k(read_images("scans").data, 9)
    assert [[guess["label"] for guess in symbol["top"]] for symbol in symbols] == labels.tolist()
    assert [symbol["top"][0]["probability"] for symbol in symbols] == probabilities[:, 0].tolist()


def test_predict_counts_an_empty_symbol_in_the_places_of_later_ones(run, tmp_path):
    run("train", "train.csv", "-o", tmp_path / "model", "--model", "1nn")
    line = [[[0, 4, 9], [0, 5, 9]]]
    drawings = (json.dumps({"drawing": strokes}) for strokes in (line, [], line))
    (tmp_path / "new.ndjson").write_text("\n".join(drawings))
    symbols = json.loads(run("predict", tmp_path / "model", tmp_path / "new.ndjson", "--json").out)
    assert [symbol["index"] for symbol in symbols] == [0, 2]


def test_predict_honours_a_models_reject_option(run, tmp_path):
    train = read_ink("train.csv")
    save(SymbolClassifier(reject_below=1).fit(train.data, train.target), tmp_path / "model")
    line = run("predict", tmp_path / "model", "test.csv", "--top", 2).out.splitlines()[0]
    assert line.split("\t")[2:5] == ["<rejected>", "", read_ink("test.csv").target[0]]


@pytest.mark.parametrize(("trained", "given"), [("train.csv", "scans"), ("scans", "test.csv")])
def test_predict_refuses_the_other_kind_of_data(run, tmp_path, trained, given):
    run("train", trained, "-o", tmp_path / "model")
    status, out, err = run("predict", tmp_path / "model", given)
    assert (status, out) == (1, "")
    assert "Was it trained on" in err


@pytest.mark.parametrize("model", ["default", "pixels"])
def test_predict_names_a_blank_crop(run, tmp_path, model):
    run("train", "scans", "-o", tmp_path / "model", "--model", model)
    Image.new("L", (12, 12), 255).save(tmp_path / "blank.png")
    command = "predict", tmp_path / "model", tmp_path / "blank.png", "scans/2/2.png"
    for options in [], ["--top", 3]:
        blank, two = (line.split("\t") for line in run(*command, *options).out.splitlines())
        assert (blank[1:], two[2]) == (["0", "<blank>", ""], "2")
    assert json.loads(run(*command, "--json").out)[0]["label"] == "<blank>"


def test_predict_keeps_a_class_that_was_taught_for_blank_crops(run, tmp_path):
    (tmp_path / "more" / "empty").mkdir(parents=True)
    for number in range(5):
        Image.new("L", (12, 12), 255).save(blank := tmp_path / "more" / "empty" / f"{number}.png")
    run("train", "scans", tmp_path / "more", "-o", tmp_path / "model")
    assert run("predict", tmp_path / "model", blank).out.split("\t")[2] == "empty"


def test_the_advice_on_columns_can_be_typed_and_adds_up(run, tmp_path):
    table = pd.read_csv("test.csv")
    doubtful = dict.fromkeys(["my take", "b", "c", "d, e"], table.index // 4)
    table.assign(**doubtful).to_csv(path := tmp_path / "own.csv", index=False)
    for source in path, tmp_path:
        assert "pass --columns 'sample=my take'. Else" in run("show", source).err
    ignored = (f"--columns=ignore={names}" for names in ("my take", "b,c", "d, e"))
    assert "samples 12" in run("show", path, *ignored).out
    path.write_text("a,b\n1,2")
    assert "pass --columns x=NAME,y=NAME" in run("show", path).err


def test_every_command_takes_a_tables_columns_and_its_y_axis(run, tmp_path):
    table = pd.read_csv("test.csv")
    table.assign(y=-table["y"]).to_csv(upward := tmp_path / "upward.csv", index=False)
    table = table.assign(y=-table["y"]).rename(columns={"x": "across, mm", "y": "up"})
    table.to_csv(path := tmp_path / "own.csv", index=False)
    own = path, "--columns", "x=across, mm,y=up", "--y-axis", "up"

    def answers(*data):
        out = run("predict", tmp_path / "model", *data).out
        return [line.split("\t")[1:] for line in out.splitlines()]

    assert run("train", *own, "-o", tmp_path / "model", "--model", "hbf49").status == 0
    assert len(answers(*own)) == 12
    assert answers(*own) == answers("test.csv") != answers(upward)
    assert run("show", *own).status == run("evaluate", *own, "--model", "1nn").status == 0
    command = "evaluate", "test.csv", "--model", "1nn", "--json", "--test", upward
    assert json.loads(run(*command, "--test-y-axis", "up").out)["accuracy"] == 1


def test_folders_can_label_ink_and_skipped_files_are_named(run, tmp_path):
    for label, stroke in ("-", [[0, 0], [9, 0]]), ("1", [[0, 0], [0, 9]]):
        (tmp_path / label).mkdir()
        (tmp_path / label / "a.json").write_text(
            json.dumps([[{"x": x, "y": y} for x, y in stroke]])
        )
    shutil.copy("broken.inkml", tmp_path)
    status, out, err = run("train", tmp_path, "--folder-labels", "-o", tmp_path / "model")
    assert status == 0
    assert "2 samples of 2 classes" in out
    assert "Skipped" in err
    assert "broken.inkml" in err


@pytest.mark.parametrize("data", [[], ["train.csv", "--label", "1"], ["unlabelled.csv"], ["scans"]])
def test_show_writes_a_picture(run, tmp_path, data):
    assert run("show", *data, "--limit", 12, "-o", tmp_path / "sheet.png").status == 0
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.convert("L").getextrema()[0] < 50


@pytest.mark.parametrize("label", ["\xe9", "e\u0301"])
def test_show_finds_a_label_in_either_spelling(run, tmp_path, label):
    (tmp_path / "a.ndjson").write_text(json.dumps({"word": label, "drawing": [[[0], [0]]]}))
    assert run("show", tmp_path / "a.ndjson", "--label", label).status == 0


def test_show_without_tex_is_one_line(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, err = run("show", "train.csv", "--limit", 1, "-o", tmp_path / "sheet.pgf")
    assert status == 1
    assert "not found" in err


def test_show_without_a_screen_still_describes_the_data(run):
    _, out, err = run("show", "train.csv", "unlabelled.csv", "--limit", 1)
    assert out == "train.csv and 1 more: samples 72, unlabelled 12, classes 3, writers 4, files 2\n"
    assert "add -o" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("evaluate --model best", "invalid choice"),
        ("evaluate --folds 0", "above 0"),
        ("evaluate --folds 1", "at least 2"),
        ("evaluate absent.zip", "absent.zip"),
        ("evaluate broken.inkml", "broken.inkml"),
        ("evaluate unlabelled.csv", "--folder-labels"),
        ("evaluate one-class.csv --folds 2", "class"),
        ("evaluate scans --model hbf49", "takes ink"),
        ("evaluate train.csv --test scans", "holds images"),
        ("evaluate train.csv --test test.csv --by-writer", "excludes"),
        ("evaluate scans --test scans/1", "is read for training already, as scans/1/"),
        ("evaluate scans/1 --test scans", "is read for training already, as scans/1/"),
        ("evaluate train.csv --test scans/../train.csv", "both train and test"),
        ("evaluate --test test.csv", "needs training data"),
        ("evaluate train.csv --report absent/report.html", "no folder"),
        ("evaluate train.csv --test test.csv --report test.csv", "overwritten"),
        ("evaluate train.csv --cache test.csv", "test.csv"),
        ("evaluate train.csv --test-y-axis up", "needs --test"),
        ("evaluate train.csv --columns px", "not like x=px"),
        ("evaluate train.csv --columns z=x", "'z'"),
        ("evaluate scans --y-axis up", "No ink file"),
        ("train train.csv", "required"),
        ("train one-class.csv -o model", "two classes"),
        ("train train.csv -o scans", "is a folder"),
        ("train train.csv -o scans/../train.csv", "overwritten"),
        ("predict absent test.csv", "absent"),
        ("predict train.csv test.csv", "train.csv"),
        ("show scans -o scans/0/0.png", "overwritten"),
        ("show train.csv --label 9", "No sample has the label 9"),
        ("show train.csv -o sheet", "extension"),
        ("show train.csv -o sheet.doc", "not supported"),
    ],
)
def test_a_mistake_is_one_line(run, command, message):
    status, _, err = run(*command.split())
    assert status in (1, 2)
    assert err.splitlines()[-1].startswith("skstroke: error: ")
    assert message in err.splitlines()[-1]


def test_an_archive_is_not_overwritten(run, tmp_path):
    archive = shutil.make_archive(tmp_path / "scans", "zip", "scans")
    assert "overwritten" in run("train", archive, "-o", archive).err


def test_the_thesis_pipeline_on_other_writers_of_real_gestures(run, data_dir):
    out = run(
        "evaluate", data_dir / "mmg.zip", "--model", "hbf49", "--by-writer", "--folds", 2, "--json"
    ).out
    assert json.loads(out)["accuracy"] > 0.95


def test_overlapping_training_paths_are_read_once(run, files, tmp_path):
    (tmp_path / "link.csv").symlink_to(files / "train.csv")
    alone = json.loads(run("evaluate", "train.csv", "--folds", 2, "--json").out)
    for other in tmp_path / "link.csv", tmp_path, "scans/../train.csv":
        both = json.loads(run("evaluate", "train.csv", other, "--folds", 2, "--json").out)
        for key in "n_train", "n_test", "accuracy":
            assert both[key] == alone[key]


def test_a_link_cannot_bring_training_data_into_the_test_set(run, files, tmp_path):
    (tmp_path / "link.csv").symlink_to(files / "train.csv")
    outcome = run("evaluate", "train.csv", "--test", tmp_path)
    assert outcome.status
    assert "link.csv is read for training already, as train.csv" in outcome.err


@pytest.mark.parametrize("twin", ["link.csv", "a.csv.gz"])
def test_a_twin_of_the_training_file_cannot_be_the_test(run, tmp_path, twin):
    (training := tmp_path / "a.csv").write_bytes(content := Path("train.csv").read_bytes())
    (tmp_path / "link.csv").hardlink_to(training)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    assert "both train and test" in run("evaluate", training, "--test", tmp_path / twin).err
