"""The unique training rows that neighbourhood methods work on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import scipy.sparse as sp

from manifold_fast._caching import Caching
from manifold_fast._input.duplicates import unique_rows
from manifold_fast._input.memory import require_graph_memory
from manifold_fast._input.precomputed import USE_AFFINITY, check_distance_matrix, refuse_negative
from manifold_fast._input.rows import private_copy
from manifold_fast._linalg.blocks import stack_rows
from manifold_fast._search.accuracy import NEARLY_EXACT, Accuracy
from manifold_fast._search.duplicates import (
    first_equal_up_to_rounding,
    first_interchangeable,
    without_zeros,
)
from manifold_fast._search.fingerprints import Fingerprints, may_be_far_from_itself, put_first
from manifold_fast._search.given import check_given_graph, complete_graph, subgraph
from manifold_fast._search.graph import NeighborGraph, entry_rows, without_self
from manifold_fast._search.lazy_rows import LazyRows, QuantizedRows, SelectedRows, select_rows
from manifold_fast._search.merging import (
    merge_graph,
    merge_queries,
    mirrored,
    widened,
    with_zeros_at,
)
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.quantization import borrowed, compact_copy, corrected, exact_copy
from manifold_fast._search.query_plan import QueryPlan
from manifold_fast._search.search import NeighborSearch
from manifold_fast._search.ties import (
    ShuffledSearch,
    hash_order,
    is_at,
    spread_unrelated,
    survey_ties,
)
from manifold_fast._types import Data, FloatArray, IndexArray, Mask, Rows, Shape

# Isolated points are set aside only if this many others remain to make a map of.
_MIN_RELATED_POINTS = 3
# Among many rows at distance zero that differ by their gaps, each new search finds a few more
# duplicates. Below this share of those rows, they do not repay another search.
_MIN_MERGED_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Points(Caching):
    """The training rows, with each set of duplicates merged into one point.

    They are a private copy, unless `find_points` has borrowed them. `detached` then makes one.
    """

    search: NeighborSearch
    first_row: Annotated[IndexArray, Shape("points", below="rows")]
    #: An isolated row has no point. Its entry is 0, so that indexing by this array stays valid.
    point_of_row: Annotated[IndexArray, Shape("rows", below="points")]
    #: Whether tied neighbours are listed in the order of their hashes, and not by index.
    shuffles_ties: bool = False
    #: The distance between rows that share nothing, if the data has such a distance.
    unrelated_distance: float | None = None
    #: The rows that `without_isolated` has set aside, and their values.
    isolated_rows: Annotated[IndexArray, Shape("isolated", below="rows")] = field(
        default_factory=lambda: np.empty(0, np.int32)
    )
    isolated_values: Annotated[Rows | None, Shape("isolated", "search_columns", finite=False)] = (
        None
    )
    #: From this distance on, rows count as sharing nothing too.
    cutoff: float | None = None
    #: That of `tie_breaking_search`, in a saved model.
    query_plan: QueryPlan | None = None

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

    def detached(self, distances: FloatArray) -> "Points":
        """The points for a model to keep. Borrowed rows may become codes.

        ``distances`` has a row for each point, from its nearest neighbour's to its tenth's.
        """
        if not isinstance(values := self.values, SelectedRows):
            return self
        # Rounding would move rows across a distance that sets them apart. It keeps right angles.
        has_limit = self.unrelated_distance is not None and not self.metric.is_angular
        if has_limit or self.cutoff is not None or not distances.size:
            return replace(self, search=replace(self.search, rows=exact_copy(values)))
        kept = compact_copy(values, self.metric, distances)
        return replace(self, search=replace(self.search, rows=kept))

    def with_query_plan(self, n_neighbors: int) -> "Points":
        """The points with what lets a loaded model `query` this many neighbours at once."""
        plan = self.tie_breaking_search.plan_queries(min(n_neighbors, len(self)))
        return replace(self, query_plan=plan)

    def training_rows(self) -> Rows:
        """All the training rows, with duplicates and isolated rows put back."""
        sources, values, isolated = self.point_of_row.copy(), self.values, self.isolated_rows
        if self.metric.is_precomputed:
            values = values[sources][:, sources]
            if len(isolated):
                values[isolated] = values[:, isolated] = self.unrelated_distance or np.inf
                values[isolated, isolated] = 0
            return values
        values = values[:] if isinstance(values, LazyRows) else values
        if self.isolated_values is not None:
            values = stack_rows([values, self.isolated_values.astype(values.dtype)])
            sources[isolated] = len(self) + np.arange(len(isolated))
        return values[sources]

    def query(self, queries: Rows, n_neighbors: int) -> NeighborGraph:
        """The nearest points of new rows; all the points, if there are no more than that.

        A training row has its own point first, at distance zero. No row has two zeros.
        """
        n_neighbors, to_points = min(n_neighbors, len(self)), self._as_queries(queries)
        if self.is_graph and self._has_duplicates and _stores_enough(queries, n_neighbors):
            to_points = widened(to_points, self.values, n_neighbors, skip_self=False)
        found = self.nearest(to_points, n_neighbors)
        is_ambiguous = (found.distances[:, 1:2] == 0).any(axis=1)
        found.distances[is_ambiguous] = without_zeros(found.distances[is_ambiguous])
        is_doubtful = is_ambiguous | self.is_unrelated(found) | may_be_far_from_itself(self.metric)
        is_doubtful |= isinstance(self.values, QuantizedRows)
        if n_neighbors and len(doubtful := np.flatnonzero(is_doubtful)):
            known, owners = self._fingerprints.find(to_points[doubtful])
            put_first(found, doubtful[known], owners)
        return found

    def nearest(self, queries: Rows, n_neighbors: int, is_batch: bool = False) -> NeighborGraph:
        """The nearest points by distance alone, which need not single out a training row's."""
        found, values = self.tie_breaking_search.query(queries, n_neighbors, is_batch), self.values
        return corrected(found, values, self.metric) if isinstance(values, QuantizedRows) else found

    def radius_query(self, queries: Rows, radius: float) -> sp.csr_array:
        """The distances from new rows to the points within ``radius``. Zeros are stored."""
        return self.search.radius_query(self._as_queries(queries), radius)

    def distances_between(self, left: IndexArray, right: IndexArray) -> FloatArray:
        """The distance from each of the points ``left`` to each of ``right``."""
        if self.metric.is_precomputed:
            return self.values[np.ix_(left, right)]
        return pairwise_distances(self.values[left], self.values[right], self.metric)

    def is_unrelated(self, neighbors: NeighborGraph) -> Mask:
        """Which rows share nothing with any point, given their nearest points."""
        nearest = neighbors.distances[:, :1].min(axis=1, initial=np.inf)
        is_cut = self.cutoff is not None and nearest >= self.cutoff
        return is_at(nearest, self.unrelated_distance) | is_cut

    @property
    def tie_order(self) -> IndexArray:
        """The points in the order in which tied ones are listed."""
        return hash_order(self.values, self.metric) if self.shuffles_ties else np.arange(len(self))

    @cached_property
    def tie_breaking_search(self) -> NeighborSearch | ShuffledSearch:
        """`search`, with tied neighbours in `tie_order`."""
        search = ShuffledSearch(self.search, self.tie_order) if self.shuffles_ties else self.search
        if self.query_plan is not None:
            search.adopt(self.query_plan)
        return search

    def _as_queries(self, rows: Rows) -> Rows:
        """Precomputed distances to the training rows become distances to the points."""
        if self.metric.is_precomputed and self._has_duplicates:
            refuse_negative(rows)
            kept = np.delete(np.arange(len(self.point_of_row)), self.isolated_rows)
            rows = rows[:, kept] if len(self.isolated_rows) else rows
            rows = merge_queries(rows, self.point_of_row[kept], len(self))
        if self.is_graph and not isinstance(rows, np.ndarray):
            # A graph may leave out its diagonal. A query that stores a zero names its point.
            known, owners = self._fingerprints.find(rows)
            is_unnamed = ~np.isin(known, entry_rows(rows)[rows.data == 0])
            rows = with_zeros_at(rows, known[is_unnamed], owners[is_unnamed])
        return rows

    @property
    def _has_duplicates(self) -> bool:
        return len(self) < len(self.point_of_row)

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self.values)


