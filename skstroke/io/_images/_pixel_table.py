"""Tables with a row of pixels for each image, as Kaggle has MNIST."""

import csv
import math
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from skstroke._ink.columns import find_roles, has_role, plain
from skstroke.io._images._emnist import as_characters, upright
from skstroke.io._images._shade import ink_of_stack
from skstroke.io._ink._rows import Rows, as_numbers, not_a_number, open_text
from skstroke.io._ink._table import MAX_TITLE_ROWS, Header, read_chunks
from skstroke.io._sources import File

TABLES = (".csv", ".tsv")

_FEWEST_PIXELS = 64
_WIDE = 60  # Fewer, so that a header which lacks a column is not taken for a title.
_LONGEST_LINE = _CELLS_AT_ONCE = 1 << 23
_NUMBER = re.compile(r"([-+−]?[\d.,]+([eE][-+]?\d+)?)?")
_WHOLE_FLOAT = re.compile(r"-?\d+\.0+|-?\d(\.\d+)?[eE]\+\d\d")
# Columns that only name or number the rows.
_ROW_NAME = re.compile(r"|unnamed\d+|(image|row|sample)?(id|index|no|number)|file(name)?|split")

Texts = list[str | None]


class _FirstRow(NamedTuple):
    n_titles: int  # The lines above it.
    delimiter: str
    cells: list[str]


def is_pixel_table(file: File) -> bool:
    """Tell whether a file is a table that is wide enough for images, and not one of points."""
    if file.suffix not in TABLES:
        return False
    with file.open() as stream:
        row = _first_row(stream.read(1 << 16).decode("utf-8-sig", "replace").splitlines())
    return row is not None and not has_role(row.cells, "x", {})


def _first_row(lines: Iterable[str]) -> _FirstRow | None:
    for number, line in enumerate(islice(lines, MAX_TITLE_ROWS)):
        for delimiter in "\t;|, ":  # Beside another delimiter, commas are decimal marks.
            if line.count(delimiter) < _WIDE:
                continue
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            cells = [cell.strip() for cell in cells]
            # Pixels and their names hold digits, and the empty cells beside a title do not.
            if sum(any(map(str.isdigit, cell)) for cell in cells) >= _WIDE:
                while not cells[-1]:
                    cells.pop()
                return _FirstRow(number, delimiter, cells)
            break
    return None


