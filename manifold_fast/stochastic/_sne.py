"""Stochastic neighbour embedding."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from manifold_fast._graph.perplexity import Perplexity, conditional_probabilities
from manifold_fast._layout.initialization import Start
from manifold_fast._layout.sne_cost import GaussianCost
from manifold_fast._layout.sne_placement import GAUSSIAN, FixedMap
from manifold_fast._progress import progress
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._threads import limit_blas
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Seed,
    Verbosity,
)
from manifold_fast.stochastic._divergence_embedder import DivergenceEmbedder

_DEFAULT_PERPLEXITY = 30.0
# Well inside the kernel's width, where the first steps can still undo the start's mistakes.
_START_SPREAD = 0.1


class SNE(DivergenceEmbedder):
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
    metric : str or callable, default="euclidean"
        The distance between rows, or "precomputed".
    metric_params : dict, optional
        Arguments of the metric.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        Where the points start.
    random_state : int or RandomState, optional
        Seeds the start.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the map as good, and 1 is exact.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    kl_divergence_ : float
        The final cost: the sum of the rows' divergences, or the joint one if ``symmetric``.
    n_iter_ : int
        The number of iterations.
    component_labels_ : array of shape (n_samples,)
        The connected piece of the neighbour graph that each row lies in.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> mf.SNE(symmetric=True, random_state=0).fit_transform(load_iris().data).shape
    (150, 2)
    """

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
        init: Start = "pca",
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

    def _perplexity(self, n_rows: int) -> Perplexity:
        if self.perplexity is None:
            return min(_DEFAULT_PERPLEXITY, max((n_rows - 1) / 3, 1))
        return self.perplexity

    def _weighs_all_pairs(self, is_sparse_graph: bool) -> bool:
        return not is_sparse_graph

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> FloatArray:
        perplexity = self._attainable_perplexity(points)
        probabilities = conditional_probabilities(graph.distances, perplexity)
        cost = GaussianCost(graph.indices, probabilities, self.symmetric)
        coordinates = self._minimize(cost, self._start(points, cost.affinity, _START_SPREAD))
        total = max(cost(coordinates)[0], 0.0)
        self.kl_divergence_ = total / len(points) if self.symmetric else total
        self._map = FixedMap(coordinates, GAUSSIAN, 1.0, 1.0, float(perplexity.min()))
        return coordinates

    def _minimize(self, cost: GaussianCost, start: FloatArray) -> FloatArray:
        def flat_cost(flat: FloatArray) -> tuple[float, FloatArray]:
            value, gradient = cost(flat.reshape(start.shape))
            return value, gradient.ravel()

        with limit_blas(), progress("SNE", self.max_iter) as advance:
            result = minimize(
                flat_cost,
                start.astype(np.float64).ravel(),
                jac=True,
                method="L-BFGS-B",
                callback=lambda _: advance(1),
                options={"maxiter": self.max_iter, "ftol": self.tol, "gtol": 0},
            )
        self.n_iter_ = int(result.nit)
        return result.x.reshape(start.shape).astype(np.float32)
