"""All that depends on the installed `sklearn.svm.SVC`, including the few private names it needs."""

import warnings
from inspect import signature
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn import get_config
from sklearn.svm import SVC

_DEFAULTS = {name: parameter.default for name, parameter in signature(SVC).parameters.items()}
# From scikit-learn 1.9 on, this is "deprecated", which means False.
PROBABILITY_DEFAULT = _DEFAULTS.get("probability", False)


def wants_probabilities(svc: Any) -> bool:
    """Tell whether `probability` is switched on."""
    return svc.probability != "deprecated" and bool(svc.probability)


def warn_if_deprecated(subject: str) -> None:
    """Warn about `probability` or its attributes if the installed scikit-learn does."""
    if PROBABILITY_DEFAULT == "deprecated":
        message = f"{subject} was deprecated in scikit-learn 1.9. Use CalibratedClassifierCV."
        warnings.warn(message, FutureWarning, stacklevel=3)


def unfitted_twin(svc: Any) -> SVC:
    """Return scikit-learn's `SVC` with the same parameters, or raise its error for a bad one."""
    parameters = {name: getattr(svc, name) for name in _DEFAULTS}
    if parameters.get("probability") == "deprecated":  # As in a model saved by another version.
        parameters["probability"] = PROBABILITY_DEFAULT
    twin = SVC(**parameters)
    twin._validate_params()
    return twin


def fitted_twin(svc: Any) -> SVC:
    """Return scikit-learn's `SVC` with a copy of the fitted state."""
    twin, sign = unfitted_twin(svc), -1 if len(svc.classes_) == 2 else 1
    for name in (
        *("classes_", "class_weight_", "support_", "support_vectors_", "dual_coef_", "intercept_"),
        *("n_iter_", "fit_status_", "shape_fit_", "n_features_in_", "feature_names_in_"),
    ):
        if hasattr(svc, name):
            value = getattr(svc, name)
            setattr(twin, name, value.copy() if hasattr(value, "copy") else value)
    # These have libsvm's signs, which for two classes are the opposite of the public ones.
    twin._dual_coef_, twin._intercept_ = sign * svc.dual_coef_, sign * svc.intercept_
    twin._n_support, twin._num_iter = svc.n_support_.copy(), twin.n_iter_
    twin._probA, twin._probB = svc._sigmoids.copy()
    twin._effective_probability = bool(svc._sigmoids.size)
    twin._gamma, twin._sparse = svc._gamma, issparse(svc.support_vectors_)
    if hasattr(svc, "_reference"):
        twin._BaseLibSVM__Xfit = svc._reference[1]
    return twin


def as_sparse(matrix: Any) -> Any:
    """Return `matrix` as CSR with 32-bit indices, of the class that scikit-learn is set to give."""
    kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    matrix = csr_array(matrix, dtype=np.float64)
    indices, offsets = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return kind((matrix.data, indices, offsets), matrix.shape)
