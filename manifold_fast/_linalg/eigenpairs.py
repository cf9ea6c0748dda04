"""The top eigenpairs of a symmetric matrix or operator, by LAPACK or by iteration."""

from enum import Enum

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import lapack

from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.lanczos import Multiply, block_lanczos
from manifold_fast._linalg.vector_lanczos import vector_lanczos
from manifold_fast._progress import stage
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, Rows

# Residuals relative to the largest eigenvalue, a little above what each precision can reach.
_TOLERANCE = {np.dtype(np.float32): 3e-7, np.dtype(np.float64): 1e-12}
#: Up to this size, LAPACK is a bearable fallback for an iteration that does not converge.
FALLBACK_SIZE = 5000
# Up to this size, one vector is quicker than a block.
_SHORT_SIZE = 600


class ConvergenceError(RuntimeError):
    """A solver and its fallback both stopped short of an answer."""


class Operand(Enum):
    """What an iteration multiplies by. LAPACK is quicker up to size = first + second * count."""

    #: The matrix itself. Lanczos's basis holds 21 vectors for each wanted pair.
    MATRIX = 120, 21
    #: Dense rows, of which the matrix is the square. Squaring runs at BLAS's peak; products do not.
    DENSE_ROWS = 2048, 40
    #: Sparse rows, whose products are cheap and whose square is dense.
    SPARSE_ROWS = 150, 5


def prefers_dense(size: int, count: int, operand: Operand = Operand.MATRIX) -> bool:
    """Whether to form the matrix and solve it directly, instead of iterating on products."""
    least, per_pair = operand.value
    return size <= least + per_pair * count


def dense_eigenpairs(matrix: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """As `top_eigenpairs`, by LAPACK. It returns as many pairs as there are, up to ``count``."""
    size, matrix = len(matrix), np.asarray(matrix, np.float64)
    if not size or not count:
        return np.empty(0), np.empty((size, 0))
    n_found = 0
    with threaded_blas(matrix.shape):
        if count <= size // 4:
            room = int(lapack.dsyevr_lwork(size, lower=True)[0])
            values, vectors, n_found, _, info = lapack.dsyevr(
                matrix, range="I", lower=True, il=size - count + 1, iu=size, lwork=room
            )
            values, n_found = values[:count], 0 if info else n_found
        if n_found < count:  # The partial solver also comes back short from a tight cluster.
            values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count].copy(), fix_signs(vectors[:, ::-1][:, :count])


@stage("Eigenvectors")
def top_eigenpairs(
    matrix: Rows, count: int, *, tol: float = 0, max_iter: int | None = None
) -> tuple[FloatArray, FloatArray]:
    """The algebraically largest eigenvalues, descending, and their eigenvectors as columns.

    Both are float64, with fixed signs. ``tol`` bounds the residuals as a share of the largest
    absolute eigenvalue, and 0 asks for what the matrix's precision allows.
    """
    size, dtype = matrix.shape[0], matrix.dtype
    if isinstance(matrix, np.ndarray) and (not count or prefers_dense(size, count)):
        return dense_eigenpairs(matrix, count)
    is_short = size <= _SHORT_SIZE and dtype == np.float64 and not (tol or max_iter)
    if is_short and (found := vector_lanczos(matrix.dot, size, count, _TOLERANCE[dtype])):
        return found[0], fix_signs(found[1])

    def multiply(block: FloatArray) -> FloatArray:
        return matrix @ block.astype(dtype, copy=False)

    return operator_eigenpairs(multiply, size, count, dtype=dtype, tol=tol, max_iter=max_iter)


def operator_eigenpairs(
    multiply: Multiply,
    size: int,
    count: int,
    *,
    dtype: DTypeLike = np.float64,
    tol: float = 0,
    max_iter: int | None = None,
) -> tuple[FloatArray, FloatArray]:
    """As `top_eigenpairs`, for a matrix known by its products, which have ``dtype``'s precision.

    ``max_iter`` bounds the number of products with ``count`` vectors.
    """
    if not prefers_dense(size, count):
        tol = max(tol, _TOLERANCE[np.dtype(dtype)])
        values, vectors, residual = block_lanczos(multiply, size, count, tol, max_iter)
        if residual <= tol:
            return values, fix_signs(vectors)
        if size > FALLBACK_SIZE:
            raise ConvergenceError(
                f"The eigensolver did not converge: its relative residual is {residual:.1e}, and "
                f"the tolerance is {tol:.1e}. Raise max_iter or tol."
            )
    return dense_eigenpairs(multiply(np.eye(size, order="F")), count)


def sketched_eigenpairs(
    multiply: Multiply,
    size: int,
    count: int,
    *,
    n_iterations: int,
    n_spare: int,
    random: np.random.RandomState,
) -> tuple[FloatArray, FloatArray]:
    """As `operator_eigenpairs`, by randomised subspace iteration (Halko, Martinsson, Tropp 2011).

    The number of products is fixed, so it is only as accurate as ``n_iterations`` makes it.
    """
    basis = random.normal(size=(size, min(count + n_spare, size)))
    for _ in range(n_iterations + 1):
        basis = np.linalg.qr(multiply(np.asfortranarray(basis)))[0]
    values, rotation = dense_eigenpairs(basis.T @ multiply(np.asfortranarray(basis)), count)
    return values, fix_signs(basis @ rotation)
