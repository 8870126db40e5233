"""Data sets of handwriting."""

from skstroke.datasets._synthetic import make_symbols

__all__ = ["make_symbols"]
