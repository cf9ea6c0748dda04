"""The scatter within and between classes, from which every discriminant starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from manifold_fast._linalg.cholesky import RANK_TOLERANCE, Cholesky, range_basis
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._linalg.graded import completed_basis, scatter_eigenpairs
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.symmetric import in_basis, quadratic_forms
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._types import FloatArray


@dataclass(frozen=True, eq=False)
class ClassScatters:
    """Sw, Sb and St in the coordinates of an orthonormal ``basis``, in units of ``unit``²."""

    basis: FloatArray
    within: FloatArray
    #: The class means less the overall mean, as rows M that are weighted so that Sb = M'M.
    centred_means: FloatArray
    unit: float
    n_rows: int

    @classmethod
    def of(cls, moments: Moments, basis: FloatArray | None = None) -> "ClassScatters":
        """The scatters in ``basis``. The default spans the data, so that St has full rank."""
        centred_means = moments.centred_means
        if basis is None:
            basis = range_basis(moments.scatter + centred_means.T @ centred_means)
        within = in_basis(moments.scatter, basis)
        return cls(basis, within, centred_means @ basis, moments.unit, moments.n_rows)

    @cached_property
    def between(self) -> FloatArray:
        return self.centred_means.T @ self.centred_means

    @cached_property
    def total(self) -> FloatArray:
        return self.within + self.between

    @property
    def n_classes(self) -> int:
        return len(self.centred_means)

    @property
    def degrees_of_freedom(self) -> int:
        return max(self.n_rows - self.n_classes, 1)

    def restricted(self, columns: FloatArray) -> Self:
        """The scatters in the subspace of some orthonormal columns."""
        within = in_basis(self.within, columns)
        return replace(
            self,
            basis=self.basis @ columns,
            within=within,
            centred_means=self.centred_means @ columns,
        )

    def within_plus(self, ridge: Ridge, floor: float = 0.0) -> FloatArray:
        """Sw plus a ridge."""
        return with_ridge(self.within, ridge, self.total, self.degrees_of_freedom, floor)

    def fisher_axes(self, noise: FloatArray, count: int) -> FloatArray:
        """The top eigenvectors of (Sb, noise), at most Sb's rank, with unit noise variance."""
        # Solving against the sum gives the same directions, and lets the noise be singular.
        factor = Cholesky.of(noise + self.between)
        rotation, lengths, _ = np.linalg.svd(
            factor.whiten(self.centred_means.T), full_matrices=False
        )
        directions = factor.unwhiten(rotation[:, lengths > RANK_TOLERANCE][:, :count])
        noise_share = np.maximum(quadratic_forms(noise, directions), RANK_TOLERANCE)
        return self.basis @ directions * np.sqrt(self.degrees_of_freedom / noise_share) / self.unit

    def top_axes(self, matrix: FloatArray, count: int) -> FloatArray:
        """The top eigenvectors of a matrix in these coordinates, as orthonormal axes."""
        return self.basis @ scatter_eigenpairs(matrix, count)[1]

    def split_at_null_within(self) -> tuple[Self, Self]:
        """The scatters in the null space of Sw, and in its orthogonal complement."""
        factor = Cholesky.of(self.total)
        null = Cholesky.of(factor.whiten_form(self.within), RANK_TOLERANCE, unit=1).null_basis()[0]
        size = null.shape[1]
        if not size:
            return self.restricted(np.empty((len(self.within), 0))), self
        columns = completed_basis(unit_columns(factor.unwhiten(null)))
        return self.restricted(columns[:, :size]), self.restricted(columns[:, size:])
