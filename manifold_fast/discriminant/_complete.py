"""Complete LDA (Yang and Yang, 2003)."""

import numpy as np

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import BackProjection
from manifold_fast._types import FloatArray


class CompleteLDA(Discriminant):
    """Discriminants from the null space of the scatter within classes, and then from its range.

    All axes have unit length. Without a null space, they are LDA's.

    Parameters
    ----------
    n_components : int or None, default=None
        At most twice n_classes - 1. By default, as many as the two subspaces yield.
    n_jobs : int or None, default=None
        The number of threads. None uses every available core.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
    mean_ : array of shape (n_features,)
    classes_ : array of shape (n_classes,)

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
        irregular = null.top_axes(null.between, scatters.n_classes - 1)
        regular = unit_columns(rest.fisher_axes(rest.within, scatters.n_classes - 1))
        return np.hstack([irregular, regular])[:, :count]
