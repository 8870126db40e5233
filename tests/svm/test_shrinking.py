"""What the solver takes for granted about samples that it has not looked at again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skstroke.svm import KernelSVC
from skstroke.svm._solver import stages
from skstroke.svm._solver.kernel import DOUBLE, Kernel
from skstroke.svm._solver.shrinking import GradientBounds, _store, advance_tasks
from skstroke.svm._solver.state import Members
from skstroke.svm._solver.working_set import CONVERGED, Progress, Subproblem
from tests.svm import naive


@pytest.mark.parametrize(("step", "shift"), [(0.4, 0.0), (0.0, 0.3), (0.4, -0.3)])
def test_the_bound_on_gradients_holds_and_is_reached(step, shift):
    # On a line, Cauchy-Schwarz is an equality, and some sample loses all that the bound allows.
    x, signs = np.array([1.0, -2, 3, 3, -4, -4]), np.array([1.0, -1, 1, -1, 1, -1])
    data = Kernel("linear", 1.0, 1, 0.0, np.zeros(1)).prepare(x[:, np.newaxis])
    rows, old, change = np.arange(6), np.full(6, -1, np.float32), step * signs[:2]
    margins = change @ x[:2] * x + shift
    members = Members(rows, data.norms, signs, np.zeros(6), old.copy())
    known = GradientBounds(np.ones(6, bool), old.copy())
    bounds = np.minimum(signs[:2], 0), np.maximum(signs[:2], 0)
    active = Subproblem(rows[:2], change, *bounds, (signs - margins)[:2])

    _store(data, members, known, rows[:2], active, Progress(CONVERGED, 1, shift, 0.0), 1e-3)
    room = (signs * margins - 1 - known.at_least)[2:]
    assert_allclose(room.min(), 0, atol=1e-5)


def test_small_pairs_that_are_complete_in_an_early_stage_still_reach_tol():
    X, y = naive.classes(3000, 3, class_sep=1.5)
    y[:24] = 3 + np.arange(24) % 3
    model = KernelSVC(C=3, gamma=0.3, multi_class="ovo", cache_size=10)
    naive.assert_optimal(model.fit(X, y), X, y)


def test_starting_without_double_precision_changes_no_result(monkeypatch):
    X, y = naive.classes(600, 30)
    X[::50] *= 30  # Long samples need double precision.
    model = KernelSVC(kernel="poly", gamma=0.2, coef0=1, multi_class="ovo", cache_size=1)
    expected = model.fit(X, y).dual_coef_.toarray()

    def always_with_double(*arguments):
        return advance_tasks(*arguments[:-1], DOUBLE)

    monkeypatch.setattr(stages, "advance_tasks", always_with_double)
    assert (model.fit(X, y).dual_coef_.toarray() == expected).all()
