"""The three ways to answer a search: in a kernel, from given distances, or from computed blocks.

Each cuts the queries into blocks, and offers for each block a function that fills a request and
returns its recall.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.centring import robust_centre
from manifold_fast._input.compact import COMPACT_TYPES, widened
from manifold_fast._search.axes import SAMPLE_ROWS, filter_axes, is_worth_projecting
from manifold_fast._search.layout import Layout, sample_of, table
from manifold_fast._search.lazy_rows import LazyRows
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.space import Norm, Space, space_of
from manifold_fast._types import FloatArray, Rows

if TYPE_CHECKING:
    from bindings import IndexName, Request, Searcher

#: The number of queries, and what answers a request for them.
Block = tuple[int, Callable[["Request"], float]]

# Above this, a k-d tree's boxes rule out too little to beat the other indexes.
_MAX_TREE_COLUMNS = 6
# Building the IVF takes about as long as measuring every row for this many queries.
_MAX_SCANNED_QUERIES = 48
# 8-bit codes are so cheap that only a far narrower projection repays its longer re-ranking.
_MIN_COLUMNS_PER_AXIS = 4
_MIN_PROJECTED_CODE_COLUMNS = 512
_BLOCK_DISTANCES = 2**22
_CENTRE_ROWS = 63
_ANGULAR_NORMS = (Norm.cosine, Norm.correlation)
_TREE_NORMS = (Norm.euclidean, Norm.manhattan, Norm.chebyshev, Norm.minkowski, Norm.hamming)


class Index:
    """Searches distances that are given: the queries are rows of distances."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.layout = Layout(Space(Norm.given), "dense", rows.shape[1])

    def blocks(self, queries: Rows | None, approximate: bool = False) -> Iterator[Block]:
        """None stands for the rows themselves. An index may be exact though it need not be."""
        yield _selection(self.rows if queries is None else widened(queries), 0)

    def approximate_searcher(self) -> "Searcher | None":
        """What answers approximate searches for new rows, unless an exact index does."""
        return None


class GeneralIndex(Index):
    """Computes every distance, a block at a time."""

    def __init__(self, rows: Rows, metric: Metric) -> None:
        super().__init__(widened(rows))
        self.metric = metric

    def blocks(self, queries: Rows | None, approximate: bool = False) -> Iterator[Block]:
        queries = self.rows if queries is None else queries
        step = max(_BLOCK_DISTANCES // self.rows.shape[0], 1)
        for start in range(0, queries.shape[0], step):
            block = queries[start : start + step]
            yield _selection(pairwise_distances(block, self.rows, self.metric, np.float64), start)


class CompiledIndex(Index):
    """Chooses among the kernels' indexes, and builds each when it is first needed."""

    def __init__(self, rows: Rows, space: Space) -> None:
        self.layout = Layout.of(rows, space)
        self.rows = self.layout.prepare(rows)
        self.exact_name = _exact_index_name(self.rows, self.layout)
        if self.exact_name == "kd_tree":
            self.rows = widened(self.rows)
        self.metric = self.layout.kernel_metric(self.rows)
        self.searchers: dict[IndexName, Searcher] = {}

    def blocks(self, queries: Rows | None, approximate: bool = False) -> Iterator[Block]:
        name = self._index_name(queries, approximate)
        queries = self.rows if queries is None else self.layout.prepare(queries)
        queries = widened(queries) if name == "kd_tree" else queries
        yield queries.shape[0], partial(self._searcher(name).search, table(queries))

    def approximate_searcher(self) -> "Searcher | None":
        name = self._index_name(self.rows, approximate=True)
        return self._searcher(name) if name == "approximate" else None

    def _searcher(self, name: "IndexName") -> "Searcher":
        if name not in self.searchers:
            reduction = self._reduction_for(name)
            searcher = _native.kernels.Searcher(name, table(self.rows), self.metric, *reduction)
            self.searchers[name] = searcher
        return self.searchers[name]

    def _index_name(self, queries: Rows | None, approximate: bool) -> "IndexName":
        is_narrow = self.exact_name == "kd_tree" and self.rows.shape[1] <= _MAX_TREE_COLUMNS
        if approximate and not is_narrow and (queries is None or self.layout.kind != "sparse"):
            return "approximate"
        # A first search with few queries may be the only one, and would not repay the IVF.
        n_queries = (self.rows if queries is None else queries).shape[0]
        is_brief = not self.searchers and n_queries <= _MAX_SCANNED_QUERIES
        return "scan" if self.exact_name == "ivf" and is_brief else self.exact_name

    def _reduction_for(self, name: "IndexName") -> tuple[FloatArray, ...]:
        """The centre and the axes by which dense rows are reduced before they are coded."""
        if name not in ("ivf", "approximate") or self.layout.kind != "dense":
            return ()
        n_rows, n_columns = self.rows.shape
        centre, axes = np.zeros(n_columns), np.empty((0, n_columns), np.float32)
        if not self.layout.depends_on_origin:
            centre = np.nan_to_num(robust_centre(self._sample(_CENTRE_ROWS)))
        is_wide = name == "ivf" or n_columns >= _MIN_PROJECTED_CODE_COLUMNS
        if self.exact_name == "ivf" and is_wide and is_worth_projecting(n_rows, n_columns):
            axes = filter_axes(self._sample(SAMPLE_ROWS) - centre)
        is_repaid = name == "ivf" or _MIN_COLUMNS_PER_AXIS * len(axes) <= n_columns
        return centre, axes if is_repaid else axes[:0]

    def _sample(self, count: int) -> FloatArray:
        some = sample_of(self.rows, count).astype(np.float64)
        if self.layout.norm == Norm.correlation:
            some -= some.mean(axis=1, keepdims=True)
        return _directions(some) if self.layout.norm in _ANGULAR_NORMS else some


def make_index(rows: Rows, metric: Metric) -> Index:
    if metric.is_precomputed:
        return Index(widened(rows))
    metric = metric.fitted_to(rows)
    space = space_of(metric)
    return GeneralIndex(rows, metric) if space is None else CompiledIndex(rows, space)


def _exact_index_name(prepared: Rows, layout: Layout) -> "IndexName":
    norm, is_wide = layout.norm, prepared.shape[1] > _MAX_TREE_COLUMNS
    if sp.issparse(prepared):
        return "scan" if norm == Norm.braycurtis else "inverted"
    if norm in _ANGULAR_NORMS or (norm == Norm.euclidean and is_wide):
        return "ivf"
    # The tree holds its rows in float64.
    is_compact = isinstance(prepared, LazyRows) or (is_wide and prepared.dtype in COMPACT_TYPES)
    return "kd_tree" if norm in _TREE_NORMS and not is_compact else "scan"


def _selection(distances: Rows, first_row: int) -> Block:
    def select(request: "Request") -> float:
        _native.kernels.select_given(table(distances), first_row, request)
        return 1.0

    return distances.shape[0], select


def _directions(rows: FloatArray) -> FloatArray:
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    scaled = rows / np.where(sizes > 0, sizes, 1)
    return scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1)
