"""Finds duplicate rows."""

import numpy as np

from manifold_fast import _native
from manifold_fast._types import IndexArray, Rows


def first_duplicates(rows: Rows) -> IndexArray:
    """For each row, the first row that equals it."""
    first = np.empty(rows.shape[0], np.int32)
    if isinstance(rows, np.ndarray):
        _native.kernels.first_duplicates(rows, first)
        return first
    if not rows.data.all():
        rows = rows.copy()
        rows.eliminate_zeros()
    _native.kernels.first_sparse_duplicates(*_native.sparse_parts(rows), first)
    return first


def unique_rows(first: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The unique rows, and each row's number among them, from the result of `first_duplicates`."""
    is_first = first == np.arange(len(first))
    numbers = np.cumsum(is_first, dtype=np.int32) - 1
    return np.flatnonzero(is_first).astype(np.int32), numbers[first]
