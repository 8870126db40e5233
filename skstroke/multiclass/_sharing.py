"""Fitting a base once for all the binary tasks, where that equals a clone for each."""

from typing import Any, NoReturn

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable

from skstroke._utils.decomposition import ONE_VS_ALL
from skstroke._utils.fitting import has_class_weights
from skstroke._utils.validation import check_sample_weight
from skstroke.multiclass._meta import shares_work


class _HiddenLabels:
    """Stands in for `y`, and raises when read. A step that fits on it ignores the labels."""

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("These labels cannot be read.")

    __eq__ = __array__


def fit_shared(estimator: Any, X: Any, y: Any, decomposition: str, sample_weight: Any) -> Any:
    """Return one fitted copy of `estimator` that holds all the tasks, or None if none can."""
    if shares_work(estimator):
        shared = clone(estimator)
        other = shared.fit_decomposition(X, y, decomposition, sample_weight=sample_weight)
        return shared if other is None else other
    if not _may_share(estimator, decomposition):
        return None
    if sample_weight is not None and get_config()["enable_metadata_routing"]:
        return None  # Any step may have asked for the weights, which only `Pipeline.fit` routes.
    shared, used = clone(estimator), np.flatnonzero(check_sample_weight(sample_weight, len(y)))
    if len(shared) > 1:
        head, (X,) = shared[:-1], indexable(X)
        try:
            if len(used) == len(y):
                X = head.fit_transform(X, _HiddenLabels())
            else:
                X = head.fit(_safe_indexing(X, used), _HiddenLabels()).transform(X)
        except Exception:  # A step reads the labels. Any other cause recurs in the clones.
            return None
        shared.steps[:-1] = head.steps  # A pipeline with `memory` fits copies of its steps.
    name, last = shared.steps[-1]
    shared.steps[-1] = name, fit_shared(last, X, y, decomposition, sample_weight)
    return None if shared[-1] is None else shared


def _may_share(pipeline: Any, decomposition: str) -> bool:
    """Tell whether this is a pipeline to share, provided that its steps ignore the labels."""
    # In a pipeline, class weights refer to each task's labels 0 and 1, and not to the classes.
    if type(pipeline) is not Pipeline or has_class_weights(pipeline):
        return False
    *steps, last = (step for _, step in pipeline.steps if step not in (None, "passthrough"))
    # Each pair has other rows, from which a step such as a scaler would learn other things.
    return (shares_work(last) or _may_share(last, decomposition)) and (
        decomposition == ONE_VS_ALL or all(map(_is_stateless, steps))
    )


def _is_stateless(step: Any) -> bool:
    return hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit
