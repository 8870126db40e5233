"""Read pen data and images from files, folders and archives."""

from skstroke.io._read import read_ink

__all__ = ["read_ink"]
