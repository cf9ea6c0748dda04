"""Uniform manifold approximation and projection (McInnes, Healy and Melville, 2018)."""

import warnings
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import curve_fit
from sklearn.utils import check_random_state

from manifold_fast._base.force_directed import ForceDirected
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.added_edges import added_affinity
from manifold_fast._graph.components import component_labels
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._graph.fuzzy import (
    affinity_of_rows,
    classes_of_points,
    fuzzy_union,
    intersect,
    memberships,
    weaken_across_classes,
    weaken_by_distance,
)
from manifold_fast._graph.fuzzy_recipe import GraphRecipe
from manifold_fast._graph.given_affinity import AffinityGraph
from manifold_fast._graph.ordered_targets import ORDERED_TARGETS, label_distance
from manifold_fast._input.labels import encode_labels
from manifold_fast._input.parameters import check_count
from manifold_fast._input.rows import check_rows
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.density import DensityTerm, local_radii, radii_of_rows
from manifold_fast._layout.global_term import GlobalTerm
from manifold_fast._layout.graph_layout import (
    UMAP_LAW,
    ForceLaw,
    default_epochs,
    embed_graph,
    global_gradient,
)
from manifold_fast._layout.growth import grow_by_sampling
from manifold_fast._layout.hub_skeleton import Role, hub_start
from manifold_fast._layout.initialization import check_init
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._layout.snapshots import Snapshots
from manifold_fast._search.accuracy import FOR_NEGATIVE_SAMPLING
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._threads import use_threads
from manifold_fast._types import (
    Data,
    FloatArray,
    IndexArray,
    Rows,
    Shape,
)
from manifold_fast.stochastic._umap_learn import UmapLearnInterface

# densMAP swells the sparse clusters in its last epochs. More epochs and more repulsion open the
# gaps that keep them apart.
_DENSITY_EPOCHS, _DENSITY_REPULSION = 400, 1.5
# Without and with a further term. Clusters that swell, or lie close in the data, need a wider map.
_EXTENTS = (UMAP_LAW.extent, 14)
_INIT_ALIASES = {"auto": "pca", "recursive": "pca", "tswspectral": "spectral"}
_ADDED_ROW_VALUES = {"rad_orig_": np.nan, "rad_emb_": np.nan, "umato_hub_info_": Role.ORDINARY}


