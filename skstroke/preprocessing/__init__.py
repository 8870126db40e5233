"""Transformers of ink into cleaner ink."""

from skstroke.preprocessing._augment import InkAugmenter
from skstroke.preprocessing._chain import InkPreprocessor
from skstroke.preprocessing._steps import (
    BoxNormalizer,
    Dehooker,
    DuplicateRemover,
    Resampler,
    Smoother,
    StrokeOrienter,
    StrokeSorter,
)

__all__ = [
    "BoxNormalizer",
    "Dehooker",
    "DuplicateRemover",
    "InkAugmenter",
    "InkPreprocessor",
    "Resampler",
    "Smoother",
    "StrokeOrienter",
    "StrokeSorter",
]
