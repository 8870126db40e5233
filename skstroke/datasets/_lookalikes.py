"""Merging the classes that shape alone cannot tell apart."""

import numpy as np
from sklearn.utils import Bunch, _safe_indexing

_DROPPED = {r"\lim", r"\sin", r"\cos", r"\tan", r"\log", "."}
_MERGED = {
    **{capital: capital.lower() for capital in "CKOPSUVWXZ"},
    "0": "o",
    r"\omega": "w",
    r"\times": "x",
    r"\epsilon": r"\in",
    r"\prime": ",",
    r"\cdots": r"\ldots",
    r"\frac": "-",
}


def merge_lookalikes(symbols: Bunch) -> Bunch:
    r"""Give one label to mathematical symbols that differ only in size or place, such as c and C.

    `C K O P S U V W X Z` become lower case. `0` becomes `o`, `\omega` `w`, `\times` `x`,
    `\epsilon` `\in`, `\prime` a comma, `\cdots` `\ldots` and `\frac` a minus. The full stop and the
    words `\lim`, `\sin`, `\cos`, `\tan` and `\log` are dropped.

    Parameters
    ----------
    symbols : Bunch
        From `read_ink` or a fetcher. It is not changed.

    Returns
    -------
    Bunch
        The same, with `data`, `target`, `meta` and `positions` for the symbols that are kept.

    Examples
    --------
    >>> from sklearn.utils import Bunch
    >>> from skstroke import Ink
    >>> from skstroke.datasets import merge_lookalikes
    >>> ink = Ink([[[(0, 0), (1, 1)]]] * 3)
    >>> merged = merge_lookalikes(Bunch(data=ink, target=["X", ".", r"\times"]))
    >>> len(merged.data), merged.target
    (2, array(['x', 'x'], dtype=object))
    """
    if not (isinstance(symbols, dict) and {"data", "target"} <= symbols.keys()):
        raise ValueError(
            f"Expected the whole Bunch from read_ink or a fetcher; got {type(symbols).__name__}."
        )
    labels = np.array([_MERGED.get(label, label) for label in symbols["target"]], dtype=object)
    kept = np.flatnonzero([label not in _DROPPED for label in labels])
    merged = Bunch(**symbols | {"target": labels})
    for key in merged.keys() & {"data", "target", "meta", "positions"}:
        merged[key] = _safe_indexing(merged[key], kept)
    if "meta" in merged:
        merged.meta = merged.meta.reset_index(drop=True)
    return merged
