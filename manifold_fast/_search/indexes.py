"""The three ways to answer a search: in a kernel, from given distances, or from computed blocks.

Each cuts the queries into blocks, and offers for each block a function that fills a request.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from manifold_fast import _native
from manifold_fast._input.centring import robust_centre
from manifold_fast._search.axes import SAMPLE_ROWS, filter_axes, is_worth_projecting
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.space import Norm, Space, sample_of, space_of, table
from manifold_fast._types import FloatArray, Rows

if TYPE_CHECKING:
    from bindings import Request, Searcher

#: The number of queries, and what answers a request for them.
Block = tuple[int, Callable[["Request"], None]]
#: How far a query looks, and how many candidates it measures.
Effort = tuple[float, int]
FULL_EFFORT: Effort = 1.0, 0

# Above this, a k-d tree's boxes rule out too little to beat the cells.
_MOST_TREE_COLUMNS = 6
# Building the cells takes about as long as measuring every row for this many queries.
_MOST_SCANNED = 48
# The sample measures recall to about 0.001, and this leaves four times that above 0.99.
_SAMPLE_RECALL = 0.994
# From this many rows, coarse cells find the approximate graph sooner.
_LEAST_COARSE_ROWS = 250_000
_BLOCK_DISTANCES = 2**22
_CENTRE_ROWS = 63


class Index:
    """Searches distances that are given: the queries are rows of distances."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.space = Space(Norm.euclidean)

    def blocks(self, queries: Rows | None) -> Iterator[Block]:
        """None stands for the rows themselves."""
        yield _selection(self.rows if queries is None else queries, 0)

    def approximate_effort(self, n_neighbors: int) -> Effort:
        return FULL_EFFORT

    def for_approximate_graph(self) -> "Index":
        """The index that is quickest when every row is a query."""
        return self


class GeneralIndex(Index):
    """Computes every distance, a block at a time."""

    def __init__(self, rows: Rows, metric: Metric) -> None:
        super().__init__(rows)
        self.metric = metric

    def blocks(self, queries: Rows | None) -> Iterator[Block]:
        queries = self.rows if queries is None else queries
        step = max(_BLOCK_DISTANCES // self.rows.shape[0], 1)
        for start in range(0, queries.shape[0], step):
            block = queries[start : start + step]
            yield _selection(pairwise_distances(block, self.rows, self.metric, np.float64), start)


class CompiledIndex(Index):
    def __init__(self, rows: Rows, space: Space) -> None:
        self.rows = space.prepare(rows)
        self.space = space
        self.metric = space.kernel_metric(self.rows)
        self.efforts: dict[int, Effort] = {}
        self.is_unused = True
        self.is_coarse = False

    def blocks(self, queries: Rows | None) -> Iterator[Block]:
        queries = self.rows if queries is None else self.space.prepare(queries, like=self.rows)
        # A first search with few queries may be the only one, and would not repay the cells.
        scans = self.is_unused and self._takes_cells() and queries.shape[0] <= _MOST_SCANNED
        self.is_unused = False
        searcher = (
            _native.kernels.ScanSearcher(table(self.rows), self.metric) if scans else self._searcher
        )
        yield queries.shape[0], partial(searcher.search, table(queries))

    def approximate_effort(self, n_neighbors: int) -> Effort:
        self.is_unused = False
        if n_neighbors not in self.efforts:
            self.efforts[n_neighbors] = self._searcher.effort_for(n_neighbors, _SAMPLE_RECALL)
        return self.efforts[n_neighbors]

    def for_approximate_graph(self) -> Index:
        if self.rows.shape[0] < _LEAST_COARSE_ROWS or not self._takes_cells():
            return self
        coarse = copy(self)  # It shares the prepared rows, and builds cells of its own.
        vars(coarse).pop("_searcher", None)
        coarse.is_coarse, coarse.efforts = True, {}
        return coarse

    def _takes_cells(self) -> bool:
        norm, is_wide = self.metric[0], self.rows.shape[1] > _MOST_TREE_COLUMNS
        is_dense = isinstance(self.rows, np.ndarray)
        return is_dense and (norm == Norm.cosine or (norm == Norm.euclidean and is_wide))

    @cached_property
    def _searcher(self) -> "Searcher":
        kernels, rows = _native.kernels, self.rows
        if not isinstance(rows, np.ndarray):
            return kernels.SparseSearcher(table(rows), self.metric)
        if not self._takes_cells():
            return kernels.TreeSearcher(table(rows), self.metric)
        centre = robust_centre(self._sample(_CENTRE_ROWS))
        axes: FloatArray = np.empty((0, rows.shape[1]), np.float32)
        if is_worth_projecting(*rows.shape):
            axes = filter_axes(self._sample(SAMPLE_ROWS) - centre)
        return kernels.CellSearcher(table(rows), self.metric, centre, axes, self.is_coarse)

    def _sample(self, count: int) -> FloatArray:
        some = sample_of(self.rows, count)
        return _directions(some) if self.metric[0] == Norm.cosine else some


def make_index(rows: Rows, metric: Metric) -> Index:
    if metric.is_precomputed:
        return Index(rows)
    metric = metric.fitted_to(rows)
    space = space_of(metric)
    return GeneralIndex(rows, metric) if space is None else CompiledIndex(rows, space)


def _selection(distances: Rows, first_row: int) -> Block:
    return distances.shape[0], partial(_native.kernels.select_given, table(distances), first_row)


def _directions(rows: FloatArray) -> FloatArray:
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    scaled = np.divide(rows, np.where(sizes > 0, sizes, 1), dtype=np.float64)
    return scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1)
