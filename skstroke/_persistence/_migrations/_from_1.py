"""From format 1, which skstroke 0.1.0 wrote, to format 2."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skstroke._persistence._migrations._from_1_recognizers import (
    digit_classifier,
    symbol_classifier,
)
from skstroke._persistence._records import Record


def migrate(record: Record) -> Record:
    """Give an estimator its public name, and the state that format 2 expects."""
    # "skstroke.svm._svc.KernelSVC" was exported as "skstroke.svm.KernelSVC", and so on.
    name = ".".join(part for part in record.name.split(".") if not part.startswith("_"))
    return Record(name, _STATES.get(name, dict)(record.state))


def _image_normalizer(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"clean": False, "dtype": "float64"}


def _associative_memory(state: dict[str, Any]) -> dict[str, Any]:
    slope = 4.0 if state["metric"] == "l1" else 0.0
    return state | ({"_slope": slope} if "classes_" in state else {})


def _all_classes_trained(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept only the classes that had weight, so the model is over all of `classes_`."""
    return state | ({"_trained": np.arange(len(state["classes_"]))} if "classes_" in state else {})


def _kernel_svc(state: dict[str, Any]) -> dict[str, Any]:
    if "temperature_" in state:
        state = state | {"logit_offsets_": np.zeros(len(state["classes_"]))}
    return _all_classes_trained(state)


def _kernel_svc_cv(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"error_score": "raise", "return_train_score": False}


def _no_class_weights(state: dict[str, Any]) -> dict[str, Any]:
    return state | ({"_has_class_weights": False} if "classes_" in state else {})


def _binary_tasks(state: dict[str, Any]) -> dict[str, Any]:
    if "estimators_" in state:
        base = state["estimators_"][0]
        is_shared = isinstance(base, Record) and base.name == "skstroke.svm.KernelSVC"
        state = state | {"_is_shared": is_shared}
    return _all_classes_trained(_no_class_weights(state))


# The estimators whose state has changed.
_STATES: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    "skstroke.DigitClassifier": digit_classifier,
    "skstroke.SymbolClassifier": symbol_classifier,
    "skstroke.image.ImageNormalizer": _image_normalizer,
    "skstroke.multiclass.OneVsAllClassifier": _binary_tasks,
    "skstroke.multiclass.OneVsOneClassifier": _binary_tasks,
    "skstroke.multiclass.TreeDecompositionClassifier": _no_class_weights,
    "skstroke.neighbors.AssociativeMemoryClassifier": _associative_memory,
    "skstroke.svm.KernelSVC": _kernel_svc,
    "skstroke.svm.KernelSVCCV": _kernel_svc_cv,
    "skstroke.svm.LibSVC": _all_classes_trained,
}
