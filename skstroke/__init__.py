"""Handwritten symbol recognition for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skstroke._utils.version import __version__ as __version__

if TYPE_CHECKING:
    from skstroke._ink import Ink
    from skstroke._persistence import load, save
    from skstroke._recognizers import DigitClassifier, SymbolClassifier

__all__ = ["DigitClassifier", "Ink", "SymbolClassifier", "load", "save"]

# Imported on first use, so that `import skstroke` waits for neither numba nor scikit-learn.
_HOMES = {
    "DigitClassifier": "_recognizers",
    "Ink": "_ink",
    "SymbolClassifier": "_recognizers",
    "load": "_persistence",
    "save": "_persistence",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
