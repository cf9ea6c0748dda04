"""LargeVis (Tang, Liu, Zhang and Mei, 2016)."""

import math
from typing import Any

import numpy as np

from manifold_fast._base.force_directed import ForceDirected
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.added_edges import added_affinity
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._graph.perplexity import (
    NEIGHBORS_PER_PERPLEXITY,
    conditional_probabilities,
    perplexity_neighbor_count,
    sampled_affinity,
)
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.graph_layout import ForceLaw, default_epochs, embed_graph
from manifold_fast._layout.growth import grow_by_sampling
from manifold_fast._layout.initialization import Init, check_init
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._search.accuracy import FOR_NEGATIVE_SAMPLING, AutoRecall
from manifold_fast._search.graph import NeighborGraph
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

# The paper's perplexity is the upper bound. Neighbourhoods that cover much of a small set blur it.
_DEFAULT_PERPLEXITIES = (10, 50)
_ROWS_PER_PERPLEXITY = 12
# The optimiser samples the edges anyway. Drawing them before they are symmetrised keeps their
# expected weights, in a third of the memory.
_DRAWN_EDGES = 48
# The nearest few neighbours decide which points move together at first.
_SKELETON_NEIGHBORS = 10


class LargeVis(ForceDirected, NeighborEmbedder):  # type: ignore[misc]
    """LargeVis: t-SNE's affinities, laid out by attraction and sampled repulsion.

    Maximises the likelihood of the neighbour graph, where two points at the distance ``d`` on the
    map are linked with the chance ``1 / (1 + d**2)``. Negative samples are drawn by their degree
    to the power 0.75.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    perplexity : float, optional
        The effective number of neighbours. The default is a third of ``n_neighbors``, up to 50.
    n_neighbors : int, optional
        How many neighbours have an affinity at all. The default is three times the perplexity, or
        without one a quarter of the rows, between 30 and 150.
    repulsion_strength : float, default=7.0
        The weight of a negative sample, which the paper calls gamma.
    negative_sample_rate : int, default=5
        The number of negative samples for each edge in the objective. It does not affect the time.
    n_epochs : int, optional
        The number of steps that each point takes. The default falls from 500 for up to 6,000 rows
        to 120 for 25,000 or more. With 0 the initialisation is returned.
    learning_rate : float, default=1.0
        Multiplies the length of every step.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        What sets the overall arrangement. An array may have any scale.
    random_state : int or RandomState, optional
        A seed fixes the map on any number of threads.

    Attributes
    ----------
    perplexity_ : float
    n_epochs_ : int

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> mf.LargeVis(random_state=0).fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _auto_accuracy = FOR_NEGATIVE_SAMPLING
    _keeps_compact_rows = True
    _bytes_per_edge = 32

    perplexity_: Positive
    n_epochs_: int

    def __init__(
        self,
        n_components: Count = 2,
        *,
        perplexity: Positive | None = None,
        n_neighbors: Count | None = None,
        repulsion_strength: NonNegative = 7.0,
        negative_sample_rate: NonNegativeInt = 5,
        n_epochs: NonNegativeInt | None = None,
        learning_rate: Positive = 1.0,
        init: Init = "pca",
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
        anchor_weight: Weight = math.inf,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.n_neighbors = n_neighbors
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall
        self.anchor_weight = anchor_weight

    def _fit(self, rows: Rows, y: Data, graph: Data = None, anchors: Data = None) -> FloatArray:
        check_init(self.init, rows.shape[0], self.n_components)
        self.n_epochs_ = default_epochs(rows.shape[0]) if self.n_epochs is None else self.n_epochs
        return super()._fit(rows, y, graph, anchors)

    def _embed(
        self, points: Points, graph: NeighborGraph, y: Data, start: AnchoredStart | None = None
    ) -> Embedding:
        self.perplexity_ = self._perplexity(graph)
        weights = conditional_probabilities(graph.distances, self.perplexity_)
        nearest = np.s_[:, :_SKELETON_NEIGHBORS]
        skeleton = symmetrize(graph.indices[nearest], weights[nearest], "sum")
        affinity = sampled_affinity(
            graph.indices, weights.__getitem__, _DRAWN_EDGES, self.random_state
        )
        del weights

        law = self._force_law()
        coordinates = embed_graph(
            points,
            affinity,
            law,
            start or self.init,
            self.n_components,
            n_epochs=self.n_epochs_,
            learning_rate=self.learning_rate,
            random_state=self.random_state,
            skeleton=skeleton,
        )
        extension = AttractionExtension(graph.n_neighbors, law, perplexity=self.perplexity_)
        return Embedding(coordinates, graph.component_labels(), extension)

    def _grow(
        self, points: Points, neighbors: NeighborGraph, start: AnchoredStart
    ) -> tuple[FloatArray, Extension]:
        law, self.perplexity_ = self._force_law(), self._perplexity(neighbors)
        weights = conditional_probabilities(neighbors.distances, self.perplexity_)
        affinity = added_affinity(neighbors, weights, len(points), "sum")
        extension = AttractionExtension(neighbors.n_neighbors, law, perplexity=self.perplexity_)
        return grow_by_sampling(affinity, neighbors, start, law, self.random_state), extension

    def _perplexity(self, graph: NeighborGraph) -> float:
        default = np.clip(graph.n_neighbors / NEIGHBORS_PER_PERPLEXITY, 1, _DEFAULT_PERPLEXITIES[1])
        return float(self.perplexity or default)

    def _force_law(self) -> ForceLaw:
        return ForceLaw(
            a=1.0,
            b=1.0,
            strength=float(self.repulsion_strength),
            epsilon=0.1,
            gradient_clip=5.0,
            n_negatives=int(self.negative_sample_rate),
            degree_power=0.75,
            extent=25.0,
        )

    def _neighbor_count(self, n_rows: int) -> int:
        default = min(np.clip(n_rows // _ROWS_PER_PERPLEXITY, *_DEFAULT_PERPLEXITIES), n_rows / 2)
        count = perplexity_neighbor_count(self.perplexity or default, n_rows)
        return count if self.n_neighbors is None else super()._neighbor_count(n_rows)
