"""Hashes of rows, and the detection of exact duplicates."""

from typing import Any

import numpy as np

from manifold_fast import _native
from manifold_fast._types import IndexArray, Rows

# The kernel reads these types through views.
_VIEWS: dict[Any, Any] = {np.dtype(np.bool_): np.uint8, np.dtype(np.float16): np.uint16}


def hash_rows(rows: Rows, *, by_column: bool = True) -> IndexArray:
    """A 64-bit hash of each row's values, which is the same for every dtype, dense or sparse.

    Without ``by_column``, the order of the values in a dense row does not matter.
    """
    hashes = np.empty(rows.shape[0], np.uint64)
    if isinstance(rows, np.ndarray):
        values = np.ascontiguousarray(rows).view(_VIEWS.get(rows.dtype, rows.dtype))
        _native.kernels.hash_rows(values, by_column, hashes)
    else:
        offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        _native.kernels.hash_sparse_rows(offsets, columns, np.ascontiguousarray(rows.data), hashes)
    return hashes


def first_duplicates(rows: Rows) -> IndexArray:
    """For each row, the first row that equals it.

    Only hashes are compared. Among a million different rows, two agree with a chance of 3e-8.
    """
    return first_equal(hash_rows(rows))


def first_equal(hashes: IndexArray) -> IndexArray:
    """For each hash, the position of the first that equals it."""
    first = np.empty(len(hashes), np.int32)
    _native.kernels.first_equal_hashes(hashes, first)
    return first


def unique_rows(first: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The unique rows, and each row's number among them, from the result of `first_duplicates`."""
    is_first = first == np.arange(len(first))
    numbers = np.cumsum(is_first, dtype=np.int32) - 1
    return np.flatnonzero(is_first).astype(np.int32), numbers[first]
