"""The intrinsic and penalty graphs of marginal Fisher analysis.

The paper's penalty graph has a fixed number of pairs for each class. On a large class they are its
oddest members, so the default links every row to its nearest of other classes.

Both graphs are read off one neighbour graph, and only the rows whose lists are too short are
searched again: within their class, or among the other classes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, Mask


class _Options(NamedTuple):
    #: By default each row is linked to this many of other classes. With ``n_pairs``, a row's first
    #: search finds as many, and each later one four times more.
    other_neighbors: int = 20
    #: One round leaves some hubs, and ten were less accurate on real data.
    sinkhorn_rounds: int = 3
    #: Among classes of up to this size, one wider search is enough to get past a row's own.
    small_class: int = 64
    #: Where the whole search is approximate, so is a part with this many rows on either side. Rows
    #: of other classes are far, so an exact search can rule out few of them early.
    least_approximate_rows: int = 2000


_OPTIONS = _Options()


class _Edges(NamedTuple):
    starts: IndexArray
    ends: IndexArray
    lengths: FloatArray

    @classmethod
    def of(cls, starts: IndexArray, ends: IndexArray, lengths: FloatArray) -> "_Edges":
        """The edges from each of ``starts`` to its row of ``ends``."""
        return cls(np.repeat(starts, ends.shape[1]), ends.ravel(), lengths.ravel())

    @classmethod
    def joined(cls, *parts: "_Edges") -> "_Edges":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Mask | IndexArray) -> "_Edges":
        return _Edges(self.starts[chosen], self.ends[chosen], self.lengths[chosen])

    def shortest(self, groups: IndexArray, count: int) -> "_Edges":
        """The ``count`` shortest edges from each group of rows, with ties in index order."""
        # Edges come in runs by their start. Keys that lead with it keep those runs, which a merge
        # sort makes use of. Complex numbers sort by their real part first.
        ranked = groups[self.starts].astype(complex)
        ranked.imag = self.lengths
        order = np.lexsort((self.starts.astype(np.int64) * len(groups) + self.ends, ranked))
        owners = groups[self.starts[order]]
        ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
        return self.where(order[ranks < count])


def listed_neighbor_count(n_neighbors: int, n_rows: int) -> int:
    """The width of the neighbour graph that `marginal_graphs` should be given."""
    return min(n_neighbors + _OPTIONS.other_neighbors, n_rows - 1)


def marginal_graphs(
    points: Points, graph: NeighborGraph, codes: IndexArray, n_neighbors: int, n_pairs: int | None
) -> tuple[sp.csr_array, sp.csr_array]:
    """The intrinsic and the penalty graph over the rows. Duplicates within a class count once."""
    row_of_node, search = points.first_row, points.search
    if (codes != codes[row_of_node][points.point_of_row]).any():
        # Duplicates with different labels are different samples after all.
        labelled = points.point_of_row.astype(np.int64) * (codes.max() + 1) + codes
        row_of_node = np.sort(np.unique(labelled, return_index=True)[1])
        search = _among(search, points.point_of_row[row_of_node])
        graph = search.graph(listed_neighbor_count(n_neighbors, len(row_of_node)))
    if points.shuffles_ties:  # Ties go by index below, so the nodes are numbered in the tie order.
        order = np.argsort(np.argsort(points.tie_order)[points.point_of_row[row_of_node]])
        row_of_node, search = row_of_node[order], _among(search, order)
        graph = NeighborGraph(np.argsort(order)[graph.indices[order]], graph.distances[order])
    classes = codes[row_of_node]

    def adjacency(edges: _Edges) -> sp.csr_array:
        ends = row_of_node[edges.starts], row_of_node[edges.ends]
        directed = sp.csr_array((np.ones(len(edges.starts)), ends), (len(codes),) * 2)
        return (directed + directed.T).sign()

    intrinsic = adjacency(_same_class_neighbors(search, graph, classes, n_neighbors))
    if n_pairs is not None:
        return intrinsic, adjacency(_shortest_pairs(search, graph, classes, n_pairs))
    penalty = adjacency(_nearest_pairs(search, graph, classes, _OPTIONS.other_neighbors))
    return _without_hubs(intrinsic), _without_hubs(penalty)


def _without_hubs(weights: sp.csr_array) -> sp.csr_array:
    """The graph with nearly equal degrees, by a few rounds of Sinkhorn's scaling.

    In many dimensions a few rows are everyone's neighbours, and would each take an axis.
    """
    for _ in range(_OPTIONS.sinkhorn_rounds):
        degrees = weights.sum(axis=1)
        scales = np.where(degrees > 0, degrees, 1) ** -0.5
        values = weights.data * np.repeat(scales, np.diff(weights.indptr)) * scales[weights.indices]
        weights = sp.csr_array((values, weights.indices, weights.indptr), weights.shape)
    return weights


def _among(search: NeighborSearch, chosen: IndexArray) -> NeighborSearch:
    return NeighborSearch(search.rows[chosen], search.metric, search.accuracy)


def _search_edges(
    search: NeighborSearch, starts: IndexArray, candidates: IndexArray, count: int
) -> _Edges:
    """The edges from each of ``starts`` to its ``count`` nearest candidates."""
    part, count = _among(search, candidates), min(count, len(candidates))
    is_large = min(len(starts), len(candidates)) >= _OPTIONS.least_approximate_rows
    if is_large and not search.accuracy.is_exact(search.rows.shape[0], count):
        part.accuracy = replace(part.accuracy, exact_if_small=False)
    found = part.query(search.rows[starts], count)
    return _Edges.of(starts, candidates[found.indices], found.distances)


def _same_class_neighbors(
    search: NeighborSearch, graph: NeighborGraph, classes: IndexArray, count: int
) -> _Edges:
    """The edges from each row to its ``count`` nearest of the same class."""
    nodes, sizes = np.arange(len(classes)), np.bincount(classes)
    is_same = classes[graph.indices] == classes[:, None]
    is_short = is_same.sum(axis=1) < np.minimum(count, sizes[classes] - 1)
    is_kept = is_same & (is_same.cumsum(axis=1) <= count) & ~is_short[:, None]
    listed = _Edges.of(nodes, graph.indices, graph.distances).where(is_kept.ravel())
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])
    found = _Edges.joined(
        listed.where(nodes[:0]),
        *(
            _search_edges(search, own[is_short[own]], own, count + 1)
            for own in members
            if is_short[own].any()
        ),
    )
    return _Edges.joined(listed, found.where(found.starts != found.ends).shortest(nodes, count))


def _other_class_neighbors(
    search: NeighborSearch, classes: IndexArray, starts: IndexArray, nodes: IndexArray, count: int
) -> _Edges:
    """Edges that include those from each start to its ``count`` nearest nodes of other classes.

    The classes are halved, each half searches the other, and both recurse. That costs about one
    search in all, where a search for each class would be quadratic in their number.
    """
    labels, sizes = np.unique(classes[nodes], return_counts=True)
    if not len(starts) or len(labels) == 1:
        return _Edges(starts[:0], starts[:0], np.empty(0, search.rows.dtype))
    if sizes.max() <= _OPTIONS.small_class:
        found = _search_edges(search, starts, nodes, count + int(sizes.max()))
        return found.where(classes[found.starts] != classes[found.ends])
    is_low, parts = classes < labels[len(labels) // 2], []
    for is_inside in is_low, ~is_low:
        asking, inside = starts[is_inside[starts]], is_inside[nodes]
        parts.append(_other_class_neighbors(search, classes, asking, nodes[inside], count))
        if len(asking):
            parts.append(_search_edges(search, asking, nodes[~inside], count))
    return _Edges.joined(*parts)


def _listed_pairs(graph: NeighborGraph, classes: IndexArray) -> _Edges:
    """The edges of the graph that join two classes."""
    edges = _Edges.of(np.arange(len(classes)), graph.indices, graph.distances)
    return edges.where(classes[edges.starts] != classes[edges.ends])


def _nearest_pairs(
    search: NeighborSearch, graph: NeighborGraph, classes: IndexArray, count: int
) -> _Edges:
    """The edges from each row to its ``count`` nearest of other classes."""
    nodes, listed = np.arange(len(classes)), _listed_pairs(graph, classes)
    is_short = np.bincount(listed.starts, minlength=len(nodes)) < count
    found = _other_class_neighbors(search, classes, nodes[is_short], nodes, count)
    return _Edges.joined(listed.where(~is_short[listed.starts]), found).shortest(nodes, count)


def _shortest_pairs(
    search: NeighborSearch, graph: NeighborGraph, classes: IndexArray, count: int
) -> _Edges:
    """For each class, its ``count`` shortest pairs of a member and a row of any other class."""
    nodes, sizes = np.arange(len(classes)), np.bincount(classes)
    most = np.minimum(count, len(nodes) - sizes)[classes]
    pairs = _listed_pairs(graph, classes)
    # All of a row's pairs that are shorter than its radius are known.
    radii, width = graph.distances[:, -1].copy(), _OPTIONS.other_neighbors
    while True:
        pairs = pairs.shortest(classes, count)
        longest = np.zeros(len(sizes))
        np.maximum.at(longest, classes[pairs.starts], pairs.lengths)
        longest[np.bincount(classes[pairs.starts], minlength=len(sizes)) < count] = np.inf
        in_doubt = (radii <= longest[classes]) & (
            np.bincount(pairs.starts, None, len(nodes)) < most
        )
        if not in_doubt.any():
            return pairs
        found = _other_class_neighbors(search, classes, nodes[in_doubt], nodes, width)
        found = found.shortest(nodes, width)
        radii[in_doubt] = 0
        np.maximum.at(radii, found.starts, found.lengths)
        pairs = _Edges.joined(pairs.where(~in_doubt[pairs.starts]), found)
        if width >= most.max():
            return pairs.shortest(classes, count)
        width *= 4
