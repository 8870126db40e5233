"""Compare classifiers on the same folds, and report the result."""

from skstroke.evaluation._evaluate import evaluate
from skstroke.evaluation._study import Study

__all__ = ["Study", "evaluate"]
