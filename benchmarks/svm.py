"""KernelSVC against libsvm, as scikit-learn wraps it, and against scikit-learn-intelex."""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from benchmarks.crohme import crohme_features
from benchmarks.harness import Timing, data_path, print_table, race, run_python, run_sections, timed
from skstroke.features import HBF49
from skstroke.io import read_images, read_ink
from skstroke.svm import SVC as DropInSVC
from skstroke.svm import KernelSVC, KernelSVCCV

RBF = {"C": 8, "gamma": 0.7}
CUBIC = {"C": 8, "kernel": "poly", "gamma": 1.0, "coef0": 1}


def compile_kernels() -> None:
    X, y, *_ = crohme_features()
    for tol in 1e-3, 1e-7:  # The finer one takes double precision.
        model = KernelSVC(multi_class="ovo", tol=tol, cache_size=10).fit(X[::30], y[::30])
        for rows in X[:1], X[:5000]:
            model.predict(rows)
    KernelSVC().fit(X[::30], y[::30]).predict(X[:5000])
    KernelSVCCV(KernelSVC(), {"C": [1]}).fit(X[:100], np.arange(100) % 2)


def compare_on_crohme(title: str, models: dict[str, Any], baseline: str) -> None:
    X, y, X_test, y_test = crohme_features()
    compile_kernels()

    def race_all(call: Callable[[Any], Any], rounds: int, budget: float) -> dict[str, Timing]:
        return race({name: partial(call, model) for name, model in models.items()}, rounds, budget)

    # Rows differ in how many classes they must try, so one row's time is the mean of some.
    rows = X_test[::200, np.newaxis]
    fits = race_all(lambda model: model.fit(X, y), rounds=3, budget=8)
    batches = race_all(lambda model: model.predict(X_test), rounds=5, budget=3)
    singles = race_all(lambda model: [model.predict(row) for row in rows], rounds=5, budget=1)
    expected = batches[baseline].result
    print_table(
        f"{title}, CROHME HBF49, 2014 test",
        (
            {
                "model": name,
                "accuracy": f"{np.mean(batches[name].result == y_test):.2%}",
                "equal predictions": f"{np.mean(batches[name].result == expected):.2%}",
                "fit (s)": fits[name].seconds,
                "fit, ×": fits[baseline].seconds / fits[name].seconds,
                "predict (s)": batches[name].seconds,
                "predict, ×": batches[baseline].seconds / batches[name].seconds,
                "one row (ms)": singles[name].seconds / len(rows) * 1e3,
                "one row, ×": singles[baseline].seconds / singles[name].seconds,
            }
            for name in models
        ),
    )


def compare_with_libsvm(title: str, parameters: dict[str, Any]) -> None:
    models = {
        "KernelSVC, one-vs-all": KernelSVC(**parameters),
        "SVC": SVC(**parameters),
        "KernelSVC, one-vs-one": KernelSVC(**parameters, multi_class="ovo"),
        "skstroke.svm.SVC": DropInSVC(**parameters),
    }
    compare_on_crohme(title, models, "SVC")


def rbf() -> None:
    compare_with_libsvm("RBF kernel", RBF)


def cubic() -> None:
    compare_with_libsvm("Cubic kernel", CUBIC)


def one_vs_rest() -> None:
    from sklearnex.svm import SVC as IntelSVC

    # Its quickest to predict: one-vs-rest, in single precision.
    single = FunctionTransformer(partial(np.asarray, dtype=np.float32))
    intelex = make_pipeline(single, OneVsRestClassifier(IntelSVC(**RBF)))
    baseline = "OneVsRestClassifier(SVC, n_jobs=2)"
    for title, parameters, peers in [
        ("RBF kernel", RBF, {"scikit-learn-intelex, one-vs-rest": intelex}),
        ("Cubic kernel", CUBIC, {}),
    ]:
        models = {
            "KernelSVC, one-vs-all": KernelSVC(**parameters),
            baseline: OneVsRestClassifier(SVC(**parameters), n_jobs=2),
        }
        compare_on_crohme(title, models | peers, baseline)


def search() -> None:
    X, y, X_test, y_test = crohme_features()
    compile_kernels()
    rows = np.random.default_rng(0).choice(len(X), 20_000, replace=False)
    options = {"param_grid": {"C": [1, 2, 4, 8], "degree": [2, 3, 4]}, "cv": StratifiedKFold(3)}
    searches = {
        "KernelSVCCV, one-vs-all": KernelSVCCV(KernelSVC(**CUBIC), **options),
        "GridSearchCV(SVC, n_jobs=2)": GridSearchCV(SVC(**CUBIC), **options, n_jobs=2),
        "KernelSVCCV, one-vs-one": KernelSVCCV(KernelSVC(**CUBIC, multi_class="ovo"), **options),
        "KernelSVCCV(skstroke.svm.SVC)": KernelSVCCV(DropInSVC(**CUBIC), **options),
    }
    warnings.filterwarnings("ignore", "The least populated class")
    fits = race({name: partial(s.fit, X[rows], y[rows]) for name, s in searches.items()})
    print_table(
        "4 values of C × 3 degrees × 3 folds, 20,000 symbols",
        (
            {
                "search": name,
                "seconds": fits[name].seconds,
                "× GridSearchCV": fits["GridSearchCV(SVC, n_jobs=2)"].seconds / fits[name].seconds,
                "choice": model.best_params_,
                "2014 test": f"{model.score(X_test, y_test):.2%}",
            }
            for name, model in searches.items()
        ),
    )


def shape_cases() -> Iterator[tuple[str, np.ndarray, np.ndarray, dict[str, Any], list[int]]]:
    """Yield a name, data, parameters and numbers of rows. 500 other rows are the test."""
    X, y, *_ = crohme_features()
    yield "CROHME, 101 classes", X, y, RBF, [100, 1000, 5000, 20_000, 50_000]
    ink = read_ink(data_path("crohme-train.zip")).data
    unclipped = StandardScaler().fit_transform(HBF49().transform(ink))
    yield "the same, unclipped, cubic", unclipped, y, CUBIC | {"gamma": "scale"}, [5000, 20_000]
    yield "the same, linear", X, y, {"kernel": "linear"}, [5000, 20_000]
    is_letter = np.char.isalpha(y)
    yield "the same, 2 classes", X, is_letter, RBF, [100, 1000, 5000, 20_000]
    for name, source, sizes in [
        ("USPS", "usps.npz/X_train", [100, 1000, 5000, 6791]),
        ("MNIST", "mnist", [1000, 5000, 9500]),
    ]:
        digits = read_images(data_path(source))
        yield name, digits.data.reshape(len(digits.data), -1), digits.target, {"C": 8}, sizes
    symbols = read_ink(data_path("detexify.ndjson.gz"))
    scaled = StandardScaler().fit_transform(HBF49().transform(symbols.data)).clip(-4, 4) / 7
    yield "Detexify, up to 1,123 classes", scaled, symbols.target, RBF, [5000, 20_000]
    options = {"n_informative": 5, "n_classes": 5, "class_sep": 0.5, "flip_y": 0.2}
    overlap = make_classification(20_500, 10, **options, random_state=0)
    yield "5 overlapping classes, synthetic", *overlap, {}, [1000, 5000, 20_000]


def shapes() -> None:
    compile_kernels()
    warnings.filterwarnings("ignore", "The number of unique classes")
    rows = []
    for name, X, y, parameters, sizes in shape_cases():
        order = np.random.default_rng(0).permutation(len(X))
        for size in sizes:
            train, test = order[:size], order[-500:]
            models = {
                "SVC": SVC(**parameters),
                "one-vs-all": KernelSVC(**parameters),
                "one-vs-one": KernelSVC(**parameters, multi_class="ovo"),
            }
            calls = {key: partial(model.fit, X[train], y[train]) for key, model in models.items()}
            seconds = {key: fit.seconds for key, fit in race(calls, 7, 0.6).items()}
            scores = (f"{model.score(X[test], y[test]):.1%}" for model in models.values())
            rows.append(
                {"data": name, "rows": size, "SVC (ms)": seconds["SVC"] * 1e3}
                | {f"{key}, × SVC": seconds["SVC"] / seconds[key] for key in list(models)[1:]}
                | {"accuracies": " / ".join(scores)}
            )
    print_table("Fitting other shapes", rows)


def fit_ten_times() -> None:
    X, y, X_test, y_test = crohme_features()
    compile_kernels()
    copies = np.tile(X, (10, 1))
    copies[len(X) :] += np.random.default_rng(0).normal(0, 0.1 * X.std(), copies[len(X) :].shape)
    seconds, model = timed(partial(KernelSVC(**RBF).fit, copies, np.tile(y, 10)))
    accuracy = f"{model.score(X_test, y_test):.2%}"
    row = {"rows": len(copies), "fit (s)": seconds, "support vectors": len(model.support_)}
    print(json.dumps(row | {"accuracy": accuracy}))


def ten_times() -> None:
    peak, (output,) = run_python("-c", "from benchmarks.svm import *; fit_ten_times()")
    title = "Ten times CROHME, with noise of a tenth of the spread"
    print_table(title, [json.loads(output) | {"peak of the process (GB)": peak / 1e9}])


def end_to_end() -> None:
    train, test = (str(data_path(f"crohme-{part}.zip")) for part in ("train", "2014-test"))
    command = "-m", "skstroke", "evaluate", train, "--test", test, "--model", "hbf49", "--json"
    rows = []
    for _ in range(2):
        with tempfile.TemporaryDirectory() as cache:
            for use in "first, with compilation", "later":
                run = partial(run_python, *command, NUMBA_CACHE_DIR=cache)
                seconds, (peak, output) = timed(run)
                result = json.loads("".join(output))
                rows.append(
                    {"use": use, "seconds": seconds, "peak (GB)": peak / 1e9}
                    | {"symbols": result["n_train"], "accuracy": f"{result['accuracy']:.2%}"}
                )
    print_table("skstroke evaluate --model hbf49, CROHME 2014", rows)


if __name__ == "__main__":
    run_sections(__doc__, end_to_end, rbf, cubic, one_vs_rest, search, shapes, ten_times)
