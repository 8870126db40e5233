"""Reading a decision function, which for two classes is one score that favours the second."""

from typing import Any

import numpy as np


def class_columns(scores: np.ndarray) -> np.ndarray:
    """Return a column for each class, even if there are two."""
    return np.column_stack([-scores, scores]) if _is_binary(scores) else scores


def winners(scores: np.ndarray) -> np.ndarray:
    """Return the index of the class that each row favours, the first among equals."""
    return (scores.ravel() > 0).astype(np.intp) if _is_binary(scores) else scores.argmax(axis=1)


def ranking_scores(model: Any, X: Any) -> np.ndarray | None:
    """Return probabilities, or else decision values, with a column a class; None without either."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return None
    scores = class_columns(np.asarray(model.decision_function(X)))
    return scores if scores.shape[1] == len(model.classes_) else None


def _is_binary(scores: np.ndarray) -> bool:
    return scores.shape[1:] in ((), (1,))
