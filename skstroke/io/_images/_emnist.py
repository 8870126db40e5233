"""What sets EMNIST's files apart from MNIST's, as IDX or as CSV. Their names tell them."""

import posixpath
import re
import sys

import numpy as np

from skstroke.io._sources import File

_NAME = re.compile(r"emnist[-_]?[a-z]*", re.IGNORECASE)


def upright(images: np.ndarray, file: File) -> np.ndarray:
    """Transpose EMNIST's images, which are stored column by column."""
    return images.transpose(0, 2, 1) if _NAME.match(posixpath.basename(file.name)) else images


def as_characters(labels: list[str | None], file: File) -> list[str | None]:
    """Replace class numbers by the characters that the split's mapping file gives them.

    Each of its lines holds a number and a character code. The letters have two, capital first.
    """
    split = _NAME.match(posixpath.basename(file.name))
    name = f"{split[0]}-mapping.txt" if split else ""
    if not (name and (found := file.read_companion(file.folder, name))):
        return labels
    characters: dict[str | None, str | None] = {None: None}
    for number, line in enumerate(found[1].decode("utf-8-sig", "replace").splitlines(), 1):
        if cells := line.split():
            if not (len(cells) > 1 and cells[1].isdecimal() and int(cells[1]) <= sys.maxunicode):
                raise ValueError(f"line {number} of {name} is not a class and a character code")
            characters[cells[0]] = chr(int(cells[1]))
    if unknown := set(labels) - set(characters):
        raise ValueError(f"{name} has no line for the class {min(map(str, unknown))}")
    return [characters[label] for label in labels]
