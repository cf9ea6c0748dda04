"""The base of the methods that learn a linear map, of the rows or of their kernel features."""

import numpy as np

from manifold_fast._base.embedder import Embedder
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.columns import padded
from manifold_fast._subspace.feature_spaces import FeatureSpace, Lift, kernel_space, linear_space
from manifold_fast._subspace.kernels import Kernel, KernelName
from manifold_fast._subspace.projections import KernelProjection, LinearProjection
from manifold_fast._subspace.ridge import KERNEL_SHARE
from manifold_fast._types import FloatArray, Rows


class Projector(Embedder):
    """A method finds axes in its `_feature_space`, and hands them to `_set_axes`."""

    _projection: LinearProjection | KernelProjection

    def _feature_space(self, rows: Rows) -> FeatureSpace:
        if self._kernel_name is not None:
            kernel = Kernel.for_rows(rows, self._kernel_name, self.gamma, self.degree, self.coef0)
            return kernel_space(rows, kernel, self.n_landmarks, self.random_state)
        for name in ("gamma", "n_landmarks"):
            if getattr(self, name, None) not in (None, "auto"):
                raise ValueError(f"{name} has no effect without a kernel. Pass kernel= too.")
        return linear_space(rows)

    @property
    def _kernel_name(self) -> KernelName | None:
        return getattr(self, "kernel", None)

    @property
    def _has_kernel(self) -> bool:
        return self._kernel_name is not None

    @property
    def _least_ridge(self) -> float:
        return KERNEL_SHARE if self._has_kernel else 0.0

    def _count_components(self, n_rows: int, default: int, most: float = np.inf) -> int:
        """``n_components`` or its default, within what the shape of the data allows."""
        reason = f"n_samples={n_rows}, n_features={self.n_features_in_}"
        if hasattr(self, "classes_"):
            reason += f" and {len(self.classes_)} classes"
        most = min(most, n_rows - 1, np.inf if self._has_kernel else self.n_features_in_)
        if self.n_components is None:
            return int(min(default, most))
        check_count("n_components", self.n_components, most, reason)
        return self.n_components

    def _set_axes(self, lift: Lift, centre: FloatArray, axes: FloatArray, count: int) -> None:
        self._projection = lift(centre, padded(axes, count)).with_fixed_signs()

    def _transform(self, rows: Rows) -> FloatArray:
        return self._projection(rows)

    @property
    def _n_features_out(self) -> int:
        return self._projection.n_outputs

    @property
    def components_(self) -> FloatArray:
        """The axes, a row for each. ``transform(X)`` is ``(X - mean_) @ components_.T``."""
        return self._linear_projection().axes.T

    @property
    def mean_(self) -> FloatArray:
        """The point that maps to the origin."""
        return self._linear_projection().mean

    def _linear_projection(self) -> LinearProjection:
        self._check_fitted()
        if not isinstance(self._projection, LinearProjection):
            raise AttributeError("Only a linear form has axes and a mean among the features.")
        return self._projection
