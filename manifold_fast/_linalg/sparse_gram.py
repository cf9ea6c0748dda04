"""The top eigenpairs of the scatter or Gram matrix of sparse rows, whichever is smaller.

A sparse product is no cheaper for a block of vectors than for each alone, so this is Lanczos
iteration on one vector, which needs the fewest products. ARPACK runs it for all but small matrices.
"""

from functools import partial

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.eigenpairs import ConvergenceError, operator_eigenpairs
from manifold_fast._linalg.moments import scatter_cost
from manifold_fast._linalg.short_lanczos import short_lanczos
from manifold_fast._linalg.sparse_operators import Parts
from manifold_fast._types import FloatArray

# Relative to each eigenvalue, and a little above rounding.
_TOLERANCE = 1e-13
# Measured costs, in the unit of `scatter_cost`, as a constant and an amount for each wanted pair:
# of ARPACK for each stored entry, and of the solve for each entry of a scatter matrix.
_ARPACK_COST, _SOLVE_COST = (70, 8), (45, 2)
# A larger scatter matrix takes more memory than its speed is worth.
_LARGEST_SCATTER = 4096
# Above this size, ARPACK's restarts save more than its steps cost.
_SHORT_SIZE = 1024


def prefers_scatter(rows: sp.csr_array, count: int) -> bool:
    """Whether the rows are so many that one pass for their scatter matrix beats the iteration."""
    n_rows, n_columns = rows.shape
    if n_columns > min(n_rows, _LARGEST_SCATTER):
        return False
    per_stored, per_entry = (fixed + each * count for fixed, each in (_ARPACK_COST, _SOLVE_COST))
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
    data: CentredRows, count: int, known: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """The top eigenpairs, or those that follow the ``known`` eigenvectors."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    (n_rows, n_columns), mean = data.stored.shape, data.remainder
    size, is_tall = min(n_rows, n_columns), n_rows >= n_columns
    if not data.column_squares.any():
        return np.zeros(count), np.eye(size, count)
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

    if size <= _SHORT_SIZE and known is None:
        product = multiply if is_tall else uncentred
        return short_lanczos(product, size, count, _TOLERANCE, centres=not is_tall) or (
            operator_eigenpairs(partial(np.apply_along_axis, multiply, 0), size, count)
        )
    # ARPACK's tolerance is absolute for small eigenvalues, so the matrix is scaled to about 1.
    start = np.random.default_rng(0).uniform(-1, 1, size)
    scale = np.abs(multiply(start)).max() or 1
    operator = LinearOperator((size, size), lambda one: multiply(one) / scale, dtype=np.float64)
    try:
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=_TOLERANCE)
    except ArpackError as error:
        raise ConvergenceError(f"The eigensolver did not converge: {error}") from error
    return values[::-1] * scale, vectors[:, ::-1].copy()
