"""NumPy arrays of images, alone or in an `.npz`, with labels in a second array."""

import math
import posixpath
import re
from io import BytesIO

import numpy as np

from skstroke.io._images._shade import ink_of_stack
from skstroke.io._sources import File

_IMAGES_NAME = re.compile(r"(?<![a-z])(x|images|data)(?![a-z])", re.IGNORECASE)
_LABELS_NAMES = ("y", "Y", "labels", "target", "targets")


def read_npy(file: File, ink: str) -> tuple[np.ndarray, list[str | None]] | None:
    """Return the images and labels, or None if the array is no more than a column."""
    images = _array(file.read(), "it")
    name = posixpath.basename(file.name)
    if not file.named and (images.ndim < 2 or images.shape[1:] == (1,)):
        return None
    if images.ndim == 2 and (side := math.isqrt(images.shape[1])) ** 2 == images.shape[1]:
        images = images.reshape(len(images), side, side)
    elif images.ndim == 4 and 1 in (images.shape[1], images.shape[3]):
        images = images.squeeze(3 if images.shape[3] == 1 else 1)
    if images.ndim != 3 or not images.size or images.dtype.kind not in "biuf":
        raise ValueError(
            f"it holds {images.dtype} of shape {images.shape}, not numbers of shape "
            "(n_images, height, width)"
        )
    images = ink_of_stack(images, ink)
    for word in _LABELS_NAMES if _IMAGES_NAME.search(name) else ():
        partner = _IMAGES_NAME.sub(word, name, count=1)
        if found := file.read_companion(file.folder, partner):
            return images, _labels(_array(found[1], partner), len(images), partner)
    return images, [None] * len(images)


def _labels(array: np.ndarray, count: int, name: str) -> list[str | None]:
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(f"it has {count} images, but {name} has the shape {array.shape}")
    if array.dtype.kind == "f":
        values = array.ravel().tolist()
        return [None if math.isnan(value) else str(value).removesuffix(".0") for value in values]
    return array.ravel().astype(str).tolist()


def _array(data: bytes, subject: str) -> np.ndarray:
    stream, npy = BytesIO(data), np.lib.format
    try:
        # NumPy allocates what the header declares, so a damaged one could pass for lack of memory.
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if not dtype.hasobject and math.prod(shape) * dtype.itemsize > len(data):
            raise ValueError(f"it is too short for the shape {shape}")
        return npy.read_array(BytesIO(data), allow_pickle=False)
    except MemoryError:
        raise
    except Exception as error:  # A damaged header raises errors of many types.
        raise ValueError(f"{subject} is not a plain NumPy array: {error}") from None
