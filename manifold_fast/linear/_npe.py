"""Neighbourhood preserving embedding (He, Cai, Yan and Zhang, 2005)."""

from dataclasses import replace

import scipy.sparse as sp

from manifold_fast._base.graph_projector import GraphProjector
from manifold_fast._graph.barycentric import barycentric_weights
from manifold_fast._linalg.generalized_eigenpairs import least_ratio_directions
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.graph_embedding import PrincipalStep, Span
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._types import (
    Count,
    Data,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Verbosity,
)


class NeighborhoodPreservingEmbedding(GraphProjector):
    """The linear map under which neighbours best rebuild each row: LLE, made linear.

    With M the barycentric weights, the axes are bottom(X'(I - M)'(I - M)X + ridge, X'X). The
    coordinates are uncorrelated, with unit variance.

    Parameters
    ----------
    reg : float, default=1e-3
        The share of its trace that is added to each neighbourhood's Gram matrix, as in LLE.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> mf.NeighborhoodPreservingEmbedding(2).fit_transform(load_iris().data).shape
    (150, 2)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_neighbors: Count | None = None,
        reg: Positive = 1e-3,
        metric: MetricName = "euclidean",
        ridge: Ridge = "auto",
        pca_components: PrincipalStep = None,
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.reg = reg
        self.metric = metric
        self.ridge = ridge
        self.pca_components = pca_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        count = self._count_components(rows.shape[0])
        space, points, neighbors = self._space_and_neighbors(rows, graph)
        features = space.of_points(points)
        span = Span.of(features, self.pca_components)
        rebuilt = (
            replace(points, search=NeighborSearch(features, Metric()))
            if self._has_kernel
            else points
        )
        error = span.scatter(self._residual_matrix(rebuilt, neighbors), squared=True)
        cost = with_ridge(error, self.ridge, span.total, len(points) - 1, self._ridge_floor)
        axes = span.axes(least_ratio_directions(cost, span.total, count), span.total, len(points))
        self._set_axes(space.back_project, span.mean, axes, count)

    def _residual_matrix(self, points: Points, neighbors: NeighborGraph) -> sp.csr_array:
        """I - M."""
        if len(points) == 1:
            return sp.csr_array((1, 1))
        weights = barycentric_weights(points, neighbors, ridge=self.reg)
        reconstruction = NeighborGraph(neighbors.indices, weights).to_sparse()
        return sp.csr_array(sp.eye_array(len(points)) - reconstruction)
