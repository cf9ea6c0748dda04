"""Takes the graph that a user passes to ``fit``: checks it against the rows, and completes it."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._search.graph import (
    NeighborGraph,
    check_sparse_graph,
    entry_rows,
    nearest_stored,
    sparse_rows,
    stored_neighbor_counts,
)
from manifold_fast._search.merging import mirrored
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.search import NeighborSearch
from manifold_fast._search.space import space_of
from manifold_fast._types import Data, FloatArray, IndexArray, Rows

# How many edges are recomputed, and how many in one block of all pairs.
_COMPILED_CHECKS = 2048, 128
_GENERAL_CHECKS = 64, 8
# Other libraries compute distances in float32, and from dot products.
_TOLERANCE = 2e-3
# That rounding falls on the squares, and swamps an edge below this share of the usual length.
_SHORT_EDGE = 0.05
_ANGLE_ROUNDING = 1e-6


def check_given_graph(given: Data, rows: Rows, metric: Metric) -> sp.csr_array:
    """Return the graph as CSR. Refuse it if it was built for other rows or another metric."""
    n_rows = rows.shape[0]
    if isinstance(given, NeighborGraph):
        indices, distances = np.asarray(given.indices), np.asarray(given.distances)
        if indices.ndim != 2 or indices.shape != distances.shape or indices.dtype.kind not in "iu":
            raise ValueError("A graph needs whole-number indices and distances of one 2-D shape.")
        given = sparse_rows(indices, distances, len(indices))
    # Cross-validation cuts a sparse graph to the rows of a fold, and leaves all its columns.
    if sp.issparse(given) and given.shape[-1] != n_rows:
        raise ValueError(
            f"This graph was built for {given.shape[-1]} rows, but X has {n_rows}. Build it from "
            "the rows that are fitted; in cross-validation, leave graph= out."
        )
    matrix = check_sparse_graph(given)
    if matrix.nnz:
        _check_edges(matrix, rows, metric)
    return mirrored(matrix)


def complete_graph(matrix: sp.csr_array, search: NeighborSearch, n_neighbors: int) -> NeighborGraph:
    """The neighbours that ``matrix`` gives, with a search for the rows where it gives too few."""
    is_short = stored_neighbor_counts(matrix, skip_self=True) < n_neighbors
    # A zero merges two points, so neither it nor what may be its rounding is taken on trust.
    is_doubtful = matrix.data <= _ANGLE_ROUNDING * search.metric.is_angular
    if is_doubtful.any():
        owners = entry_rows(matrix)
        is_short[owners[is_doubtful & (owners != matrix.indices)]] = True
    if n_neighbors == 0 or is_short.all():
        return search.graph(n_neighbors)
    if is_short.any():
        short, full = np.flatnonzero(is_short), np.flatnonzero(~is_short)
        found = search.query(search.rows[short], n_neighbors + 1)
        parts = matrix[full], sparse_rows(found.indices, found.distances, matrix.shape[1])
        matrix = sp.vstack(parts, format="csr")[np.argsort(np.r_[full, short])]
    graph = nearest_stored(matrix, n_neighbors)
    if (graph.indices[:, 1:] == graph.indices[:, :-1]).any():
        raise ValueError("This graph lists the same neighbour twice in one row. List each once.")
    return NeighborGraph(graph.indices, graph.distances.astype(search.rows.dtype, copy=False))


def _check_edges(matrix: sp.csr_array, rows: Rows, metric: Metric) -> None:
    n_edges, block = _GENERAL_CHECKS if space_of(metric) is None else _COMPILED_CHECKS
    entries = np.random.default_rng(0).uniform(size=n_edges) + np.arange(n_edges)
    entries = np.unique((entries * (matrix.nnz / n_edges)).astype(np.int64))
    starts = np.searchsorted(matrix.indptr, entries, "right") - 1
    ends, stated = matrix.indices[entries], matrix.data[entries]
    if metric.is_precomputed:
        actual = rows[starts, ends]
        if not isinstance(rows, np.ndarray):  # It says nothing of the pairs that it leaves out.
            actual = np.where(actual > 0, actual, stated)
    else:
        actual = _edge_lengths(rows, starts, ends, metric, block)
    typical = np.median(actual)
    slack = _TOLERANCE * np.maximum(actual, typical, dtype=np.float64)
    slack[actual < _SHORT_EDGE * typical] = _SHORT_EDGE * typical
    slack += _ANGLE_ROUNDING * metric.is_angular
    is_wrong = (np.abs(stated - actual) > slack) & (starts != ends)
    if is_wrong.any():
        edge = is_wrong.argmax()
        raise ValueError(
            f"This graph does not belong to X: it puts rows {starts[edge]} and {ends[edge]} at "
            f"distance {stated[edge]:g}, but their {metric.name} distance is {actual[edge]:g}. "
            "Build it from the same rows, in the same order and under the same metric."
        )


def _edge_lengths(
    rows: Rows, starts: IndexArray, ends: IndexArray, metric: Metric, block: int
) -> FloatArray:
    left, right = rows[starts], rows[ends]
    parts = (slice(first, first + block) for first in range(0, len(starts), block))
    return np.concatenate(
        [
            pairwise_distances(left[part], right[part], metric, np.float64).diagonal()
            for part in parts
        ]
    )
