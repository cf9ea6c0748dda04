"""The neighbour lists of the points that were added to a fitted map, kept up as more arrive."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Shape

_WIDTH = 20


@dataclass(frozen=True, eq=False)
class AddedLists:
    """A list for each of the last points, nearest first and padded with -1 and infinity."""

    indices: Annotated[IndexArray, Shape("added", "added_neighbors")]
    distances: Annotated[FloatArray, Shape("added", "added_neighbors", finite=False)]

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, _WIDTH), np.int32), np.empty((0, _WIDTH), np.float32))

    def extended(self, points: Points, neighbors: NeighborGraph) -> "AddedLists":
        """With the lists of the last points, which enter the earlier lists by the same edges."""
        n_earlier, width = len(points) - neighbors.n_samples, self.indices.shape[1]
        edges = NeighborGraph(neighbors.indices.reshape(-1, 1), neighbors.distances.reshape(-1, 1))
        is_cut = points.is_unrelated(edges).reshape(neighbors.indices.shape)
        targets, lengths = np.where(is_cut, -1, neighbors.indices), neighbors.distances
        lengths, padding = np.where(is_cut, np.inf, lengths), ((0, 0), (0, width))
        indices = np.r_[self.indices, np.pad(targets, padding, constant_values=-1)[:, :width]]
        distances = np.r_[
            self.distances, np.pad(lengths, padding, constant_values=np.inf)[:, :width]
        ]

        first = n_earlier - len(self.indices)
        sources, ranks = np.nonzero((first <= targets) & (targets < n_earlier))
        changed, owners = np.unique(targets[sources, ranks] - first, return_inverse=True)
        owners = np.r_[np.arange(len(changed)).repeat(width), owners]
        entries = np.r_[indices[changed].ravel(), n_earlier + sources]
        keys = np.r_[distances[changed].ravel(), lengths[sources, ranks]]
        order = np.lexsort((keys, owners))
        starts = np.searchsorted(owners[order], np.arange(len(changed)))
        nearest = order[starts[:, None] + np.arange(width)]
        indices[changed], distances[changed] = entries[nearest], keys[nearest]
        return AddedLists(indices, distances)
