"""What the meta-estimators share: how they fit a base classifier and read its confidence."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from skstroke._utils.scores import class_columns, winners

TINY = np.finfo(np.float64).tiny


class MetaClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier made of copies of `estimator`."""

    estimator: Any
    classes_: np.ndarray
    _has_class_weights: bool

    def _check_estimator(self) -> None:
        if (
            isinstance(self.estimator, type)
            or not hasattr(self.estimator, "predict")
            or is_regressor(self.estimator)
        ):
            raise ValueError(f"estimator must be a classifier instance; got {self.estimator!r}.")

    def _match_decision(self, probabilities: np.ndarray, fitted: Any, X: Any) -> np.ndarray:
        """Make the class that `fitted` decides on the likeliest, unless class weights chose it."""
        if self._has_class_weights:
            return probabilities
        return _put_first(probabilities, winners(confidences(fitted, X)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):  # Otherwise `fit` says what is wrong.
            tags.input_tags.positive_only = get_tags(self.estimator).input_tags.positive_only
        return tags


def base_has_probabilities(meta: MetaClassifier) -> bool:
    """Tell `available_if` whether to offer `predict_proba`."""
    return hasattr(meta.estimator, "predict_proba")


def shares_work(estimator: Any) -> bool:
    """Tell whether a base offers to fit all the binary tasks of a decomposition together."""
    return hasattr(estimator, "fit_decomposition")


def fit_clone(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
    """Fit a copy of `estimator`. In a pipeline, the weights are for the last step."""
    keywords = {} if weights is None else {_weight_keyword(estimator): weights}
    fitted = clone(estimator)
    fitted.fit(X, y, **keywords)
    return fitted


def _weight_keyword(estimator: Any) -> str:
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last_step = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last_step)}"
    parameters = signature(estimator.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise ValueError(f"{type(estimator).__name__} does not take sample_weight.")
    return "sample_weight"


def confidences(fitted: Any, X: Any) -> np.ndarray:
    """Return `decision_function`, or else the like from the best method that `fitted` has.

    Probabilities become their logarithms, which for two classes leaves the logit.
    """
    if hasattr(fitted, "decision_function"):
        return np.asarray(fitted.decision_function(X))
    if hasattr(fitted, "predict_proba"):
        odds = np.maximum(fitted.predict_proba(X), TINY, dtype=np.float64)
        return np.log(odds[:, 1] / odds[:, 0] if odds.shape[1] == 2 else odds)
    scores = (fitted.predict(X)[:, np.newaxis] == fitted.classes_).astype(np.float64)
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def class_scores(fitted: Any, X: Any) -> np.ndarray:
    """Return `confidences` with a column for each class, even if there are two."""
    scores = confidences(fitted, X)
    if scores.ndim == 1:
        return class_columns(scores)
    if (
        scores.shape[1] != len(fitted.classes_)
        or getattr(fitted, "decision_function_shape", "") == "ovo"
    ):
        raise ValueError("The base's decision_function must have one column for each class.")
    return scores


def _put_first(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Make `columns` the argmax of each row, in place, by trading values with the largest.

    A base's probabilities may rank close classes otherwise than its margins, or round to a tie.
    """
    largest = values.argmax(axis=1)
    rows = np.flatnonzero(largest != columns)
    wanted, found = (rows, columns[rows]), (rows, largest[rows])
    values[wanted], values[found] = values[found], values[wanted]
    is_tied = values[rows] == values[wanted][:, np.newaxis]
    is_tied[np.arange(len(rows)), columns[rows]] = False
    values[rows] = np.where(is_tied, np.nextafter(values[rows], -np.inf), values[rows])
    return values
