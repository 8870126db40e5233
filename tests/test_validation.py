import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.preprocessing import StandardScaler

from skstroke._utils.validation import check_features

VALUES = np.arange(6.0).reshape(3, 2)
NAMED = pd.DataFrame(VALUES, columns=["a", "b"])


@pytest.mark.parametrize(
    "X",
    [
        VALUES,
        VALUES.tolist(),
        pd.DataFrame(VALUES),
        NAMED,
        NAMED.astype({"a": int}),
        NAMED.convert_dtypes(),
    ],
)
def test_features_come_back_as_floats(X):
    values = check_features(StandardScaler().fit(X), X)
    assert_array_equal(values, VALUES, strict=True)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (NAMED[["b", "a"]], "same order"),
        (NAMED.rename(columns={"b": "c"}), "unseen at fit time"),
        (NAMED.where(NAMED > 0), "NaN"),
        (NAMED[:0], "0 sample"),
    ],
)
def test_a_frame_gets_scikit_learns_errors(X, message):
    with pytest.raises(ValueError, match=message):
        check_features(StandardScaler().fit(NAMED), X)


@pytest.mark.parametrize(
    ("fitted_on", "X"), [(NAMED, VALUES), (NAMED, pd.DataFrame(VALUES)), (VALUES, NAMED)]
)
def test_names_on_one_side_only_get_a_warning(fitted_on, X):
    with pytest.warns(UserWarning, match="feature names"):
        check_features(StandardScaler().fit(fitted_on), X)
