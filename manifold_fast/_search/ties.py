"""Breaks ties between distances in a way that does not depend on the order of the rows.

A search lists tied neighbours by index. Sorted data would then show its order in a map, and the
first rows would be everybody's neighbours. So tied data is searched in the order of its hashes.
"""

from typing import NamedTuple

import numpy as np

from manifold_fast._input.duplicates import first_duplicates, hash_rows
from manifold_fast._search.accuracy import Accuracy
from manifold_fast._search.graph import NeighborGraph, without_self
from manifold_fast._search.lazy_rows import select_rows, true_hashes
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, Mask, Rows

# Under these metrics, rows that share nothing lie at distance 1.
_OVERLAP_METRICS = (
    "braycurtis", "correlation", "cosine", "dice", "gower", "hellinger", "jaccard",
    "russellrao", "sokalsneath",
)  # fmt: skip
_SAMPLE_QUERIES, _SAMPLE_POINTS = 32, 512
# Rarer ties than this share of the sampled distances decide too few edges to matter.
_MIN_TIED_SHARE = 0.02
# Among fewer points, a common largest distance may be chance.
_MIN_POINTS_FOR_MODE = 20
_ROUNDING = 1e-6
_BLOCK_ENTRIES = 2**22


class ShuffledSearch:
    """A search that lists tied neighbours in a given order of the rows."""

    def __init__(self, search: NeighborSearch, order: IndexArray) -> None:
        self.rows, self.metric, self._order = search.rows, search.metric, order.astype(np.int32)
        shuffled = self.rows if self.metric.is_precomputed else select_rows(self.rows, order)
        self._search = NeighborSearch(shuffled, self.metric, search.accuracy)
        self.plan_queries, self.adopt = self._search.plan_queries, self._search.adopt

    def graph(self, n_neighbors: int) -> NeighborGraph:
        if self.metric.is_precomputed:
            own = np.arange(len(self._order))
            return without_self(self.query(self.rows, n_neighbors + 1), own)
        found, ranks = self._search.graph(n_neighbors), np.argsort(self._order)
        return NeighborGraph(self._order[found.indices[ranks]], found.distances[ranks])

    def query(self, queries: Rows, n_neighbors: int, is_batch: bool = False) -> NeighborGraph:
        blocks = iter([queries])
        if self.metric.is_precomputed:
            step = _BLOCK_ENTRIES // len(self._order) + 1
            starts = range(0, queries.shape[0], step)
            blocks = (queries[start : start + step][:, self._order] for start in starts)
        parts = [self._search.query(block, n_neighbors, is_batch) for block in blocks]
        indices = self._order[np.vstack([part.indices for part in parts])]
        return NeighborGraph(indices, np.vstack([part.distances for part in parts]))


class Ties(NamedTuple):
    """What a sample of the distances shows."""

    are_common: bool
    #: The distance between rows that share nothing, if the data has such a distance.
    unrelated_distance: float | None
    #: Whether no rows lie further apart than that.
    is_bounded: bool


def row_keys(rows: Rows, metric: Metric) -> IndexArray:
    """A hash of each row that does not change when the rows are reordered."""
    return hash_rows(rows, by_column=False) if metric.is_precomputed else true_hashes(rows)


def hash_order(rows: Rows, metric: Metric) -> IndexArray:
    """A pseudo-random order of the rows, which depends on their values alone where they differ."""
    shuffle = np.random.default_rng(0).permutation(rows.shape[0])
    return shuffle[np.argsort(row_keys(rows, metric)[shuffle], kind="stable")]


def paired_order(rows: Rows, metric: Metric, others: Rows, other_metric: Metric) -> IndexArray:
    """As `hash_order`, for rows that are paired with ``others``, as data is with its map.

    Equal rows are shuffled by their partners. So two spaces get the same order if they are the
    same, and otherwise independent ones.
    """
    keys, partners = row_keys(rows, metric), row_keys(others, other_metric)
    order = np.lexsort((partners, keys))
    # Rows that are equal in both spaces are interchangeable, and are told apart by their number.
    seeds = (partners[order] + np.arange(len(order), dtype=np.uint64)) % np.uint64(2**52)
    return order[np.lexsort((hash_rows(seeds[:, None].astype(np.float64)), keys[order]))]


