"""Exact search against a float64 brute force."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import manifold_fast as mf
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.search import NeighborSearch

# Whole numbers give these the same ties in any order of summation.
EXACT_ON_INTEGERS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "hamming", "minkowski"]
PARAMETERS = {"minkowski": {"p": 3}}
SIZES = st.sampled_from([2, 3, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 257, 399, 401, 513, 700])
WIDTHS = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65])
DTYPES = st.sampled_from(["f4", "f8"])
SEEDS = st.integers(0, 2**16)
on_each_build = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def search_of(rows, name="euclidean"):
    return NeighborSearch(rows, Metric.of(name, PARAMETERS.get(name)))


def brute_force(queries, rows, name="euclidean"):
    if name == "jaccard":
        queries, rows = queries != 0, rows != 0
    return cdist(queries.astype("f8"), rows.astype("f8"), name, **PARAMETERS.get(name, {}))


def without_self(distances):
    return distances + np.diag(np.full(len(distances), np.inf))


def assert_same_neighbors(graph, distances):
    expected = np.argsort(distances, axis=1, kind="stable")[:, : graph.n_neighbors]
    assert_array_equal(graph.indices, expected)
    rtol = 8 * np.finfo(graph.distances.dtype).eps
    assert_allclose(graph.distances, np.take_along_axis(distances, expected, 1), rtol=rtol)


def assert_same_distances(graph, distances, atol=1e-14):
    """For metrics whose ties depend on rounding."""
    found = np.take_along_axis(distances, graph.indices, 1)
    assert_allclose(found, np.sort(distances, axis=1)[:, : graph.n_neighbors], 1e-12, atol)
    assert_allclose(graph.distances, found, 1e-12 + np.finfo(graph.distances.dtype).eps, atol)
    assert (np.diff(np.sort(graph.indices, axis=1), axis=1) > 0).all()


@on_each_build
@given(SIZES, WIDTHS, DTYPES, st.sampled_from([0, 1e3, 2**23]), SEEDS)
@pytest.mark.parametrize("name", EXACT_ON_INTEGERS)
def test_ties_go_to_the_smaller_index(instruction_set, name, n, width, dtype, offset, seed):
    rng = np.random.default_rng(seed)
    rows, queries = np.split((rng.integers(0, 4, (n + 9, width)) + offset).astype(dtype), [n])
    k, search = min(n - 1, int(rng.choice([1, 5, 40, 600]))), search_of(rows, name)
    assert_same_neighbors(search.graph(k), without_self(brute_force(rows, rows, name)))
    assert_same_neighbors(search.query(queries, k + 1), brute_force(queries, rows, name))


@on_each_build
@given(SIZES, WIDTHS, DTYPES, st.sampled_from([1e-20, 1, 1e20]), st.sampled_from([0, 1e4]), SEEDS)
@pytest.mark.parametrize("name", ["euclidean", "cosine", "correlation", "minkowski"])
def test_real_values_in_any_unit(instruction_set, name, n, width, dtype, unit, offset, seed):
    rng = np.random.default_rng(seed)
    rows = ((rng.normal(size=(n, width + 1)) + offset) * unit).astype(dtype)
    graph = search_of(rows, name).graph(min(n - 1, 10))
    atol = 1e-13 if name in ("cosine", "correlation") else 0
    assert_same_distances(graph, without_self(brute_force(rows, rows, name)), atol)


@on_each_build
@given(SIZES, DTYPES, SEEDS)
@pytest.mark.parametrize("name", [*EXACT_ON_INTEGERS, "jaccard", "cosine", "correlation"])
def test_sparse_rows(instruction_set, name, n, dtype, seed):
    rng = np.random.default_rng(seed)
    n = min(n, 130)
    rows = (rng.integers(-2, 4, (n, 60)) * (rng.uniform(size=(n, 60)) < 0.08)).astype(dtype)
    rows[:, 7] = rng.integers(0, 3, n)  # A column that is stored in full.
    rows[np.arange(n), rng.integers(0, 60, n)] = 1
    rows[-1] = rows[0]
    k, expected = min(n - 1, 12), brute_force(rows, rows, name)
    search = search_of(sp.csr_array(rows), name)
    check = assert_same_distances if name in ("cosine", "correlation") else assert_same_neighbors
    check(search.graph(k), without_self(expected))
    check(search.query(rows[:5], k), expected[:5])
    found = pairwise_distances(sp.csr_array(rows), search.rows, search.metric, "f8")
    assert_allclose(found, expected, 1e-12, 1e-14)


def _clusters(rng, n, width):
    return rng.normal(size=(n, width)) + 3 * rng.normal(size=(12, width))[rng.integers(0, 12, n)]


HARD_ROWS = {
    "clusters": lambda rng, X: X,
    "far apart": lambda rng, X: X + 1e9 * rng.integers(0, 3, (len(X), 1)),
    "sentinels": lambda rng, X: np.where(rng.uniform(size=X.shape) < 0.002, 1e9, X),
    "beyond single precision": lambda rng, X: np.where(rng.uniform(size=X.shape) < 0.002, 1e60, X),
    "heavy tails": lambda rng, X: X / rng.normal(size=X.shape),
    "nested scales": lambda rng, X: X * 10.0 ** rng.integers(-25, 5, (len(X), 1)),
    "copies": lambda rng, X: X[rng.integers(0, 40, len(X)) * rng.integers(0, 2, len(X))],
    "timestamp": lambda rng, X: np.c_[X, np.full(len(X), 1.7e18)],
    "line": lambda rng, X: X[:, :1] * X[0],
}


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize("case", HARD_ROWS)
def test_bounds_hold_on_hard_rows(instruction_set, case, width):
    rng = np.random.default_rng(0)
    rows = HARD_ROWS[case](rng, _clusters(rng, 3000, width))
    graph, some = search_of(rows).graph(10), np.arange(0, 3000, 11)
    distances = brute_force(rows[some], rows)
    distances[np.arange(len(some)), some] = np.inf
    assert_same_distances(
        mf.NeighborGraph(graph.indices[some], graph.distances[some]), distances, 0
    )


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
def test_wide_rows_are_exact_through_their_projection(instruction_set, name):
    rng = np.random.default_rng(0)
    rows = _clusters(rng, 8100, 12) @ rng.normal(size=(12, 130)) + rng.normal(size=(8100, 130))
    rows, queries = np.split(rows.astype("f4"), [8040])
    assert_same_distances(search_of(rows, name).query(queries, 9), brute_force(queries, rows, name))


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
def test_a_first_small_search_gives_the_bits_of_later_ones(instruction_set, name):
    rows = np.random.default_rng(0).normal(size=(17_000, 11))
    search = search_of(rows, name)
    first, second = (search.query(rows[-5:] + 0.1, 7) for _ in range(2))
    assert_array_equal(first.indices, second.indices)
    assert_array_equal(first.distances, second.distances)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("name", ["euclidean", "cosine", "minkowski"])
def test_units_whose_squares_leave_double_precision(name, unit):
    rows = np.random.default_rng(0).normal(size=(100, 10))
    expected, found = search_of(rows, name).graph(5), search_of(rows * unit, name).graph(5)
    assert_array_equal(found.indices, expected.indices)
    assert_allclose(found.distances, expected.distances * (1 if name == "cosine" else unit), 1e-11)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("width", [3, 12, 100])
@pytest.mark.parametrize("name", ["euclidean", "cityblock", "hamming", "canberra"])
def test_radius_includes_its_boundary_and_stores_zeros(instruction_set, name, width, layout):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 3, (450, width)) * (rng.uniform(size=(450, width)) < 6 / width) * 1.0
    rows[1] = rows[0]
    distances = brute_force(rows, rows, name)
    radius, search = np.sort(distances[0])[30], search_of(layout(rows), name)
    for found, expected in [
        (search.radius_graph(radius), without_self(distances)),
        (search.radius_query(rows[:40], radius), distances[:40]),
    ]:
        assert_array_equal(found.tocoo().coords, np.nonzero(expected <= radius))
        assert_allclose(found.data, expected[expected <= radius], 1e-14)


OTHER_METRICS = [
    ("minkowski", {"p": 0.5}),
    ("minkowski", {"p": 2.7}),
    ("minkowski", {"p": 3, "w": np.arange(9.0)}),
    ("minkowski", {"p": np.inf, "w": np.arange(9.0)}),
    ("seuclidean", {"V": np.arange(1.0, 10)}),
    ("mahalanobis", {"VI": np.eye(9) + 0.5}),
    ("braycurtis", {}),
    ("cosine", {}),
    ("correlation", {}),
    ("chebyshev", {}),
    (lambda a, b, power: np.abs(a - b).sum() ** power, {"power": 2}),
]


@pytest.mark.parametrize(("name", "parameters"), OTHER_METRICS)
def test_metrics_agree_with_scipy(instruction_set, name, parameters):
    rows = np.random.default_rng(0).uniform(size=(40, 9))
    metric, expected = Metric.of(name, parameters), cdist(rows, rows, name, **parameters)
    search = NeighborSearch(rows, metric)
    assert_same_distances(search.graph(6), without_self(expected))
    assert not search.query(rows[:7], 1).distances.any()
    distances = pairwise_distances(rows[:33], rows, metric)
    assert_allclose(distances, expected[:33], 1e-12, 1e-14)
    assert not distances.diagonal().any()


def test_haversine():
    rows = np.random.default_rng(0).uniform(-1.5, 1.5, (200, 2)) * [1, 2]
    search, expected = search_of(rows, "haversine"), without_self(haversine_distances(rows))
    assert_same_distances(search.graph(199), expected, 1e-12)
    assert search.radius_graph(0.4).nnz == (expected <= 0.4).sum()


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
def test_estimated_parameters_come_from_the_rows_alone(name):
    rows = np.random.default_rng(0).normal(size=(60, 4))
    search = search_of(rows, name)
    assert_array_equal(search.query(rows[:2], 4).distances, search.query(rows, 4).distances[:2])


def test_pairwise_distances_survive_an_offset(instruction_set):
    rows = np.random.default_rng(0).normal(size=(300, 21)) + 1e9
    assert_allclose(pairwise_distances(rows[:77], rows, Metric()), cdist(rows[:77], rows), 1e-14)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_precomputed_distances(instruction_set, dtype):
    rows = np.random.default_rng(0).integers(0, 5, (300, 3))
    distances = cdist(rows, rows, "cityblock").astype(dtype)
    assert_same_neighbors(search_of(distances, "precomputed").graph(9), without_self(distances))
    stored = search_of(distances, "precomputed").radius_query(distances, 4)
    assert_same_neighbors(search_of(stored, "precomputed").graph(9), without_self(distances))
    with pytest.raises(ValueError, match="some samples have only"):
        search_of(stored, "precomputed").graph(200)


def test_distances_that_are_not_numbers_are_refused():
    with pytest.raises(ValueError, match="not numbers"):
        mf.neighbor_graph(np.eye(4), 2, metric=lambda a, b: np.nan)
