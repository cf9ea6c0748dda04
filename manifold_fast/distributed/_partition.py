"""Cuts the rows into overlapping shards, so that most pairs of neighbours share one.

k-means cuts the space into cells, and spectral bisection groups adjacent cells into shards. A row
goes to every shard whose nearest centroid is within a factor, the margin, of its own. The margin is
the least under which enough pairs of true neighbours meet.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, pairwise
from math import ceil
from typing import Self

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from manifold_fast._input.rows import dense
from manifold_fast._types import FloatArray, IndexArray, Rows
from manifold_fast.distributed._features import Features, squared_lengths
from manifold_fast.distributed._passes import Piece

_LLOYD_STEPS = 6
# The distances from this many rows to all centroids stay in the cache.
_BATCH_ROWS = 1024
# Squared distances come from single-precision products, and are unsure by this share of them.
_ROUNDING = 1e-5
# Cells are adjacent if they are among the nearest this many of one row.
_ADJACENT_CELLS = 4


@dataclass(frozen=True, eq=False)
class Cells:
    features: Features
    centroids: FloatArray
    #: The sampled rows in each cell, and those that lie between each two.
    sizes: FloatArray
    adjacency: FloatArray

    @classmethod
    def of(cls, sample: Rows, features: Features, count: int) -> Self:
        """By k-means on a sample, which is in random order."""
        rows = features(sample)
        centroids, n_rows = dense(rows[:count]), rows.shape[0]
        for _ in range(_LLOYD_STEPS):
            cells = np.concatenate([each.argmin(axis=0) for each in _squares(rows, centroids)])
            members = sp.csr_array((np.ones(n_rows, np.float32), (cells, np.arange(n_rows))))
            members = members[np.unique(cells)]
            centroids = dense(members @ rows) / members.sum(axis=1)[:, None]
        width = min(_ADJACENT_CELLS, len(centroids))
        nearest = np.hstack(
            [each.argpartition(width - 1, axis=0)[:width] for each in _squares(rows, centroids)]
        )
        adjacency = np.zeros((len(centroids), len(centroids)))
        np.add.at(adjacency, (nearest[:, None], nearest[None]), 1)
        return cls(features, centroids, members.sum(axis=1), adjacency)

    def grouped(self, count: int) -> "Shards":
        """At most ``count`` shards of about equal size."""
        groups = list(self._bisect(np.arange(len(self.centroids)), count))
        bounds = np.cumsum([0, *map(len, groups)])
        return Shards(self.features, self.centroids[np.concatenate(groups)], bounds)

    def _bisect(self, cells: IndexArray, count: int) -> Iterator[IndexArray]:
        if count == 1 or len(cells) == 1:
            yield cells
            return
        weights = self.adjacency[np.ix_(cells, cells)]
        weights += weights.mean() / 100  # Joins separate clusters.
        laplacian = np.diag(weights.sum(axis=1)) - weights
        masses = np.diag(weights.sum(axis=1))
        cells = cells[
            scipy.linalg.eigh(laplacian, masses, subset_by_index=[1, 1])[1][:, 0].argsort()
        ]
        ends, half = np.cumsum(self.sizes[cells]), count // 2
        cut = 1 + np.abs(ends[:-1] - ends[-1] * half / count).argmin()
        yield from self._bisect(cells[:cut], half)
        yield from self._bisect(cells[cut:], count - half)


@dataclass(frozen=True, eq=False)
class Shards:
    features: Features
    #: The centroids of shard s are those from ``bounds[s]`` up to ``bounds[s + 1]``.
    centroids: FloatArray
    bounds: IndexArray

    def ratios(self, rows: Rows) -> FloatArray:
        """For each shard and row, the least margin under which the row goes there."""
        batches = [
            np.array([squares[a:b].min(axis=0) for a, b in pairwise(self.bounds)])
            for squares in _squares(self.features(rows), self.centroids)
        ]
        return np.hstack([batch / batch.min(axis=0) for batch in batches])


@dataclass(frozen=True, eq=False)
class Partition:
    """A shard that is too large for one task is dealt into parts, and each two of them meet."""

    #: None is one shard of all rows.
    shards: Shards | None
    margin: float
    #: The rows that each shard is expected to get, and the most that one task may.
    sizes: FloatArray
    capacity: int

    @property
    def n_parts(self) -> IndexArray:
        return np.maximum(np.ceil(2 * self.sizes / self.capacity), 2).astype(int)

    @property
    def n_tasks(self) -> int:
        return int((self.n_parts * (self.n_parts - 1) // 2).sum())

    @property
    def n_searched(self) -> float:
        """The rows of all tasks together."""
        return float(self.sizes @ (self.n_parts - 1))

    def batches(self, most_rows: float) -> list[range]:
        """The tasks, in runs of about this many rows at most."""
        step = ceil(self.n_tasks / ceil(self.n_searched / most_rows))
        return [range(self.n_tasks)[first : first + step] for first in range(0, self.n_tasks, step)]

    def route(self, tasks: range, piece: Piece) -> Iterator[IndexArray]:
        """The places in the piece of the rows of each of these tasks."""
        for places, parts, (first, second) in islice(self._tasks(piece), tasks.start, tasks.stop):
            yield places[(parts == first) | (parts == second)]

    def _tasks(self, piece: Piece) -> Iterator[tuple[IndexArray, IndexArray, tuple[int, int]]]:
        ratios = self.shards.ratios(piece.rows) if self.shards else np.ones((1, len(piece.ids)))
        for shard, n_parts in zip(ratios, self.n_parts, strict=True):
            places = np.flatnonzero(shard <= self.margin)
            parts = piece.ids[places] % n_parts
            yield from ((places, parts, pair) for pair in combinations(range(n_parts), 2))


def _squares(rows: Rows, centroids: FloatArray) -> Iterator[FloatArray]:
    """Positive squared distances from the centroids to each batch of the rows."""
    centroids = np.array(centroids, order="F")  # One that Dask has sent may be unaligned.
    own = (1 + _ROUNDING) * np.vecdot(centroids, centroids)[:, None] + _ROUNDING**4
    doubled = -2 * centroids
    for start in range(0, rows.shape[0], _BATCH_ROWS):
        batch = rows[start : start + _BATCH_ROWS]
        squares = np.ascontiguousarray(doubled @ batch.T)
        squares += own
        squares += (1 + _ROUNDING) * squared_lengths(batch)
        yield squares
