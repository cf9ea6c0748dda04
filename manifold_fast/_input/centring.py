"""Centring and scaling, done before a product or a cast can lose digits to an offset."""

import math

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._types import FloatArray, IndexArray, NDArray, Rows

_SAMPLE_ROWS = 63
_ONE_GROUP = np.empty(0, np.int32)
_EQUAL_WEIGHTS = np.empty(0)


def robust_centre(X: FloatArray) -> FloatArray:
    """The column medians of a sample of the rows. A constant column gives its own value."""
    sample = X[:: max(len(X) // _SAMPLE_ROWS, 1)]
    middle = len(sample) // 2
    return np.partition(sample, middle, axis=0)[middle].astype(np.float64)


def power_of_two(size: float) -> float:
    """The largest power of two up to ``size``, or 1 for 0. Dividing by it does not round."""
    return math.ldexp(1.0, math.frexp(size)[1] - 1) if size > 0 else 1.0


def centred(
    X: FloatArray,
    centre: FloatArray,
    unit: float = 1.0,
    dtype: DTypeLike = np.float64,
    groups: IndexArray | None = None,
) -> FloatArray:
    """``(X - centre) / unit`` as a new array, worked out in float64 and only then cast.

    With ``groups``, an int32 for each row, ``centre`` has a row for each group.
    """
    centres = np.empty((1 if groups is None else len(centre), X.shape[1]))
    centres[:] = centre
    result = np.empty(X.shape, dtype)
    groups = _ONE_GROUP if groups is None else groups
    _native.kernels.centre_rows(np.ascontiguousarray(X), groups, centres, 1 / unit, result)
    return result


def means_and_unit(
    rows: Rows,
    groups: IndexArray | None = None,
    n_groups: int = 1,
    weights: FloatArray | None = None,
) -> tuple[FloatArray, float]:
    """The mean of each group, a row for each, and a power of two on the scale of the spread.

    A constant column gives exactly its own value. An empty group gets a finite mean.
    """
    n_rows, sums = rows.shape[0], np.zeros((n_groups, rows.shape[1]))
    members = _ONE_GROUP if groups is None else np.ascontiguousarray(groups, np.int32)
    masses = _EQUAL_WEIGHTS if weights is None else np.ascontiguousarray(weights, np.float64)
    if isinstance(rows, np.ndarray):
        origin = rows[0].astype(np.float64)
        spread = _native.kernels.add_group_sums(
            np.ascontiguousarray(rows), members, masses, origin, sums
        )
    else:
        origin, first = np.zeros(rows.shape[1]), slice(rows.indptr[1])
        origin[rows.indices[first]] = rows.data[first]
        origin[~full_columns(rows)] = 0
        parts = _native.sparse_parts(rows)
        spread = _native.kernels.add_sparse_group_sums(*parts, members, masses, origin, sums)
    if groups is None:
        return origin + sums / (n_rows if weights is None else weights.sum()), power_of_two(spread)
    totals = np.bincount(groups, weights, n_groups)
    return origin + sums / (totals + (totals == 0))[:, None], power_of_two(spread)


def full_columns(rows: sp.csr_array) -> NDArray[np.bool_]:
    """Which columns are stored in every row. Only they can have an offset far above the spread."""
    counts = np.zeros(rows.shape[1], np.int64)
    _native.kernels.count_columns(_native.sparse_parts(rows)[1], counts)
    return counts == rows.shape[0]


def shift_stored(rows: sp.csr_array, origin: FloatArray, unit: float = 1.0) -> sp.csr_array:
    """``(rows - origin) / unit`` in float64, for an origin that is zero outside `full_columns`."""
    values = rows.data - origin[rows.indices] if origin.any() else rows.data
    values = np.divide(values, unit, dtype=np.float64)
    return sp.csr_array((values, rows.indices, rows.indptr), rows.shape)


def narrowed(values: FloatArray, dtype: DTypeLike) -> FloatArray:
    """Positive values in the data's type, or in float64 if they would leave its range."""
    if dtype == np.float64:
        return values.astype(dtype)
    limits, positive = np.finfo(dtype), values[values > 0]
    fits = not np.count_nonzero((positive < float(limits.tiny)) | (positive > float(limits.max)))
    return values.astype(dtype if fits else np.float64)
