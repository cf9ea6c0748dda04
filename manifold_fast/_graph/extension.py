"""What a neighbour method returns: coordinates, components, and an out-of-sample extension."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, NonNegativeInt, Rows

#: A new row is drawn onto its nearest point within this share of the distance to the next.
SNAP_RADIUS = 0.1
#: The same for a rule that passes through the training points by itself, unless distances tie.
TIE_SNAP_RADIUS = 1e-3
# The gap between a map and its isolated rows, as a share of the map's width.
_ISOLATION_GAP = 0.1

#: From rows to their coordinates.
Placement: TypeAlias = Callable[[Rows], FloatArray]


@dataclass(frozen=True, eq=False)
class Extension(ABC):
    """An out-of-sample extension: the rule that gives new rows coordinates in a fitted layout."""

    snap_radius: ClassVar[float] = SNAP_RADIUS

    n_neighbors: NonNegativeInt

    @abstractmethod
    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        """The coordinates of new rows, given their nearest points."""

    def for_layout(self, layout: FloatArray) -> "Extension":
        """The same rule, after some of the points have moved."""
        return self

    def transform(
        self, rows: Rows, points: Points, layout: FloatArray, place_isolated: Placement
    ) -> FloatArray:
        """The coordinates of new rows. A training row gets its own."""
        neighbors = points.query(rows, max(self.n_neighbors, 2))
        used = neighbors.narrow(1) if self.n_neighbors == 1 else neighbors
        placed = snap(self.place(rows, used, points, layout), neighbors, layout, self.snap_radius)
        if len(isolated := np.flatnonzero(points.is_unrelated(neighbors))):
            placed[isolated] = place_isolated(rows[isolated])
        return placed


class Embedding(NamedTuple):
    """The result of a method, with a row and a label for each distinct point."""

    coordinates: FloatArray
    component_labels: IndexArray
    extension: Extension


def place_apart(layout: FloatArray) -> FloatArray:
    """The coordinates of the rows that share nothing with any point: past a corner of the map."""
    return layout.max(axis=0) + _ISOLATION_GAP * np.ptp(layout, axis=0)


def snap(
    placed: FloatArray, neighbors: NeighborGraph, layout: FloatArray, radius: float
) -> FloatArray:
    """``placed``, with the rows at or near a training point blended smoothly onto that point."""
    nearest, limit = neighbors.distances[:, 0], radius * neighbors.distances[:, 1]
    close = np.flatnonzero(nearest <= limit)
    if close.size:
        t = (nearest[close] / np.where(limit[close] > 0, limit[close], 1))[:, None]
        blend = t**3 * (10 - 15 * t + 6 * t**2)  # Smootherstep.
        anchors = layout[neighbors.indices[close, 0]]
        placed[close] = anchors + blend * (placed[close] - anchors)
    return placed
