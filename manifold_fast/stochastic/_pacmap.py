"""Pairwise controlled manifold approximation (Wang, Huang, Rudin and Shaposhnik, 2021)."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from manifold_fast._base.force_directed import ForceDirected
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.added_edges import added_affinity
from manifold_fast._graph.coarsening import rank_affinity
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.graph_layout import ForceLaw
from manifold_fast._layout.growth import grow_under
from manifold_fast._layout.initialization import Init, check_init, initial_layout, rescaled_start
from manifold_fast._layout.pacmap import (
    local_terms,
    mid_near_partners,
    pacmap_layout,
    scaled_neighbors,
)
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._search.accuracy import FOR_NEGATIVE_SAMPLING, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    NonNegativeInt,
    Positive,
    Rows,
    Seed,
    Verbosity,
    Weight,
)

# The neighbours are chosen among this many more candidates.
_EXTRA_CANDIDATES = 20
_EARLY_PHASES = (100, 100)
_INITIAL_SPREAD = 0.01
# New rows are placed by attraction alone, which reads only a and b.
_PLACEMENT_LAW = ForceLaw(1.0, 1.0, 0.0, 0.0, 0.0, n_negatives=0, degree_power=0.0, extent=1.0)


class PaCMAP(ForceDirected, NeighborEmbedder):  # type: ignore[misc]
    """Pairwise controlled manifold approximation, under the pacmap package's parameter names.

    Neighbours attract and random pairs repel. Mid-near pairs, which are closer than most but are no
    neighbours, attract strongly at first and so set the overall arrangement.

    Parameters
    ----------
    n_neighbors : int or None, default=10
        The number of neighbours of a row. None means 10, and 15 more for each power of ten by
        which the rows exceed 10,000. It is cut down to what the rows allow.
    MN_ratio, FP_ratio : float, default=0.5 and 2.0
        The numbers of mid-near pairs and of far pairs, for each neighbour.
    distance : str, optional
        The pacmap package's name for ``metric``, in which "angular" means "cosine".
    lr : float, default=1.0
        Multiplies the length of every step.
    num_iters : int or tuple of three ints, default=(100, 100, 250)
        The epochs of the three phases. One number is that of the last.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        The initialisation. An array may have any scale.
    apply_pca : bool, default=True
        Changes nothing here: the search reduces wide rows by itself, and keeps its ``recall``.
    random_state : int or RandomState, optional
        A seed fixes the map on any number of threads.

    Attributes
    ----------
    component_labels_ : array of shape (n_samples,)
        The connected component of each row in the graph of candidate neighbours.
    n_neighbors_ : int

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> mf.PaCMAP(random_state=0).fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _auto_accuracy = FOR_NEGATIVE_SAMPLING
    _reads_only_distances = _keeps_compact_rows = True

    n_neighbors_: int

    def __init__(
        self,
        n_components: Count = 2,
        n_neighbors: Count | None = 10,
        MN_ratio: NonNegative = 0.5,
        FP_ratio: Positive = 2.0,
        *,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        distance: str | None = None,
        lr: Positive = 1.0,
        num_iters: NonNegativeInt | tuple[int, ...] | list[int] = (100, 100, 250),
        init: Init = "pca",
        apply_pca: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
        anchor_weight: Weight = math.inf,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.MN_ratio = MN_ratio
        self.FP_ratio = FP_ratio
        self.metric = metric
        self.metric_params = metric_params
        self.distance = distance
        self.lr = lr
        self.num_iters = num_iters
        self.init = init
        self.apply_pca = apply_pca
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall
        self.anchor_weight = anchor_weight

    def _fit(self, rows: Rows, y: Data, graph: Data = None, anchors: Data = None) -> FloatArray:
        self._phases()  # These two refuse bad parameters before the search.
        check_init(self.init, rows.shape[0], self.n_components)
        return super()._fit(rows, y, graph, anchors)

    def _embed(
        self, points: Points, graph: NeighborGraph, y: Data, start: AnchoredStart | None = None
    ) -> Embedding:
        self.n_neighbors_ = count = min(self._pair_count(len(points)), graph.n_neighbors)
        extension = AttractionExtension(count, _PLACEMENT_LAW)
        if len(points) == 1:
            return Embedding(np.zeros((1, self.n_components)), graph.component_labels(), extension)
        random = check_random_state(self.random_state)
        if start:  # It is a finished map, and needs only the last phase.
            layout, anchors, phases = start.coordinates, start.anchors, (0, 0, self._phases()[2])
        else:
            layout, anchors, phases = self._start(points, graph, random), None, self._phases()
        seed = random.randint(2**31 - 1)
        n_mid_near = round(self.MN_ratio * count)
        coordinates = pacmap_layout(
            layout,
            scaled_neighbors(graph, count),
            mid_near_partners(points, layout, n_mid_near, np.random.default_rng(seed)),
            self.FP_ratio * count,
            phases,
            self.lr,
            seed,
            anchors,
        )
        return Embedding(coordinates, graph.component_labels(), extension)

    def _start(
        self, points: Points, graph: NeighborGraph, random: np.random.RandomState
    ) -> FloatArray:
        start = initial_layout(
            self.init,
            points,
            rank_affinity(graph),
            self.n_components,
            random,
            spread=_INITIAL_SPREAD,
        )
        if not isinstance(self.init, str):
            start = rescaled_start(start, random, spread=_INITIAL_SPREAD)
        return start

    def _grow(
        self, points: Points, neighbors: NeighborGraph, start: AnchoredStart
    ) -> tuple[FloatArray, Extension]:
        self.n_neighbors_ = count = min(self._pair_count(len(points)), neighbors.n_neighbors)
        nearest = neighbors.narrow(count)
        near = added_affinity(nearest, np.ones(nearest.indices.shape, "f4"), len(points), "sum")
        terms = local_terms(near, nearest.indices, self.FP_ratio * count)
        coordinates = grow_under(*terms, nearest, start, self.lr, self.random_state)
        return coordinates, AttractionExtension(count, _PLACEMENT_LAW)

    def _phases(self) -> tuple[int, int, int]:
        counts = (*_EARLY_PHASES, self.num_iters) if np.isscalar(self.num_iters) else self.num_iters
        phases = np.asarray(counts)
        if phases.shape != (3,) or phases.dtype.kind not in "iu" or phases.min() < 0:
            raise ValueError(
                f"num_iters must be one or three integers of at least 0; got {self.num_iters!r}."
            )
        return tuple(phases.tolist())

    def _pair_count(self, n_rows: int) -> int:
        """The number of neighbours, which leaves rows enough for all three kinds of pairs."""
        count = self.n_neighbors or round(10 + 15 * max(np.log10(n_rows) - 4, 0))
        return max(min(count, int(n_rows / (1 + self.MN_ratio + self.FP_ratio))), 1)

    def _neighbor_count(self, n_rows: int) -> int:
        if self.n_neighbors != self._default_neighbors:
            super()._neighbor_count(n_rows)
        return min(self._pair_count(n_rows) + _EXTRA_CANDIDATES, n_rows - 1)

    def _metric(self) -> Metric:
        if self.distance is None:
            return super()._metric()
        if self.metric != "euclidean":
            raise ValueError("Pass metric or distance, which mean the same, and not both.")
        if self.distance == "precomputed":
            raise ValueError('Pass precomputed distances with metric="precomputed".')
        return Metric.of(
            "cosine" if self.distance == "angular" else self.distance, self.metric_params
        )
