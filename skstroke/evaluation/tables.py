"""Tables that follow from each sample's answer."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

_COMPARISON = ["model", "other", "difference", "only_model_right", "only_other_right", "p_value"]


def score_folds(predictions: pd.DataFrame, top_k: int) -> pd.DataFrame:
    """Return the three accuracies of each model on each fold."""
    ranks = predictions["rank"]
    in_top_k = np.where(ranks.isna(), np.nan, ranks <= top_k)
    marks = predictions.assign(accuracy=_right(predictions), top_k_accuracy=in_top_k)
    task = ["model", "fold"]
    scores = marks.groupby(task, sort=False)[["accuracy", "top_k_accuracy"]].mean()
    recalls = marks.groupby([*task, "true"], sort=False)["accuracy"].mean()
    scores.insert(1, "balanced_accuracy", recalls.groupby(task).mean())
    return scores.reset_index()


def summarize(folds: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean accuracies and median times, each with its deviation."""
    columns: dict[str, tuple[str, str]] = {}
    for score in "accuracy", "balanced_accuracy", "top_k_accuracy":
        columns |= {score: (score, "mean"), f"{score}_std": (score, "std")}
    for cost in "fit_seconds", "predict_seconds":
        columns |= {cost: (cost, "median"), f"{cost}_std": (cost, "std")}
    return folds.groupby("model", sort=False).agg(**columns).reset_index()


def count_errors(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each model's errors in each class, the worst class first."""
    wrong = (~_right(predictions)).groupby([predictions["model"], predictions["true"]])
    table = wrong.agg(n_test="size", errors="sum", error_rate="mean").reset_index()
    return _worst_first(table, predictions, ["error_rate", "errors"])


def count_confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each kind of mistake, with the samples that show it, the commonest first."""
    mistakes = predictions[~_right(predictions)]
    kinds = mistakes.groupby(["model", "true", "predicted"], dropna=False)["sample"]
    table = kinds.agg(count="size", samples=lambda samples: sorted(set(samples))).reset_index()
    class_sizes = predictions.groupby(["model", "true"]).size()
    n_test = class_sizes.reindex(pd.MultiIndex.from_frame(table[["model", "true"]])).to_numpy()
    table.insert(4, "share", table["count"] / n_test)
    return _worst_first(table, predictions, ["count", "share"])


def compare(predictions: pd.DataFrame, folds: pd.DataFrame) -> pd.DataFrame:
    """Test each pair of models for a difference in accuracy."""
    right = {
        name: marks.to_numpy()
        for name, marks in _right(predictions).groupby(predictions["model"], sort=False)
    }
    accuracy = folds.pivot(index="fold", columns="model", values="accuracy")
    overlap = folds["n_test"].sum() / folds["n_train"].sum()
    rows = []
    for model, other in combinations(right, 2):
        wins = int(np.sum(right[model] & ~right[other]))
        losses = int(np.sum(right[other] & ~right[model]))
        differences = (accuracy[model] - accuracy[other]).to_numpy()
        # Both tests must agree: McNemar's ignores that training sets vary, and the t-test ignores
        # how few samples the folds may hold.
        p_value = max(_mcnemar(wins, losses), _corrected_t_test(differences, overlap))
        rows.append((model, other, differences.mean(), wins, losses, p_value))
    table = pd.DataFrame(rows, columns=_COMPARISON)
    return table.assign(p_value=_holm(table["p_value"].to_numpy(float)))


def _right(predictions: pd.DataFrame) -> pd.Series:
    return predictions["true"] == predictions["predicted"]


def _worst_first(table: pd.DataFrame, predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Sort each model's rows, and keep the models in the study's order."""
    table = table.sort_values(by, ascending=False, kind="stable")
    turn = pd.Index(predictions["model"].unique()).get_indexer(table["model"])
    return table.iloc[turn.argsort(kind="stable")].reset_index(drop=True)


def _mcnemar(wins: int, losses: int) -> float:
    return stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0


def _corrected_t_test(differences: np.ndarray, overlap: float) -> float:
    """Return the p-value over folds whose training sets overlap (Nadeau and Bengio 2003).

    If the differences do not vary there is no test, and 0 leaves the verdict to McNemar's.
    """
    n_folds = len(differences)
    if n_folds < 2 or not differences.std():
        return 0.0
    error = np.sqrt((1 / n_folds + overlap) * differences.var(ddof=1))
    return 2 * stats.t.sf(abs(differences.mean()) / error, n_folds - 1)


def _holm(p_values: np.ndarray) -> np.ndarray:
    """Adjust p-values for their number."""
    order = p_values.argsort()
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[order.argsort()]
