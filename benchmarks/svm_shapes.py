"""KernelSVC beside the faster of SVC and scikit-learn-intelex on many shapes, and its first use."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.datasets import load_breast_cancer, make_classification, make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC

from benchmarks.harness import data_path, print_table, race, run_python, run_sections
from skstroke.io import read_images
from skstroke.svm import KernelSVC

PEERS_CACHE_SIZE = 4000  # Megabytes. KernelSVC keeps its default of 200.
# Rows times stored values. Beyond this, SVC takes far longer than intelex, and is left out.
MOST_WORK_FOR_SVC = 1e9


class Case(NamedTuple):
    """`make(n)` gives `n` samples, of which the first `n_rows` train and the others test."""

    name: str
    make: Callable[[int], tuple[Any, np.ndarray]]
    n_rows: int
    parameters: dict[str, Any]
    is_unscaled: bool = False  # intelex is then slower than SVC, and is left out.

    def split(self) -> tuple[Any, np.ndarray, Any]:
        X, y = self.make(self.n_rows + min(self.n_rows // 10, 3000))
        return X[: self.n_rows], y[: self.n_rows], X[self.n_rows :]


@cache
def _digits(source: str) -> tuple[np.ndarray, np.ndarray]:
    digits = read_images(data_path(source))
    X = digits.data.reshape(len(digits.data), -1)
    return X / np.float32(X.max()), digits.target.astype(int)


def digits(n_rows: int, n_classes: int = 10, source: str = "mnist-train") -> tuple[Any, Any]:
    X, y = _digits(source)
    return X[:n_rows], y[:n_rows] % n_classes


def synthetic(n_rows: int, n_features: int = 22, **options: Any) -> tuple[Any, Any]:
    """Return Gaussian clusters, scaled so that the default gamma is about 1."""
    options = {"n_informative": n_features // 2, "random_state": 0} | options
    X, y = make_classification(n_rows, n_features, **options)
    return X / (X.std() * np.sqrt(n_features)), y


def text(n_rows: int, n_classes: int = 2) -> tuple[Any, Any]:
    """Return TF-IDF rows of 150 words from Zipf's law, a tenth of them from the class's own."""
    rng, n_words, length = np.random.default_rng(0), 50_000, 150
    y, frequencies = rng.integers(n_classes, size=n_rows), 1 / np.arange(10, n_words + 10)
    words = rng.choice(n_words, (n_rows, length), p=frequencies / frequencies.sum())
    shifted = (words + 300 * (y[:, np.newaxis] + 1)) % n_words
    words = np.where(rng.random(words.shape) < 0.1, shifted, words)
    counts = csr_array((np.ones(words.size), (np.arange(n_rows).repeat(length), words.ravel())))
    X = TfidfTransformer().fit_transform(counts)
    return csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32))), y


def dense_cases() -> Iterator[Case]:
    overlapping = partial(synthetic, class_sep=0.7, flip_y=0.1)
    yield Case("MNIST", digits, 20_000, {})
    yield Case("MNIST", digits, 57_000, {})
    yield Case("MNIST, even against odd", partial(digits, n_classes=2), 20_000, {})
    yield Case("overlapping classes", overlapping, 20_000, {"C": 10, "gamma": 1})
    yield Case("overlapping classes", overlapping, 20_000, {"C": 100, "gamma": 1})
    yield Case("two classes", synthetic, 50_000, {})
    yield Case("two moons", partial(make_moons, noise=0.3, random_state=0), 50_000, {})
    yield Case("two classes", synthetic, 20_000, {"kernel": "linear"})
    usps = partial(digits, n_classes=2, source="usps.npz/X_train")
    yield Case("USPS, even against odd", usps, 6000, {"C": 10})
    yield Case("two classes", synthetic, 5000, {})
    yield Case("two classes", partial(synthetic, n_features=200), 10_000, {})
    yield Case("one class in twenty", partial(synthetic, weights=[0.95]), 30_000, {"C": 10})
    cubic = {"kernel": "poly", "coef0": 1}
    yield Case("two classes", partial(synthetic, n_features=50), 10_000, cubic)
    yield Case("three classes", partial(synthetic, n_classes=3), 15_000, {})
    yield Case("nearly all support vectors", synthetic, 10_000, {"gamma": 30})
    yield Case("nearly all support vectors", partial(digits, n_classes=2), 6000, {"gamma": 0.5})


def other_cases() -> Iterator[Case]:
    yield Case("sparse text", text, 5000, {})
    yield Case("sparse text", text, 5000, {"kernel": "linear"})
    yield Case("sparse text, 5 classes", partial(text, n_classes=5), 4000, {})
    cancer = load_breast_cancer(return_X_y=True)
    yield Case("raw breast cancer", lambda _: cancer, 520, {"kernel": "linear", "C": 10}, True)


def compare(case: Case) -> dict[str, Any]:
    from sklearnex.svm import SVC as IntelSVC

    X, y, X_test = case.split()
    single = X.astype(np.float32), X_test.astype(np.float32)
    ours = KernelSVC(multi_class="ovo", **case.parameters)
    ours.fit(X[:3000], y[:3000]).predict(X_test)  # Load or compile the kernels.
    entries = {"ours": (ours, X, X_test)}
    if not case.is_unscaled:
        entries["intelex"] = IntelSVC(cache_size=PEERS_CACHE_SIZE, **case.parameters), *single
    if case.n_rows * X.size <= MOST_WORK_FOR_SVC:
        entries["SVC"] = SVC(cache_size=PEERS_CACHE_SIZE, **case.parameters), X, X_test
    fits = race({key: partial(it.fit, X, y) for key, (it, X, _) in entries.items()}, 3, 2)
    tests = race({key: partial(it.predict, X) for key, (it, _, X) in entries.items()}, 3, 0.5)
    row = {"data": case.name, "shape": f"{X.shape[0]:,} × {X.shape[1]:,}"}
    row["parameters"] = ", ".join(f"{key}={value}" for key, value in case.parameters.items())
    for step, timings in ("fit", fits), ("predict", tests):
        own = timings["ours"].seconds
        seconds, peer = min((timings[key].seconds, key) for key in list(entries)[1:])
        row |= {f"{step} (s)": own, f"{step}, × peer": f"{seconds / own:.1f} ({peer})"}
    reference = tests["SVC" if "SVC" in tests else "intelex"].result
    return row | {"equal predictions": f"{np.mean(tests['ours'].result == reference):.2%}"}


def dense() -> None:
    print_table("Dense data, one-vs-one", map(compare, dense_cases()))


def sparse_and_unscaled() -> None:
    warnings.filterwarnings("ignore", module="sklearnex")
    print_table("Sparse and unscaled data, one-vs-one", map(compare, other_cases()))


_FIRST_USES = {
    "KernelSVC on iris": """
