"""Scanned digits: the tables of da Silva Júnior (2007) and Mărmureanu (2014), and speed.

Errors are in percent. A figure in brackets is the paper's.
"""

import warnings
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.forms import KINDS, on_form
from benchmarks.harness import data_path, print_table, race, run_sections, timed
from skstroke import DigitClassifier
from skstroke.image import Granulometry, ImageAugmenter, Zoning
from skstroke.io import read_images
from skstroke.neighbors import (
    AssociativeMemoryClassifier,
    PrototypeClassifier,
    RBFNetworkClassifier,
    TangentNeighborsClassifier,
)
from skstroke.selection import GeneticSearchCV
from skstroke.svm import KernelSVC

SPACE = {"C": (0.01, 1000), "gamma": (1e-5, 0.5)}
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
MAX_STEPS = 20_000

# A row for each of `classifiers()`, a column for each of `feature_sets()`.
TABLE_5_5 = [
    (78, 9, 80, 83, 78, 82, 68),
    (87.5, 11, 81, 81, 80.5, 82, 71.5),
    (88, 13, 80.5, 77, 78, 79, 66),
    (90, 15, 79, 74.5, 78.5, 77.5, 67),
    (89.5, 18.5, 84, 73, 76.5, 77.5, 69.5),
    (36.5, 17, 81.5, 69.5, 80, 76, 62),
    (50, 18, 80.5, 76, 84.5, 83.5, 68),
    *[(31.5, 14, 84.5, 75.5, 81.5, 81.5, 61)] * 3,
    (24, 6, 86, 69.5, 76, 78.5, 58.5),
    (24, 17, 83.5, 69, 75.5, 77.5, 58.5),
    (32.5, 41.5, 86, 78, 84, 81, 71),
    (24, 6, 81.5, 72, 71, 77, 63.5),
    (24, 16.5, 77.5, 76, 76.5, 72.5, 58.5),
    (32.5, 41, 82.5, 78.5, 81.5, 80.5, 71),
    (24, 6, 78, 76.5, 76, 79, 66.5),
    (24, 16.5, 79, 78.5, 77.5, 70.5, 58.5),
    (32.5, 41, 80.5, 80.5, 81.5, 77.5, 71),
    (25.5, 7.5, 82, 69.5, 80, 77.5, 64.5),
    (46.5, 24.5, 81, 74.5, 80.5, 80, 79),
    (46.5, 54, 85, 77, 79, 78, 73.5),
    (20, 5.5, 84.5, 70.5, 72, 73.5, 58.5),
    (21.5, 7.5, 83.5, 74.5, 75.5, 81, 63),
    (48.5, 23.5, 82, 76, 79, 81, 75),
    (20, 5.5, 78, 73, 73.5, 75, 60),
    (22.5, 5.5, 87.5, 70.5, 71.5, 75, 58),
    (21, 7.5, 86, 75.5, 77.5, 80, 65),
]
# Fitness, features, C, gamma and the generation of the best chromosome, in each of ten runs.
TABLE_5_10 = [
    (94.5, 515, 45.7, 0.139, 52),
    (95, 497, 531, 0.403, 62),
    (95, 498, 820, 0.0646, 103),
    (95, 503, 169, 0.308, 151),
    (95, 513, 966, 0.134, 155),
    (95, 514, 752, 0.45, 179),
    (95, 514, 138, 0.223, 87),
    (95.5, 504, 557, 0.5, 13),
    (95.5, 525, 603, 0.00941, 0),
    (95.5, 533, 855, 0.0715, 33),
]
# For 8, 12 and 16 centroids a class: all pixels, then 20, 30, 40 and 50 components.
TABLE_4_1 = {
    (PrototypeClassifier, "euclidean"): [
        (8.97, 10.2, 10.1, 9.1, 9.2),
        (8.57, 9.6, 8.1, 8.2, 8.5),
        (7.92, 9.3, 8.3, 8, 7.6),
    ],
    (PrototypeClassifier, "tangent"): [
        (6.5, 8.4, 7.7, 5.4, 5.7),
        (6.7, 8.2, 6.9, 6.5, 6.4),
        (5.8, 8.2, 6.9, 5.4, 5.7),
    ],
    (AssociativeMemoryClassifier, "euclidean"): [
        (None, 10.1, 9.2, 8.9, 9.3),
        (None, 9.6, 8.5, 8.4, 8.5),
        (None, 9.4, 8.5, 7.9, 7.4),
    ],
    (AssociativeMemoryClassifier, "tangent"): [
        (None, 8.2, 7.5, 7, 6.8),
        (None, 8.1, 7, 6.3, 6),
        (None, 7.2, 6.6, 5.5, 5.7),
    ],
}


