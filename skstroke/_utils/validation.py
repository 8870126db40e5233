"""Checks of parameters, features, labels and weights, with messages that say what is wrong."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import validate_data

FLOATS = np.float64, np.float32


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Raise unless `value` is one of `options`."""
    if not (value is None or np.isscalar(value)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    *,
    integer: bool = False,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """Raise unless `value` is a finite number within the given bounds."""
    if (
        isinstance(value, Integral if integer else Real)
        and math.isfinite(number := float(value))
        and (above is None or number > above)
        and (at_least is None or number >= at_least)
        and (at_most is None or number <= at_most)
    ):
        return
    bounds = {">": above, ">=": at_least, "<=": at_most}
    limits = " and".join(f" {sign} {bound}" for sign, bound in bounds.items() if bound is not None)
    kind = "an integer" if integer else "a finite number"
    raise ValueError(f"{name} must be {kind}{limits}; got {value!r}.")


def check_sample_weight(sample_weight: Any, n_samples: int) -> np.ndarray:
    """Return a weight for each sample."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, 1.0 if sample_weight is None else sample_weight)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight must have shape ({n_samples},); got {weights.shape}.")
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must be finite and not negative, and not all zero.")
    return weights


def check_features(estimator: Any, X: Any, dtype: Any = FLOATS) -> np.ndarray:
    """Return `X` as finite numbers, in the columns that a fitted `estimator` expects."""
    # For one row, scikit-learn's validation would take longer than prediction.
    values = X
    names: Any = None
    if type(X) is pd.DataFrame:
        values = X.to_numpy()
        names = None if isinstance(X.columns, pd.RangeIndex) else np.asarray(X.columns)
    fitted_names: Any = getattr(estimator, "feature_names_in_", None)
    is_clean = (
        _is_finite_matrix(values)
        and values.shape[1] == estimator.n_features_in_
        and (names is fitted_names or np.array_equal(names, fitted_names))
    )
    return values if is_clean else validate_data(estimator, X, dtype=dtype, reset=False)


def check_finite_matrix(X: Any) -> np.ndarray:
    """Return `X` as finite numbers, whatever its columns."""
    return X if _is_finite_matrix(X) else check_array(X, dtype=FLOATS, input_name="X")


def _is_finite_matrix(X: Any) -> bool:
    # A large matrix is left to scikit-learn, whose check takes no memory.
    is_matrix = type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2
    return is_matrix and 0 < X.size < 1 << 22 and bool(np.isfinite(X).all())


def check_labels(y: Any) -> Any:
    """Return `y` unless a label is missing. This precedes conversion, which may spell it "nan"."""
    missing = pd.isna(list(y) if isinstance(y, tuple) else y)
    if np.ndim(missing) and len(places := np.argwhere(missing)):
        raise ValueError(f"Sample {places[0, 0]} has no label. Leave such samples out.")
    return y


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes of `y`, and each sample's place among them."""
    y = column_or_1d(check_labels(y), warn=True)
    if y.dtype.kind == "f":
        assert_all_finite(y, input_name="y")
    # By hashing, which is many times as fast as sorting text.
    labels, classes = pd.factorize(y, sort=True)
    if y.dtype == object and len({isinstance(label, str) for label in classes}) > 1:
        raise ValueError("y mixes text with other labels. Convert them all to str.")
    # Integers and text are always classes, and the check takes a millisecond.
    if y.dtype.kind not in "biu" and not (len(classes) and isinstance(classes[0], str)):
        # Repeated, or scikit-learn would suspect that one sample a class is a regression target.
        check_classification_targets(classes.repeat(3))
    return classes.astype(y.dtype), labels


def merge_classes(classes: np.ndarray, y: Any) -> np.ndarray:
    """Return the sorted labels that are in `classes` or in `y`, which must be of one kind."""
    return unique_labels(classes.repeat(3), encode_labels(y)[0].repeat(3))  # Repeated, as above.


def encode_weighted_labels(
    y: Any, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the samples that have any weight, all the classes, and those samples' labels.

    A class without weight stays, since bagging expects the same columns from each of its models.
    """
    classes, labels = encode_labels(y)
    used = np.flatnonzero(weights)
    return used, classes, labels[used]
