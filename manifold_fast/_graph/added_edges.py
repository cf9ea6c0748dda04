"""The edges that added points bring to a graph. Their neighbour lists are the only ones known."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels
from manifold_fast._graph.symmetrize import Rule, rule_factors
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray


def added_affinity(
    neighbors: NeighborGraph,
    weights: FloatArray,
    n_points: int,
    rule: Rule,
    *,
    union_share: float = 1.0,
) -> sp.csr_array:
    """`symmetrize` for the lists of the last points, as a matrix over all ``n_points``.

    The weight with which an earlier point would list an added one is estimated. It returns that
    point's own weight times the share of earlier points in its list: nearly all of it to a
    familiar row, and little to a row of a new cluster.
    """
    n_earlier, targets = n_points - neighbors.n_samples, neighbors.indices
    sources = np.broadcast_to(
        np.arange(n_earlier, n_points, dtype=np.int32)[:, None], targets.shape
    )
    is_earlier = targets < n_earlier
    returned = weights * is_earlier.mean(axis=1, keepdims=True, dtype=weights.dtype)
    ends = np.r_[sources.ravel(), targets[is_earlier]], np.r_[targets.ravel(), sources[is_earlier]]
    forward = sp.csr_array((np.r_[weights.ravel(), returned[is_earlier]], ends), (n_points,) * 2)
    backward = forward.T.tocsr()
    sum_factor, product_factor = rule_factors(rule, float(union_share))
    return sum_factor * (forward + backward) + product_factor * (forward * backward)


def joined_labels(labels: IndexArray, neighbors: NeighborGraph) -> IndexArray:
    """The connected components of all points, from the ``labels`` of the earlier ones."""
    n_labels = int(labels.max()) + 1
    nodes = np.r_[labels, n_labels + np.arange(neighbors.n_samples)]
    ends = nodes[len(labels) :].repeat(neighbors.n_neighbors), nodes[neighbors.indices.ravel()]
    size = n_labels + neighbors.n_samples
    links = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (size, size))
    return component_labels(links + links.T)[nodes]
