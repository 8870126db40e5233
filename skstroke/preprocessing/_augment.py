"""More training ink from the ink at hand."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state

from skstroke._ink import Ink, as_ink, take_ranges
from skstroke._ink.transformers import CHUNK_SIZE
from skstroke._utils.copies import count_copies
from skstroke._utils.threads import map_ranges
from skstroke._utils.validation import check_number
from skstroke.preprocessing._kernels import distort

# Up to one period across a symbol: enough to change its proportions, too little to wrinkle it.
_MAX_FREQUENCY = 2 * np.pi


class InkAugmenter(BaseEstimator):
    """Enlarge a training set with copies of its symbols as other people might have written them.

    This adds rows, so like imbalanced-learn's samplers it has `fit_resample` and no `transform`.
    In that library's `Pipeline` it runs only in fitting, so no copy reaches a validation fold.
    Each distortion is drawn uniformly, for each copy, up to its limit; 0 turns it off. Copies keep
    their place and, roughly, their size.

    Parameters
    ----------
    n_copies : int, default=2
        The number of copies of each symbol.
    min_class_size : int, default=0
        Make further copies in small classes, until each has this many rows.
    slant : float, default=10
        The greatest lean, in degrees.
    rotation : float, default=5
        The greatest rotation, in degrees.
    stretch : float, default=0.2
        The aspect ratio changes by a factor of up to `1 + stretch`, either way.
    elastic : float, default=0.06
        The greatest smooth displacement of a point along an axis, as a share of the symbol's size.
    shuffle : float, default=0.2
        The probability that a copy's strokes are put in a random order.
    reverse : float, default=0
        The probability that a stroke of a copy runs backward. Raise it only if direction tells no
        classes apart: a swipe left, reversed, is a swipe right with the wrong label.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same copies on every call.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_rows,)
        The input row behind each output row, by which to repeat weights, groups or context.

    References
    ----------
    H. Mouchère and E. Anquetil, "Synthèse de caractères manuscrits en-ligne pour la reconnaissance
    de l'écriture", Colloque International Francophone sur l'Écrit et le Document, 2006.

    Examples
    --------
    >>> from skstroke.preprocessing import InkAugmenter
    >>> plus, minus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]], [[(0, 5), (10, 5)]]
    >>> X, y = InkAugmenter(random_state=0).fit_resample([plus, minus], ["+", "-"])
    >>> X, y.tolist()
    (Ink(6 symbols, 9 strokes, 18 points), ['+', '-', '+', '-', '+', '-'])
    """

    def __init__(
        self,
        n_copies: int = 2,
        *,
        min_class_size: int = 0,
        slant: float = 10,
        rotation: float = 5,
        stretch: float = 0.2,
        elastic: float = 0.06,
        shuffle: float = 0.2,
        reverse: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_copies = n_copies
        self.min_class_size = min_class_size
        self.slant = slant
        self.rotation = rotation
        self.stretch = stretch
        self.elastic = elastic
        self.shuffle = shuffle
        self.reverse = reverse
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        for name in "n_copies", "min_class_size":
            check_number(name, getattr(self, name), integer=True, at_least=0)
        limits = {"slant": 60, "rotation": 180, "stretch": 10, "elastic": 1}
        for name, limit in (limits | {"shuffle": 1, "reverse": 1}).items():
            check_number(name, getattr(self, name), at_least=0, at_most=limit)

    def fit(self, X: Any, y: Any, class_counts: Mapping[Any, int] | None = None) -> Self:
        """Check the input and choose the rows to copy, without making the copies."""
        self._check_parameters()
        ink = as_ink(X)
        if np.shape(y) != ink.shape:
            raise ValueError(
                f"y must hold one label for each of the {len(ink)} symbols, but its shape is "
                f"{np.shape(y)}."
            )
        counts = count_copies(
            y,
            lambda sizes: np.maximum((1 + self.n_copies) * sizes, self.min_class_size),
            class_counts,
        )
        # The originals, then the first copy of each, then the second, and so on.
        rounds = range(counts.max(initial=0) + 1)
        self.sample_indices_ = np.concatenate([np.flatnonzero(counts >= k) for k in rounds])
        return self

    def fit_resample(
        self, X: Any, y: Any, class_counts: Mapping[Any, int] | None = None
    ) -> tuple[Ink, np.ndarray]:
        """Return the symbols followed by their copies, and the labels of both.

        Parameters
        ----------
        X : Ink, or anything that `Ink` accepts
            The training symbols.
        y : array-like of shape (n_symbols,)
            Their labels.
        class_counts : dict, optional
            The size of every class, if `X` is one batch of a larger set.

        Returns
        -------
        X_resampled : Ink
        y_resampled : ndarray of shape (n_rows,)
        """
        ink = as_ink(X)
        rows = self.fit(ink, y, class_counts).sample_indices_
        copies = self._copies(ink, rows[len(ink) :], check_random_state(self.random_state))
        return Ink.concatenate([ink, *copies]), np.asarray(y)[rows]

    def variations(self, X: Any) -> Iterator[Ink]:
        """Yield a new copy of all the symbols each time, or nothing if no copies are asked for."""
        self._check_parameters()
        ink, rng = as_ink(X), check_random_state(self.random_state)
        while self.n_copies or self.min_class_size:
            yield Ink.concatenate(self._copies(ink, np.arange(len(ink)), rng))

    def _copies(self, ink: Ink, sources: np.ndarray, rng: np.random.RandomState) -> list[Ink]:
        """Return a copy of each of the symbols `sources`, in batches."""
        seeds = rng.randint(2**31 - 1, size=len(sources) // CHUNK_SIZE + 1)

        def copy(start: int, stop: int) -> Ink:
            chunk_rng = np.random.default_rng(seeds[start // CHUNK_SIZE])
            return self._copy(ink, sources[start:stop], chunk_rng)

        return map_ranges(copy, len(sources), CHUNK_SIZE, self.n_jobs)

    def _copy(self, ink: Ink, sources: np.ndarray, rng: np.random.Generator) -> Ink:
        """Return a changed copy of each of the symbols `sources`."""
        n = len(sources)
        chosen, symbols = take_ranges(ink.symbol_offsets, sources)
        owners = np.arange(n).repeat(np.diff(symbols))
        shuffled = rng.random(n) < self.shuffle
        chosen = chosen[np.lexsort((rng.random(len(chosen)) * shuffled[owners], owners))]

        members, strokes = take_ranges(ink.stroke_offsets, chosen)
        sizes = np.diff(strokes)
        mirrored = (2 * ink.stroke_offsets[chosen] + sizes - 1).repeat(sizes) - members
        backward = (rng.random(len(chosen)) < self.reverse).repeat(sizes)
        points = ink.points.take(np.where(backward, mirrored, members), axis=0)

        limits = np.array([self.elastic, _MAX_FREQUENCY, _MAX_FREQUENCY, np.pi], dtype=np.float64)
        waves = rng.uniform(-limits, limits, (n, 2, 4))
        distort(points, strokes, symbols, self._draw_matrices(n, rng), waves)
        return Ink.from_arrays(points, strokes, symbols)

    def _draw_matrices(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draw linear maps that stretch, then slant, then rotate, and keep areas."""
        slant, rotation, stretch = rng.uniform(-1, 1, (3, n))
        lean, angle = np.tan(np.radians(self.slant * slant)), np.radians(self.rotation * rotation)
        cos, sin, wide = np.cos(angle), np.sin(angle), (1 + self.stretch) ** (stretch / 2)
        entries = cos * wide, (cos * lean - sin) / wide, sin * wide, (sin * lean + cos) / wide
        return np.column_stack(entries).reshape(n, 2, 2)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags
