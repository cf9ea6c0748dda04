"""Local tangent space alignment (Zhang and Zha, 2004)."""

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._spectral.alignment_rules import ltsa
from manifold_fast._spectral.local_embedding import local_neighbor_count
from manifold_fast.local._base import TangentMethod


class LTSA(TangentMethod, NeighborEmbedder):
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
        The distance that picks the neighbours and gives their geometry, or "precomputed".
    metric_params : dict, optional
        Further arguments of the metric.
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        What is tried first: the cheapest way for this graph, a sparse factorisation, or LAPACK.
        All give the same result.
    tol : float, default=1e-6
        The eigenvectors' residuals, relative to the eigenvalues.
    random_state : int or RandomState, optional
        Seeds the eigensolver's start, which moves the result by about ``tol``.
    repair : bool, default=True
        Alter the problem where its solution would show only a few points. False solves the
        textbook problem on each connected component, whatever comes of it.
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
    repairs_ : list of str
        What the fit changed in the textbook problem. Empty if nothing.
    component_labels_ : array of shape (n_samples,)
        The connected component that each row was embedded with.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.LTSA().fit_transform(X).shape
    (1000, 2)
    """

    _rule = staticmethod(ltsa)

    def _neighbor_count(self, n_rows: int) -> int:
        least = self.n_components + 1
        return local_neighbor_count(self.n_neighbors, self.n_components, least, n_rows)
