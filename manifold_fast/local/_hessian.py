"""Hessian eigenmaps (Donoho and Grimes, 2003)."""

from manifold_fast._base.local_method import TangentMethod
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._spectral.alignment_rules import hessian_eigenmaps, least_quadratic_neighbors


class HessianEigenmaps(TangentMethod, NeighborEmbedder):
    """Hessian eigenmaps, by Donoho and Grimes's estimator.

    The coordinates are the functions with the least second derivative along the manifold, which is
    estimated by a quadratic fit in each neighbourhood's principal plane. The manifold need not be
    convex. The fit is more sensitive to noise than that of `LTSA`.

    Parameters
    ----------
    n_neighbors : int, optional
        The points in a patch besides its own: at least ``d * (d + 3) / 2`` for d components. By
        default 12, or more for many components.
    n_components : int, default=2
        The dimension of the tangent spaces, and of the embedding.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.HessianEigenmaps().fit_transform(X).shape
    (1000, 2)
    """

    _rule = staticmethod(hessian_eigenmaps)

    def _least_neighbors(self) -> int:
        return least_quadratic_neighbors(self.n_components)
