"""Ragged ink as flat arrays and offsets: building it from users' samples, and checking it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skstroke._ink.strokes import PointObjects, could_be_axes, unwrap_stroke

# Hu's invariants raise coordinates to the twelfth power, which must stay finite.
MAX_COORDINATE = 1e18

Ragged = tuple[np.ndarray, np.ndarray, np.ndarray]

_POINT_WIDTHS = (2, 3, 4)
_FORM = "A sample is a list of strokes, and a stroke is a list of (x, y) points."


def offsets_from_counts(counts: ArrayLike) -> np.ndarray:
    """Return where each of some consecutive runs starts, and where the last one ends."""
    counts = np.asarray(counts, dtype=np.int64)
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def take_ranges(offsets: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the members of the `chosen` runs, and the offsets that they have once gathered."""
    starts = offsets[chosen]
    counts = offsets[chosen + 1] - starts
    gathered = offsets_from_counts(counts)
    return np.arange(gathered[-1]) + (starts - gathered[:-1]).repeat(counts), gathered


def flatten(samples: Sequence[Any]) -> Ragged:
    """Return the points, stroke offsets and symbol offsets of a list of samples."""
    with suppress(TypeError, ValueError, OverflowError):
        points, stroke_offsets, symbol_offsets = _flatten_uniform(samples)
        if points.shape[1] == 2 or np.diff(stroke_offsets).max() > 3:
            return points[:, :2], stroke_offsets, symbol_offsets
    # Stroke by stroke: point objects, mixed widths, what may be [xs, ys], or a mistake to locate.
    objects = PointObjects()
    symbols = [_strokes_of(position, sample, objects) for position, sample in enumerate(samples)]
    _refuse_transposed(symbols)
    return _flatten_uniform([[stroke[:, :2] for stroke in symbol] for symbol in symbols])


def _flatten_uniform(samples: Sequence[Any]) -> Ragged:
    """Convert in one pass, if all strokes are plain containers of equally wide points."""
    strokes = list(chain.from_iterable(samples))
    kinds = set(map(type, strokes))
    if not strokes:
        points = np.empty((0, 2))
    elif kinds == {np.ndarray}:
        points = np.concatenate(strokes, dtype=np.float64)
    elif kinds <= {list, tuple}:
        rows = list(chain.from_iterable(strokes))
        (width,) = set(map(len, rows))
        if not set(map(type, rows)) <= {list, tuple, np.ndarray}:
            raise TypeError
        points = np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, width)
    else:
        raise TypeError
    if points.ndim != 2 or points.shape[1] not in _POINT_WIDTHS:
        raise ValueError
    stroke_offsets = offsets_from_counts(list(map(len, strokes)))
    return points, stroke_offsets, offsets_from_counts(list(map(len, samples)))


def _strokes_of(position: int, sample: Any, objects: PointObjects) -> list[np.ndarray]:
    """Return one sample's strokes as arrays with a row a point, or say what is wrong with it."""
    if isinstance(sample, str | bytes | Mapping) or not np.iterable(sample):
        raise ValueError(f"Sample {position} is of type {type(sample).__name__}. {_FORM}")
    try:
        strokes = [part for stroke in sample for part in _as_arrays(stroke, objects) if part.size]
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"Sample {position} has a stroke that is not a table of numbers ({error}). {_FORM}"
        ) from None
    for points in strokes:
        if points.ndim < 2:
            raise ValueError(
                f"Sample {position} is a bare stroke or point, not a list of strokes. Write a "
                "one-stroke symbol as [stroke], and a batch of one symbol as [symbol]."
            )
        if points.ndim > 2:
            raise ValueError(f"Sample {position} is nested too deeply. {_FORM}")
        if points.shape[1] not in _POINT_WIDTHS:
            raise ValueError(
                f"Sample {position} has a stroke with rows of {points.shape[1]} values, but a "
                "point has 2 to 4 (x, y, time, pressure). If it is [xs, ys], transpose it."
            )
    return strokes


