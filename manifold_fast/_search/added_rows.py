"""Adds rows to the points of a fitted model. Only the added rows are searched for."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.compact import COMPACT_TYPES, result_dtype, widened
from manifold_fast._input.duplicates import unique_rows
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import stack_rows
from manifold_fast._search.duplicates import (
    first_equal_up_to_rounding,
    first_interchangeable,
    without_zeros,
)
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.lazy_rows import QuantizedRows, select_rows
from manifold_fast._search.points import Points
from manifold_fast._search.quantization import with_rows
from manifold_fast._search.search import NeighborSearch
from manifold_fast._search.ties import ShuffledSearch, hash_order
from manifold_fast._types import IndexArray, Rows


class Addition(NamedTuple):
    """The points after rows were added. The earlier ones keep their numbers."""

    points: Points
    #: A list for each added point: its nearest among all the points, and among the earlier ones.
    neighbors: NeighborGraph
    earlier_neighbors: NeighborGraph


def add_rows(points: Points, rows: Rows, n_neighbors: int, unique: bool = True) -> Addition:
    """Merge duplicates and set isolated rows aside, as a fit does, and list the new points.

    An earlier isolated row becomes a point if it shares something with one of ``rows``.
    """
    points, rows = _in_one_form(points, rows)
    n_earlier, metric = len(points), points.metric
    isolated = [] if points.isolated_values is None else [points.isolated_values.astype(rows.dtype)]
    if isinstance(stored := points.values, QuantizedRows):
        values: Rows = with_rows(stored, stack_rows([*isolated, rows]), metric)
    else:
        values = stack_rows([stored, *isolated, rows])
    new_rows = len(points.point_of_row) + np.arange(rows.shape[0], dtype=np.int32)
    row_of_value = np.r_[points.first_row, points.isolated_rows, new_rows]
    first = first_equal_up_to_rounding(values, metric) if unique else np.arange(len(row_of_value))
    first[:n_earlier] = np.arange(n_earlier)

    candidates = added = unique_rows(first)[0][n_earlier:]
    found = _query(points, values[candidates], min(n_neighbors, n_earlier))
    while True:
        chosen = np.searchsorted(candidates, added)
        earlier = NeighborGraph(found.indices[chosen], found.distances[chosen])
        neighbors = _with_each_other(earlier, points, values[added], n_neighbors)
        kept = np.r_[np.arange(n_earlier), added]
        if unique and not neighbors.distances[:, :1].all():
            merged = np.arange(len(first))
            merged[added] = kept[
                _first_interchangeable(neighbors, select_rows(values, kept), points)
            ]
            first = merged[first]
        stays = (first[added] == added) & ~points.is_unrelated(neighbors)
        if stays.all():
            break
        added = added[stays]

    point_of_value = np.full(len(first), -1, np.int32)
    point_of_value[kept] = np.arange(len(kept))
    point_of_value = point_of_value[first]
    point_of_row = np.r_[points.point_of_row, np.zeros_like(new_rows)]
    point_of_row[row_of_value] = np.maximum(point_of_value, 0)
    apart = np.flatnonzero(point_of_value < 0)
    isolated_values = widened(values[apart]) if len(apart) else None
    if isinstance(stored, QuantizedRows):
        held: Rows = with_rows(stored, values[added], metric, neighbors)
    elif isinstance(values, np.ndarray):  # The gaps are closed in place, which spares a copy.
        held = values[: len(kept)]
        held[n_earlier:] = values[added]
    else:
        held = values[kept]
    grown = replace(
        points,
        search=NeighborSearch(held, metric, points.search.accuracy),
        first_row=row_of_value[kept],
        point_of_row=point_of_row,
        isolated_rows=row_of_value[apart],
        isolated_values=isolated_values,
        query_plan=None,
    )
    lists = (replace(one, distances=without_zeros(one.distances)) for one in (neighbors, earlier))
    return Addition(grown, *lists)


def _in_one_form(points: Points, rows: Rows) -> tuple[Points, Rows]:
    """New rows in the points' type. Compact points are widened if the rows do not fit it."""
    values = points.values
    rows = sp.csr_array(widened(rows)) if sp.issparse(values) else dense(rows)
    with np.errstate(all="ignore"):
        if values.dtype in COMPACT_TYPES and not np.array_equal(
            dense(rows).astype(values.dtype), dense(rows), equal_nan=True
        ):
            points = replace(points, search=replace(points.search, rows=widened(values)))
        cast = rows.astype(points.values.dtype, copy=False)
    if cast is not rows and np.isinf(cast if isinstance(cast, np.ndarray) else cast.data).any():
        raise ValueError(f"X has values too large for the {cast.dtype} of the training rows.")
    return points, cast


def _query(points: Points, rows: Rows, count: int) -> NeighborGraph:
    if not rows.shape[0]:
        return NeighborGraph(
            np.empty((0, count), np.int32), np.empty((0, count), result_dtype(rows))
        )
    found = points.nearest(rows, count, is_batch=True)
    suspects = np.flatnonzero(points.is_unrelated(found))
    if len(suspects) and not points.search.accuracy.is_exact(len(points), count):
        # Approximate search can miss a row's few related points.
        exact = NeighborSearch(points.values, points.metric).query(rows[suspects], count)
        found.indices[suspects], found.distances[suspects] = exact.indices, exact.distances
    return found


def _with_each_other(
    earlier: NeighborGraph, points: Points, added: Rows, n_neighbors: int
) -> NeighborGraph:
    """The lists of the added points, merged with their nearest among themselves."""
    if (n_added := added.shape[0]) < 2:
        return earlier
    # They are searched as the rest of the graph is, however few of them there are.
    accuracy = points.search.accuracy
    accuracy = replace(accuracy, exact_if_small=accuracy.is_exact(len(points), n_neighbors))
    plain = NeighborSearch(added, points.metric, accuracy)
    search = (
        ShuffledSearch(plain, hash_order(added, plain.metric)) if points.shuffles_ties else plain
    )
    among = search.graph(min(n_neighbors, n_added - 1))
    indices = np.hstack([earlier.indices, among.indices + np.int32(len(points))])
    distances = np.hstack([earlier.distances, among.distances])
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :n_neighbors]
    return NeighborGraph(
        np.take_along_axis(indices, nearest, axis=1), np.take_along_axis(distances, nearest, axis=1)
    )


def _first_interchangeable(neighbors: NeighborGraph, values: Rows, points: Points) -> IndexArray:
    """For each added point, the first of all points that it cannot be told from."""
    padding = (len(points), 0), (0, 0)  # The earlier points list nothing at distance zero.
    graph = NeighborGraph(
        np.pad(neighbors.indices, padding), np.pad(neighbors.distances, padding, constant_values=1)
    )
    return first_interchangeable(graph, values, points.metric)[len(points) :]
