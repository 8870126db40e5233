"""Writing InkML."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from skstroke._ink import as_ink
from skstroke._utils.files import write_atomically
from skstroke.io._ink._inkml import tidy
from skstroke.io._packed import ARCHIVE

_CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<ink xmlns="http://www.w3.org/2003/InkML">
<traceFormat><channel name="X" type="double"/><channel name="Y" type="double"/></traceFormat>
"""


def write_inkml(
    path: str | os.PathLike[str],
    ink: Any,
    labels: Iterable[Any] | None = None,
    *,
    writers: Iterable[Any] | None = None,
) -> None:
    """Save symbols as an InkML file from which `read_ink` gets exactly the same ones back.

    Parameters
    ----------
    path : str or path
        The file to write. It is compressed if its name ends in `.gz`, `.bz2` or `.xz`. If writing
        fails, an earlier file of that name is left as it was.
    ink : Ink or list of symbols
        Each symbol becomes a `traceGroup`.
    labels, writers : array-like of shape (n_symbols,), optional
        Saved as text. `None` and NaN are left out. A control character that XML cannot hold is
        an error.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skstroke.io import read_ink, write_inkml
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "less.inkml")
    ...     write_inkml(path, [[[(9, 0), (0, 5), (9, 10)]]], ["<"])
    ...     read_ink(path).target
    array(['<'], dtype=object)
    """
    target = Path(os.path.expanduser(path))  # noqa: PTH111  (a Path raises on "~notes.inkml")
    if ARCHIVE.search(target.name) or target.suffix == ".Z":
        raise ValueError(f"{target} is the name of an archive: end it in .inkml or .inkml.gz.")
    ink = as_ink(ink)
    truths = _annotations("truth", "labels", labels, len(ink))
    names = _annotations("writer", "writers", writers, len(ink))
    lines = [_HEAD]
    for strokes, truth, name in zip(ink, truths, names, strict=True):
        lines.append(f"<traceGroup>{truth}{name}\n")
        for stroke in strokes:
            points = ", ".join(f"{x!r} {y!r}" for x, y in stroke.tolist())
            lines.append(f"<trace>{points}</trace>\n")
        lines.append("</traceGroup>\n")
    data, codec = "".join([*lines, "</ink>\n"]).encode(), _CODECS.get(target.suffix.lower())
    write_atomically(target, data if codec is None else codec.compress(data))


def _annotations(topic: str, name: str, values: Iterable[Any] | None, count: int) -> list[str]:
    if values is None:
        return [""] * count
    if isinstance(values, str) or len(values := list(values)) != count:
        raise ValueError(f"{name} must be a list with one entry for each of the {count} symbols.")
    annotations = []
    for position, value in enumerate(values):
        text = str(value)
        if _NOT_XML.search(text):
            raise ValueError(f"{name}[{position}] is {text!r}, which XML cannot hold.")
        verbatim = "" if text and tidy(topic, text) == text else ' xml:space="preserve"'
        text = escape(text, quote=False).replace("\r", "&#13;")
        annotation = f'<annotation type="{topic}"{verbatim}>{text}</annotation>'
        annotations.append("" if pd.isna(value) is True else annotation)
    return annotations
