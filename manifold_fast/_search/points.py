"""The unique training rows that neighbourhood methods work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import scipy.sparse as sp

from manifold_fast._caching import Caching
from manifold_fast._input.duplicates import first_duplicates, unique_rows
from manifold_fast._input.precomputed import check_distance_matrix, refuse_negative
from manifold_fast._input.rows import private_copy
from manifold_fast._search.accuracy import NEARLY_EXACT, Accuracy
from manifold_fast._search.fingerprints import Fingerprints
from manifold_fast._search.given import check_given_graph, complete_graph, subgraph
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.merging import merge_graph, merge_queries, mirrored, widened
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, IndexArray, Rows, Shape


@dataclass(frozen=True, eq=False)
class Points(Caching):
    """A private copy of the training rows, with each set of duplicates merged into one point."""

    search: NeighborSearch
    first_row: Annotated[IndexArray, Shape("points", below="rows")]
    point_of_row: Annotated[IndexArray, Shape("rows", below="points")]

    def __len__(self) -> int:
        return len(self.first_row)

    @property
    def values(self) -> Rows:
        """The points in the user's units, or their distances if the metric is precomputed."""
        return self.search.rows

    @property
    def metric(self) -> Metric:
        return self.search.metric

    @property
    def is_graph(self) -> bool:
        """Whether `values` is a sparse matrix of distances, which lacks most pairs."""
        return self.metric.is_precomputed and sp.issparse(self.values)

    def query(self, queries: Rows, n_neighbors: int) -> NeighborGraph:
        """The nearest points of new rows; all the points, if there are no more than that."""
        n_neighbors, to_points = min(n_neighbors, len(self)), self._as_queries(queries)
        if self.is_graph and self._has_duplicates and _stores_enough(queries, n_neighbors):
            to_points = widened(to_points, self.values, n_neighbors, skip_self=False)
        return self.search.query(to_points, n_neighbors)

    def radius_query(self, queries: Rows, radius: float) -> sp.csr_array:
        """The distances from new rows to the points within ``radius``. Zeros are stored."""
        return self.search.radius_query(self._as_queries(queries), radius)

    def _as_queries(self, rows: Rows) -> Rows:
        """Precomputed distances to the training rows become distances to the points."""
        self.metric.refuse_undefined(rows)
        if self.metric.is_precomputed and self._has_duplicates:
            refuse_negative(rows)
            rows = merge_queries(rows, self.point_of_row, len(self))
        if self.is_graph and sp.issparse(rows):
            rows = self._fingerprints.with_own_zeros(rows)
        return rows

    @property
    def _has_duplicates(self) -> bool:
        return len(self) < len(self.point_of_row)

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self.values)


def find_points(
    rows: Rows,
    metric: Metric,
    n_neighbors: int,
    *,
    given: Data = None,
    accuracy: Accuracy = NEARLY_EXACT,
) -> tuple[Points, NeighborGraph]:
    """Merge duplicates and find the points' neighbours, at most one fewer than there are points.

    Rows at distance zero are duplicates, equal or not, so all distances in the graph are positive.
    ``given`` is the user's ``graph=``, which stands in for the search.
    """
    metric.refuse_undefined(rows)
    metric = metric.fitted_to(rows)
    checked = check_distance_matrix(rows) if metric.is_precomputed else rows
    if metric.is_precomputed and sp.issparse(checked):
        checked = mirrored(checked)
    known = None if given is None else check_given_graph(given, checked, metric, n_neighbors)
    # The duplicates in a precomputed matrix show as its zeros.
    first = np.arange(rows.shape[0]) if metric.is_precomputed else first_duplicates(rows)
    while True:
        first_row, point_of_row = unique_rows(first)
        count = min(n_neighbors, len(first_row) - 1)
        values = _unique_values(checked, metric, first_row, point_of_row, count)
        search = NeighborSearch(values, metric, accuracy)
        if known is None or metric.is_precomputed:
            graph = search.graph(count)
        else:
            graph = complete_graph(subgraph(known, first_row), search, count)
        if graph.distances[:, :1].all():
            break
        first = first_row[_first_at_distance_zero(graph)][point_of_row]
    if values is rows:
        search = NeighborSearch(private_copy(rows), metric, accuracy)
    return Points(search, first_row, point_of_row), graph


def _stores_enough(queries: Rows, n_neighbors: int) -> bool:
    return not isinstance(queries, np.ndarray) and np.diff(queries.indptr).min() >= n_neighbors


def _unique_values(
    rows: Rows, metric: Metric, first_row: IndexArray, point_of_row: IndexArray, n_neighbors: int
) -> Rows:
    """A copy of the unique rows. Precomputed distances without duplicates are not copied yet."""
    if not metric.is_precomputed:
        return private_copy(rows) if len(first_row) == len(point_of_row) else rows[first_row]
    if len(first_row) == len(point_of_row):
        return rows
    if isinstance(rows, np.ndarray):
        return rows[np.ix_(first_row, first_row)]
    return merge_graph(rows, point_of_row, n_neighbors)


def _first_at_distance_zero(graph: NeighborGraph) -> IndexArray:
    """For each point, the first that a chain of zero distances joins it to."""
    own = np.arange(graph.n_samples, dtype=np.int32)[:, None]
    links = NeighborGraph(np.where(graph.distances == 0, graph.indices, own), graph.distances)
    labels = links.component_labels()
    return np.unique(labels, return_index=True)[1][labels]
