"""The two graphs of marginal Fisher analysis, read off one neighbour graph and completed exactly.

A row's list shows every point closer than its last entry, its reach. So a class is searched again
only for the rows whose lists hold too few of its members, and a pair from two classes can be
missing only if it is longer than the reach of both its ends.
"""

import numpy as np
import scipy.sparse as sp

from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, NDArray

#: The two ends of each of a list of edges.
Edges = tuple[IndexArray, IndexArray]

# Up to this many rows, listing every pair is quicker than searching class by class.
_ALL_PAIRS_ROWS = 400
_SPARE_NEIGHBORS = 5
_PAIRS_PER_CLASS = 40


def listed_neighbor_count(n_neighbors: int, n_rows: int) -> int:
    """How long the lists that `marginal_graphs` reads had best be."""
    wanted = n_rows if n_rows <= _ALL_PAIRS_ROWS else n_neighbors + _SPARE_NEIGHBORS
    return min(wanted, n_rows - 1)


def marginal_graphs(
    points: Points, graph: NeighborGraph, codes: IndexArray, n_neighbors: int, n_pairs: int | None
) -> tuple[sp.csr_array, sp.csr_array]:
    """The intrinsic and the penalty graph over the rows. Copies within a class count once."""
    labelled = points.point_of_row.astype(np.int64) * (codes.max() + 1) + codes
    row_of_node, search = points.first_row, points.search
    if (labelled != labelled[row_of_node][points.point_of_row]).any():
        # Copies with different labels are different samples after all.
        row_of_node = np.sort(np.unique(labelled, return_index=True)[1])
        search = _among(search, points.point_of_row[row_of_node])
        graph = search.graph(listed_neighbor_count(n_neighbors, len(row_of_node)))
    classes = codes[row_of_node]
    order = np.argsort(classes, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(classes))[:-1])

    def joined(edges: list[Edges]) -> sp.csr_array:
        starts, ends = (row_of_node[np.concatenate(side)] for side in zip(*edges, strict=True))
        directed = sp.csr_array((np.ones(len(starts)), (starts, ends)), (len(codes),) * 2)
        return (directed + directed.T).sign()

    kin = [_nearest_kin(search, graph, classes, own, n_neighbors) for own in members]
    margins = [
        _margin(search, graph, classes, own, n_pairs or _default_pairs(len(own))) for own in members
    ]
    return joined(kin), joined(margins)


def _default_pairs(class_size: int) -> int:
    """All pairs of a tiny class would start at the same few rows, and let them take an axis."""
    return min(_PAIRS_PER_CLASS, 2 * class_size**2)


def _among(search: NeighborSearch, chosen: IndexArray) -> NeighborSearch:
    return NeighborSearch(search.rows[chosen], search.metric)


def _nearest_kin(
    search: NeighborSearch, graph: NeighborGraph, classes: IndexArray, own: IndexArray, count: int
) -> Edges:
    """Each member of one class, with its ``count`` nearest in that class."""
    count, listed = min(count, len(own) - 1), graph.indices[own]
    is_kin = classes[listed] == classes[own[0]]
    short = is_kin.sum(axis=1) < count
    kin = np.empty((len(own), count), listed.dtype)
    chosen = is_kin & (is_kin.cumsum(axis=1) <= count) & ~short[:, None]
    kin[~short] = listed[chosen].reshape(len(own) - short.sum(), count)
    if short.any():
        found = own[_among(search, own).query(search.rows[own[short]], count + 1).indices]
        self_last = np.argsort(found == own[short, None], axis=1, kind="stable")
        kin[short] = np.take_along_axis(found, self_last[:, :count], axis=1)
    return np.repeat(own, count), kin.ravel()


def _margin(
    search: NeighborSearch, graph: NeighborGraph, classes: IndexArray, own: IndexArray, count: int
) -> Edges:
    """The ``count`` shortest pairs of a member of one class and a point of any other."""
    is_own = classes == classes[own[0]]
    inside, outside, lengths = _listed_pairs(graph, is_own, own, count)
    if graph.n_neighbors == graph.n_samples - 1:
        return inside, outside
    longest = lengths[-1] if len(lengths) == count else np.inf
    may_hide = graph.distances[:, -1] <= longest
    members, others = np.flatnonzero(may_hide & is_own), np.flatnonzero(may_hide & ~is_own)
    if not len(members) or not len(others):
        return inside, outside
    # The shortest pairs all start from the few other points that are nearest to the class.
    among = _among(search, members)
    gaps = among.query(search.rows[others], 1).distances[:, 0]
    others = others[np.argsort(gaps, kind="stable")[:count]]
    found = among.query(search.rows[others], min(count, len(members)))
    return _shortest(
        np.r_[inside, members[found.indices].ravel()],
        np.r_[outside, np.repeat(others, found.n_neighbors)],
        np.r_[lengths, found.distances.ravel()],
        count,
    )[:2]


def _listed_pairs(
    graph: NeighborGraph, is_own: NDArray[np.bool_], own: IndexArray, count: int
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """The shortest pairs across the class's border that either end lists."""
    complete = graph.n_neighbors == graph.n_samples - 1
    listing = own if complete else np.arange(graph.n_samples)
    listed = graph.indices[own] if complete else graph.indices
    place, rank = np.nonzero(is_own[listed] != is_own[listing, None])
    starts, ends = listing[place], listed[place, rank]
    inside, outside = np.where(is_own[starts], starts, ends), np.where(is_own[starts], ends, starts)
    return _shortest(inside, outside, graph.distances[starts, rank], count)


def _shortest(
    inside: IndexArray, outside: IndexArray, lengths: FloatArray, count: int
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """The ``count`` shortest distinct pairs, with ties in the order of their indices."""
    if len(lengths) > 2 * count:  # A pair is listed at most twice.
        is_short = lengths <= np.partition(lengths, 2 * count)[2 * count]
        inside, outside, lengths = inside[is_short], outside[is_short], lengths[is_short]
    distinct = np.unique(inside.astype(np.int64) << 32 | outside, return_index=True)[1]
    kept = distinct[np.argsort(lengths[distinct], kind="stable")[:count]]
    return inside[kept], outside[kept], lengths[kept]
