"""Tasks that are solved on their own: any kernel, sparse samples, and matrices that do not fit."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, random_array
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.svm import SVC

from skstroke.svm._solver import path
from skstroke.svm._solver.active_matrix import ActiveMatrix, whole_matrix
from skstroke.svm._solver.blocks import make_blocks
from skstroke.svm._solver.kernel import Kernel, choose_origin
from skstroke.svm._solver.narrow import _sparse_matrix, narrow_blocks
from skstroke.svm._solver.path import solve
from skstroke.svm._solver.problem import Problem, Settings
from tests.svm import naive

KERNELS = {
    "linear": ("linear", 1.0, 1, 0.0),
    "poly": ("poly", 0.2, 3, 1.0),
    "indefinite poly": ("poly", 0.2, 3, -0.3),
    "rbf": ("rbf", 0.3, 3, 0.0),
    "sigmoid": ("sigmoid", 0.05, 3, -0.5),
}
TOL = 1e-3


def true_kernel(A, B, name, gamma, degree, coef0):
    if name == "sigmoid":
        return np.tanh(gamma * A @ B.T + coef0)
    return naive.kernel(A, B, name, gamma, degree, coef0)


def fit(X, y, parameters, C=2.0, weights=None, memory=200 << 20, n_jobs=2, decomposition="ovo"):
    """Return the problem, each task's coefficients in the order of `X`, and the solution."""
    weights = np.ones(len(y)) if weights is None else weights
    problem = Problem(np.arange(len(y)), y, weights, decomposition)
    kernel = Kernel(*parameters, choose_origin(parameters[0], X))
    solution = solve(problem, X, kernel, C, Settings(TOL, 10**8, memory, n_jobs, lambda _: None))
    coefs = np.zeros((problem.coding.n_tasks, len(y)))
    coefs[:, problem.rows] = solution.coefs.as_matrix(len(problem.rows)).toarray()
    assert solution.converged.all()
    return problem, coefs, solution


def assert_optimal(problem, coefs, gram, y, costs):
    costs = np.asarray(costs, float)
    for task, coef in enumerate(coefs):
        signs = problem.coding.task_signs(task, y.max() + 1)[y]
        lower, upper = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
        assert ((lower <= coef) & (coef <= upper)).all()
        assert abs(coef.sum()) < 1e-9 * np.max(costs)
        residuals = signs - coef @ gram
        assert residuals[coef < upper].max() - residuals[coef > lower].min() < 1.5 * TOL


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_blocks(name, form):
    X = random_array((90, 40), density=0.1, random_state=0).toarray()
    X[3] = 0
    kernel, expected = Kernel(*KERNELS[name], np.zeros(40)), true_kernel(X, X, *KERNELS[name])
    rows = np.arange(89, 0, -2)
    blocks, expected = make_blocks(kernel, form(X), rows, 1), expected[np.ix_(rows[:5], rows[3:40])]
    for dtype, error in (np.float32, 2e-6), (np.float64, 1e-14):
        block = blocks.against(np.arange(3, 40), dtype)(np.arange(5))[:5, :37]
        assert_allclose(block, expected, rtol=error, atol=error)


def test_repeated_sparse_entries_add_up():
    X = csr_array(([1.0, 2, 3, 1], [1, 1, 0, 2], [0, 3, 4]), (2, 3))
    blocks = make_blocks(Kernel(*KERNELS["rbf"], np.zeros(3)), X, np.arange(2), 1)
    expected = true_kernel(X.toarray(), X.toarray(), *KERNELS["rbf"])
    assert_allclose(whole_matrix(blocks, 1), expected, rtol=1e-5)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
@pytest.mark.parametrize(
    ("n_samples", "n_classes", "memory"),
    [(200, 3, 10**8), (2400, 2, 10**8), (1300, 2, 10**5)],
)
def test_the_stopping_rule_holds_on_every_sample(name, form, n_samples, n_classes, memory):
    X, y = naive.classes(n_samples, n_classes)
    X[np.abs(X) < 0.5] = 0
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], n_samples)
    parameters, gram = KERNELS[name], true_kernel(X, X, *KERNELS[name])
    if form == "precomputed":
        X, parameters = gram, ("precomputed", 1.0, 1, 0.0)
    elif form == "sparse":
        X = csr_array((X.ravel(), np.tile(np.arange(6) * 1000, len(X)), np.arange(len(X) + 1) * 6))
    problem, coefs, _ = fit(X, y, parameters, 2.0, weights, memory)
    assert_optimal(problem, coefs, gram, y, 2 * weights)


@pytest.mark.parametrize("n_samples", [300, 2500])
def test_sigmoid_margins_are_libsvms(n_samples):
    X, y = naive.classes(n_samples, 2)
    _, [coef], solution = fit(X, y, KERNELS["sigmoid"], 0.5)
    margins = coef @ true_kernel(X, X, *KERNELS["sigmoid"]) + solution.biases
    expected = SVC(C=0.5, kernel="sigmoid", gamma=0.05, coef0=-0.5).fit(X, y).decision_function(X)
    assert_allclose(margins, expected, atol=0.02)