class Split(NamedTuple):
    """Flat images to train on, and others to test on."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def fit_and_test(self, model: Any) -> float:
        return self.error(model.fit(self.X, self.y))

    def error(self, model: Any) -> float:
        return 100 * float(np.mean(model.predict(self.X_test) != self.y_test))


@cache
def usps() -> Split:
    with np.load(data_path("usps.npz")) as arrays:
        X, X_test = (arrays[name].reshape(-1, 256) for name in ("X_train", "X_test"))
        return Split(X, arrays["y_train"], X_test, arrays["y_test"])


@cache
def optdigits() -> Split:
    def read(*parts: str) -> tuple[np.ndarray, np.ndarray]:
        images = read_images([data_path(f"optdigits/optdigits-orig.{part}") for part in parts])
        return images.data.reshape(-1, 1024).astype(float), images.target.astype(int)

    return Split(*read("tra", "cv", "wdep"), *read("windep"))


def few_optdigits() -> Split:
    """Return 20 training digits a class, as in the paper, and the whole test set."""
    X, y, *test = optdigits()
    X, _, y, _ = train_test_split(X, y, train_size=200, stratify=y, random_state=0)
    return Split(X, y, *test)


def beside(ours: float, theirs: float | None, digits: int = 1) -> str:
    return f"{ours:.{digits}f}" + ("" if theirs is None else f" ({theirs:g})")


def targets() -> None:
    rows = []
    models = {
        "Tangent 1-NN, one-sided": (TangentNeighborsClassifier(side="query"), 3.54),
        "Tangent 1-NN, two-sided": (TangentNeighborsClassifier(), 3.54),
        "16 tangent centroids, one-sided": (prototypes(PrototypeClassifier), 5.8),
        "16 tangent centroids, two-sided": (PrototypeClassifier(random_state=0), 5.8),
        "Associative memory": (prototypes(AssociativeMemoryClassifier), 5.5),
        "Associative memory, PCA 40": (
            prototypes(AssociativeMemoryClassifier, n_components=40),
            5.5,
        ),
    }
    for name, (model, target) in models.items():
        rows.append({"Model": name, "Error": usps().fit_and_test(model), "Target": target})
    print_table("USPS test error", rows)

    rows = []
    models = {
        "DigitClassifier()": DigitClassifier(),
        "without virtual samples": DigitClassifier(augmenter=ImageAugmenter(0)),
        "scikit-learn SVC(C=10) on pixels": SVC(C=10),
    }
    DigitClassifier().fit(usps().X[:500], usps().y[:500]).predict(usps().X)
    for (name, split, target), (label, model) in product(
        [("USPS", usps(), 2.2), ("optdigits", optdigits(), 0.4)], models.items()
    ):
        fit = timed(lambda model=model, split=split: model.fit(split.X, split.y))
        test = timed(lambda model=model, split=split: split.error(model))
        one = race({"one": lambda model=model, split=split: model.predict(split.X[:1])}, 50)
        rows.append(
            {"Data": name, "Model": label, "Error": test.result}
            | {"Target": target if label == "DigitClassifier()" else ""}
            | {"Fit (s)": fit.seconds, "Test set (s)": test.seconds}
            | {"One image (ms)": 1000 * one["one"].seconds}
        )
    print_table("The default recogniser", rows)

    is_equal = np.array_equal(Zoning().fit_transform(optdigits().X_test), load_digits().data)
    print(f"\nZoning of the optdigits test set equals load_digits().data: {is_equal}")


def forms() -> None:
    train, test = (read_images(data_path(name)) for name in ("mnist-train", "mnist"))
    # Ten thousand digits train in seconds. The forms' seed was not used to choose any setting.
    model = DigitClassifier(augmenter=ImageAugmenter(0))
    model.fit(train.data[:10_000], train.target[:10_000])
    normalizer, rng, rows = model.preprocessor_, np.random.default_rng(2026), []
    digits, truth = test.data[::5], test.target[::5]
    for kind in "none", *KINDS:
        scans = digits if kind == "none" else [on_form(digit, kind, rng) for digit in digits]
        row: dict[str, Any] = {"Form": kind}
        for name, clean in ("Error, clean=False", False), ("Error", True):
            normalizer.set_params(clean=clean)
            row[name] = 100 * float(np.mean(model.predict(scans) != truth))
        rows.append(row)
    print_table("Every fifth MNIST test digit on a form, by a model of 10,000 plain ones", rows)


def tangent_speed() -> None:
    peer = "scikit-learn, brute Euclidean"
    models = {peer: KNeighborsClassifier(1, algorithm="brute")} | {
        f'Tangent, side="{side}"': TangentNeighborsClassifier(side=side)
        for side in ("query", "reference", "both")
    }
    for model in models.values():
        model.fit(usps().X[:100], usps().y[:100]).predict(usps().X[:100])
    timings = race({name: lambda m=m: usps().fit_and_test(m) for name, m in models.items()})
    print_table(
        "1-NN on all of USPS, fit and predict",
        (
            {"Distance": name, "Error": error, "Seconds": seconds}
            | {"Times the Euclidean": seconds / timings[peer].seconds, "Target": target}
            for (name, (seconds, error)), target in zip(
                timings.items(), ["", 10, 10, 30], strict=True
            )
        ),
    )


def genetic_speed() -> None:
    X, y, *_ = split = few_optdigits()
    search = GeneticSearchCV(KernelSVC(n_jobs=1), SPACE, cv=FOLDS, random_state=0)
    clone(search).set_params(n_tries=1, max_generations=0).fit(X, y)
    results = search.set_params(max_generations=20).fit(X, y).cv_results_
    n_candidates = len(results["params"])
    sample = range(0, n_candidates, n_candidates // 25)

    def peer() -> None:
        for index in sample:
            columns = X.compress(results["support"][index], axis=1)
            cross_val_score(SVC(**results["params"][index]), columns, y, cv=FOLDS)

    with threadpool_limits(1):
        timings = race({"ours": partial(search.fit, X, y), "peer": peer}, budget=9)
    ours, theirs = n_candidates / timings["ours"].seconds, len(sample) / timings["peer"].seconds
    print_table(
        f"Genetic search, 200 x 1,024, 10-fold, one thread; SVC gets {len(sample)} of its "
        f"{n_candidates} candidates",
        [
            {"Evaluations a second": ours, "cross_val_score(SVC)": theirs, "Ratio": ours / theirs}
            | {"Target": 20, "Accuracy on unseen writers": 100 - split.error(search)}
        ],
    )


def feature_sets() -> dict[str, Any]:
    lines = "vertical", "rising", "horizontal", "falling"
    spectra = {f"Spectrum, {line}": Granulometry(line) for line in lines}
    return {"PCA": PCA(0.95), "Zoning": Zoning()} | spectra | {"All spectra": Granulometry()}


def classifiers() -> Iterator[tuple[str, Any]]:
    """Yield the paper's classifiers, with the conventions of Weka, in which it ran them."""
    for k in 1, 3, 5, 7, 9:
        yield f"k-NN, k={k}", KNeighborsClassifier(k)
    for n in 2, 10, 20, 50, 70:
        yield f"RBF network, n={n}", RBFNetworkClassifier(n, random_state=0)
    svm = KernelSVC(multi_class="ovo", max_iter=MAX_STEPS)
    for C, degree in product([1, 10, 100], [1, 3, 9]):
        poly = clone(svm).set_params(C=C, kernel="poly", degree=degree, gamma=1)
        yield f"Polynomial SVM, C={C}, d={degree}", poly
    for C, gamma in product([1, 10, 100], [0.1, 0.01, 0.001]):
        yield f"RBF SVM, C={C}, gamma={gamma}", clone(svm).set_params(C=C, gamma=gamma)


