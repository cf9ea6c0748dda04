"""A fitted embedding of distinct points, and what it says about new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from manifold_fast._caching import Caching
from manifold_fast._graph.extension import Embedding, Extension, place_apart
from manifold_fast._graph.inverse import inverse_map
from manifold_fast._input.mixed_table import MixedTable
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, FloatArray, IndexArray, NDArray, NonNegativeInt, Rows, Shape

# Enough neighbours to average out chance, and few enough to stay local.
_NOVELTY_NEIGHBORS = 10
# Bounds what `transform` holds at once. An edge has an index, a distance and a few weights, beside
# the neighbour's coordinates. A search keeps some candidates however few neighbours are wanted.
_TRANSFORM_BYTES, _BYTES_PER_EDGE, _LEAST_EDGES = 2**27, 48, 32


class Spacing(NamedTuple):
    """All that a fitted map needs of the neighbour graph: how far apart the points lie."""

    n_nearest: int
    #: Each point's mean distance to its ``n_nearest`` nearest, and that over the mean of theirs.
    means: FloatArray
    ratios: FloatArray
    #: The distances to the first and the last of them.
    ends: FloatArray

    @classmethod
    def of(cls, graph: NeighborGraph) -> Self:
        nearest = graph.distances[:, :_NOVELTY_NEIGHBORS]
        count, means = nearest.shape[1], _row_means(nearest)
        ends = nearest.take([0, -1], axis=1) if count else nearest
        return cls(count, means, _ratios(means, graph.indices[:, :count], means), ends)


@dataclass(frozen=True, eq=False)
class FittedMap(Caching):
    """The training points, their coordinates, and the out-of-sample extension."""

    points: Points
    layout: Annotated[FloatArray, Shape("points", "components")]
    extension: Extension
    n_spacing_neighbors: NonNegativeInt
    #: Each point's mean distance to that many nearest others. None stands for an even density.
    spacings: Annotated[FloatArray, Shape("points")] | None
    #: Each training row's spacing over the mean spacing of those neighbours, ascending.
    ratios: Annotated[FloatArray, Shape("rows")]
    #: The place of isolated rows, once the map has grown. It stays where it first was.
    first_isolated_place: Annotated[FloatArray, Shape("components")] | None = None

    @classmethod
    def of(cls, points: Points, spacing: Spacing, found: Embedding, dtype: np.dtype) -> Self:
        ratios = spacing.ratios[points.point_of_row]
        ratios.sort()
        layout, kept = np.ascontiguousarray(found.coordinates, dtype), points.detached(spacing.ends)
        return cls(kept, layout, found.extension, spacing.n_nearest, spacing.means, ratios)

    def with_query_plan(self) -> Self:
        """The map as it is saved, so that `transform` answers at once after it is loaded."""
        return replace(self, points=self.points.with_query_plan(max(self.extension.n_neighbors, 2)))

    def grown(
        self, points: Points, neighbors: NeighborGraph, layout: FloatArray, extension: Extension
    ) -> "FittedMap":
        """The map with added points, whose lists are ``neighbors``. Earlier spacings are kept."""
        count = self.n_spacing_neighbors or min(neighbors.n_neighbors, _NOVELTY_NEIGHBORS)
        own, spacings = _row_means(neighbors.distances[:, :count]), self.spacings
        spacings = None if spacings is None else np.r_[spacings, own]
        # A duplicate of an earlier row says nothing new, so it takes an even sample of the ratios.
        n_others = len(points.point_of_row) - len(own)
        others = self.ratios[np.arange(n_others) * len(self.ratios) // n_others]
        ratios = np.sort(np.r_[others, _ratios(own, neighbors.indices[:, :count], spacings)])
        is_taken = len(self.points.isolated_rows) > 0
        apart = self.isolated_place if is_taken else None
        return FittedMap(points, layout, extension, count, spacings, ratios, apart)

    @cached_property
    def isolated_place(self) -> FloatArray:
        """Where the rows that share nothing with any point lie."""
        kept = self.first_isolated_place
        return place_apart(self.layout) if kept is None else kept

    def place_isolated(self, rows: Rows | None) -> FloatArray:
        """The coordinates of isolated rows, which are None if the metric is precomputed.

        A cutoff leaves them NaN. But a row of zeros, such as a text of stop words, is ordinary
        input and keeps its place.
        """
        if self.points.cutoff is None:
            return self.isolated_place
        if rows is None:
            return np.full_like(self.isolated_place, np.nan)
        return np.where((rows != 0).sum(axis=1)[:, None] == 0, self.isolated_place, np.nan)

    def transform(self, rows: Rows) -> FloatArray:
        """The coordinates of new rows."""
        n_rows = rows.shape[0]
        if len(self.points) == 1:
            return self.layout.repeat(n_rows, axis=0)
        n_edges = max(min(self.extension.n_neighbors, len(self.points)), _LEAST_EDGES)
        row_bytes = n_edges * (_BYTES_PER_EDGE + 8 * self.layout.shape[1])
        if self.points.metric.is_precomputed and isinstance(rows, np.ndarray):
            row_bytes += rows[:1].nbytes  # The columns of the distinct points are copied.
        step = _TRANSFORM_BYTES // row_bytes + 1
        if n_rows <= step:
            return self.extension.transform(rows, self.points, self.layout, self.place_isolated)
        return np.vstack([self.transform(rows[i : i + step]) for i in range(0, n_rows, step)])

    def neighbors_before_and_after(self, rows: Rows, count: int) -> tuple[IndexArray, IndexArray]:
        """The nearest points of new rows, in the data and on the map."""
        before = self.points.query(rows, count)
        placed = np.ascontiguousarray(self.transform(rows))
        after = self._layout_search.query(placed, before.n_neighbors)
        return before.indices, after.indices

    def inverse(self, coordinates: FloatArray, table: MixedTable | None = None) -> Data:
        """The rows that coordinates stand for."""
        points = self.points
        return inverse_map(coordinates, self._layout_search, points.values, points.metric, table)

    @cached_property
    def _layout_search(self) -> NeighborSearch:
        return NeighborSearch(self.layout, Metric())

    def novelty(self, rows: Rows) -> FloatArray:
        """The rank of each new row's simplified local outlier factor among the training rows'."""
        nearest = self.points.query(rows, max(self.n_spacing_neighbors, 1))
        ratios = _ratios(_row_means(nearest.distances), nearest.indices, self.spacings)
        return np.searchsorted(self.ratios, ratios) / len(self.ratios)


def _ratios(own: FloatArray, indices: IndexArray, spacings: FloatArray | None) -> FloatArray:
    if spacings is None:
        return own
    around = _row_means(indices, spacings.take)
    return own / np.where(around > 0, around, 1)


def _row_means(table: NDArray[Any], read: Callable[[Any], FloatArray] = np.asarray) -> FloatArray:
    """The mean of each row of ``read(table)``."""
    sums = np.empty(len(table))

    def add(block: slice) -> None:
        read(table[block]).sum(axis=1, dtype=np.float64, out=sums[block])

    for_each_block(add, len(table), block_rows(table.shape[1]))
    sums /= max(table.shape[1], 1)
    return sums
