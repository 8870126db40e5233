"""IDX, the format of MNIST, with labels in a second file."""

import math
import posixpath
import re

import numpy as np

from skstroke.io._images._emnist import as_characters, upright
from skstroke.io._sources import File

IMAGES_MAGIC = b"\0\0\x08\x03"


def read_idx(file: File) -> tuple[np.ndarray, list[str | None]]:
    images = upright(_array(file.read(), 3, "it"), file)
    name = posixpath.basename(file.name)
    labels: list[str | None] = [None] * len(images)
    partner = name.replace("images", "labels").replace("idx3", "idx1")
    bare = re.sub(r"\.(gz|bz2|xz)$", "", partner)
    for candidate in (partner, bare, f"{bare}.gz") if partner != name else ():
        if found := file.read_companion(file.folder, candidate):
            labels = as_characters(list(map(str, _array(found[1], 1, candidate).tolist())), file)
            if len(labels) != len(images):
                raise ValueError(
                    f"it has {len(images)} images, but {candidate} {len(labels)} labels"
                )
            break
    return np.divide(images, max(255 * (images.max() > 1), 1), dtype=np.float32), labels


def _array(data: bytes, n_dims: int, subject: str) -> np.ndarray:
    start = 4 + 4 * n_dims
    if len(data) < start or data[:4] != bytes([0, 0, 8, n_dims]):
        raise ValueError(f"{subject} is not a {n_dims}-dimensional IDX file of bytes")
    shape = np.frombuffer(data, ">u4", n_dims, 4).tolist()
    if not 0 < math.prod(shape) == len(data) - start:
        raise ValueError(
            f"{subject} declares the shape {shape}, but has {len(data) - start} values"
        )
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)