def read_pixel_table(file: File, ink: str) -> tuple[np.ndarray, Texts, Texts]:
    """Return the images, their labels and their writers."""
    with open_text(file) as text:
        first = _first_row(iter(lambda: text.readline(_LONGEST_LINE), ""))
    if first is None:
        raise ValueError("its first row is not a row of pixels")
    names, width = first.cells, len(first.cells)
    n_words = sum(not _NUMBER.fullmatch(name) for name in names)
    # pandas names columns by counting them.
    is_counted = any(names[at : at + 60] == list(map(str, range(1, 61))) for at in range(4))
    has_header = is_counted or n_words > 1
    roles: dict[str, int] = {}
    if has_header and (n_words or not names[0]):
        roles, pixels = _named_columns(names)
        as_text = list(roles.values())
    elif _is_square(width) or _is_square(width - 1):
        pixels, as_text = list(range(width)), [] if _is_square(width) else [0, width - 1]
    else:
        raise ValueError(f"its {width} columns are not a square image, with or without a label")

    # A table without a header is read as if it had one on the line above.
    header = Header(first.n_titles - (not has_header), first.delimiter, ["?"] * width, [names])
    inner = [at for at in pixels if at not in as_text]
    blocks, kept = [], []
    for chunk in read_chunks(file, header, as_text, 1 + _CELLS_AT_ONCE // width):
        blocks.append(_numbers(chunk, inner, header))
        kept.append([chunk.numbers, *(chunk.cells[at] for at in as_text)])
    if not blocks:
        raise ValueError("the table has no rows below its header")
    values = np.concatenate(blocks)
    numbers, *columns = map(np.concatenate, zip(*kept, strict=True))
    texts = Rows(numbers, dict(zip(as_text, columns, strict=True)))
    if len(inner) < len(pixels):
        is_first = _label_comes_first(columns, values, header)
        roles["label"], corner = as_text if is_first else as_text[::-1]
        parts = [values, _numbers(texts, [corner], header)]
        values = np.hstack(parts if is_first else parts[::-1])
    side = math.isqrt(values.shape[1])
    absent: Texts = [None] * len(values)
    labels, writers = (
        _texts(texts.cells[roles[role]]) if role in roles else absent
        for role in ("label", "writer")
    )
    images = ink_of_stack(upright(values.reshape(-1, side, side), file), ink)
    return images, as_characters(labels, file), writers


def _named_columns(names: list[str]) -> tuple[dict[str, int], list[int]]:
    """Return the columns of the label and the writer, and those whose names number a pixel."""
    used = [at for at, name in enumerate(names) if not _ROW_NAME.fullmatch(plain(name))]
    pixels = [at for at in used if re.search(r"\d", names[at])]
    if not _is_square(len(pixels)):
        raise ValueError(f"the header numbers {len(pixels)} pixels, which is not a square image")
    pixels.sort(key=lambda at: list(map(int, re.findall(r"\d+", names[at]))))
    roles = roles_of(names)
    unknown = sorted(set(used) - {*pixels, *roles.values()})
    if unknown and "label" not in roles:
        if len(unknown) > 1:
            listed = " and ".join(repr(names[at]) for at in unknown[:3])
            raise ValueError(f"the columns {listed} could each be the label: name one label")
        roles["label"] = unknown[0]
    return roles, pixels


def roles_of(names: list[str]) -> dict[str, int]:
    """Return the columns whose names say that they hold the label or the writer."""
    try:
        return find_roles(names, ("label", "writer"), {})
    except ValueError as error:  # Its remedy is a parameter of `read_ink`.
        raise ValueError(f"{str(error).partition('. Choose')[0]}: rename all but one") from None


def _label_comes_first(ends: list[np.ndarray], pixels: np.ndarray, header: Header) -> bool:
    """Tell whether the first column holds the labels, or the last. The other is a blank corner."""
    paper = np.median(pixels[:, [0, -1]])
    # A word is further from the paper than any number, and a blank cell is at no distance.
    first, last = (
        np.mean(np.nan_to_num(abs(_parsed(cells, header) - paper), nan=1e30) * pd.notna(cells))
        for cells in ends
    )
    if not max(first, last) > 3 * min(first, last):
        raise ValueError("its first or its last column could be the label: add a header row")
    return bool(first > last)


def _numbers(rows: Rows, columns: list[int], header: Header) -> np.ndarray:
    """Return some columns as numbers, or name the first cell that is none."""
    with np.errstate(over="ignore"):
        values = np.array([_parsed(rows.cells[at], header) for at in columns], np.float32).T
    if not np.isfinite(values).all():
        row, at = np.argwhere(~np.isfinite(values))[0]
        cell, line = rows.cells[columns[at]][row], header.n_titles + 2 + rows.numbers[row]
        raise ValueError(not_a_number(f"column {columns[at] + 1}", cell, f"line {line}"))
    return values


def _parsed(cells: np.ndarray, header: Header) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells
    has_commas = header.delimiter != ","
    return as_numbers([str(cell).replace(",", ".") for cell in cells] if has_commas else cells)


def _texts(cells: np.ndarray) -> Texts:
    """Return labels as written, except that a whole number saved as a float loses its zeros."""
    spelled = {}
    for text in set(cells[pd.notna(cells)].tolist()):
        is_whole = _WHOLE_FLOAT.fullmatch(text) and float(text).is_integer()
        spelled[text] = f"{float(text):.0f}" if is_whole else text
    return [spelled.get(cell) for cell in cells.tolist()]


def _is_square(number: int) -> bool:
    return number >= _FEWEST_PIXELS and math.isqrt(number) ** 2 == number
