"""Dense products of medium size, in parts that the kernels' threads hand to BLAS.

They are too short to pay for BLAS's threads, which spin afterwards, or for starting Python's. The
parts do not depend on the thread count, so neither do the bits.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import cython_blas

from manifold_fast import _native
from manifold_fast._threads import POOL_IS_LIMITED, is_large, limit_blas
from manifold_fast._types import FloatArray, IndexArray

# Fewer multiplications than this take no longer than waking a thread.
_LEAST_SHARED_WORK = 2**21
# Adding up a band's square product costs as much as multiplying about a hundred of its rows.
_ROWS_PER_PAIR_OF_BANDS = 2048
_PREFIXES: dict[np.dtype[Any], str] = {np.dtype(np.float32): "s", np.dtype(np.float64): "d"}


def suits_pool(rows: FloatArray, n_products: int) -> bool:
    """Whether to multiply each of the rows by this many vectors on the kernels' threads."""
    is_medium = rows.size * n_products >= _LEAST_SHARED_WORK and not is_large(rows.shape)
    return POOL_IS_LIMITED and is_medium and rows.dtype in _PREFIXES and rows.flags.c_contiguous


def row_products(
    left: FloatArray, right: FloatArray, offsets: FloatArray | None = None
) -> FloatArray:
    """``left @ right.T - offsets``, with an offset of the same type for each row of ``right``."""
    fits = left.dtype == right.dtype and left.shape[1:] == right.shape[1:]
    if not (suits_pool(left, len(right)) and fits and right.flags.c_contiguous):
        products = left @ right.T
        return products if offsets is None else np.subtract(products, offsets, out=products)
    products = np.empty((len(left), len(right)), left.dtype)
    offsets = np.empty(0, left.dtype) if offsets is None else offsets
    gemm = _routine("gemm", left.dtype)
    with limit_blas():
        _native.kernels.multiply_in_tiles(left, right, offsets, gemm, products)
    return products


def centred_scatter(
    rows: FloatArray, means: FloatArray, unit: float, dtype: DTypeLike, groups: IndexArray | None
) -> FloatArray:
    """``D.T @ D`` in float64, where D is `centred` with these arguments. It needs `suits_pool`."""
    size, n_bands = rows.shape[1], 2 * max(len(rows) // _ROWS_PER_PAIR_OF_BANDS, 1)
    squares, scatter = np.empty((n_bands, size * size), dtype), np.empty((size, size))
    members = np.empty(0, np.int32) if groups is None else groups
    syrk = _routine("syrk", squares.dtype)
    with limit_blas():
        _native.kernels.scatter_in_bands(rows, members, means, 1 / unit, syrk, squares, scatter)
    return scatter


def _routine(name: str, dtype: np.dtype[Any]) -> object:
    """The capsule through which Cython modules call a routine of SciPy's BLAS."""
    return cython_blas.__pyx_capi__[_PREFIXES[dtype] + name]
