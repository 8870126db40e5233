"""The default recognisers, which `skstroke` itself exports."""

from skstroke._recognizers._digit import DigitClassifier

__all__ = ["DigitClassifier"]