class PointSource(ABC):
    """A ``graph=`` that stands for rows which are held elsewhere, and finds their points itself."""

    @abstractmethod
    def find_points(
        self,
        metric: Metric,
        n_neighbors: int,
        accuracy: Accuracy,
        bytes_per_edge: int,
        unique: bool,
    ) -> tuple[Points, NeighborGraph]: ...


def find_points(
    rows: Rows,
    metric: Metric,
    n_neighbors: int,
    *,
    given: Data = None,
    accuracy: Accuracy = NEARLY_EXACT,
    bytes_per_edge: int = 0,
    may_borrow: bool = False,
    unique: bool = True,
) -> tuple[Points, NeighborGraph]:
    """Merge duplicates and find the points' neighbours, at most one fewer than there are points.

    Duplicates are equal up to rounding, or have equal distances to all other rows. All distances in
    the graph are positive. ``given`` is the user's ``graph=``, which stands in for the search.
    ``bytes_per_edge`` is the caller's peak, by which a job is refused before the search. With
    ``may_borrow``, the points of an approximate search may be `LazyRows` that read ``rows``.
    Without ``unique``, every row is a point of its own.
    """
    if isinstance(given, PointSource):
        return given.find_points(metric, n_neighbors, accuracy, bytes_per_edge, unique)
    metric = metric.fitted_to(rows)
    checked = check_distance_matrix(rows) if metric.is_precomputed else rows
    if may_borrow and not accuracy.is_exact(rows.shape[0], n_neighbors):
        checked = borrowed(checked, metric)
    if metric.is_precomputed and sp.issparse(checked):
        checked = mirrored(checked)
    if not unique or (metric.is_precomputed and sp.issparse(checked)):
        first: IndexArray = np.arange(rows.shape[0])
    else:
        first = first_equal_up_to_rounding(checked, metric)
    first_row, point_of_row = unique_rows(first)
    require_graph_memory(len(first_row), n_neighbors, bytes_per_edge)
    known = None
    if given is not None:
        known = subgraph(check_given_graph(given, checked, metric, n_neighbors), first_row)

    while True:
        count = min(n_neighbors, len(first_row) - 1)
        values = _unique_values(checked, metric, first_row, point_of_row, count)
        ties = survey_ties(values, metric)
        search = NeighborSearch(values, metric, accuracy)
        points = Points(search, first_row, point_of_row, ties.are_common, ties.unrelated_distance)
        if known is None or metric.is_precomputed:
            graph = points.tie_breaking_search.graph(count)
        else:
            graph = complete_graph(known, points.tie_breaking_search, count)
        if graph.distances[:, :1].all():
            break
        kept, merged = unique_rows(first_interchangeable(graph, values, metric))
        n_zeros = np.count_nonzero(graph.distances[:, 0] == 0)
        if not unique or len(points) - len(kept) <= _MIN_MERGED_SHARE * n_zeros:
            _refuse_adjacency(points)
            graph = NeighborGraph(graph.indices, without_zeros(graph.distances))
            break
        first_row, point_of_row = first_row[kept], merged[point_of_row]
        known = subgraph(graph, kept)

    spread_unrelated(graph, values, metric, ties)
    if values is rows:
        points = replace(points, search=NeighborSearch(private_copy(rows), metric, accuracy))
    return points, graph


