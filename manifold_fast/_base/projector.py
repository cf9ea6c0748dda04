"""The base of the embedders that learn a linear map, of the rows or of their kernel features."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from manifold_fast._base.used_columns import UsedColumns
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.columns import fix_signs, padded
from manifold_fast._subspace.feature_spaces import (
    BackProjection,
    FeatureSpace,
    Landmarks,
    Projection,
    kernel_space,
    linear_space,
)
from manifold_fast._subspace.kernels import Kernel, KernelName
from manifold_fast._subspace.projections import KernelProjection, LinearProjection
from manifold_fast._subspace.ridge import KERNEL_RIDGE_FLOOR
from manifold_fast._subspace.supervised_bandwidth import tuned_kernel
from manifold_fast._threads import threaded_blas
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Seed


class Projector(UsedColumns, Estimator):
    """A method finds axes in its `_feature_space`, and hands them to `_set_axes`.

    Parameters
    ----------
    ridge : float or "auto"
        Added to the diagonal of the scatter that is minimised, as a multiple of the mean eigenvalue
        of the total scatter. "auto" estimates it from the spectrum.
    pca_components : int, float or None
        Keep only this many principal components first, or this share of the variance.
    kernel : str, callable or None
        Gives the kernel form. The choices are those of `KernelPCA`.
    gamma : float or None
        The kernel's coefficient, which is kept as ``gamma_``. The default is that of `KernelPCA`,
        except that a method that needs labels chooses a bandwidth by leave-one-out validation.
    n_landmarks : int, "auto" or None
        The rows on which the kernel is expanded. None takes all; "auto" takes 1,500 if there are
        more than 3,000.
    random_state : int, RandomState or None
        Seeds the choice of landmarks.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        The axes. A kernel form has none.
    mean_ : array of shape (n_features,)
        The point that maps to the origin. A kernel form has none.
    """

    n_components: Any
    # The values for a method that has no kernel form.
    kernel: KernelName | None = None
    gamma: float | None = None
    degree: float = 3
    coef0: float = 1
    n_landmarks: Landmarks = "auto"
    random_state: Seed = None

    _projection: Projection

    @contextmanager
    def _fitting(self, X: Data) -> Iterator[Rows]:
        with super()._fitting(X) as rows:
            n_rows, n_columns = rows.shape
            with threaded_blas((n_rows, n_rows if self._has_kernel else n_columns)):
                yield rows

    def _feature_space(self, rows: Rows, codes: IndexArray | None = None) -> FeatureSpace:
        """The rows' own space or their kernel's, whose default bandwidth suits the ``codes``."""
        if self._kernel_name is not None:
            kernel = Kernel.for_rows(rows, self._kernel_name, self.gamma, self.degree, self.coef0)
            if self.gamma is None and codes is not None and kernel.has_bandwidth:
                kernel = tuned_kernel(kernel, rows, codes)
            return kernel_space(rows, kernel, self.n_landmarks, self.random_state)
        for name, value in {"gamma": self.gamma, "n_landmarks": self.n_landmarks}.items():
            if value not in (None, "auto"):
                raise ValueError(f"{name} has no effect without a kernel. Pass kernel= too.")
        return linear_space(self._fit_columns(rows))

    @property
    def _kernel_name(self) -> KernelName | None:
        return self.kernel

    @property
    def _has_kernel(self) -> bool:
        return self._kernel_name is not None

    @property
    def _ridge_floor(self) -> float:
        return KERNEL_RIDGE_FLOOR if self._has_kernel else 0.0

    def _count_components(self, n_rows: int, n_classes: int = 0, most: float = np.inf) -> int:
        """The checked ``n_components``. The default is one fewer than the classes, or else 2."""
        reason = f"n_samples={n_rows}, n_features={self.n_features_in_}"
        reason += f" and {n_classes} classes" if n_classes else ""
        most = min(most, n_rows - 1, np.inf if self._has_kernel else self.n_features_in_)
        if self.n_components is None:
            return int(min(n_classes - 1 if n_classes else 2, most))
        check_count("n_components", self.n_components, most, reason)
        return self.n_components

    def _set_axes(
        self, back_project: BackProjection, centre: FloatArray, axes: FloatArray, count: int
    ) -> None:
        projection = back_project(centre, padded(axes, count))
        self._projection = replace(projection, axes=fix_signs(projection.axes))

    def _transform(self, rows: Rows) -> FloatArray:
        return self._projection(self._in_used_columns(rows))

    @property
    def _n_features_out(self) -> int:
        return self._projection.n_outputs

    @property
    def components_(self) -> FloatArray:
        """The axes, a row for each. ``transform(X)`` is ``(X - mean_) @ components_.T``."""
        return self._in_all_columns(self._linear_projection().axes.T)

    @property
    def mean_(self) -> FloatArray:
        """The point that maps to the origin."""
        return self._in_all_columns(self._linear_projection().mean)

    @property
    def gamma_(self) -> float:
        """The kernel's coefficient, as given or as chosen."""
        self._check_fitted()
        if not isinstance(self._projection, KernelProjection):
            raise AttributeError("Only a kernel form has a gamma.")
        return self._projection.columns.kernel.gamma

    def _linear_projection(self) -> LinearProjection:
        self._check_fitted()
        if not isinstance(self._projection, LinearProjection):
            raise AttributeError("Only a linear form has axes and a mean among the features.")
        return self._projection
