"""Fisherfaces (Belhumeur, Hespanha and Kriegman, 1997)."""

from typing import Literal

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._linalg.principal_axes import leading_pairs
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._types import Count, FloatArray, Share, Verbosity

# With fewer samples than this for each dimension, LDA mostly fits the noise in Sw.
_SAMPLES_PER_DIMENSION = 2


class Fisherfaces(Discriminant):
    """PCA, to make the scatter within classes regular, and then LDA.

    The textbook keeps n_samples - n_classes principal components, which leaves that scatter barely
    invertible and halves the accuracy on faces. The default keeps far fewer.

    Parameters
    ----------
    pca_components : int, float or "auto", default="auto"
        The principal components to keep: a count, or a share of the variance. "auto" is half
        of n_samples - n_classes, and at least n_classes - 1. No more than n_samples - n_classes are
        ever kept.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.Fisherfaces().fit_transform(X[:50], y[:50]).shape
    (50, 9)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        pca_components: Count | Share | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.pca_components = pca_components
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        most = scatters.degrees_of_freedom
        kept = self.pca_components
        if kept == "auto":
            kept = max(most // _SAMPLES_PER_DIMENSION, scatters.n_classes - 1)
        reduced = scatters.restricted(leading_pairs(scatters.total, kept)[1][:, :most])
        return reduced.fisher_axes(reduced.within, count)
