"""The base of Fisher's discriminant and its relatives."""

from abc import abstractmethod
from typing import Any

import numpy as np

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.moment_estimator import MomentEstimator
from manifold_fast._base.projector import Projector
from manifold_fast._base.supervised import Supervised
from manifold_fast._linalg.moments import Moments
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import BackProjection
from manifold_fast._subspace.projections import LinearProjection
from manifold_fast._types import Count, Data, FloatArray, Rows, Verbosity


class Discriminant(Supervised, Projector, MomentEstimator, Embedder):
    """A method implements `_axes`, from the scatter within and between classes.

    Parameters
    ----------
    n_components : int or None
        At most, and by default, one fewer than the classes.
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        """Up to ``count`` axes, as columns."""

    def _component_count(self, n_rows: int) -> int:
        return self._count_components(n_rows, len(self.classes_), len(self.classes_) - 1)

    @property
    def _moments_suffice(self) -> bool:
        return not self._has_kernel

    def _fit(self, rows: Rows, y: Data) -> None:
        codes = self._encode(y, rows.shape[0])
        self._component_count(rows.shape[0])
        space = self._feature_space(rows, codes)
        moments = Moments.of(space.features, codes, len(self.classes_))
        basis = np.eye(len(moments.scatter)) if space.is_independent else None
        self._solve(moments, space.back_project, basis)

    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        self._solve(moments, LinearProjection)

    def _solve(
        self, moments: Moments, back_project: BackProjection, basis: FloatArray | None = None
    ) -> None:
        count = self._component_count(moments.n_rows)
        scatters = ClassScatters.of(moments, basis)
        self._set_axes(back_project, moments.mean, self._axes(scatters, count), count)
