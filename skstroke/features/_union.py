"""Several kinds of features side by side, each scaled to its weight."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstroke._ink import as_ink
from skstroke._ink.transformers import map_chunks
from skstroke._utils.validation import check_number, check_option
from skstroke.features._even import transform_all
from skstroke.features._turning import turning
from skstroke.features.hints import CONTEXT_NAMES, as_hinted_ink

# In standard deviations. Some features have long tails, which would swamp any distance.
_CLIP = 4.0
# Variation below this share of the values is rounding, which must not be scaled up.
_NOISE = 1e-4


class ScaledUnion(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Join the features of several transformers, each centred and scaled to its weight.

    Unlike in a `FeatureUnion`, a weight does not depend on the units or the number of a part's
    columns. Parts that resample ink alike do so only once. The output is in single precision.

    Parameters
    ----------
    transformers : list of (str, transformer, float)
        The name, transformer and weight of each part. Its total variance becomes the square of
        the weight.
    standardize : "auto" or bool, default="auto"
        Whether to give each column of a part the same variance, and clip it at four standard
        deviations. "auto" does unless the transformer's `common_scale` attribute is true, as that
        of `DirectionMaps` and `Trajectory` is.
    n_jobs : int or None, default=-1
        The number of threads for the shared work; -1 uses every core.

    Attributes
    ----------
    transformers_ : dict
        The fitted transformers, by name.
    mean_, limit_, scale_ : ndarray of shape (n_features_out,)
        Each column is centred on the first, clipped to within the second and multiplied by the
        third.

    References
    ----------
    B. Escofier and J. Pagès, "Multiple factor analysis", Computational Statistics & Data Analysis
    18, 1994, which balances groups of variables before their principal components.

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> from skstroke.features import HBF49, ScaledUnion, Trajectory
    >>> union = ScaledUnion([("path", Trajectory(), 2), ("hbf49", HBF49(), 1)])
    >>> features = union.fit_transform(make_symbols(random_state=0).data)
    >>> round(float(features[:, :-49].var(axis=0).sum()), 2)
    4.0
    """

    def __init__(
        self,
        transformers: list[tuple[str, Any, float]],
        *,
        standardize: bool | str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.transformers = transformers
        self.standardize = standardize
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the transformers, and learn the scale of their features."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return the features of `X` without computing them twice."""
        weights, standardized = zip(*self._fit_parts(X, y), strict=True)
        features = self._extract(X)
        scales, limits = zip(*map(_scale_block, features, weights, standardized), strict=True)
        self.mean_ = np.concatenate([block.mean(axis=0) for block in features])
        self.limit_, self.scale_ = np.concatenate(limits), np.concatenate(scales, dtype=np.float32)
        return self._join(features)

    def transform(self, X: Any) -> np.ndarray:
        """Return the scaled features of each sample."""
        if not hasattr(self, "scale_"):
            check_is_fitted(self, "scale_")
        return self._join(self._extract(X))

    def _fit_parts(self, X: Any, y: Any) -> list[tuple[float, bool]]:
        """Prepare `_extract`. Give each of its arrays a weight, and say if it is standardised."""
        check_option("standardize", self.standardize, ("auto", True, False))
        self.transformers_ = {name: clone(part).fit(X, y) for name, part, _ in self.transformers}
        if len(self.transformers_) < len(self.transformers):
            raise ValueError("Each of the transformers needs a name of its own.")
        blocks = []
        for name, part, weight in self.transformers:
            check_number(f"The weight of {name}", weight)
            is_mixed = not getattr(part, "common_scale", False)
            standardize = is_mixed if self.standardize == "auto" else bool(self.standardize)
            blocks.append((weight, standardize))
        return blocks

    def _extract(self, X: Any) -> list[np.ndarray]:
        return transform_all(self.transformers_.values(), X, self.n_jobs)

    def _join(self, features: list[np.ndarray]) -> np.ndarray:
        centered = np.concatenate(features, axis=1, dtype=np.float64)
        centered -= self.mean_
        centered.clip(-self.limit_, self.limit_, out=centered)
        return np.multiply(centered, self.scale_, dtype=np.float32)

    @property
    def _n_features_out(self) -> int:
        return len(self.scale_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class SymbolUnion(ScaledUnion):
    """A `ScaledUnion` of features of preprocessed ink, followed by hints at each symbol's size.

    Parameters
    ----------
    transformers : list of (str, transformer, float)
        The name, transformer and weight of each part, as in `ScaledUnion`.
    preprocessor : transformer of ink into ink
        Runs before them.
    tremor_weight : float, default=0
        The weight of how much each quarter of the path turns, on a fine and a coarse scale.
    pace_weight : float, default=0
        The weight of the logarithm of the number of points that the device recorded.
    context_weight : float, default=0
        The weight of the columns of `with_context`, whose frame is then the input.
    standardize : "auto" or bool, default="auto"
        As in `ScaledUnion`.
    n_jobs : int or None, default=-1
        The number of threads for the shared work; -1 uses every core.

    Attributes
    ----------
    preprocessor_ : transformer
        The fitted preprocessor.
    context_columns_ : list of str
        The columns of context that it reads.

    References
    ----------
    F. Álvaro, J.-A. Sánchez and J.-M. Benedí, "Classification of on-line mathematical symbols with
    hybrid features and recurrent neural networks", ICDAR, 2013, on joining features of the path and
    of the picture.

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> from skstroke.features import HBF49, SymbolUnion
    >>> from skstroke.preprocessing import StrokeSorter
    >>> union = SymbolUnion([("hbf49", HBF49(), 1)], StrokeSorter(), pace_weight=0.3)
    >>> union.fit_transform(make_symbols(100, random_state=0).data).shape
    (100, 50)
    """

    def __init__(
        self,
        transformers: list[tuple[str, Any, float]],
        preprocessor: Any,
        *,
        tremor_weight: float = 0.0,
        pace_weight: float = 0.0,
        context_weight: float = 0.0,
        standardize: bool | str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(transformers, standardize=standardize, n_jobs=n_jobs)
        self.preprocessor = preprocessor
        self.tremor_weight = tremor_weight
        self.pace_weight = pace_weight
        self.context_weight = context_weight

    def _fit_parts(self, X: Any, y: Any) -> list[tuple[float, bool]]:
        for name in "tremor_weight", "pace_weight", "context_weight":
            check_number(name, getattr(self, name), at_least=0)
        symbols = as_hinted_ink(X, CONTEXT_NAMES if self.context_weight else [])
        self.context_columns_ = CONTEXT_NAMES[: symbols.hints.shape[1] - 1]
        self.preprocessor_ = clone(self.preprocessor)
        blocks = super()._fit_parts(self.preprocessor_.fit_transform(symbols.ink, y), y)
        if self.tremor_weight:
            blocks.append((self.tremor_weight, True))
        return [*blocks, (self.pace_weight, True), (self.context_weight, True)]

    def _extract(self, X: Any) -> list[np.ndarray]:
        symbols = as_hinted_ink(X, self.context_columns_)
        ink = as_ink(self.preprocessor_.transform(symbols.ink))
        features = super()._extract(ink)
        if self.tremor_weight:
            features.append(np.concatenate(map_chunks(turning, ink, self.n_jobs)))
        return [*features, symbols.hints[:, :1], symbols.hints[:, 1:]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _scale_block(features: np.ndarray, weight: float, standardize: bool) -> tuple[np.ndarray, ...]:
    """Return what gives a block the total variance `weight**2`, and where to clip its columns."""
    deviations = features.std(axis=0)
    varies = deviations > _NOISE * np.abs(features).max(axis=0, initial=_NOISE)
    if not varies.any():
        return np.zeros(len(varies)), np.zeros(len(varies))
    if standardize:
        scale = varies / np.where(varies, deviations, 1) / np.sqrt(varies.sum())
        return weight * scale, _CLIP * deviations
    scale = np.full(len(varies), 1 / np.linalg.norm(deviations))
    return weight * scale, np.full(len(varies), np.inf)
