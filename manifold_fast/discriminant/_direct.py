"""Direct LDA (Yu and Yang, 2001)."""

import numpy as np

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._linalg.cholesky import RANK_TOLERANCE
from manifold_fast._linalg.graded import orthonormal_basis
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._types import FloatArray


class DirectLDA(Discriminant):
    """LDA within the span of the class means.

    Discarding the null space of the scatter between classes first makes the problem small and
    stable, but gives up the directions that would cancel noise, so it is not LDA in general. The
    axes are scaled so that the classes have unit variance.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.DirectLDA().fit_transform(X[:50], y[:50]).shape
    (50, 9)
    """

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        # The rank of the means is judged on standardised features, where no unit can hide one.
        variances = scatters.total.diagonal()
        standardised = scatters.centred_means / np.sqrt(np.where(variances > 0, variances, 1))
        contrasts, lengths, _ = np.linalg.svd(standardised, full_matrices=False)
        spanning = contrasts[:, lengths**2 > RANK_TOLERANCE * lengths.max(initial=0) ** 2]
        among_means = scatters.restricted(orthonormal_basis(scatters.centred_means.T @ spanning))
        return among_means.fisher_axes(among_means.within, count)
