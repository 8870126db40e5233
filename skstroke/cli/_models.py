"""The models that have a name on the command line, and what each takes."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import Bunch

from skstroke._recognizers import DigitClassifier, SymbolClassifier
from skstroke.features import HBF49, with_context
from skstroke.image import ImageNormalizer
from skstroke.neighbors import TangentNeighborsClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import KernelSVC
from skstroke.tree import TwoingTreeClassifier

_ONLY_FOR = {"context": "ink", "hbf49": "ink", "pixels": "images", "tangent": "images"}


def make_models(names: Iterable[str], kind: str) -> dict[str, Any]:
    """Return unfitted models, which all take the same `model_input`."""
    models = {name: _make_model(name, kind) for name in names}
    if "context" in models:
        for name in models.keys() - {"context"}:
            models[name] = make_pipeline(FunctionTransformer(itemgetter("ink")), models[name])
    return models


def model_input(data: Bunch, context: bool) -> Any:
    """Return the samples, with their context if a model needs it."""
    return with_context(data.data, data.meta["expression"]) if context else data.data


def _make_model(name: str, kind: str) -> Any:
    if _ONLY_FOR.get(name, kind) != kind:
        raise ValueError(f"The model {name} takes {_ONLY_FOR[name]}, but the data is {kind}.")
    if name in ("default", "context"):
        return SymbolClassifier(context=name == "context") if kind == "ink" else DigitClassifier()
    features = _hbf49_steps() if kind == "ink" else [ImageNormalizer(size=16)]
    return make_pipeline(*features, _make_classifier(name, kind))


def _hbf49_steps() -> list[Any]:
    # arcsinh reins in the long tails of Hu's moments, and leaves usual values much as they are.
    scaling = StandardScaler(), FunctionTransformer(np.arcsinh), StandardScaler()
    return [InkPreprocessor(), HBF49(normalize=False), *scaling]


def _make_classifier(name: str, kind: str) -> Any:
    if name == "tangent":
        return TangentNeighborsClassifier()
    if name == "1nn":
        return KNeighborsClassifier(1, algorithm="brute")
    if name == "tree":
        return TwoingTreeClassifier()
    # For HBF49, chosen on CROHME's 2013 test set and on held-out writers of its training set.
    gamma = 0.7 / 49 if kind == "ink" else "scale"
    return KernelSVC(C=16, gamma=gamma, multi_class="ovo" if name == "ovo" else "ova")
