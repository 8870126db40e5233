"""Meta-estimators that split a problem of many classes into smaller ones."""

from skstroke.multiclass._binary_tasks import OneVsAllClassifier, OneVsOneClassifier

__all__ = ["OneVsAllClassifier", "OneVsOneClassifier"]
