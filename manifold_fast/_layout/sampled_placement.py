"""The out-of-sample extensions of UMAP and LargeVis."""

from dataclasses import dataclass

import numpy as np

from manifold_fast import _native
from manifold_fast._graph.extension import Extension
from manifold_fast._graph.fuzzy import memberships
from manifold_fast._graph.perplexity import conditional_probabilities
from manifold_fast._layout.graph_layout import ForceLaw
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, NonNegative, Positive, Rows


def place_by_attraction(
    indices: IndexArray, weights: FloatArray, layout: FloatArray, law: ForceLaw
) -> FloatArray:
    """Coordinates of new points, by attraction alone: the fitted map already reflects repulsion."""
    placed = np.empty((len(indices), layout.shape[1]), layout.dtype)
    _native.kernels.place_by_attraction(indices, weights, layout, vars(law), law.unit, placed)
    return placed


@dataclass(frozen=True, eq=False)
class AttractionExtension(Extension):
    """Weighs a new row's neighbours by the ``perplexity`` if there is one, or else as UMAP does."""

    law: ForceLaw
    local_connectivity: NonNegative = 1.0
    perplexity: Positive | None = None

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        if self.perplexity is None:
            weights = memberships(neighbors.distances, self.local_connectivity)
        else:
            weights = conditional_probabilities(neighbors.distances, self.perplexity)
        return place_by_attraction(neighbors.indices, weights, layout, self.law)
