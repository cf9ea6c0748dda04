"""Graphs that other libraries built, or that cross-validation has cut."""

from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.neighbors import kneighbors_graph

import manifold_fast as mf

X = np.random.default_rng(0).normal(size=(100, 5))


def test_parallel_rows_merge_though_their_stated_distance_has_rounded():
    rows, model = np.r_[X, 2 * X[:20]], mf.LocalityPreservingProjection(metric="cosine")
    graph = kneighbors_graph(rows, 15, mode="distance", metric="cosine")
    graph.data += 1e-15
    assert_allclose(model.fit_transform(rows, graph=graph), model.fit_transform(rows), atol=1e-8)


def test_a_neighbour_that_is_listed_twice_is_refused():
    graph = mf.neighbor_graph(X, 5)
    twice = mf.NeighborGraph(graph.indices.repeat(2, axis=1), graph.distances.repeat(2, axis=1))
    with pytest.raises(ValueError, match="twice"):
        mf.LocalityPreservingProjection().fit(X, graph=twice)


@pytest.mark.parametrize("n_features", [3, 300])
@pytest.mark.parametrize("k", [8, 50])
def test_sparse_similarities_are_told_from_distances_among_hubs_too(n_features, k):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, n_features)) * rng.lognormal(0, 0.3, (600, 1))
    search, graph = (
        mf.NearestNeighbors(metric="precomputed"),
        mf.neighbor_graph(rows, k).to_sparse(),
    )
    search.fit(graph).fit(graph.maximum(graph.T))
    with pytest.raises(ValueError, match="look like similarities"):
        search.fit(mf.UMAP(n_neighbors=k, n_epochs=0).fit(rows).graph_)


def test_the_rows_of_a_fold_are_refused_with_the_fix():
    graph = mf.neighbor_graph(X, 10).to_sparse()
    with pytest.raises(ValueError, match=r"built for 100 rows.*cross-validation"):
        mf.LocalityPreservingProjection().fit(X[:80], graph=graph[:80])


@pytest.mark.parametrize("triangle", [sp.triu, sp.tril])
def test_one_triangle_is_mirrored(triangle):
    graph = kneighbors_graph(X, 10, mode="distance")
    half, expected = triangle(graph.maximum(graph.T)), mf.Isomap().fit_transform(X)
    assert_allclose(mf.Isomap().fit_transform(X, graph=half), expected, atol=1e-9)
    assert_allclose(mf.Isomap(metric="precomputed").fit_transform(half), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "n_copies"),
    [
        *product([mf.Isomap, mf.LTSA, mf.SpectralEmbedding, mf.TSNE, mf.UMAP], [0, 3]),
        (mf.DiffusionMap, 0),
    ],
)
def test_the_rows_of_a_graph_without_a_diagonal_return_to_their_places(kind, n_copies):
    search = mf.NearestNeighbors(n_neighbors=95).fit(np.r_[X, X[:n_copies]])
    graph, model = search.kneighbors_graph(mode="distance"), kind(metric="precomputed")
    Y = model.fit_transform(graph)
    assert_allclose(model.transform(graph[::-3]), Y[::-3], atol=1e-9)
    new = model.transform(search.kneighbors_graph(X[:5] + 0.3, mode="distance"))
    assert np.isfinite(new).all()


@pytest.mark.parametrize("n_copies", [0, 3])
def test_the_rows_of_a_radius_graph_return_to_their_places(n_copies):
    search = mf.NearestNeighbors(radius=3.5).fit(np.r_[X, X[:n_copies]])
    graph = search.radius_neighbors_graph(mode="distance")
    model = mf.Isomap(n_neighbors=None, radius=3.5, metric="precomputed").fit(graph)
    assert_allclose(model.transform(graph), model.embedding_, atol=1e-9)
