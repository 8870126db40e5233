"""Synthetic handwriting, for examples and tests that need no download."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch, check_random_state

from skstroke._utils.validation import check_number
from skstroke.datasets._templates import LABELS
from skstroke.datasets._writers import write

_DESCRIPTION = """\
Synthetic handwritten symbols: digits, letters and operators drawn from templates by simulated
writers, who differ in slant, proportion, letter forms, stroke order, stroke direction and device.
The symbols stand in short random expressions, where size and place tell look-alikes such as c and
C apart. No person wrote them: accuracy on this data says little about real handwriting."""


def make_symbols(
    n_samples: int = 2000,
    *,
    n_classes: int | None = None,
    n_writers: int = 20,
    noise: float = 1.0,
    random_state: Any = None,
    return_X_y: bool = False,
) -> Any:
    """Generate synthetic handwritten symbols, in the form that `read_ink` returns.

    Simulated writers, each with habits of their own, write short random expressions. Some classes
    differ mostly in size or place (c and C, a comma and a prime), as they do in real mathematics.

    Parameters
    ----------
    n_samples : int, default=2000
        The number of symbols, shared as evenly as possible among the classes.
    n_classes : int, default=None
        Use only this many of the 55 classes. The ten digits come first.
    n_writers : int, default=20
        The number of writers, who take turns at writing an expression.
    noise : float, default=1.0
        Scales how far writers and single symbols stray from the templates, from 0 to 5.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same data on every call.
    return_X_y : bool, default=False
        Return `(data, target)` instead of a `Bunch`.

    Returns
    -------
    symbols : Bunch
        `data` (an `Ink`), `target` (strings), `meta` (a DataFrame with `source`, `writer` and
        `expression`), `skipped` (an empty DataFrame) and `DESCR`.

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> X, y = make_symbols(30, n_classes=3, random_state=0, return_X_y=True)
    >>> len(X), sorted(set(y))
    (30, ['0', '1', '2'])
    """
    n_classes = len(LABELS) if n_classes is None else n_classes
    check_number("n_samples", n_samples, integer=True, at_least=1)
    check_number("n_classes", n_classes, integer=True, at_least=1, at_most=len(LABELS))
    check_number("n_writers", n_writers, integer=True, at_least=1)
    check_number("noise", noise, at_least=0, at_most=5)
    seed = check_random_state(random_state).randint(2**31 - 1)
    rng = np.random.default_rng(seed)

    classes = rng.permutation(n_samples) % n_classes
    expressions = np.arange(n_samples // 3 + 1)
    expressions = expressions.repeat(rng.integers(3, 9, len(expressions)))[:n_samples]
    writers = expressions % min(n_writers, n_samples)
    data, target = write(classes, expressions, writers, noise, rng), LABELS[classes]
    if return_X_y:
        return data, target
    meta = {
        "source": np.full(n_samples, "synthetic", dtype=object),
        "writer": _names("writer", writers),
        "expression": _names(f"synthetic-{seed}", expressions),
    }
    return Bunch(
        data=data,
        target=target,
        meta=pd.DataFrame(meta, dtype=object, copy=False),
        skipped=pd.DataFrame(np.empty((0, 2), dtype=object), columns=["source", "reason"]),
        positions=np.arange(n_samples),
        files=[],
        DESCR=_DESCRIPTION,
    )


def _names(prefix: str, numbers: np.ndarray) -> np.ndarray:
    return np.array([f"{prefix}-{n}" for n in range(numbers.max() + 1)], dtype=object)[numbers]
