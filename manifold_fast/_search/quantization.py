"""What a model keeps of many wide rows: codes, by scalar quantisation, wherever they do no harm.

A fit borrows the user's array, so its map owes nothing to codes. The graph then tells how finely
each row must be kept, and a row whose code is too coarse for its neighbourhood is kept exactly.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._input.centring import narrowed, robust_centre
from manifold_fast._input.compact import result_dtype
from manifold_fast._input.duplicates import hash_rows
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.layout import Layout, sample_of, table
from manifold_fast._search.lazy_rows import (
    LazyRows,
    QuantizedRows,
    SelectedRows,
    dense_table,
    true_hashes,
)
from manifold_fast._search.metric import Metric
from manifold_fast._search.space import Space, space_of
from manifold_fast._types import FloatArray, NDArray, Rows

# Smaller arrays are copied as they are. With fewer columns, the graph is larger than the rows.
_MIN_BYTES, _MIN_COLUMNS = 2**26, 16
# Under these, a small change in a row is a small change in its distances.
_NORMS = ("euclidean", "cosine", "correlation", "manhattan", "chebyshev", "minkowski")
# A code lies within these shares of the lengths from its row to the nearest and the tenth nearest.
_SHARE_OF_NEAREST, _SHARE_OF_TENTH = 0.25, 0.08
# A row with a value this many units from the origin would have its other columns coded coarsely.
_MAX_UNITS = 32
# A row's step, error and hash.
_BYTES_BESIDE_CODE = 16
# Codes are kept only if they take at most this share of the rows' bytes.
_MAX_SIZE_SHARE = 0.8
_SAMPLE_ROWS = 1024
# Correction leaves this share of a distance, since only a training row may lie at zero.
_MIN_CORRECTED_SHARE = 1e-3


def space_for_codes(metric: Metric) -> Space | None:
    """None for a metric that lazy rows do not serve."""
    space = space_of(metric)
    return space if space and space.map_rows is None and space.norm.name in _NORMS else None


def borrowed(rows: Rows, metric: Metric) -> Rows | SelectedRows:
    """Large, wide rows as a view that is never copied whole, and any others as they are."""
    if not isinstance(rows, np.ndarray) or rows.nbytes < _MIN_BYTES or rows.shape[1] < _MIN_COLUMNS:
        return rows
    return SelectedRows(rows, hash_rows(rows)) if space_for_codes(metric) else rows


def compact_copy(
    rows: LazyRows, metric: Metric, distances: FloatArray
) -> NDArray[Any] | QuantizedRows:
    """The smallest form of the rows that keeps their neighbourhoods: codes, or an exact copy."""
    sample = np.ascontiguousarray(sample_of(rows, _SAMPLE_ROWS))
    exact_bytes = result_dtype(rows).itemsize
    if rows.dtype.itemsize > 1:
        tolerances, scales = _tolerances(distances, metric), _column_scales(sample, metric)
        for kind in np.int8, np.int16:
            trial = _quantized(sample, metric, sample_of(tolerances, _SAMPLE_ROWS), kind, *scales)
            per_value = np.dtype(kind).itemsize + exact_bytes * np.mean(trial.steps == 0)
            size = per_value + _BYTES_BESIDE_CODE / rows.shape[1]
            if size <= _MAX_SIZE_SHARE * rows.dtype.itemsize:
                return _quantized(rows, metric, tolerances, kind, *scales)
    return exact_copy(rows)


def exact_copy(rows: LazyRows) -> NDArray[Any]:
    copy = np.empty(rows.shape, rows.dtype)
    step = block_rows(rows.shape[1])
    for_each_block(lambda block: np.copyto(copy[block], rows[block]), len(rows), step)
    return copy


def with_rows(
    stored: QuantizedRows, rows: FloatArray, metric: Metric, graph: NeighborGraph | None = None
) -> QuantizedRows:
    """``stored`` and then ``rows``, which stay exact unless ``graph`` lists their neighbours."""
    if not len(rows):
        return stored
    tolerances = np.full(len(rows), -1.0) if graph is None else _tolerances(graph.distances, metric)
    kind = stored.codes.dtype
    return stored.followed_by(
        _quantized(rows, metric, tolerances, kind, stored.origins, stored.units)
    )


def corrected(found: NeighborGraph, stored: QuantizedRows, metric: Metric) -> NeighborGraph:
    """The neighbours of queries, with each point's quantisation error taken out of its distance.

    An error is nearly at right angles to any other offset, so their squares add. Taking it out
    keeps `novelty` on its scale, and lets a row that is very close to a point land on it.
    """
    distances, errors = found.distances, stored.errors[found.indices]
    with np.errstate(over="ignore"):
        shares = np.minimum(errors / np.where(distances > 0, distances, np.inf), 1)
    floor = _MIN_CORRECTED_SHARE**2
    if not metric.is_squared:
        distances = distances * np.sqrt(np.maximum(1 - shares**2, floor))
    else:
        # A right angle stays one.
        distances = distances * np.maximum(1 - shares, floor) / (1 - errors * metric.is_angular)
    order = np.argsort(distances, axis=1, kind="stable")
    return replace(
        found,
        indices=np.take_along_axis(found.indices, order, axis=1),
        distances=np.take_along_axis(distances, order, axis=1).astype(found.distances.dtype),
    )


def _tolerances(distances: FloatArray, metric: Metric) -> FloatArray:
    """The largest error that each row's code may have."""
    nearest, tenth = distances[:, 0], distances[:, :10][:, -1]
    power = 2 if metric.is_squared else 1
    return np.minimum(_SHARE_OF_NEAREST**power * nearest, _SHARE_OF_TENTH**power * tenth)