class UMAP(UmapLearnInterface, ForceDirected, NeighborEmbedder):  # type: ignore[misc]
    """Uniform manifold approximation and projection, under umap-learn's parameter names.

    Links each row to its nearest neighbours with weights that adapt to the local density, and lays
    that graph out so that edges attract and random pairs repel. Labels passed to `fit` as ``y``
    weaken the edges between classes; -1 marks a row without a label.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood, the row itself included. Larger values favour the overall
        shape over detail. It is cut down to the number of rows.
    n_components : int, default=2
        The dimension of the map.
    metric_kwds : dict, optional
        The metric's parameters.
    n_epochs : int or list of int, optional
        The number of steps that each point takes. The default falls from 500 for up to 6,000 rows
        to 120 for 25,000 or more, and ``densmap`` adds 400. With 0 the initialisation is returned.
        A list runs the largest, and keeps the map after each in ``embedding_list_``.
    learning_rate : float, default=1.0
        Multiplies the length of every step.
    init : {"auto", "pca", "spectral", "random"} or array of shape (n_samples, n_components)
        What sets the overall arrangement. "auto" and "recursive" mean "pca", and "tswspectral"
        means "spectral". An array may have any scale.
    min_dist : float, default=0.1
        The distance on the map below which points count as fully similar. At most ``spread``.
    spread : float, default=1.0
        The distance over which the similarity decays beyond ``min_dist``.
    set_op_mix_ratio : float, default=1.0
        From 1, which links two rows if either lists the other, to 0, which needs both to.
    local_connectivity : float, default=1.0
        How many of the nearest neighbours are linked with full weight.
    repulsion_strength : float, default=1.0
        The weight of a negative sample.
    negative_sample_rate : int, default=5
        The number of negative samples for each edge in the objective. It does not affect the time.
    a, b : float, optional
        The similarity ``1 / (1 + a * d**(2 * b))``. Both or neither; they replace ``min_dist``.
    target_metric : str or callable, default="categorical"
        "categorical" for class labels; "ordinal", "count", "string" or "hierarchical_categorical"
        for labels that differ by degrees; or a metric such as "l2" for a continuous ``y``.
    target_metric_kwds : dict, optional
        The parameters of a continuous target's metric, or ``cat_hierarchy``: for each level, from
        the finest, a dict from the labels to their groups.
    target_n_neighbors : int, default=-1
        The size of a continuous target's neighbourhoods. -1 means ``n_neighbors``.
    target_weight : float, default=0.5
        From 0, which trusts the data most, to 1, which trusts ``y`` most.
    global_weight : float, default=0
        The weight of a term that arranges the clusters about as MDS would. 1 is recommended. A
        sparse precomputed matrix cannot serve it.
    densmap : bool, default=False
        Keep the local density too, so that a cluster's size on the map shows its spread.
    dens_lambda, dens_frac, dens_var_shift : float, default=2.0, 0.3 and 0.1
        Used only with ``densmap``: the weight of the correlation between the local radii in the
        data and on the map, the last share of the epochs in which it acts, and what is added to
        the variance of the radii on the map.
    output_dens : bool, default=False
        Measure the local radii. `fit_transform` then returns the map and both arrays of radii.
    random_state : int or RandomState, optional
        A seed fixes the map on any number of threads, at no cost in time.
    output_metric, output_metric_kwds
        The map is Euclidean, and any other metric is refused.
    umato : bool, default=False
        Lay out a sample of the rows, the hubs, by MDS, and tie every row to the place that its
        distances to them give it. This replaces ``init``, and ``anchors`` replace it in turn.
    umato_n_hubs, umato_global_epochs : int, optional
        Used only with ``umato``: the number of hubs, by default a third of the rows and at most
        300, and the most iterations of their MDS, by default 100.
    low_memory, angular_rp_forest, force_approximation_algorithm, nearest_neighbor_backend
        Tune umap-learn's search, and change nothing here.
    transform_seed, transform_queue_size, compatibility_layout, optimizer, exclude_graph_neighbors
        Tune its optimisers, and change nothing here.
    negative_selection_range, negative_sample_scale, negative_sample_scale_adaptation_samples
        Tune its negative samples, and change nothing here.
    recursive_coarsening_ratio, coarse_layout_weights, coarsen_on_layout_weights
        Tune its coarsening, and change nothing here.
    init_rescale, init_scale_factor, recursive_init_kwds
        Tune its initialisation, and change nothing here.

    Attributes
    ----------
    graph_ : sparse array of shape (n_samples, n_samples)
        The weights of the edges. A row that repeats an earlier one is linked to that row alone.
        After `update`, the first read searches all rows again.
    a_, b_ : float
        The parameters of the similarity.
    n_epochs_ : int
    embedding_list_ : list of arrays
        With a list as ``n_epochs``, the maps of the fitted rows, by ascending epoch.
    rad_orig_, rad_emb_ : array of shape (n_samples,)
        With ``output_dens``, the logarithm of the weighted mean squared distance to a row's
        neighbours, in the data and on the map. Isolated rows and those of `update` have NaN.
    umato_hubs_, umato_hub_info_ : arrays of shape (n_hubs,) and (n_samples,)
        With ``umato``, the rows that are hubs, and each row's part: 2 for a hub, 0 for an outlier,
        which its neighbours do not move, and 1 for the rest.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> umap = mf.UMAP(random_state=0).fit(X[:1500])
    >>> umap.embedding_.shape, umap.transform(X[1500:]).shape
    ((1500, 2), (297, 2))
    """

    _auto_accuracy = FOR_NEGATIVE_SAMPLING
    _keeps_compact_rows = True
    _bytes_per_edge = 32

    n_epochs_: int
    embedding_list_: list[FloatArray]
    rad_orig_: Annotated[FloatArray, Shape("rows", finite=False)]
    rad_emb_: Annotated[FloatArray, Shape("rows", finite=False)]
    umato_hubs_: Annotated[IndexArray, Shape("hubs", below="rows")]
    umato_hub_info_: Annotated[IndexArray, Shape("rows")]
    #: Whether a search of the rows alone gave the fit's graph. Release 0.1.0 did not record it.
    _has_plain_graph: bool
    #: Set by an update, which drops ``graph_``.
    _graph_recipe: GraphRecipe

    def _fit(self, rows: Rows, y: Data, graph: Data = None, anchors: Data = None) -> FloatArray:
        n_rows = rows.shape[0]
        if self.n_jobs is not None and self.n_jobs < -1:  # Here, so that such a model still loads.
            raise ValueError(f"n_jobs must be positive, or -1 for all cores; got {self.n_jobs}.")
        graph = self._given_graph(graph, n_rows)
        targets = None if y is None else self._check_targets(y, n_rows)
        self._force_law()  # These two refuse bad parameters before the search.
        check_init(self.init, n_rows, self.n_components)
        if n_rows < self.n_neighbors:
            message = f"n_neighbors={self.n_neighbors} is larger than n_samples={n_rows}."
            warnings.warn(f"{message} It is cut down to that.", stacklevel=3)
        default = default_epochs(n_rows) + self.densmap * _DENSITY_EPOCHS
        self.n_epochs_ = default if self.n_epochs is None else int(np.max(self.n_epochs, initial=0))
        if self.affinity == "precomputed" and (self.densmap or self.output_dens):
            raise ValueError("densMAP needs distances, which affinity='precomputed' lacks.")
        self._has_plain_graph = y is None and graph is None
        return super()._fit(rows, targets, graph, anchors)

    def _embed(
        self, points: Points, graph: NeighborGraph, y: Data, start: AnchoredStart | None = None
    ) -> Embedding:
        n_neighbors, labels = graph.n_neighbors, graph.component_labels()
        radii = local_radii(graph) if self.output_dens or self._keeps_density else None
        terms = []
        if self.global_weight and len(points) > 1:
            terms.append(global_gradient(GlobalTerm.of(points, graph), self.global_weight))
        if self.umato and start is None:
            start = self._start_from_hubs(points, graph)

        if isinstance(graph, AffinityGraph):
            affinity = graph.affinity
        else:
            indices = graph.indices
            weights = memberships(graph.distances, self.local_connectivity, points.cutoff)
            del graph  # A large fit peaks here, so each array is freed once it has served.
            affinity = fuzzy_union(indices, weights, self.set_op_mix_ratio)
            del indices, weights
        if points.cutoff is not None:
            labels = component_labels(affinity)
        if y is not None and len(points) > 1:
            affinity = self._supervise(affinity, points, y, n_neighbors)

        law = self._force_law()
        self.a_, self.b_ = law.a / law.unit ** (2 * law.b), law.b
        init: Any = (
            _INIT_ALIASES.get(self.init, self.init) if isinstance(self.init, str) else self.init
        )
        snapshots = Snapshots(self.n_epochs, law.unit)
        if radii is not None and self._keeps_density:
            density = DensityTerm(affinity, radii, law, self.dens_lambda, self.dens_var_shift)
            terms.append(density.starting_at(round((1 - self.dens_frac) * self.n_epochs_)))
        coordinates = embed_graph(
            points,
            affinity,
            law,
            start or init,
            self.n_components,
            n_epochs=self.n_epochs_,
            learning_rate=self.learning_rate,
            random_state=self.random_state,
            terms=[*terms, *snapshots.terms],
        )
        self.graph_ = affinity_of_rows(affinity, points)
        if snapshots.terms:
            self.embedding_list_ = snapshots.of_rows(coordinates, points, start)
        if radii is not None and self.output_dens:
            self.rad_orig_, self.rad_emb_ = radii_of_rows(points, radii, coordinates, n_neighbors)
        extension = AttractionExtension(n_neighbors, law, float(self.local_connectivity))
        return Embedding(coordinates, labels, extension)

    def _start_from_hubs(self, points: Points, graph: NeighborGraph) -> AnchoredStart:
        if isinstance(graph, AffinityGraph) or points.is_graph:
            raise ValueError(
                "umato needs the distances between far rows, which a precomputed graph lacks. "
                "Pass the rows themselves, or a dense matrix of distances."
            )
        start, roles = hub_start(
            points,
            graph,
            self._force_law(),
            self.n_components,
            n_hubs=self.umato_n_hubs,
            n_iterations=self.umato_global_epochs,
            random=check_random_state(self.random_state),
        )
        self.umato_hubs_ = points.first_row[roles == Role.HUB]
        self.umato_hub_info_ = np.minimum(roles[points.point_of_row], Role.ORDINARY)
        self.umato_hub_info_[self.umato_hubs_] = Role.HUB
        self.umato_hub_info_[points.isolated_rows] = Role.OUTLIER
        return start

    @property
    def _keeps_density(self) -> bool:
        return bool(self.densmap and self.dens_lambda)

    def _training_coordinates(self, rows: Rows, fitted: FloatArray | None) -> Any:
        layout = super()._training_coordinates(rows, fitted)
        if self.output_dens:
            return layout, self.rad_orig_.copy(), self.rad_emb_.copy()
        return layout

    def _grow(
        self, points: Points, neighbors: NeighborGraph, start: AnchoredStart
    ) -> tuple[FloatArray, Extension]:
        law, connectivity = self._force_law(), float(self.local_connectivity)
        weights = memberships(neighbors.distances, connectivity, points.cutoff)
        affinity = added_affinity(
            neighbors, weights, len(points), "fuzzy", union_share=self.set_op_mix_ratio
        )
        coordinates = grow_by_sampling(affinity, neighbors, start, law, self.random_state)
        return coordinates, AttractionExtension(neighbors.n_neighbors, law, connectivity)

    def _note_added(self) -> None:
        state = self.__dict__
        kept = state.pop("graph_", None)
        if "_graph_recipe" in state:
            kept = self._graph_recipe.kept
        self._graph_recipe = GraphRecipe(
            int(self._neighbor_count(len(self.embedding_))),
            float(self.local_connectivity),
            float(self.set_op_mix_ratio),
            None if state.get("_has_plain_graph") else kept,
        )
        for name in state.keys() & _ADDED_ROW_VALUES:
            padding = 0, len(self.embedding_) - len(state[name])
            state[name] = np.pad(state[name], padding, constant_values=_ADDED_ROW_VALUES[name])

    def _computed_on_demand(self) -> set[str]:
        return {"graph_", "_raw_data"} - vars(self).keys()

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> Any:
            if name != "graph_" or "_graph_recipe" not in vars(self):
                return super().__getattr__(name)
            with use_threads(self.n_jobs):
                self.graph_ = self._graph_recipe.graph(self._points)
            return self.graph_

    def _force_law(self) -> ForceLaw:
        if (self.a is None) != (self.b is None):
            raise ValueError("Pass both a and b, or neither to derive them from min_dist.")
        if self.a is None or self.b is None:
            check_count("min_dist", self.min_dist, self.spread, f"spread={self.spread}", least=0)
            a, b = _fit_similarity(self.min_dist / self.spread)
        else:
            a, b = self.a * self.spread ** (2 * self.b), self.b
        share = _DENSITY_REPULSION if self._keeps_density else 1
        return replace(
            UMAP_LAW,
            a=float(a),
            b=float(b),
            strength=float(self.repulsion_strength * share),
            n_negatives=int(self.negative_sample_rate),
            extent=float(np.interp(self.global_weight + self._keeps_density, [0, 1], _EXTENTS)),
            unit=float(self.spread),
        )

    def _supervise(
        self, affinity: sp.csr_array, points: Points, y: Data, n_neighbors: int
    ) -> sp.csr_array:
        if self.target_metric == "categorical":
            classes = classes_of_points(y, points)
            return weaken_across_classes(affinity, classes, self.target_weight)
        if self.target_metric in ORDERED_TARGETS:
            distance = label_distance(
                str(self.target_metric), y[points.first_row], self.target_metric_kwds
            )
            return weaken_by_distance(affinity, distance, self.target_weight)
        if self.target_n_neighbors != -1:
            n_neighbors = min(self.target_n_neighbors, len(points)) - 1
        metric = Metric.of(self.target_metric, self.target_metric_kwds)
        search = NeighborSearch(y[points.first_row], metric.fitted_to(y), self._accuracy())
        return intersect(affinity, search.graph(n_neighbors), self.target_weight)

    def _check_targets(self, y: Data, n_rows: int) -> Data:
        values = np.asarray(y)
        if len(values) != n_rows:
            raise ValueError(f"y has {len(values)} rows, and X has {n_rows}. They must agree.")
        if self.target_metric in ORDERED_TARGETS:
            return values
        if self.target_metric != "categorical":
            return check_rows(values.reshape(n_rows, -1), name="y")
        if values.dtype.kind == "f" and (np.floor(values) < values).any():
            # As in umap-learn, so that a pipeline can carry a regression target past this step.
            y = np.unique(values, return_inverse=True)[1]
        return encode_labels(y, n_rows, allow_unlabelled=True)[1]

    def _neighbor_count(self, n_rows: int) -> int:
        return min(self.n_neighbors, n_rows) - 1

    def _metric(self) -> Metric:
        return Metric.of(self.metric, self.metric_kwds)


@lru_cache
def _fit_similarity(min_dist: float) -> tuple[float, float]:
    """The a and b that best match a plateau up to ``min_dist`` and then a decay of unit length."""
    distances = np.linspace(0, 3, 300)
    wanted = np.minimum(np.exp(min_dist - distances), 1)
    a, b = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)[0]
    return a, b
