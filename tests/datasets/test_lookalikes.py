import pandas as pd
import pytest

from skstroke import Ink
from skstroke.datasets import merge_lookalikes
from skstroke.io import read_ink


def test_ink_labels_and_meta_stay_together():
    labels = ["C", r"\sin", "0", None, ".", r"\prime", "A"]
    ink = Ink([[[(at, 0)]] for at in range(len(labels))])
    symbols = read_ink(ink.to_frame(labels).assign(writer=list("abcdefg")))
    merged = merge_lookalikes(symbols)
    assert merged.target.tolist() == ["c", "o", None, ",", "A"]
    assert merged.data == ink[[0, 2, 3, 5, 6]]
    assert merged.positions.tolist() == [0, 2, 3, 5, 6]
    pd.testing.assert_series_equal(
        merged.meta["writer"], pd.Series(list("acdfg"), dtype=object, name="writer")
    )
    assert symbols.target.tolist() == labels


def test_bare_labels_are_refused():
    with pytest.raises(ValueError, match="whole Bunch"):
        merge_lookalikes(["C"])
