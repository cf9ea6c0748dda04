"""t-SNE's descent, with some points pinned or attracted to anchors."""

import numpy as np

from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.tsne_cost import StudentCost
from manifold_fast._layout.tsne_descent import PreconditionedDescent, Schedule

# A stiffer spring holds its point no closer in single precision.
_MOST_STIFFNESS = 1e8


class AnchoredDescent(PreconditionedDescent):
    """Adds ``weight / 2 * |y - anchor|**2`` to the cost of a point whose affinities sum to 1."""

    def __init__(self, cost: StudentCost, start: AnchoredStart, schedule: Schedule) -> None:
        super().__init__(cost, start.coordinates, schedule)
        self._anchors = cost.to_layout(start.anchors.coordinates)
        self._weight = float(start.anchors.weight)
        self._is_free = np.isnan(self._anchors).astype(np.float32)
        np.nan_to_num(self._anchors, copy=False)

    def _move(self, step: int, repulsion_weight: float) -> None:
        cost = self.cost
        if np.isinf(self._weight):
            cost.attraction *= self._is_free
            cost.repulsion *= self._is_free
        else:
            weight = min(self._weight, _MOST_STIFFNESS) / self._exaggeration(step)
            stiffness = weight * (1 - self._is_free)
            cost.attraction += stiffness * (self.layout - self._anchors)
            cost.preconditioner += stiffness[:, 0]
        super()._move(step, repulsion_weight)

    def _prevent_collapse(self) -> None:
        """Anchors fix the size and the place of the map."""
