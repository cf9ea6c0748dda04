"""Merging copies, and graphs that the user gives."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import manifold_fast as mf
from manifold_fast._search.accuracy import Accuracy
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points, without_isolated
from manifold_fast._search.search import NeighborSearch

X = np.random.default_rng(0).normal(size=(120, 9))
COPIES = np.r_[X, np.tile(X[3], (20, 1)), X[:10]]
POINT_OF_COPY = np.r_[np.arange(120), np.full(20, 3), np.arange(10)]
PRECOMPUTED = Metric("precomputed")


def assert_same_graph(graph, expected):
    assert_array_equal(graph.indices, expected.indices)
    assert_allclose(graph.distances, expected.distances, 1e-6)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_parallel_rows_are_one_point_under_cosine(layout, dtype):
    stretch = np.random.default_rng(1).uniform(0.1, 10, (len(COPIES), 1))
    rows = layout(np.c_[COPIES * stretch, np.zeros((len(COPIES), 90))].astype(dtype))
    points, graph = find_points(rows, Metric("cosine"), 5)
    assert_array_equal(points.point_of_row, POINT_OF_COPY)
    assert_array_equal(graph.indices, mf.neighbor_graph(X, 5, metric="cosine").indices)
    nearest = points.query(rows, 1)
    assert_array_equal(nearest.indices[:, 0], POINT_OF_COPY)
    assert not nearest.distances.any()


def test_rows_with_one_pattern_are_one_point_under_jaccard():
    points, _ = find_points(np.array([[1.0, 0], [2, 0], [1, 1], [0, 3]]), Metric("jaccard"), 3)
    assert_array_equal(points.point_of_row, [0, 0, 1, 2])


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("name", "value"), [("cosine", 0), ("correlation", 0.1)])
def test_a_row_without_a_direction_is_set_aside(layout, name, value):
    rows = np.insert(X, 7, value, axis=0)
    points, graph = without_isolated(*find_points(layout(rows), Metric(name), 5))
    assert points.isolated_rows.tolist() == [7]
    assert_same_graph(graph, mf.neighbor_graph(X, 5, metric=name))
    assert points.is_unrelated(points.query(layout(rows), 5)).nonzero()[0].tolist() == [7]
    assert_array_equal(sp.csr_array(points.training_rows()).toarray(), rows)


def test_a_row_that_approximate_search_leaves_unrelated_is_looked_up_exactly():
    accuracy = Accuracy(0.9, exact_if_small=False)
    points, graph = find_points(np.abs(X), Metric("cosine"), 5, accuracy=accuracy)
    graph.distances[7] = 1
    points, graph = without_isolated(points, graph)
    assert not len(points.isolated_rows)
    assert_array_equal(
        graph.indices[7], mf.neighbor_graph(np.abs(X), 5, metric="cosine").indices[7]
    )


def test_zeros_of_a_distance_matrix_mark_copies():
    distances = cdist(COPIES, COPIES)
    points, graph = find_points(distances, PRECOMPUTED, 5)
    assert_array_equal(points.point_of_row, POINT_OF_COPY)
    assert_same_graph(graph, mf.neighbor_graph(X, 5))
    assert_array_equal(points.query(distances, 1).indices[:, 0], POINT_OF_COPY)


def test_a_sparse_precomputed_graph_is_widened_along_paths():
    stored = mf.KNeighborsTransformer(n_neighbors=8).fit_transform(COPIES)
    stored = sp.csr_array(stored).sorted_indices()
    points, graph = find_points(stored, PRECOMPUTED, 8)
    assert_array_equal(points.point_of_row, POINT_OF_COPY)
    true = np.take_along_axis(cdist(X, X), graph.indices, 1)
    assert (graph.distances >= true - 1e-12).all()
    assert np.isclose(graph.distances, true).mean() > 0.8
    assert_array_equal(points.query(stored, 8).indices[:, 0], POINT_OF_COPY)


@pytest.mark.parametrize("metric", [Metric(), PRECOMPUTED])
def test_the_points_are_a_private_copy(metric):
    rows = cdist(X, X)
    assert not np.shares_memory(find_points(rows, metric, 5)[0].values, rows)


@pytest.mark.parametrize("metric", [Metric(), PRECOMPUTED])
def test_one_point_and_no_neighbours(metric):
    points, graph = find_points(np.zeros((6, 6)), metric, 3)
    assert (len(points), graph.indices.shape) == (1, (1, 0))
    assert points.query(np.ones((2, 6)), 3).indices.shape == (2, 1)
    assert find_points(cdist(X, X), metric, 0)[1].distances.shape == (120, 0)


def _ragged(rows):
    return NeighborSearch(rows, Metric()).radius_graph(3.2)


GIVEN = {
    "ours": lambda rows: mf.neighbor_graph(rows, 9),
    "narrow": lambda rows: mf.neighbor_graph(rows, 2),
    "with self": lambda rows: kneighbors_graph(rows, 7, mode="distance", include_self=True),
    "without self": lambda rows: kneighbors_graph(rows.astype("f4"), 6, mode="distance"),
    "by column": lambda rows: mf.neighbor_graph(rows, 9).to_sparse().tocsc(),
    "ragged": _ragged,
    "empty": lambda rows: sp.csr_array((len(rows), len(rows))),
}


@pytest.mark.parametrize("rows", [X, COPIES], ids=["distinct", "copies"])
@pytest.mark.parametrize("form", GIVEN)
@pytest.mark.filterwarnings("ignore:This fit needs")
def test_a_given_graph_gives_what_a_search_gives(form, rows):
    graph = find_points(rows, Metric(), 6, given=GIVEN[form](rows))[1]
    assert_same_graph(graph, mf.neighbor_graph(X, 6))
    assert (graph.indices.dtype, graph.distances.dtype) == (np.int32, np.float64)


@pytest.mark.parametrize("dtype", ["u1", "i1", "f2"])
def test_a_given_graph_keeps_its_distances_beside_compact_rows(dtype):
    rows = (10 * X + 60).astype(dtype)
    given = mf.neighbor_graph(rows.astype("f8"), 6)
    assert_same_graph(find_points(rows, Metric(), 6, given=given)[1], given)


def test_a_given_graph_spares_the_search():
    points = find_points(X, Metric(), 6, given=mf.neighbor_graph(X, 6))[0]
    assert "_index" not in vars(points.search)


def _altered(part, value):
    graph = mf.neighbor_graph(X, 6)
    getattr(graph, part)[5, 2] = value
    return graph


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (mf.neighbor_graph(X[:100], 6), "100 rows"),
        (mf.neighbor_graph(X[::-1], 6), "does not belong"),
        (mf.neighbor_graph(X[[1, 0, *range(2, 120)]], 6), "does not belong"),
        (mf.neighbor_graph(X * 1.02, 6), "does not belong"),
        (mf.neighbor_graph(X, 6, metric="cosine"), "does not belong"),
        (mf.neighbor_graph(X, 6, metric="sqeuclidean"), "square roots"),
        (kneighbors_graph(X, 6), "does not belong"),
        (_altered("indices", 120), "malformed"),
        (_altered("indices", -2), "malformed"),
        (_altered("distances", np.nan), r"entry \(5, "),
        (cdist(X, X), "NeighborGraph or a SciPy"),
    ],
)
@pytest.mark.parametrize("metric", [Metric(), PRECOMPUTED])
def test_a_foreign_graph_is_refused(given, message, metric):
    with pytest.raises((ValueError, TypeError), match=message):
        find_points(cdist(X, X) if metric.is_precomputed else X, metric, 6, given=given)


def test_graphs_convert_to_sparse_and_back():
    graph = mf.neighbor_graph(COPIES, 6)
    assert graph.to_sparse().nnz == graph.indices.size
    assert_same_graph(mf.NeighborGraph.from_sparse(graph.to_sparse()), graph)
    assert_same_graph(mf.NeighborGraph.from_sparse(graph.to_sparse().tocsc(), 4), graph.narrow(4))
    with pytest.raises(ValueError, match="between 1 and 6"):
        mf.NeighborGraph.from_sparse(graph.to_sparse(), 7)


def test_padding_is_left_out_of_the_sparse_form():
    padded = mf.NeighborGraph(np.array([[1, 2], [0, -1], [-1, -1]]), np.arange(6.0).reshape(3, 2))
    assert padded.to_sparse().nnz == 3
    assert_array_equal(padded.to_sparse().toarray(), [[0, 0, 1], [2, 0, 0], [0, 0, 0]])


def test_the_index_is_not_pickled():
    points = find_points(X, Metric(), 6)[0]
    restored = pickle.loads(pickle.dumps(points))
    assert "_index" not in vars(restored.search)
    assert_same_graph(restored.query(X + 1, 4), points.query(X + 1, 4))
