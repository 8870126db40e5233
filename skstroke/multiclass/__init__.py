"""Meta-estimators that split a problem of many classes into smaller ones."""

from skstroke.multiclass._binary_tasks import OneVsAllClassifier, OneVsOneClassifier
from skstroke.multiclass._margins import MarginClassifier
from skstroke.multiclass._tree_decomposition import TreeDecompositionClassifier

__all__ = [
    "MarginClassifier",
    "OneVsAllClassifier",
    "OneVsOneClassifier",
    "TreeDecompositionClassifier",
]
