"""The scatter within and between classes, from which every discriminant starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from manifold_fast._linalg.cholesky import RANK_TOLERANCE, Cholesky, range_basis
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._linalg.generalized_eigenpairs import top_directions
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.symmetric import in_basis, quadratic_forms
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._types import FloatArray


@dataclass(frozen=True, eq=False)
class ClassScatters:
    """Sw, Sb and St in the coordinates of an orthonormal ``basis``, in units of ``unit``²."""

    basis: FloatArray
    within: FloatArray
    #: The class means less the overall mean, a row for each, weighted so that Sb = gaps' gaps.
    gaps: FloatArray
    unit: float
    n_rows: int

    @classmethod
    def of(cls, moments: Moments, basis: FloatArray | None = None) -> "ClassScatters":
        """The default basis spans the data, so that St has full rank."""
        gaps = moments.gaps
        if basis is None:
            basis = range_basis(moments.scatter + gaps.T @ gaps)
        within = in_basis(moments.scatter, basis)
        return cls(basis, within, gaps @ basis, moments.unit, moments.n_rows)

    @cached_property
    def between(self) -> FloatArray:
        return self.gaps.T @ self.gaps

    @cached_property
    def total(self) -> FloatArray:
        return self.within + self.between

    @property
    def n_classes(self) -> int:
        return len(self.gaps)

    @property
    def degrees_of_freedom(self) -> int:
        return max(self.n_rows - self.n_classes, 1)

    def restricted(self, columns: FloatArray) -> Self:
        """The scatters in the subspace of some orthonormal columns."""
        within = in_basis(self.within, columns)
        return replace(self, basis=self.basis @ columns, within=within, gaps=self.gaps @ columns)

    def within_plus(self, ridge: Ridge, least_share: float = 0.0) -> FloatArray:
        """Sw plus a ridge."""
        return with_ridge(self.within, ridge, self.total, self.degrees_of_freedom, least_share)

    def fisher_axes(self, noise: FloatArray, count: int) -> FloatArray:
        """top(Sb, noise), up to the rank of Sb, scaled so that the noise has unit variance."""
        # Solving against the sum gives the same directions, and lets the noise be singular.
        factor = Cholesky.of(noise + self.between)
        turn, lengths, _ = np.linalg.svd(factor.whiten(self.gaps.T), full_matrices=False)
        directions = factor.unwhiten(turn[:, lengths > RANK_TOLERANCE][:, :count])
        noise_share = np.maximum(quadratic_forms(noise, directions), RANK_TOLERANCE)
        return self.basis @ directions * np.sqrt(self.degrees_of_freedom / noise_share) / self.unit

    def top_axes(self, matrix: FloatArray, count: int) -> FloatArray:
        """The top eigenvectors of a matrix in these coordinates, as orthonormal axes."""
        return self.basis @ top_directions(matrix, count)

    def split_at_null_within(self) -> tuple[Self, Self]:
        """The subspace in which no class varies, and its orthogonal complement."""
        factor = Cholesky.of(self.total)
        null = Cholesky.of(factor.whiten_form(self.within), RANK_TOLERANCE, unit=1).null_basis()[0]
        size = null.shape[1]
        if not size:
            return self.restricted(np.empty((len(self.within), 0))), self
        columns = np.linalg.qr(unit_columns(factor.unwhiten(null)), mode="complete")[0]
        return self.restricted(columns[:, :size]), self.restricted(columns[:, size:])
