"""From a source to a `Bunch` of symbols."""

import os
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skstroke._ink import Ink


def read_ink(source: Any) -> Bunch:
    """Read the symbols of CROHME InkML files, folders and zip archives."""
    symbols, rows, skipped = [], [], []
    for path in [source] if isinstance(source, str | os.PathLike) else source:
        for name, data in _files(Path(path)):
            try:
                root = ElementTree.fromstring(data)
            except ElementTree.ParseError as error:
                skipped.append((name, str(error)))
                continue
            traces = {
                trace.get("id"): np.fromstring(text.replace(",", " "), sep=" ").reshape(
                    text.count(",") + 1, -1
                )[:, :2]
                for trace in root.iterfind("{*}trace")
                if (text := (trace.text or "").strip(", \r\n\t"))
            }
            writer = root.findtext("{*}annotation[@type='writer']", "").strip() or None
            for group in root.iterfind("{*}traceGroup/{*}traceGroup"):
                used = {view.get("traceDataRef") for view in group.iterfind("{*}traceView")}
                if strokes := [points for key, points in traces.items() if key in used]:
                    symbols.append(strokes)
                    label = group.findtext("{*}annotation", "").strip() or None
                    rows.append((label, name, writer, name))
                else:
                    skipped.append((name, "a symbol has no points"))
    if skipped:
        warnings.warn(f"Skipped {len(skipped)} files or symbols; see .skipped.", stacklevel=2)
    return Bunch(
        data=Ink(symbols),
        target=np.array([row[0] for row in rows], dtype=object),
        meta=pd.DataFrame([row[1:] for row in rows], columns=["source", "writer", "expression"]),
        skipped=pd.DataFrame(skipped, columns=["source", "reason"]),
    )


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            for member in sorted(archive.namelist()):
                yield f"{path}/{member}", archive.read(member)
    else:
        for file in sorted(path.rglob("*.inkml")) if path.is_dir() else [path]:
            yield str(file), file.read_bytes()