def nearest_others(
    rows: Rows, metric: Metric, order: IndexArray, chosen: IndexArray, n_neighbors: int
) -> IndexArray:
    """The exact neighbours of the chosen rows, with ties in the ``order`` of `paired_order`.

    A row with many duplicates takes those that follow it in that order, so that the rows of a
    collapsed map do not all list the same few.
    """
    first = first_duplicates(rows)
    sizes, grouped = np.bincount(first), order[np.argsort(first[order], kind="stable")]
    is_crowded = sizes[first[chosen]] > n_neighbors
    groups, searched = first[chosen[is_crowded], None], chosen[~is_crowded]
    starts = (np.cumsum(sizes) - sizes)[groups]
    following = np.argsort(grouped)[chosen[is_crowded], None] + np.arange(1, n_neighbors + 1)
    indices = np.empty((len(chosen), n_neighbors), np.int32)
    indices[is_crowded] = grouped[starts + (following - starts) % sizes[groups]]
    if len(searched):
        search = ShuffledSearch(NeighborSearch(rows, metric), order)
        if len(searched) == len(order):
            return search.graph(n_neighbors).indices
        found = search.query(rows[searched], n_neighbors + 1)
        indices[~is_crowded] = without_self(found, searched).indices
    return indices


def survey_ties(rows: Rows, metric: Metric) -> Ties:
    """The ties among unique rows. A sparse graph of distances has had its ties broken already."""
    n_rows = rows.shape[0]
    if n_rows < 3 or (metric.is_precomputed and not isinstance(rows, np.ndarray)):
        return Ties(False, None, False)
    points = np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_POINTS), replace=False)
    queries = rows[points[:_SAMPLE_QUERIES]]
    if metric.is_precomputed:
        sample = queries[:, points]
    else:
        sample = pairwise_distances(queries, rows[points], metric, np.float64)
    sample = np.sort(sample, axis=1)[:, 1:]
    largest, unrelated = float(np.fmax.reduce(sample, axis=None)), None
    if metric.name in _OVERLAP_METRICS or (metric.is_precomputed and is_at(rows.max(), 1.0)):
        unrelated = 1.0
    elif (
        n_rows >= _MIN_POINTS_FOR_MODE and (sample == largest).mean() > 0.5 and 0 < largest < np.inf
    ):
        unrelated = largest
    are_common = bool((sample[:, 1:] == sample[:, :-1]).mean() > _MIN_TIED_SHARE)
    is_bounded = unrelated is not None and largest <= unrelated * (1 + _ROUNDING)
    return Ties(are_common, unrelated, is_bounded)


def shareable_graph(
    rows: Rows, metric: Metric, n_neighbors: int, accuracy: Accuracy
) -> NeighborGraph:
    """The neighbours of all rows, with ties broken as a method's own search breaks them."""
    search = NeighborSearch(rows, metric, accuracy)
    if survey_ties(rows, metric).are_common:
        return ShuffledSearch(search, hash_order(rows, metric)).graph(n_neighbors)
    return search.graph(n_neighbors)


def is_at(distances: FloatArray, level: float | None) -> Mask:
    """Which distances equal ``level`` up to rounding. None of them equals None."""
    if level is None:
        return np.zeros(np.shape(distances), bool)
    return np.abs(distances - level) <= _ROUNDING * level


def spread_unrelated(graph: NeighborGraph, rows: Rows, metric: Metric, ties: Ties) -> None:
    """Redraw, in place, the neighbours at the largest distance, so that no point is a hub of them.

    All the points that a row does not list are at that distance too. Each row takes those at a
    few fixed, random offsets from itself in the order of the hashes.
    """
    n_points, n_neighbors = graph.indices.shape
    level = ties.unrelated_distance if ties.is_bounded else None
    affected = np.flatnonzero(is_at(graph.distances[:, -1:], level).any(axis=1))
    if not len(affected):
        return
    order = hash_order(rows, metric)
    offsets = 1 + np.random.default_rng(0).choice(n_points - 1, n_neighbors, replace=False)
    drawn = order[(np.argsort(order)[affected, None] + offsets) % n_points]
    listed, is_redrawn = graph.indices[affected], is_at(graph.distances[affected], level)
    owners = affected[:, None] * n_points
    is_free = ~np.isin(owners + drawn, (owners + listed)[~is_redrawn])
    is_taken = is_free & (is_free.cumsum(axis=1) <= is_redrawn.sum(axis=1, keepdims=True))
    listed[is_redrawn] = drawn[is_taken]
    graph.indices[affected] = listed
