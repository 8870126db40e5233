"""Decision trees. For entropy and Gini trees, see :mod:`sklearn.tree`."""

from skstroke.tree._twoing import TwoingTreeClassifier

__all__ = ["TwoingTreeClassifier"]
