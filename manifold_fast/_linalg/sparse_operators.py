"""Sparse positive semi-definite matrices with one known null vector, as eigensolvers see them.

Blocks of vectors are C-contiguous float64 columns, in multiples of `STRIP`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import dger

from manifold_fast import _native
from manifold_fast._input.memory import require_memory
from manifold_fast._types import FloatArray, IndexArray, Mask

Parts: TypeAlias = tuple[IndexArray, IndexArray, FloatArray]
BlockMap: TypeAlias = Callable[[FloatArray], FloatArray]

#: The kernels take eight vectors for little more than the price of one.
STRIP = 8
# Relative to the norm: above a factorisation's rounding, and below any eigenvalue that it resolves.
_SHIFT = 1e-14
# A pinned row with less of the left null vector than this would cost too many digits.
_WEAKEST_PIN = 1e-5


class SparseOperator(ABC):
    """A matrix M. Its rows are held breadth first, which keeps neighbours close in memory.

    ``depth`` and ``width`` describe that search's levels. Iterative solves slow down with the
    first, and factors fill in with the second.
    """

    #: An upper bound on the eigenvalues.
    bound: float
    #: The entries read by one product.
    n_entries: int

    def __init__(self, matrix: sp.csr_array, null_vector: FloatArray) -> None:
        given = _native.sparse_parts(matrix.astype(np.float64, copy=False))
        self.size = len(null_vector)
        self.order = np.empty(self.size, np.int32)
        self.depth, self.width = _native.kernels.breadth_first_order(*given, self.order)
        self.parts = (np.empty_like(given[0]), np.empty_like(given[1]), np.empty_like(given[2]))
        _native.kernels.permute_square(*given, self.order, *self.parts)
        self.null_vector = null_vector[self.order] / np.linalg.norm(null_vector)

    @abstractmethod
    def multiply_add(
        self, block: FloatArray, scale: float, shift: float, keep: float, result: FloatArray
    ) -> None:
        """``result = scale * M @ block + shift * block + keep * result``."""

    @abstractmethod
    def factorize(self) -> BlockMap:
        """A function that applies the inverse of M to vectors orthogonal to the null vector."""

    @abstractmethod
    def toarray(self) -> FloatArray: ...

    def project(self, block: FloatArray) -> FloatArray:
        """``block.T @ M @ block``."""
        image = zero_block(block.shape)
        self.multiply_add(block, 1, 0, 0, image)
        return block.T @ image


class SymmetricOperator(SparseOperator):
    """A symmetric M, with its whole diagonal stored."""

    def __init__(
        self, matrix: sp.csr_array, null_vector: FloatArray, bound: float | None = None
    ) -> None:
        super().__init__(matrix, null_vector)
        self.n_entries = matrix.nnz
        self.bound = bound or _largest_row_sum(self.parts)

    def multiply_add(
        self, block: FloatArray, scale: float, shift: float, keep: float, result: FloatArray
    ) -> None:
        _native.kernels.multiply_add(*self.parts, block, scale, shift, keep, result)

    def factorize(self) -> BlockMap:
        shifted = _add_to_diagonal(self.parts, _SHIFT * self.bound)
        return _Factors(shifted, shifted).solve

    def toarray(self) -> FloatArray:
        return square_matrix(*self.parts).toarray()


class LaplacianOperator(SymmetricOperator):
    """A graph's Laplacian, on which products converge at a rate set by the graph's depth."""


class SquaredOperator(SparseOperator):
    """M = AᵀA for a square A of rank n - 1 with its whole diagonal stored.

    M is never formed: A has a quarter of its fill and the root of its condition number.
    ``support`` marks the rows where the left null vector of A is not zero.
    """

    def __init__(self, matrix: sp.csr_array, null_vector: FloatArray, support: Mask) -> None:
        super().__init__(matrix, null_vector)
        self.n_entries = 2 * matrix.nnz
        self._transposed = _native.sparse_parts(square_matrix(*self.parts).T.tocsr())
        self._pin = int(np.argmax(support[self.order] * np.diff(self._transposed[0])))
        self.bound = _largest_row_sum(self.parts) * _largest_row_sum(self._transposed)

    def _half_product(self, block: FloatArray) -> FloatArray:
        result = zero_block(block.shape)
        _native.kernels.multiply_add(*self.parts, block, 1, 0, 0, result)
        return result

    def multiply_add(
        self, block: FloatArray, scale: float, shift: float, keep: float, result: FloatArray
    ) -> None:
        half = self._half_product(block)
        _native.kernels.multiply_add(*self._transposed, half, scale, 0, keep, result)
        if shift:
            result += shift * block

    def project(self, block: FloatArray) -> FloatArray:
        half = self._half_product(block)
        return half.T @ half

    def factorize(self) -> BlockMap:
        """The inverse by A's factors. Adding 1 to one diagonal entry makes A regular."""
        factors, left_null = self._pin_row(self._pin)
        if np.abs(left_null).max() * _WEAKEST_PIN > 1:
            factors, left_null = self._pin_row(int(np.abs(left_null).argmax()))
        left_null /= np.linalg.norm(left_null)

        def solve(block: FloatArray) -> FloatArray:
            return factors.solve(remove_component(factors.solve(block, transpose=True), left_null))

        return solve

    def _pin_row(self, row: int) -> tuple["_Factors", FloatArray]:
        """The factors, and the left null vector, which is 1 at that row."""
        pin = np.zeros((self.size, STRIP))
        pin[row] = 1
        pinned = (_add_to_diagonal(parts, pin[:, 0]) for parts in (self.parts, self._transposed))
        factors = _Factors(*pinned)
        return factors, factors.solve(pin, transpose=True)[:, 0].copy()

    def toarray(self) -> FloatArray:
        product = np.empty((self.size, self.size))
        _native.kernels.multiply_into_dense(*self._transposed, *self.parts, product)
        return product


