"""Transformers of ink into named numbers, and what weighs and reduces such numbers."""

from skstroke.features._context import with_context
from skstroke.features._hbf49 import HBF49
from skstroke.features._path import DirectionMaps, Trajectory
from skstroke.features._projection import Projection
from skstroke.features._union import ScaledUnion, SymbolUnion

__all__ = [
    "HBF49",
    "DirectionMaps",
    "Projection",
    "ScaledUnion",
    "SymbolUnion",
    "Trajectory",
    "with_context",
]
