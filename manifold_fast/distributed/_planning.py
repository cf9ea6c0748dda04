"""Chooses the shards of an approximate search, and their overlap, from a sample of the rows."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from math import ceil, sqrt

import numpy as np

from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._types import FloatArray, Rows
from manifold_fast.distributed._features import Features
from manifold_fast.distributed._partition import Cells, Partition, Shards
from manifold_fast.distributed._passes import Passes, Piece
from manifold_fast.distributed._reference import Reference, lower_bound


@dataclass(frozen=True)
class Options:
    #: What the search of one shard may hold: copies of its rows, lists, and an index.
    task_bytes: int = 600_000_000
    row_copies: int = 4
    bytes_per_edge: int = 32
    index_bytes_per_row: int = 400
    least_rows_per_neighbor: int = 8
    #: Larger shards overlap less, and more of them keep more workers busy. So both their size and
    #: their number grow as the root of the rows.
    rows_per_root: int = 125
    #: More cells let the borders follow the data, and each costs every row a distance.
    cells_per_shard: int = 16
    cell_limits: tuple[int, int] = (256, 4096)
    sampled_per_cell: int = 32
    #: These rows play no part in k-means, so they show how the others will be routed.
    held_out_share: float = 0.25
    #: Within these limits, the rows that are searched exactly should show this many misses.
    reference_misses: int = 200
    reference_limits: tuple[int, int] = (384, 2048)
    #: The rows searched, for each row. The least sews up the borders even if they hold too few
    #: pairs to show in the recall. Up to the most, the overlap counts as cheap.
    overlaps: tuple[float, float] = (1.1, 1.5)


OPTIONS = Options()


class Planner:
    """Holds a sample and its true neighbours. The ``recall`` applies to the ``n_nearest``."""

    def __init__(
        self, passes: Passes, metric: Metric, n_neighbors: int, n_nearest: int, recall: float
    ) -> None:
        self._passes, self._metric = passes, metric
        ids = np.flatnonzero(passes.is_seen)
        self._n_rows = len(ids)
        # The sample sets the size of the shards, so it is drawn for a guess at their number.
        n_cells = OPTIONS.cells_per_shard * sqrt(len(ids)) / OPTIONS.rows_per_root
        self._n_cells = int(np.clip(n_cells, *OPTIONS.cell_limits))
        size = min(int(self._n_cells * OPTIONS.sampled_per_cell), len(ids))
        chosen = np.random.default_rng(0).choice(ids, size, replace=False)
        #: Rows in random order.
        self.sample = rows = passes.take(chosen)
        self.dtype = pairwise_distances(rows[:8], rows[:64], metric).dtype
        self._n_held_out = ceil(OPTIONS.held_out_share * size)
        wanted = OPTIONS.reference_misses / ((1 - recall) * min(n_nearest, 20) or np.inf)
        queries = slice(min(int(np.clip(wanted, *OPTIONS.reference_limits)), self._n_held_out))
        self.reference = Reference.of(
            passes, Piece(chosen[queries], rows[queries]), metric, n_nearest
        )
        self._capacity = _capacity(rows, n_neighbors)

    def whole(self) -> Partition:
        """The partition under which all pairs meet."""
        return Partition(None, 1, np.array([self._n_rows]), self._capacity)

    def partition(self, recall: float, aim: float) -> Partition:
        """A cheap partition under which this share of the neighbours meet."""
        own_rows = min(self._capacity / 2, OPTIONS.rows_per_root * sqrt(self._n_rows))
        count = ceil(self._n_rows / own_rows)
        if count == 1 or recall == 1:
            return self.whole()
        best = self._calibrated(self._cells.grouped(count), recall, aim)
        while best.n_parts.max() > 2:  # Smaller shards may spare the dealing.
            count *= 2
            finer = self._calibrated(self._cells.grouped(count), recall, aim)
            if finer.n_searched >= best.n_searched:
                return min(best, self.whole(), key=lambda each: each.n_searched)
            best = finer
        return best

    def _calibrated(self, shards: Shards, recall: float, aim: float) -> Partition:
        ratios, reference = shards.ratios(self.sample[: self._n_held_out]), self.reference
        others = shards.ratios(self._neighbor_rows).reshape(-1, *reference.neighbors.shape)
        meetings = np.maximum(ratios[:, : len(reference.ids), None], others).min(axis=0)
        meetings[reference.is_tied] = 1
        places = np.minimum(np.multiply(OPTIONS.overlaps, ratios.shape[1]), ratios.size - 1)
        least, most = np.sort(ratios, axis=None)[places.astype(int)]
        margin = max(_margin_for(meetings, recall), least, min(_margin_for(meetings, aim), most))
        sizes = (ratios <= margin).mean(axis=1) * self._n_rows
        return Partition(shards, float(margin), sizes, self._capacity)

    @cached_property
    def _cells(self) -> Cells:
        features = Features.for_search(self.sample, self._metric)
        return Cells.of(self.sample[self._n_held_out :], features, self._n_cells)

    @cached_property
    def _neighbor_rows(self) -> Rows:
        return self._passes.take(self.reference.neighbors.ravel())


def _capacity(sample: Rows, n_neighbors: int) -> int:
    """The most rows that one task may search."""
    n_bytes = sample.nbytes if isinstance(sample, np.ndarray) else 2 * sample.data.nbytes
    row_bytes = OPTIONS.row_copies * n_bytes / sample.shape[0] + OPTIONS.index_bytes_per_row
    row_bytes += OPTIONS.bytes_per_edge * n_neighbors
    return max(int(OPTIONS.task_bytes / row_bytes), OPTIONS.least_rows_per_neighbor * n_neighbors)


def _margin_for(meetings: FloatArray, recall: float) -> float:
    """The least margin that reaches the recall, from the margins at which the pairs meet."""
    margins = np.unique(meetings)
    place = bisect_left(margins, recall, key=lambda m: lower_bound((meetings <= m).mean(axis=1)))
    return float(margins[min(place, len(margins) - 1)])
