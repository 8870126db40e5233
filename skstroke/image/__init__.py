"""Normalise images of handwriting, turn them into features, and make virtual samples."""

from skstroke.image._augmenter import ImageAugmenter
from skstroke.image._features import GradientMaps, Granulometry, Zoning
from skstroke.image._normalizer import ImageNormalizer

__all__ = ["GradientMaps", "Granulometry", "ImageAugmenter", "ImageNormalizer", "Zoning"]
