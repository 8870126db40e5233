"""From a source to its pen symbols."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from skstroke._ink.columns import check_columns
from skstroke._utils.validation import check_option
from skstroke.io._ink._gestures import read_gestures
from skstroke.io._ink._iam import read_whiteboard
from skstroke.io._ink._inkml import InkML
from skstroke.io._ink._json import read_json
from skstroke.io._ink._quickdraw import HEADER, read_quickdraw
from skstroke.io._ink._symbols import Symbol, gather, join_ink, orient
from skstroke.io._ink._table import find_header, read_frame, read_table
from skstroke.io._ink._unipen import read_unipen
from skstroke.io._ink._unipen_statements import include_folders
from skstroke.io._ink._xml import local_name, parse_xml
from skstroke.io._ink._xournal import read_notebook, read_pages
from skstroke.io._read import Part, as_bunch, as_list, label_by_folder, open_files, read_files
from skstroke.io._sources import File

Reader = Callable[..., Iterable[Symbol]]

SVG_SUFFIXES = ".svg", ".svgz"


def read_ink(
    source: Any,
    *,
    y_axis: str = "auto",
    columns: Mapping[str, Any] | None = None,
    folder_labels: bool = False,
    pattern: str | Sequence[str] | None = None,
) -> Bunch:
    """Read labelled pen symbols from files, folders, archives or a table of points.

    The format is recognised: InkML, UNIPEN, gesture XML, IAM-OnDB, Xournal, SVG, QuickDraw, the
    JSON of web canvases, or a table with the columns `x` and `y` and any of `sample`, `stroke`,
    `label` and `writer`. A symbol is an innermost group of strokes, or else the whole file.

    Parameters
    ----------
    source : path, open file, DataFrame or list of them
        A file, a folder, or a zip or tar archive. Files may be compressed (`.gz`, `.bz2`, `.xz`,
        `.Z`).
    y_axis : {"auto", "up", "down"}, default="auto"
        The direction in which y grows in the source. "auto" is the format's convention: up in
        UNIPEN, and down elsewhere unless the file says otherwise.
    columns : dict, optional
        A table's own names for any of `x`, `y`, `sample`, `stroke`, `label` and `writer`, such
        as `{"sample": "take"}`. `"ignore"` names columns to leave out. It also applies to JSON.
    folder_labels : bool, default=False
        Give unlabelled symbols the name of the folder that their file lies in.
    pattern : str or list of str, optional
        Read only the files whose path matches, such as `"*/train/*"`.

    Returns
    -------
    Bunch
        data : Ink
            The symbols, by path and then by place in the file, with y growing downward.
        target : ndarray of str
            The labels, or `None` where there is none.
        meta : DataFrame
            Each symbol's `source`, `writer` and `expression`, an id that symbols share if they
            were written together.
        skipped : DataFrame
            The `source` and `reason` of each empty symbol, and of each file in a folder or archive
            that could not be read. One warning counts them.
        positions : ndarray of int
            Each symbol's place in its file, from 0, counting those that were skipped.
        files : list of str
            The real path of each file on disk that was read, skipped or passed over.

    Raises
    ------
    ValueError
        If a file that `source` names cannot be read, or if it holds no ink file.

    Examples
    --------
    >>> import pandas as pd
    >>> from skstroke.io import read_ink
    >>> points = pd.DataFrame(
    ...     {"label": "+", "stroke": [0, 0, 1, 1], "x": [0, 10, 5, 5], "y": [5, 5, 0, 10]}
    ... )
    >>> symbols = read_ink(points)
    >>> symbols.data, symbols.target
    (Ink(1 symbol, 2 strokes, 4 points), array(['+'], dtype=object))
    """
    check_option("y_axis", y_axis, ("auto", "up", "down"))
    check_columns(columns)

    def read(file: File) -> Part | None:
        if (reader := ink_reader(file, columns)) is None:
            if not file.named:
                return None
            file.read()  # An empty file has its own message.
            raise ValueError(
                "it is not InkML, UNIPEN, gesture XML, IAM-OnDB, Xournal, SVG, QuickDraw, JSON "
                "or a UTF-8 table with columns x and y"
            )
        if reader is read_unipen and not file.named and file.name.lower().startswith(includes):
            return None
        options = {"columns": columns} if reader in (read_table, read_json) else {}
        part = gather(file.name, reader(file, **options), file)
        return label_by_folder(part, file) if folder_labels else part

    sources = as_list(source)
    with open_files((s for s in sources if not isinstance(s, pd.DataFrame)), pattern) as files:
        includes = include_folders(files.found)
        parts = _skip_stray_svgs(read_files(files, read), files)
    for position, frame in enumerate(sources):
        if isinstance(frame, pd.DataFrame):
            name = f"DataFrame {position}"
            try:
                parts.append(gather(name, read_frame(frame, columns=columns)))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
    return as_bunch([orient(part, y_axis) for part in parts], join_ink, files, sources, "ink")


def _skip_stray_svgs(parts: list[Part], files: Iterable[File]) -> list[Part]:
    """Skip the SVG files found beside ink of other formats. They may be logos or figures."""
    roots = {
        file.name: file.root for file in files if not file.named and file.suffix in SVG_SUFFIXES
    }
    others = [part.source for part in parts if part.labels and part.source not in roots]
    mixed = {
        root
        for root in set(roots.values())
        if any(root == "." or name.startswith(f"{root}/") for name in others)
    }
    reason = "it is an SVG among ink of other formats. If it is a sample, name the file itself"
    return [
        Part(part.source, None, skipped=[reason]) if roots.get(part.source) in mixed else part
        for part in parts
    ]


def _read_xml(file: File) -> Iterable[Symbol]:
    root = parse_xml(file)
    tag = local_name(root.tag)
    if tag == "ink":
        return InkML(root)
    if tag == "WhiteboardCaptureSession":
        return read_whiteboard(root)
    if tag == "xournal":
        return read_pages(root)
    if tag == "svg":
        from skstroke.io._ink._svg import read_svg  # Only SVG needs svgelements.

        return read_svg(root)
    if tag == "Gesture" or root.find("Gesture") is not None:
        return read_gestures(root)
    raise ValueError(f"its root element is <{tag}>, which is not that of a format of ink")


_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys([".inkml", ".xml", *SVG_SUFFIXES], _read_xml),
    **dict.fromkeys([".xopp", ".xoj"], read_notebook),
    **dict.fromkeys([".json", ".ndjson", ".jsonl"], read_json),
    **dict.fromkeys([".csv", ".tsv"], read_table),
    **dict.fromkeys([".unipen", ".unp"], read_unipen),
}
_UNIPEN_KEYWORDS = "VERSION|COORD|SEGMENT|PEN_DOWN|HIERARCHY|WRITER_ID|DATA_SOURCE"
_BY_CONTENT: dict[str, Reader] = {
    r"(?s)\A\s*(?=<).*<(\w+:)?(ink|Gesture|WhiteboardCaptureSession|xournal)[\s>]": _read_xml,
    r'(?s)\A\s*[\[{].*"(drawing|strokes|[xX])"\s*:': read_json,
    rf"(?im)^[ \t]*\.({_UNIPEN_KEYWORDS})\s": read_unipen,
    r"\A\s*\.(COMMENT|INCLUDE)\s": read_unipen,
}
# These would also match many files in a folder that are not ink.
_BY_CONTENT_IF_NAMED: dict[str, Reader] = {
    r"\A\s*(<[?!][^<]*+)*+<svg[\s>]": _read_xml,
    r'\A\s*(\[\s*[\[{]|\{\s*")': read_json,
}


def ink_reader(file: File, columns: Mapping[str, str] | None = None) -> Reader | None:
    """Return the reader for a file, by its extension or else its first lines."""
    if not file.named and file.suffix in SVG_SUFFIXES and b'<g id="figure_1"' in file.head():
        return None  # A plot by Matplotlib, such as a sheet from `skstroke show`.
    if reader := _BY_SUFFIX.get(file.suffix):
        return reader
    start = file.head()
    if (file.named or file.suffix == ".bin") and HEADER.match(start):
        return read_quickdraw
    head = start.decode("utf-8-sig", "replace")
    if "\0" in head:
        return None
    for signature, reader in (_BY_CONTENT | (_BY_CONTENT_IF_NAMED if file.named else {})).items():
        if re.search(signature, head):
            return reader
    may_be_table = file.named or file.suffix in ("", ".txt", ".dat", ".tab")
    return read_table if may_be_table and find_header(head, columns) else None
