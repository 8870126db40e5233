"""What a model file may name, beyond the arrays and scikit-learn estimators that skops allows.

A file can call whatever it may name, with arguments of its choice. So nothing belongs here that
touches files, imports modules or calls its arguments.
"""

from fnmatch import fnmatchcase
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skstroke._persistence._graph import children

# For each module, patterns of the names that it defines. What it only imports never matches.
_PARTS = {
    "builtins": "object range",
    "numpy": "clip dtype floating integer max mean median min nan_to_num number",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "sklearn._loss.loss": "HalfTweedieLoss*",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "_RemainderColsList make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_*",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif ?_regression",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": "[A-Z]*",
    "sklearn.impute._iterative": "_ImputerTriplet",
    "sklearn.metrics._classification": "[a-z]*",
    "sklearn.metrics._dist_metrics": "[!P]*Distance[36][24]",  # PyFuncDistance calls its argument.
    "sklearn.metrics._ranking": "[a-z]*",
    "sklearn.metrics._regression": "[a-z]*",
    "sklearn.metrics._scorer": "_*Scorer *_likelihood_ratio",
    "sklearn.metrics.cluster._supervised": "*_score",
    "sklearn.metrics.pairwise": "*_kernel cosine_* euclidean_distances manhattan_distances",
    "sklearn.model_selection._split": "[A-Z]* _CVIterableWrapper",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.preprocessing._data": "binarize normalize scale *_scale",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
}


def is_trusted(path: str) -> bool:
    """Tell whether a file may name the class or function with this import path."""
    module, _, name = path.rpartition(".")
    if any(fnmatchcase(name, pattern) for pattern in _PARTS.get(module, "").split()):
        return _home(getattr(import_module(module), name, None)) == module
    return _public_estimator(module, name) is not None


def public_module(module: str, name: str) -> str:
    """Return the package that exports the estimator defined in `module`, or else `module`."""
    for package in ".".join(module.split(".")[:2]), "skstroke":
        if _home(_public_estimator(package, name)) == module:
            return package
    return module


def _public_estimator(package: str, name: str) -> type | None:
    """Return the estimator that skstroke or a public subpackage exports under `name`, if any."""
    root, *below = package.split(".")
    is_public = len(below) <= 1 and all(part[:1].isalpha() for part in below)
    if root != "skstroke" or not is_public or find_spec(package) is None:
        return None
    exports = import_module(package)
    found = getattr(exports, name) if name in getattr(exports, "__all__", ()) else None
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def _home(value: Any) -> str | None:
    return getattr(value, "__module__", None)


def check_tree_indices(estimator: BaseEstimator) -> None:
    """Check the nodes of all scikit-learn's trees within, which it follows without looking."""
    pending: list[tuple[Any, int]] = [(estimator, 0)]
    seen = set()
    while pending:
        part, n_features = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        n_features = getattr(part, "__dict__", {}).get("n_features_in_", n_features)
        if not _has_sound_nodes(part, n_features):
            raise ValueError("The stored arrays of a scikit-learn tree disagree with each other.")
        pending += [(member, n_features) for member in children(part).values()]


def _has_sound_nodes(part: Any, n_features: int) -> bool:
    kind = f"{type(part).__module__}.{type(part).__name__}"
    if kind == "sklearn.tree._tree.Tree":
        if part.node_count != part.capacity:
            return False
        left, right, feature = part.children_left, part.children_right, part.feature
        inner = np.flatnonzero(left != -1)
    elif kind.endswith(".predictor.TreePredictor"):
        left, right, feature = (part.nodes[name] for name in ("left", "right", "feature_idx"))
        inner = np.flatnonzero(part.nodes["is_leaf"] == 0)
    else:
        return True
    below = np.array([left[inner], right[inner]])
    return bool(
        len(left)
        and ((inner < below) & (below < len(left))).all()
        and ((feature[inner] >= 0) & (feature[inner] < n_features)).all()
    )
