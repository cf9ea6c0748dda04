"""The true neighbours of a sample of the rows, by which a search is planned and measured."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from manifold_fast._search.graph import NeighborGraph, without_self
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, Rows
from manifold_fast.distributed._lists import empty_lists, merge_lists
from manifold_fast.distributed._passes import Passes, Piece, results

_ROUNDING = 1e-7
# The rows in one index, for each query. A larger one costs more to build than it saves.
_INDEXED = 20


@dataclass(frozen=True, eq=False)
class Reference:
    ids: IndexArray
    #: Their nearest other rows, and the distances to those and to one more, if there is one.
    neighbors: IndexArray
    distances: FloatArray

    @classmethod
    def of(cls, passes: Passes, sample: Piece, metric: Metric, count: int) -> Self:
        n_queries, width = len(sample.ids), min(count + 2, int(passes.is_seen.sum()))
        best = empty_lists(n_queries, width, np.float64)
        tasks = passes.tasks(partial(_nearest, sample.rows, metric, width))
        for names, found in results("Searching a sample exactly", tasks):
            merge_lists(best, np.arange(n_queries), names, found)
        others = without_self(best, sample.ids)
        return cls(sample.ids, others.indices[:, :count], others.distances)

    @property
    def is_tied(self) -> np.ndarray:
        """Which neighbours are no nearer than a row that is not listed."""
        count = self.neighbors.shape[1]
        return (self.distances[:, :count, None] == self.distances[:, None, count:]).any(axis=2)

    def shares_found(self, graph: NeighborGraph, nodes: IndexArray) -> FloatArray:
        """The recall of each sampled row that has a list. ``nodes`` has each row's, or else -1.

        A tie with the last true neighbour counts, and so does a row that is merged with one.
        """
        count, own, true = self.neighbors.shape[1], nodes[self.ids], nodes[self.neighbors]
        listed = np.c_[own, graph.indices[own]]
        # A map's graph has no zeros, so surplus duplicates cannot be known by their distance.
        is_waived = (true < 0) | (self.is_tied & (self.distances[:, :count] == 0))
        by_name = ((true[:, :, None] == listed[:, None]).any(axis=2) | is_waived).mean(axis=1)
        limits = self.distances[:, count - 1 : count] * (1 + _ROUNDING)
        by_distance = (graph.distances[own, :count] <= limits).mean(axis=1)
        return np.maximum(by_name, by_distance)[own >= 0]


def lower_bound(shares: FloatArray) -> float:
    """Two standard errors below the mean."""
    return float(shares.mean() - 2 * shares.std() / np.sqrt(len(shares))) if len(shares) else 1.0


def _nearest(
    queries: Rows, metric: Metric, count: int, piece: Piece
) -> tuple[IndexArray, NeighborGraph]:
    n_queries = queries.shape[0]
    best, step = (
        empty_lists(n_queries, min(count, len(piece.ids)), np.float64),
        _INDEXED * n_queries,
    )
    for start in range(0, len(piece.ids), step):
        ids, rows = piece.ids[start : start + step], piece.rows[start : start + step]
        found = NeighborSearch(rows, metric).query(queries, min(count, len(ids)))
        merge_lists(best, np.arange(n_queries), ids, found)
    names, places = np.unique(best.indices, return_inverse=True)
    return names, NeighborGraph(places.astype(np.int32), best.distances)