def without_isolated(points: Points, graph: NeighborGraph) -> tuple[Points, NeighborGraph]:
    """The points and their graph, less the points that share nothing with any other.

    A row of zeros under cosine is one. Its neighbours are arbitrary, so it must not pull on them.
    """
    is_isolated = points.is_unrelated(graph)
    if is_isolated.any() and not points.search.accuracy.is_exact(len(points), graph.n_neighbors):
        # Approximate search can miss a row's few related points.
        suspects, exact = np.flatnonzero(is_isolated), NeighborSearch(points.values, points.metric)
        found = without_self(exact.query(points.values[suspects], graph.n_neighbors + 1), suspects)
        graph.indices[suspects], graph.distances[suspects] = found.indices, found.distances
        is_isolated = points.is_unrelated(graph)
    kept = np.flatnonzero(~is_isolated)
    if not _MIN_RELATED_POINTS <= len(kept) < len(points):
        return points, graph
    metric, values = points.metric, points.values
    rows = np.flatnonzero(is_isolated[points.point_of_row])
    numbers = np.where(is_isolated, 0, np.cumsum(~is_isolated) - 1).astype(np.int32)
    related = values[np.ix_(kept, kept)] if metric.is_precomputed else select_rows(values, kept)
    rest = replace(
        points,
        search=NeighborSearch(related, metric, points.search.accuracy),
        first_row=points.first_row[kept],
        point_of_row=numbers[points.point_of_row],
        isolated_rows=rows,
        isolated_values=None
        if metric.is_precomputed
        else values[points.point_of_row[rows]].astype(graph.distances.dtype),
    )
    count = min(graph.n_neighbors, len(kept) - 1)
    graph = complete_graph(subgraph(graph, kept), rest.tie_breaking_search, count)
    graph = NeighborGraph(graph.indices, without_zeros(graph.distances))
    spread_unrelated(graph, related, metric, survey_ties(related, metric))
    return rest, graph


def _stores_enough(queries: Rows, n_neighbors: int) -> bool:
    return not isinstance(queries, np.ndarray) and np.diff(queries.indptr).min() >= n_neighbors


def _unique_values(
    rows: Rows, metric: Metric, first_row: IndexArray, point_of_row: IndexArray, n_neighbors: int
) -> Rows:
    """A copy of the unique rows. Lazy rows, and distances without duplicates, are not copied."""
    if len(first_row) == len(point_of_row):
        return rows if metric.is_precomputed or isinstance(rows, LazyRows) else private_copy(rows)
    if not metric.is_precomputed:
        return select_rows(rows, first_row)
    if isinstance(rows, np.ndarray):
        return rows[np.ix_(first_row, first_row)]
    return merge_graph(rows, point_of_row, n_neighbors)


def _refuse_adjacency(points: Points) -> None:
    """Refuse a dense matrix whose zeros stand for missing edges."""
    values = points.values
    if points.metric.is_precomputed and not points.is_graph:
        n_pairs = len(points) * (len(points) - 1)
        if np.count_nonzero(values) < n_pairs / 2:
            raise ValueError(
                "Most of these precomputed distances are zero, between rows that differ. If zero "
                f"means no edge, pass a sparse matrix. {USE_AFFINITY}"
            )
