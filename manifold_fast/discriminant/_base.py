"""What the discriminants share: labels, scatters and the size of the result."""

from abc import abstractmethod
from typing import Any

import numpy as np

from manifold_fast._base.moment_embedder import MomentEmbedder
from manifold_fast._base.projector import Projector
from manifold_fast._base.supervised import Supervised
from manifold_fast._linalg.moments import Moments
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import Lift
from manifold_fast._subspace.projections import LinearProjection
from manifold_fast._types import Count, Data, FloatArray, Rows, Verbosity


class Discriminant(Supervised, Projector, MomentEmbedder):
    """A method implements `_axes`."""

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
        """Up to ``count`` axes, as columns. The scatters span the data."""

    def _component_count(self, n_rows: int) -> int:
        most = len(self.classes_) - 1
        return self._count_components(n_rows, most, most)

    def _fit(self, rows: Rows, y: Data) -> None:
        codes = self._encode(y, rows.shape[0])
        self._component_count(rows.shape[0])
        space = self._feature_space(rows)
        moments = Moments.of(space.features, codes, len(self.classes_))
        basis = np.eye(len(moments.scatter)) if space.is_independent else None
        self._solve(moments, space.lift, basis)

    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        self._solve(moments, LinearProjection)

    def _solve(self, moments: Moments, lift: Lift, basis: FloatArray | None = None) -> None:
        count = self._component_count(moments.n_rows)
        scatters = ClassScatters.of(moments, basis)
        self._set_axes(lift, moments.mean, self._axes(scatters, count), count)
