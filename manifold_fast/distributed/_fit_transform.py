"""A map that all rows shape: the workers find the graph, and this process lays it out."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dask
import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._input.duplicates import first_equal, unique_rows
from manifold_fast._input.memory import require_graph_memory
from manifold_fast._search.accuracy import Accuracy
from manifold_fast._search.given import subgraph
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points, PointSource, find_points, without_isolated
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, FloatArray, IndexArray
from manifold_fast.distributed._approximate import Found, search_in_shards
from manifold_fast.distributed._blocks import Blocks
from manifold_fast.distributed._features import principal_scores
from manifold_fast.distributed._fit import labels_in_memory
from manifold_fast.distributed._lists import empty_lists
from manifold_fast.distributed._neighbors import check_searchable
from manifold_fast.distributed._passes import Passes, Piece
from manifold_fast.stochastic._largevis import LargeVis
from manifold_fast.stochastic._tsne import TSNE
from manifold_fast.stochastic._umap import UMAP


@plain_signature
def fit_transform(estimator: Any, X: Data, y: Data = None) -> FloatArray:
    """Return a map that all rows shape, from data that need not fit in memory.

    The workers find the neighbour graph. This process holds that graph and a few coordinates of
    each row, and lays it out on the estimator's ``n_jobs`` threads.

    Parameters
    ----------
    estimator : UMAP, TSNE or LargeVis
        Its parameters apply as in memory. It is left unfitted, since a model keeps its rows.
    X : Dask array or frame of shape (n_samples, n_features)
    y : Dask array or series, or array-like, of shape (n_samples,)
        The labels of a supervised `UMAP`.

    Returns
    -------
    array of shape (n_samples, n_components)
        In memory, and in the order of the rows.

    Examples
    --------
    >>> import dask.array as da
    >>> import manifold_fast as mf
    >>> X = da.random.default_rng(0).normal(size=(300, 5), chunks=(100, 5))
    >>> mf.distributed.fit_transform(mf.UMAP(), X).shape
    (300, 2)
    """
    if not isinstance(estimator, UMAP | TSNE | LargeVis):
        raise TypeError(
            f"Only UMAP, TSNE and LargeVis can be laid out from their graph; got {estimator!r}. "
            "Use distributed.fit, and then distributed.transform."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError("A precomputed matrix cannot be fitted in blocks. Pass the features.")
    if getattr(estimator, "umato", False):
        raise ValueError("umato needs the rows in memory. On Dask, use global_weight=1.")
    model = clone(estimator)
    blocks = Blocks.of_table(X, as_written=dask.is_dask_collection(y)).measured()
    check_searchable(blocks, model._metric())
    if dask.is_dask_collection(y):
        y = labels_in_memory(y, blocks)
    source = _Source(
        blocks, model.n_components, model._cutoff() if isinstance(model, UMAP) else None
    )
    # The estimator reads only the number and the type of its rows, once it has their points.
    return model.fit_transform(np.zeros((blocks.n_rows, 1), blocks.dtype), y, graph=source)


@dataclass(frozen=True, eq=False)
class _RemotePoints(Points):
    """Points whose values are their principal scores. The rows are fetched when they are needed."""

    passes: Passes = field(kw_only=True)
    row_metric: Metric = field(kw_only=True)

    def distances_between(self, left: IndexArray, right: IndexArray) -> FloatArray:
        rows = self.passes.take(self.first_row[np.r_[left, right]])
        table = pairwise_distances(rows[: len(left)], rows[len(left) :], self.row_metric)
        return np.sqrt(table.clip(0)) if self.row_metric.is_squared else table


@dataclass(frozen=True)
class _Source(PointSource):
    blocks: Blocks
    n_components: int
    cutoff: float | None

    def find_points(
        self,
        metric: Metric,
        n_neighbors: int,
        accuracy: Accuracy,
        bytes_per_edge: int,
        unique: bool,
    ) -> tuple[Points, NeighborGraph]:
        require_graph_memory(self.blocks.n_rows, n_neighbors, bytes_per_edge)
        passes, hashes = Passes.of(self.blocks, metric)
        first = first_equal(hashes) if unique else np.arange(len(hashes))
        # Tied neighbours are then listed by their hashes, and not by the order of the rows.
        order = unique_rows(first)[0]
        order = order[np.argsort(hashes[order])]
        del hashes
        if len(order) == 1:
            points = Points(NeighborSearch(np.zeros((1, 1)), Metric()), order, first)
            return points, empty_lists(1, 0, self.blocks.dtype)

        search = partial(_points_of_shard, self.cutoff, unique)
        count = min(n_neighbors, len(order) - 1)
        graph, is_kept, nodes, sample = search_in_shards(
            passes, order, search, metric, count, accuracy
        )
        kept = np.flatnonzero(is_kept)
        width = int((graph.indices.min(axis=0, initial=0, where=is_kept[:, None]) == 0).sum())
        graph = subgraph(graph, kept)
        if width < count:  # Merging has left few points.
            graph = NeighborGraph(
                graph.indices[:, :width].copy(), graph.distances[:, :width].copy()
            )

        scores = principal_scores(passes, sample, metric, self.n_components)
        nodes, numbers = nodes[first], np.zeros(len(order) + 1, np.int32)
        numbers[kept] = np.arange(len(kept))
        isolated, n_entries = np.flatnonzero(nodes < 0), None
        if self.cutoff is not None and len(isolated):  # All that matters is which are not zero.
            distinct, copies = np.unique(first[isolated], return_inverse=True)
            n_entries = (passes.take(distinct) != 0).sum(axis=1)[copies, None]
        points = _RemotePoints(
            NeighborSearch(scores[order[kept]], Metric()),
            order[kept],
            numbers[nodes],
            isolated_rows=isolated,
            isolated_values=n_entries,
            passes=passes,
            row_metric=metric,
        )
        return points, graph


def _points_of_shard(
    cutoff: float | None,
    unique: bool,
    metric: Metric,
    n_neighbors: int,
    accuracy: Accuracy,
    shard: Piece,
) -> Found:
    """As in memory, rows that are equal up to rounding are merged, and isolated ones left out."""
    points, graph = find_points(shard.rows, metric, n_neighbors, accuracy=accuracy, unique=unique)
    points, graph = without_isolated(replace(points, cutoff=cutoff), graph)
    owners = shard.ids[points.first_row]
    leaders = owners[points.point_of_row]
    is_merged = leaders != shard.ids
    is_merged[points.isolated_rows] = False
    return Found(owners, graph, shard.ids[is_merged], leaders[is_merged])
