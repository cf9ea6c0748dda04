"""t-distributed stochastic neighbour embedding."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.force_directed import Affinity, ForceDirected
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.added_edges import added_affinity
from manifold_fast._graph.barycentric import single_point_embedding
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._graph.given_affinity import AffinityGraph, joint_probabilities
from manifold_fast._graph.perplexity import (
    Perplexity,
    affordable_neighbor_count,
    attainable_perplexity,
    conditional_probabilities,
    perplexity_neighbor_count,
    sampled_affinity,
    truncated_probabilities,
    weighted_components,
)
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.foreign_names import refusing
from manifold_fast._layout.anchored_descent import AnchoredDescent
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.global_term import GlobalTerm
from manifold_fast._layout.graph_layout import multilevel_start
from manifold_fast._layout.growth import grow_by_divergence
from manifold_fast._layout.initialization import Init, check_init, divergence_start
from manifold_fast._layout.relocation import Effort
from manifold_fast._layout.sne_placement import DivergenceExtension
from manifold_fast._layout.tsne_cost import StudentCost, StudentKernel
from manifold_fast._layout.tsne_descent import Descent, GainDescent, PreconditionedDescent, Schedule
from manifold_fast._layout.tsne_options import (
    OPTIONS,
    approximation_for,
    is_large,
    late_exaggeration,
    lean_counts,
    point_order,
    step_counts,
)
from manifold_fast._layout.tsne_stopping import Stopping
from manifold_fast._progress import progress
from manifold_fast._search.accuracy import FOR_GAUSSIAN_AFFINITIES, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, find_points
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
    Rows,
    Seed,
    Verbosity,
    Weight,
)
from manifold_fast.stochastic._open_tsne import OTHER_NAMES


class TSNE(ForceDirected, NeighborEmbedder):  # type: ignore[misc]
    """t-SNE: a map whose heavy-tailed neighbour probabilities match those of the data.

    It keeps neighbourhoods and shows clusters. Their sizes and the gaps between them mean little,
    unless ``global_weight`` arranges them.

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
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        The initialisation. From 500,000 rows, "pca" is rearranged by a layout of coarser graphs.
    verbose : int, default=0
        1 shows a progress bar, and 2 also prints the cost at each check.
    random_state : int or RandomState, optional
        Seeds the initialisation.
    method : {"barnes_hut", "exact"}, default="barnes_hut"
        "exact" weighs all pairs of rows, in quadratic time and memory. "barnes_hut" attracts
        ``3 * perplexity`` neighbours, and approximates repulsion.
    angle : float or "auto", default="auto"
        A number selects the Barnes-Hut tree with that opening angle; 0 is exact. "auto" takes the
        quickest of multilevel summation, the tree and the exact sum, and samples light edges.
        From 500,000 rows it attracts only the nearest ``4 / 3 * perplexity`` neighbours.
    early_exaggeration_iter : int or "auto", default="auto"
        How many iterations have the early exaggeration.
    exaggeration : float or "auto", default="auto"
        Multiplies attraction after them. About 4 gives compact clusters, like UMAP's. "auto" is 1
        up to 200,000 rows, and then rises a little, so that the clusters do not merge into a disc.
    dof : float, optional
        Makes the kernel ``(1 + distance**2 / dof) ** -dof``. Below 1, its heavier tail splits
        clusters more finely. The default is scikit-learn's kernel, which is ``dof=1`` in the plane.
    callback : callable, optional
        Called as ``callback(iteration, kl_divergence, embedding)``. A true result stops the fit.
    callback_every : int, default=10
        The number of iterations between calls.
    global_weight : float, default=0
        The weight of a term that arranges the clusters about as MDS would. 1 is recommended: it
        keeps the neighbourhoods as well as 0 does. A sparse precomputed matrix cannot serve it.

    Attributes
    ----------
    kl_divergence_ : float
        The divergence of the final map, without exaggeration or the global term. From 500,000 rows
        under ``angle="auto"``, it is from the sampled affinities, which raises it.
    n_iter_ : int
        The index of the last iteration, counted from 0 as scikit-learn does.
    learning_rate_ : float
        The given rate, or that of a typical point in the first iteration.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> tsne = mf.TSNE(random_state=0).fit(X[:1500])
    >>> tsne.embedding_.shape, tsne.transform(X[1500:]).shape
    ((1500, 2), (297, 2))
    """

    _relocation = Effort(n_sweeps=10)
    _auto_accuracy = FOR_GAUSSIAN_AFFINITIES
    _keeps_compact_rows = True

    kl_divergence_: float
    n_iter_: int
    learning_rate_: float

    @refusing(OTHER_NAMES)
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
        init: Init = "pca",
        verbose: Verbosity = 0,
        random_state: Seed = None,
        method: Literal["barnes_hut", "exact"] = "barnes_hut",
        angle: Fraction | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        early_exaggeration_iter: NonNegativeInt | Literal["auto"] = "auto",
        exaggeration: Annotated[float, Range(1, open_high=True)] | Literal["auto"] = "auto",
        dof: Annotated[float, Range(1e-3, 1e3)] | None = None,
        callback: Callable[[int, float, FloatArray], object] | None = None,
        callback_every: Count = 10,
        recall: AutoRecall = "auto",
        global_weight: NonNegative = 0.0,
        affinity: Affinity = "nearest_neighbors",
        anchor_weight: Weight = math.inf,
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
        self.affinity = affinity
        self.anchor_weight = anchor_weight
        self.global_weight = global_weight

    def _embed(
        self, points: Points, graph: NeighborGraph, y: Data, start: AnchoredStart | None = None
    ) -> Embedding:
        if len(points) == 1:
            self.kl_divergence_, self.n_iter_ = 0.0, 0
            self.learning_rate_ = 0.0 if self.learning_rate == "auto" else float(self.learning_rate)
            return single_point_embedding(self.n_components)
        order = point_order(graph)
        if isinstance(graph, AffinityGraph):
            perplexity: FloatArray = np.ones(1)
            affinity = joint_probabilities(graph.affinity)
            count, labels = graph.n_neighbors, graph.component_labels()
        else:
            perplexity = attainable_perplexity(self.perplexity, points)
            count = self._neighbor_count(len(points.point_of_row))
            affinity = self._affinity(graph, perplexity, len(points.point_of_row))
            labels = weighted_components(graph, count)

        global_term = GlobalTerm.of(points, graph, order) if self.global_weight else None
        del graph  # The layout needs its memory.

        kernel = StudentKernel.of(self.dof, self.n_components)
        approximation = approximation_for(self._angle, len(points), float(perplexity.max()))
        cost = StudentCost(affinity, order, kernel, approximation, self.n_components)

        descent = self._anchored(cost, start) if start else self._descent(cost, points, affinity)
        descent.global_term = global_term
        self._run(descent, points)
        coordinates = cost.to_coordinates(descent.layout)
        exaggeration = late_exaggeration(self.exaggeration, len(points))
        extension = DivergenceExtension.of(
            count, coordinates, perplexity, kernel.power, kernel.unit, exaggeration
        )
        return Embedding(coordinates, labels, extension)

    def _affinity(self, graph: NeighborGraph, perplexity: FloatArray, n_rows: int) -> sp.csr_array:
        """The joint probabilities, times the number of points."""
        if not (lean := lean_counts(self._angle, n_rows, self.perplexity)):
            weights = conditional_probabilities(graph.distances, perplexity)
            return symmetrize(graph.indices, weights, "mean")
        count = min(self._neighbor_count(n_rows), graph.n_samples - 1)

        def weights_of(block: slice) -> FloatArray:
            return truncated_probabilities(graph.distances[block], count, perplexity)

        return sampled_affinity(graph.indices, weights_of, lean[1], 0)

    @property
    def _angle(self) -> float | Literal["auto"]:
        return 0.0 if self.method == "exact" else self.angle

    def _grow(
        self, points: Points, neighbors: NeighborGraph, start: AnchoredStart
    ) -> tuple[FloatArray, Extension]:
        perplexity = attainable_perplexity(self.perplexity, points)
        weights = conditional_probabilities(neighbors.distances, perplexity)
        affinity = added_affinity(neighbors, weights, len(points), "mean")
        kernel = StudentKernel.of(self.dof, start.coordinates.shape[1])
        approximation = approximation_for(self._angle, len(points), float(perplexity.max()))
        exaggeration = late_exaggeration(self.exaggeration, len(points))
        coordinates = grow_by_divergence(
            affinity, neighbors, start, kernel, approximation, exaggeration
        )
        return coordinates, DivergenceExtension.of(
            neighbors.n_neighbors, coordinates, perplexity, kernel.power, kernel.unit, exaggeration
        )

    def _anchored(self, cost: StudentCost, start: AnchoredStart) -> Descent:
        """The optimiser for a start that is a finished map, and so needs no early exaggeration."""
        n_points = len(start.coordinates)
        n_steps, _ = step_counts(n_points, self.max_iter, 0, is_classic=False, from_noise=False)
        exaggeration = late_exaggeration(self.exaggeration, n_points)
        schedule = Schedule(n_steps, 0, exaggeration, exaggeration, self.global_weight)
        return AnchoredDescent(cost, start, schedule)

    def _descent(self, cost: StudentCost, points: Points, affinity: sp.csr_array) -> Descent:
        """The optimiser at its start. A given learning rate selects the original one."""
        is_classic = self.learning_rate != "auto"
        from_noise = isinstance(self.init, str) and self.init == "random"
        spread = OPTIONS.classic_spread if is_classic or from_noise else OPTIONS.spread
        start = divergence_start(
            self.init, points, affinity, self.n_components, self.random_state, spread=spread
        )
        if isinstance(self.init, str) and self.init == "pca" and is_large(len(points)):
            # The early steps cannot carry the parts of a cluster across so large a graph.
            start = multilevel_start(affinity, start, self.random_state, spread=spread)
        asked = self.max_iter, self.early_exaggeration_iter
        counts = step_counts(len(points), *asked, is_classic=is_classic, from_noise=from_noise)
        exaggeration = late_exaggeration(self.exaggeration, len(points))
        schedule = Schedule(*counts, self.early_exaggeration, exaggeration, self.global_weight)
        if is_classic:
            return GainDescent(cost, start, schedule, float(self.learning_rate))
        return PreconditionedDescent(cost, start, schedule)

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

    def _neighbor_count(self, n_rows: int) -> int:
        return perplexity_neighbor_count(self.perplexity, n_rows)

    def _shareable_neighbor_count(self, n_rows: int) -> int:
        if n_rows > OPTIONS.most_rows:
            raise ValueError(
                f"TSNE takes at most {OPTIONS.most_rows:,} rows; got {n_rows:,}. Fit a sample and "
                "transform the rest, or use UMAP."
            )
        count, lean = (
            self._neighbor_count(n_rows),
            lean_counts(self._angle, n_rows, self.perplexity),
        )
        return min(count, lean[0]) if lean else count

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        n_rows, metric = rows.shape[0], self._metric()
        count, is_exact = self._shareable_neighbor_count(n_rows), self.method == "exact"
        if is_exact and metric.is_precomputed and sp.issparse(rows):
            raise TypeError(
                'method="exact" needs all distances, and a sparse precomputed matrix lacks some. '
                'Pass a dense matrix, or use method="barnes_hut".'
            )
        check_init(self.init, n_rows, self.n_components)
        is_lean = lean_counts(self._angle, n_rows, self.perplexity) is not None
        count = affordable_neighbor_count(
            count, n_rows, "TSNE", all_pairs=is_exact, is_sampled=is_lean
        )
        return find_points(
            rows, metric, count, given=graph, accuracy=self._accuracy(), may_borrow=True
        )
