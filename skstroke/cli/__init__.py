"""The `skstroke` command."""

from skstroke.cli._main import main

__all__ = ["main"]
