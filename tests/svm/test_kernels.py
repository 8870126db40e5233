"""Each numeric kernel against its slow twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse import csr_array

from skstroke._utils.decomposition import choose, decode, encode, match_tasks
from skstroke._utils.exponential import exp2_in_place
from skstroke.svm._solver.expansion import Expansion, SparseCoefs, weight_vectors
from skstroke.svm._solver.kernel import DOUBLE, SINGLE, Kernel, choose_origin
from skstroke.svm._solver.kernel_cache import look_up_block, with_gram
from skstroke.svm._solver.panels import gather, kernel_values
from skstroke.svm._solver.ranking import top_positions
from skstroke.svm._solver.smo import gap_and_bias, minimize_on_block
from skstroke.svm._solver.working_set import subtract_sum
from tests.svm import naive

KERNELS = [("rbf", 0.3, 3, 0.0)] + [("poly", 0.1, degree, 0.5) for degree in (0, 1, 2, 3, 7, 9)]


def prepare(parameters, X):
    return Kernel(*parameters, choose_origin(parameters[0], X)).prepare(X)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 3e-7), (np.float64, 1e-15)])
def test_exponential(dtype, rtol):
    exponents = np.linspace(-70, 1, 5001).astype(dtype)
    expected = np.exp2(exponents.clip(-60, 0).astype(np.float64))
    exp2_in_place(exponents)
    assert_allclose(exponents, expected, rtol=rtol)


@pytest.mark.parametrize(("like", "error"), [(SINGLE, 1e-5), (DOUBLE, 1e-13)])
@pytest.mark.parametrize("n_features", [1, 49, 3000])
def test_a_value_of_two_panels_does_not_depend_on_its_place(like, error, n_features):
    X = np.random.default_rng(0).normal(size=(90, n_features)) / np.sqrt(n_features)
    data, expected = prepare(KERNELS[0], X), naive.kernel(X[:37], X, *KERNELS[0])

    def values(rows):
        panels = (gather(data.points, part, like) for part in (np.arange(37), rows))
        return kernel_values(*panels, len(rows), data.degree, np.empty(48 * 96, like.dtype))[:37]

    together = values(np.arange(90))[:, :90]
    assert_allclose(together, expected, atol=error)
    assert_array_equal(values(np.array([50])), together[:, [50]])
    assert_array_equal(values(np.arange(3, 35)), together[:, 3:35])


@pytest.mark.parametrize("parameters", KERNELS)
@pytest.mark.parametrize("n_features", [3, 90])
@pytest.mark.parametrize(("limit", "error"), [(np.inf, 2e-5), (0.0, 1e-12), (3.0, 2e-5)])
def test_shared_sums(parameters, n_features, limit, error):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, n_features)) * 2 / np.sqrt(n_features)
    dense = rng.normal(size=(5, len(X))) * (
        rng.random((5, len(X))) < [[0.9], [0], [0.02], [0.3], [1]]
    )
    matrix, data, tasks = csr_array(dense), prepare(parameters, X), np.array([3, 1, 0, 2])
    coefs = SparseCoefs(matrix.indptr.astype(int), matrix.indices.astype(int), matrix.data)
    for rows in rng.permutation(len(X))[:300], np.array([7]):
        sums = np.full((len(tasks), len(rows)), np.nan)

        def keep(places, part, sums=sums):
            sums[:, places] = part

        Expansion(data, coefs, tasks, limit).visit(keep, data, rows, 2)
        expected = dense[tasks] @ naive.kernel(X, X[rows], *parameters)
        assert_allclose(sums, expected, atol=error * np.abs(expected).max())


@pytest.mark.parametrize("parameters", KERNELS[:4])
def test_whole_matrix_and_its_blocks(parameters):
    X = np.random.default_rng(0).normal(size=(300, 4))
    gram, rows = with_gram(prepare(parameters, X), 2).gram, np.arange(299, 0, -9)
    expected = np.pad(naive.kernel(X, X, *parameters), (0, 4))
    assert_allclose(gram, expected, rtol=1e-5, atol=1e-6)
    assert_array_equal(gram, gram.T)
    for chosen in rows, rows[:32], np.arange(390) % 300:
        buffer = np.full(400**2, np.nan, np.float32)
        expected = np.pad(gram[np.ix_(chosen, chosen)], (0, -len(chosen) % 16))
        assert_array_equal(look_up_block(gram, chosen, buffer), expected)


@pytest.mark.parametrize("has_gram", [False, True])
@pytest.mark.parametrize("like", [SINGLE, DOUBLE])
@pytest.mark.parametrize("n_rows", [1, 20, 300])
@pytest.mark.parametrize("parameters", [KERNELS[0], KERNELS[2]])
def test_one_tasks_sum(has_gram, like, n_rows, parameters):
    rng = np.random.default_rng(0)
    X, centers, coefs = rng.normal(size=(300, 4)), np.arange(1, 300, 2), rng.normal(size=150)
    data, rows, totals = prepare(parameters, X), rng.permutation(300)[:n_rows], np.ones(n_rows)
    data = with_gram(data, 1) if has_gram else data
    subtract_sum(data, centers, coefs, rows, totals, like, np.zeros(1, bool))
    expected = 1 - coefs @ naive.kernel(X[centers], X[rows], *parameters)
    assert_allclose(totals, expected, atol=1e-5 if like is SINGLE else 1e-12)


def test_weight_vectors_give_the_sums_of_a_linear_kernel():
    rng = np.random.default_rng(0)
    X, dense = rng.normal(size=(40, 3)), rng.normal(size=(4, 40)).clip(0)
    matrix, data = csr_array(dense), prepare(KERNELS[2], X)
    centers, coefs = weight_vectors(data, SparseCoefs(matrix.indptr, matrix.indices, matrix.data))
    parts = []
    expansion = Expansion(centers, coefs, np.arange(4), 0.0)
    expansion.visit(lambda _, sums: parts.append(sums), data, np.arange(40), 1)
    assert_allclose(np.hstack(parts), dense @ naive.kernel(X, X, *KERNELS[2]))


@given(
    st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([-np.inf, 1.0]), max_size=200),
    st.integers(1, 220),
)
def test_top_positions(values, count):
    priorities = np.array(values, np.float32)
    positions = top_positions(priorities, count)
    most = min(count, (priorities > -np.inf).sum())
    assert most - count // 32 <= len(positions) <= most
    assert (np.diff(positions) > 0).all()
    assert_array_equal(np.sort(-priorities[positions]), np.sort(-priorities)[: len(positions)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_smo_reaches_the_optimum_of_a_general_solver(dtype):
    X, y = naive.classes(30, 2)
    gram, signs, coef = naive.kernel(X, X, "rbf", 0.3), 2.0 * y - 1, np.zeros(30)
    lower, upper = np.minimum(2 * signs, 0), np.maximum(2 * signs, 0)
    # The block holds other samples too, which take no part.
    slots, block = np.random.default_rng(0).permutation(48)[:30], np.eye(48, dtype=dtype)
    block[np.ix_(slots, slots)] = gram
    minimize_on_block(block, slots, coef, lower, upper, signs, 1e-5, 10**5)
    expected = minimize(
        lambda coef: coef @ gram @ coef / 2 - signs @ coef,
        np.zeros(30),
        bounds=np.c_[lower, upper],
        constraints={"type": "eq", "fun": np.sum},
        tol=1e-13,
    )
    assert_allclose(coef, expected.x, atol=1e-3)
    residuals = signs - gram @ coef
    gap, bias = gap_and_bias(coef, lower, upper, residuals)
    assert gap < 2e-5
    assert_allclose(residuals[(lower < coef) & (coef < upper)], bias, atol=2e-5)


@pytest.mark.parametrize("n_classes", [3, 7])
def test_pairs_are_tallied(n_classes):
    margins = np.random.default_rng(0).normal(size=(n_classes * (n_classes - 1) // 2, 37)) * 9
    margins[0, 0] = 0
    votes, confidences = naive.tally(margins, n_classes)
    assert_allclose(decode("ovo_confidence", n_classes, margins), confidences, atol=1e-12)
    assert_allclose(decode("ovo", n_classes, margins), votes + confidences / n_classes)
    assert ((votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    for decomposition, scores in (
        ("ovo", 100 * votes + confidences),
        ("ovo_confidence", confidences),
    ):
        assert_array_equal(choose(decomposition, n_classes, margins), scores.argmax(axis=1))


def test_one_vs_all_chooses_as_argmax_does():
    margins = np.random.default_rng(0).choice([-np.inf, -1, 0, 2, np.inf, np.nan], (4, 300))
    assert_array_equal(choose("ova", 4, margins), margins.argmax(axis=0))


@pytest.mark.parametrize("decomposition", ["ova", "ovo"])
@pytest.mark.parametrize("old", [[0, 3], [1, 2, 5], [0, 1, 2, 3, 4, 5]])
def test_tasks_keep_their_signs_among_more_classes(decomposition, old):
    before, after = encode(decomposition, len(old)), encode(decomposition, 6)
    for task, moved in enumerate(match_tasks(decomposition, np.array(old), 6)):
        assert_array_equal(after.task_signs(moved, 6)[old], before.task_signs(task, len(old)))
