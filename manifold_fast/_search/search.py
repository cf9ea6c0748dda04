"""A set of rows that can be searched."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._input.compact import result_dtype
from manifold_fast._input.memory import affordable_bytes, require_memory
from manifold_fast._input.mixed_table import check_rows_under
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.precomputed import check_distance_matrix, refuse_negative
from manifold_fast._progress import stage
from manifold_fast._search.accuracy import (
    DEFAULT_RECALL,
    EXACT,
    Accuracy,
    Recall,
    requested_accuracy,
)
from manifold_fast._search.graph import NeighborGraph, stored_neighbor_counts
from manifold_fast._search.indexes import Index, make_index
from manifold_fast._search.lazy_rows import QuantizedRows
from manifold_fast._search.metric import Metric
from manifold_fast._search.query_plan import QueryPlan
from manifold_fast._types import (
    CompactRows,
    Count,
    Data,
    FloatArray,
    IndexArray,
    MetricName,
    Rows,
    Shape,
    Verbosity,
)

# An index and a distance, in the kernel and in the result.
_BYTES_PER_MATCH = 24


@dataclass(eq=False)
class NeighborSearch(Caching):
    """Finds the nearest of ``rows``, which it keeps and which nobody may change.

    Under a precomputed metric, ``rows`` and queries are distances to the rows. Distances have the
    `result_dtype` of ``rows``. Except in a batch, no query's result depends on the other queries.
    """

    rows: (
        Annotated[
            Rows | CompactRows,
            Shape("points", "search_columns", finite=lambda own: not own.metric.allows_nan),
        ]
        | QuantizedRows
    )
    metric: Metric
    accuracy: Accuracy = EXACT

    def graph(self, n_neighbors: int) -> NeighborGraph:
        """The neighbours of each row among the others."""
        return self._nearest(None, n_neighbors)

    def query(self, queries: Rows, n_neighbors: int, is_batch: bool = False) -> NeighborGraph:
        """The neighbours of new rows.

        A batch of rows that join the graph gets the graph's recall, from an index that is built for
        it alone. That is far quicker than a first query, but a row's result depends on the batch.
        """
        return self._nearest(queries, n_neighbors, is_batch)

    def plan_queries(self, n_neighbors: int) -> QueryPlan | None:
        """The plan by which `query` finds this many neighbours, or None if it is exact."""
        if self.accuracy.is_exact(self.rows.shape[0], n_neighbors):
            return None
        if (searcher := self._index.approximate_searcher()) is None:
            return None
        recall = self.accuracy.of_search(n_neighbors, is_graph=False)[0]
        coding, sampled, listed, n_reranked, cosine, reached = searcher.plan(n_neighbors, recall)
        if coding < 0:
            return None
        lists = np.frombuffer(sampled, np.int32), np.frombuffer(listed, np.int32)
        return QueryPlan(n_neighbors, coding, *lists, n_reranked, cosine, reached)

    def adopt(self, plan: QueryPlan) -> None:
        """Build the index for queries from the plan of an earlier search of these rows."""
        if (searcher := self._index.approximate_searcher()) is not None:
            recall = self.accuracy.of_search(plan.n_neighbors, is_graph=False)[0]
            searcher.adopt(
                plan.n_neighbors,
                recall,
                plan.coding,
                plan.sample_lists,
                plan.row_lists,
                plan.n_reranked,
                plan.max_cosine,
                plan.recall,
            )

    def radius_graph(self, radius: float) -> sp.csr_array:
        """The distances from each row to the others within ``radius``. Zeros are stored."""
        return self.within(None, radius, by_distance=False)

    def radius_query(self, queries: Rows, radius: float) -> sp.csr_array:
        """The distances from new rows to the rows within ``radius``. Zeros are stored."""
        return self.within(queries, radius, by_distance=False)

    @stage("Neighbour search")
    def within(self, queries: Rows | None, radius: float, by_distance: bool) -> sp.csr_array:
        """As `radius_query`, or `radius_graph` for None, with each row by distance or by index."""
        self._check_queries(queries)
        layout, dtype, n_rows = self._index.layout, result_dtype(self.rows), self.rows.shape[0]
        length = layout.space.to_norm(_largest_that_rounds_to(radius, dtype))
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
            request.write(offsets, indices, lengths := np.empty(count, layout.length_dtype(dtype)))
            narrow = offsets.astype(np.int32) if count < 2**31 else offsets
            entries = layout.distances(lengths, dtype), indices, narrow
            parts.append(sp.csr_array(entries, shape=(n_queries, n_rows)))
        return parts[0] if len(parts) == 1 else sp.vstack(parts, format="csr")

    @stage("Neighbour search")
    def _nearest(
        self, queries: Rows | None, n_neighbors: int, is_batch: bool = False
    ) -> NeighborGraph:
        n_rows, skip_self = self.rows.shape[0], queries is None
        check_count("n_neighbors", n_neighbors, n_rows - skip_self, f"n_samples={n_rows}", least=0)
        if n_neighbors == 0:
            shape = (n_rows if queries is None else queries.shape[0], 0)
            return NeighborGraph(
                np.empty(shape, np.int32), np.empty(shape, result_dtype(self.rows))
            )
        self._check_queries(queries, n_neighbors)
        index, dtype = self._index, result_dtype(self.rows)
        n_edges = n_neighbors * (n_rows if queries is None else queries.shape[0])
        indices, lengths = _allocate(n_edges, index.layout.length_dtype(dtype))
        wanted = self.accuracy.of_search(n_neighbors, is_graph=skip_self or is_batch)

        def fill(approximate: bool) -> float:
            start = 0
            for count, search in index.blocks(queries, approximate):
                outputs = n_neighbors, indices[start:], lengths[start:]
                request = _native.kernels.NearestRequest(skip_self, *outputs, *wanted, is_batch)
                recall = search(request)
                start += count * n_neighbors
            return recall

        # An approximate index that cannot reach the recall on these rows returns 0.
        recall = fill(not self.accuracy.is_exact(n_rows, n_neighbors)) or fill(approximate=False)
        distances = index.layout.distances(lengths, dtype).reshape(-1, n_neighbors)
        return NeighborGraph(indices.reshape(-1, n_neighbors), distances, recall)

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

    @cached_property
    def _index(self) -> Index:
        # Threads that arrive together may each build one, and all give the same answers.
        return make_index(self.rows, self.metric)


def _allocate(n_edges: int, dtype: DTypeLike) -> tuple[IndexArray, FloatArray]:
    n_bytes = n_edges * (4 + np.dtype(dtype).itemsize)
    require_memory(n_bytes, "This neighbour graph", "Use fewer neighbours.")
    return np.empty(n_edges, np.int32), np.empty(n_edges, dtype)


def _largest_that_rounds_to(radius: float, dtype: DTypeLike) -> float:
    """Widen a radius that is a float32 distance, so that it takes in the row that it came from."""
    radius = float(radius)
    is_single = dtype == np.float32 and 0 < radius < float(np.finfo(np.float32).max)
    if is_single and float(single := np.float32(radius)) == radius:
        return radius + float(np.spacing(single)) / 2
    return radius


@public_function
def neighbor_graph(
    X: Data,
    n_neighbors: Count,
    *,
    metric: MetricName = "euclidean",
    exact: bool | Literal["auto"] = "auto",
    recall: Recall = DEFAULT_RECALL,
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: Verbosity = False,
) -> NeighborGraph:
    """Find the nearest neighbours of every row, with the row itself left out.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The rows, or their distances if ``metric="precomputed"``.
    n_neighbors : int
        How many neighbours each row gets, at most ``n_samples - 1``.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn knows, "hellinger", "gower", or a function of two rows.
    exact : bool or "auto", default="auto"
        False allows an approximate search, and "auto" allows it from 20,000 rows.
    recall : float, default=0.99
        The share of the true neighbours that an approximate search must find, as measured on a
        sample of the rows. A lower one is much quicker on embeddings. 1 is exact.
    metric_params : dict, optional
        Arguments of the metric, such as ``{"p": 3}`` for Minkowski's.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    verbose : bool, default=False
        Show the progress of the search.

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
    resolved = Metric.of(metric, metric_params)
    rows = check_rows_under(metric, X, keep_compact=not resolved.is_precomputed)
    check_count("n_neighbors", n_neighbors, rows.shape[0] - 1, f"n_samples={rows.shape[0]}")
    if resolved.is_precomputed:
        rows = check_distance_matrix(rows, directed=True)
    return NeighborSearch(rows, resolved, requested_accuracy(exact, recall)).graph(n_neighbors)
