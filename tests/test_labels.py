"""Every classifier of tables reads its labels in the same way."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier

from skstroke import multiclass, neighbors, svm, tree
from skstroke._scores import class_columns, winners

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


def test_one_sample_a_class_is_not_taken_for_regression():
    for model in neighbors.TangentNeighborsClassifier(), tree.TwoingTreeClassifier():
        assert_array_equal(model.fit(X, range(24)).predict(X), range(24))


@pytest.mark.parametrize("scores", [[-2, 0, 3], [[-2], [0], [3]], [[2, -2], [0, 0], [-3, 3]]])
def test_each_form_of_a_binary_decision_reads_alike(scores):
    assert_array_equal(class_columns(np.array(scores)), [[2, -2], [0, 0], [-3, 3]])
    assert_array_equal(winners(np.array(scores)), [0, 0, 1])