class _Factors:
    def __init__(self, parts: Parts, transposed: Parts) -> None:
        self._factors = _native.kernels.Factorization(*parts, *transposed)
        require_memory(
            self._factors.peak_bytes(),
            "Factorising this neighbour graph",
            "Lower n_neighbors, or fit a sample and transform the rest.",
        )
        self._factors.factor(*parts, *transposed)

    def solve(self, block: FloatArray, transpose: bool = False) -> FloatArray:
        result = zero_block(block.shape)
        self._factors.solve(block, transpose, result)
        return result


def zero_block(shape: tuple[int, ...]) -> FloatArray:
    """Zeros whose strips are aligned to cache lines, which halves the lines a product reads."""
    count = shape[0] * shape[1]
    room = np.zeros(count + STRIP)
    start = -room.ctypes.data // room.itemsize % STRIP
    return room[start : start + count].reshape(shape)


def remove_component(block: FloatArray, unit_vector: FloatArray) -> FloatArray:
    """Make the columns orthogonal to a unit vector, in place."""
    return dger(-1.0, unit_vector @ block, unit_vector, a=block.T, overwrite_a=True).T


def square_matrix(offsets: IndexArray, columns: IndexArray, values: FloatArray) -> sp.csr_array:
    if offsets[-1] < 2**31:  # SciPy would otherwise widen the columns to match.
        offsets = offsets.astype(np.int32)
    return sp.csr_array((values, columns, offsets), shape=(len(offsets) - 1,) * 2)


def _largest_row_sum(parts: Parts) -> float:
    return float(np.add.reduceat(np.abs(parts[2]), parts[0][:-1]).max())


def _add_to_diagonal(parts: Parts, amounts: FloatArray | float) -> Parts:
    offsets, columns, values = parts
    values = values.copy()
    rows = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    values[columns == rows] += amounts
    return offsets, columns, values
