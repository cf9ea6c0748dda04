"""Manifold charting (Brand, 2002), with a mixture of probabilistic PCA components as the charts."""

from manifold_fast._base.local_method import LocalMethod
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.charting import chart_manifold
from manifold_fast._types import Count, Seed, Verbosity


class ManifoldCharting(LocalMethod, NeighborEmbedder):
    """Manifold charting: flat charts cover the data, and affine maps join them into one.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the charts, and of the embedding.
    n_charts : int, default=20
        The most charts in each connected component. Each must be nearly flat. A small
        component gets fewer, and so does one whose map would collapse.
    n_neighbors : int, optional
        The neighbours that define the components, keep the first charts from bridging folds,
        make charts overlap, and place new rows. By default 12, or more for many components.
    random_state : int or RandomState, optional
        Seeds the starting charts.

    Attributes
    ----------
    reconstruction_error_ : float
        The sum of the squared distances between each point and where its charts put it.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.ManifoldCharting(random_state=0).fit_transform(X).shape
    (1000, 2)
    """

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_charts: Count = 20,
        n_neighbors: Count | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        repair: bool = True,
    ) -> None:
        self.n_components = n_components
        self.n_charts = n_charts
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.repair = repair

    def _align(self, patches: Patches, n_components: int) -> Aligned:
        return chart_manifold(patches, n_components, self.n_charts, self.random_state)
