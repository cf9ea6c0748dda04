"""Stochastic neighbour embedding."""

from typing import Any

import scipy.sparse as sp

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import single_point_embedding
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.perplexity import (
    Perplexity,
    affordable_neighbor_count,
    attainable_perplexity,
    conditional_probabilities,
    perplexity_neighbor_count,
    weighted_components,
)
from manifold_fast._layout.initialization import Init, check_init, divergence_start
from manifold_fast._layout.sne_cost import GaussianCost
from manifold_fast._layout.sne_placement import GAUSSIAN, DivergenceExtension
from manifold_fast._search.accuracy import FOR_GAUSSIAN_AFFINITIES, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, find_points
from manifold_fast._types import (
    Count,
    Data,
    MetricName,
    NonNegative,
    Rows,
    Seed,
    Verbosity,
)

_DEFAULT_PERPLEXITY = 30.0
# Of the initialisation: well inside the kernel's width, so that the first steps can undo mistakes.
_SPREAD = 0.1


class SNE(NeighborEmbedder):
    """Stochastic neighbour embedding: t-SNE's forerunner, with a Gaussian kernel on the map.

    It keeps more of the global shape than t-SNE does, and leaves no gaps between clusters. Time
    and memory grow with the square of the number of rows.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    perplexity : float or list of float, optional
        The effective number of neighbours. Several are averaged. The default is 30, or a third of
        the other rows if that is less.
    symmetric : bool, default=False
        False sums a divergence for each row (Hinton and Roweis, 2002). True uses one divergence
        between joint distributions (Cook and others, 2007).
    max_iter : int, default=300
        The most iterations of L-BFGS.
    tol : float, default=1e-6
        It stops when an iteration lowers the cost by less than this share.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        The initialisation.
    random_state : int or RandomState, optional
        Seeds the initialisation.

    Attributes
    ----------
    kl_divergence_ : float
        The final cost: the sum of the rows' divergences, or the joint one if ``symmetric``.
    n_iter_ : int
        The number of iterations.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> mf.SNE(symmetric=True, random_state=0).fit_transform(load_iris().data).shape
    (150, 2)
    """

    _auto_accuracy = FOR_GAUSSIAN_AFFINITIES
    _keeps_compact_rows = True

    kl_divergence_: float
    n_iter_: int

    def __init__(
        self,
        n_components: Count = 2,
        *,
        perplexity: Perplexity | None = None,
        symmetric: bool = False,
        max_iter: Count = 300,
        tol: NonNegative = 1e-6,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Init = "pca",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.symmetric = symmetric
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        if len(points) == 1:
            self.kl_divergence_, self.n_iter_ = 0.0, 0
            return single_point_embedding(self.n_components)
        n_rows = len(points.point_of_row)
        perplexity = attainable_perplexity(self._perplexity(n_rows), points)
        probabilities = conditional_probabilities(graph.distances, perplexity)
        cost = GaussianCost(graph.indices, probabilities, self.symmetric)
        start = divergence_start(
            self.init, points, cost.affinity, self.n_components, self.random_state, spread=_SPREAD
        )
        coordinates, self.n_iter_ = cost.minimize(start, self.max_iter, self.tol)
        total = max(cost(coordinates)[0], 0.0)
        self.kl_divergence_ = total / len(points) if self.symmetric else total
        labels = weighted_components(graph, self._neighbor_count(n_rows))
        extension = DivergenceExtension.of(graph.n_neighbors, coordinates, perplexity, GAUSSIAN)
        return Embedding(coordinates, labels, extension)

    def _perplexity(self, n_rows: int) -> Perplexity:
        if self.perplexity is None:
            return min(_DEFAULT_PERPLEXITY, max((n_rows - 1) / 3, 1))
        return self.perplexity

    def _neighbor_count(self, n_rows: int) -> int:
        return perplexity_neighbor_count(self._perplexity(n_rows), n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        n_rows, metric = rows.shape[0], self._metric()
        count, is_graph = self._neighbor_count(n_rows), metric.is_precomputed and sp.issparse(rows)
        check_init(self.init, n_rows, self.n_components)
        count = affordable_neighbor_count(count, n_rows, "SNE", all_pairs=not is_graph)
        return find_points(rows, metric, count, given=graph, accuracy=self._accuracy())
