"""The kernels of the distance methods against SciPy and NumPy, on every build."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist, pdist, squareform

import manifold_fast as mf
from manifold_fast import _native
from manifold_fast._graph import shortest_paths as geodesics
from manifold_fast._spectral.classical_scaling import Triangulation, residual_variances
from manifold_fast._threads import use_threads

both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])
rng = np.random.default_rng(0)


def knn(X, k):
    return geodesics.path_graph(mf.neighbor_graph(X, k))


def with_lengths(graph, draw):
    graph.data = draw(graph.nnz)
    return geodesics.undirected(graph)


GRAPHS = {
    "two points": knn(np.eye(2), 1),
    "surface": knn(rng.random((701, 2)), 6),
    "ring": knn(np.exp(np.linspace(0, 6.27j, 600))[:, None].view(float), 2),
    "small world": knn(rng.normal(size=(515, 30)), 5),
    "over 64 edges": knn(rng.random((330, 3)), 150),
    "many pieces": knn(rng.random((400, 2)), 1),
    "wild lengths": with_lengths(knn(rng.random((400, 2)), 4), lambda n: rng.lognormal(0, 8, n)),
    "zero lengths": with_lengths(knn(rng.random((400, 2)), 4), lambda n: rng.random(n).round()),
    "no edges": sp.csr_array((5, 5)),
}


@both_precisions
@pytest.mark.parametrize("name", GRAPHS)
def test_shortest_paths(instruction_set, name, dtype):
    graph = GRAPHS[name].astype(dtype)
    expected, rounding = dijkstra(graph), {"rtol": 100 * np.finfo(dtype).eps, "atol": 1e-300}
    assert_allclose(geodesics.all_geodesics(graph), expected, **rounding)
    sources = np.arange(0, graph.shape[0], 9)
    assert_allclose(geodesics.geodesics_from(graph, sources), expected[:, sources], **rounding)


def test_renumbering_a_large_graph_changes_no_distance(monkeypatch):
    graph, sources = GRAPHS["surface"], np.arange(0, 700, 20)
    expected = geodesics.geodesics_from(graph, sources)
    monkeypatch.setattr(geodesics, "_RENUMBERED_POINTS", 10)
    assert_array_equal(geodesics.geodesics_from(graph, sources), expected)


@pytest.mark.parametrize("name", ["surface", "wild lengths", "zero lengths"])
def test_the_tree_lists_parents_first(instruction_set, name):
    graph = GRAPHS[name]
    expected = dijkstra(graph, indices=7)
    order, parents = np.empty((2, len(expected)), np.int32)
    _native.kernels.shortest_path_tree(*_native.sparse_parts(graph), 7, order, parents)
    ranks, others = np.argsort(order), order[1 : np.isfinite(expected).sum()]
    assert (ranks[parents[others]] < ranks[others]).all()
    assert_allclose(expected[parents[others]] + graph[others, parents[others]], expected[others])
    assert (np.diff(expected[others]) >= 0).all()


@both_precisions
@pytest.mark.parametrize(("n", "width"), [(1, 1), (7, 3), (64, 4), (419, 9)])
def test_products_with_squares(instruction_set, n, width, dtype):
    distances = squareform(pdist(rng.random((n, 3)))).astype(dtype)
    vectors, products = rng.random((width, n)), np.empty((width, n))
    _native.kernels.multiply_by_squares(distances, 2, vectors, products)
    assert_allclose(products, vectors @ (2 * distances.astype(float)) ** 2, rtol=1e-12)


@both_precisions
def test_triangulation_through_links(instruction_set, dtype):
    table, lengths = rng.random((50, 21)).astype(dtype), rng.random((9, 4)).astype(dtype)
    rows = rng.integers(50, size=(9, 4))
    mapping = Triangulation(rng.normal(size=(3, 21)), rng.random(21), rng.random(3), 4.0)
    reach = (table[rows].astype(float) + lengths[:, :, None]).min(axis=1)
    expected = ((reach / 4) ** 2 - mapping.centre) @ mapping.axes.T + mapping.shift
    assert_allclose(
        mapping.place(table, (np.arange(10) * 4, rows.ravel(), lengths.ravel())), expected
    )


def test_residual_variances(instruction_set):
    X = rng.random((83, 5))
    expected = [1 - np.corrcoef(pdist(X), pdist(X[:, :d]))[0, 1] ** 2 for d in (1, 2, 3)]
    assert_allclose(residual_variances(cdist(X, X), X[:, :3], np.arange(83)), expected)


@both_precisions
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("n", "size"), [(2, 1), (37, 2), (310, 2), (50, 3), (50, 5)])
def test_stress_and_its_forces(instruction_set, n, size, is_weighted, dtype):
    Y, targets = rng.random((n, size)), squareform(rng.random(n * (n - 1) // 2))
    Y[1] = Y[0]
    weights = squareform(rng.integers(3, size=n * (n - 1) // 2)) if is_weighted else 1 - np.eye(n)
    distances, sums = cdist(Y, Y), np.empty((size + 2, n))
    given = (np.where(weights > 0, targets, np.nan), weights if is_weighted else np.empty((0, 0)))
    _native.kernels.stress_forces(
        given[0].astype(dtype), 1, given[1].astype(dtype), Y.T.copy(), sums
    )
    strengths = weights * (targets - distances) / np.where(distances > 0, distances, np.inf)
    forces = strengths.sum(axis=1)[:, None] * Y - strengths @ Y
    totals = [(weights * each**2).sum() / 2 for each in (targets - distances, distances)]
    rounding = 1000 * np.finfo(dtype).eps
    assert_allclose(sums[:size], forces.T, atol=n * rounding)
    assert_allclose(sums[size:].sum(axis=1), totals, rtol=rounding, atol=1e-30)


@pytest.mark.parametrize(
    "model",
    [
        mf.MDS(metric_mds=False, max_iter=5),
        mf.MaximumVarianceUnfolding(),
        mf.RiemannianManifoldLearning(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_build_recovers_a_plane(instruction_set, model):
    X = np.random.default_rng(0).random((120, 2))
    Y = model.fit_transform(np.c_[X, X @ [1e-3, 0]])
    assert np.corrcoef(pdist(X), pdist(Y))[0, 1] > 0.99
    assert_allclose(model.transform(np.c_[X, X @ [1e-3, 0]] + 0.004), Y, atol=0.1 * Y.std())


def test_the_thread_count_changes_no_bit():
    graph, results = GRAPHS["surface"].astype(np.float32), []
    for n_jobs in (1, 2, 5):
        with use_threads(n_jobs):
            table = geodesics.all_geodesics(graph)
        results.append((table, mf.smacof(table, max_iter=3, random_state=0, n_jobs=n_jobs)[0]))
    for table, layout in results[1:]:
        assert_array_equal(table, results[0][0])
        assert_array_equal(layout, results[0][1])
