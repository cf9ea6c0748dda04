"""The top eigenpairs of a symmetric matrix, or of anything that can multiply like one.

Block Lanczos with thick restarts. A large matrix is read once for all the vectors of a block, and
a block finds as many copies of a repeated eigenvalue as it is wide. A narrow one needs fewer
vectors in all, so it is tried first, and widened if it may have missed a copy.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy.linalg
from numpy.typing import DTypeLike

from manifold_fast._linalg.columns import fix_signs
from manifold_fast._types import FloatArray, Rows

#: Takes a Fortran-ordered float64 array of shape (size, width), and returns the matrix times it.
Multiply: TypeAlias = Callable[[FloatArray], FloatArray]

# Residuals relative to the largest eigenvalue, a little above what each precision can reach.
_TOLERANCE = {np.dtype(np.float32): 3e-7, np.dtype(np.float64): 1e-12}
_SPARE_VECTORS = 2
_NARROW_WIDTH, _PAIRS_PER_NARROW_BLOCK = 8, 24
# Eigenvalues closer than this share of their size may hide further copies.
_TIGHT_SPREAD = 1e-3
_BLOCKS_KEPT, _BLOCKS_PER_RESTART = 6, 14
_MAX_PRODUCTS = 1000
# LAPACK is the quicker way up to this size, and a bearable fallback up to the next.
_DENSE_SIZE = 160
_FALLBACK_SIZE = 5000


class ConvergenceError(RuntimeError):
    """A solver and its fallback both stopped short of an answer."""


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

    ``max_iter`` bounds the number of products with ``count`` vectors.
    """
    if not _is_small(size, count):
        tol = max(tol, _TOLERANCE[np.dtype(dtype)])
        wide = count + _SPARE_VECTORS
        narrow = _NARROW_WIDTH * max(count // _PAIRS_PER_NARROW_BLOCK, 1)
        for width in [narrow, wide] if narrow < wide else [wide]:
            n_products = (max_iter or _MAX_PRODUCTS) * -(-wide // width)
            values, vectors, residual = _iterate(multiply, size, count, width, tol, n_products)
            if residual <= tol and not _may_lack_copies(values, width, tol):
                return values, fix_signs(vectors)
        if size > _FALLBACK_SIZE:
            raise ConvergenceError(
                f"The eigensolver did not converge: its relative residual is {residual:.1e}, and "
                f"the tolerance is {tol:.1e}. Raise max_iter or tol."
            )
    return dense_eigenpairs(multiply(np.eye(size, order="F")), count)


def _is_small(size: int, count: int) -> bool:
    return size <= max(
        _DENSE_SIZE, (_BLOCKS_KEPT + _BLOCKS_PER_RESTART + 1) * (count + _SPARE_VECTORS)
    )


def _may_lack_copies(values: FloatArray, width: int, tol: float) -> bool:
    """Whether a run of ``width`` descending values is so tight that it may really be longer."""
    spreads = values[: max(len(values) - width + 1, 0)] - values[width - 1 :]
    bounds = _TIGHT_SPREAD * np.abs(values[width - 1 :]) + 100 * tol * np.abs(values).max()
    return bool((spreads <= bounds).any())


def _iterate(
    multiply: Multiply, size: int, count: int, width: int, tol: float, max_products: int
) -> tuple[FloatArray, FloatArray, float]:
    """Return Ritz pairs and their worst relative residual. Vectors are held as rows."""
    random = np.random.default_rng(0)
    n_kept = max(_BLOCKS_KEPT, 2 * count // width) * width
    basis = np.empty((n_kept + _BLOCKS_PER_RESTART * width, size))
    projected = np.zeros((len(basis), len(basis)))
    remainder, used = random.uniform(-1, 1, (width, size)), 0
    n_unchecked = 0

    for products_left in reversed(range(max_products)):
        newest = slice(used, used + width)
        basis[newest] = _extend(basis[:used], remainder, random)
        used += width
        image = np.ascontiguousarray(multiply(basis[newest].T).T, np.float64)
        projected[newest, :used] = image @ basis[:used].T
        remainder = image - projected[newest, :used] @ basis[:used]
        n_unchecked += 1
        is_due = used > count and _is_worth_checking(n_unchecked, size, width, used)
        if products_left and used < len(basis) and not is_due:
            remainder /= np.abs(image).max() or 1
            continue

        n_unchecked = 0
        values, mixes = np.linalg.eigh(projected[:used, :used], UPLO="L")
        values, mixes = values[::-1], mixes[:, ::-1]
        remainder /= np.abs(values).max() or 1
        residual = np.linalg.norm(mixes[newest, :count].T @ remainder, axis=1).max()
        if residual <= tol or not products_left:
            break
        if used == len(basis):
            used = n_kept
            basis[:used] = mixes[:, :used].T @ basis
            projected[:used, :used] = np.diag(values[:used])
    return values[:count].copy(), basis[:used].T @ mixes[:, :count], float(residual)


def _is_worth_checking(n_unchecked: int, size: int, width: int, used: int) -> bool:
    """Whether the products since the last check of convergence have cost twice as much as one."""
    product_nanoseconds = 1e5 + 0.04 * size**2 * width
    check_nanoseconds = 40 * used**2 + 0.08 * used**3
    return n_unchecked * product_nanoseconds >= 2 * check_nanoseconds


def _extend(basis: FloatArray, block: FloatArray, random: np.random.Generator) -> FloatArray:
    """Orthonormal rows that span ``block`` and are orthogonal to ``basis``."""
    while True:
        block = np.linalg.qr(block.T)[0].T
        block -= (block @ basis.T) @ basis
        lengths, axes = np.linalg.eigh(block @ block.T)
        if lengths[0] > 0.25:  # Little has cancelled, so the projection was accurate.
            return (axes / np.sqrt(lengths)).T @ block
        # A matrix of low rank leaves directions that lie wholly in the basis.
        block, spent = axes.T @ block, lengths < 1e-12
        block[spent] = random.uniform(-1, 1, (spent.sum(), block.shape[1]))
