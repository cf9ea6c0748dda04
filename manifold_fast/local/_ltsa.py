"""Local tangent space alignment (Zhang and Zha, 2004)."""

from manifold_fast._base.local_method import TangentMethod
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._spectral.alignment_rules import ltsa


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

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.LTSA().fit_transform(X).shape
    (1000, 2)
    """

    _rule = staticmethod(ltsa)

    def _least_neighbors(self) -> int:
        return self.n_components + 1
