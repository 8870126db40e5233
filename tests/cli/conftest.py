from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from skstroke.cli import main
from skstroke.datasets import make_symbols


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    def run(*args):
        try:
            status = main(list(map(str, args)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


def write_table(path, ink, labels, writers):
    rows = [
        f"{sample},{number},{x},{y},{labels[sample]},{writers[sample]}"
        for sample, symbol in enumerate(ink)
        for number, stroke in enumerate(symbol)
        for x, y in stroke
    ]
    path.write_text("\n".join(["sample,stroke,x,y,label,writer", *rows]))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with ink and images of the digits 0, 1 and 2."""
    folder = tmp_path_factory.mktemp("files")
    symbols = make_symbols(72, n_classes=3, n_writers=4, random_state=0)
    columns = symbols.data, symbols.target, symbols.meta["writer"].to_numpy()
    write_table(folder / "train.csv", *(column[:60] for column in columns))
    write_table(folder / "test.csv", *(column[60:] for column in columns))
    write_table(folder / "unlabelled.csv", symbols.data[60:], [""] * 12, [""] * 12)
    write_table(folder / "one-class.csv", symbols.data[:3], "aaa", "abc")
    (folder / "broken.inkml").write_text("<ink><trace>1 2,")
    digits = load_digits(n_class=3)
    for number, (image, label) in enumerate(zip(digits.images[:45], digits.target, strict=False)):
        path = folder / "scans" / str(label) / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 - 15 * np.pad(image, 2))).save(path)
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder_of_files(files, monkeypatch):
    monkeypatch.chdir(files)
