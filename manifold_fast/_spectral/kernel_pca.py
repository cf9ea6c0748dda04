"""The leading eigenpairs of a centred kernel matrix, and the map that extends them to new rows."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from manifold_fast import _native
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.blocks import block_rows, for_each_block, map_blocks, scatter_block_rows
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.eigenpairs import dense_eigenpairs, operator_eigenpairs, prefers_dense
from manifold_fast._linalg.moments import Moments, product_type
from manifold_fast._linalg.principal_axes import Solver, leading_pairs, principal_axes
from manifold_fast._linalg.sparse_columns import select_columns, used_columns
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._subspace.feature_spaces import (
    Projection,
    checked_kernel_matrix,
    landmark_whitener,
    rounding_of,
)
from manifold_fast._subspace.kernels import KernelColumns
from manifold_fast._subspace.projections import ColumnProjection, KernelProjection, LinearProjection
from manifold_fast._types import FloatArray, Rows

# The share of the largest eigenvalue below which the others are rounding.
_NULL = {np.dtype(np.float32): 2e-7, np.dtype(np.float64): 1e-12}
# New rows get a float32 kernel only while no component is fainter than this.
_FAINTEST_FOR_FLOAT32 = 1e-3


class KernelComponents(NamedTuple):
    #: Descending. Those within rounding of zero are zero, and an indefinite kernel's are negative.
    values: FloatArray
    #: The training coordinates.
    scores: FloatArray
    projection: Projection | ColumnProjection


def linear_components(
    rows: Rows, count: int, solver: Solver | None, *, cosine: bool
) -> KernelComponents:
    """The components of a linear or cosine kernel, by PCA, which needs no kernel matrix."""
    count, used = min(count, *rows.shape), used_columns(rows, count + 1)
    rows = rows if used is None else select_columns(rows, used)
    # As in `exact_components`, float32 rows have float32 products if few components are wanted.
    is_few = isinstance(rows, np.ndarray) and not prefers_dense(min(rows.shape), count)
    dtype = product_type(rows) if is_few else None
    rows = unit_rows(rows) if cosine else rows
    found = principal_axes(rows, count, solver, dtype)
    with np.errstate(over="ignore"):
        values = found.singular_values**2
    kept = found.singular_values > 0
    mean, axes = found.mean, found.axes * kept
    kind = LinearProjection if used is None else partial(ColumnProjection, used)
    return KernelComponents(values * kept, project(rows, mean, axes), kind(mean, axes, cosine))


def exact_components(
    rows: Rows, columns: KernelColumns | None, count: int, solver: Solver | None
) -> KernelComponents:
    """The components of the whole kernel matrix, which is ``rows`` if there are no ``columns``."""
    n_rows = rows.shape[0]
    iterates = solver is not None or not prefers_dense(n_rows, count)
    dtype = (
        rows.dtype if columns is None else columns.working_type(rows.dtype if iterates else float)
    )
    require_memory(
        n_rows**2 * (dtype.itemsize * (columns is not None) if iterates else 40),
        f"Kernel PCA of {n_rows:,} rows",
        "Pass n_landmarks, and a small n_components.",
    )
    if iterates:
        matrix = checked_kernel_matrix(rows) if columns is None else _upper_kernel(columns, dtype)
        solver = solver or partial(operator_eigenpairs, dtype=dtype)
        mean = _upper_product(matrix, np.full((n_rows, 1), 1 / n_rows))[:, 0]
        values, vectors = solver(partial(_centred_product, matrix), n_rows, count)
    else:
        matrix = checked_kernel_matrix(rows) if columns is None else columns(rows)
        mean = matrix.mean(axis=0, dtype=np.float64)
        centred = np.subtract(matrix, mean, out=None if columns is None else matrix)
        centred -= (mean - mean.mean())[:, None]
        values, vectors = dense_eigenpairs(centred, count)
    rounding = rounding_of(mean, n_rows, matrix if columns is None else None)
    floor = max(_NULL[rows.dtype] * values[0], rounding)
    values = np.where(np.abs(values) > floor, values, 0)
    roots = np.sqrt(np.maximum(values, 0))
    axes = vectors - vectors.mean(axis=0)
    axes /= np.where(roots > 0, roots, np.inf)
    scores = np.multiply(vectors, roots, out=vectors)
    if columns is None:
        return KernelComponents(values, scores, LinearProjection(mean, axes))
    is_mild = bool(values[-1] > _FAINTEST_FOR_FLOAT32 * n_rows * np.abs(mean).max())
    return KernelComponents(values, scores, KernelProjection(columns, mean, axes, is_mild))


def nystrom_components(rows: Rows, columns: KernelColumns, count: int) -> KernelComponents:
    """PCA of Nyström features (Williams and Seeger, 2001), which are never held all at once."""
    n_rows, n_landmarks = rows.shape[0], columns.landmarks.shape[0]
    count = min(count, n_landmarks)
    size = 8 * (6 * n_landmarks**2 + 3 * n_rows * count)
    require_memory(size, f"Kernel PCA with {n_landmarks:,} landmarks", "Pass fewer n_landmarks.")
    blocks = map_blocks(
        lambda block: Moments.of(columns(rows[block])), n_rows, 2 * scatter_block_rows(n_landmarks)
    )
    moments, whitener = reduce(Moments.merge, blocks), landmark_whitener(columns)
    values, vectors = leading_pairs(
        whitener.T @ moments.scatter @ whitener * moments.unit**2, count
    )
    kept = values > _NULL[rows.dtype] * values.max(initial=0)
    projection = KernelProjection(columns, moments.means[0], whitener @ vectors * kept)
    return KernelComponents(values * kept, projection(rows), projection)


def _upper_kernel(columns: KernelColumns, dtype: np.dtype) -> FloatArray:
    """The kernel among the landmarks, with only the upper triangle set."""
    size = columns.landmarks.shape[0]
    matrix = np.empty((size, size), dtype)

    def fill(block: slice) -> None:
        columns.fill(columns.landmarks[block], matrix[block, block.start :])

    for_each_block(fill, size, block_rows(size))
    return matrix


def _upper_product(matrix: FloatArray, vectors: FloatArray) -> FloatArray:
    """The product with a symmetric matrix, of which only the upper triangle is read."""
    rows = np.ascontiguousarray(vectors.T)
    products = np.empty(rows.shape)
    _native.kernels.multiply_off_diagonal(matrix, rows, products)
    return (products + rows * matrix.diagonal()).T


def _centred_product(matrix: FloatArray, vectors: FloatArray) -> FloatArray:
    product = _upper_product(matrix, vectors - vectors.mean(axis=0))
    return product - product.mean(axis=0)
