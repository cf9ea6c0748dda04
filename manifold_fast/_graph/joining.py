"""Joins the pieces of a path graph by their shortest links."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from manifold_fast._graph.shortest_paths import undirected
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray

# A piece with fewer of the points than this is an island that chance has cut off. Linking each
# island to all the others would cut across the manifold.
_LARGE_SHARE = 0.02


class _Links(NamedTuple):
    starts: IndexArray
    ends: IndexArray
    lengths: FloatArray

    @classmethod
    def merged(cls, parts: list["_Links"]) -> "_Links":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def shortest_by(self, keys: IndexArray) -> "_Links":
        order = np.lexsort((self.lengths, keys))
        firsts = order[np.unique(keys[order], return_index=True)[1]]
        return _Links(self.starts[firsts], self.ends[firsts], self.lengths[firsts])


def join_pieces(
    points: Points, graph: sp.csr_array, labels: IndexArray, *, as_tree: bool = False
) -> sp.csr_array:
    """Add the links of the shortest tree that spans the pieces.

    Unless ``as_tree``, every two large pieces are linked directly too. A tree alone leaves all
    distances within a piece as they were.
    """
    parts = [*_spanning_links(points, labels), *(() if as_tree else _direct_links(points, labels))]
    links = _Links.merged(parts)
    links = links.shortest_by(links.starts.astype(np.int64) * len(points) + links.ends)
    edges = sp.csr_array((links.lengths, (links.starts, links.ends)), graph.shape)
    return undirected(graph).maximum(undirected(edges))


def _nearest(points: Points, starts: IndexArray, among: IndexArray) -> _Links:
    values = points.values
    if points.metric.is_precomputed:
        distances = values[np.ix_(starts, among)]
        return _Links(starts, among[distances.argmin(axis=1)], distances.min(axis=1))
    search = NeighborSearch(values[among], points.metric)
    found = search.query(values[starts], 1)
    return _Links(starts, among[found.indices[:, 0]], found.distances[:, 0])


def _spanning_links(points: Points, labels: IndexArray) -> Iterator[_Links]:
    """Borůvka's rounds: every piece but the largest takes its shortest link, and they merge."""
    while (n_pieces := labels.max() + 1) > 1:
        is_largest = labels == np.bincount(labels).argmax()
        others = np.flatnonzero(~is_largest)
        parts = [_nearest(points, others, np.flatnonzero(is_largest))]
        # Any two pieces differ in some bit of their labels, so these halves try every pair.
        for bit in range(int(n_pieces - 1).bit_length()):
            is_set = (labels[others] >> bit & 1).astype(bool)
            if is_set.any() and not is_set.all():
                left, right = others[is_set], others[~is_set]
                parts += [_nearest(points, left, right), _nearest(points, right, left)]
        links = _Links.merged(parts)
        links = links.shortest_by(labels[links.starts])
        yield links
        merges = np.ones(len(links.starts)), (labels[links.starts], labels[links.ends])
        labels = connected_components(sp.csr_array(merges, (n_pieces, n_pieces)))[1][labels]


def _direct_links(points: Points, labels: IndexArray) -> Iterator[_Links]:
    large = np.flatnonzero(np.bincount(labels) >= _LARGE_SHARE * len(labels))
    for rank in range(1, len(large) if len(large) > 2 else 0):  # The tree links a pair already.
        earlier = np.flatnonzero(np.isin(labels, large[:rank]))
        links = _nearest(points, earlier, np.flatnonzero(labels == large[rank]))
        yield links.shortest_by(labels[earlier])
