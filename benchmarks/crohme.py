"""CROHME as a table of features, on which the SVMs are compared."""

from functools import cache

import numpy as np
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import data_path
from skstroke.features import HBF49
from skstroke.io import read_ink


@cache
def crohme_features() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the training set and the 2014 test: standardised, clipped, of unit total variance."""
    train, test = (read_ink(data_path(f"crohme-{part}.zip")) for part in ("train", "2014-test"))
    X, X_test = (HBF49().transform(symbols.data) for symbols in (train, test))
    scaler = StandardScaler().fit(X)
    X, X_test = (scaler.transform(part).clip(-4, 4) / np.sqrt(X.shape[1]) for part in (X, X_test))
    return X, train.target.astype(str), X_test, test.target.astype(str)