from sklearn.datasets import load_iris
from skstroke.svm import KernelSVC as Model
X, y = load_iris(return_X_y=True)
""",
    "SymbolClassifier on 2,000 symbols": """
from skstroke import SymbolClassifier as Model
from skstroke.datasets import make_symbols
X, y = make_symbols(random_state=0, return_X_y=True)
""",
}
_TIME_FIT_AND_PREDICT = """
import time
start = time.perf_counter()
Model().fit(X, y).predict(X)
print(time.perf_counter() - start)
"""


def first_use() -> None:
    """Time this checkout with an empty cache, and the one that SKSTROKE_BASELINE names, if any."""
    checkouts = {"this checkout (s)": str(Path(__file__).parents[1])}
    if baseline := os.environ.get("SKSTROKE_BASELINE"):
        checkouts["baseline (s)"] = baseline
    rows = []
    for name, setup in _FIRST_USES.items():
        rows.append({"use": name})
        for column, checkout in checkouts.items():
            with tempfile.TemporaryDirectory() as folder:
                # -P keeps the working directory's package from hiding the checkout's.
                command = "-P", "-c", setup + _TIME_FIT_AND_PREDICT
                _, lines = run_python(*command, NUMBA_CACHE_DIR=folder, PYTHONPATH=checkout)
            rows[-1][column] = float(lines[-1])
    print_table("A first fit and prediction, with compilation", rows)


if __name__ == "__main__":
    run_sections(__doc__, dense, sparse_and_unscaled, first_use)
