"""Distances along a neighbour graph.

A path graph is a CSR array that stores every edge in both directions, with one length.
"""

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast import _native
from manifold_fast._graph.graphs import coarser_levels, inverse_order, nested_order, symmetrize
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Seed

# Searches outgrow the cache from about this many points, and enough of them repay a renumbering.
_RENUMBERED_POINTS, _RENUMBERED_SOURCES = 30_000, 16
# Beyond this share of the points, one search for each source is slower than all pairs at once.
_ALL_PAIRS_SHARE = 0.25


def path_graph(neighbors: NeighborGraph) -> sp.csr_array:
    """Two points are linked if either lists the other."""
    return symmetrize(neighbors.indices, neighbors.distances, "max")


def undirected(edges: sp.csr_array) -> sp.csr_array:
    """The path graph of any sparse matrix of lengths."""
    lengths = np.maximum(edges.data, np.finfo(edges.dtype).tiny)  # SciPy would drop zeros.
    edges = sp.csr_array((lengths, edges.indices, edges.indptr), edges.shape)
    return edges.maximum(edges.T)


def all_geodesics(graph: sp.csr_array) -> FloatArray:
    """The lengths of the shortest paths between all points; infinite where there is none."""
    distances = np.empty(graph.shape, graph.dtype)
    _native.kernels.all_pairs_paths(*_native.sparse_parts(graph), distances)
    return distances


def geodesics_from(graph: sp.csr_array, sources: IndexArray) -> FloatArray:
    """As `all_geodesics`, with a column for each source only."""
    n = graph.shape[0]
    order: IndexArray = np.arange(n, dtype=np.int32)
    if n < _RENUMBERED_POINTS and len(sources) > _ALL_PAIRS_SHARE * n:
        return all_geodesics(graph).take(sources, axis=1)
    if n >= _RENUMBERED_POINTS and len(sources) >= _RENUMBERED_SOURCES:
        order = _cache_order(graph)
        graph, places = graph[order], inverse_order(order)
        graph.indices, sources = places[graph.indices], places[sources]
    distances = np.empty((n, len(sources)), graph.dtype)
    parts = _native.sparse_parts(graph)
    _native.kernels.paths_from_sources(*parts, sources.astype(np.int32), order, distances)
    return distances


def choose_landmarks(candidates: IndexArray, count: int, random_state: Seed) -> IndexArray:
    """A random sample, in order. Spreading landmarks out on purpose would favour outliers."""
    if count >= len(candidates):
        return candidates
    return np.sort(check_random_state(random_state).choice(candidates, count, replace=False))


def _cache_order(graph: sp.csr_array) -> IndexArray:
    links = sp.csr_array((np.ones(graph.nnz, np.float32), graph.indices, graph.indptr), graph.shape)
    return nested_order(graph.shape[0], [level.groups for level in coarser_levels(links)])
