"""Chapter 6 of Oliveira (2014), on CROHME's training set under the thesis's merged labels.

The thesis had 115 classes, part of them from a private collection, so its figures compare only
roughly. Its folds are stratified, which puts writers on both sides. The SVM has its settings: a
cubic kernel and C = 8. Confidences are margins here, and were Platt's probabilities there, so
one-vs-one counts votes. Times leave out feature extraction, except for SymbolClassifier.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Bunch

from benchmarks.harness import data_path, print_table, run_sections
from skstroke import SymbolClassifier
from skstroke.datasets import merge_lookalikes
from skstroke.evaluation import Study, evaluate
from skstroke.features import HBF49
from skstroke.io import read_ink
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import KernelSVC
from skstroke.tree import TwoingTreeClassifier

Fold = tuple[np.ndarray, np.ndarray]

SVM = KernelSVC(kernel="poly", degree=3, coef0=1, C=8)
NEAREST = KNeighborsClassifier(1, algorithm="brute")
ONE_VS_ALL = OneVsAllClassifier(SVM)
ONE_VS_ONE = OneVsOneClassifier(SVM)

# Accuracy in %, and seconds to fit and to predict (tables 6.7 and 6.9).
THESIS = {
    "1-NN": (91.31, 0, 23_725),
    "Tree, entropy": (83.76, 4_646, 1),
    "Tree, twoing": (83.13, 1_590, 1),
    "One-vs-all": (92.96, 44_489, 752),
    "One-vs-one": (92.51, 17_773, 38_944),
    "DAD over 1-NN, entropy": (91.33, 37_100, 22_694),
    "DAD over 1-NN, twoing": (91.35, 42_480, 21_829),
    "DAD over one-vs-all, entropy": (92.96, 100_755, 407),
    "DAD over one-vs-all, twoing": (92.97, 132_630, 386),
}
THESIS_AT_28 = {"1-NN": 71.18, "One-vs-all": 76.46, "One-vs-one": 74.27}  # Table 6.5.
THESIS_LEAVES = {1: 32, 2: 15, 3: 9, 4: 8, 5: 6}  # Of its largest tree; the others had 2.


@cache
def crohme() -> Bunch:
    symbols = merge_lookalikes(read_ink(data_path("crohme-train.zip")))
    ink, y = symbols.data, symbols.target
    X = HBF49(normalize=False).transform(InkPreprocessor().transform(ink))
    print(f"\n{len(y):,} symbols of {len(set(y))} classes")
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    return Bunch(ink=ink, X=X, y=y, folds=folds)


def scaled(classifier: Any) -> Any:
    """Scale as `skstroke evaluate --model hbf49` does."""
    return make_pipeline(
        StandardScaler(), FunctionTransformer(np.arcsinh), StandardScaler(), classifier
    )


def study(classifiers: dict[str, Any], folds: Iterable[Fold], columns: Any = slice(None)) -> Study:
    models = {name: scaled(classifier) for name, classifier in classifiers.items()}
    return evaluate(models, crohme().X[:, columns], crohme().y, cv=folds, verbose=False)


def thin(rows: np.ndarray, per_class: int, seed: int = 0) -> np.ndarray:
    """Draw up to `per_class` of the rows of each class."""
    rows = np.random.default_rng(seed).permutation(rows)
    return pd.Series(rows).groupby(crohme().y[rows]).head(per_class).sort_values().to_numpy()


def percent(mean: float, deviation: float = np.nan) -> str:
    return f"{100 * mean:.2f}" + ("" if np.isnan(deviation) else f" ± {100 * deviation:.2f}")


@cache
def main_study() -> Study:
    classifiers = {
        "1-NN": NEAREST,
        "Tree, entropy": DecisionTreeClassifier(criterion="entropy", random_state=0),
        "Tree, twoing": TwoingTreeClassifier(),
        "One-vs-all": ONE_VS_ALL,
        "One-vs-one": ONE_VS_ONE,
        "One-vs-one, summed confidences": OneVsOneClassifier(SVM, aggregation="confidence"),
    }
    return study(classifiers, crohme().folds)


def print_methods(title: str, *studies: Study) -> None:
    rows = []
    for result in studies:
        first_fold = result.folds.query("fold == 0").set_index("model")["accuracy"]
        for row in result.summary.itertuples():
            thesis = map("{:,}".format, THESIS.get(row.model, ()))
            rows.append(
                {
                    "Method": row.model,
                    "Folds": result.folds["fold"].nunique(),
                    "Accuracy %": percent(row.accuracy, row.accuracy_std),
                    "On the first fold": percent(first_fold[row.model]),
                    "Fit s": row.fit_seconds,
                    "Predict s": row.predict_seconds,
                    **dict(
                        zip(("Thesis %", "Thesis fit s", "Thesis predict s"), thesis, strict=False)
                    ),
                }
            )
    print_table(title, rows)


def methods() -> None:
    print_methods("The main table", main_study())


def decompositions() -> None:
    classifiers = {
        f"DAD over {name}, {criterion}": TreeDecompositionClassifier(
            base, criterion=criterion, random_state=0
        )
        for name, base in (("1-NN", NEAREST), ("one-vs-all", ONE_VS_ALL))
        for criterion in ("entropy", "twoing")
    }
    print_methods(
        "Decomposition by tree, on the first fold only", study(classifiers, crohme().folds[:1])
    )


def recognizer() -> None:
    data = crohme()
    result = evaluate(SymbolClassifier(), data.ink, data.y, cv=data.folds, verbose=False)
    print_methods("The default recogniser, from raw ink, on the same folds", result)


def few_samples() -> None:
    folds = [(thin(train, 28, seed), test) for seed, (train, test) in enumerate(crohme().folds)]
    result = study({"1-NN": NEAREST, "One-vs-all": ONE_VS_ALL, "One-vs-one": ONE_VS_ONE}, folds)
    print_table(
        "Up to 28 training samples a class, drawn once for each of the five folds",
        (
            {
                "Method": row.model,
                "Accuracy %": percent(row.accuracy, row.accuracy_std),
                "Thesis %": str(THESIS_AT_28[row.model]),
            }
            for row in result.summary.itertuples()
        ),
    )


def growing_classes() -> None:
    y, fold = crohme().y, crohme().folds[0]
    classes = np.random.default_rng(0).permutation(np.unique(y))
    classifiers = {"One-vs-all": ONE_VS_ALL, "One-vs-one": ONE_VS_ONE}
    for title, pool in ("all samples", fold[0]), ("up to 28 samples a class", thin(fold[0], 28)):
        rows = []
        for count in *range(10, len(classes), 10), len(classes):
            is_chosen = pd.Index(y).isin(classes[:count])
            train, test = (side[is_chosen[side]] for side in (pool, fold[1]))
            rows.append({"Classes": count, "Training samples": len(train)})
            for row in study(classifiers, [(train, test)]).summary.itertuples():
                rows[-1][f"{row.model} %"] = percent(row.accuracy)
                rows[-1][f"{row.model} fit s"] = row.fit_seconds
                rows[-1][f"{row.model} predict s"] = row.predict_seconds
        print_table(f"Classes added ten at a time, on the first fold, with {title}", rows)


def class_limit() -> None:
    title = "DAD by twoing, with up to 60 training samples a class"
    rows = [
        limited_trees(ONE_VS_ALL, limit) | {"Thesis leaves": f"2, {leaves}, 2, 2, 2"}
        for limit, leaves in THESIS_LEAVES.items()
    ]
    print_table(f"{title}, over one-vs-all (the thesis's division rate: 99.98%)", rows)
    # A strong base seldom gains from a split, and its trees are too small to meet the limit.
    rows = [limited_trees(RidgeClassifier(), limit) for limit in (1, 2, 5, 10, 20, 40)]
    print_table(f"{title}, over a weak base: ridge regression", rows)


def limited_trees(base: Any, limit: int) -> dict[str, Any]:
    data, leaves, rates, accuracies = crohme(), [], [], []
    for train, test in data.folds:
        train = thin(train, 60)
        tree = TreeDecompositionClassifier(
            base, criterion="twoing", class_limit=limit, random_state=0
        )
        model = scaled(tree).fit(data.X[train], data.y[train])
        leaves.append(tree.get_n_leaves())
        rates.append(tree.division_rate(model[:-1].transform(data.X[test]), data.y[test]))
        accuracies.append(model.score(data.X[test], data.y[test]))
    return {
        "Class limit": limit,
        "Leaves in each fold": ", ".join(map(str, leaves)),
        "Division rate %": percent(np.mean(rates)),
        "Accuracy %": percent(np.mean(accuracies)),
    }


def errors_by_class() -> None:
    errors = main_study().errors_by_class.query("model == 'One-vs-all'")
    confusions = main_study().confusions.query("model == 'One-vs-all'")
    rivals = confusions.drop_duplicates("true").set_index("true")["predicted"]

    def code(label: str) -> str:
        return "`" + label.replace("|", r"\|") + "`"

    # The thesis's 100 test samples in a fold are 500 over all five.
    for title, least, thesis in ("", 0, r"Y , / ; l \prod"), (" of 500 or more", 500, "k z t ,"):
        print_table(
            f"One-vs-all's worst classes{title} (the thesis's: {thesis})",
            (
                {
                    "Class": code(row.true),
                    "Samples": row.n_test,
                    "Error %": percent(row.error_rate),
                    "Mostly read as": code(rivals[row.true]),
                }
                for row in errors[errors["n_test"] >= least].head(8).itertuples()
            ),
        )


def feature_elimination() -> None:
    data = crohme()
    train, test = data.folds[0]
    few, some = thin(train, 60), thin(train, 200)
    ranker = RFE(KernelSVC(kernel="linear", C=0.1), n_features_to_select=1)
    order = scaled(ranker).fit(data.X[few], data.y[few])[-1].ranking_.argsort()
    rows = []
    for count in 5, 10, 15, 20, 26, 32, 40, 49:
        rows.append({"Features": count})
        pools = {"Up to 200 a class": some} | ({"All samples": train} if count in (26, 49) else {})
        for title, pool in pools.items():
            result = study({"One-vs-all": ONE_VS_ALL}, [(pool, test)], order[:count])
            rows[-1][f"{title} %"] = percent(result.summary["accuracy"].item())
        if count in (26, 49):
            rows[-1]["Thesis %"] = "92.62" if count == 26 else "92.96"
    print_table("One-vs-all on the first fold, by features kept (ranked on 60 a class)", rows)
    print("\nThe ten best:", ", ".join(HBF49().get_feature_names_out()[order[:10]]))


if __name__ == "__main__":
    run_sections(
        __doc__,
        methods,
        decompositions,
        recognizer,
        few_samples,
        growing_classes,
        class_limit,
        errors_by_class,
        feature_elimination,
    )
