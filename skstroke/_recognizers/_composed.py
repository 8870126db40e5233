"""The pipeline that both default recognisers put behind the shell, and its swappable parts."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion

from skstroke._recognizers._shell import Recognizer, Steps
from skstroke._utils.validation import check_number
from skstroke.features import Projection, ScaledUnion
from skstroke.multiclass import MarginClassifier
from skstroke.neighbors import NoveltyDetector
from skstroke.svm import KernelSVC


class ComposedRecognizer(Recognizer):
    """A recogniser of features, their projection and a classifier, each given by a parameter."""

    features: Any
    n_components: int
    classifier: Any

    @abstractmethod
    def default_parts(self) -> dict[str, Any]:
        """Return what None stands for in each parameter that is an estimator."""

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a part need that part, such as one of `default_parts`."""
        for name in sorted({key.partition("__")[0] for key in params if "__" in key}):
            if params.get(name, getattr(self, name, True)) is None:
                raise ValueError(
                    f"{name} is None, which has no parameters. To change those of the default, "
                    f"first set {name}={type(self).__name__}().default_parts()[{name!r}]."
                )
        return super().set_params(**params)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_components", self.n_components, integer=True, at_least=1)
        methods = "decision_function", "predict_proba"
        if self.classifier is not None and not any(hasattr(self.classifier, m) for m in methods):
            raise ValueError(
                f"classifier must have {' or '.join(methods)}; got {self.classifier!r}."
            )

    def _part(self, name: str) -> Any:
        """Return a fresh copy of the estimator that a parameter stands for."""
        chosen = getattr(self, name)
        return self.default_parts()[name] if chosen is None else clone(chosen)

    def _seeded_part(self, name: str, rng: np.random.RandomState) -> Any:
        """Return a part that draws from `rng`, unless it has a seed of its own."""
        part = self._part(name)
        if getattr(part, "random_state", 0) is None:
            part.set_params(random_state=rng.randint(2**31 - 1))
        return part

    def _weighted_features(self) -> list[tuple[str, Any, float]]:
        """Return the parts of `features`, a `FeatureUnion` or one transformer, with weights."""
        features = self._part("features")
        if not isinstance(features, FeatureUnion):
            return [("features", features, 1.0)]
        weights = features.transformer_weights or {}
        parts = features.transformer_list
        return [(name, part, weights.get(name, 1.0)) for name, part in parts if part != "drop"]

    def _assemble(
        self,
        features: ScaledUnion,
        y: np.ndarray,
        rng: np.random.RandomState,
        shrinkage: float | None = None,
        voter: Any = None,
    ) -> tuple[Steps, NoveltyDetector | None]:
        """Put the projection and the classifier behind `features`, and choose the detector."""
        classifier = self._seeded_part("classifier", rng)
        # Only here does each class have a margin of its own, which is negative far from the data.
        # Two classes share one margin, and pairs or hyperplanes favour some class everywhere.
        margins_reject = (
            isinstance(classifier, KernelSVC)
            and (classifier.kernel, classifier.multi_class) == ("rbf", "ova")
            and len(set(y)) > 2
        )
        # A centroid of a few samples is close to a stored sample.
        detector = NoveltyDetector() if self.max_stored_samples else NoveltyDetector(1)
        if hasattr(classifier, "decision_function"):
            classifier = MarginClassifier(classifier, voter)
        steps = [
            ("features", features),
            ("projection", Projection(self.n_components, shrinkage)),
            ("classifier", classifier),
        ]
        return steps, None if margins_reject else detector

    @property
    def features_(self) -> dict[str, Any]:
        """The fitted transformers, by name."""
        return self.estimator_["features"].transformers_

    @property
    def projection_(self) -> Projection:
        """The fitted projection."""
        return self.estimator_["projection"]

    @property
    def classifier_(self) -> Any:
        """The fitted `classifier`."""
        last = self.estimator_["classifier"]
        return last.estimator_ if isinstance(last, MarginClassifier) else last

    @property
    def network_(self) -> Any:
        """The networks that vote, or None."""
        return getattr(self.estimator_["classifier"], "voter_", None)
