"""SymbolClassifier with its default settings, on CROHME, pendigits, $1, MMG and Detexify.

The section `against_dollarpy` needs: pip install dollarpy
"""

import copy
import resource
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils import Bunch

from benchmarks.crohme import crohme_features
from benchmarks.harness import Timing, data_path, print_table, race, run_sections, timed
from skstroke import Ink, SymbolClassifier, load, save
from skstroke.datasets import make_symbols
from skstroke.features import with_context
from skstroke.io import read_ink

TRAIN, TEST = "crohme-train.zip", "crohme-2014-test.zip"
N_DRAWS = 100
# The file, the samples a class, and whether they are by the writer who is tested.
FEW_SAMPLES = {
    "$1, one sample a class, same writer": ("dollar1.zip", 1, True),
    "MMG, one sample a class, same writer": ("mmg.zip", 1, True),
    "MMG, three samples a class, other writers": ("mmg.zip", 3, False),
}


@cache
def read(name: str) -> Bunch:
    return read_ink(data_path(name))


@cache
def crohme_fit() -> Timing:
    X, y = make_symbols(3000, random_state=0, return_X_y=True)
    SymbolClassifier().fit(X, y).partial_fit(X[:9], y[:9]).predict(X[:1])  # Compiles.
    train = read(TRAIN)
    return timed(lambda: SymbolClassifier().fit(train.data, train.target))


def percent(share: Any) -> str:
    return f"{100 * share:.2f}"


def scores(model: SymbolClassifier, X: Any, y: np.ndarray) -> dict[str, Any]:
    labels, probabilities = model.predict_top_k(X, 5)
    right, confidence = labels[:, 0] == y, probabilities[:, 0]
    gaps = np.bincount(np.minimum(confidence * 15, 14).astype(int), right - confidence)
    return {
        "Top-1 (%)": percent(right.mean()),
        "Top-5 (%)": percent((labels == y[:, None]).any(axis=1).mean()),
        "Calibration error": np.abs(gaps).sum() / len(y),
    }


def scrambled(ink: Ink) -> list[list[np.ndarray]]:
    rng = np.random.default_rng(0)
    return [[s[i][:: rng.choice([-1, 1])] for i in rng.permutation(len(s))] for s in ink]


def cost() -> None:
    test = read(TEST)
    seconds, model = crohme_fit()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    X, y, X_test, _ = crohme_features()
    peer_seconds, peer = timed(lambda: SVC(C=8, gamma=0.7, cache_size=1000).fit(X, y))
    symbols = [[stroke.tolist() for stroke in symbol] for symbol in test.data[::50]]
    ours, theirs = race(
        {
            "ours": lambda: [model.predict_top_k([symbol]) for symbol in symbols],
            "SVC": lambda: [peer.predict(row[None]) for row in X_test[::50]],
        }
    ).values()
    with tempfile.TemporaryDirectory() as folder:
        save(model, path := Path(folder, "model.skops"))
        size, loaded = path.stat().st_size, load(path)
    same = np.array_equal(loaded.predict_proba(test.data), model.predict_proba(test.data))
    rows = [
        {
            "Model": "SymbolClassifier, from raw ink to the top five",
            "Fit (s)": seconds,
            "One symbol (ms)": 1e3 * ours.seconds / len(symbols),
            "Peak memory (MB)": peak / (1e6 if sys.platform == "darwin" else 1e3),
            "File (MB)": size / 1e6,
            "Identical once loaded": str(same),
        },
        {
            "Model": "SVC, on ready-made HBF49",
            "Fit (s)": peer_seconds,
            "One symbol (ms)": 1e3 * theirs.seconds / len(symbols),
        },
    ]
    print_table("Cost on CROHME", rows)


def crohme() -> None:
    train, test, model = read(TRAIN), read(TEST), crohme_fit().result
    sparse = [[np.vstack([stroke[:-1:3], stroke[-1:]]) for stroke in s] for s in test.data]
    frame, test_frame = (with_context(part.data, part.meta["expression"]) for part in (train, test))
    cases = {
        "Isolated": (model, test.data),
        "Strokes shuffled, half of them reversed": (model, scrambled(test.data)),
        "Stroke order and all strokes reversed": (
            model,
            [[k[::-1] for k in s[::-1]] for s in test.data],
        ),
        "Only every third point kept": (model, sparse),
        "With context": (SymbolClassifier(context=True).fit(frame, train.target), test_frame),
    }
    rows = ({"Symbols": name, **scores(*case, test.target)} for name, case in cases.items())
    print_table("CROHME 2014, 101 classes", rows)


