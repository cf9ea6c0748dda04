"""The neighbour graph: exact from each pair of blocks, or approximate from overlapping shards."""

from typing import Any, Literal

import dask
import numpy as np

from manifold_fast._input.duplicates import first_equal
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.rows import check_rows
from manifold_fast._search.accuracy import DEFAULT_RECALL, Accuracy, Recall, requested_accuracy
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._threads import use_threads
from manifold_fast._types import Count, Data, FloatArray, IndexArray, MetricName, Rows, Verbosity
from manifold_fast.distributed._approximate import Found, search_in_shards
from manifold_fast.distributed._blocks import Blocks, on_block, task
from manifold_fast.distributed._passes import Passes, Piece

Lists = tuple[IndexArray, FloatArray]

# Left to themselves, these metrics would take their parameter from each block in turn.
_FITTED_PARAMETERS = {"seuclidean": "V", "mahalanobis": "VI"}


@public_function
def neighbor_graph(
    X: Data,
    n_neighbors: Count,
    *,
    metric: MetricName = "euclidean",
    exact: bool | Literal["auto"] = True,
    recall: Recall = DEFAULT_RECALL,
    metric_params: dict[str, Any] | None = None,
    verbose: Verbosity = False,
) -> NeighborGraph:
    """Find the nearest neighbours of every row, with the row itself left out.

    The graph is returned in memory. The exact one equals that of `manifold_fast.neighbor_graph`.

    Parameters
    ----------
    X : Dask array or frame of shape (n_samples, n_features)
    n_neighbors : int
    metric : str or callable, default="euclidean"
    exact : bool or "auto", default=True
        Exact search has a task for each pair of blocks, so blocks should be large. False allows an
        approximate search in near-linear time, and "auto" allows it from 20,000 rows.
    recall : float, default=0.99
        The share of the true neighbours that an approximate search must find, as measured on a
        sample of the rows. The graph's ``recall`` holds the measurement.
    metric_params : dict or None, default=None
    verbose : bool, default=False
        Show the progress of the search.

    Examples
    --------
    >>> import dask.array as da
    >>> import manifold_fast as mf
    >>> X = da.arange(6, chunks=2)[:, None] ** 2
    >>> mf.distributed.neighbor_graph(X, 1).indices.ravel().tolist()
    [1, 0, 1, 2, 3, 4]
    """
    measure, blocks = Metric.of(metric, metric_params), Blocks.of_table(X).measured()
    check_searchable(blocks, measure)
    n_rows, accuracy = blocks.n_rows, requested_accuracy(exact, recall)
    check_count("n_neighbors", n_neighbors, n_rows - 1, f"n_samples={n_rows}")
    size = n_rows * n_neighbors * (16 + blocks.dtype.itemsize)
    require_memory(size, "This neighbour graph", "Use fewer neighbours, or fewer rows.")
    if accuracy.is_exact(n_rows, n_neighbors):
        return _exact_graph(blocks, measure, n_neighbors)
    with use_threads(None):
        return _approximate_graph(blocks, measure, n_neighbors, accuracy)


def _approximate_graph(
    blocks: Blocks, metric: Metric, n_neighbors: int, accuracy: Accuracy
) -> NeighborGraph:
    passes, hashes = Passes.of(blocks, metric)
    stand_ins = _stand_ins(first_equal(hashes), n_neighbors + 1)
    order = np.flatnonzero(stand_ins == np.arange(len(hashes))).astype(np.int32)
    found = search_in_shards(passes, order, _shard_graph, metric, n_neighbors, accuracy)
    if len(order) == len(hashes):
        return found.graph
    graph, lists = found.graph, found.nodes[stand_ins]
    return NeighborGraph(order[graph.indices][lists], graph.distances[lists], graph.recall)


def _stand_ins(first: IndexArray, count: int) -> IndexArray:
    """For each row itself, or the last of the ``count`` earlier duplicates whose list serves it.

    No list needs more of them than that, and all together they could overfill a shard.
    """
    stand_ins = np.arange(len(first))
    crowded = np.flatnonzero(np.bincount(first)[first] > count)
    crowded = crowded[np.argsort(first[crowded], kind="stable")]
    lasts = np.searchsorted(first[crowded], first[crowded]) + count - 1
    stand_ins[crowded] = crowded[np.minimum(np.arange(len(crowded)), lasts)]
    return stand_ins


def _shard_graph(metric: Metric, n_neighbors: int, accuracy: Accuracy, shard: Piece) -> Found:
    search = NeighborSearch(shard.rows, metric, accuracy)
    return Found(shard.ids, search.graph(min(n_neighbors, len(shard.ids) - 1)))


def _exact_graph(blocks: Blocks, measure: Metric, n_neighbors: int) -> NeighborGraph:
    checked = [(task(_check)(part, start), start) for part, start, _ in blocks.filled()]
    # Dask hands a dataclass to a task field by field unless it is wrapped.
    shared, results = dask.delayed(measure, traverse=False), []
    for queries, _ in checked:
        nearest = None
        for rows, start in checked:
            own = None if rows is queries else queries
            nearest = task(_improve)(nearest, own, rows, start, shared, n_neighbors)
        results.append(nearest)
    indices, distances = zip(*dask.compute(*results), strict=True)
    return NeighborGraph(
        np.concatenate(indices), np.concatenate(distances, dtype=blocks.dtype), 1.0
    )


def check_searchable(blocks: Blocks, metric: Metric) -> None:
    if (n_rows := blocks.n_rows) > np.iinfo(np.int32).max:
        raise ValueError(f"A neighbour graph numbers its rows in 32 bits, and X has {n_rows:,}.")
    if metric.is_precomputed:
        raise ValueError("A precomputed matrix cannot be searched in blocks. Pass the features.")
    if metric.name == "gower":
        raise ValueError(
            'metric="gower" needs the ranges and categories of the whole table, so it cannot be '
            "searched in blocks. Use manifold_fast.neighbor_graph."
        )
    needed = _FITTED_PARAMETERS.get(str(metric.name))
    if needed and needed not in metric.parameters:
        raise ValueError(f"metric={metric.name!r} needs {needed!r} in metric_params.")


def _check(block: Data, start: int) -> Rows:
    with on_block(start):
        return check_rows(block)


def _improve(
    nearest: Lists | None, queries: Rows | None, rows: Rows, start: int, metric: Metric, count: int
) -> Lists:
    """Merge in the nearest of one more block. Without ``queries``, they are its own rows."""
    with on_block(start):
        # Distances that were rounded to float32 would tie, and be merged in the wrong order.
        search, n_rows = NeighborSearch(rows.astype(np.float64, copy=False), metric), rows.shape[0]
        if queries is None:
            found = search.graph(min(count, n_rows - 1))
        else:
            found = search.query(queries, min(count, n_rows))
    lists = found.indices + np.int32(start), found.distances
    if nearest is None:
        return lists
    indices, distances = (np.hstack(pair) for pair in zip(nearest, lists, strict=True))
    # Blocks come in order, so a stable sort leaves ties in the order of their indices.
    order = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1)
