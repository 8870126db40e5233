"""The default recognisers, which `skstroke` itself exports."""

from skstroke._recognizers._digit import DigitClassifier
from skstroke._recognizers._symbol import SymbolClassifier

__all__ = ["DigitClassifier", "SymbolClassifier"]
