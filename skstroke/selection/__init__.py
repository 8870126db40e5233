"""Choose features and parameters together."""

from skstroke.selection._genetic import GeneticSearchCV

__all__ = ["GeneticSearchCV"]
