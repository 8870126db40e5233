"""Stored models of each format, with the answers that they gave when they were saved.

`format_N/` holds a model for each case of `cases.py` as it then stood, in a folder named after its
kind of input, with `inputs.npz` and `answers.json`. The files of a released format never change.
`python -m tests.persistence.stored` writes those of the current format.
"""

import json
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from sklearn.exceptions import NotFittedError

from skstroke import Ink, save
from skstroke._persistence._migrations import FORMAT
from tests.persistence.cases import fitted_cases, in_form, probes

FOLDER = Path(__file__).parent
METHODS = "predict", "predict_proba", "decision_function", "score_samples"
ATTRIBUTES = (
    *("classes_", "class_count_", "n_features_in_", "feature_names_in_", "best_score_"),
    *("temperature_", "keep_direction_", "tremor_"),
)


def names(version):
    """Return the cases of a format, each as "kind of input/name"."""
    paths = (FOLDER / f"format_{version}").glob("*/*.skops")
    return sorted(f"{path.parent.name}/{path.stem}" for path in paths)


@cache
def _answers(version):
    return json.loads((FOLDER / f"format_{version}/answers.json").read_text())


def read(version, name):
    """Return the path of a stored model, its input and what it answered."""
    folder = FOLDER / f"format_{version}"
    with np.load(folder / "inputs.npz") as arrays:
        X = in_form(name.partition("/")[0], arrays)
    return folder / f"{name}.skops", X, _answers(version)[name]


def private_names(path):
    """Return the private modules and classes of ours that a file mentions anywhere."""
    with ZipFile(path) as archive:
        found = re.findall(r"skstroke[\w.]*\._[\w.]*", archive.read("schema.json").decode())
    return set(found)


def parameters(model):
    """Return the parameters that are plain values, those of parts included."""
    plain = bool | int | float | str | None
    return {key: value for key, value in model.get_params().items() if isinstance(value, plain)}


def answers(model, X):
    """Return what each method gives, and the public attributes, as arrays."""
    found = {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
    with suppress(NotFittedError):
        found |= {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}
    if hasattr(model, "transform") and getattr(model, "select_features", True):
        found["transform"] = model.transform(X[:2])
    if hasattr(model, "paths"):
        found["energies"] = np.concatenate([path.energies for path in model.paths(X[-2:])])
    if hasattr(model, "fit_resample"):
        found["fit_resample"] = model.fit_resample(X[:2], [0, 1])[0]
    return {
        key: value.points if isinstance(value, Ink) else np.asarray(value)
        for key, value in found.items()
    }


def new_labels(model):
    """Return labels for the last four samples, which are of two classes that no model knows."""
    is_numeric = np.asarray(getattr(model, "classes_", "")).dtype.kind in "iuf"
    return np.repeat([1001, 1002] if is_numeric else ["new", "newer"], 2)


def grow(model, X):
    """Teach a model the two new classes, and tell whether it can learn them."""
    if not hasattr(model, "partial_fit") or np.asarray(getattr(model, "classes_", 0)).dtype == bool:
        return False
    try:
        model.partial_fit(X[-4:], new_labels(model))
    except ValueError as error:
        if "partial_fit" not in str(error):
            raise
        return False
    return True


def _as_lists(arrays):
    return {
        key: (value.astype(float).round(6) if value.dtype.kind == "f" else value).tolist()
        for key, value in arrays.items()
    }


def write(version):
    folder, arrays, lines = FOLDER / f"format_{version}", probes(), []
    shutil.rmtree(folder, ignore_errors=True)
    for name, model in fitted_cases():
        path, X = folder / f"{name}.skops", in_form(name.partition("/")[0], arrays)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(model, path)
        found = {"parameters": parameters(model), "answers": _as_lists(answers(model, X))}
        if grow(model, X):
            found["grown"] = _as_lists(answers(model, X))
        lines.append(f'"{name}":{json.dumps(found, separators=(",", ":"))}')
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    np.savez_compressed(folder / "inputs.npz", **arrays)


if __name__ == "__main__":
    write(FORMAT)
