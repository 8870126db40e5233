"""A study in words and figures, as both reports show it."""

import pandas as pd

from skstroke._utils.text import printable
from skstroke.evaluation._results import Results

_N_CONFUSIONS = 5


def text_report(study: Results) -> str:
    """Return the split, the summary, the paired tests and the commonest confusions."""
    parts = ["\n".join(map(printable, preamble(study))), _aligned(summary_cells(study), 1)]
    if len(study.comparisons):
        parts.append(_aligned(comparison_cells(study), 2))
    if len(study.confusions):
        commonest = study.confusions.groupby("model").head(_N_CONFUSIONS)
        cells = confusion_cells(commonest)
        cells.insert(0, "Model", commonest["model"])
        parts.append(f"Commonest confusions\n{_aligned(cells, 3)}")
    return "\n\n".join(parts)


def preamble(study: Results) -> list[str]:
    """Say what was split, and how."""
    sizes = f"{study.n_train:,} samples to train and {study.n_test:,} to test"
    per_fold = " in an average fold" * (study.folds["fold"].nunique() > 1)
    return [
        f"Split: {study.split}.",
        f"{study.n_classes:,} classes; {sizes}{per_fold}.",
        *study.notes,
    ]


def summary_cells(study: Results) -> pd.DataFrame:
    """Format the summary."""
    summary = study.summary

    def spread(column: str, scale: int, digits: int) -> list[str]:
        pairs = (scale * summary[[column, f"{column}_std"]]).to_numpy()
        texts = (" ± ".join(f"{v:,.{digits}f}" for v in pair if pd.notna(v)) for pair in pairs)
        return [text or "n/a" for text in texts]

    return pd.DataFrame(
        {
            "Model": summary["model"],
            "Accuracy %": spread("accuracy", 100, 2),
            "Balanced %": spread("balanced_accuracy", 100, 2),
            f"Top-{study.top_k} %": spread("top_k_accuracy", 100, 2),
            "Fit s": spread("fit_seconds", 1, 3),
            "Predict s": spread("predict_seconds", 1, 3),
        }
    )


def comparison_cells(study: Results) -> pd.DataFrame:
    """Format the paired tests."""
    table = study.comparisons
    return pd.DataFrame(
        {
            "Model": table["model"],
            "Against": table["other"],
            "Difference, points": [f"{100 * value:+.2f}" for value in table["difference"]],
            "p": [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in table["p_value"]],
        }
    )


def confusion_cells(confusions: pd.DataFrame) -> pd.DataFrame:
    """Format some confusions."""
    return pd.DataFrame(
        {
            "Written": confusions["true"],
            "Read as": confusions["predicted"],
            "Count": confusions["count"].map("{:,}".format),
            "Of the class": confusions["share"].map("{:.1%}".format),
        }
    )


def _aligned(cells: pd.DataFrame, n_text_columns: int) -> str:
    columns = []
    for position, name in enumerate(cells):
        texts = [name, *map(printable, cells[name])]
        justify = str.ljust if position < n_text_columns else str.rjust
        width = max(map(len, texts))
        columns.append([justify(text, width) for text in texts])
    return "\n".join(map("  ".join, zip(*columns, strict=True)))
