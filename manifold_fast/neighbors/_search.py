"""A set of rows that can be searched."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.rows import check_rows
from manifold_fast._types import Count, Data, FloatArray, IndexArray, MetricName, Rows, Shape
from manifold_fast.neighbors._graph import NeighborGraph
from manifold_fast.neighbors._metric import Metric

Exactness = bool | Literal["auto"]


@dataclass(eq=False)
class NeighborSearch:
    """Finds the nearest of ``rows``, which it keeps and which nobody may change."""

    rows: Annotated[Rows, Shape("points", "search_columns")]
    metric: Metric
    exact: Exactness = True

    def graph(self, n_neighbors: int) -> NeighborGraph:
        """The neighbours of each row among the others."""
        return self._search(self.rows, n_neighbors, skip_self=True)

    def query(self, queries: Rows, n_neighbors: int) -> NeighborGraph:
        """The neighbours of new rows. No row's result depends on the others."""
        return self._search(queries, n_neighbors, skip_self=False)

    def _search(self, queries: Rows, n_neighbors: int, skip_self: bool) -> NeighborGraph:
        def nearest(block: FloatArray, start: int) -> tuple[IndexArray, FloatArray]:
            if skip_self:
                block = block.copy()
                np.fill_diagonal(block[:, start:], np.inf)
            indices = np.argsort(block, axis=1, kind="stable")[:, :n_neighbors]
            return indices.astype(np.int32), np.take_along_axis(block, indices, axis=1)

        name, parameters = self.metric.name, self.metric.parameters
        if name == "euclidean" and isinstance(queries, np.ndarray):
            name, parameters = "minkowski", {"p": 2}
        blocks = pairwise_distances_chunked(
            queries, self.rows, reduce_func=nearest, metric=name, **parameters
        )
        indices, distances = map(np.concatenate, zip(*blocks, strict=True))
        return NeighborGraph(indices, distances.astype(self.rows.dtype))


@public_function
def neighbor_graph(
    X: Data,
    n_neighbors: Count,
    *,
    metric: MetricName = "euclidean",
    exact: Exactness = "auto",
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> NeighborGraph:
    """Find the nearest neighbours of every row, with the row itself left out."""
    rows = check_rows(X)
    check_count("n_neighbors", n_neighbors, rows.shape[0] - 1, f"n_samples={rows.shape[0]}")
    return NeighborSearch(rows, Metric.of(metric, metric_params), exact).graph(n_neighbors)
