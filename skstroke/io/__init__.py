"""Read pen data and images from files, folders and archives."""

from skstroke.io._images._read import holds_images, read_images
from skstroke.io._ink._read import read_ink
from skstroke.io._ink._write_inkml import write_inkml

__all__ = ["holds_images", "read_images", "read_ink", "write_inkml"]