def _column_scales(sample: NDArray[Any], metric: Metric) -> tuple[FloatArray, FloatArray]:
    """Each column's origin and unit. The unit covers nine tenths of its values off the origin."""
    # Directions need the true origin, about which a short row gets a short step.
    origins = np.zeros(sample.shape[1]) if metric.is_angular else robust_centre(sample)
    sizes = np.sort(np.abs(sample - origins).T)
    ranks = len(sample) - 1 - np.count_nonzero(sizes, axis=1) // 10
    units = sizes[np.arange(len(sizes)), ranks]
    varies = units > np.finfo(np.float64).tiny
    return origins, np.where(varies, units, np.median(units[varies]) if varies.any() else 1)


def _quantized(
    rows: NDArray[Any] | LazyRows,
    metric: Metric,
    tolerances: FloatArray,
    kind: DTypeLike,
    origins: NDArray[Any],
    units: NDArray[Any],
) -> QuantizedRows:
    (n_rows, n_columns), dtype, space = rows.shape, result_dtype(rows), space_for_codes(metric)
    assert space is not None
    layout = Layout(space, "dense", n_columns)
    codes, steps = np.empty(rows.shape, kind), np.empty(n_rows, np.float32)
    lengths, lows, highs = np.empty(n_rows), np.full(n_columns, np.inf), np.full(n_columns, -np.inf)
    results = dense_table(codes), steps, lengths, lows, highs
    _native.kernels.quantize_rows(table(rows), layout.kernel_metric(rows), origins, units, *results)
    errors = layout.distances(lengths, np.float64)
    is_fine = (errors < tolerances) & (steps <= _MAX_UNITS / np.iinfo(codes.dtype).max)
    exact_rows = np.flatnonzero(~is_fine)
    steps[exact_rows] = errors[exact_rows] = 0
    exact_values = rows[exact_rows].astype(dtype, copy=False)
    errors = narrowed(errors, dtype)
    return QuantizedRows(
        codes, steps, origins, units, exact_values, errors, true_hashes(rows), lows, highs
    )
