"""Compact forms of rows: types narrower than float32, and sparse rows without empty columns."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._types import Rows

COMPACT_TYPES = (np.float16, np.int8, np.uint8, np.bool_)


def result_dtype(rows: Any) -> np.dtype[Any]:
    """The type of what is computed from these rows: float32 for float16 and float32 ones."""
    return np.dtype(np.float32 if rows.dtype in (np.float16, np.float32) else np.float64)


def widened(rows: Rows) -> Rows:
    """Compact rows as floats, in a copy, and other rows as they are."""
    return rows.astype(result_dtype(rows), copy=False)


def without_empty_columns(rows: sp.csr_array) -> sp.csr_array:
    """The used columns of a matrix that has more columns than entries, and any other as it is."""
    if rows.shape[1] <= rows.nnz:
        return rows
    used, places = np.unique(rows.indices, return_inverse=True)
    return sp.csr_array((rows.data, places, rows.indptr), (rows.shape[0], max(len(used), 1)))
