"""Tables that list the label of each image file, such as `labels.csv`."""

import csv
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from skstroke._ink.columns import plain
from skstroke.io._images._pixel_table import TABLES, is_pixel_table, roles_of
from skstroke.io._ink._rows import open_text
from skstroke.io._sources import READ_ERRORS, File, fault_of_file

_TABLE_NAME = re.compile(r"label|^metadata\.", re.IGNORECASE)
_FILE_COLUMN = re.compile(r"(image|img|picture)?(file)?(name|path|id)?")
_ABSOLUTE = re.compile(r"/|[a-z]:/")

Row = tuple[int, list[str]]  # With the number of its line.


class LabelLists:
    """What the tables among some files say about the pictures among them.

    Attributes
    ----------
    tables : set of str
        The names of those tables.
    entries : dict
        The label and the writer of each picture that a table covers, by its name.
    problems : list of (str, str)
        Each listed file that is not there, or table that lists none, and the reason.
    """

    def __init__(self, files: Sequence[File], pictures: Sequence[File]) -> None:
        self.tables: set[str] = set()
        self.entries: dict[str, tuple[str | None, str | None]] = {}
        self.problems: list[tuple[str, str]] = []
        for table in filter(_may_list_labels, files) if pictures else ():
            try:
                if table.name not in self.tables and not is_pixel_table(table):
                    self.tables.add(table.name)
                    self._read(table, pictures)
            except (*READ_ERRORS, csv.Error) as error:  # Going on would give wrong labels.
                raise ValueError(f"{table.name}: {fault_of_file(error)}") from None

    def _read(self, table: File, pictures: Sequence[File]) -> None:
        # A table that the user names may lie anywhere. Others speak for their own folder.
        inside = posixpath.join(table.folder, "")
        pictures = [file for file in pictures if table.named or file.name.startswith(inside)]
        rows, index = _rows(table), _Index(pictures, table.folder)
        if (columns := _find_columns(rows, index)) is None:
            self.problems.append((table.name, "it names none of the image files"))
            return
        n_above, at_file, roles = columns
        for picture in pictures:
            self.entries.setdefault(picture.name, (None, None))
            picture.companions.append(posixpath.normpath(table.name))
        for line, cells in rows[n_above:]:
            label, writer = (
                cells[roles[role]] or None if role in roles else None
                for role in ("label", "writer")
            )
            names = index.find(cells[at_file])
            if len(names) > 1:
                raise ValueError(f"line {line} could mean {names[0]} or {names[1]}: give its path")
            if not names:
                missing = posixpath.join(table.folder, cells[at_file])
                self.problems.append((missing, f"line {line} of {table.name} lists no such image"))
            elif (earlier := self.entries[names[0]][0]) not in (None, label):
                raise ValueError(f"line {line} relabels {names[0]}, which is {earlier!r} already")
            else:
                self.entries[names[0]] = label, writer


def _may_list_labels(file: File) -> bool:
    is_known = file.named or _TABLE_NAME.search(posixpath.basename(file.name))
    return file.suffix in TABLES and bool(is_known)


class _Index:
    """Finds pictures by their path, by its end, or by either without the extension."""

    def __init__(self, pictures: Sequence[File], folder: str) -> None:
        self.folder = folder
        self.whole: dict[str, list[str]] = defaultdict(list)
        self.ends: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(file.name for file in pictures):
            for path in name, posixpath.splitext(name)[0]:
                self.whole[_spelling(path)].append(name)
                for end in _ends(_spelling(path).casefold()):
                    self.ends[end].append(name)

    def find(self, cell: str) -> list[str]:
        path = _spelling(cell)
        if exact := self.whole.get(_spelling(posixpath.join(self.folder, path))):
            return exact
        # An absolute path may come from another machine, where only its end is the same.
        ends = _ends(path.casefold())
        ends = ends if _ABSOLUTE.match(ends[0]) else ends[:1]
        return next((self.ends[end] for end in ends if end in self.ends), [])


def _spelling(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _rows(table: File) -> list[Row]:
    """Return the rows that are not blank, all of one length."""
    with open_text(table) as text:
        lines = list(text)
    delimiter = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} cannot be read: {error}") from None
    for line, cells in rows:
        if any("\n" in cell and delimiter in cell for cell in cells):
            raise ValueError(f'line {line} ends a quote of whole rows. Write the label " as """"')
    width = max((len(cells) for _, cells in rows), default=0)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows]
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows if any(cells)]


def _find_columns(rows: list[Row], index: _Index) -> tuple[int, int, dict[str, int]] | None:
    """Return how many rows precede the entries, the column of files, and those of the roles."""
    start = next((at for at, (_, cells) in enumerate(rows) if any(map(index.find, cells))), None)
    if start is None:
        return None
    # The header is the last row above with words for both file and label. A title has one cell.
    above = [at for at in range(start) if _is_header(rows[at][1])]
    names = rows[above[-1]][1] if above else [""] * len(rows[0][1])
    n_above = above[-1] + 1 if above else 0
    while not above and sum(map(bool, rows[n_above][1])) < 2 and n_above < start:
        n_above += 1
    roles = roles_of(names)
    columns = list(zip(*(cells for _, cells in rows[n_above:]), strict=True))
    # pandas leaves the name of its index empty.
    free = [
        at
        for at, name in enumerate(names)
        if any(columns[at]) and at not in roles.values() and (name or not above)
    ]

    def evidence(at: int) -> tuple[bool, bool, int]:
        found = [cell for cell in set(columns[at]) if cell and index.find(cell)]
        is_named = bool(found and names[at] and _FILE_COLUMN.fullmatch(plain(names[at])))
        return any("." in cell for cell in found), is_named, len(found)

    at_file = max(free, key=evidence, default=None)
    if at_file is None or not any(evidence(at_file)):
        return None
    others = [at for at in free if at != at_file]
    if "label" not in roles:
        if len(others) != 1:
            raise ValueError("no column is plainly the label: name it label in a header row")
        roles["label"] = others[0]
    for line, cells in rows[n_above:] if above else ():
        if any(cells[max(at for at, name in enumerate(names) if name) + 1 :]):
            raise ValueError(f"line {line} has more cells than the header: quote its label")
    return n_above, at_file, roles


def _is_header(cells: list[str]) -> bool:
    """Tell a row of names from a title, and from the entry of a file that is missing."""
    words = [cell for cell in cells if cell]
    return len(words) > 1 and not any(re.search(r"\.\w{3,4}$|^\d+$", word) for word in words)
