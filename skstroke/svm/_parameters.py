"""From the parameters of `KernelSVC`, which are those of `SVC`, to what the solver takes."""

import sys
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from skstroke._utils.decomposition import ONE_VS_ALL, VOTES
from skstroke._utils.validation import check_number, check_option
from skstroke.svm._solver.kernel import KERNELS, Kernel, choose_origin
from skstroke.svm._solver.problem import Settings

_MAX_STEPS = 100_000_000  # "No limit" must still end where rounding prevents convergence.
_MAX_COST = 1e30


def check_parameters(svm: Any) -> None:
    """Raise a `ValueError` that names the first invalid parameter."""
    check_number("C", svm.C, above=0, at_most=_MAX_COST)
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


def make_kernel(svm: Any, X: np.ndarray) -> Kernel:
    """Return the kernel for the training set `X`."""
    gamma = svm.gamma
    if gamma == "scale":
        with np.errstate(over="ignore", invalid="ignore"):  # `Kernel.prepare` refuses such data.
            variance = X.var(dtype=np.float64)
        gamma = 1 / (X.shape[1] * variance) if 1e-300 < variance < np.inf else 1.0
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    origin = choose_origin(svm.kernel, X)
    return Kernel(str(svm.kernel), float(gamma), int(svm.degree), float(svm.coef0), origin)


def make_settings(svm: Any) -> Settings:
    """Return the stopping rule and resources."""

    def report(progress: str) -> None:
        if svm.verbose:
            print(f"[KernelSVC] {progress}", file=sys.stderr, flush=True)

    max_steps = _MAX_STEPS if svm.max_iter == -1 else int(svm.max_iter)
    return Settings(float(svm.tol), max_steps, int(svm.cache_size * 2**20), svm.n_jobs, report)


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
