"""A batch of pen symbols, and the one conversion that leads to it."""

from skstroke._ink._batch import Ink, as_ink, ink_from_valid_arrays
from skstroke._ink._ragged import MAX_COORDINATE, offsets_from_counts, take_ranges

__all__ = [
    "MAX_COORDINATE",
    "Ink",
    "as_ink",
    "ink_from_valid_arrays",
    "offsets_from_counts",
    "take_ranges",
]
