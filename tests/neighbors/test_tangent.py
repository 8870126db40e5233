import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skstroke.neighbors import TangentNeighborsClassifier, _search, tangent_distances
from skstroke.neighbors.planes import image_planes
from tests.neighbors import naive

SIDES = ["query", "reference", "both"]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("smoothing", [0, 0.08])
def test_distances_match_least_squares(side, smoothing, monkeypatch):
    monkeypatch.setattr(_search, "_TILE_SIZE", 100)
    X, Y = np.split(1000 + 50 * np.random.default_rng(0).random((9, 7, 10)), [4])
    expected = naive.tangent_distances(X, Y, side, smoothing)
    assert_allclose(tangent_distances(X, Y, side=side, smoothing=smoothing), expected, rtol=1e-5)
    squared = tangent_distances(X, Y, side=side, smoothing=smoothing, squared=True)
    assert_allclose(squared, expected**2, rtol=1e-5)


def test_each_tangent_matches_its_twin():
    # Distances see only the span of the tangents, but TangentDisplay names each one.
    images = np.random.default_rng(0).random((1, 7, 10))
    (plane,) = image_planes(images, np.zeros(70), 1.0, 0.08, with_tangents=True)
    assert_allclose(plane, np.vstack(naive.plane(images[0], 0.08)), atol=1e-12)


@pytest.mark.parametrize("side", SIDES)
def test_blank_images_and_dependent_tangents(side):
    images = np.zeros((4, 8, 8))
    images[1], images[2, :, 3], images[3, :, 3:5] = 1, 1, 2
    expected = naive.tangent_distances(images, images, side, 0.04)
    assert_allclose(tangent_distances(images, side=side), expected, atol=1e-4)


def test_distances_refuse_what_cannot_be_compared():
    with pytest.raises(ValueError, match=r"\(4, 8\), but Y of \(8, 4\)"):
        tangent_distances(np.zeros((1, 4, 8)), np.zeros((1, 8, 4)))
    with pytest.raises(ValueError, match="side"):
        tangent_distances(np.zeros((1, 16)), side="left")


@pytest.mark.parametrize("side", SIDES)
def test_search_finds_the_nearest_by_the_distance(digits, side, monkeypatch):
    monkeypatch.setattr(_search, "_TILE_SIZE", 2**15)
    X, y, queries, _ = digits
    distances, indices = TangentNeighborsClassifier(3, side=side).fit(X, y).kneighbors(queries)
    all_pairs = tangent_distances(queries, X, side=side)
    assert_allclose(distances, np.take_along_axis(all_pairs, indices, axis=1), rtol=1e-5)
    agreement = (indices == all_pairs.argsort(axis=1)[:, :3]).mean()
    assert agreement >= (0.97 if side == "both" else 1)
    if side == "both":  # Only the shortlist is measured.
        left_out = tangent_distances(queries, X, side="query").argsort(axis=1)[
            :, int(60 * 3**0.5) :
        ]
        np.put_along_axis(all_pairs, left_out, np.inf, axis=1)
    assert_array_equal(indices, all_pairs.argsort(axis=1)[:, :3])


def test_the_shortlist_costs_no_accuracy(digits):
    X, y, queries, truth = digits
    exhaustive = y[tangent_distances(queries, X).argmin(axis=1)]
    assert TangentNeighborsClassifier().fit(X, y).score(queries, truth) >= np.mean(
        exhaustive == truth
    )


def test_a_tied_vote_goes_to_the_nearest(digits):
    X, y, queries, _ = digits
    one, two = (TangentNeighborsClassifier(k).fit(X, y) for k in (1, 2))
    assert np.isclose(two.predict_proba(queries), 0.5).any()
    assert_array_equal(two.predict(queries), one.predict(queries))


def test_estimated_tangents_span_the_classmates():
    rng = np.random.default_rng(0)
    origin, *directions = rng.random((3, 36))
    X = origin + rng.normal(size=(21, 2)) @ directions
    model = TangentNeighborsClassifier(side="reference", tangents="pca", n_tangents=2)
    model.fit([*X[1:], rng.random(36)], [0] * 20 + [1])
    assert model.kneighbors(X[:1])[0] < 1e-4
    with pytest.raises(ValueError, match="a query has no class"):
        model.set_params(side="query").fit(X, [0] * 21)


def test_too_many_neighbours_are_refused(digits):
    X, y, *_ = digits
    with pytest.raises(ValueError, match="n_neighbors=6 exceeds"):
        TangentNeighborsClassifier(6).fit(X[:5], y[:5]).predict(X)
