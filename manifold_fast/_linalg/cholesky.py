"""The pivoted Cholesky factor of a positive semi-definite matrix, and the bases that it gives.

Ranks are judged on matrices scaled to a unit diagonal, so that a feature in small units is not
mistaken for a missing one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from manifold_fast._linalg.columns import unit_columns
from manifold_fast._linalg.graded import completed_basis
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, IndexArray

#: The share of a variance below which what is left of it counts as rounding.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Cholesky:
    """A rank-revealing factor. It defines the whitener T, for which T' matrix T = I."""

    #: A column for each unit of rank and a row for each of `order`. Its upper triangle is stale.
    lower: FloatArray
    order: IndexArray
    scales: FloatArray

    @classmethod
    def of(
        cls, matrix: FloatArray, tolerance: float = RANK_TOLERANCE / 1000, *, unit: float = 0.0
    ) -> "Cholesky":
        """Factorise down to pivots of ``tolerance`` times their diagonal entry, or ``unit``."""
        size, diagonal = len(matrix), matrix.diagonal()
        scales = np.sqrt(np.full(size, unit) if unit else np.where(diagonal > 0, diagonal, 1))
        scaled = matrix / scales
        scaled /= scales[:, None]
        if scaled.diagonal().max(initial=0) <= tolerance:
            return cls(np.empty((size, 0)), np.arange(size), scales)
        with threaded_blas(matrix.shape):
            lower, order, rank, _ = lapack.dpstrf(scaled.T, tolerance, lower=True, overwrite_a=True)
        return cls(lower[:, :rank], order - 1, scales)

    @property
    def rank(self) -> int:
        return self.lower.shape[1]

    @property
    def _pivots(self) -> IndexArray:
        return self.order[: self.rank]

    def coordinates(self) -> FloatArray:
        """Rows whose inner products are the matrix."""
        rows = np.empty(self.lower.shape)
        rows[self.order] = np.triu(self.lower.T).T
        rows *= self.scales[:, None]
        return rows

    def whitener(self) -> FloatArray:
        columns = np.zeros(self.lower.shape)
        if self.rank:
            with threaded_blas(self.lower.shape):
                inverse = lapack.dtrtri(self.lower[: self.rank], lower=True)[0]
            columns[self._pivots] = np.triu(inverse.T)
        return columns / self.scales[:, None]

    def whiten(self, vectors: FloatArray) -> FloatArray:
        """T' vectors."""
        return self._solve((vectors / self.scales[:, None])[self._pivots], transposed=False)

    def unwhiten(self, directions: FloatArray) -> FloatArray:
        """T directions."""
        columns = np.zeros((len(self.order), directions.shape[1]))
        columns[self._pivots] = self._solve(directions, transposed=True)
        return columns / self.scales[:, None]

    def whiten_form(self, matrix: FloatArray) -> FloatArray:
        """T' matrix T for a symmetric matrix."""
        scales = self.scales[self._pivots]
        form = matrix.take(self._pivots, axis=0).take(self._pivots, axis=1) / scales
        form /= scales[:, None]
        if not self.rank:
            return form
        with threaded_blas(self.lower.shape):
            form = lapack.dsygst(form.T, self.lower[: self.rank], lower=True, overwrite_a=True)[0]
        return np.where(np.tri(self.rank, dtype=bool), form, form.T)

    def null_basis(self) -> tuple[FloatArray, IndexArray]:
        """Columns that span the null space, and for each a coordinate that only it involves."""
        dependent = self.order[self.rank :]
        if not dependent.size:
            return np.empty((self.rank, 0)), dependent
        null = -self.unwhiten(self.lower[self.rank :].T)
        null[dependent, np.arange(len(dependent))] = 1 / self.scales[dependent]
        return null, dependent

    def _solve(self, vectors: FloatArray, *, transposed: bool) -> FloatArray:
        if not vectors.size:
            return vectors
        with threaded_blas(self.lower.shape):
            return blas.dtrsm(1, self.lower[: self.rank], vectors, lower=True, trans_a=transposed)


def range_basis(matrix: FloatArray) -> FloatArray:
    """An orthonormal basis of the range. It mixes only coordinates that depend on each other."""
    null = Cholesky.of(matrix, RANK_TOLERANCE).null_basis()[0]
    if not null.size:
        return np.eye(len(matrix))
    return completed_basis(unit_columns(null))[:, null.shape[1] :]