def _as_arrays(stroke: Any, objects: PointObjects) -> list[np.ndarray]:
    """Return a stroke as one array, or as several if its points show the pen lifting."""
    if isinstance(stroke, pd.DataFrame):
        stroke = _by_axis_names(stroke)
    elif isinstance(stroke, Mapping):
        if "points" not in stroke:  # A point where a stroke belongs, which the caller explains.
            return [objects.read([stroke])[0].ravel()]
        stroke = unwrap_stroke(stroke)
    if isinstance(stroke, list | tuple | np.ndarray) and isinstance(next(iter(stroke), 0), Mapping):
        return objects.read(cast(Sequence[Any], stroke))
    return [np.asarray(stroke, dtype=np.float64)]


def _refuse_transposed(symbols: list[list[np.ndarray]]) -> None:
    """Stop where the batch shows that short strokes are [xs, ys], not points with a time."""
    strokes = [(at, stroke) for at, symbol in enumerate(symbols) for stroke in symbol]
    wide = [(at, stroke) for at, stroke in strokes if stroke.shape[1] > 2]
    if not wide or not all(could_be_axes(stroke) for _, stroke in wide):
        return
    n_rows, widths = map(set, zip(*(stroke.shape for _, stroke in strokes), strict=True))
    for position, stroke in wide:
        if len(n_rows) == 1 < len(widths):
            sign = f"all strokes have {len(stroke)} rows, of differing lengths"
        elif (np.diff(stroke[:, 2]) < 0).any() and np.abs(stroke[:, 2]).max() > 1:
            sign = "as points, their third value would be neither a time nor a pressure up to 1"
        else:
            continue
        raise ValueError(
            f"Sample {position} has strokes that look like [xs, ys]: {sign}. Transpose each "
            "stroke or, if its rows are points, pass only their x and y."
        )


def _by_axis_names(stroke: pd.DataFrame) -> pd.DataFrame:
    """Return the columns x and y, wherever they stand, if a table has them."""
    names = [str(name).lower() for name in stroke.columns]
    if "x" in names and "y" in names:
        return stroke.iloc[:, [names.index("x"), names.index("y")]]
    return stroke


def check_ragged(points: ArrayLike, stroke_offsets: ArrayLike, symbol_offsets: ArrayLike) -> Ragged:
    """Return copies that a kernel can trust: finite points, and no empty stroke or symbol."""
    points = np.array(points, dtype=np.float64, order="C")
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"points must have shape (n_points, 2), got {points.shape}.")
    strokes, stroke_sizes = _check_offsets("stroke_offsets", stroke_offsets, len(points))
    symbols, symbol_sizes = _check_offsets("symbol_offsets", symbol_offsets, len(strokes) - 1)
    if not stroke_sizes.all():
        symbols = offsets_from_counts(stroke_sizes > 0)[symbols]
        strokes, symbol_sizes = np.unique(strokes), np.diff(symbols)
    if not symbol_sizes.all():
        raise ValueError(f"Sample {symbol_sizes.argmin()} has no points. Remove it and its label.")
    if len(points) and not -MAX_COORDINATE <= points.min() <= points.max() <= MAX_COORDINATE:
        culprit = np.argmin((np.abs(points) <= MAX_COORDINATE).all(axis=1))
        raise ValueError(
            f"Sample {strokes[symbols].searchsorted(culprit, side='right') - 1} has the point "
            f"{points[culprit].tolist()}. Coordinates cannot be NaN, infinite or beyond "
            f"{MAX_COORDINATE:g}: remove that point, or split the stroke there."
        )
    return points, strokes, symbols


def _check_offsets(name: str, offsets: ArrayLike, end: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.asarray(offsets)
    if offsets.ndim == 1 and len(offsets) and offsets.dtype.kind in "iu":
        offsets = offsets.astype(np.int64)
        sizes = offsets[1:] - offsets[:-1]
        if offsets[0] == 0 and offsets[-1] == end and (offsets[1:] >= offsets[:-1]).all():
            return offsets, sizes
    raise ValueError(f"{name} must be integers that rise from 0 to {end}.")
