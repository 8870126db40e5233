"""Passing data on to the `fit` of another estimator."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter


def fit_parameters(estimator: Any, sample_weight: Any, **optional: Any) -> dict[str, Any]:
    """Return `sample_weight` if there is one, and those `optional` arguments that `fit` takes."""
    parameters = {name: v for name, v in optional.items() if has_fit_parameter(estimator, name)}
    return parameters if sample_weight is None else parameters | {"sample_weight": sample_weight}
