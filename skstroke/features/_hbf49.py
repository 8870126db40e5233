"""The HBF49 transformer."""

import numpy as np

from skstroke._utils.validation import check_option
from skstroke.features._even import EvenFeatures
from skstroke.features._hbf49_kernels import FEATURE_NAMES, hbf49


class HBF49(EvenFeatures):
    """Describe each symbol by 49 features of its pen movement and its shape.

    The set is that of Delaye and Anquetil (2013), as Oliveira (2014) defines it. It is not
    claimed to match the original authors' code bit for bit. The features differ widely in range,
    so scale them before a classifier that measures distances.

    Parameters
    ----------
    normalize : bool, default=True
        First fit each symbol into a box of 128 and resample it at a spacing of 8, as the
        features' constants assume. False takes the points as they are, which suits the output of
        `InkPreprocessor`.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core.

    References
    ----------
    A. Delaye and E. Anquetil, "HBF49 Feature Set: A First Unified Baseline for Online Symbol
    Recognition", Pattern Recognition 46(1), 2013.

    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, chapter 5.

    Examples
    --------
    >>> from skstroke.features import HBF49
    >>> plus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]]
    >>> features = HBF49().set_output(transform="pandas").transform([plus])
    >>> features[["n_strokes", "length", "downstroke_share", "hull_fill"]]
       n_strokes  length  downstroke_share  hull_fill
    0        2.0   256.0               0.5        0.5
    """

    def __init__(self, *, normalize: bool = True, n_jobs: int | None = -1) -> None:
        self.normalize = normalize
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        check_option("normalize", self.normalize, (True, False))

    def _spaces_evenly(self) -> bool:
        return self.normalize

    def _describe(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        return hbf49(points, strokes, symbols)

    def _feature_names(self) -> list[str]:
        return FEATURE_NAMES
