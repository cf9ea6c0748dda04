"""A graph of similarities from another tool, which takes the place of the neighbour search."""

from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels
from manifold_fast._search.graph import NeighborGraph, entry_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import IndexArray

# The lists serve only to group and order the points.
_LISTED = 6


@dataclass(frozen=True, eq=False)
class AffinityGraph(NeighborGraph):
    """Given weights, with each point's heaviest edges as its neighbour list."""

    #: Symmetric, in float32, and with a largest weight of 1.
    affinity: sp.csr_array = field(kw_only=True)

    def component_labels(self) -> IndexArray:
        return component_labels(self.affinity)


def linked_points(affinity: sp.csr_array) -> tuple[Points, AffinityGraph]:
    """The points and the graph of a symmetric matrix without loops.

    Rows without edges are isolated. The points have no distances: they stand for their rows.
    """
    n_rows, linked = affinity.shape[0], np.flatnonzero(np.diff(affinity.indptr)).astype(np.int32)
    if not len(linked):
        raise ValueError("This precomputed affinity has no edges between different rows.")
    weights = (affinity[linked][:, linked] / affinity.max()).astype(np.float32)
    by_weight = np.lexsort((-weights.data, entry_rows(weights)))
    ranks = np.minimum(np.arange(_LISTED), np.diff(weights.indptr)[:, None] - 1)
    heaviest = by_weight[weights.indptr[:-1, None] + ranks]
    indices = weights.indices[heaviest].astype(np.int32)
    graph = AffinityGraph(indices, 2 - weights.data[heaviest], affinity=weights)

    point_of_row = np.zeros(n_rows, np.int32)
    point_of_row[linked] = np.arange(len(linked))
    search = NeighborSearch(weights, Metric("precomputed"))
    isolated = np.setdiff1d(np.arange(n_rows), linked)
    return Points(search, linked, point_of_row, isolated_rows=isolated), graph


def joint_probabilities(affinity: sp.csr_array) -> sp.csr_array:
    """t-SNE's symmetric affinities from given weights, of which each row is scaled to sum to 1."""
    totals = np.maximum(affinity.sum(axis=1), np.finfo(np.float32).tiny)
    conditional = sp.diags_array(1 / totals) @ affinity
    return sp.csr_array((conditional + conditional.T) / 2, dtype=np.float32).sorted_indices()
