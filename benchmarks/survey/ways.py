"""Cases for each way of calling one estimator of each family.

Another form of input may cost twice what the native form does, beyond one pass to convert it, so
that is what its peer runs. Two jobs around a threaded estimator stand beside one.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.survey import peers
from benchmarks.survey.ladder import Call, Case
from benchmarks.survey.samples import IMAGES, INK, TABLE, Kind
from skstroke import SymbolClassifier
from skstroke.features import HBF49
from skstroke.image import GradientMaps
from skstroke.multiclass import OneVsOneClassifier
from skstroke.neighbors import TangentNeighborsClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import KernelSVC
from skstroke.tree import TwoingTreeClassifier

# Python lists take thirty times the memory of an array.
_SIZES = 1, 100, 1_000, 10_000
_SEARCH_SIZES = 300, 1_000, 3_000, 10_000, 100_000


def _named_columns(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(peers.flat(X)).add_prefix("x")


# How to make each form from the native one, and one plain pass over it.
_INK_FORMS = {
    "lists of arrays": (list, peers.to_arrays),
    "lists": (lambda X: [[stroke.tolist() for stroke in it] for it in X], peers.to_arrays),
    "a DataFrame": (
        lambda X: pd.DataFrame({"ink": np.asarray(X)}),
        lambda X: peers.to_arrays(X.ink),
    ),
}
_ARRAY_FORMS = {
    "lists": (np.ndarray.tolist, np.array),
    "a DataFrame": (_named_columns, np.array),
}


def _search_case(estimator: Any, kind: Kind) -> Case:
    steps = [estimator] if is_classifier(estimator) else [estimator, DummyClassifier()]
    search = partial(GridSearchCV, make_pipeline(*steps), {}, cv=4, refit=False)

    def prepare(size: int) -> tuple[Call, Call]:
        two, one = (partial(search(n_jobs=n_jobs).fit, *kind.take(size)) for n_jobs in (2, 1))
        return two, one

    name = type(estimator).__name__
    return Case(name, "in GridSearchCV(n_jobs=2)", "n_jobs=1", prepare, _SEARCH_SIZES)


def _form_cases(estimator: Any, kind: Kind) -> Iterator[Case]:
    name = type(estimator).__name__
    method = "predict" if is_classifier(estimator) else "transform"

    @cache
    def fitted(make: Callable | None = None) -> Any:
        X, y = kind.training_set()
        return clone(estimator).fit(make(X) if make else X, y)

    def beside_native(call: Call, extra: Call, X: Any) -> tuple[Call, Call]:
        native = getattr(fitted(), method)
        return call, lambda: (extra(), native(X), native(X))

    def in_form(make: Callable, convert: Callable, size: int) -> tuple[Call, Call]:
        X, _ = kind.take(size)
        other = make(X)
        model = fitted(make) if make is _named_columns else fitted()
        return beside_native(partial(getattr(model, method), other), partial(convert, other), X)

    def in_pipeline(size: int) -> tuple[Call, Call]:
        X, _ = kind.take(size)
        idle = Pipeline([("idle", DummyClassifier().fit([0], [0]))])
        call = getattr(Pipeline([("only", fitted())]), method)
        return beside_native(partial(call, X), partial(idle.predict, [0]), X)

    sizes = _SIZES[:-1] if kind is IMAGES else _SIZES
    for form, functions in (_INK_FORMS if kind is INK else _ARRAY_FORMS).items():
        yield Case(name, f"{method} {form}", "twice native", partial(in_form, *functions), sizes)
    yield Case(name, f"{method} in a Pipeline", "twice native", in_pipeline, sizes)


def way_cases() -> Iterator[Case]:
    for estimator, kind in [
        (InkPreprocessor(), INK),
        (HBF49(), INK),
        (SymbolClassifier(), INK),
        (GradientMaps(), IMAGES),
        (TangentNeighborsClassifier(), IMAGES),
        (KernelSVC(C=8), TABLE),
        (OneVsOneClassifier(KernelSVC(C=8)), TABLE),
        (TwoingTreeClassifier(), TABLE),
    ]:
        yield from _form_cases(estimator, kind)
        yield _search_case(estimator, kind)
    yield _search_case(DummyClassifier(), IMAGES)  # What joblib itself costs.
