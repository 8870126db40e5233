"""Where the arguments of a search's `fit` go, with or without scikit-learn's metadata routing."""

import warnings
from collections.abc import Mapping
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from skstroke._utils.validation import check_sample_weight
from skstroke.svm._base import count_samples


class Metadata(NamedTuple):
    """The arguments of each consumer. A search fits a pipeline's `head` apart from its SVM."""

    split: dict[str, Any]
    fit: dict[str, Any]  # For the whole estimator.
    head: dict[str, Any]
    weights: np.ndarray | None  # For the SVM.
    score: dict[str, Any]  # For the scorer, which is given the SVM.


def route_metadata(
    search: Any, n_samples: int, groups: Any, sample_weight: Any, params: dict[str, Any]
) -> Metadata:
    """Divide the arguments of `search.fit`."""
    if get_config()["enable_metadata_routing"]:
        named = {"groups": groups, "sample_weight": sample_weight}
        split, fit, head, last, score = _as_requested(
            search, params | {name: value for name, value in named.items() if value is not None}
        )
    else:
        if sample_weight is not None:
            sample_weight = check_sample_weight(sample_weight, n_samples)
        split, score = {"groups": groups}, _score_weights(search.scoring, sample_weight)
        fit, head, last = _by_name(search.estimator, sample_weight, params)
    if unknown := last.keys() - {"sample_weight"}:
        raise TypeError(f"The SVM's fit takes no argument called {', '.join(sorted(unknown))}.")
    if (weights := last.get("sample_weight")) is not None:
        weights = check_sample_weight(weights, n_samples)
    return Metadata(split, fit, head, weights, score)


def take_metadata(params: Mapping[str, Any], n_samples: int, rows: np.ndarray) -> dict[str, Any]:
    """Return `params`, with only some `rows` of each that has an entry for every sample."""

    def take(value: Any) -> Any:
        is_sequence = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        is_per_sample = is_sequence and count_samples(value) == n_samples
        return _safe_indexing(value, rows) if is_per_sample else value

    return {name: take(value) for name, value in params.items()}


def _as_requested(search: Any, params: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    routed, estimator = process_routing(search, "fit", **params), search.estimator
    fit, score = dict(routed["estimator"]["fit"]), dict(routed["scorer"]["score"])
    head, last = {}, fit
    if isinstance(estimator, Pipeline):
        name = estimator.steps[-1][0]
        last = dict(process_routing(estimator, "fit", **fit)[name]["fit"])
        if len(estimator) > 1:
            wanted = get_routing_for_object(estimator[:-1]).consumes("fit_transform", fit)
            head = {key: fit[key] for key in wanted}
        if search.scoring is None:  # The pipeline's own `score` would route these further.
            score = dict(process_routing(estimator, "score", **score)[name]["score"])
    return dict(routed["splitter"]["split"]), fit, head, last, score


def _by_name(
    estimator: Any, sample_weight: Any, params: dict[str, Any]
) -> tuple[dict[str, Any], ...]:
    prefix = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
    fit = params if sample_weight is None else {f"{prefix}sample_weight": sample_weight} | params
    head = {name: value for name, value in fit.items() if not name.startswith(prefix)}
    return fit, head, {name.removeprefix(prefix): fit[name] for name in fit.keys() - head.keys()}


def _score_weights(scoring: Any, sample_weight: np.ndarray | None) -> dict[str, Any]:
    """Return the weights as the scorer's argument, unless it is a function that takes none."""
    if sample_weight is None:
        return {}
    if callable(scoring) and not any(
        each.name == "sample_weight" or each.kind is each.VAR_KEYWORD
        for each in signature(scoring).parameters.values()
    ):
        message = f"The scoring {scoring} does not support sample_weight, so scores are unweighted."
        warnings.warn(message, stacklevel=4)
        return {}
    return {"sample_weight": sample_weight}
