"""From the margins of a one-vs-all classifier to scores that rank all classes."""

import copy
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skstroke._utils.fitting import fit_parameters
from skstroke._utils.scores import class_columns, log_softmax, winners
from skstroke._utils.validation import (
    FLOATS,
    check_features,
    check_labels,
    check_number,
    check_sample_weight,
)

_MAX_EVIDENCE = 30  # Far from all training data, a voter's logits grow without bound.


class MarginClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Rank all classes by an SVM's margins, the distances to their means, and a second opinion.

    An SVM presses the margins of wrong classes against -1, where their order says little. So each
    negative margin is lowered by the squared distance to its class's mean: among a thousand
    classes, that finds the right one for the top five far more often. Positive margins stay. The
    features should have a total variance of about 1, as `Projection` leaves them.

    Parameters
    ----------
    estimator : classifier
        Anything with a `decision_function`.
    voter : classifier, default=None
        Anything with `predict_log_proba`. It reorders the classes of a close call, and leaves each
        sample's best score as it is. Two classes get no voter, and `partial_fit` leaves it alone.
    ruled_out : float, default=-0.7
        The margin at which the distance counts in full.
    flattening : float, default=0.2
        The slope that margins keep below `ruled_out`.
    steepness : float, default=8
        A score counts as log odds of ``arcsinh(steepness * (score + 1))``. A softmax of plain
        scores would be too sure of easy samples, and too unsure of hard ones.
    vote_share : float, default=1/3
        The voter's share in the log odds of a close call.
    clear_lead : float, default=1
        The vote starts to fade when the best class leads by half of this, and is gone at this.
        Otherwise it would overrule what `partial_fit` has since taught the estimator.

    Attributes
    ----------
    estimator_, voter_ : estimator
        The fitted parts; `voter_` may be None.
    class_sums_ : ndarray of shape (n_classes, n_features + 1)
        The weighted sum of each class's rows, and then of their weights.

    References
    ----------
    R. Rifkin and A. Klautau, "In defense of one-vs-all classification", Journal of Machine Learning
    Research 5, 2004.

    Examples
    --------
    >>> from skstroke.multiclass import MarginClassifier
    >>> from skstroke.svm import KernelSVC
    >>> model = MarginClassifier(KernelSVC(gamma=50)).fit([[0.0], [1], [2], [3]], list("abcd"))
    >>> model.classes_[model.decision_function([[3.0]]).argsort()]
    array([['a', 'b', 'c', 'd']], dtype='<U1')
    """

    def __init__(
        self,
        estimator: Any,
        voter: Any = None,
        *,
        ruled_out: float = -0.7,
        flattening: float = 0.2,
        steepness: float = 8.0,
        vote_share: float = 1 / 3,
        clear_lead: float = 1.0,
    ) -> None:
        self.estimator = estimator
        self.voter = voter
        self.ruled_out = ruled_out
        self.flattening = flattening
        self.steepness = steepness
        self.vote_share = vote_share
        self.clear_lead = clear_lead

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, variations: Iterable[np.ndarray] = ()
    ) -> Self:
        """Fit both parts. `variations` of `X` go to a voter that takes them."""
        check_number("-ruled_out", -self.ruled_out, above=0)
        for name in "flattening", "vote_share":
            check_number(name, getattr(self, name), at_least=0, at_most=1)
        for name in "steepness", "clear_lead":
            check_number(name, getattr(self, name), above=0)
        X, y = validate_data(self, X, check_labels(y), dtype=FLOATS)
        estimator, voter = clone(self.estimator), None
        # scikit-learn's `SVC` can be set to score pairs of classes instead of classes.
        shapes = [name for name in estimator.get_params() if name.endswith("function_shape")]
        estimator.set_params(**dict.fromkeys(shapes, "ovr"))
        estimator.fit(X, y, **fit_parameters(estimator, sample_weight))
        if self.voter is not None and len(estimator.classes_) > 2:
            voter = clone(self.voter)
            voter.fit(X, y, **fit_parameters(voter, sample_weight, variations=variations))
        self.estimator_, self.classes_ = estimator, estimator.classes_
        self.voter_: Any = voter
        self.class_sums_ = self._sum_classes(X, y, sample_weight)
        return self

    @available_if(lambda self: hasattr(self.estimator, "partial_fit"))
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Teach the estimator further samples. `classes` is only for scikit-learn's sake."""
        if not hasattr(self, "class_sums_"):
            return self.fit(X, y, sample_weight)
        X, y = validate_data(self, X, check_labels(y), dtype=FLOATS, reset=False)
        estimator = copy.deepcopy(self.estimator_)  # A shallow copy of this model shares it.
        estimator.partial_fit(X, y, **fit_parameters(estimator, sample_weight))
        old_places = estimator.classes_.searchsorted(self.classes_)
        self.estimator_, self.classes_ = estimator, estimator.classes_
        sums = self._sum_classes(X, y, sample_weight)
        sums[old_places] += self.class_sums_
        self.class_sums_ = sums
        return self

    def _sum_classes(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        labels = self.classes_.searchsorted(y)
        weights = check_sample_weight(sample_weight, len(y))
        shape = len(self.classes_), len(y)
        members = csr_array((weights, (labels, np.arange(len(y)))), shape)
        return np.column_stack([members @ X, members.sum(axis=1)])

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes the estimator's one."""
        if not hasattr(self, "class_sums_"):
            check_is_fitted(self, "class_sums_")
        X = check_features(self, X)
        scores = self.estimator_.decision_function(X)
        if scores.ndim > 1:
            scores = self._rank_losers(scores, X)
        return scores if self.voter_ is None else self._add_votes(scores, X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return log probabilities in the order of the scores. They are not calibrated."""
        return log_softmax(self._evidence(self.decision_function(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities in the order of the scores. They are not calibrated."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score."""
        best = winners(self.decision_function(X))
        return self.classes_[best]

    def _rank_losers(self, margins: np.ndarray, X: np.ndarray) -> np.ndarray:
        totals = self.class_sums_[:, -1:]
        means = self.class_sums_[:, :-1] / np.where(totals > 0, totals, 1)
        distances = np.einsum("ij,ij->i", means, means) - 2 * X @ means.T
        distances[:, totals[:, 0] == 0] = distances.max(axis=1, keepdims=True)
        distances -= distances.min(axis=1, keepdims=True)
        flattened = self.ruled_out + self.flattening * (margins - self.ruled_out)
        return np.maximum(margins, flattened) - distances * (margins / self.ruled_out).clip(0, 1)

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores into log odds, with a column a class."""
        return np.arcsinh(self.steepness * (class_columns(scores) + 1))

    def _add_votes(self, scores: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Mix the voter's log odds into the scores of the classes that it knows."""
        columns = self.classes_.searchsorted(self.voter_.classes_)
        known = scores[:, columns]
        lead = np.diff(np.partition(known, -2)[:, -2:])
        share = self.vote_share * (2 - 2 * lead / self.clear_lead).clip(0, 1)
        own = self._evidence(known)
        joint = own + share * (self.voter_.predict_log_proba(X).clip(min=-1e4) - own)
        joint += (own.max(axis=1) - joint.max(axis=1))[:, None]
        scores[:, columns] = np.sinh(joint.clip(min=-_MAX_EVIDENCE)) / self.steepness - 1
        return scores
