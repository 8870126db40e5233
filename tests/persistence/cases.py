"""Small models of synthetic data, one for each branch of each estimator's fitted state."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skstroke import DigitClassifier, Ink, SymbolClassifier, features, image, neighbors, svm
from skstroke import preprocessing as steps
from skstroke.datasets import make_symbols
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.neural import CommitteeClassifier
from skstroke.selection import GeneticSearchCV
from skstroke.svm import KernelSVC, KernelSVCCV, LibSVC
from skstroke.tree import TwoingTreeClassifier

N_CLASSES = 6  # The last two are kept for `partial_fit`.
NETWORK = CommitteeClassifier(200, hidden_layer_sizes=(12, 8))  # Narrow, to keep the files small.


@cache
def _samples(labels, seed):
    """Return the arrays of a symbol, an image and a row of a table for each label."""
    labels, rng = np.array(labels), np.random.default_rng(seed)
    ink, y = make_symbols(
        N_CLASSES * (np.bincount(labels).max() + 1),
        n_classes=N_CLASSES,
        random_state=seed,
        return_X_y=True,
    )
    rows = [list(np.flatnonzero(y == name)) for name in np.unique(y)]
    points, strokes, symbols = ink[np.array([rows[label].pop() for label in labels])].arrays
    patterns = np.random.default_rng(0).random((N_CLASSES, 8, 6)) < 0.4
    centers = np.random.default_rng(0).normal(0, 1.5, (N_CLASSES, 4))
    return {
        "points": points.round(1),
        "strokes": strokes,
        "symbols": symbols,
        "images": 1.0 * (patterns[labels] ^ (rng.random((len(labels), 8, 6)) < 0.08)),
        "table": (centers[labels] + rng.normal(size=(len(labels), 4))).round(3),
    }


def probes():
    """Return unseen samples: two of each class."""
    return _samples(tuple(np.arange(N_CLASSES).repeat(2)), 1) | _extremes()


def _extremes():
    """Return samples that reach the limits and thresholds of the features and the normaliser.

    The scans are a 7 among specks, and a faint, steep 1 with a blot. The scribbles are a flat dash
    and a random walk.
    """
    rng = np.random.default_rng(0)
    scans = rng.normal(200, 4, (2, 48, 48))
    for at in range(16):
        scans[0, 6:9, 6 + at] = scans[0, 6 + at, 19 - at // 2 : 22 - at // 2] = 60
        scans[1, 10 + at, 36 - 2 * at : 41 - 2 * at] = 150
    specks = np.arange(18, 48, 3)
    scans[0, specks, specks], scans[1, 10, 38] = 60, 0
    scribbles = rng.normal(size=(2, 1, 200, 2)).cumsum(axis=2)
    scribbles[0] *= 1, 0.01
    return {"scans": scans.round(), "scribbles": scribbles.round(2)}


def in_form(kind, arrays):
    """Return the samples as one kind of input."""
    if kind in ("ink", "context"):
        ink = Ink.from_arrays(arrays["points"], arrays["strokes"], arrays["symbols"])
        return ink if kind == "ink" else features.with_context(ink, np.arange(len(ink)) // 4)
    if kind == "gram":
        return arrays["table"] @ _samples(tuple(np.arange(24) % 4), 0)["table"].T
    if kind in ("images", "scans", "scribbles"):
        return arrays[kind]
    if kind == "sparse":
        return csr_array(arrays["table"] * (np.abs(arrays["table"]) > 1))
    rows = arrays["table" if "table" in kind else "images"]
    rows = rows.reshape(len(rows), -1)
    return pd.DataFrame(rows).add_prefix("x") if kind.startswith("named") else rows


def _data(kind, n_samples=24, n_classes=4, names="abcd"):
    labels = np.arange(n_samples) % n_classes
    return in_form(kind, _samples(tuple(labels), 0)), np.array(list(names))[labels]


def _case(kind, name, model, *data, **weights):
    return f"{kind}/{name}", model.fit(*_data(kind, *data), **weights)


def _symbols(**settings):
    """Return a recogniser with few features, which keep its file small."""
    return SymbolClassifier(**{"n_components": 5, "features": features.Trajectory(4)} | settings)


def _digits(**settings):
    return DigitClassifier(**{"n_components": 5, "features": image.GradientMaps(4, 2)} | settings)


def _symbol_cases():
    everything = {"context": True, "pace": True, "tremor": True, "network": NETWORK}
    union = FeatureUnion(
        [("path", features.Trajectory(4)), ("none", "drop"), ("hbf49", features.HBF49())],
        transformer_weights={"hbf49": 0.5},
    )
    yield _case("ink", "symbols", SymbolClassifier(n_components=6), 12)
    yield _case("context", "symbols", SymbolClassifier(n_components=6, **everything), 12)
    yield _case("context", "symbols_context", _symbols(context=True), 12)
    for name, settings in {
        "network": {"network": NETWORK},
        "network_without_copies": {"network": NETWORK, "augmenter": steps.InkAugmenter(0)},
        "tremor": {"tremor": True, "random_state": np.random.RandomState(0)},
        "pace": {"pace": True, "n_jobs": 1},
        "keep_direction": {"keep_direction": True},
        "reject": {"reject_below": 0.6},
        "own_parts": {
            "augmenter": steps.InkAugmenter(1, slant=20, random_state=3),
            "preprocessor": steps.InkPreprocessor(dehook=steps.Dehooker(max_angle=60)),
            "features": union,
        },
        "own_pipelines": {
            "preprocessor": make_pipeline(steps.Smoother(), steps.StrokeSorter()),
            "features": make_pipeline(features.HBF49(), StandardScaler(), PCA(6)),
            "classifier": make_pipeline(StandardScaler(), KernelSVC()),
        },
        "logistic": {"classifier": LogisticRegression(), "network": NETWORK},
        "class_weights": {"classifier": KernelSVC(class_weight={"a": 5.0})},
        "one_vs_one": {"classifier": KernelSVC(multi_class="ovo")},
        "meta_classifier": {"classifier": OneVsOneClassifier(SVC())},
    }.items():
        yield _case("ink", f"symbols_{name}", _symbols(**settings), 12)
    alone = _symbols(classifier=NETWORK, max_stored_samples=0)
    yield _case("ink", "symbols_network_alone", alone, 12)
    known = {"sample_weight": np.arange(12) % 4, "groups": np.arange(12) // 4}
    yield _case("ink", "symbols_weights_and_writers", _symbols(), 12, **known)
    yield _case("ink", "symbols_two_classes", _symbols(network=NETWORK), 6, 2)
    yield _case("ink", "symbols_one_sample_each", _symbols(), 4)
    yield _case("ink", "symbols_integers", _symbols(reject_below=0.6), 12, 4, [7, 3, 20, 5])
    yield _case("ink", "symbols_pipeline", make_pipeline(steps.Smoother(), _symbols()), 12)
    search = GridSearchCV(_symbols(), {"classifier": [None, KernelSVC(C=2)]}, cv=2)
    yield _case("ink", "symbols_search", search, 12)
    yield "ink/symbols_unfitted", _symbols(pace=True, classifier=KernelSVC(C=3))
    yield "ink/symbols_one_class", _symbols().partial_fit(*_data("ink", 3, 1))
    yield "context/symbols_one_class", _symbols(context=True).partial_fit(*_data("context", 3, 1))

    ink, y = _data("ink", 4, 1)
    backward = [[stroke[::-1] for stroke in symbol[::-1]] for symbol in ink]
    yield "ink/symbols_swipes", _symbols().fit([*ink, *backward], ["on"] * 4 + ["back"] * 4)

    # Beyond 1,000 samples or 100 classes a model no longer keeps its samples.
    yield _case("ink", "symbols_large", _symbols(), 1004)
    yield _case("ink", "symbols_large_two_classes", _symbols(), 1004, 2)
    yield _case("context", "symbols_large", _symbols(**everything), 1004)
    ink, y = _data("ink", 1004)
    grown = _symbols(network=NETWORK, tremor=True).fit(*_data("ink", 1005, 3, "bde"))
    yield "ink/symbols_large_grown", grown.partial_fit(ink[y == "d"][:4], list("aacc"))
    many = _symbols(augmenter=steps.InkAugmenter(1), network=NETWORK)
    yield "ink/symbols_many_classes", many.fit(ink[:101], np.arange(101))


def _digit_cases():
    few = {"preprocessor": image.ImageNormalizer(12), "augmenter": image.ImageAugmenter(1)}
    union = FeatureUnion(
        [("zones", image.Zoning(4)), ("maps", image.GradientMaps(4, 2))],
        transformer_weights={"zones": 2},
    )
    flat = {"image_shape": (8, -1)}
    yield _case("images", "digits", DigitClassifier(n_components=5), 8, 4, range(4))
    yield _case("images", "digits_two_classes", _digits(**few), 8, 2)
    yield _case("images", "digits_reject", _digits(**few, reject_below=0.6, reject_label="?"), 12)
    own = _digits(**few, features=union, classifier=LogisticRegression())
    yield _case("images", "digits_own_parts", own, 12)
    yield _case("images", "digits_large", _digits(**few), 1004, 4, range(4))
    yield _case("rows", "digits", _digits(**few, **flat), 12)
    yield _case("named_rows", "digits", _digits(**few, **flat), 12)
    yield "images/digits_one_class", _digits(**few).partial_fit(*_data("images", 3, 1))
    yield "images/digits_unfitted", _digits(**few)


def _table_cases():
    weights = {"a": 3.0, "c": 0.5}
    genetic = {"population_size": 4, "n_tries": 1, "max_generations": 1, "cv": 2, "random_state": 0}
    tree = {"class_limit": 3, "random_state": 0}
    scaled = make_pipeline(StandardScaler(), KernelSVC())
    for name, model in {
        "svc": KernelSVC(),
        "svc_linear": KernelSVC(kernel="linear", class_weight=weights),
        "svc_poly": KernelSVC(kernel="poly", degree=2, coef0=1, multi_class="ovo"),
        "svc_linear_ovo": KernelSVC(kernel="linear", multi_class="ovo", calibrate=True),
        "svc_calibrated": KernelSVC(calibrate=True, class_weight="balanced", gamma="auto"),
        "svc_sigmoid": KernelSVC(kernel="sigmoid", gamma=0.02),
        "svc_callable": KernelSVC(kernel=laplacian_kernel),
        "drop_in": svm.SVC(class_weight=weights, break_ties=True),
        "drop_in_probability": svm.SVC(kernel="linear", probability=True, random_state=0),
        "drop_in_callable": svm.SVC(kernel=laplacian_kernel, decision_function_shape="ovo"),
        "ova_drop_in": OneVsAllClassifier(svm.SVC()),
        "libsvm": LibSVC(random_state=0),
        "libsvm_linear": LibSVC(kernel="linear", probability=False, class_weight=weights),
        "libsvm_poly": LibSVC(kernel="poly", degree=2, random_state=0),
        "cv": KernelSVCCV(KernelSVC(), {"C": [1, 2]}, cv=StratifiedKFold(2)),
        "cv_pipeline": KernelSVCCV(
            scaled, {"kernelsvc__C": [1]}, cv=2, scoring=["accuracy", "f1_macro"], refit="accuracy"
        ),
        "genetic": GeneticSearchCV(KernelSVC(), {"C": (0.5, 8.0)}, **genetic),
        "genetic_parameters": GeneticSearchCV(
            LogisticRegression(), {"C": [1, 2]}, select_features=False, **genetic
        ),
        "ova_shared": OneVsAllClassifier(KernelSVC(calibrate=True)),
        "ova": OneVsAllClassifier(LogisticRegression()),
        "ova_pipeline": OneVsAllClassifier(scaled),
        "ovo_shared": OneVsOneClassifier(KernelSVC()),
        "ovo_shared_confidence": OneVsOneClassifier(KernelSVC(), aggregation="confidence"),
        "ovo": OneVsOneClassifier(LogisticRegression()),
        "ovo_confidence": OneVsOneClassifier(LogisticRegression(), aggregation="confidence"),
        "ovo_pipeline": OneVsOneClassifier(scaled),
        "decomposition": TreeDecompositionClassifier(KernelSVC(), **tree),
        "twoing": TwoingTreeClassifier(),
        "rbf_network": neighbors.RBFNetworkClassifier(2, random_state=0),
    }.items():
        yield _case("table", name, model)
    yield _case("table", "svc_two_classes", KernelSVC(calibrate=True), 24, 2, [0, 1])
    yield _case("table", "svc_booleans", KernelSVC(class_weight={False: 2}), 24, 2, [False, True])
    yield _case("table", "svc_weights", KernelSVC(), sample_weight=np.arange(24) % 4 * 0.5)
    yield _case("table", "svc_large", KernelSVC(C=0.05), 1004)
    yield _case("table", "libsvm_two_classes", LibSVC(random_state=0), 24, 2)
    yield _case("table", "ova_two_classes", OneVsAllClassifier(LogisticRegression()), 24, 2)
    yield _case("table", "rbf_network_two_classes", neighbors.RBFNetworkClassifier(2), 24, 2)
    X, y = _data("table")
    yield "table/svc_single", KernelSVC().fit(X.astype(np.float32), y.astype(object))
    yield "table/svc_grown", KernelSVC().fit(X[y > "a"], y[y > "a"]).partial_fit(X[:5], y[:5])
    yield "table/svc_unfitted", KernelSVC(C=3)
    yield _case("gram", "ovo", OneVsOneClassifier(SVC(kernel="precomputed")))
    yield "table/svc_one_class", KernelSVC().partial_fit(X[y == "a"], y[y == "a"])
    yield _case("table", "drop_in_two_classes", svm.SVC(kernel="poly"), 24, 2)
    yield _case("gram", "svc", KernelSVC(kernel="precomputed"))
    yield _case("gram", "drop_in", svm.SVC(kernel="precomputed"))
    yield _case("sparse", "svc", KernelSVC())
    yield _case("sparse", "drop_in_linear", svm.SVC(kernel="linear"))
    yield _case("named_table", "svc", KernelSVC())
    named = TreeDecompositionClassifier(LogisticRegression(), criterion="twoing", **tree)
    yield _case("named_table", "decomposition", named)


def _image_cases():
    flat, few = {"image_shape": (8, 6)}, {"n_prototypes": 2, "n_tangents": 2, "random_state": 0}
    memory, prototypes = neighbors.AssociativeMemoryClassifier, neighbors.PrototypeClassifier
    tangents = neighbors.TangentNeighborsClassifier
    for name, model in {
        "memory": memory(**few),
        "memory_transformations": memory(tangents="transformations", shared_sigma=False, **few),
        "memory_euclidean": memory(metric="euclidean", n_components=4, **few),
        "memory_l1": memory(metric="l1", **few),
        "prototypes": prototypes(n_components=6, side="reference", **few),
        "prototypes_transformations": prototypes(tangents="transformations", **few),
        "prototypes_euclidean": prototypes(metric="euclidean", **few),
        "tangents": tangents(3),
        "tangents_query": tangents(side="query"),
        "tangents_pca": tangents(tangents="pca", n_tangents=2, side="reference"),
        "normalizer": image.ImageNormalizer(12),
        "normalizer_box": image.ImageNormalizer(12, normalization="box", binarize=True),
        "gradients": image.GradientMaps(4, 3, invert=True),
        "granulometry": image.Granulometry(n_sizes=3),
        "zoning": image.Zoning(2),
    }.items():
        yield _case("rows", name, model.set_params(**flat), 16)
    yield _case("images", "gradients", image.GradientMaps(4, 3))
    yield "scans/normalizer", image.ImageNormalizer(12).fit(_extremes()["scans"])
    yield "images/augmenter", image.ImageAugmenter(1, random_state=0)


def _ink_cases():
    every_step = make_pipeline(
        *(steps.DuplicateRemover(consecutive=False), steps.Resampler("thesis"), steps.Smoother()),
        *(steps.Dehooker(), steps.StrokeOrienter(), steps.StrokeSorter(), steps.BoxNormalizer(64)),
    )
    for name, model in {
        "hbf49": features.HBF49(),
        "hbf49_raw": features.HBF49(normalize=False),
        "maps": features.DirectionMaps(grid_size=3),
        "maps_box": features.DirectionMaps(4, directed=False, grid_size=3, normalization="box"),
        "trajectory": features.Trajectory(4).set_output(transform="pandas"),
        "preprocessor": steps.InkPreprocessor(),
        "steps": every_step,
    }.items():
        yield _case("ink", name, model)
    for name, model in ("hbf49", features.HBF49()), ("trajectory", features.Trajectory(4)):
        yield f"scribbles/{name}", model.fit(_extremes()["scribbles"])
    yield "ink/augmenter", steps.InkAugmenter(1, random_state=0)


def fitted_cases():
    """Yield each name, as "kind of input/name", with its model."""
    for cases in _symbol_cases, _digit_cases, _table_cases, _image_cases, _ink_cases:
        yield from cases()
