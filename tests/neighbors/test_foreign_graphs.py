"""Graphs that other libraries built, or that cross-validation has cut."""

import numpy as np
import pytest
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


def test_the_rows_of_a_fold_are_refused_with_the_fix():
    graph = mf.neighbor_graph(X, 10).to_sparse()
    with pytest.raises(ValueError, match=r"built for 100 rows.*cross-validation"):
        mf.LocalityPreservingProjection().fit(X[:80], graph=graph[:80])
