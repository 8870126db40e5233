"""The notebooks of Xournal and Xournal++: gzipped XML, or a zip with the XML in it."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from skstroke.io._ink._symbols import Symbol, check_size
from skstroke.io._ink._xml import parse_xml
from skstroke.io._packed import ZIP_MAGIC, Spool
from skstroke.io._sources import File


def read_notebook(file: File) -> Iterator[Symbol]:
    if not file.head().startswith(ZIP_MAGIC):
        return read_pages(parse_xml(file))
    with file.open() as stream, Spool() as spool:
        members = dict(file.allowance().members(file.name, stream, spool))
        if "content.xml" not in members:
            raise ValueError("it is a zip archive without content.xml")
        return read_pages(parse_xml(replace(file, opener=members["content.xml"])))


def read_pages(root: Element) -> Iterator[Symbol]:
    if not (pages := root.findall("page")):
        raise ValueError("the notebook has no pages")
    for number, page in enumerate(pages, 1):
        place = f"page {number}"
        # The other tools are the highlighter, and an eraser that paints in white.
        strokes = [it for it in page.iterfind("layer/stroke") if it.get("tool", "pen") == "pen"]
        yield Symbol(place, [_points(stroke.text or "", place) for stroke in strokes])


def _points(text: str, place: str) -> np.ndarray:
    # Old versions wrote the decimal comma of the user's locale.
    numbers = text.replace(",", ".").split()
    check_size(place, len(numbers) // 2)
    try:
        return np.array(numbers, dtype=np.float64).reshape(-1, 2)
    except ValueError:
        raise ValueError(f"{place} has a stroke that is not pairs of numbers") from None
