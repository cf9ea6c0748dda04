"""A fitted embedding of distinct points, and what it says about new rows."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, NonNegativeInt, Rows, Shape

# Enough neighbours to average out chance, and few enough to stay local.
_NOVELTY_NEIGHBORS = 10
# Bounds the neighbour lists that `transform` holds at once.
_TRANSFORM_BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class FittedMap:
    """The training points, their coordinates, and the out-of-sample extension."""

    points: Points
    layout: Annotated[FloatArray, Shape("points", "components")]
    extension: Extension
    n_fitted_neighbors: NonNegativeInt
    #: The training rows' mean distances to their nearest points, ascending.
    spacings: Annotated[FloatArray, Shape("rows")]

    @classmethod
    def of(cls, points: Points, graph: NeighborGraph, found: Embedding, dtype: np.dtype) -> Self:
        spacings = np.sort(_spacing(graph)[points.point_of_row])
        layout = np.ascontiguousarray(found.coordinates, dtype)
        return cls(points, layout, found.extension, graph.n_neighbors, spacings)

    def transform(self, rows: Rows) -> FloatArray:
        """The coordinates of new rows."""
        n_rows = rows.shape[0]
        if len(self.points) == 1:
            return np.zeros((n_rows, self.layout.shape[1]))
        if n_rows <= _TRANSFORM_BLOCK:
            return self.extension.transform(rows, self.points, self.layout)
        starts = range(0, n_rows, _TRANSFORM_BLOCK)
        return np.vstack([self.transform(rows[i : i + _TRANSFORM_BLOCK]) for i in starts])

    def neighbors_before_and_after(self, rows: Rows, count: int) -> tuple[IndexArray, IndexArray]:
        """The nearest points of new rows, in the data and on the map."""
        before = self.points.query(rows, count)
        placed = np.ascontiguousarray(self.transform(rows))
        after = NeighborSearch(self.layout, Metric()).query(placed, before.n_neighbors)
        return before.indices, after.indices

    def novelty(self, rows: Rows) -> FloatArray:
        """For each new row, the share of training rows that lie closer to their neighbours."""
        count = max(min(self.n_fitted_neighbors, _NOVELTY_NEIGHBORS), 1)
        spacings = _spacing(self.points.query(rows, count))
        return np.searchsorted(self.spacings, spacings) / len(self.spacings)


def _spacing(neighbors: NeighborGraph) -> FloatArray:
    nearest = neighbors.distances[:, :_NOVELTY_NEIGHBORS]
    return nearest.sum(axis=1, dtype=np.float64) / max(nearest.shape[1], 1)