def print_table_5_5(title: str, splits: Iterable[Split]) -> None:
    errors = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        for (X, y, X_test, y_test), features in product(splits, feature_sets().values()):
            scaled = make_pipeline(features, MinMaxScaler()).fit(X)
            split = Split(scaled.transform(X), y, scaled.transform(X_test), y_test)
            errors.append([split.fit_and_test(model) for _, model in classifiers()])
    means = np.reshape(errors, (-1, len(feature_sets()), len(TABLE_5_5))).mean(axis=0).T
    rows = [*zip(dict(classifiers()), means, TABLE_5_5, strict=True)]
    rows.append(("Best", means.min(axis=0), np.min(TABLE_5_5, axis=0)))
    print_table(
        title,
        (
            {"Classifier": name} | dict(zip(feature_sets(), map(beside, ours, theirs), strict=True))
            for name, ours, theirs in rows
        ),
    )
    n_stopped = sum(warning.category is ConvergenceWarning for warning in caught)
    print(f"\n{n_stopped} SVM fits had a task that was stopped after {MAX_STEPS:,} steps.")


def table_5_5() -> None:
    X, y, *_ = few_optdigits()
    folds = [Split(X[train], y[train], X[test], y[test]) for train, test in FOLDS.split(X, y)]
    print_table_5_5("Table 5.5 (2007): 200 optdigits, 10-fold error", folds)
    print_table_5_5("Table 5.5 (2007): 3,823 optdigits, error on 1,797 by others", [optdigits()])
    print(
        "\nThe paper's digits, cut from historical documents, are not public, so only the order of"
        "\nthe methods compares. Scaling each feature to [0, 1], as Weka does, gives the weakest"
        "\nprincipal components the weight of the strongest: that is what harms k-NN after PCA."
    )


