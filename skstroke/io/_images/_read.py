"""From a source to its images of symbols."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke._utils.padding import PADDING
from skstroke._utils.validation import check_option
from skstroke.io._images._idx import IMAGES_MAGIC, read_idx
from skstroke.io._images._label_lists import LabelLists
from skstroke.io._images._npy import read_npy
from skstroke.io._images._optdigits import SIGNATURE, read_optdigits
from skstroke.io._images._pixel_table import TABLES, is_pixel_table, read_pixel_table
from skstroke.io._images._shade import Crop, ink_of, usual_lightness
from skstroke.io._ink._read import SVG_SUFFIXES, ink_reader
from skstroke.io._ink._table import find_header
from skstroke.io._read import Part, as_bunch, as_list, label_by_folder, open_files, read_files
from skstroke.io._sources import READ_ERRORS, File

MAX_PADDED_PIXELS = 1_000_000_000

_PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".pbm"}
_PICTURE_MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")


def read_images(
    source: Any,
    *,
    folder_labels: bool | None = None,
    ink: str = "auto",
    pattern: str | Sequence[str] | None = None,
) -> Bunch:
    """Read labelled images of symbols, with ink as 1 and paper as 0.

    It takes crops (PNG, JPEG, TIFF and others) with a sub-folder for each class or a `labels.csv`,
    MNIST's IDX files and NumPy's `.npy` and `.npz`, whose labels it finds beside the images, CSV
    files with a row of pixels for each image, and the bitmaps of optdigits.

    Parameters
    ----------
    source : path or list of paths
        A file, a folder, or a zip or tar archive. Files may be compressed (`.gz`, `.bz2`, `.xz`).
    folder_labels : bool, optional
        Give unlabelled images the name of the folder that their file lies in. By default, only
        if that is a sub-folder of `source` and no table lists labels for it.
    ink : {"auto", "dark", "light"}, default="auto"
        The shade of the writing in crops and arrays. "auto" judges each crop by its edges, and
        follows the other crops where those leave doubt.
    pattern : str or list of str, optional
        Read only the files whose path matches, such as `"*/train/*"`.

    Returns
    -------
    Bunch
        As from `read_ink`, but `data` is a float32 array of shape (n_images, height, width).
        Smaller images are centred and padded with -0.0, which equals 0 but shows
        `ImageNormalizer` where the crop ends.

    Raises
    ------
    ValueError
        If a file that `source` names cannot be read, or if it holds no image file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from PIL import Image
    >>> from skstroke.io import read_images
    >>> crop = Image.new("L", (3, 3), "white")
    >>> crop.putpixel((1, 1), 0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pathlib.Path(folder, "dot").mkdir()
    ...     crop.save(pathlib.Path(folder, "dot", "1.png"))
    ...     images = read_images(folder)
    >>> images.data[0, 1], images.target
    (array([0., 1., 0.], dtype=float32), array(['dot'], dtype=object))
    """
    check_option("ink", ink, ("auto", "dark", "light"))

    def read(file: File) -> Part | None:
        images: Any
        if file.name in listed.tables:
            return None
        kind, writers = _image_format(file), None
        if kind == "idx":
            images, labels = read_idx(file)
        elif kind == "optdigits":
            images, labels = read_optdigits(file)
        elif kind == "table":
            images, labels, writers = read_pixel_table(file, ink)
        elif kind == "npy":
            if (found := read_npy(file, ink)) is None:
                return None
            images, labels = found
        elif kind is None and file.named and file.suffix in TABLES:
            file.read()  # An empty file has its own message.
            raise ValueError(
                "it has no rows of 64 pixels or more. If it lists the labels of image files, "
                "read it together with their folder"
            )
        elif kind == "picture" or file.named:
            from skstroke.io._images._pictures import read_picture  # Only crops need Pillow.

            images = read_picture(file.read())
            label, writer = listed.entries.get(file.name, (None, None))
            labels, writers = [label] * len(images), [writer] * len(images)
        else:
            return None
        crops = images if isinstance(images, list) else [Crop(images, None)]
        part = Part(file.name, crops, labels, writers or [None] * len(labels), range(len(labels)))
        # The folder of a file of many images is named after a data set, not a class.
        in_subfolder = kind == "picture" and (file.folder or ".") != file.root
        is_class = in_subfolder and file.name not in listed.entries
        by_folder = is_class if folder_labels is None else folder_labels
        return label_by_folder(part, file) if by_folder else part

    sources, stack = as_list(source), _Stack(ink)
    with open_files(sources, pattern) as files:
        listed = LabelLists(files.found, [file for file in files.found if _is_picture(file)])
        parts = read_files(files, read, stack.reserve)
    parts += [Part(name, None, skipped=[reason]) for name, reason in listed.problems]
    return as_bunch(parts, stack.fill, files, sources, "image")


def holds_images(source: Any) -> bool:
    """Tell whether a source is one for `read_images`: whether it has more image than ink files.

    Examples
    --------
    >>> import pandas as pd
    >>> from skstroke.io import holds_images
    >>> holds_images(pd.DataFrame({"x": [0, 1], "y": [0, 1]}))
    False
    """
    lead = 0
    with open_files(s for s in as_list(source) if not isinstance(s, pd.DataFrame)) as files:
        for file in files:
            with suppress(*READ_ERRORS):  # Reading will report it.
                if _is_picture(file) or is_pixel_table(file):
                    lead += 1
                elif ink_reader(file):
                    lead -= _is_ink(file)
                elif _image_format(file):
                    lead += 1
    return lead > 0


def _is_ink(file: File) -> bool:
    """Tell ink from what only goes with images, such as their labels or a logo."""
    if file.suffix in SVG_SUFFIXES:
        return False
    head = file.head().decode("utf-8-sig", "replace") if file.suffix in TABLES else None
    return head is None or find_header(head) is not None


def _is_picture(file: File) -> bool:
    return file.suffix in _PICTURES


def _image_format(file: File) -> str | None:
    if _is_picture(file):
        return "picture"
    if is_pixel_table(file):
        return "table"
    if file.suffix == ".npy":
        return "npy"
    head = file.head()
    if head.startswith(IMAGES_MAGIC) or "idx3" in file.name.rpartition("/")[2]:
        return "idx"
    if head.startswith(_PICTURE_MAGIC) or file.suffix in (".heic", ".avif"):
        return "picture"
    return "optdigits" if SIGNATURE.search(head) else None


class _Stack:
    """The array that the images will fill. It grows as they are read, so as to refuse early."""

    def __init__(self, ink: str) -> None:
        self.ink = ink
        self.count = self.height = self.width = 0
        self.largest = ""

    def reserve(self, part: Part) -> None:
        for crop in part.data or ():
            *many, height, width = crop.grey.shape
            if max(height, width) > max(self.height, self.width):
                self.largest = part.source
            self.height, self.width = max(height, self.height), max(width, self.width)
            self.count += math.prod(many)
        if self.count * self.height * self.width > MAX_PADDED_PIXELS:
            raise ValueError(
                f"{self.count:,} images padded to {self.height} x {self.width} pass the limit of "
                f"{MAX_PADDED_PIXELS:,} pixels. Scale down the largest, such as {self.largest}"
            )

    def fill(self, parts: list[Part]) -> np.ndarray:
        crops = [crop for part in parts for crop in part.data]
        if len(crops) == 1 and crops[0].grey.ndim == 3:
            return np.ascontiguousarray(crops[0].grey)
        count = sum(len(part.labels) for part in parts)
        padded = np.full((count, self.height, self.width), PADDING, dtype=np.float32)
        usual, end = usual_lightness(crops), 0
        for crop in crops:
            *many, height, width = crop.grey.shape
            top, left = (self.height - height) // 2, (self.width - width) // 2
            start, end = end, end + math.prod(many)
            frames = padded[start:end, top : top + height, left : left + width]
            frames[:] = ink_of(crop, self.ink, usual)
        return padded
