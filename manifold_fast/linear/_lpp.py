"""Locality preserving projections (He and Niyogi, 2003)."""

from typing import Literal

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.graph_projector import GraphProjector
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._linalg.generalized_eigenpairs import least_ratio_directions
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph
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

# The edge of a far outlier keeps this much weight, so that it has a degree.
_LEAST_EXPONENT = -30


class LocalityPreservingProjection(GraphProjector):
    """The linear map that keeps neighbours closest: Laplacian eigenmaps, made linear.

    The axes are bottom(X'LX + ridge, X'DX), for rows that are centred on their degree-weighted
    mean. Each coordinate has a degree-weighted variance of 1.

    Parameters
    ----------
    weights : {"heat", "binary"}, default="heat"
        Heat weights are exp(-d² / t), where t is the mean squared length of an edge. d is
        between rows, or between features if the kernel picks the neighbours.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> mf.LocalityPreservingProjection(2).fit_transform(load_iris().data).shape
    (150, 2)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_neighbors: Count | None = None,
        weights: Literal["heat", "binary"] = "heat",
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
        self.weights = weights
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
        weights = self._edge_weights(neighbors)
        degrees = weights.sum(axis=1)
        span = Span.of(space.of_points(points), self.pca_components, degrees)
        roughness = span.scatter(laplacian(weights))
        cost = with_ridge(roughness, self.ridge, span.total, len(points) - 1, self._ridge_floor)
        axes = span.axes(least_ratio_directions(cost, span.total, count), span.total, len(points))
        self._set_axes(space.back_project, span.mean, axes, count)

    def _edge_weights(self, neighbors: NeighborGraph) -> sp.csr_array:
        weights = symmetrize(neighbors.indices, neighbors.distances.astype(np.float64), "max")
        if self.weights == "binary" or not weights.data.any():
            weights.data[:] = 1
        else:
            squares = (weights.data / weights.data.max()) ** 2
            weights.data = np.exp(np.maximum(-squares / squares.mean(), _LEAST_EXPONENT))
        return weights
