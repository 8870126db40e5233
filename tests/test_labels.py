"""Every classifier of tables reads its labels in the same way."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier

from skstroke import Ink, multiclass, neighbors, selection, svm, tree
from skstroke._utils.scores import class_columns, winners

X = np.random.default_rng(0).random((24, 4))
each_classifier = pytest.mark.parametrize(
    "model",
    [
        multiclass.OneVsAllClassifier(neighbors.PrototypeClassifier(metric="euclidean")),
        multiclass.OneVsOneClassifier(svm.KernelSVC()),
        multiclass.TreeDecompositionClassifier(RidgeClassifier()),
        neighbors.AssociativeMemoryClassifier(),
        neighbors.PrototypeClassifier(),
        neighbors.RBFNetworkClassifier(),
        neighbors.TangentNeighborsClassifier(),
        svm.KernelSVC(),
        svm.LibSVC(probability=False),
        tree.TwoingTreeClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)


@each_classifier
def test_a_missing_label_is_located(model):
    y = np.array(["a", "b"] * 12, dtype=object)
    y[5] = None
    with pytest.raises(ValueError, match="Sample 5 has no label"):
        model.fit(X, y)


@pytest.mark.parametrize(
    "model",
    [
        multiclass.OneVsOneClassifier(svm.KernelSVC()),
        neighbors.TangentNeighborsClassifier(),
        selection.GeneticSearchCV(RidgeClassifier()),
        svm.KernelSVC(),
        svm.KernelSVCCV(svm.KernelSVC(), {}),
        svm.LibSVC(),
        tree.TwoingTreeClassifier(),
    ],
)
def test_no_form_of_a_missing_label_becomes_a_class(model):
    y = ["a", "b"] * 12
    y[5] = np.nan
    for form in y, tuple(y), pd.Series(y, dtype="string"), pd.Categorical(y):
        with pytest.raises(ValueError, match="Sample 5 has no label"):
            model.fit(X, form)


@each_classifier
def test_text_among_numbers_is_refused(model):
    with pytest.raises(ValueError, match="mixes text"):
        model.fit(X, np.array(["a", 1] * 12, dtype=object))


@each_classifier
def test_ink_in_place_of_a_table_is_sent_to_a_feature_extractor(model):
    with pytest.raises(ValueError, match="feature extractor"):
        model.fit(Ink([[[(0, 0), (1, 1)]]] * 24), ["a", "b"] * 12)


def test_one_sample_a_class_is_not_taken_for_regression():
    for model in neighbors.TangentNeighborsClassifier(), tree.TwoingTreeClassifier():
        assert_array_equal(model.fit(X, range(24)).predict(X), range(24))


@pytest.mark.parametrize("scores", [[-2, 0, 3], [[-2], [0], [3]], [[2, -2], [0, 0], [-3, 3]]])
def test_each_form_of_a_binary_decision_reads_alike(scores):
    assert_array_equal(class_columns(np.array(scores)), [[2, -2], [0, 0], [-3, 3]])
    assert_array_equal(winners(np.array(scores)), [0, 0, 1])
