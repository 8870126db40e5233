"""Ink together with what hints at its size, which preprocessing would otherwise lose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skstroke._ink import Ink, as_ink
from skstroke.features._context_kernels import CONTEXT_NAMES

__all__ = ["CONTEXT_NAMES", "HintedInk", "as_hinted_ink"]


@dataclass
class HintedInk:
    """Symbols, and a row of `hints` for each: its pace, then any columns of context."""

    ink: Ink
    hints: np.ndarray

    def __len__(self) -> int:
        return len(self.ink)

    def __getitem__(self, rows: slice | np.ndarray) -> "HintedInk":
        return HintedInk(self.ink[rows], self.hints[rows])


def as_hinted_ink(X: Any, context_columns: Sequence[str]) -> HintedInk:
    """Validate ink, or the frame of `with_context`, which is needed for any `context_columns`."""
    if isinstance(X, HintedInk):
        return X
    has_context = isinstance(X, pd.DataFrame) and {"ink", *CONTEXT_NAMES} <= set(X.columns)
    if context_columns and not has_context:
        raise ValueError(
            "With context, X must be the DataFrame that "
            "skstroke.features.with_context(ink, expression) returns."
        )
    ink = as_ink(X["ink"] if has_context else X)
    starts = ink.stroke_offsets[ink.symbol_offsets, None]
    hints = np.log(starts[1:] - starts[:-1] + 2)
    if context_columns:
        hints = np.hstack([hints, X[list(context_columns)].to_numpy(np.float64)])
        if not (finite := np.isfinite(hints).all(axis=1)).all():
            raise ValueError(f"Sample {finite.argmin()} has NaN or infinity in its context.")
    return HintedInk(ink, hints)
