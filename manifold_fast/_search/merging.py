"""Operations on precomputed distances: merging duplicates, and filling in missing entries."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._search.graph import entry_rows, stored_neighbor_counts
from manifold_fast._types import FloatArray, IndexArray, Rows

Edges = tuple[IndexArray, IndexArray, FloatArray]


def merge_graph(
    distances: sp.csr_array, point_of_row: IndexArray, n_neighbors: int
) -> sp.csr_array:
    """The graph among the points, with ``n_neighbors`` in each row."""
    n_points = int(point_of_row.max()) + 1
    starts, ends, lengths = _edges(distances)
    merged = _least_of((n_points, n_points), (point_of_row[starts], point_of_row[ends], lengths))
    return widened(merged, _both_ways(merged), n_neighbors, skip_self=True)


def merge_queries(queries: Rows, point_of_row: IndexArray, n_points: int) -> Rows:
    """The distance from each query to each point: to the nearest of the point's rows."""
    if isinstance(queries, np.ndarray):
        order = np.argsort(point_of_row, kind="stable")
        first = np.searchsorted(point_of_row[order], np.arange(n_points))
        return np.minimum.reduceat(queries[:, order], first, axis=1)
    starts, ends, lengths = _edges(queries)
    return _least_of((queries.shape[0], n_points), (starts, point_of_row[ends], lengths))


def mirrored(graph: sp.csr_array) -> sp.csr_array:
    """Both triangles of a graph that holds only one, and any other graph as it is."""
    if np.diff(graph.indptr)[[0, -1]].min() > 1:  # A triangle has an empty first or last row.
        return graph
    steps = graph.indices - entry_rows(graph)
    return graph if (steps > 0).any() == (steps < 0).any() else _both_ways(graph)


def with_zeros_at(graph: sp.csr_array, rows: IndexArray, columns: IndexArray) -> sp.csr_array:
    if not len(rows):
        return graph
    return _least_of(graph.shape, _edges(graph), (rows, columns, np.zeros(len(rows), graph.dtype)))


def widened(
    graph: sp.csr_array, steps: sp.csr_array, n_neighbors: int, skip_self: bool
) -> sp.csr_array:
    """The graph with short rows filled up by path lengths, extending each edge along ``steps``."""
    while (is_short := stored_neighbor_counts(graph, skip_self) < n_neighbors).any():
        short = np.flatnonzero(is_short)
        starts, middles, lengths = _edges(graph[short])
        path, ends, onward = _edges(steps[middles])
        paths = short[starts[path]], ends, lengths[path] + onward
        wider = _least_of(graph.shape, _edges(graph), paths)
        if wider.nnz == graph.nnz:
            raise ValueError(
                f"After duplicates are merged, the precomputed graph leaves some rows fewer than "
                f"n_neighbors={n_neighbors} neighbours. Precompute more, or drop duplicates."
            )
        graph = wider
    return graph


def _edges(graph: sp.csr_array) -> Edges:
    return entry_rows(graph), graph.indices, graph.data


def _both_ways(graph: sp.csr_array) -> sp.csr_array:
    starts, ends, lengths = _edges(graph)
    return _least_of(graph.shape, (starts, ends, lengths), (ends, starts, lengths))


def _least_of(shape: tuple[int, int], *edges: Edges) -> sp.csr_array:
    """The graph with the least length that is listed for each pair. Zeros are stored."""
    starts, ends, lengths = map(np.concatenate, zip(*edges, strict=True))
    pairs = starts.astype(np.int64) * shape[1] + ends
    order = np.argsort(pairs, kind="stable")
    first = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    least, kept = np.minimum.reduceat(lengths[order], first), order[first]
    return sp.csr_array((least, (starts[kept], ends[kept])), shape)
