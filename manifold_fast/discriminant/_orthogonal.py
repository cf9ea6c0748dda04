"""Orthogonal LDA (Ye, 2005)."""

import numpy as np

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._types import Count, FloatArray, Verbosity


class OrthogonalLDA(Discriminant):
    """An orthonormal basis of the subspace that best separates the classes.

    It spans LDA's subspace where the scatter within classes is regular, and null-space LDA's where
    the samples are linearly independent.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.OrthogonalLDA().fit_transform(X[:50], y[:50]).shape
    (50, 9)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        ridge: Ridge = 0.0,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        axes = scatters.fisher_axes(scatters.within_plus(self.ridge), count)
        return np.linalg.qr(unit_columns(axes))[0]
