"""Block Lanczos with thick restarts, for the top eigenpairs of a symmetric operator.

A large matrix is read once for all the vectors of a block, and a block finds as many copies of a
repeated eigenvalue as it is wide. A narrow one needs fewer products in all, so it is tried first,
and widened if it may have missed a copy.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from manifold_fast._types import FloatArray

#: Takes a Fortran-ordered float64 array of shape (size, width), and returns the matrix times it.
Multiply: TypeAlias = Callable[[FloatArray], FloatArray]


class _Options(NamedTuple):
    #: Vectors beyond the wanted ones in a wide block. They widen the gap that sets convergence.
    spare_vectors: int = 2
    #: A narrow block has this many vectors, which cost little more than one in a product,
    narrow_width: int = 8
    #: for every so many wanted pairs.
    pairs_per_narrow_block: int = 24
    #: Eigenvalues closer than this share of their size may hide further copies.
    cluster_spread: float = 1e-3
    #: The blocks of Ritz vectors that a restart keeps, and the blocks added before the next.
    #: A larger basis needs fewer products, and more time to orthogonalise.
    blocks_kept: int = 6
    blocks_per_restart: int = 14
    #: Products with a wide block, after which the spectrum is taken to have no usable gap.
    max_products: int = 1000


_OPTIONS = _Options()


def block_lanczos(
    multiply: Multiply, size: int, count: int, tol: float, max_iter: int | None = None
) -> tuple[FloatArray, FloatArray, float]:
    """The top Ritz values, their vectors as columns, and the worst relative residual."""
    wide = count + _OPTIONS.spare_vectors
    narrow = _OPTIONS.narrow_width * max(count // _OPTIONS.pairs_per_narrow_block, 1)
    for width in [narrow, wide] if narrow < wide else [wide]:
        n_products = (max_iter or _OPTIONS.max_products) * -(-wide // width)
        values, vectors, residual = _iterate(multiply, size, count, width, tol, n_products)
        if residual <= tol and not _may_lack_copies(values, width, tol):
            break
    return values, vectors, residual


def _may_lack_copies(values: FloatArray, width: int, tol: float) -> bool:
    """Whether a run of ``width`` descending values is so tight that it may really be longer."""
    spreads = values[: max(len(values) - width + 1, 0)] - values[width - 1 :]
    bounds = (
        _OPTIONS.cluster_spread * np.abs(values[width - 1 :]) + 100 * tol * np.abs(values).max()
    )
    return bool((spreads <= bounds).any())


def _iterate(
    multiply: Multiply, size: int, count: int, width: int, tol: float, max_products: int
) -> tuple[FloatArray, FloatArray, float]:
    """Return Ritz pairs and their worst relative residual. Vectors are held as rows."""
    random = np.random.default_rng(0)
    n_kept = max(_OPTIONS.blocks_kept, 2 * count // width) * width
    basis = np.empty((n_kept + _OPTIONS.blocks_per_restart * width, size))
    projected = np.zeros((len(basis), len(basis)))
    remainder, used = random.uniform(-1, 1, (width, size)), 0
    n_unchecked = 0

    for products_left in reversed(range(max_products)):
        newest = slice(used, used + width)
        basis[newest] = _orthonormalize(basis[:used], remainder, random)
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
        values, rotation = np.linalg.eigh(projected[:used, :used], UPLO="L")
        values, rotation = values[::-1], rotation[:, ::-1]
        remainder /= np.abs(values).max() or 1
        residual = np.linalg.norm(rotation[newest, :count].T @ remainder, axis=1).max()
        if residual <= tol or not products_left:
            break
        if used == len(basis):
            used = n_kept
            basis[:used] = rotation[:, :used].T @ basis
            projected[:used, :used] = np.diag(values[:used])
    return values[:count].copy(), basis[:used].T @ rotation[:, :count], float(residual)


def _is_worth_checking(n_unchecked: int, size: int, width: int, used: int) -> bool:
    """Whether the products since the last check of convergence have cost twice as much as one."""
    product_nanoseconds = 1e5 + 0.04 * size**2 * width
    check_nanoseconds = 40 * used**2 + 0.08 * used**3
    return n_unchecked * product_nanoseconds >= 2 * check_nanoseconds


def _orthonormalize(
    basis: FloatArray, block: FloatArray, random: np.random.Generator
) -> FloatArray:
    """Orthonormal rows that span ``block`` and are orthogonal to ``basis``."""
    while True:
        block = np.linalg.qr(block.T)[0].T
        block -= (block @ basis.T) @ basis
        lengths, axes = np.linalg.eigh(block @ block.T)
        if lengths[0] > 0.25:  # Little has cancelled, so the projection was accurate.
            return (axes / np.sqrt(lengths)).T @ block
        # A matrix of low rank leaves directions that lie wholly in the basis.
        block, dependent = axes.T @ block, lengths < 1e-12
        block[dependent] = random.uniform(-1, 1, (dependent.sum(), block.shape[1]))
