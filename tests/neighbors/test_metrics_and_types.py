"""Exact search under every named metric and on every type of row, against SciPy."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import DistanceMetric
from sklearn.metrics.pairwise import nan_euclidean_distances

import manifold_fast as mf
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.search import NeighborSearch

BOOLEAN = ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def assert_finds(rows, queries, name, distances, atol=1e-14, **parameters):
    metric = Metric.of(name, parameters)
    graph = NeighborSearch(rows, metric).query(queries, 9)
    rtol = max(8 * np.finfo(graph.distances.dtype).eps, 1e-12)
    assert_allclose(graph.distances, np.sort(distances, axis=1)[:, :9], rtol, atol)
    assert_allclose(graph.distances, np.take_along_axis(distances, graph.indices, 1), rtol, atol)
    assert_allclose(pairwise_distances(queries, rows, metric, "f8"), distances, 1e-11, atol)
    return graph


@pytest.mark.parametrize("layout", [np.asarray, lambda X: sp.csr_array(X, dtype="f8")])
@pytest.mark.parametrize(("width", "share"), [(5, 0.5), (64, 0.2), (333, 0.6), (700, 0.01)])
@pytest.mark.parametrize("name", [*BOOLEAN, "hamming"])
def test_bits(instruction_set, name, width, share, layout):
    bits = np.random.default_rng(0).random((330, width)) < share
    bits[[3, -1]] = False
    expected = np.nan_to_num(cdist(bits[300:], bits[:300], name))
    graph = assert_finds(layout(bits[:300]), layout(bits[300:]), name, expected)
    assert_array_equal(graph.indices, np.argsort(expected.round(12), axis=1, kind="stable")[:, :9])


def test_hamming_counts_values_that_the_rows_lack(instruction_set):
    rng = np.random.default_rng(0)
    rows, queries = rng.integers(0, 3, (200, 50)) * 1.0, rng.integers(0, 5, (30, 50)) * 1.0
    rows[150, 7] = 0.5
    assert_finds(rows, queries, "hamming", cdist(queries, rows, "hamming"))


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", ["canberra", "braycurtis", "hellinger"])
def test_metrics_of_abundances(instruction_set, name, layout):
    rng = np.random.default_rng(0)
    X = rng.gamma(1, size=(230, 101)) * (rng.random((230, 101)) < 0.1)
    X[:, 0] += 1
    roots = np.sqrt(X / X.sum(axis=1, keepdims=True) / 2)
    expected = cdist(roots, roots) if name == "hellinger" else cdist(X, X, name)
    assert_finds(layout(X[:200]), layout(X[190:]), name, expected[190:, :200])


def test_hellinger_refuses_negative_values():
    with pytest.raises(ValueError, match="negative value -1"):
        mf.neighbor_graph(np.eye(4) - 1, 2, metric="hellinger")


def test_missing_values(instruction_set):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((230, 21)) < 0.2, np.nan, rng.normal(size=(230, 21)))
    assert_finds(X[:200], X[200:], "nan_euclidean", nan_euclidean_distances(X[200:], X[:200]))
    assert mf.neighbor_graph(X, 5, metric="nan_euclidean").n_neighbors == 5


def compact_rows(dtype, shape):
    values = np.random.default_rng(0).integers(-120, 120, shape)
    return {"f2": values * 2.0 ** -(values % 25), "?": values > 0}.get(dtype, values).astype(dtype)


@pytest.mark.parametrize("width", [3, 70])
@pytest.mark.parametrize("dtype", ["f2", "i1", "u1", "?"])
@pytest.mark.parametrize("name", ["euclidean", "cosine", "correlation", "cityblock", "canberra"])
def test_compact_rows(instruction_set, name, dtype, width):
    X = compact_rows(dtype, (760, width))
    X = X[X.min(axis=1) != X.max(axis=1)]
    rows, queries = X[:-60], X[-60:]
    expected = cdist(queries.astype("f8"), rows.astype("f8"), name)
    graph = assert_finds(rows, queries, name, expected, 1e-13)
    assert graph.distances.dtype == ("f4" if dtype == "f2" else "f8")


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("dtype", ["f2", "i1", "u1", "?"])
@pytest.mark.parametrize("name", ["euclidean", "correlation", "manhattan", "jaccard"])
def test_compact_rows_are_not_widened(name, dtype, exact):
    X = compact_rows(dtype, (6000 if name != "manhattan" or not exact else 1500, 400))
    mf.neighbor_graph(X[:50], 2, metric=name, exact=exact)
    tracemalloc.start()
    mf.neighbor_graph(X, 2, metric=name, exact=exact, recall=0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.size


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_half_precision_is_checked(value):
    X = compact_rows("f2", (30, 4))
    X[7, 2] = value
    with pytest.raises(ValueError, match="row 7, column 2"):
        mf.neighbor_graph(X, 3)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("name", ["euclidean", "cosine", "chebyshev", "jaccard", "braycurtis"])
def test_empty_columns_cost_nothing(name, exact):
    rng = np.random.default_rng(0)
    X = sp.csr_array(rng.random((150, 2000)) * (rng.random((150, 2000)) < 0.01))
    names = np.sort(rng.choice(2**40, 2000, replace=False))
    wide = sp.csr_array((X.data, names[X.indices], X.indptr.astype("i8")), (150, 2**40))
    values = X.toarray() != 0 if name == "jaccard" else X.toarray()
    expected = cdist(values, values, name)
    assert_finds(wide[:100], wide[100:], name, expected[100:, :100])  # They use other columns too.
    graph = mf.neighbor_graph(wide, 5, metric=name, exact=exact)
    assert_allclose(graph.distances, np.take_along_axis(expected, graph.indices, 1), 1e-12)


@pytest.mark.parametrize("name", ["mahalanobis", "seuclidean"])
def test_estimated_metrics_ignore_units_and_constant_columns(name):
    X = np.random.default_rng(0).normal(size=(200, 4)) @ (np.eye(4) + 0.3)
    expected = np.sort(_estimated(X, name), axis=1)
    awkward = np.c_[X * [1e9, 1, 1e-7, 1] + [1.7e12, 0, 0, 0], np.full(200, 0.1)]
    assert_allclose(mf.neighbor_graph(awkward, 5, metric=name).distances, expected[:, 1:6], 1e-9)


def _estimated(X, name):
    if name == "seuclidean":
        return cdist(X, X, name, V=X.var(axis=0, ddof=1))
    return cdist(X, X, name, VI=np.linalg.inv(np.cov(X.T)))


def test_variances_of_sparse_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 60)) * (rng.random((100, 60)) < 0.1)
    X[:, 0], X[:, 1] = 1e9 + rng.normal(size=100), 0.1
    expected = np.where(np.arange(60) == 1, 1, X.var(axis=0, ddof=1))
    assert_allclose(Metric("seuclidean").fitted_to(sp.csr_array(X)).parameters["V"], expected, 1e-9)


@pytest.mark.parametrize("unit", [1e-25, 1e20])
def test_squares_that_leave_single_precision(unit):
    X = (np.random.default_rng(0).normal(size=(50, 3)) * unit).astype("f4")
    expected = np.sort(cdist(X, X, "sqeuclidean"), axis=1)[:, 1:4]
    assert_allclose(mf.neighbor_graph(X, 3, metric="sqeuclidean").distances, expected, 1e-12)


@pytest.mark.parametrize("name", ["euclidean", "sqeuclidean", "cosine", "hellinger"])
def test_a_returned_distance_as_a_radius_includes_its_row(name):
    X = np.random.default_rng(0).random((100, 10), "f4")
    model = mf.NearestNeighbors(metric=name).fit(X)
    for row, distances in zip(X[:30], model.kneighbors(X[:30])[0], strict=True):
        assert len(model.radius_neighbors([row], float(distances[-1]))[1][0]) == 5


def test_names_and_arguments_of_metrics():
    X, weights = np.random.default_rng(0).normal(size=(40, 3)), np.array([1e-3, 1, 1e3])
    expected = np.sort(cdist(X, X, "seuclidean", V=weights), axis=1)[:, 1:3]
    for name, arguments in [
        ("seuclidean", {"sigma": weights}),
        ("mahalanobis", {"vinv": np.diag(1 / weights)}),
        ("mahalanobis", {"V": np.diag(weights)}),
    ]:
        graph = mf.neighbor_graph(X, 2, metric=name, metric_params=arguments)
        assert_allclose(graph.distances, expected, 1e-12)
    for name in "seuclidean", "mahalanobis", "cosine", "minkowski":
        with pytest.raises(ValueError, match="no argument 'weights'"):
            mf.neighbor_graph(X, 2, metric=name, metric_params={"weights": weights})
    with pytest.raises(ValueError, match=r"Unknown metric 'cosin'.* cosine, "):
        mf.neighbor_graph(X, 2, metric="cosin")
    assert Metric.of(DistanceMetric.get_metric("braycurtis")) == Metric("braycurtis")
