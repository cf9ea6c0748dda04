"""The out-of-sample extension of SNE and t-SNE: each new row minimises its own divergence."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._graph.extension import Extension
from manifold_fast._graph.perplexity import conditional_probabilities, perplexity_neighbor_count
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, NonNegative, Positive, Rows, Shape

#: The power that stands for the kernel ``exp(-distance**2)``.
GAUSSIAN = 0.0


@dataclass(frozen=True, eq=False)
class DivergenceExtension(Extension, Caching):
    """For a map with the similarity ``(1 + (distance / unit)**2) ** -power``, or the Gaussian."""

    coordinates: Annotated[FloatArray, Shape("points", "components")]
    perplexity: Positive
    power: NonNegative
    unit: Positive = 1.0
    exaggeration: Positive = 1.0

    @classmethod
    def of(
        cls, n_neighbors: int, coordinates: FloatArray, perplexities: FloatArray, *kernel: float
    ) -> Self:
        """New rows take the least of the ``perplexities``, and the neighbours that it needs."""
        perplexity = float(perplexities.min())
        count = min(perplexity_neighbor_count(perplexity, len(coordinates) + 1), n_neighbors)
        return cls(count, coordinates, perplexity, *map(float, kernel))

    def for_layout(self, layout: FloatArray) -> Self:
        return replace(self, coordinates=layout)

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        weights = conditional_probabilities(neighbors.distances, self.perplexity)
        weights *= self.exaggeration
        placed = np.empty((neighbors.n_samples, self.coordinates.shape[1]), np.float32)
        self._optimizer.place(neighbors.indices, weights, placed)
        return placed.astype(np.float64) * self.unit

    @cached_property
    def _optimizer(self) -> Any:
        layout = np.ascontiguousarray(self.coordinates / self.unit, np.float32)
        return _native.kernels.OutOfSample(layout, self.power)
