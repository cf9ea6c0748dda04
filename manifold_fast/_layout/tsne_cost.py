"""t-SNE's cost, and the attraction and repulsion that make up its gradient."""

from dataclasses import dataclass
from math import log, sqrt
from typing import Self

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.coarsening import inverse_order
from manifold_fast._types import FloatArray, IndexArray, Positive

# The cost is measured exactly while that takes a millisecond or so, and otherwise to about 0.001.
_MOST_EXACT_POINTS = 5000
_MEASURING_ANGLE = 0.15
_MEASURING_SPACING = 0.35


@dataclass(frozen=True)
class StudentKernel:
    """The similarity ``(1 + (distance / unit)**2) ** -power`` of two points of the map."""

    power: float
    unit: Positive

    @classmethod
    def of(cls, dof: float | None, n_components: int) -> Self:
        """Kobak's kernel for a given ``dof``, and otherwise van der Maaten's for the dimension."""
        if dof is not None:
            return cls(power=float(dof), unit=sqrt(dof))
        dof = max(n_components - 1, 1)
        return cls(power=(dof + 1) / 2, unit=sqrt(dof))


@dataclass(frozen=True)
class Approximation:
    """The approximations in a step's gradient. With all three at zero it is exact."""

    #: The opening angle of the Barnes-Hut tree.
    angle: float = 0.0
    #: The widest grid spacing of multilevel summation. Above zero, the cheapest of that, the tree
    #: and the exact sum is used.
    spacing: float = 0.0
    #: Edges lighter than this are sampled.
    lightest: float = 0.0


class StudentCost:
    """KL(P || Q) of a layout. P is ``affinity`` over the number of points, and is symmetric.

    Layouts here are float32, in the kernel's unit, with the points in ``order``.
    """

    def __init__(
        self,
        affinity: sp.csr_array,
        order: IndexArray,
        kernel: StudentKernel,
        approximation: Approximation,
        n_components: int,
    ) -> None:
        self.kernel = kernel
        self._approximation = approximation
        self._order, self._positions = order, inverse_order(order)
        self._edges = _native.sparse_parts(affinity)
        self._forces = _native.kernels.StudentForces(
            *self._edges, order, approximation.lightest, kernel.power
        )
        self.attraction = np.empty((len(order), n_components), np.float32)
        self.repulsion = np.empty_like(self.attraction)
        self.preconditioner = np.empty(len(order), np.float32)

    def to_layout(self, coordinates: FloatArray) -> FloatArray:
        return (coordinates.take(self._order, axis=0) / self.kernel.unit).astype(np.float32)

    def to_coordinates(self, layout: FloatArray) -> FloatArray:
        return layout.take(self._positions, axis=0) * self.kernel.unit

    @property
    def gradient_scale(self) -> float:
        """The gradient is this times ``attraction - repulsion_weight * repulsion``."""
        return 4 * self.kernel.power / len(self._order)

    def update_forces(self, layout: FloatArray) -> float:
        """Set `attraction`, `repulsion` and `preconditioner`, and return ``repulsion_weight``."""
        return self._evaluate(layout, self._approximation.angle, self._approximation.spacing)

    def divergence(self, layout: FloatArray) -> float:
        """The cost, on all the affinities and more accurately than a step needs it."""
        is_large = len(layout) > _MOST_EXACT_POINTS
        angle = min(self._approximation.angle, _MEASURING_ANGLE) if is_large else 0
        repulsion_weight = self._evaluate(layout, angle, _MEASURING_SPACING)
        points = layout.take(self._positions, axis=0)
        edge_terms = _native.kernels.edge_divergence(*self._edges, points, self.kernel.power)
        return max(edge_terms / len(layout) - log(repulsion_weight), 0.0)

    def gradient(self, layout: FloatArray, exaggeration: float = 1) -> FloatArray:
        """The gradient that a step would follow, by coordinates in the user's unit."""
        repulsion_weight = self.update_forces(layout)
        forces = (
            exaggeration * self.attraction.astype(np.float64) - repulsion_weight * self.repulsion
        )
        return forces * (self.gradient_scale / self.kernel.unit)

    def _evaluate(self, layout: FloatArray, angle: float, spacing: float) -> float:
        narrowing = sqrt(max(self.kernel.power, 1))
        total = self._forces.evaluate(
            layout, angle, spacing / narrowing, self.attraction, self.preconditioner, self.repulsion
        )
        return len(layout) / max(total, 1e-25)  # Keeps the weight within single precision.
