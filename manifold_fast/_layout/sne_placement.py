"""Places new points on a finished SNE or t-SNE map, each at a minimum of its own row's cost."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._graph.perplexity import conditional_probabilities
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, NonNegative, Positive, Shape

#: The power that stands for the kernel ``exp(-distance**2)``.
GAUSSIAN = 0.0


@dataclass(frozen=True, eq=False)
class FixedMap(Caching):
    """A map with the similarity ``(1 + (distance / unit)**2) ** -power``, or the Gaussian one."""

    coordinates: Annotated[FloatArray, Shape("points", "components")]
    power: NonNegative
    unit: Positive
    exaggeration: Positive
    perplexity: Positive

    def place(self, neighbors: NeighborGraph) -> FloatArray:
        weights = conditional_probabilities(neighbors.distances, self.perplexity)
        weights *= self.exaggeration
        placed = np.empty((neighbors.n_samples, self.coordinates.shape[1]), np.float32)
        self._placer.place(neighbors.indices, weights, placed)
        return placed.astype(np.float64) * self.unit

    @cached_property
    def _placer(self) -> Any:
        layout = np.ascontiguousarray(self.coordinates / self.unit, np.float32)
        return _native.kernels.OutOfSample(layout, self.power)
