"""The top eigenpairs of the scatter or Gram matrix of sparse rows, whichever is smaller.

A sparse product is no cheaper for a block of vectors than for each alone, so this is Lanczos
iteration on one vector, which needs the fewest products.
"""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.eigenpairs import operator_eigenpairs
from manifold_fast._linalg.moments import scatter_cost
from manifold_fast._linalg.sparse_operators import Parts
from manifold_fast._linalg.vector_lanczos import vector_lanczos
from manifold_fast._threads import limit_blas
from manifold_fast._types import FloatArray

# Relative to each eigenvalue: a little above rounding, or well below that of float32 results.
_TOLERANCE, _SINGLE_TOLERANCE = 1e-13, 1e-8
# Measured costs, in the unit of `scatter_cost`, as a constant and an amount for each wanted pair:
# of Lanczos for each stored entry, and of the solve for each entry of a scatter matrix.
_LANCZOS_COST, _SOLVE_COST = (70, 8), (45, 2)
# A larger scatter matrix takes more memory than its speed is worth.
_LARGEST_SCATTER = 4096


def prefers_scatter(rows: sp.csr_array, count: int) -> bool:
    """Whether the rows are so many that one pass for their scatter matrix beats the iteration."""
    n_rows, n_columns = rows.shape
    if n_columns > min(n_rows, _LARGEST_SCATTER):
        return False
    per_stored, per_entry = (fixed + each * count for fixed, each in (_LANCZOS_COST, _SOLVE_COST))
    return scatter_cost(rows) + per_entry * n_columns**2 < per_stored * rows.nnz


def _columns_by_length(parts: Parts, n_columns: int) -> Parts:
    """The columns with entries, as rows. The Gram matrix does not depend on their order.

    Most columns of wide data are short. Among equal lengths the processor foresees where each loop
    ends, which makes a product two to five times as quick.
    """
    counts = np.zeros(n_columns, np.int64)
    _native.kernels.count_columns(parts[1], counts)
    used = np.flatnonzero(counts > 0)
    lengths = np.minimum(counts[used], 255).astype(np.uint8)  # Bytes sort by radix.
    order = used[lengths.argsort(kind="stable")]
    offsets, cursors = np.append(0, counts[order].cumsum()), np.empty_like(counts)
    cursors[order] = offsets[:-1]
    columns, values = np.empty_like(parts[1]), np.empty_like(parts[2])
    _native.kernels.transpose_entries(*parts, cursors, columns, values)
    return offsets, columns, values


def sparse_gram_eigenpairs(
    data: CentredRows, count: int, stored_as: np.dtype[Any], known: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """The top eigenpairs, or those after the ``known`` ones, of rows ``stored_as`` that type."""
    (n_rows, n_columns), mean = data.stored.shape, data.remainder
    size, is_tall = min(n_rows, n_columns), n_rows >= n_columns
    if not data.column_squares.any():
        return np.zeros(count), np.eye(size, count)
    tol = _SINGLE_TOLERANCE if stored_as == np.float32 else _TOLERANCE
    parts = _native.sparse_parts(data.stored)
    parts = parts if is_tall else _columns_by_length(parts, n_columns)

    def deflated(vector: FloatArray) -> FloatArray:
        return vector if known is None else vector - known @ (vector @ known)

    def uncentred(vector: FloatArray) -> FloatArray:
        product = np.empty(size)
        _native.kernels.gram_product(*parts, vector, product)
        return product

    def multiply(vector: FloatArray) -> FloatArray:
        vector = deflated(vector)
        product = uncentred(vector if is_tall else vector - vector.sum() / size)
        product -= n_rows * (mean @ vector) * mean if is_tall else product.sum() / size
        return deflated(product)

    centres = not is_tall and known is None  # The basis then does it, at no cost.
    product = uncentred if centres else multiply
    with limit_blas():  # Its idle threads would spin beside the kernels'.
        found = vector_lanczos(product, size, count, tol, centres=centres)
        return found or operator_eigenpairs(partial(np.apply_along_axis, multiply, 0), size, count)
