"""The top eigenpairs of the scatter or Gram matrix of sparse rows, whichever is smaller.

A sparse product is no cheaper for a block of vectors than for each alone, so this is ARPACK's
Lanczos iteration on one vector, which needs the fewest products.
"""

import numpy as np

from manifold_fast import _native
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.eigenpairs import ConvergenceError
from manifold_fast._types import FloatArray

# Relative to each eigenvalue, and a little above rounding.
_TOLERANCE = 1e-13


def sparse_gram_eigenpairs(
    data: CentredRows, count: int, known: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """The top eigenpairs, or those that follow the ``known`` eigenvectors."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    (n_rows, n_columns), mean = data.stored.shape, data.remainder
    size, is_tall = min(n_rows, n_columns), n_rows >= n_columns
    if not data.column_squares.any():
        return np.zeros(count), np.eye(size, count)
    parts = _native.sparse_parts(data.stored if is_tall else data.stored.T.tocsr())  # type: ignore[union-attr]

    def deflated(vector: FloatArray) -> FloatArray:
        return vector if known is None else vector - known @ (vector @ known)

    def multiply(vector: FloatArray) -> FloatArray:
        vector, product = deflated(vector), np.empty(size)
        _native.kernels.gram_product(
            *parts, vector if is_tall else vector - vector.sum() / size, product
        )
        product -= n_rows * (mean @ vector) * mean if is_tall else product.sum() / size
        return deflated(product)

    # ARPACK's tolerance is absolute for small eigenvalues, so the matrix is scaled to about 1.
    start = np.random.default_rng(0).uniform(-1, 1, size)
    scale = np.abs(multiply(start)).max() or 1
    operator = LinearOperator((size, size), multiply, dtype=np.float64) / scale
    try:
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=_TOLERANCE)
    except ArpackError as error:
        raise ConvergenceError(f"The eigensolver did not converge: {error}") from error
    return values[::-1] * scale, vectors[:, ::-1].copy()
