"""t-distributed stochastic neighbour embedding."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np

from manifold_fast._graph.graphs import locality_order, symmetrize
from manifold_fast._graph.perplexity import Perplexity, conditional_probabilities
from manifold_fast._layout.initialization import Start
from manifold_fast._layout.sne_placement import FixedMap
from manifold_fast._layout.tsne_cost import Approximation, StudentCost, StudentKernel
from manifold_fast._layout.tsne_descent import Descent, GainDescent, Schedule, StiffnessDescent
from manifold_fast._layout.tsne_stopping import Stopping
from manifold_fast._progress import progress
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Fraction,
    MetricName,
    NonNegative,
    NonNegativeInt,
    Positive,
    Range,
    Seed,
    Verbosity,
)
from manifold_fast.stochastic._divergence_embedder import DivergenceEmbedder

# The original schedule, which goes with a given learning rate.
_CLASSIC_STEPS, _CLASSIC_EARLY_STEPS, _CLASSIC_SPREAD = 1000, 250, 1e-4
# The automatic one. Clusters take longer to emerge from noise than from an informed start.
_LATE_STEPS, _EARLY_STEPS, _EARLY_STEPS_FROM_NOISE = 170, 50, 150
_SPREAD, _NOISE_SPREAD = 0.1, 1e-4
# Both leave an error of about 3% in the repulsion, which raises the final cost by 0.1%.
_AUTO_ANGLE, _AUTO_SPACING = 0.8, 0.5
# Edges lighter than a share of 1 / perplexity are sampled. On MNIST the lower share keeps 45% of
# them. Where edges outgrow the caches, the higher one is a third quicker for 0.3% of the cost.
_LIGHT_SHARES, _LIGHT_SHARE_POINTS = (0.2, 0.6), (100_000, 500_000)
# At a lower perplexity, that share would reach edges that hold the graph together.
_LEAST_SAMPLED_PERPLEXITY = 30
# Below this many points steps are cheap: up to twice as many are taken, on all edges, in any order.
_FEW_POINTS = 2000


class TSNE(DivergenceEmbedder):
    """t-SNE: a map whose heavy-tailed neighbour probabilities match those of the data.

    It keeps neighbourhoods and shows clusters. Their sizes and the gaps between them mean little.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map. Above 3, repulsion is summed over all pairs.
    perplexity : float or list of float, default=30
        The effective number of neighbours. Several are averaged: ``[30, 300]`` keeps more of the
        large-scale structure.
    early_exaggeration : float, default=12
        Multiplies attraction in the first iterations, during which clusters form.
    learning_rate : float or "auto", default="auto"
        A number selects scikit-learn's optimiser. "auto" gives each point a rate of its own, and
        needs about a quarter of the iterations.
    max_iter : int or "auto", default="auto"
        The number of iterations, early ones included. "auto" is 220, rising to 390 on small data,
        and 100 more from a random start. With a given learning rate it is 1000.
    n_iter_without_progress : int, default=300
        It stops when the cost has not fallen for more than this many iterations.
    min_grad_norm : float, default=1e-7
        It stops when the gradient is this small. Both are checked every 50 iterations, once the
        early exaggeration is over.
    metric : str or callable, default="euclidean"
        The distance between rows, or "precomputed".
    metric_params : dict, optional
        Arguments of the metric.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        Where the points start.
    verbose : int, default=0
        1 shows a progress bar, and 2 also prints the cost at each check.
    random_state : int or RandomState, optional
        Seeds the start.
    method : {"barnes_hut", "exact"}, default="barnes_hut"
        "exact" weighs all pairs of rows, in quadratic time and memory. "barnes_hut" attracts
        ``3 * perplexity`` neighbours, and approximates repulsion.
    angle : float or "auto", default="auto"
        A number selects the Barnes-Hut tree with that opening angle; 0 is exact. "auto" takes the
        quickest of a mesh, the tree and the exact sum, and samples the lightest affinities.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the map as good, and 1 is exact.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    early_exaggeration_iter : int or "auto", default="auto"
        How many iterations have the early exaggeration.
    exaggeration : float, default=1
        Multiplies attraction after them. About 4 gives compact clusters, like UMAP's.
    dof : float, optional
        Makes the kernel ``(1 + distance**2 / dof) ** -dof``. Below 1, its heavier tail splits
        clusters more finely. The default is scikit-learn's kernel, which is ``dof=1`` in the plane.
    callback : callable, optional
        Called as ``callback(iteration, kl_divergence, embedding)``. A true result stops the fit.
    callback_every : int, default=10
        The number of iterations between calls.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    kl_divergence_ : float
        The divergence of the final map, on all the affinities and without exaggeration.
    n_iter_ : int
        The index of the last iteration, counted from 0 as scikit-learn does.
    learning_rate_ : float
        The given rate, or that of a typical point in the first iteration.
    component_labels_ : array of shape (n_samples,)
        The connected piece of the neighbour graph that each row lies in.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> tsne = mf.TSNE(random_state=0).fit(X[:1500])
    >>> tsne.embedding_.shape, tsne.transform(X[1500:]).shape
    ((1500, 2), (297, 2))
    """

    learning_rate_: float

    def __init__(
        self,
        n_components: Count = 2,
        *,
        perplexity: Perplexity = 30.0,
        early_exaggeration: Annotated[float, Range(1, open_high=True)] = 12.0,
        learning_rate: Positive | Literal["auto"] = "auto",
        max_iter: Count | Literal["auto"] = "auto",
        n_iter_without_progress: Annotated[int, Range(-1, open_high=True)] = 300,
        min_grad_norm: NonNegative = 1e-7,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Start = "pca",
        verbose: Verbosity = 0,
        random_state: Seed = None,
        method: Literal["barnes_hut", "exact"] = "barnes_hut",
        angle: Fraction | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        early_exaggeration_iter: NonNegativeInt | Literal["auto"] = "auto",
        exaggeration: Annotated[float, Range(1, open_high=True)] = 1.0,
        dof: Annotated[float, Range(1e-3, 1e3)] | None = None,
        callback: Callable[[int, float, FloatArray], object] | None = None,
        callback_every: Count = 10,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.n_jobs = n_jobs
        self.early_exaggeration_iter = early_exaggeration_iter
        self.exaggeration = exaggeration
        self.dof = dof
        self.callback = callback
        self.callback_every = callback_every
        self.recall = recall

    def _perplexity(self, n_rows: int) -> Perplexity:
        return self.perplexity

    def _weighs_all_pairs(self, is_sparse_graph: bool) -> bool:
        if self.method == "exact" and is_sparse_graph:
            raise TypeError(
                'method="exact" needs all distances, and a sparse precomputed matrix lacks some. '
                'Pass a dense matrix, or use method="barnes_hut".'
            )
        return self.method == "exact"

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> FloatArray:
        perplexity = self._attainable_perplexity(points)
        affinity = symmetrize(
            graph.indices, conditional_probabilities(graph.distances, perplexity), "mean"
        )
        is_small = len(points) < _FEW_POINTS
        order = np.arange(len(points), dtype=np.int32) if is_small else locality_order(graph)
        kernel = StudentKernel.of(self.dof, self.n_components)
        approximation = self._approximation(len(points), float(perplexity.max()))
        cost = StudentCost(affinity, order, kernel, approximation, self.n_components)

        descent = self._descent(cost, self._start(points, affinity, self._start_spread()))
        self._run(descent, points)

        coordinates = cost.to_coordinates(descent.layout)
        self._map = FixedMap(
            coordinates,
            kernel.power,
            kernel.unit,
            float(self.exaggeration),
            float(perplexity.min()),
        )
        return coordinates

    def _embed_single_point(self) -> FloatArray:
        self.learning_rate_ = 0.0 if self.learning_rate == "auto" else float(self.learning_rate)
        return super()._embed_single_point()

    def _approximation(self, n_points: int, perplexity: float) -> Approximation:
        if self.method == "exact":
            return Approximation()
        if self.angle != "auto":
            return Approximation(self.angle)
        share = float(np.interp(n_points, _LIGHT_SHARE_POINTS, _LIGHT_SHARES))
        lightest = (
            share / max(perplexity, _LEAST_SAMPLED_PERPLEXITY) if n_points >= _FEW_POINTS else 0
        )
        return Approximation(_AUTO_ANGLE, _AUTO_SPACING, lightest)

    def _starts_from_noise(self) -> bool:
        return isinstance(self.init, str) and self.init == "random"

    def _start_spread(self) -> float:
        if self.learning_rate != "auto":
            return _CLASSIC_SPREAD
        return _NOISE_SPREAD if self._starts_from_noise() else _SPREAD

    def _schedule(self, n_points: int) -> Schedule:
        if self.learning_rate == "auto":
            n_early = _EARLY_STEPS_FROM_NOISE if self._starts_from_noise() else _EARLY_STEPS
            n_late = round(_LATE_STEPS * min(max(_FEW_POINTS / n_points, 1), 2))
        else:
            n_early, n_late = _CLASSIC_EARLY_STEPS, _CLASSIC_STEPS - _CLASSIC_EARLY_STEPS
        if self.early_exaggeration_iter != "auto":
            n_early = self.early_exaggeration_iter
        elif self.max_iter != "auto" and (self.learning_rate == "auto" or self.max_iter < n_early):
            n_early = min(self.max_iter * n_early // (n_early + n_late), _CLASSIC_EARLY_STEPS)
        n_steps = n_early + n_late if self.max_iter == "auto" else self.max_iter
        return Schedule(n_steps, min(n_early, n_steps), self.early_exaggeration, self.exaggeration)

    def _descent(self, cost: StudentCost, start: FloatArray) -> Descent:
        if self.learning_rate == "auto":
            return StiffnessDescent(cost, start, self._schedule(len(start)))
        return GainDescent(cost, start, self._schedule(len(start)), float(self.learning_rate))

    def _run(self, descent: Descent, points: Points) -> None:
        stopping = Stopping(
            descent, self.min_grad_norm, self.n_iter_without_progress, self.verbose > 1
        )
        with progress("t-SNE", descent.schedule.n_steps) as advance:
            for n_done in descent:
                advance(1)
                if self._callback_stops(n_done, descent, points) or stopping.is_due(n_done):
                    break
        self.kl_divergence_ = stopping.divergence(n_done)
        self.n_iter_, self.learning_rate_ = n_done - 1, descent.learning_rate

    def _callback_stops(self, n_done: int, descent: Descent, points: Points) -> bool:
        if self.callback is None or n_done % self.callback_every:
            return False
        embedding = descent.cost.to_coordinates(descent.layout)[points.point_of_row]
        return bool(self.callback(n_done, descent.cost.divergence(descent.layout), embedding))
