"""The distinct training rows that neighbourhood methods work on."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast._input.distinct import first_copies, number_distinct
from manifold_fast._input.precomputed import check_distance_matrix
from manifold_fast._types import Data, IndexArray, Rows, Shape
from manifold_fast.neighbors._graph import NeighborGraph
from manifold_fast.neighbors._metric import Metric
from manifold_fast.neighbors._search import Exactness, NeighborSearch


@dataclass(frozen=True, eq=False)
class Points:
    """A private copy of the training rows, with each set of copies merged into one point."""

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

    def query(self, queries: Rows, n_neighbors: int) -> NeighborGraph:
        """The nearest points of new rows; all the points, if there are no more than that."""
        if self.metric.is_precomputed:
            queries = queries[:, self.first_row]
        return self.search.query(queries, min(n_neighbors, len(self)))


def find_points(
    rows: Rows, metric: Metric, n_neighbors: int, *, given: Data = None, exact: Exactness = "auto"
) -> tuple[Points, NeighborGraph]:
    """Merge copies and find the points' neighbours, at most one fewer than there are points.

    ``given`` is the user's ``graph=``, which stands in for the search.
    """
    if metric.is_precomputed:
        rows = check_distance_matrix(rows)
    first_row, point_of_row = number_distinct(first_copies(rows))
    values = rows[np.ix_(first_row, first_row)] if metric.is_precomputed else rows[first_row]
    points = Points(NeighborSearch(values, metric, exact), first_row, point_of_row)
    return points, points.search.graph(min(n_neighbors, len(points) - 1))
