"""Data sets of handwriting."""

from skstroke.datasets._fetchers import fetch_crohme, fetch_pendigits, fetch_quickdraw, fetch_usps
from skstroke.datasets._lookalikes import merge_lookalikes
from skstroke.datasets._synthetic import make_symbols

__all__ = [
    "fetch_crohme",
    "fetch_pendigits",
    "fetch_quickdraw",
    "fetch_usps",
    "make_symbols",
    "merge_lookalikes",
]
