"""The default recognisers keep their accuracy on public data.

Each floor is about one standard error under the measured figure. Raise it when that rises.
"""

import numpy as np
import pytest

from skstroke import DigitClassifier, SymbolClassifier
from skstroke.features import with_context
from skstroke.io import read_ink


@pytest.fixture(scope="module")
def crohme(data_dir):
    """A tenth of the training files, which is enough for tremor and networks, and the 2013 test."""
    train = read_ink(data_dir / "crohme-train.zip", pattern="*1.inkml")
    with pytest.warns(UserWarning, match="Skipped 1 "):
        return train, read_ink(data_dir / "crohme-2013-test.zip")


@pytest.mark.parametrize(("context", "floor"), [(False, 0.834), (True, 0.858)])
def test_crohme(crohme, context, floor):
    (X, y), (X_test, y_test) = (
        (with_context(s.data, s.meta["expression"]), s.target) for s in crohme
    )
    model = SymbolClassifier(context=context).fit(X, y)
    assert model.network_ is not None
    assert model.score(X_test, y_test) > floor


def test_pendigits(data_dir):
    train, test = (read_ink(data_dir / f"pendigits/pendigits-orig.{end}") for end in ("tra", "tes"))
    assert SymbolClassifier().fit(train.data, train.target).score(test.data, test.target) > 0.996


def test_usps(data_dir):
    usps = np.load(data_dir / "usps.npz")
    model = DigitClassifier().fit(usps["X_train"], usps["y_train"])
    assert model.score(usps["X_test"], usps["y_test"]) > 0.98
