"""Validation and completion of the graph that a user passes to ``fit``.

Here a `NeighborGraph` may be padded: an infinite distance marks a missing neighbour.
"""

import warnings

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.compact import result_dtype
from manifold_fast._search.edges import edge_lengths
from manifold_fast._search.graph import (
    NeighborGraph,
    check_edge_lengths,
    check_sparse_graph,
    nearest_stored,
    stored_neighbor_counts,
    without_self,
)
from manifold_fast._search.merging import mirrored
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._search.space import space_of
from manifold_fast._search.ties import ShuffledSearch
from manifold_fast._types import Data, FloatArray, IndexArray, Mask, Rows

# How many edges are recomputed.
_COMPILED_CHECKS, _GENERAL_CHECKS = 2048, 64
# Other libraries compute distances in float32, and from dot products.
_TOLERANCE = 2e-3
# That rounding falls on the squares, and swamps an edge below this share of the usual length.
_SHORT_EDGE = 0.05
# The graph of all rows costs about as much as querying this share of them.
_MAX_QUERIED_SHARE = 0.1
_ANGLE_ROUNDING = 1e-6


def check_given_graph(given: Data, rows: Rows, metric: Metric, n_neighbors: int) -> NeighborGraph:
    """The given graph, padded. It is refused if it was built for other rows or another metric."""
    graph = padded_graph(given, rows.shape[0], n_neighbors)
    _check_edges(graph, rows, metric)
    needed = min(n_neighbors, rows.shape[0] - 1)
    counts = np.isfinite(graph.distances).sum(axis=1)
    if (counts < needed).mean() > 0.5 and not metric.is_precomputed:
        warnings.warn(
            f"This fit needs {needed} neighbours of each row, itself not counted, and most rows of "
            f"the given graph have only {int(np.median(counts))}. Those rows are searched again. "
            "Pass a wider graph to spare that.",
            stacklevel=2,
        )
    return graph


def padded_graph(given: Data, n_rows: int, n_neighbors: int) -> NeighborGraph:
    """The given graph, padded. A matrix is cut to ``n_neighbors``, unless all rows have more."""
    if isinstance(given, NeighborGraph):
        return _from_lists(np.asarray(given.indices), np.asarray(given.distances), n_rows)
    return _from_matrix(given, n_rows, n_neighbors)


