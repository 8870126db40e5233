"""Pictures of symbols, studies and models, in the style of scikit-learn's displays.

They need matplotlib, which the extra `plot` installs.
"""

# Displays import estimators only where they use them, so that a sheet does not wait for numba.
from skstroke.plot._confusions import ConfusionsDisplay
from skstroke.plot._cost import CostDisplay
from skstroke.plot._memory import MemoryPathDisplay
from skstroke.plot._preprocessing import PreprocessingDisplay
from skstroke.plot._sheet import SheetDisplay
from skstroke.plot._tangents import TangentDisplay
from skstroke.plot._tree import TreeDisplay

__all__ = [
    "ConfusionsDisplay",
    "CostDisplay",
    "MemoryPathDisplay",
    "PreprocessingDisplay",
    "SheetDisplay",
    "TangentDisplay",
    "TreeDisplay",
]
