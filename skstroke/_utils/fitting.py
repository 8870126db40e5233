"""Passing data on to the `fit` of another estimator, and asking how it weighs them."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


def fit_parameters(estimator: Any, sample_weight: Any, **optional: Any) -> dict[str, Any]:
    """Return the arguments for `fit`: the weights, and those `optional` ones that it takes.

    Weights of 1 are left out, so that the estimator need not take any. Those of a pipeline go to
    its last step, unless metadata routing is on.
    """
    parameters = {name: v for name, v in optional.items() if has_fit_parameter(estimator, name)}
    if sample_weight is None or np.all(np.equal(sample_weight, 1)):
        return parameters
    prefix = ""
    while isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return parameters | {f"{prefix}sample_weight": sample_weight}


def has_class_weights(estimator: Any) -> bool:
    """Tell whether any part of a classifier has class weights, which tilt its scores."""
    parameters = estimator.get_params().items()
    return any(name.endswith("class_weight") and value is not None for name, value in parameters)