def describe(search: GeneticSearchCV, split: Split, paper: Any = (None,) * 5) -> dict[str, Any]:
    """Run a search and return its row of table 5.10."""
    seconds = timed(lambda: search.fit(split.X, split.y)).seconds
    history = search.history_
    born = np.searchsorted(history["n_evaluations"], search.best_index_, side="right")
    return {
        "Fitness": beside(100 * search.best_score_, paper[0]),
        "Features": beside(search.support_.sum(), paper[1], 0),
        "C": beside(search.best_params_["C"], paper[2]),
        "gamma": beside(search.best_params_["gamma"], paper[3], 4),
        "Born in": beside(born, paper[4], 0),
        "Accuracy on unseen writers": 100 - split.error(search),
        "Evaluations": int(history["n_evaluations"][-1]),
        "Seconds": seconds,
    }


def table_5_10() -> None:
    few, full = few_optdigits(), optdigits()
    default = GeneticSearchCV(KernelSVC(), SPACE, cv=FOLDS, random_state=0, max_generations=10)
    paper = clone(default).set_params(
        estimator__multi_class="ovo", scale="linear", mutation_rate=0.05
    )
    rows = [
        {"Run": f"The paper's settings, seed {seed}"}
        | describe(paper.set_params(random_state=seed), few, published)
        for seed, published in enumerate(TABLE_5_10)
    ]
    rows.append({"Run": "Default settings"} | describe(default, few))
    # With a larger gamma every digit is a support vector, which is slow and never wins.
    narrower = SPACE | {"gamma": (1e-5, 0.02)}
    default.set_params(param_space=narrower, n_tries=1, max_generations=3, cv=3)
    rows.append(
        {"Run": "3,823 digits, 3-fold, 3 generations, gamma to 0.02"} | describe(default, full)
    )
    for split in few, full:
        accuracy = 100 - split.fit_and_test(KernelSVC(C=10))
        name = f"No search, KernelSVC(C=10), {len(split.y):,} digits"
        rows.append({"Run": name, "Accuracy on unseen writers": accuracy})
    print_table("Table 5.10 (2007): genetic search on 200 optdigits, 10 generations", rows)
    print(
        "\nFitness is the best of many tries on the same folds, and so above the accuracy on unseen"
        "\nwriters, which the paper does not give. The paper ran 500 generations or more; runs as"
        "\nshort as these keep about half of the pixels, much as they were drawn."
    )


def prototypes(kind: type, n_prototypes: int = 16, **settings: Any) -> Any:
    """Return a classifier on centroids that is one-sided, as in the paper."""
    side = {"side": "reference"} if kind is PrototypeClassifier else {}
    return kind(n_prototypes, random_state=0, **side, **settings)


def table_4_1() -> None:
    neighbours = {
        "euclidean": (KNeighborsClassifier(1), 5.63),
        "tangent": (TangentNeighborsClassifier(side="query"), 3.54),
    }
    rows = [
        {"Model": "1-NN", "Distance": metric, "Centroids": ""}
        | {"Pixels": beside(usps().fit_and_test(model), theirs, 2)}
        for metric, (model, theirs) in neighbours.items()
    ]
    for (kind, metric), block in TABLE_4_1.items():
        for n_prototypes, published in zip([8, 12, 16], block, strict=True):
            row = {"Model": kind.__name__, "Distance": metric, "Centroids": n_prototypes}
            for size, theirs in zip([None, 20, 30, 40, 50], published, strict=True):
                model = prototypes(kind, n_prototypes, metric=metric, n_components=size)
                column = f"PCA {size}" if size else "Pixels"
                row[column] = beside(usps().fit_and_test(model), theirs)
            rows.append(row)
    print_table("Table 4.1 (2014): USPS test error", rows)
    print(
        "\nEach cell is one run of k-means, and one test image is 0.05. The tangent rows smooth the"
        "\nimages and estimate a centroid's tangents from its classmates; the paper does not say"
        "\nwhich of its two kinds of tangents the table is for."
    )


if __name__ == "__main__":
    run_sections(
        __doc__, targets, forms, tangent_speed, genetic_speed, table_5_5, table_5_10, table_4_1
    )
