"""The coordinates in a table, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
_HUNDREDS = re.compile(r"\s*[-+]?\d{3}\s*")

Place = Callable[[Any], str]  # Names a row in a message.


def read_points(xs: Any, ys: Any, place: Place, delimiter: str | None) -> np.ndarray:
    """Return a row for each point, or name the cell that is no number or could be two."""
    if delimiter == ";":
        _refuse_thousands([*xs, *ys], place)
    try:
        points = np.array([xs, ys], dtype=np.float64).T
        if np.isfinite(points).all():
            return points
    except (TypeError, ValueError, OverflowError):
        pass  # Decimal commas, or a mistake to locate.
    texts = [str(cell).strip() for pair in zip(xs, ys, strict=True) for cell in pair]
    commas = [at for at, text in enumerate(texts) if "," in text]
    if commas and (
        any("." in text for text in texts)
        or (delimiter != ";" and all(_THOUSANDS.fullmatch(texts[at]) for at in commas))
    ):
        raise ValueError(
            f"the comma in {texts[commas[0]]!r} on {place(commas[0] // 2)} could mark decimals or "
            "thousands. Use one decimal mark throughout, and no thousands separator"
        )
    return np.array([_number(texts, at, place) for at in range(len(texts))]).reshape(-1, 2)


def _refuse_thousands(cells: list[str], place: Place) -> None:
    """Stop at 950 beside 1.020, where no other cell shows which mark is the decimal one."""
    marked = []
    for at, cell in enumerate(cells):
        if "." in cell or "," in cell:
            if not _THOUSANDS.fullmatch(cell):
                return
            marked.append(at)
    if marked and any(map(_HUNDREDS.fullmatch, cells)):
        raise ValueError(
            f"{cells[marked[0]]!r} on {place(marked[0] % (len(cells) // 2))} could have decimals "
            "or thousands. Give all numbers decimals, or use no thousands separator"
        )


def _number(texts: Sequence[str], at: int, place: Place) -> float:
    text = texts[at]
    try:
        if np.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    fault = "missing" if text in ("", "nan", "None", "<NA>") else f"{text!r:.40}, not a number,"
    raise ValueError(f"{'xy'[at % 2]} is {fault} on {place(at // 2)}")
