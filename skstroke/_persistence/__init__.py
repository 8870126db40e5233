"""Model files that run no code when they are loaded."""

from skstroke._persistence._archive import load, save

__all__ = ["load", "save"]
