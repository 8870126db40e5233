"""The meta-estimators against scikit-learn's, and the trees, on CROHME's HBF49 features."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import multiclass
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.crohme import crohme_features
from benchmarks.harness import print_table, race, run_sections, timed
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.svm import KernelSVC
from skstroke.tree import TwoingTreeClassifier


def compare(models: dict[str, Any], X: Any, y: Any, X_test: Any, y_test: Any) -> list[dict]:
    fits = race({name: partial(model.fit, X, y) for name, model in models.items()}, 9, budget=3)
    answers = race(
        {name: partial(model.predict, X_test) for name, model in models.items()}, 60, budget=2
    )
    return [
        {
            "model": name,
            "fit (s)": fits[name].seconds,
            "predict (s)": answers[name].seconds,
            "accuracy": f"{np.mean(answers[name].result == y_test):.2%}",
        }
        for name in models
    ]


def meta_estimators() -> None:
    X, y, X_test, y_test = crohme_features()
    labels, counts = np.unique(y, return_counts=True)
    common, rng = labels[counts.argsort()[-30:]], np.random.default_rng(0)
    train = rng.choice(np.flatnonzero(np.isin(y, common)), 5000, replace=False)
    test = rng.choice(np.flatnonzero(np.isin(y_test, common)), 1000, replace=False)
    OneVsOneClassifier(GaussianNB()).fit(X[train], y[train]).predict(X[:1])  # Compiles.
    rows = []
    for base in (SVC(C=8, gamma=0.7), RidgeClassifier(), GaussianNB()):
        models = {
            "OneVsAllClassifier": OneVsAllClassifier(base),
            "scikit-learn's OneVsRestClassifier": multiclass.OneVsRestClassifier(base),
            "OneVsOneClassifier": OneVsOneClassifier(base),
            "scikit-learn's OneVsOneClassifier": multiclass.OneVsOneClassifier(base),
        }
        results = compare(models, X[train], y[train], X_test[test], y_test[test])
        rows += [{"base": type(base).__name__} | result for result in results]
    print_table("5,000 training and 1,000 test symbols of the 30 commonest classes, one job", rows)


def trees() -> None:
    X, y, X_test, y_test = crohme_features()
    TwoingTreeClassifier().fit(X[::100], y[::100])  # Compiles.
    models = {
        "TwoingTreeClassifier": TwoingTreeClassifier(),
        "scikit-learn, entropy": DecisionTreeClassifier(criterion="entropy", random_state=0),
        "scikit-learn, Gini": DecisionTreeClassifier(random_state=0),
    }
    rows = compare(models, X, y, X_test, y_test)
    for row, model in zip(rows, models.values(), strict=True):
        row["leaves"] = int(model.get_n_leaves())
    print_table("Decision trees, CROHME 2014", rows)


def tree_decomposition() -> None:
    X, y, X_test, y_test = crohme_features()
    base = KernelSVC(C=8, gamma=0.7)
    TreeDecompositionClassifier(base, random_state=0).fit(X[::10], y[::10])  # Compiles.
    alone = timed(partial(base.fit, X, y)).seconds
    rows = [
        {"model": "KernelSVC", "fit (s)": alone, "accuracy": f"{base.score(X_test, y_test):.2%}"}
    ]
    for criterion in ("entropy", "gini", "twoing"):
        model = TreeDecompositionClassifier(base, criterion=criterion, random_state=0)
        seconds = timed(partial(model.fit, X, y)).seconds
        rows.append(
            {
                "model": f"DAD, {criterion}",
                "fit (s)": seconds,
                "accuracy": f"{model.score(X_test, y_test):.2%}",
                "× its base's fit": seconds / alone,
                "leaves": model.get_n_leaves(),
                "division rate": f"{model.division_rate(X_test, y_test):.2%}",
            }
        )
    print_table("Decomposition by a tree, CROHME 2014", rows)


if __name__ == "__main__":
    run_sections(__doc__, meta_estimators, trees, tree_decomposition)
