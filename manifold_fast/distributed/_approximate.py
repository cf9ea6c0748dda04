"""The approximate graph: overlapping shards are searched in memory, and their lists merged here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import NamedTuple

import numpy as np

from manifold_fast._search.accuracy import Accuracy
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._types import IndexArray, Mask, Rows
from manifold_fast.distributed._lists import empty_lists, merge_lists
from manifold_fast.distributed._partition import Partition
from manifold_fast.distributed._passes import Passes, Piece, results
from manifold_fast.distributed._planning import Planner
from manifold_fast.distributed._reference import lower_bound
from manifold_fast.distributed._shuffle import shard_tasks

# The share of the allowed misses that each round plans for. One nearly always does.
_ROUNDS = (1, 1 / 4, 1 / 16, 0)
# One shuffle makes about this many copies of the rows at most, on disk and of a block in memory.
_MOST_COPIES = 3


class Found(NamedTuple):
    """The graph among the ``owners``. Each of the ``merged`` rows is one with its ``leader``."""

    owners: IndexArray
    graph: NeighborGraph
    merged: IndexArray = np.empty(0, np.int32)
    leaders: IndexArray = np.empty(0, np.int32)


#: Searches one shard for at most this many neighbours.
ShardSearch = Callable[[Metric, int, Accuracy, Piece], Found]


class Searched(NamedTuple):
    graph: NeighborGraph
    has_list: Mask
    #: The list of each row: its leader's, its own, or else -1.
    nodes: IndexArray
    #: Some of the rows, drawn uniformly.
    sample: Rows


def search_in_shards(
    passes: Passes,
    order: IndexArray,
    search: ShardSearch,
    metric: Metric,
    n_neighbors: int,
    accuracy: Accuracy,
) -> Searched:
    """The graph among the rows ``order``, each numbered by its place there.

    A row that no shard gives a list keeps an empty one, and is in no other.
    """
    passes = passes.only(order)
    recall, aim, n_nearest = accuracy.of_search(n_neighbors, is_graph=True)
    planner = Planner(passes, metric, n_neighbors, n_nearest, recall)
    graph = empty_lists(len(order), n_neighbors, planner.dtype)
    places = np.full(len(passes.is_seen), -1, np.int32)
    places[order] = np.arange(len(order))
    has_list, leaders = np.zeros(len(order), bool), np.full(len(order), -1, np.int32)

    for share in _ROUNDS:
        # The partition and the searches may each lose half of the neighbours that may be missed.
        each = sqrt(1 - share * (1 - recall))
        partition = planner.partition(each, aim)
        within = partial(search, metric, n_neighbors, replace(accuracy, recall=each))
        for found in _search_all(passes, partition, within):
            owners = places[found.owners]
            merge_lists(graph, owners, owners, found.graph)
            has_list[owners] = True
            np.maximum.at(leaders, places[found.merged], places[found.leaders])
        nodes = np.r_[_roots(leaders, has_list), np.int32(-1)][places]
        shares = planner.reference.shares_found(graph, nodes)
        width = min(n_neighbors, has_list.sum() - 1)
        is_full = width < 1 or (graph.indices[has_list, width - 1] >= 0).all()
        if each == 1 or (is_full and lower_bound(shares) >= recall):
            break
    measured = float(shares.mean()) if each < 1 and len(shares) else 1.0
    return Searched(replace(graph, recall=measured), has_list, nodes, planner.sample)


def _search_all(
    passes: Passes, partition: Partition, search: Callable[[Piece], Found]
) -> Iterator[Found]:
    for batch in partition.batches(_MOST_COPIES * passes.is_seen.sum()):
        tasks = shard_tasks(passes, partial(partition.route, batch), len(batch), search)
        yield from filter(None, results("Searching the shards", tasks))


def _roots(leaders: IndexArray, has_list: Mask) -> IndexArray:
    """The end of each chain of leaders, since one shard's leader may be merged in another."""
    roots = np.where(has_list & (leaders < 0), np.arange(len(leaders), dtype=np.int32), leaders)
    merged = np.flatnonzero(leaders >= 0)
    while len(merged := merged[leaders[roots[merged]] >= 0]):
        roots[merged] = leaders[roots[merged]]
    return roots
