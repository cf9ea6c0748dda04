"""A set of rows that can be searched."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._input.memory import affordable_bytes, require_memory
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.precomputed import check_distance_matrix, refuse_negative
from manifold_fast._input.rows import check_rows
from manifold_fast._search.accuracy import EXACT, Accuracy, requested_accuracy
from manifold_fast._search.graph import NeighborGraph, stored_neighbor_counts
from manifold_fast._search.indexes import FULL_EFFORT, Index, make_index
from manifold_fast._search.metric import Metric
from manifold_fast._types import Count, Data, FloatArray, IndexArray, MetricName, Rows, Shape

# An index and a distance, in the kernel and in the result.
_BYTES_PER_MATCH = 24


@dataclass(eq=False)
class NeighborSearch(Caching):
    """Finds the nearest of ``rows``, which it keeps and which nobody may change.

    Under a precomputed metric, ``rows`` and queries are distances to the rows. Results are in the
    dtype of ``rows``, and no query's result depends on the other queries.
    """

    rows: Annotated[
        Rows, Shape("points", "search_columns", finite=lambda own: not own.metric.allows_nan)
    ]
    metric: Metric
    accuracy: Accuracy = EXACT

    def graph(self, n_neighbors: int) -> NeighborGraph:
        """The neighbours of each row among the others."""
        return self._nearest(None, n_neighbors)

    def query(self, queries: Rows, n_neighbors: int) -> NeighborGraph:
        """The neighbours of new rows."""
        return self._nearest(queries, n_neighbors)

    def radius_graph(self, radius: float) -> sp.csr_array:
        """The distances from each row to the others within ``radius``. Zeros are stored."""
        return self.within(None, radius, by_distance=False)

    def radius_query(self, queries: Rows, radius: float) -> sp.csr_array:
        """The distances from new rows to the rows within ``radius``. Zeros are stored."""
        return self.within(queries, radius, by_distance=False)

    def within(self, queries: Rows | None, radius: float, by_distance: bool) -> sp.csr_array:
        """As `radius_query`, or `radius_graph` for None, with each row by distance or by index."""
        self._check_queries(queries)
        length, n_rows = self._index.space.to_norm(radius), self.rows.shape[0]
        parts = []
        for n_queries, search in self._index.blocks(queries):
            capacity = affordable_bytes(_BYTES_PER_MATCH * n_queries * n_rows) // _BYTES_PER_MATCH
            request = _native.kernels.RadiusRequest(
                queries is None, length, by_distance, n_queries, capacity
            )
            search(request)
            if (count := request.count()) > capacity:
                require_memory(
                    _BYTES_PER_MATCH * count, "This neighbour graph", "Use a smaller radius."
                )
            offsets, indices = np.empty(n_queries + 1, np.int64), np.empty(count, np.int32)
            request.write(offsets, indices, lengths := np.empty(count, self.rows.dtype))
            narrow = offsets.astype(np.int32) if count < 2**31 else offsets
            entries = self._index.space.to_metric(lengths), indices, narrow
            parts.append(sp.csr_array(entries, shape=(n_queries, n_rows)))
        return parts[0] if len(parts) == 1 else sp.vstack(parts, format="csr")

    def _nearest(self, queries: Rows | None, n_neighbors: int) -> NeighborGraph:
        n_rows, skip_self = self.rows.shape[0], queries is None
        check_count("n_neighbors", n_neighbors, n_rows - skip_self, f"n_samples={n_rows}", least=0)
        if n_neighbors == 0:
            shape = (n_rows if queries is None else queries.shape[0], 0)
            return NeighborGraph(np.empty(shape, np.int32), np.empty(shape, self.rows.dtype))
        self._check_queries(queries, n_neighbors)
        is_exact = self.accuracy.is_exact(n_rows, n_neighbors)
        index = self._index.for_approximate_graph() if skip_self and not is_exact else self._index
        effort = FULL_EFFORT if is_exact else index.approximate_effort(n_neighbors)
        n_queries = n_rows if queries is None else queries.shape[0]
        indices, lengths = self._allocate(n_queries * n_neighbors)
        start = 0
        for count, search in index.blocks(queries):
            outputs = indices[start:], lengths[start:]
            search(_native.kernels.NearestRequest(skip_self, n_neighbors, *outputs, effort))
            start += count * n_neighbors
        distances = index.space.to_metric(lengths)
        return NeighborGraph(indices.reshape(-1, n_neighbors), distances.reshape(-1, n_neighbors))

    def _check_queries(self, queries: Rows | None, n_neighbors: int = 0) -> None:
        is_given = self.metric.is_precomputed
        checked = self.rows if queries is None else queries
        expected = self.rows.shape[0 if is_given else 1]
        if checked.shape[1] != expected:
            raise ValueError(f"X has {checked.shape[1]} features, but {expected} are expected.")
        if is_given and queries is not None:
            refuse_negative(queries)
        if is_given and not isinstance(checked, np.ndarray):
            counts = stored_neighbor_counts(checked, skip_self=queries is None)
            if counts.min() < n_neighbors:
                raise ValueError(
                    f"{n_neighbors} neighbors per samples are required, but some samples have only "
                    f"{counts.min()}, such as row {counts.argmin()}. Ask for fewer neighbours, or "
                    "precompute more."
                )

    def _allocate(self, n_edges: int) -> tuple[IndexArray, FloatArray]:
        dtype = self.rows.dtype
        require_memory(
            n_edges * (4 + dtype.itemsize), "This neighbour graph", "Use fewer neighbours."
        )
        return np.empty(n_edges, np.int32), np.empty(n_edges, dtype)

    @cached_property
    def _index(self) -> Index:
        # Threads that arrive together may each build one, and all give the same answers.
        return make_index(self.rows, self.metric)


@public_function
def neighbor_graph(
    X: Data,
    n_neighbors: Count,
    *,
    metric: MetricName = "euclidean",
    exact: bool | Literal["auto"] = "auto",
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> NeighborGraph:
    """Find the nearest neighbours of every row, with the row itself left out.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The rows, or their distances if ``metric="precomputed"``.
    n_neighbors : int
        How many neighbours each row gets, at most ``n_samples - 1``.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn knows, or a function of two rows.
    exact : bool or "auto", default="auto"
        False allows a search that finds at least 99% of the true neighbours, as measured on a
        sample of the rows. "auto" allows it from 20,000 rows. Only dense rows under the
        Euclidean, cosine and related metrics are ever searched approximately.
    metric_params : dict, optional
        Arguments of the metric, such as ``{"p": 3}`` for Minkowski's.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Returns
    -------
    NeighborGraph
        Every method that is built on neighbours takes it as ``fit(X, graph=...)``.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> graph = mf.neighbor_graph([[0.0], [1.0], [3.0]], 1)
    >>> graph.indices.ravel(), graph.distances.ravel()
    (array([1, 0, 1], dtype=int32), array([1., 1., 2.]))
    """
    rows, resolved = check_rows(X), Metric.of(metric, metric_params)
    check_count("n_neighbors", n_neighbors, rows.shape[0] - 1, f"n_samples={rows.shape[0]}")
    if resolved.is_precomputed:
        rows = check_distance_matrix(rows, directed=True)
    return NeighborSearch(rows, resolved, requested_accuracy(exact)).graph(n_neighbors)
