"""What a model file may name, beyond the arrays and scikit-learn estimators that skops allows.

A file can call whatever it may name, with arguments of its choice. So nothing belongs here that
touches files, imports modules or calls its arguments.
"""

from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

# The public estimators of these subpackages are trusted, and none of their functions.
ESTIMATOR_PACKAGES = (
    "_recognizers",
    "features",
    "image",
    "multiclass",
    "neighbors",
    "preprocessing",
    "selection",
    "svm",
    "tree",
)

_PARTS = {
    "builtins": "range",
    "numpy": "dtype",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "_RemainderColsList",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif",
    "sklearn.metrics._classification": "accuracy_score balanced_accuracy_score f1_score log_loss "
    "matthews_corrcoef precision_score recall_score",
    "sklearn.metrics._dist_metrics": "EuclideanDistance64 ManhattanDistance64",
    "sklearn.metrics._ranking": "roc_auc_score top_k_accuracy_score",
    "sklearn.metrics._scorer": "_MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut "
    "LeaveOneOut PredefinedSplit ShuffleSplit StratifiedGroupKFold StratifiedKFold "
    "StratifiedShuffleSplit",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "skstroke._recognizers._network": "Committee",
    "skstroke._recognizers._projection": "Projection",
}


def is_trusted(qualified_name: str) -> bool:
    """Tell whether a file may name this class or function."""
    module, _, name = qualified_name.rpartition(".")
    if name in _PARTS.get(module, "").split():
        return True
    root, package, *_ = *module.split("."), ""
    if root != "skstroke" or package not in ESTIMATOR_PACKAGES:
        return False
    found = getattr(import_module(f"skstroke.{package}"), name, None)
    return (
        isinstance(found, type) and issubclass(found, BaseEstimator) and found.__module__ == module
    )


def check_tree_indices(estimator: BaseEstimator) -> None:
    """Check the nodes of all scikit-learn's trees within, which it follows without looking."""
    pending: list[tuple[Any, int]] = [(estimator, 0)]
    seen = set()
    while pending:
        part, n_features = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        attributes = getattr(part, "__dict__", {})
        n_features = attributes.get("n_features_in_", n_features)
        if not _has_sound_nodes(part, n_features):
            raise ValueError("The stored arrays of a scikit-learn tree disagree with each other.")
        pending += [(member, n_features) for member in (*attributes.values(), *_items(part))]


def _items(part: Any) -> Any:
    if isinstance(part, dict):
        return part.values()
    if isinstance(part, np.ndarray):
        return part.flat if part.dtype == object else ()
    return part if isinstance(part, list | tuple) else ()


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
    children = np.array([left[inner], right[inner]])
    return bool(
        len(left)
        and ((inner < children) & (children < len(left))).all()
        and ((feature[inner] >= 0) & (feature[inner] < n_features)).all()
    )
