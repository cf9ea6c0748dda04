"""Takes columns of sparse rows at a cost that does not depend on how many columns there are."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._types import IndexArray, Rows

# Below this many columns, a dense array over all of them is small.
_MANY_COLUMNS = 2**16
# With up to this many columns for each entry, a table of them is quicker than a binary search.
_COLUMNS_PER_ENTRY = 64


def used_columns(rows: Rows, least: int = 1) -> IndexArray | None:
    """The columns with entries, and the first ``least``; None unless that saves many of them."""
    if isinstance(rows, np.ndarray) or rows.shape[1] < _MANY_COLUMNS:
        return None
    listed = np.sort(np.concatenate([rows.indices, np.arange(least)]))  # Quicker than `unique`.
    used = listed[np.append(True, listed[1:] != listed[:-1])]
    return used if 2 * len(used) <= rows.shape[1] else None


def select_columns(rows: Rows, columns: IndexArray) -> Rows:
    """``rows[:, columns]`` for ascending columns. SciPy's would allocate for every column."""
    if isinstance(rows, np.ndarray):
        return np.ascontiguousarray(rows[:, columns])
    if rows.shape[1] <= _COLUMNS_PER_ENTRY * rows.nnz:
        table = np.zeros(rows.shape[1], np.int32)
        table[columns] = np.arange(len(columns))
        positions: IndexArray = table.take(rows.indices)
    else:
        positions = np.searchsorted(columns, rows.indices)
    is_kept = np.append(columns, -1)[positions] == rows.indices
    offsets = np.append(0, is_kept.cumsum())[rows.indptr]
    entries = rows.data[is_kept], positions[is_kept].astype(np.int32), offsets
    return sp.csr_array(entries, (rows.shape[0], len(columns)))


def fold_other_columns(rows: Rows, columns: IndexArray) -> sp.csr_array:
    """The rows in these columns, and then the length of what they have in all others."""
    rows = sp.csr_array(rows, dtype=np.float64)
    squares = np.where(np.isin(rows.indices, columns, kind="sort"), 0, rows.data**2)
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    lengths = np.sqrt(np.bincount(owners, squares, rows.shape[0]))
    return sp.hstack([select_columns(rows, columns), sp.csr_array(lengths[:, None])], format="csr")
