"""Scales rows to unit length, as the cosine metric and kernel need."""

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.compact import widened
from manifold_fast._types import FloatArray, IndexArray, Rows


def unit_rows(rows: Rows) -> Rows:
    """The rows at length 1, in float64, whatever their unit. A row of zeros stays zero."""
    if isinstance(rows, np.ndarray):
        offsets = np.arange(len(rows) + 1) * rows.shape[1]
        return _scaled(rows.ravel(), offsets).reshape(rows.shape)
    entries = _scaled(rows.data, rows.indptr), rows.indices.copy(), rows.indptr.copy()
    return sp.csr_array(entries, rows.shape)


def _scaled(values: FloatArray, offsets: IndexArray) -> FloatArray:
    result = np.empty(len(values))
    _native.kernels.scale_to_unit_length(
        np.ascontiguousarray(widened(values)), np.ascontiguousarray(offsets, np.int64), result
    )
    return result
