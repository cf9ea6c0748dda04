"""Decides which points are aligned together, and which are only placed afterwards."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import number_by_first_point
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._spectral.alignment import Patches
from manifold_fast._types import IndexArray, Mask

# An outlier's middle neighbour is this many times as far as its neighbours' farthest. In a corner
# of an evenly sampled surface the ratio is about 1.2.
_OUTLIER_RATIO = 2
# A group of outliers lists mostly itself, and then a point this many of that point's radii away.
_GROUP_RATIO = 3
# Closed classes are separate components if at most this share of the points lies between them.
_BRIDGE_SHARE = 0.1
_MAX_OPENING_ROUNDS = 20


def find_outliers(graph: NeighborGraph, leniency: float = 1) -> Mask:
    """Which points lie far from their neighbours, and are listed by no ordinary point."""
    middle = graph.n_neighbors // 2
    radii = graph.distances[:, -1].astype(np.float64)
    usual = radii[graph.indices[:, middle:]].mean(axis=1)
    outliers = graph.distances[:, middle] > leniency * _OUTLIER_RATIO * usual
    # A group can also hide behind another outlier, so those take their neighbours' least radius.
    for _ in range(2):
        listed = radii[graph.indices]
        outliers |= (graph.distances > leniency * _GROUP_RATIO * listed).any(axis=1)
        radii = np.where(outliers, listed.min(axis=1), radii)
    listers = ~outliers
    while outliers.any() and listers.any():
        is_listed = np.zeros(len(outliers), bool)
        is_listed[graph.indices[listers]] = True
        listers = outliers & is_listed
        outliers &= ~listers
    return outliers


def closed_classes(indices: IndexArray) -> IndexArray:
    """Labels of the strong components that no edge leaves. The other points get -1."""
    from scipy.sparse.csgraph import connected_components

    n_classes, classes = connected_components(_edges(indices), connection="strong")
    is_closed = np.ones(n_classes, bool)
    is_closed[classes[(classes.take(indices) != classes[:, None]).any(axis=1)]] = False
    return np.where(is_closed, np.cumsum(is_closed) - 1, -1)[classes]


def alignable_components(graph: NeighborGraph, classes: IndexArray, outliers: Mask) -> IndexArray:
    """Labels of the components that can be aligned. Outliers and bridges get -1.

    A bridge lists points of two components that never list each other, so it cannot align them.
    """
    alone = np.arange(graph.n_samples, dtype=np.int32)[:, None]
    indices = np.where(outliers[:, None], alone, graph.indices) if outliers.any() else graph.indices
    components, left_out = NeighborGraph(indices, graph.distances).component_labels(), outliers
    if classes.max() > components.max() - np.count_nonzero(outliers):
        basins = _reached_class(graph, classes)
        share = np.bincount(components, basins < 0) / np.bincount(components)
        is_split = (share <= _BRIDGE_SHARE)[components]
        left_out = left_out | (is_split & (basins < 0))
        components = np.where(is_split, len(components) + basins, components)
    labels = np.full(len(components), -1, np.int32)
    labels[~left_out] = number_by_first_point(components[~left_out])
    return labels


def open_closed_classes(patches: Patches) -> Patches:
    """The patches rewired towards one closed class. Each further one is a null vector of I - W.

    Their members trade their farthest neighbour for the nearest outsider that lists them.
    """
    for _ in range(_MAX_OPENING_ROUNDS):
        if has_one_closed_class(patches):
            break
        classes = patches.closed_classes
        is_surplus = (classes >= 0) & (classes != np.bincount(classes[classes >= 0]).argmax())
        indices, distances = patches.indices[:, 1:].copy(), patches.neighbors.distances.copy()
        outsiders, ranks = np.nonzero(is_surplus[indices] & ~is_surplus[:, None])
        lengths = distances[outsiders, ranks]
        order = np.argsort(lengths, kind="stable")
        traders, firsts = np.unique(indices[outsiders, ranks][order], return_index=True)
        nearest = order[firsts]
        indices[traders, -1], distances[traders, -1] = outsiders[nearest], lengths[nearest]
        neighbors = NeighborGraph(patches.members[indices], distances)
        patches = replace(patches, neighbors=neighbors, closed_classes=closed_classes(indices))
    return patches


def has_one_closed_class(patches: Patches) -> bool:
    return bool(np.ptp(patches.closed_classes[patches.closed_classes >= 0]) == 0)


def _edges(indices: IndexArray) -> sp.csr_array:
    n, k = indices.shape
    return square_matrix(np.arange(n + 1) * k, indices.flatten(), np.ones(n * k))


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
