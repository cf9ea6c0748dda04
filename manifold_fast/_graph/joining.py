"""Connects the components of a path graph by the shortest edges between them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels
from manifold_fast._graph.shortest_paths import undirected
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray

# A component with a smaller share of the points was cut off by chance. Joining it directly to all
# the others would open short cuts across the manifold.
_LARGE_SHARE = 0.02


class _Edges(NamedTuple):
    starts: IndexArray
    ends: IndexArray
    lengths: FloatArray

    @classmethod
    def merged(cls, parts: list["_Edges"]) -> "_Edges":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def shortest_by(self, keys: IndexArray) -> "_Edges":
        order = np.lexsort((self.lengths, keys))
        firsts = order[np.unique(keys[order], return_index=True)[1]]
        return _Edges(self.starts[firsts], self.ends[firsts], self.lengths[firsts])


def join_components(
    points: Points, graph: sp.csr_array, labels: IndexArray, *, as_tree: bool = False
) -> sp.csr_array:
    """The graph with the edges of a minimum spanning tree of its components.

    Unless ``as_tree``, every two large components are joined directly too. A tree alone leaves all
    distances within a component as they were.
    """
    if points.is_graph:
        raise RuntimeError(
            f"The number of connected components of the neighbors graph is {labels.max() + 1}. A "
            "sparse matrix lacks the distances that would join them: use more neighbours, or pass "
            "all the distances."
        )
    parts = [*_spanning_edges(points, labels), *(() if as_tree else _direct_edges(points, labels))]
    edges = _Edges.merged(parts)
    edges = edges.shortest_by(edges.starts.astype(np.int64) * len(points) + edges.ends)
    added = sp.csr_array((edges.lengths, (edges.starts, edges.ends)), graph.shape)
    return undirected(graph).maximum(undirected(added))


def _nearest(points: Points, starts: IndexArray, among: IndexArray) -> _Edges:
    values = points.values
    if points.metric.is_precomputed:
        distances = values[np.ix_(starts, among)]
        return _Edges(starts, among[distances.argmin(axis=1)], distances.min(axis=1))
    search = NeighborSearch(values[among], points.metric)
    found = search.query(values[starts], 1)
    return _Edges(starts, among[found.indices[:, 0]], found.distances[:, 0])


def _spanning_edges(points: Points, labels: IndexArray) -> Iterator[_Edges]:
    """Borůvka's rounds: every component but the largest takes its shortest edge."""
    while (count := labels.max() + 1) > 1:
        is_largest = labels == np.bincount(labels).argmax()
        others = np.flatnonzero(~is_largest)
        parts = [_nearest(points, others, np.flatnonzero(is_largest))]
        # Any two components differ in some bit of their labels, so these halves try every pair.
        for bit in range(int(count - 1).bit_length()):
            is_set = (labels[others] >> bit & 1).astype(bool)
            if is_set.any() and not is_set.all():
                left, right = others[is_set], others[~is_set]
                parts += [_nearest(points, left, right), _nearest(points, right, left)]
        edges = _Edges.merged(parts)
        edges = edges.shortest_by(labels[edges.starts])
        yield edges
        merges = np.ones(len(edges.starts)), (labels[edges.starts], labels[edges.ends])
        labels = component_labels(undirected(sp.csr_array(merges, (count, count))))[labels]


def _direct_edges(points: Points, labels: IndexArray) -> Iterator[_Edges]:
    large = np.flatnonzero(np.bincount(labels) >= _LARGE_SHARE * len(labels))
    for rank in range(1, len(large) if len(large) > 2 else 0):  # The tree joins a pair already.
        earlier = np.flatnonzero(np.isin(labels, large[:rank]))
        edges = _nearest(points, earlier, np.flatnonzero(labels == large[rank]))
        yield edges.shortest_by(labels[earlier])