def subgraph(graph: NeighborGraph, kept: IndexArray) -> NeighborGraph:
    """The padded graph among some of the rows, which ascend."""
    if len(kept) == graph.n_samples:
        return graph
    numbers = np.full(graph.n_samples, -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    indices = numbers[graph.indices[kept]]
    return _padded(indices, graph.distances[kept], indices < 0)


def complete_graph(
    graph: NeighborGraph, search: NeighborSearch | ShuffledSearch, n_neighbors: int
) -> NeighborGraph:
    """The nearest neighbours in a padded graph, with a search for the rows that have too few."""
    if not 0 < n_neighbors <= graph.n_neighbors:
        return search.graph(n_neighbors)
    indices = graph.indices[:, :n_neighbors].copy()
    distances = graph.distances[:, :n_neighbors].astype(result_dtype(search.rows), order="C")
    # A zero merges two points, so it is measured again, and so is what may be its rounding.
    is_doubtful = distances[:, 0] <= _ANGLE_ROUNDING * search.metric.is_angular
    short = np.flatnonzero(is_doubtful | np.isinf(distances[:, -1]))
    if len(short) > _MAX_QUERIED_SHARE * graph.n_samples:
        found = search.graph(n_neighbors)
        indices[short], distances[short] = found.indices[short], found.distances[short]
    elif len(short):
        found = without_self(search.query(search.rows[short], n_neighbors + 1), short)
        indices[short], distances[short] = found.indices, found.distances
    if (indices[:, 1:] == indices[:, :-1]).any():
        raise ValueError("This graph lists the same neighbour twice in one row. List each once.")
    return NeighborGraph(indices, distances)


def _check_size(size: int, n_rows: int) -> None:
    if size != n_rows:
        raise ValueError(
            f"This graph was built for {size} rows, but X has {n_rows}. Build it from the rows "
            "that are fitted; in cross-validation, leave graph= out."
        )


def _from_lists(indices: IndexArray, distances: FloatArray, n_rows: int) -> NeighborGraph:
    if indices.ndim != 2 or indices.shape != distances.shape or indices.dtype.kind not in "iu":
        raise ValueError("A graph needs whole-number indices and distances of one 2-D shape.")
    _check_size(len(indices), n_rows)
    # Indexes pad a short list with the index -1, or with an infinite distance.
    is_missing = (indices == -1) | np.isposinf(distances)
    if (((indices < 0) | (indices >= n_rows)) & ~is_missing).any():
        raise ValueError(f"This graph is malformed: it has indices outside its {n_rows} rows.")
    distances = distances.astype("f4" if distances.dtype == np.float32 else "f8", order="C")
    distances[is_missing] = 0
    distances = check_edge_lengths(
        distances, lambda entry: (entry // indices.shape[1], indices.flat[entry])
    )
    is_missing |= indices == np.arange(n_rows)[:, None]
    return _padded(indices.astype(np.int32, order="C"), distances, is_missing)


def _from_matrix(given: Data, n_rows: int, n_neighbors: int) -> NeighborGraph:
    if sp.issparse(given):  # Cross-validation cuts it to a fold's rows, and leaves all columns.
        _check_size(given.shape[-1], n_rows)
    matrix = mirrored(check_sparse_graph(given))
    counts = stored_neighbor_counts(matrix, skip_self=True)
    width = max(counts.min(), min(n_neighbors, counts.max()), 1)
    if (missing := np.maximum(width - counts, 0)).any():
        # Short rows are filled up with far entries in columns of their own.
        filler = sp.csr_array(np.arange(width) < missing[:, None], dtype=matrix.dtype)
        matrix = sp.hstack([matrix, filler * np.finfo(matrix.dtype).max], format="csr")
    graph = nearest_stored(matrix, width)
    return _padded(graph.indices, graph.distances, graph.indices >= n_rows)


def _padded(indices: IndexArray, distances: FloatArray, is_missing: Mask) -> NeighborGraph:
    """The graph with each row nearest first, and its missing entries last. It sorts in place."""
    indices[is_missing], distances[is_missing] = 0, np.inf
    unsorted = np.flatnonzero((distances[:, 1:] < distances[:, :-1]).any(axis=1))
    order = np.argsort(distances[unsorted], axis=1, kind="stable")
    for values in indices, distances:
        values[unsorted] = np.take_along_axis(values[unsorted], order, axis=1)
    return NeighborGraph(indices, distances)


def _check_edges(graph: NeighborGraph, rows: Rows, metric: Metric) -> None:
    """Recompute a stratified sample of the edges."""
    n_edges = _GENERAL_CHECKS if space_of(metric) is None else _COMPILED_CHECKS
    marks = np.random.default_rng(0).uniform(size=n_edges) + np.arange(n_edges)
    entries = np.unique((marks * (graph.indices.size / n_edges)).astype(np.int64))
    entries = entries[entries < graph.indices.size]
    entries = entries[np.isfinite(graph.distances.flat[entries])]
    if not len(entries):
        return
    starts = entries // graph.n_neighbors
    ends, stated = graph.indices.flat[entries], graph.distances.flat[entries]
    actual = edge_lengths(rows, starts, ends, metric)
    if metric.is_precomputed and sp.issparse(rows):  # It says nothing of the pairs left out.
        actual = np.where(actual > 0, actual, stated)
    typical = np.median(actual)
    slack = _TOLERANCE * np.maximum(actual, typical, dtype=np.float64)
    slack[actual < _SHORT_EDGE * typical] = _SHORT_EDGE * typical
    slack += _ANGLE_ROUNDING * metric.is_angular
    is_wrong = np.abs(stated - actual) > slack
    if is_wrong.any():
        edge = is_wrong.argmax()
        advice = "Build it from the same rows, in the same order and under the same metric."
        if np.allclose(np.sqrt(stated), actual, _TOLERANCE, _SHORT_EDGE * typical):
            advice = "Its distances are squared, as faiss gives them: pass their square roots."
        raise ValueError(
            f"This graph does not belong to X: it puts rows {starts[edge]} and {ends[edge]} at "
            f"distance {stated[edge]:g}, but their {metric.name} distance is {actual[edge]:g}. "
            f"{advice}"
        )
