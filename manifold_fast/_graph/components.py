"""The connected components of a graph."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Mask, Rows


def component_labels(weights: Rows, weakest: float = 0) -> IndexArray:
    """The connected components of a symmetric matrix, numbered in the order of their first nodes.

    An edge counts if its weight is above the share ``weakest`` of the degrees at both its ends.
    For neighbour lists, `NeighborGraph.component_labels` needs no matrix.
    """
    from scipy.sparse.csgraph import connected_components  # Slow to import.

    least = weakest * degrees_of(weights) if weakest else np.zeros(weights.shape[0])
    if isinstance(weights, np.ndarray):
        return _dense_components(weights, least)
    if weights.nnz and weights.data.min() <= least.max():
        own = np.repeat(least, np.diff(weights.indptr))
        weights = weights.copy()
        weights.data[weights.data <= np.maximum(own, least[weights.indices])] = 0
        weights.eliminate_zeros()
    # On a symmetric graph these are the ordinary components, found without a transpose.
    return number_by_first_point(connected_components(weights, connection="strong")[1])


def _dense_components(weights: FloatArray, least: FloatArray) -> IndexArray:
    """Breadth-first search on the unreached columns. SciPy would copy all n² entries to CSR."""
    labels, waiting, label = np.zeros(len(least), np.int32), np.arange(len(least)), 0
    while waiting.size:
        frontier, waiting = waiting[:1], waiting[1:]
        while frontier.size:
            labels[frontier] = label
            bounds = np.maximum(least[frontier, None], least[waiting])
            is_reached = (weights[np.ix_(frontier, waiting)] > bounds).any(axis=0)
            frontier, waiting = waiting[is_reached], waiting[~is_reached]
        label += 1
    return labels


def split_components(weights: Rows, labels: IndexArray) -> Iterator[tuple[IndexArray, Rows]]:
    """The nodes of each component, and the matrix among them."""
    if not labels.any():
        yield np.arange(len(labels)), weights
        return
    components = list(component_members(labels))
    order, end = np.concatenate(components), 0
    grouped = weights[order][:, order]
    for members in components:
        begin, end = end, end + len(members)
        yield members, grouped[begin:end, begin:end]


def component_members(labels: IndexArray) -> Iterator[IndexArray]:
    """The points with label 0, then those with label 1, and so on. Negative labels are left out."""
    order = np.argsort(labels, kind="stable")
    ends = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    return (order[begin:end] for begin, end in pairwise(ends))


def number_by_first_point(labels: IndexArray) -> IndexArray:
    """The same partition, numbered from 0 in the order of each part's first point."""
    _, firsts, compact = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[compact]


def in_nearest_component(neighbors: NeighborGraph, labels: IndexArray) -> Mask:
    """Which neighbours of each new row lie in the same component as its nearest one."""
    listed = labels[neighbors.indices]
    return listed == listed[:, :1]


def keep_neighbors(neighbors: NeighborGraph, keep: Mask) -> NeighborGraph:
    """The lists with each dropped neighbour replaced by the row's first kept one."""
    if keep.all():
        return neighbors
    ranks = np.where(keep, np.arange(keep.shape[1]), keep.argmax(axis=1)[:, None])
    return NeighborGraph(
        np.take_along_axis(neighbors.indices, ranks, axis=1),
        np.take_along_axis(neighbors.distances, ranks, axis=1),
    )