def partial_fit() -> None:
    train, test, (seconds, whole) = read(TRAIN), read(TEST), crohme_fit()
    new_class = train.target == "\\pi"
    new_samples = ~new_class & (np.random.default_rng(0).random(len(new_class)) < 0.01)
    old = ~new_class & ~new_samples
    before = SymbolClassifier().fit(train.data[old], train.target[old])
    rows = [
        {"Step": "fit on everything", "Seconds": seconds, **scores(whole, test.data, test.target)}
    ]
    for name, added in ("1% more", new_samples), ("1% more and a new class", ~old):
        model = copy.deepcopy(before)
        taken, _ = timed(partial(model.partial_fit, train.data[added], train.target[added]))
        row = {"Step": f"partial_fit, {name}", "Seconds": taken, "× fit": seconds / taken}
        rows.append(row | scores(model, test.data, test.target))
    print_table("Adding to a CROHME model that lacks \\pi and 1% of the other symbols", rows)


def reject() -> None:
    train, test = read(TRAIN), read(TEST)
    rng = np.random.default_rng(0)
    unknown = rng.choice(np.unique(train.target), 20, replace=False)
    taught, known = (~np.isin(part.target, unknown) for part in (train, test))
    model = SymbolClassifier().fit(train.data[taught], train.target[taught])
    walks = [list(rng.normal(size=(rng.integers(1, 4), 40, 2)).cumsum(axis=1)) for _ in range(1000)]
    familiar, scribbles = model.score_samples(test.data), model.score_samples(walks)
    wrong = model.predict(test.data) != test.target
    rows = [
        {
            "reject_below": str(limit),
            "Known rejected (%)": percent(np.mean(familiar[known] < limit)),
            "Errors among the other known (%)": percent(wrong[known & (familiar >= limit)].mean()),
            "Unknown rejected (%)": percent(np.mean(familiar[~known] < limit)),
            "Random walks rejected (%)": percent(np.mean(scribbles < limit)),
        }
        for limit in (0, 0.3, 0.5, 0.7)
    ]
    auroc = roc_auc_score(known, familiar)
    print_table(f"CROHME 2014 with 20 classes left out of training: AUROC {auroc:.3f}", rows)


def other_sets() -> None:
    train, test = read("pendigits/pendigits-orig.tra"), read("pendigits/pendigits-orig.tes")
    model = SymbolClassifier().fit(train.data, train.target)
    rows = [{"Data": "pendigits", **scores(model, test.data, test.target)}]
    detexify = read("detexify.ndjson.gz")
    X, y = detexify.data, detexify.target
    held = np.arange(len(y)) % 5 == 4
    model = SymbolClassifier().fit(X[~held], y[~held])
    rows.append({"Data": "Detexify, every fifth held out", **scores(model, X[held], y[held])})
    print_table("Other data", rows)


def draws(name: str, n_samples: int, same_writer: bool) -> Iterator[tuple[Any, ...]]:
    """Yield training ink and labels, and the rest of one writer's; the writers take turns."""
    data, rng = read(name), np.random.default_rng(0)
    writers, names = pd.factorize(data.meta["writer"])
    for draw in range(N_DRAWS):
        own = writers == draw % len(names)
        pool = pd.Series(rng.permutation(np.flatnonzero(own == same_writer)))
        train = pool.groupby(data.target[pool]).head(n_samples).to_numpy()
        test = np.setdiff1d(np.flatnonzero(own), train)
        yield data.data[train], data.target[train], data.data[test], data.target[test]


def few_samples() -> None:
    rows = []
    for title, case in FEW_SAMPLES.items():
        accuracies = [SymbolClassifier().fit(X, y).score(*test) for X, y, *test in draws(*case)]
        mean, error = np.mean(accuracies), np.std(accuracies) / np.sqrt(N_DRAWS)
        rows.append(
            {"Task": title, "Accuracy (%)": percent(mean), "Standard error": percent(error)}
        )
    print_table(f"Few samples, means of {N_DRAWS} draws", rows)


def against_dollarpy() -> None:
    from dollarpy import Point, Recognizer, Template

    def cloud(symbol: list[np.ndarray]) -> list[Point]:
        return [Point(x, y, s) for s, stroke in enumerate(symbol) for x, y in stroke.tolist()]

    rows = []
    for title, case in list(FEW_SAMPLES.items())[:2]:
        answers = []
        for X, y, X_test, y_test in islice(draws(*case), 10):
            peer = Recognizer([Template(label, cloud(s)) for s, label in zip(X, y, strict=True)])
            model = SymbolClassifier().fit(X, y)
            for i in np.linspace(0, len(y_test) - 1, 16, dtype=int):
                seconds, (label, _) = timed(partial(peer.recognize, cloud(X_test[i])))
                answers.append(("dollarpy", label == y_test[i], seconds))
                seconds, (label,) = timed(partial(model.predict, [X_test[i]]))
                answers.append(("SymbolClassifier", label == y_test[i], seconds))
        means = pd.DataFrame(answers).groupby(0).mean()
        rows += [
            {"Task": title, "Model": name, "Accuracy (%)": percent(right), "ms": 1e3 * seconds}
            for name, right, seconds in means.itertuples()
        ]
    print_table("16 queries from each of the first 10 draws", rows)


if __name__ == "__main__":
    sections = cost, crohme, partial_fit, reject, other_sets, few_samples, against_dollarpy
    run_sections(__doc__, *sections)
