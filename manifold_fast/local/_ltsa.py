"""Local tangent space alignment (Zhang and Zha, 2004)."""

from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.alignment_rules import ltsa
from manifold_fast.local._base import TangentEmbedder


class LTSA(TangentEmbedder):
    """Local tangent space alignment.

    Each point and its neighbours are projected on their principal plane, and the embedding is as
    near to an affine function of every such projection as it can be. A surface that unrolls without
    stretching is recovered up to an affine map.

    Parameters
    ----------
    n_neighbors : int, optional
        The points in a patch besides its own. By default 12, or more for many components.
    n_components : int, default=2
        The dimension of the tangent spaces, and of the embedding.
    metric : str or callable, default="euclidean"
        Picks the neighbours. Their geometry comes from the distances if this is "precomputed",
        from rows of unit length if it is "cosine", and otherwise from the rows as they are.
    metric_params : dict, optional
        Further arguments of the metric.
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        What is tried first: the cheapest way for this graph, a sparse factorisation, or LAPACK.
        All give the same result.
    tol : float, default=1e-6
        The eigenvectors' residuals, relative to the eigenvalues.
    random_state : int or RandomState, optional
        Seeds the eigensolver's start, which moves the result by about ``tol``.
    n_jobs : int, optional
        The number of threads. By default, all the usable cores.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Orthonormal columns, if the neighbour graph is connected.
    reconstruction_error_ : float
        The objective at the embedding.
    component_labels_ : array of shape (n_samples,)
        The piece of the neighbour graph that each row was embedded with.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.LTSA().fit_transform(X).shape
    (1000, 2)
    """

    def _least_neighbors(self) -> int:
        return self.n_components + 1

    def _embed_piece(self, patches: Patches, n_components: int) -> Aligned:
        return ltsa(patches, n_components, self._solver())
