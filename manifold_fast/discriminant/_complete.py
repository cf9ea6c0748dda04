"""Complete LDA (Yang and Yang, 2003)."""

import numpy as np

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import BackProjection
from manifold_fast._subspace.ridge import estimated_ridge, with_floor
from manifold_fast._types import FloatArray


class CompleteLDA(Discriminant):
    """Discriminants from the null space of the scatter within classes, and then from its range.

    The axes are scaled so that new rows of a class have about unit variance. Without a null space,
    they are LDA's. If the scatter is nearly singular within its range, its small eigenvalues are
    raised to the estimated ridge.

    Parameters
    ----------
    n_components : int or None, default=None
        At most twice n_classes - 1. By default, as many as the two subspaces yield.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.CompleteLDA().fit_transform(X[:50], y[:50]).shape
    (50, 18)
    """

    def _component_count(self, n_rows: int) -> int:
        most = 2 * (len(self.classes_) - 1)
        count = self._count_components(n_rows, len(self.classes_), most)
        return count if self.n_components else most

    def _set_axes(
        self, back_project: BackProjection, centre: FloatArray, axes: FloatArray, count: int
    ) -> None:
        super()._set_axes(back_project, centre, axes, self.n_components or max(axes.shape[1], 1))

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        null, rest = scatters.split_at_null_within()
        freedom, most = scatters.degrees_of_freedom, scatters.n_classes - 1
        ridge = estimated_ridge(scatters.within, scatters.total.diagonal(), freedom)
        # New rows do vary in the null space, by about the ridge.
        scale = np.sqrt(freedom / (ridge or null.between.trace() or 1)) / scatters.unit
        irregular = null.top_axes(null.between, most) * scale
        regular = rest.fisher_axes(with_floor(rest.within, ridge), most)
        return np.hstack([irregular, regular])[:, :count]