def test_only_the_symmetric_part_of_a_matrix_counts():
    X, y = naive.classes(1500, 2)
    gram, noise = naive.kernel(X, X, "rbf", 0.3), np.random.default_rng(0).random((1500, 1500))
    problem, coefs, _ = fit(gram + noise - noise.T, y, ("precomputed", 1.0, 1, 0.0))
    assert_optimal(problem, coefs, gram, y, 2.0)


@pytest.mark.parametrize(("n_classes", "form"), [(2, np.asarray), (2, csr_array), (3, csr_array)])
def test_threads_do_not_change_results(n_classes, form):
    X, y = naive.classes(2500, n_classes, 30)
    one, two = (fit(form(X), y, KERNELS["rbf"], n_jobs=n)[1] for n in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize("decomposition", ["ova", "ovo"])
@pytest.mark.parametrize("C", [1, 3000])
def test_sparse_tasks_share_one_matrix(decomposition, C):
    X, y = naive.classes(900, 4)
    problem, coefs, _ = fit(csr_array(X), y, KERNELS["rbf"], C, decomposition=decomposition)
    assert_optimal(problem, coefs, true_kernel(X, X, *KERNELS["rbf"]), y, C)


@pytest.mark.parametrize(("load", "C"), [(load_breast_cancer, 10), (load_wine, 1000)])
def test_unscaled_features_take_few_steps(load, C):
    X, y = load(return_X_y=True)
    problem, coefs, solution = fit(X, y, KERNELS["linear"], C)
    X = X - X.mean(axis=0)
    assert_optimal(problem, coefs, X @ X.T, y, C)
    assert solution.n_steps.max() < 200_000  # SMO alone takes millions.


@pytest.mark.parametrize("gamma", [0.3, 3, 30])
def test_a_matrix_that_does_not_fit_stays_within_the_memory(gamma):
    (X, y), parameters, memory = naive.classes(4000, 2), ("rbf", gamma, 3, 0.0), 8 << 20
    fit(X, y, parameters, 10, memory=memory)  # Compiling takes memory too.
    tracemalloc.start()
    problem, coefs, _ = fit(X, y, parameters, 10, memory=memory)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < memory + (2 << 20)  # The samples, their state and a tile for each thread.
    assert_optimal(problem, coefs, true_kernel(X, X, *parameters), y, 10)


def test_the_active_matrix_follows_its_samples():
    rng, (X, _) = np.random.default_rng(0), naive.classes(900)
    blocks = make_blocks(Kernel(*KERNELS["rbf"], np.zeros(6)), X, np.arange(900), 1)
    rows = rng.permutation(900)[:800]
    active = ActiveMatrix(blocks, rows, 4 * 600**2, np.float32)
    for count in 1, 40, 300, 100, 301, 600, 599:
        wanted = np.sort(rng.permutation(800)[:count])
        active.admit(wanted, 2)
        assert_array_equal(active.samples[active.slots[wanted]], wanted)
        assert np.count_nonzero(active.slots >= 0) == len(active.samples)
        own = X[rows[active.samples]]
        assert_allclose(active.values, true_kernel(own, own, *KERNELS["rbf"]), atol=1e-5)


@pytest.mark.parametrize(("n_classes", "form"), [(2, np.asarray), (3, np.asarray), (2, csr_array)])
def test_a_narrow_kernel_is_kept_as_a_sparse_matrix(n_classes, form, monkeypatch):
    X, y = naive.classes(1500, n_classes)
    X[:50], found = X[50:100], []

    def note(*arguments):
        found.append(narrow_blocks(*arguments))
        return found[-1]

    monkeypatch.setattr(path, "narrow_blocks", note)
    parameters, options = ("rbf", 25.0, 3, 0.0), {"memory": 4 << 20, "decomposition": "ova"}
    problem, coefs, _ = fit(form(X), y, parameters, **options)
    assert found[0] is not None
    assert_optimal(problem, coefs, true_kernel(X, X, *parameters), y, 2)
    assert_array_equal(fit(form(X), y, parameters, n_jobs=1, **options)[1], coefs)


def test_a_sparse_matrix_is_given_up_when_it_outgrows_the_memory():
    X, _ = naive.classes(1000)
    blocks = make_blocks(Kernel(*KERNELS["rbf"], np.zeros(6)), X, np.arange(1000), 1)
    gram = true_kernel(X, X, *KERNELS["rbf"])
    count, matrix = np.count_nonzero(gram > 0.3), _sparse_matrix(blocks, 0.3, 1e6, 2).toarray()
    is_clear = np.abs(gram - 0.3) > 1e-5
    assert_allclose(matrix[is_clear], np.where(gram > 0.3, gram, 0)[is_clear], atol=1e-5)
    assert _sparse_matrix(blocks, 0.3, 0.9 * count, 2) is None
