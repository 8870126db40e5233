"""Ragged ink as flat arrays and offsets: building it from users' samples, and checking it."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
    try:
        return _flatten_uniform(samples)
    except (TypeError, ValueError, OverflowError):
        # Rare, so it may be slow: mixed point widths, empty strokes, or a mistake to locate.
        return _flatten_uniform([_strokes_of(*numbered) for numbered in enumerate(samples)])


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
    return points[:, :2], stroke_offsets, offsets_from_counts(list(map(len, samples)))


def _strokes_of(position: int, sample: Any) -> list[np.ndarray]:
    """Return one sample's strokes as (n, 2) arrays, or say what is wrong with it."""
    if isinstance(sample, str | bytes | Mapping) or not np.iterable(sample):
        raise ValueError(f"Sample {position} is of type {type(sample).__name__}. {_FORM}")
    strokes = []
    for stroke in sample:
        if isinstance(stroke, pd.DataFrame):
            stroke = _by_axis_names(stroke)
        try:
            points = np.asarray(stroke, dtype=np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"Sample {position} has a stroke that is not a table of numbers ({error}). {_FORM}"
            ) from None
        if points.size == 0:
            continue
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
        strokes.append(points[:, :2])
    return strokes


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
