"""Features of a symbol relative to its expression."""

from typing import Any

import numpy as np
import pandas as pd

from skstroke._ink import as_ink, offsets_from_counts
from skstroke._ink.transformers import map_chunks
from skstroke.features._context_kernels import CONTEXT_NAMES, context, symbol_boxes

# All pairs within an expression are compared.
MAX_EXPRESSION_SIZE = 5000


def with_context(ink: Any, expression: Any) -> pd.DataFrame:
    """Add to each symbol its size and place among the other symbols of its expression.

    These tell c from C and a comma from a prime. No label is read, so this can run before any
    split. It does rely on a given segmentation into symbols, so accuracy with context does not
    compare with accuracy on isolated symbols.

    Parameters
    ----------
    ink : Ink, or anything that `Ink` accepts
        The symbols as written, in any order, and not normalised.
    expression : array-like of shape (n_symbols,)
        The id of each symbol's expression, such as `meta["expression"]` from `read_ink`. A symbol
        with a missing id stands alone. An expression may hold up to 5,000 symbols.

    Returns
    -------
    frame : DataFrame of shape (n_symbols, 39)
        The column `ink`, then numbers that are free of position and units:

        - `width`, `height`: on a log scale, against the expression's median symbol.
        - `top`, `bottom`: below the expression's middle, squashed to between -1 and 1.
        - For each of `left`, `right`, `above` and `below`: the `presence` of a neighbour there,
          from 0 to 1, and by how much its `top`, `bottom` and `width` exceed the symbol's own,
          squashed likewise.
        - For `left` and `right`: the neighbour's `height_ratio` to the symbol, `aspect` and
          `height`, on a log scale, and the `gap` and the drop to its `middle`, squashed.
        - For the letter-shaped symbols on the same `line`: their `height_ratio` and `width_ratio`,
          and the drop to their `top`, `bottom` and `middle`.
        - For all such `others`: the two ratios, and how many are `taller`, from -1 to 1.

    Examples
    --------
    >>> from skstroke.features import with_context
    >>> bar, comma, prime = [[(0, 0), (0, 9)]], [[(4, 8), (3, 11)]], [[(4, -1), (3, 2)]]
    >>> frame = with_context([bar, comma, bar, prime], ["first", "first", "second", "second"])
    >>> frame.loc[[1, 3], ["height", "left_top"]].round(2)
       height  left_top
    1   -0.51     -0.87
    3   -0.51      0.17
    """
    ink = as_ink(ink)
    if np.shape(expression) != ink.shape:
        raise ValueError(
            f"expression must hold one id for each of the {len(ink)} symbols, but its shape is "
            f"{np.shape(expression)}."
        )
    groups, ids = pd.factorize(np.asarray(expression, dtype=object))
    alone = groups < 0
    groups[alone] = len(ids) + np.arange(alone.sum())
    sizes = np.bincount(groups)
    if sizes.max(initial=0) > MAX_EXPRESSION_SIZE:
        raise ValueError(
            f"Expression {ids[sizes.argmax()]!r} has {sizes.max()} symbols, but the limit is "
            f"{MAX_EXPRESSION_SIZE}. Give each line or formula an id of its own."
        )
    order = groups.argsort(kind="stable")
    boxes = np.concatenate(map_chunks(symbol_boxes, ink, None))
    features = np.empty((len(ink), len(CONTEXT_NAMES)))
    features[order] = context(boxes[order], offsets_from_counts(sizes))
    frame = pd.DataFrame(features, index=ink.index, columns=CONTEXT_NAMES)
    frame.insert(0, "ink", np.asarray(ink))
    return frame
