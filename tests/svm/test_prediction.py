"""Each route of prediction against the plain formula, and a model's stored arrays."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, csr_matrix

from skstroke._utils.decomposition import choose, count_tasks, vote
from skstroke.svm import KernelSVC, KernelSVCCV
from skstroke.svm._solver import prediction
from skstroke.svm._solver.duels import UNDECIDED, Duels
from skstroke.svm._solver.expansion import SparseCoefs
from skstroke.svm._solver.kernel import Kernel, choose_origin
from skstroke.svm._solver.model import Model
from tests.svm import naive

KERNELS = {"linear": (1.0, 1, 0.0), "rbf": (0.1, 3, 0.0), "poly": (0.1, 3, 0.5)}
KERNELS["sigmoid"] = 0.2, 3, -0.3


def rows(n_rows, n_features=300, density=0.03, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < density)


def make_model(name, vectors, n_classes=3, density=0.5, origin=None):
    """Return a one-vs-one model with random coefficients, and those as an array."""
    dense = rows(count_tasks("ovo", n_classes), vectors.shape[0], density, seed=1)
    matrix = csr_array(dense)
    coefs = SparseCoefs(matrix.indptr.astype(int), matrix.indices.astype(int), matrix.data)
    origin = choose_origin(name, vectors) if origin is None else origin
    kernel = Kernel(name, *KERNELS.get(name, KERNELS["rbf"]), origin)
    return Model("ovo", n_classes, kernel, vectors, coefs, np.linspace(-1, 1, len(dense))), dense


def margins(model, X, n_jobs=2):
    return model.apply(np.transpose, X, n_jobs).T


def reloaded(model, **changes):
    stored = model.to_arrays() | changes
    return Model.from_arrays(stored, model.n_classes, len(model.kernel.origin))


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("store", [np.asarray, csr_array, csr_matrix])
@pytest.mark.parametrize(
    ("n_vectors", "n_features", "n_classes", "density"),
    [(40, 300, 2, 1.0), (600, 300, 12, 0.02), (600, 20, 3, 0.5)],
)
def test_margins(monkeypatch, name, store, n_vectors, n_features, n_classes, density):
    monkeypatch.setattr(prediction, "_SPARSE_TILE", 256)
    vectors, X = rows(n_vectors, n_features), rows(1100, n_features, seed=2)
    vectors[::2, 3] = X[::3, 3] = 0.5  # A common feature.
    vectors[:, [0, 7, -1]] = 0  # Features that only the samples have.
    model, coefs = make_model(name, store(vectors), n_classes, density)
    if name == "linear":
        values = (vectors - model.kernel.origin) @ (X - model.kernel.origin).T
    else:
        values = naive.kernel(vectors, X, name, *KERNELS[name])
    expected, model = coefs @ values + model.biases[:, np.newaxis], reloaded(model)
    for samples in X, csr_array(X), csr_matrix(X), X[:1], csr_array(X[:1]):
        found = margins(model, samples)
        assert_allclose(found, expected[:, : samples.shape[0]], atol=1e-4)
        assert_array_equal(found, margins(model, samples, 1))


def test_a_small_model_agrees_with_itself_on_a_large_batch():
    model, X = make_model("rbf", rows(100))[0], rows(3000, seed=2)
    assert not prediction.is_small(100, X)
    assert_allclose(margins(model, X)[:, :50], margins(model, X[:50]), atol=1e-5)


def test_repeated_entries_of_a_sparse_row_add_up_and_are_left_as_they_were():
    model, _ = make_model("rbf", csr_array(rows(50)))
    X = csr_array(([1.0, 2.0, 0.5], [9, 3, 9], [0, 3, 3]), (2, 300))
    assert_allclose(margins(model, X), margins(model, X.toarray()))
    assert_array_equal(X.indices, [9, 3, 9])


@pytest.mark.parametrize("store", [np.asarray, csr_array])
@pytest.mark.parametrize("name", KERNELS)
def test_a_model_without_support_vectors_gives_its_biases(store, name):
    model, _ = make_model(name, store(np.empty((0, 300))), origin=np.zeros(300))
    assert_array_equal(margins(reloaded(model), store(rows(2))).T, [model.biases] * 2)


@pytest.mark.parametrize("store", [np.asarray, np.float32, csr_array])
def test_precomputed_values_are_taken_from_the_support_vectors_columns(store):
    columns, X = np.array([7, 2, 299, 0]), rows(2000, density=0.5)
    model, coefs = make_model("precomputed", columns, origin=np.zeros(300))
    expected = coefs @ X[:, columns].T + model.biases[:, np.newaxis]
    assert_allclose(margins(reloaded(model), store(X)), expected, atol=1e-5)
    for spoilt in columns + 1, columns - 1, columns / 1, columns[:, np.newaxis], columns[:1]:
        with pytest.raises(ValueError, match="disagree"):
            reloaded(model, vectors=spoilt)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("vectors", lambda values: values[:-1]),
        ("vectors", lambda values: values * np.inf),
        ("vector_features", lambda features: features + 200),
        ("vector_features", lambda features: -features),
        ("vector_features", lambda features: features / 2),
        ("vector_offsets", lambda offsets: offsets[:0]),
        ("vector_offsets", lambda offsets: offsets[1:]),
        ("vector_offsets", lambda offsets: offsets[[0, -1]]),
        ("vector_offsets", lambda offsets: offsets[[0, 2, 1, *range(3, len(offsets))]]),
    ],
)
def test_sparse_arrays_that_disagree_are_refused(name, spoil):
    model, _ = make_model("rbf", csr_array(rows(20)))
    with pytest.raises(ValueError, match="disagree"):
        reloaded(model, **{name: spoil(model.to_arrays()[name])})


@pytest.mark.parametrize(("name", "n_vectors"), [("linear", 20), ("rbf", 20), ("rbf", 500)])
def test_memory_does_not_grow_with_the_samples(monkeypatch, name, n_vectors):
    monkeypatch.setattr(prediction, "_PREPARED_VALUES", 1 << 16)
    model, X = make_model(name, rows(n_vectors, 100))[0], np.zeros((30_000, 100))
    model.choose(X, 1)
    tracemalloc.start()
    model.choose(X, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_votes_are_counted_as_in_libsvm():
    # Three classes that beat each other in turn, then margins of zero, then a clear winner.
    pairs = np.array([[1.0, 0.0, 1.0], [-9.0, 0.0, -1.0], [1.0, 0.0, -1.0]])
    assert_array_equal(vote(3, pairs), [0, 2, 1])
    assert_array_equal(vote(2, np.array([[-1e-300, 0.0, 1.0]])), [0, 1, 1])


@pytest.mark.parametrize("options", [{}, {"kernel": "poly", "coef0": 1}])
def test_duels_give_the_winner_of_all_votes(monkeypatch, options):
    monkeypatch.setattr(Duels, "pay", lambda *_: True)
    monkeypatch.setattr(prediction, "_PREPARED_VALUES", 4000)
    X, y = naive.classes(2300, 8)
    model, X = KernelSVC(multi_class="ovo", **options).fit(X[:1000], y[:1000])._model, X[1000:]
    pairs, unbeaten = margins(model, X), model.unbeaten(X, 2)
    is_decided, votes = unbeaten != UNDECIDED, naive.tally(pairs, 8)[0]
    assert 0.5 < is_decided.mean() < 1
    assert (votes[is_decided, unbeaten[is_decided]] == 7).all()
    assert_array_equal(model.choose(X, 2), choose("ovo", 8, pairs))
    assert_array_equal(model.classify(partial(vote, 8), csr_array(X), 1), vote(8, pairs))
    assert_array_equal([model.unbeaten(row, 1)[0] for row in X[:99, np.newaxis]], unbeaten[:99])


def test_duels_leave_a_search_as_it_is(monkeypatch):
    X, y = naive.classes(1800, 6)
    search = KernelSVCCV(KernelSVC(multi_class="ovo", cache_size=1), {"C": [0.2, 1, 9]}, cv=2)
    scores = []
    for pays in False, True:
        monkeypatch.setattr(Duels, "pay", lambda *_, pays=pays: pays)
        scores.append(search.fit(X, y).cv_results_["mean_test_score"])
    assert_array_equal(*scores)
