"""Every public estimator with its default settings, fitted on a little synthetic data."""

from importlib import import_module
from pkgutil import iter_modules

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

import skstroke
from skstroke import Ink
from skstroke.datasets import make_symbols
from skstroke.features import HBF49
from skstroke.neural import CommitteeClassifier
from skstroke.preprocessing import Smoother
from skstroke.svm import KernelSVC

ON_IMAGES = "image", "neighbors", "DigitClassifier"
ARGUMENTS = {
    "DigitClassifier": {"n_components": 4},
    "GeneticSearchCV": {
        "estimator": KernelSVC(),
        "population_size": 4,
        "n_tries": 2,
        "max_generations": 1,
        "cv": 2,
    },
    "KernelSVC": {"calibrate": True},
    "KernelSVCCV": {
        "estimator": KernelSVC(),
        "param_grid": {"C": [1, 2]},
        "cv": StratifiedKFold(2),
    },
    "MarginClassifier": {"estimator": KernelSVC(), "voter": CommitteeClassifier(random_state=0)},
    "OneVsAllClassifier": {"estimator": KernelSVC(kernel="linear")},
    "OneVsOneClassifier": {"estimator": KernelSVC(kernel="poly"), "aggregation": "confidence"},
    "ScaledUnion": {"transformers": [("scaled", StandardScaler(), 2.0)]},
    "SymbolUnion": {"transformers": [("hbf49", HBF49(), 1)], "preprocessor": Smoother()},
    "SymbolClassifier": {"n_components": 4},
    "TreeDecompositionClassifier": {"estimator": KernelSVC()},
}


def public_estimators():
    packages = [found.name for found in iter_modules(skstroke.__path__, "skstroke.") if found.ispkg]
    modules = [skstroke, *(import_module(name) for name in packages if "._" not in name)]
    exported = (getattr(module, name) for module in modules for name in module.__all__)
    return [each for each in exported if isinstance(each, type) and issubclass(each, BaseEstimator)]


def training_data():
    ink, y = make_symbols(24, n_classes=3, random_state=0, return_X_y=True)
    labels = np.unique(y, return_inverse=True)[1]
    rng = np.random.default_rng(0)
    table = rng.normal(size=(len(y), 4)) + labels[:, np.newaxis]
    images = (rng.random((3, 64)) < 0.4)[labels] ^ (rng.random((len(y), 64)) < 0.1)
    arrays = dict(zip(("points", "strokes", "symbols"), ink.arrays, strict=True))
    return arrays | {"table": table, "images": images.astype(float), "y": np.asarray(y, str)}


def input_for(estimator, data):
    if {type(estimator).__name__, type(estimator).__module__.split(".")[1]} & set(ON_IMAGES):
        return data["images"]
    if get_tags(estimator).input_tags.two_d_array:
        return data["table"]
    return Ink.from_arrays(data["points"], data["strokes"], data["symbols"])


def fit_example(kind, data):
    estimator = kind(**ARGUMENTS.get(kind.__name__, {}))
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    if not hasattr(estimator, "fit_resample"):
        estimator.fit(input_for(estimator, data), data["y"])
    return estimator


def answers(estimator, data):
    """Return what each method gives, as arrays."""
    X, found = input_for(estimator, data), {}
    for method in (
        "predict",
        "predict_proba",
        "decision_function",
        "score_samples",
        "transform",
        "fit_resample",
    ):
        if hasattr(estimator, method):
            call = getattr(estimator, method)
            answer = call(X, data["y"])[0] if method == "fit_resample" else call(X)
            answer = answer.points if isinstance(answer, Ink) else answer
            found[f"{type(estimator).__name__}.{method}"] = answer
    return found
