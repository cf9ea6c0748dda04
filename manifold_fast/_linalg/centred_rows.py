"""Products with centred rows. Sparse rows are centred implicitly, and stay sparse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._input.centring import centred, full_columns, power_of_two, shift_stored
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import block_rows, for_each_block, map_blocks
from manifold_fast._linalg.pooled_blas import row_products
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, IndexArray, Rows

# A sparse product costs about a hundred times more for each term than BLAS does, and the number
# of terms goes with the square of the density.
_DENSITY_FOR_BLAS = 0.07
# An offset of this many spreads costs about one digit if the product comes before the centring.
_MILD_OFFSET = 16
# Up to this many axes, one compiled pass over the rows is quicker than BLAS.
_FEW_AXES = 12
# Spreads between this and its inverse keep every product well within the range of float32.
_ORDINARY_RANGE = 1e12


@dataclass(frozen=True)
class CentredRows:
    """The matrix ``stored - remainder``. Dense rows are centred outright, and have no remainder."""

    stored: Rows
    remainder: FloatArray

    @classmethod
    def of(
        cls, rows: Rows, centre: FloatArray, unit: float = 1.0, dtype: DTypeLike = np.float64
    ) -> "CentredRows":
        """``(rows - centre) / unit``. Sparse rows are held in float64 whatever ``dtype`` is."""
        if isinstance(rows, np.ndarray):
            return cls(centred(rows, centre, unit, dtype), np.zeros(len(centre)))
        removed = np.where(full_columns(rows), centre, 0)
        return cls(shift_stored(rows, removed, unit), (centre - removed) / unit)

    def times(self, vectors: FloatArray) -> FloatArray:
        return _times(self.stored, vectors) - self.remainder @ vectors

    def transposed_times(self, vectors: FloatArray) -> FloatArray:
        product = vectors.astype(self.stored.dtype, copy=False).T @ self.stored
        return (product - np.outer(vectors.sum(axis=0), self.remainder)).T

    def split_columns(self, columns: IndexArray) -> tuple["CentredRows", FloatArray]:
        """The matrix with these columns set to zero, and the columns themselves."""
        taken = dense(self.stored[:, columns]) - self.remainder[columns]
        keeps = np.ones(len(self.remainder))
        keeps[columns] = 0
        return self.scaled(keeps), taken

    def scaled(self, scales: FloatArray) -> "CentredRows":
        """The matrix with each column times its scale."""
        if (scales == 1).all():
            return self
        diagonal = sp.diags_array(scales.astype(self.stored.dtype))
        return CentredRows(self.stored @ diagonal, self.remainder * scales)

    def gram(self) -> FloatArray:
        """The inner products of the rows."""
        products = inner_products(self.stored, self.stored).astype(np.float64, copy=False)
        if self.remainder.any():
            cross = self.stored @ self.remainder - self.remainder @ self.remainder / 2
            products -= cross
            products -= cross[:, None]
        return products

    @cached_property
    def column_squares(self) -> FloatArray:
        """The sum of squares of each column."""
        sums = np.zeros(self.stored.shape[1])
        if isinstance(self.stored, np.ndarray):
            _native.kernels.add_column_squares(np.ascontiguousarray(self.stored), sums)
        else:
            parts = _native.sparse_parts(self.stored)
            _native.kernels.sparse_column_squares(*parts, self.remainder, sums)
        return sums

    def row_squares(self) -> FloatArray:
        """The squared length of each row."""
        cross = 2 * (self.stored @ self.remainder) if self.remainder.any() else 0
        return squared_norms(self.stored) - cross + self.remainder @ self.remainder


def _times(rows: Rows, columns: FloatArray) -> FloatArray:
    """The product in the type of the rows."""
    if isinstance(rows, np.ndarray):
        return rows @ columns.astype(rows.dtype, copy=False)
    return _sparse_times(rows, columns).astype(rows.dtype, copy=False)


def _sparse_times(rows: sp.csr_array, columns: FloatArray) -> FloatArray:
    """The product in float64."""
    if rows.shape[1] != len(columns):
        raise ValueError(f"Rows of {rows.shape[1]} features do not fit axes of {len(columns)}.")
    if columns.flags.c_contiguous or columns.shape[1] > _FEW_AXES:
        right = np.ascontiguousarray(columns, float)
    else:  # NumPy would copy a few entries at a time.
        right = np.stack(list(columns.T), axis=1, dtype=float)
    product = np.empty((rows.shape[0], columns.shape[1]))
    _native.kernels.multiply_by_dense(*_native.sparse_parts(rows), right, product)
    return product


def suits_blas(rows: sp.csr_array) -> bool:
    """Whether products of sparse rows with each other are quicker through dense blocks."""
    return bool(rows.nnz > _DENSITY_FOR_BLAS * rows.shape[0] * rows.shape[1])


def squared_norms(rows: Rows) -> FloatArray:
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return rows.multiply(rows).sum(axis=1)


def inner_products(left: Rows, right: Rows) -> FloatArray:
    """``left @ right.T`` as an array."""
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return row_products(left, right)
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return left @ right.T
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"Rows of {left.shape[1]} and {right.shape[1]} features have no product.")
    first, second = (
        _native.sparse_parts(side.tocsr().astype(np.float64, copy=False))
        for side in (left, right.T)
    )
    products = np.empty((left.shape[0], right.shape[0]))
    _native.kernels.multiply_into_dense(*first, *second, products)
    return products


def near_origin(offset: float | FloatArray, spread: float | FloatArray) -> bool:
    """Whether multiplying before centring would lose no more than a digit or so."""
    is_ordinary = (spread > 1 / _ORDINARY_RANGE) & (spread < _ORDINARY_RANGE)
    return bool(np.asarray(is_ordinary & (offset <= _MILD_OFFSET * spread)).all())


def project(
    rows: Rows,
    centre: FloatArray,
    axes: FloatArray,
    dtype: DTypeLike | None = None,
    *,
    is_near: bool = False,
) -> FloatArray:
    """``(rows - centre) @ axes`` in ``dtype``, which defaults to that of the rows.

    ``is_near`` says that the data lies `near_origin`, so that the product may come first.
    """
    dtype = dtype or rows.dtype
    if isinstance(rows, np.ndarray) and rows.dtype == dtype and axes.shape[1] <= _FEW_AXES:
        return _project_on_few(rows, centre, axes)
    if is_near and rows.dtype == dtype:
        offsets = (centre.astype(axes.dtype, copy=False) @ axes).astype(dtype)
        if isinstance(rows, np.ndarray):
            with threaded_blas(rows.shape):
                return row_products(rows, axes.astype(dtype, copy=False).T, offsets)
        product = _times(rows, axes)
        product -= offsets
        return product
    if not isinstance(rows, np.ndarray):
        removed = np.where(full_columns(rows), centre, 0)
        product = _sparse_times(shift_stored(rows, removed) if removed.any() else rows, axes)
        product -= (centre - removed) @ axes
        return product.astype(dtype, copy=False)
    # Axes that undo an extreme unit would leave the range of float32 by themselves.
    size = power_of_two(np.abs(axes).max(initial=0))
    weights = (axes / size).astype(dtype, copy=False)
    result = np.empty((len(rows), axes.shape[1]), dtype)

    def project_block(block: slice) -> None:
        np.matmul(centred(rows[block], centre, 1 / size, dtype), weights, out=result[block])

    for_each_block(project_block, len(rows), block_rows(rows.shape[1]))
    return result


def residual_squares(rows: Rows, centre: FloatArray, axes: FloatArray, axis: int = 1) -> FloatArray:
    """The squared distance of each row from the span of orthonormal ``axes`` through ``centre``.

    Dense rows have their projection taken off entry by entry, so that a small residual survives.
    With ``axis=0``, their squared residuals are summed for each column instead.
    """
    if not isinstance(rows, np.ndarray):
        data = CentredRows.of(rows, centre)
        return np.maximum(data.row_squares() - squared_norms(data.times(axes)), 0)

    def measure(block: slice) -> FloatArray:
        deviations = centred(rows[block], centre)
        deviations -= deviations @ axes @ axes.T
        return squared_norms(deviations if axis else deviations.T)

    parts = map_blocks(measure, len(rows), block_rows(rows.shape[1]))
    return np.concatenate(list(parts)) if axis else sum(parts, np.zeros(len(centre)))


def _project_on_few(rows: FloatArray, centre: FloatArray, axes: FloatArray) -> FloatArray:
    if not rows.shape[1] == len(centre) == len(axes):
        raise ValueError(f"Rows of {rows.shape[1]} features do not fit axes of {len(axes)}.")
    result = np.empty((len(rows), axes.shape[1]), rows.dtype)
    _native.kernels.project_rows(
        np.ascontiguousarray(rows),
        np.ascontiguousarray(centre, np.float64),
        np.ascontiguousarray(axes, np.float64),
        result,
    )
    return result
