"""Decides which points are aligned together, and which are only placed afterwards."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._engines.pieces import number_by_first_point
from manifold_fast._linalg.sparse_operators import closed_classes
from manifold_fast._types import IndexArray, Mask
from manifold_fast.neighbors._graph import NeighborGraph

# A stray's middle neighbour is this many times as far as its neighbours' farthest. In a corner of
# an evenly sampled surface the ratio is about 1.2.
_STRAY_RATIO = 2
# Closed classes are separate pieces if at most this share of the points lies between them.
_BRIDGE_SHARE = 0.1
_MAX_OPENING_ROUNDS = 20


def find_strays(graph: NeighborGraph) -> Mask:
    """Points far from their neighbours, which no ordinary point lists. Their patches are wrong."""
    middle = graph.n_neighbors // 2
    radii = graph.distances[:, -1].astype(np.float64)
    usual = radii[graph.indices[:, middle:]].mean(axis=1)
    strays = graph.distances[:, middle] > _STRAY_RATIO * usual
    listers = ~strays
    while strays.any() and listers.any():
        is_listed = np.zeros(len(strays), bool)
        is_listed[graph.indices[listers]] = True
        listers = strays & is_listed
        strays &= ~listers
    return strays


def label_pieces(graph: NeighborGraph, left_out: Mask) -> IndexArray:
    """Number the pieces. Points that are left out, or that only bridge pieces, get -1.

    A bridge lists points of two pieces that list nothing of each other, so it cannot hold them.
    """
    components = graph.component_labels()
    classes = closed_classes(_edges(graph.indices))
    if classes.max() > components.max():
        basins = _reached_class(graph, classes)
        share = np.bincount(components, basins < 0) / np.bincount(components)
        is_split = (share <= _BRIDGE_SHARE)[components]
        left_out = left_out | (is_split & (basins < 0))
        components = np.where(is_split, len(components) + basins, components)
    labels = np.full(len(components), -1, np.int32)
    labels[~left_out] = number_by_first_point(components[~left_out])
    return labels


def open_closed_classes(graph: NeighborGraph) -> tuple[NeighborGraph, bool]:
    """Leave one closed class in a connected graph, and say whether that succeeded.

    Every further class would be a null vector of I - W. Its members trade their farthest neighbour
    for the nearest outsider that lists them.
    """
    for _ in range(_MAX_OPENING_ROUNDS):
        classes = closed_classes(_edges(graph.indices))
        if classes.max() == 0:
            return graph, True
        classes[classes == np.bincount(classes[classes >= 0]).argmax()] = -1
        outsiders, ranks = np.nonzero((classes[graph.indices] >= 0) & (classes < 0)[:, None])
        lengths = graph.distances[outsiders, ranks]
        order = np.argsort(lengths, kind="stable")
        members, firsts = np.unique(graph.indices[outsiders, ranks][order], return_index=True)
        graph = NeighborGraph(graph.indices.copy(), graph.distances.copy())
        graph.indices[members, -1] = outsiders[order[firsts]]
        graph.distances[members, -1] = lengths[order[firsts]]
    return graph, False


def _edges(indices: IndexArray) -> sp.csr_array:
    n, k = indices.shape
    offsets = np.arange(n + 1, dtype=np.int32 if n * k < 2**31 else np.int64) * k
    return sp.csr_array((np.ones(n * k), indices.flatten(), offsets), shape=(n, n))


def _reached_class(graph: NeighborGraph, classes: IndexArray) -> IndexArray:
    """The one closed class that each point leads to, or -1 if it leads to several."""
    from scipy.sparse.csgraph import dijkstra

    backwards = _edges(graph.indices).T.tocsr()
    closed = np.flatnonzero(classes >= 0)
    nearest = classes[
        dijkstra(backwards, indices=closed, min_only=True, return_predecessors=True)[2]
    ]
    forks = np.flatnonzero((nearest[graph.indices] != nearest[:, None]).any(axis=1))
    return np.where(np.isfinite(dijkstra(backwards, indices=forks, min_only=True)), -1, nearest)
