"""Transformers of ink into named numbers."""

from skstroke.features._context import with_context
from skstroke.features._hbf49 import HBF49
from skstroke.features._path import DirectionMaps, Trajectory

__all__ = ["HBF49", "DirectionMaps", "Trajectory", "with_context"]
