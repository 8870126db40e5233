"""After its first use, no kernel is compiled again: not in a new process, nor for other arrays."""

import gc
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
import pytest
from numba.core.dispatcher import Dispatcher
from sklearn.datasets import make_blobs

from skstroke import Ink
from skstroke.cli import main
from skstroke.features import with_context
from skstroke.neighbors import tangent_distances
from skstroke.svm import KernelSVC
from tests.persistence import examples


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: X.round().astype(np.int32),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "read-only": read_only,
    "read-only float32": lambda X: read_only(X.astype(np.float32)),
    "DataFrame": pd.DataFrame,
}


def use_everything(data, form=np.asarray):
    """Fit every estimator and call its methods, with each array of `data` in the given form."""
    data = data | {name: form(data[name]) for name in ("points", "table", "images")}
    fitted = [examples.fit_example(kind, data) for kind in examples.public_estimators()]
    for estimator in fitted:
        examples.answers(estimator, data)
    ink = Ink.from_arrays(data["points"], data["strokes"], data["symbols"])
    with_context(ink, np.arange(len(ink)) // 4)
    tangent_distances(data["images"], data["images"][:1])
    X, y = make_blobs(3_000, n_features=4, centers=8, random_state=0)
    KernelSVC(cache_size=1).fit(form(X), y).predict(form(X))  # Large inputs have other kernels.
    return fitted


def kernels():
    found = (it for it in gc.get_objects() if issubclass(type(it), Dispatcher))
    return [kernel for kernel in found if kernel.__module__.startswith("skstroke.")]


def signatures():
    return {f"{it.__module__}.{it.__name__}{types}" for it in kernels() for types in it.signatures}


def report_compilations():
    """Print what this process had to compile, and what each later use added."""
    assert main(["compile"]) == 0
    data, known = examples.training_data(), signatures()
    fitted = use_everything(data)
    missed = [kernel.__name__ for kernel in kernels() if kernel.stats.cache_misses]
    report = {"used": len(known), "new process": missed}

    def note(name):
        report[name] = sorted(signatures() - known)
        known.update(report[name])

    note("after the compile command")
    for name, form in FORMS.items():
        use_everything(data, form)
        note(name)
    first = {name: data[name][:1] for name in ("table", "images")}
    for estimator in fitted:
        if not hasattr(estimator, "fit_resample"):
            examples.answers(estimator, data | first)
    note("one sample")
    with TemporaryDirectory() as folder:
        for number, estimator in enumerate(fitted):
            # joblib hands its workers such read-only maps of large arrays.
            joblib.dump(estimator, path := Path(folder, str(number)))
            examples.answers(joblib.load(path, mmap_mode="r"), data)
        note("read-only model")
    print(json.dumps(report))


@pytest.fixture(scope="module")
def compilations():
    assert main(["compile"]) == 0
    command = [sys.executable, "-m", __name__]
    return json.loads(
        subprocess.check_output(command, cwd=Path(__file__).parents[1]).splitlines()[-1]
    )


@pytest.mark.parametrize(
    "use", ["new process", "after the compile command", *FORMS, "one sample", "read-only model"]
)
def test_nothing_is_compiled_again(compilations, use):
    assert compilations["used"] > 20
    assert compilations[use] == []


if __name__ == "__main__":
    report_compilations()
