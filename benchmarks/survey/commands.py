"""Cases that start a process: the import, and each command beside a short script."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.harness import run_python
from benchmarks.survey.files import quickdraw_file
from benchmarks.survey.ladder import TEN_TIMES_CROHME, Call, Case

_SIZES = 100, 1_000, 10_000, 100_000, TEN_TIMES_CROHME

_READ = """
import json, pickle, sys
import numpy as np
drawings = [json.loads(line) for line in open(sys.argv[1])]
y = [drawing["word"] for drawing in drawings]
paths = [np.hstack(drawing["drawing"]) for drawing in drawings]
X = [(p - p.mean(1, keepdims=True)) / (1 + p.std(1).max()) for p in paths]
X = [p[:, np.linspace(0, p.shape[1] - 1, 32).astype(int)].ravel() for p in X]
"""
_SCRIPTS = {
    "evaluate": """
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
print(cross_val_score(SVC(C=8), X, y, cv=3))
""",
    "train": """
from sklearn.svm import SVC
pickle.dump(SVC(C=8).fit(X, y), open(sys.argv[2], "wb"))
""",
    "predict": """
print(*pickle.load(open(sys.argv[2], "rb")).predict(X))
""",
    "show": """
import matplotlib.pyplot as plt
for at, row in enumerate(X[:60]):
    plt.plot(row[:32] + 5 * (at % 10), row[32:] + 5 * (at // 10))
plt.savefig(sys.argv[2], dpi=200)
""",
}


def _python(*arguments: str | Path) -> int:
    """Run Python, and return its peak resident memory in bytes."""
    return run_python(*arguments)[0]


def command_cases(folder: Path) -> Iterator[Case]:
    ours, theirs, picture = folder / "model.skops", folder / "model.pickle", folder / "sheet.png"

    def prepare(command: str, size: int) -> tuple[Call, Call]:
        data = quickdraw_file(folder, size)
        if command == "predict":
            train_once()
        arguments = {
            "evaluate": [data, "--folds", "3"],
            "train": [data, "-o", ours],
            "predict": [ours, data],
            "show": [data, "-o", picture],
        }[command]
        output = picture if command == "show" else theirs
        script = partial(_python, "-c", _READ + _SCRIPTS[command], data, output)
        return partial(_python, "-m", "skstroke", command, *arguments), script

    @cache
    def train_once() -> None:
        for call in prepare("train", 1_000):
            call()

    def start(arguments: list[str], _: int) -> tuple[Call, Call]:
        return partial(_python, *arguments), partial(_python, "-c", "import sklearn.svm")

    for name, arguments in [
        ("import skstroke", ["-c", "import skstroke"]),
        ("skstroke --help", ["-m", "skstroke", "--help"]),
    ]:
        yield Case(name, "", "import sklearn.svm", partial(start, arguments), (1,), is_cold=True)
    for command in _SCRIPTS:
        sizes = (1, 100, *_SIZES[2:]) if command == "predict" else _SIZES
        call = partial(prepare, command)
        yield Case(f"skstroke {command}", "", "a short script", call, sizes, is_cold=True)
