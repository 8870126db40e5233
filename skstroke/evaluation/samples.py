"""Samples as pictures take them."""

from typing import Any

import numpy as np
import pandas as pd

from skstroke._ink import Ink, as_ink
from skstroke._utils.images import check_images


def as_drawable(X: Any) -> Ink | np.ndarray:
    """Return ink, or a stack of images, from any form in which an estimator takes either."""
    if isinstance(X, pd.DataFrame) and "ink" in X:  # From `with_context`.
        X = X["ink"]
    if isinstance(X, list | tuple) and all(isinstance(item, np.ndarray) for item in X):
        is_numeric = len(X) and X[0].ndim < 3 and X[0].shape[-1] > 4  # Wider than a point.
    else:
        is_numeric = isinstance(X, np.ndarray | pd.DataFrame) and np.asarray(X).dtype != object
        is_numeric = is_numeric and X.ndim < 4
    if not is_numeric:
        return as_ink(X)
    return check_images(X, None)
