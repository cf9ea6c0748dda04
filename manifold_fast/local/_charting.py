"""Manifold charting (Brand, 2002), with a mixture of probabilistic PCA components as the charts."""

from functools import partial

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.extension import Embedding
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.charting import chart_manifold
from manifold_fast._spectral.local_embedding import embed_locally, local_neighbor_count
from manifold_fast._types import Count, Data, Seed, Verbosity


class ManifoldCharting(NeighborEmbedder):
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
        The sum of the squared distances between each point and where its charts put it.
    repairs_ : list of str
        What the fit changed in the textbook problem. Empty if nothing.
    component_labels_ : array of shape (n_samples,)
        The connected component that each row was embedded with.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.ManifoldCharting(random_state=0).fit_transform(X).shape
    (1000, 2)
    """

    reconstruction_error_: float
    repairs_: list[str]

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

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        rule = partial(chart_manifold, n_charts=self.n_charts, seed=self.random_state)
        embedding, self.reconstruction_error_, self.repairs_ = embed_locally(
            points, graph, rule, self.n_components, self.repair
        )
        return embedding

    def _neighbor_count(self, n_rows: int) -> int:
        return local_neighbor_count(self.n_neighbors, self.n_components, 1, n_rows)
