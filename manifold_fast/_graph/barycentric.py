"""Barycentric weights, which rebuild a row from its neighbours, and the extension by them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast import _native
from manifold_fast._graph.components import in_nearest_component, keep_neighbors
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._graph.local_grams import gram_blocks
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, NonNegative, Rows, Shape

#: The share of a Gram matrix's trace that is added to its diagonal (Roweis and Saul's value).
RIDGE = 1e-3


def weights_from_grams(grams: FloatArray, ridge: float) -> FloatArray:
    weights = np.empty(grams.shape[:2])
    _native.kernels.barycentric_weights(grams.reshape(len(grams), -1), ridge, weights)
    return weights


def barycentric_weights(
    points: Points,
    neighbors: NeighborGraph,
    centres: Rows | IndexArray | None = None,
    ridge: float = RIDGE,
) -> FloatArray:
    """For each centre, the weights on its neighbours that rebuild it best. They sum to 1.

    The centres are new rows, the numbers of some points, or by default all the points.
    """
    centres = np.arange(len(points)) if centres is None else centres
    weights = np.empty(neighbors.indices.shape)
    for block, grams in gram_blocks(points, neighbors, centres):
        weights[block] = weights_from_grams(grams, ridge)
    return weights


def weighted_sums(weights: FloatArray, indices: IndexArray, layout: FloatArray) -> FloatArray:
    """For each row, the sum of its neighbours' coordinates under its weights."""
    return np.matmul(weights[:, None], layout.take(indices, axis=0))[:, 0]


def place_barycentric(
    points: Points,
    centres: Rows | IndexArray,
    neighbors: NeighborGraph,
    layout: FloatArray,
    labels: IndexArray | None = None,
    ridge: float = RIDGE,
) -> FloatArray:
    """The coordinates of new rows. With ``labels``, each stays in one connected component."""
    if labels is not None:
        neighbors = keep_neighbors(neighbors, in_nearest_component(neighbors, labels))
    weights = barycentric_weights(points, neighbors, centres, ridge)
    return weighted_sums(weights, neighbors.indices, layout)


@dataclass(frozen=True, eq=False)
class BarycentricExtension(Extension):
    """Applies a new row's barycentric weights to its neighbours' coordinates."""

    labels: Annotated[IndexArray, Shape("points", below="rows")] | None = None
    ridge: NonNegative = RIDGE

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        return place_barycentric(points, rows, neighbors, layout, self.labels, self.ridge)


def single_point_embedding(n_components: int) -> Embedding:
    """The result for rows that are all equal."""
    return Embedding(np.zeros((1, n_components)), np.zeros(1, np.int32), BarycentricExtension(0))
