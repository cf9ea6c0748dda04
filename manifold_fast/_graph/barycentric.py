"""Writes each row as an affine mix of its neighbours, and places new rows by the same mix."""

import numpy as np

from manifold_fast import _native
from manifold_fast._graph.components import in_nearest_piece, keep_neighbors
from manifold_fast._graph.local_grams import gram_blocks
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Rows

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
    """The coordinates of new rows. With the points' ``labels``, each stays within one piece."""
    if labels is not None:
        neighbors = keep_neighbors(neighbors, in_nearest_piece(neighbors, labels))
    weights = barycentric_weights(points, neighbors, centres, ridge)
    return weighted_sums(weights, neighbors.indices, layout)
