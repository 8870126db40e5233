"""Transformers of ink into named numbers."""

from skstroke.features._hbf49 import HBF49

__all__ = ["HBF49"]
