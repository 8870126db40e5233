"""From the parameters that `KernelSVC` and `SVC` share to what the solver takes."""

import sys
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.utils.class_weight import compute_class_weight

from skstroke._utils.decomposition import ONE_VS_ALL, VOTES
from skstroke._utils.validation import check_number, check_option
from skstroke.svm._solver.kernel import KERNELS, Kernel, choose_origin
from skstroke.svm._solver.problem import Settings

_MAX_STEPS = 100_000_000  # "No limit" must still end where rounding prevents convergence.
_MAX_COST = 1e30
_CHUNK = 1 << 16


def check_parameters(svm: Any) -> None:
    """Raise a `ValueError` that names the first invalid parameter."""
    check_number("C", svm.C, above=0, at_most=_MAX_COST)
    if not callable(svm.kernel):
        check_option("kernel", svm.kernel, KERNELS)
    check_number("degree", svm.degree, integer=True, at_least=0)
    if isinstance(svm.gamma, str):
        check_option("gamma", svm.gamma, ("scale", "auto"))
    else:
        check_number("gamma", svm.gamma, at_least=0)
    check_number("coef0", svm.coef0)
    check_number("tol", svm.tol, above=0)
    check_number("cache_size", svm.cache_size, above=0)
    check_number("max_iter", svm.max_iter, integer=True, at_least=-1)
    check_option("multi_class", svm.multi_class, (ONE_VS_ALL, VOTES))
    check_option("calibrate", svm.calibrate, (False, True))
    if not isinstance(svm.class_weight, dict):
        check_option("class_weight", svm.class_weight, (None, "balanced"))


def finite_cost(svm: Any) -> float:
    """Return C, which for `SVC` may be infinite."""
    return min(float(svm.C), _MAX_COST)


def threads(svm: Any) -> int:
    """Return `n_jobs`, where None stands for that of `joblib.parallel_config`."""
    return effective_n_jobs(None) if svm.n_jobs is None else svm.n_jobs


def make_kernel(svm: Any, X: Any) -> Kernel:
    """Return the kernel for the training set `X`, which for a callable kernel is its matrix."""
    name, gamma = "precomputed" if callable(svm.kernel) else str(svm.kernel), svm.gamma
    if name == "precomputed":
        gamma = 0.0
    elif gamma == "scale":
        with np.errstate(over="ignore", invalid="ignore"):  # `Kernel.prepare` refuses such data.
            variance = _variance(X)
        gamma = 1 / (X.shape[1] * variance) if 1e-300 < variance < np.inf else 1.0
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    return Kernel(name, float(gamma), int(svm.degree), float(svm.coef0), choose_origin(name, X))


def _variance(X: Any) -> float:
    """Return `X.var()` in double precision, without a copy of `X`."""
    values, size = X.data if issparse(X) else X.ravel("K"), X.shape[0] * X.shape[1]
    mean = values.sum(dtype=np.float64) / size
    total = (size - len(values)) * mean**2  # Of the zeros that are not stored.
    for start in range(0, len(values), _CHUNK):
        deviations = np.subtract(values[start : start + _CHUNK], mean, dtype=np.float64)
        total += np.einsum("i,i", deviations, deviations)
    return total / size


def make_settings(svm: Any) -> Settings:
    """Return the stopping rule and resources."""

    def report(progress: str) -> None:
        if svm.verbose:
            print(f"[{type(svm).__name__}] {progress}", file=sys.stderr, flush=True)

    max_steps = _MAX_STEPS if svm.max_iter == -1 else int(svm.max_iter)
    return Settings(float(svm.tol), max_steps, int(svm.cache_size * 2**20), threads(svm), report)


def class_weights(class_weight: Any, classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the weight of each sample's class, which is `classes[labels]`."""
    if class_weight is None:
        return np.ones(len(labels))
    present, codes = np.unique(labels, return_inverse=True)
    if isinstance(class_weight, dict):
        # A key that is not in y may be a class that this fold lacks. As in scikit-learn, it counts
        # as a mistake only if some class of y has no key.
        names = set(classes.tolist())
        if (unknown := class_weight.keys() - names) and names - class_weight.keys():
            raise ValueError(f"class_weight names classes that are not in y: {list(unknown)}.")
        class_weight = dict.fromkeys(names, 1.0) | class_weight
    weights = compute_class_weight(class_weight, classes=classes[present], y=classes[labels])
    if not ((weights >= 0) & (weights < _MAX_COST)).all():
        raise ValueError("class_weight must be finite and not negative.")
    return weights[codes]
