"""The edges that added points bring to a graph. Their neighbour lists are the only ones known."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels
from manifold_fast._graph.symmetrize import Rule, rule_factors
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Mask


def added_affinity(
    neighbors: NeighborGraph,
    weights: FloatArray,
    n_points: int,
    rule: Rule,
    *,
    union_share: float = 1.0,
) -> sp.csr_array:
    """The rows that `symmetrize` would give the last points. The earlier points' rows are empty.

    The weight with which an earlier point would list an added one is estimated. It returns that
    point's own weight times the share of earlier points in its list: nearly all of it to a
    familiar row, and little to a row of a new cluster.
    """
    n_earlier = n_points - neighbors.n_samples
    is_earlier = neighbors.indices < n_earlier
    sum_factor, product_factor = rule_factors(rule, float(union_share))

    def combined(forward: Any, backward: Any) -> Any:
        return sum_factor * (forward + backward) + product_factor * (forward * backward)

    def matrix(values: FloatArray, is_kept: Mask) -> sp.csr_array:
        offsets = np.zeros(n_points + 1, np.int32)
        np.cumsum(is_kept.sum(axis=1), out=offsets[n_earlier + 1 :])
        return square_matrix(offsets, neighbors.indices[is_kept], values[is_kept])

    returned = weights * is_earlier.mean(axis=1, keepdims=True, dtype=weights.dtype)
    among = matrix(weights, ~is_earlier)
    return matrix(combined(weights, returned), is_earlier) + combined(among, among.T)


def joined_labels(labels: IndexArray, neighbors: NeighborGraph) -> IndexArray:
    """The connected components of all points, from the ``labels`` of the earlier ones."""
    n_labels = int(labels.max()) + 1
    nodes = np.r_[labels, n_labels + np.arange(neighbors.n_samples)]
    ends = nodes[len(labels) :].repeat(neighbors.n_neighbors), nodes[neighbors.indices.ravel()]
    size = n_labels + neighbors.n_samples
    links = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (size, size))
    return component_labels(links + links.T)[nodes]
