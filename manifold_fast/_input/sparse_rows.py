"""Brings the caller's CSR matrix into the canonical form that kernels trust."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native


def canonical(matrix: Any) -> sp.csr_array:
    """A matrix of floats with valid indices, and with rising columns in each row.

    It shares the arrays that need no change. scikit-learn's vectorisers leave the columns unsorted.
    """
    rows = sp.csr_array(matrix)  # Which checks the lengths of the arrays.
    width = np.int32 if rows.indptr.dtype == rows.indices.dtype == np.int32 else np.int64
    offsets = rows.indptr = np.ascontiguousarray(rows.indptr, width)
    columns = rows.indices = np.ascontiguousarray(rows.indices, width)
    if not _native.kernels.are_indices_valid(offsets, columns, rows.shape[1]):
        rows.check_format(full_check=True)  # It names the fault, unless there are no entries.
        raise ValueError("indptr must be a non-decreasing sequence")
    is_canonical = _native.kernels.are_columns_rising(offsets, columns)
    if not is_canonical:
        values = np.ascontiguousarray(rows.data)
        rows.indptr, rows.indices = offsets.copy(), np.empty_like(columns)
        rows.data = np.empty_like(values)
        _native.kernels.sort_entries(offsets, columns, values, rows.indices, rows.data)
        is_canonical = _native.kernels.are_columns_rising(offsets, rows.indices)
    rows.has_sorted_indices, rows.has_canonical_format = True, is_canonical
    rows.sum_duplicates()
    return rows
