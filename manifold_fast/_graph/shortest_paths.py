"""Geodesic distances: the lengths of the shortest paths in a neighbour graph.

A path graph is a CSR array that stores every edge in both directions, with one length.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.coarsening import coarser_levels, inverse_order, locality_order
from manifold_fast._graph.components import split_components
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._progress import stage
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._types import FloatArray, IndexArray, Range

# Searches outgrow the cache from about this many points, and enough of them repay a renumbering.
_RENUMBERED_POINTS, _RENUMBERED_SOURCES = 30_000, 16
# Beyond this share of the points, one search for each source is slower than all pairs at once.
_ALL_PAIRS_SHARE = 0.25
# A table of landmark distances with more entries than this is kept in float32,
_MOST_DOUBLE_ENTRIES = 2**22
# provided that the edges leave room in its range for paths.
_SINGLE_RANGE = Range(1e-25, 1e25)


def path_graph(neighbors: NeighborGraph) -> sp.csr_array:
    """The path graph in which two points have an edge if either lists the other."""
    return symmetrize(neighbors.indices, neighbors.distances, "max")


def undirected(edges: sp.csr_array) -> sp.csr_array:
    """The path graph of any sparse matrix of lengths."""
    lengths = np.maximum(edges.data, np.finfo(edges.dtype).tiny)  # SciPy would drop zeros.
    edges = sp.csr_array((lengths, edges.indices, edges.indptr), edges.shape)
    return edges.maximum(edges.T)


@stage("Shortest paths")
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
        ones = np.ones(graph.nnz, np.float32), graph.indices, graph.indptr
        order = locality_order(n, coarser_levels(sp.csr_array(ones, graph.shape)))
        graph, positions = graph[order], inverse_order(order)
        graph.indices, sources = positions[graph.indices], positions[sources]
    distances = np.empty((n, len(sources)), graph.dtype)
    parts = _native.sparse_parts(graph)
    _native.kernels.paths_from_sources(*parts, sources.astype(np.int32), order, distances)
    return distances


@stage("Shortest paths")
def landmark_geodesics(graph: sp.csr_array, landmarks: IndexArray) -> FloatArray:
    """The table of distances to ascending ``landmarks``, which may be all the points."""
    n = graph.shape[0]
    if len(landmarks) == n:
        return all_geodesics(graph)
    if n * len(landmarks) > _MOST_DOUBLE_ENTRIES and graph.data.max() in _SINGLE_RANGE:
        graph = sp.csr_array((graph.data.astype("f4"), graph.indices, graph.indptr), graph.shape)
    return geodesics_from(graph, landmarks)


def lengths_of(distances: FloatArray, metric: Metric) -> FloatArray:
    """Distances as float64 lengths, which add up along a path. Those of angles are chords."""
    lengths = distances.astype(np.float64)
    if metric.is_angular and metric.is_squared:
        lengths *= 2
    return np.sqrt(lengths) if metric.is_squared else lengths


def component_path_graphs(
    neighbors: NeighborGraph, metric: Metric, labels: IndexArray
) -> Iterator[tuple[IndexArray, sp.csr_array]]:
    """The points of each connected component, and the path graph among them."""
    lengths = lengths_of(neighbors.distances, metric)
    return split_components(symmetrize(neighbors.indices, lengths, "max"), labels)
