"""Reading a decision function, which for two classes is one score that favours the second."""

from typing import Any

import numpy as np


def class_columns(scores: np.ndarray) -> np.ndarray:
    """Return a column for each class, even if there are two."""
    return np.column_stack([-scores, scores]) if _is_binary(scores) else scores


def winners(scores: np.ndarray) -> np.ndarray:
    """Return the index of the class that each row favours, the first among equals."""
    return (scores.ravel() > 0).astype(np.intp) if _is_binary(scores) else scores.argmax(axis=1)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Turn each row into log probabilities. SciPy's is slow for one row."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def ranking_scores(model: Any, X: Any) -> np.ndarray | None:
    """Return probabilities, or else decision values, with a column a class; None without either."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return None
    scores = class_columns(np.asarray(model.decision_function(X)))
    return scores if scores.shape[1] == len(model.classes_) else None


def all_columns(
    values: np.ndarray, trained: np.ndarray, n_classes: int, fill: float = -np.inf
) -> np.ndarray:
    """Widen scores or probabilities of the `trained` classes to all, with `fill` for the others.

    If only one class was trained, it gets 1.
    """
    if len(trained) == n_classes:
        return class_columns(values)
    columns = np.full((len(values), n_classes), fill)
    columns[:, trained] = class_columns(values) if len(trained) > 1 else 1
    return columns


def finite_decision(columns: np.ndarray) -> np.ndarray:
    """Turn a column for each class into a decision function, with -inf raised to a last place."""
    lowest = columns.min(axis=1, keepdims=True, initial=0, where=columns > -np.inf)
    columns = np.where(columns > -np.inf, columns, lowest - 1 - np.abs(lowest))
    return (columns[:, 1] - columns[:, 0]) / 2 if columns.shape[1] == 2 else columns


def full_decision(scores: np.ndarray, trained: np.ndarray, n_classes: int) -> np.ndarray:
    """Turn the scores of the `trained` classes into a decision function over all of them."""
    if len(trained) < n_classes:
        return finite_decision(all_columns(scores, trained, n_classes))
    return scores[:, 0] if n_classes == 2 else scores


def _is_binary(scores: np.ndarray) -> bool:
    return scores.shape[1:] in ((), (1,))
