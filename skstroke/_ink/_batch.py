"""The `Ink` container."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from skstroke._ink._ragged import check_ragged, flatten, offsets_from_counts, take_ranges
from skstroke._ink.drawing import sheet_svg
from skstroke._ink.strokes import split_stroke3


class Ink:
    """An immutable batch of handwritten symbols that scikit-learn can split and pass around.

    Every stroke estimator converts its input to this form. Converting once yourself saves that
    pass in each fold of a search.

    Parameters
    ----------
    samples : list, object array, Series or one-column DataFrame
        Each sample is a list of strokes, and each stroke has a row a point: x, y (growing
        downward), and up to two more columns, which are ignored. A point may also be a dict with
        `"x"` and `"y"`, as from a browser's canvas. Empty strokes are dropped.

    Attributes
    ----------
    points : ndarray of shape (n_points, 2)
        The points of all strokes, one after another.
    stroke_offsets : ndarray of shape (n_strokes + 1,)
        Stroke `s` is `points[stroke_offsets[s]:stroke_offsets[s + 1]]`.
    symbol_offsets : ndarray of shape (n_symbols + 1,)
        Symbol `i` has the strokes from `symbol_offsets[i]` up to `symbol_offsets[i + 1]`.
    index : pandas.Index or None
        The row labels of a pandas input, which pandas output takes over.

    Examples
    --------
    >>> from skstroke import Ink
    >>> plus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]]
    >>> minus = [[(0, 5), (10, 5)]]
    >>> ink = Ink([plus, minus])
    >>> ink
    Ink(2 symbols, 3 strokes, 6 points)
    >>> ink[1]
    [array([[ 0.,  5.],
           [10.,  5.]])]
    >>> ink[[True, False]]
    Ink(1 symbol, 2 strokes, 4 points)
    """

    __slots__ = ("index", "points", "stroke_offsets", "symbol_offsets")

    points: np.ndarray
    stroke_offsets: np.ndarray
    symbol_offsets: np.ndarray
    index: pd.Index | None

    def __init__(self, samples: Any) -> None:
        if isinstance(samples, Ink):
            self._hold(*samples.arrays, samples.index)
        else:
            index = samples.index if isinstance(samples, pd.Series | pd.DataFrame) else None
            self._hold(*check_ragged(*flatten(_list_samples(samples))), index)

    @classmethod
    def from_arrays(
        cls,
        points: ArrayLike,
        stroke_offsets: ArrayLike,
        symbol_offsets: ArrayLike,
        index: Iterable[Any] | None = None,
    ) -> Self:
        """Build a batch from copies of the arrays that the attributes describe."""
        ink = cls._adopt(
            *check_ragged(points, stroke_offsets, symbol_offsets),
            index if index is None or isinstance(index, pd.Index) else pd.Index(list(index)),
        )
        if ink.index is not None and len(ink.index) != len(ink):
            raise ValueError(f"index has {len(ink.index)} labels for {len(ink)} symbols.")
        return ink

    @classmethod
    def from_stroke3(cls, sketches: Iterable[ArrayLike]) -> Self:
        """Build a batch from sketches in the stroke-3 format of sketch-rnn.

        Parameters
        ----------
        sketches : list or array of arrays of shape (n_points, 3)
            Each row is a step in x and y from the point before (or from the origin), and 1 if the
            pen lifts after that point, else 0. Rows of zeros that pad a sketch are dropped.

        Examples
        --------
        >>> from skstroke import Ink
        >>> equals = [[0, 0, 0], [8, 0, 1], [-8, 4, 0], [8, 0, 1]]
        >>> [stroke.tolist() for stroke in Ink.from_stroke3([equals])[0]]
        [[[0.0, 0.0], [8.0, 0.0]], [[0.0, 4.0], [8.0, 4.0]]]
        """
        symbols = [split_stroke3(*numbered) for numbered in enumerate(_list_samples(sketches))]
        index = sketches.index if isinstance(sketches, pd.Series | pd.DataFrame) else None
        return cls._adopt(*check_ragged(*flatten(symbols)), index)

    @classmethod
    def concatenate(cls, batches: Iterable[Any]) -> Self:
        """Join batches end to end, without their indexes."""
        inks = [as_ink(batch) for batch in batches] or [Ink([])]
        return cls._adopt(
            np.concatenate([ink.points for ink in inks]),
            offsets_from_counts(np.concatenate([np.diff(ink.stroke_offsets) for ink in inks])),
            offsets_from_counts(np.concatenate([np.diff(ink.symbol_offsets) for ink in inks])),
            None,
        )

    @classmethod
    def _adopt(cls, *state: Any) -> Self:
        """Wrap arrays that are known to be valid and that nobody else will write to."""
        ink = cls.__new__(cls)
        ink._hold(*state)
        return ink

    def _hold(self, *state: Any) -> None:
        *arrays, index = state
        for name, array in zip(("points", "stroke_offsets", "symbol_offsets"), arrays, strict=True):
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        object.__setattr__(self, "index", index)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points, stroke offsets and symbol offsets."""
        return self.points, self.stroke_offsets, self.symbol_offsets

    @property
    def shape(self) -> tuple[int]:
        """The number of symbols, as the shape of a 1-D array."""
        return (len(self),)

    def to_frame(self, labels: Iterable[Any] | None = None) -> pd.DataFrame:
        """Return a table with a row for each point, which `read_ink` reads back unchanged.

        The columns are `sample` and `stroke`, both counted from 0, `x` and `y`, and `label` if
        `labels` gives one for each symbol.

        Examples
        --------
        >>> from skstroke import Ink
        >>> Ink([[[(0, 5), (10, 5)]], [[(3, 3)]]]).to_frame(["-", "."])
           sample label  stroke     x    y
        0       0     -       0   0.0  5.0
        1       0     -       0  10.0  5.0
        2       1     .       0   3.0  3.0
        """
        stroke_sizes = np.diff(self.stroke_offsets)
        sample = np.arange(len(self)).repeat(np.diff(self.symbol_offsets))
        stroke = np.arange(len(sample)) - self.symbol_offsets[sample]
        columns = {"sample": sample.repeat(stroke_sizes)}
        if labels is not None:
            if isinstance(labels, str) or len(labels := list(labels)) != len(self):
                raise ValueError(f"labels must have one entry for each of the {len(self)} symbols.")
            columns["label"] = np.fromiter(labels, dtype=object)[columns["sample"]]
        x, y = self.points.T
        return pd.DataFrame({**columns, "stroke": stroke.repeat(stroke_sizes), "x": x, "y": y})

    def __len__(self) -> int:
        return len(self.symbol_offsets) - 1

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # How scikit-learn selects rows.
        if isinstance(key, Integral):
            if not -len(self) <= int(key) < len(self):
                raise IndexError(f"Symbol {key} is out of range for {len(self)} symbols.")
            symbol = int(key) % len(self)
            first, end = self.symbol_offsets[symbol : symbol + 2]
            return [self.points[a:b] for a, b in pairwise(self.stroke_offsets[first : end + 1])]
        if isinstance(key, slice):
            chosen = np.arange(*key.indices(len(self)))
        else:
            chosen = np.arange(len(self))[key]
        if chosen.ndim != 1:
            raise IndexError("Index an Ink with an integer, a slice, a mask or a 1-D index array.")
        strokes, symbol_offsets = take_ranges(self.symbol_offsets, chosen)
        points, stroke_offsets = take_ranges(self.stroke_offsets, strokes)
        index = None if self.index is None else self.index[chosen]
        return self._adopt(self.points.take(points, axis=0), stroke_offsets, symbol_offsets, index)

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        strokes = [self.points[a:b] for a, b in pairwise(self.stroke_offsets.tolist())]
        return (strokes[a:b] for a, b in pairwise(self.symbol_offsets.tolist()))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if dtype is not None and np.dtype(dtype) != object:
            raise ValueError(
                "Ink is not a table of numbers. Put a feature extractor, such as "
                "skstroke.features.HBF49, before this step."
            )
        return np.fromiter(self, dtype=object, count=len(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ink):
            return NotImplemented
        return all(map(np.array_equal, self.arrays, other.arrays))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("Ink is immutable.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_arrays, (*self.arrays, self.index)

    def __repr__(self) -> str:
        sizes = len(self), len(self.stroke_offsets) - 1, len(self.points)
        counts = zip(sizes, ("symbol", "stroke", "point"), strict=True)
        return f"Ink({', '.join(f'{n} {noun}' + 's' * (n != 1) for n, noun in counts)})"

    def _repr_svg_(self) -> str:
        """Draw the first symbols, in Jupyter."""
        return sheet_svg(list(self[:36]), caption=repr(self))


def as_ink(samples: Any) -> Ink:
    """Validate any accepted form of ink. An `Ink` is valid already, and is returned as it is."""
    return samples if isinstance(samples, Ink) else Ink(samples)


def ink_from_valid_arrays(
    points: np.ndarray,
    stroke_offsets: np.ndarray,
    symbol_offsets: np.ndarray,
    index: pd.Index | None = None,
) -> Ink:
    """Wrap arrays without checking or copying them. They become read-only."""
    return Ink._adopt(points, stroke_offsets, symbol_offsets, index)


def _list_samples(samples: Any) -> list[Any]:
    """Take the samples out of whatever holds them."""
    if isinstance(samples, pd.DataFrame):
        if samples.shape[1] != 1:
            raise ValueError(
                f"Ink is one column, with a symbol in each cell, but the DataFrame has "
                f"{samples.shape[1]}. Select the column, or pass a table of points to read_ink."
            )
        return samples.iloc[:, 0].tolist()
    if isinstance(samples, str | bytes | PathLike | Mapping) or not np.iterable(samples):
        raise ValueError(
            f"Expected a list of symbols, got {type(samples).__name__}. "
            "For files, use skstroke.io.read_ink(path).data."
        )
    if isinstance(samples, np.ndarray) and samples.shape[1:] == (1,) and _nesting(samples) > 4:
        return list(samples[:, 0])  # A column of symbols, not symbols of one stroke each.
    return list(samples)


def _nesting(item: Any) -> int:
    """Count the levels of containers, down the longest of the first two branches of each."""
    if isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim):
        return 1 + max(map(_nesting, item[:2]), default=0)
    if isinstance(item, Mapping):
        return _nesting(item["points"]) if "points" in item else 1
    return 0
