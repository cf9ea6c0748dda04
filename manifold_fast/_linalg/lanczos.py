"""The top eigenpairs of a symmetric matrix, or of anything that can multiply like one.

Block Lanczos with thick restarts. A block wider than the number of pairs wanted finds every copy
of a repeated eigenvalue, and a large matrix is read once for all the vectors of a block.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy.linalg
from numpy.typing import DTypeLike

from manifold_fast._types import FloatArray, Rows

#: Takes a Fortran-ordered float64 array of shape (size, width), and returns the matrix times it.
Multiply: TypeAlias = Callable[[FloatArray], FloatArray]

# Residuals relative to the largest eigenvalue, a little above what each precision can reach.
_TOLERANCE = {np.dtype(np.float32): 3e-7, np.dtype(np.float64): 1e-12}
_SPARE_VECTORS = 2
_BLOCKS_IN_BASIS = 20
_BLOCKS_KEPT = 6
_MAX_PRODUCTS = 1000
# Up to this size a check of convergence costs more than a product. The count divides the basis.
_CHEAP_PRODUCT_SIZE, _BLOCKS_PER_CHECK = 1000, 2
# LAPACK is the quicker way up to this size, and a bearable fallback up to the next.
_DENSE_SIZE = 160
_FALLBACK_SIZE = 5000


class ConvergenceError(RuntimeError):
    """A solver and its fallback both stopped short of an answer."""


def leading_signs(vectors: FloatArray) -> FloatArray:
    """For each column, the sign of its largest entry; of the first, where rounding could tie."""
    sizes = np.abs(vectors)
    leaders = np.argmax(sizes >= sizes.max(axis=0) * (1 - 1e-6), axis=0)
    return np.where(vectors[leaders, np.arange(len(leaders))] < 0, -1, 1).astype(vectors.dtype)


def fix_signs(vectors: FloatArray) -> FloatArray:
    """The columns with their largest entries positive, which is scikit-learn's convention too."""
    return vectors * leading_signs(vectors)


def dense_eigenpairs(matrix: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """As `top_eigenpairs`, by LAPACK."""
    size, matrix = len(matrix), np.asarray(matrix, np.float64)
    values: FloatArray = np.empty(0)
    if count <= size // 4:
        wanted = (size - count, size - 1)
        values, vectors = scipy.linalg.eigh(matrix, subset_by_index=wanted, check_finite=False)
    if len(values) < count:  # The partial solver also comes back short from a tight cluster.
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count].copy(), fix_signs(vectors[:, ::-1][:, :count])


def top_eigenpairs(
    matrix: Rows, count: int, *, tol: float = 0, max_iter: int | None = None
) -> tuple[FloatArray, FloatArray]:
    """The algebraically largest eigenvalues, descending, and their eigenvectors as columns.

    Both are float64, with fixed signs. ``tol`` bounds the residuals as a share of the largest
    absolute eigenvalue, and 0 asks for what the matrix's precision allows.
    """
    size, dtype = matrix.shape[0], matrix.dtype
    if isinstance(matrix, np.ndarray) and _is_small(size, count):
        return dense_eigenpairs(matrix, count)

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

    ``max_iter`` bounds the number of products.
    """
    if not _is_small(size, count):
        tol = max(tol, _TOLERANCE[np.dtype(dtype)])
        values, vectors, residual = _iterate(multiply, size, count, tol, max_iter or _MAX_PRODUCTS)
        if residual <= tol:
            return values, fix_signs(vectors)
        if size > _FALLBACK_SIZE:
            raise ConvergenceError(
                f"The eigensolver did not converge: its relative residual is {residual:.1e}, and "
                f"the tolerance is {tol:.1e}. Raise max_iter or tol."
            )
    return dense_eigenpairs(multiply(np.eye(size, order="F")), count)


def _is_small(size: int, count: int) -> bool:
    return size <= max(_DENSE_SIZE, (_BLOCKS_IN_BASIS + 1) * (count + _SPARE_VECTORS))


def _iterate(
    multiply: Multiply, size: int, count: int, tol: float, max_products: int
) -> tuple[FloatArray, FloatArray, float]:
    """Return Ritz pairs and their worst relative residual. Vectors are held as rows."""
    width = count + _SPARE_VECTORS
    random = np.random.default_rng(0)
    basis = np.empty((_BLOCKS_IN_BASIS * width, size))
    projected = np.zeros((len(basis), len(basis)))
    remainder, used = random.uniform(-1, 1, (width, size)), 0
    stride = width * (_BLOCKS_PER_CHECK if size <= _CHEAP_PRODUCT_SIZE else 1)

    for products_left in reversed(range(max_products)):
        newest = slice(used, used + width)
        basis[newest] = _extend(basis[:used], remainder, random)
        used += width
        image = np.ascontiguousarray(multiply(basis[newest].T).T, np.float64)
        projected[newest, :used] = image @ basis[:used].T
        remainder = image - projected[newest, :used] @ basis[:used]
        if products_left and used % stride:
            remainder /= np.abs(image).max() or 1
            continue

        values, mixes = np.linalg.eigh(projected[:used, :used], UPLO="L")
        values, mixes = values[::-1], mixes[:, ::-1]
        remainder /= np.abs(values).max() or 1
        residual = np.linalg.norm(mixes[newest, :count].T @ remainder, axis=1).max()
        if residual <= tol or not products_left:
            break
        if used == len(basis):
            used = _BLOCKS_KEPT * width
            basis[:used] = mixes[:, :used].T @ basis
            projected[:used, :used] = np.diag(values[:used])
    return values[:count].copy(), basis[:used].T @ mixes[:, :count], float(residual)


def _extend(basis: FloatArray, block: FloatArray, random: np.random.Generator) -> FloatArray:
    """Orthonormal rows that span ``block`` and are orthogonal to ``basis``."""
    while True:
        block = scipy.linalg.qr(block.T, mode="economic", check_finite=False)[0].T
        block -= (block @ basis.T) @ basis
        lengths, axes = np.linalg.eigh(block @ block.T)
        if lengths[0] > 0.25:  # Little has cancelled, so the projection was accurate.
            return (axes / np.sqrt(lengths)).T @ block
        # A matrix of low rank leaves directions that lie wholly in the basis.
        block, spent = axes.T @ block, lengths < 1e-12
        block[spent] = random.uniform(-1, 1, (spent.sum(), block.shape[1]))
