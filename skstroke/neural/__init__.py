"""Neural networks."""

from skstroke.neural._committee import CommitteeClassifier

__all__ = ["CommitteeClassifier"]
