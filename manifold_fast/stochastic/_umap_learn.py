"""umap-learn's interface around the algorithm in `_umap`: its parameters, options and operators."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags

from manifold_fast._base.force_directed import Affinity
from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._graph.fitted_map import FittedMap
from manifold_fast._graph.fuzzy import memberships
from manifold_fast._graph.fuzzy_operators import combined
from manifold_fast._layout.initialization import Init
from manifold_fast._progress import bar_settings
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph, sparse_rows
from manifold_fast._search.points import Points
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Fraction,
    IndexArray,
    MetricName,
    NonNegative,
    NonNegativeInt,
    Positive,
    Range,
    Rows,
    Seed,
    Shape,
    Verbosity,
    Weight,
)

Finite: TypeAlias = bool | Literal["allow-nan"]

_ensures_finite: ContextVar[Finite] = ContextVar("ensures_finite", default=True)
# A larger share of disconnected rows is called a large number.
_FEW_DISCONNECTED = 0.1


class UmapLearnInterface(GraphMethod):
    """A mixin before `ForceDirected`.

    Parameters
    ----------
    precomputed_knn : tuple
        The ``(indices, distances)`` of each row's neighbours, as ``graph=`` in `fit`. The third
        item, umap-learn's index, is unused. Without one, a warning says how `transform` searches.
        Lists for another number of rows are ignored with a warning.
    disconnection_distance : float or None
        Edges of this length or more are cut. Rows that lose all theirs get NaN as coordinates.
        None is 1 under "hellinger", as in umap-learn, and otherwise infinity, which cuts nothing.
    transform_mode : {"embedding", "graph"}
        With "graph", `fit_transform` returns ``graph_``, and `transform` the weights of the edges
        from new rows to the training rows.
    tqdm_kwds : dict or None
        Arguments of the progress bar of the epochs, which is then shown.
    unique : bool
        Whether duplicate rows share one point. Otherwise each has its own edges and coordinates,
        and `transform` gives those of the first.
    """

    _min_rows = 1

    embedding_: Annotated[
        FloatArray, Shape("rows", "components", finite=lambda own: own._cutoff() is None)
    ]
    graph_: Annotated[sp.csr_array, Shape("rows", "rows")]
    a_: float
    b_: float

    def __init__(
        self,
        n_neighbors: Annotated[int, Range(2, open_high=True)] = 15,
        n_components: Count = 2,
        metric: MetricName = "euclidean",
        metric_kwds: dict[str, Any] | None = None,
        *,
        n_epochs: NonNegativeInt | Sequence[NonNegativeInt] | None = None,
        learning_rate: Positive = 1.0,
        init: Literal["auto", "recursive", "tswspectral"] | Init = "auto",
        min_dist: NonNegative = 0.1,
        spread: Positive = 1.0,
        set_op_mix_ratio: Fraction = 1.0,
        local_connectivity: NonNegative = 1.0,
        repulsion_strength: NonNegative = 1.0,
        negative_sample_rate: NonNegativeInt = 5,
        a: Positive | None = None,
        b: Positive | None = None,
        target_metric: MetricName = "categorical",
        target_metric_kwds: dict[str, Any] | None = None,
        target_n_neighbors: Annotated[int, Range(2, open_high=True)] | Literal[-1] = -1,
        target_weight: Fraction = 0.5,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        low_memory: bool = True,
        angular_rp_forest: bool = False,
        force_approximation_algorithm: bool = False,
        transform_seed: Seed = 42,
        output_metric: MetricName = "euclidean",
        densmap: bool = False,
        dens_lambda: NonNegative = 2.0,
        dens_frac: Fraction = 0.3,
        dens_var_shift: NonNegative = 0.1,
        output_dens: bool = False,
        unique: bool = True,
        recall: AutoRecall = "auto",
        global_weight: NonNegative = 0.0,
        anchor_weight: Weight = math.inf,
        affinity: Affinity = "nearest_neighbors",
        precomputed_knn: tuple[Any, ...] | list[Any] | None = (None, None, None),
        disconnection_distance: Annotated[float, Range(0, open_low=True)] | None = None,
        transform_mode: Literal["embedding", "graph"] = "embedding",
        tqdm_kwds: dict[str, Any] | None = None,
        output_metric_kwds: dict[str, Any] | None = None,
        transform_queue_size: float = 4.0,
        compatibility_layout: bool | None = None,
        optimizer: Literal["adam", "momentum", "compatibility"] | None = "adam",
        negative_selection_range: Positive | Literal["auto"] | None = "auto",
        negative_sample_scale: NonNegative | None = None,
        exclude_graph_neighbors: bool = False,
        negative_sample_scale_adaptation_samples: NonNegativeInt = 128,
        recursive_coarsening_ratio: Literal[2, 3, 4] = 4,
        nearest_neighbor_backend: Literal["auto", "pynndescent", "rinnd"] = "auto",
        coarse_layout_weights: Literal["transition", "fuzzy_union"] = "transition",
        coarsen_on_layout_weights: bool = True,
        init_rescale: Literal["balance", "isotropic", "per_axis", "graph_edge"] = "balance",
        init_scale_factor: Positive = 1.0,
        recursive_init_kwds: dict[str, Any] | None = None,
        umato: bool = False,
        umato_n_hubs: Annotated[int, Range(2, open_high=True)] | None = None,
        umato_global_epochs: Count | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.a = a
        self.b = b
        self.target_metric = target_metric
        self.target_metric_kwds = target_metric_kwds
        self.target_n_neighbors = target_n_neighbors
        self.target_weight = target_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.low_memory = low_memory
        self.angular_rp_forest = angular_rp_forest
        self.force_approximation_algorithm = force_approximation_algorithm
        self.transform_seed = transform_seed
        self.output_metric = output_metric
        self.densmap = densmap
        self.dens_lambda = dens_lambda
        self.dens_frac = dens_frac
        self.dens_var_shift = dens_var_shift
        self.output_dens = output_dens
        self.unique = unique
        self.recall = recall
        self.global_weight = global_weight
        self.anchor_weight = anchor_weight
        self.affinity = affinity
        self.precomputed_knn = precomputed_knn
        self.disconnection_distance = disconnection_distance
        self.transform_mode = transform_mode
        self.tqdm_kwds = tqdm_kwds
        self.output_metric_kwds = output_metric_kwds
        self.transform_queue_size = transform_queue_size
        self.compatibility_layout = compatibility_layout
        self.optimizer = optimizer
        self.negative_selection_range = negative_selection_range
        self.negative_sample_scale = negative_sample_scale
        self.exclude_graph_neighbors = exclude_graph_neighbors
        self.negative_sample_scale_adaptation_samples = negative_sample_scale_adaptation_samples
        self.recursive_coarsening_ratio = recursive_coarsening_ratio
        self.nearest_neighbor_backend = nearest_neighbor_backend
        self.coarse_layout_weights = coarse_layout_weights
        self.coarsen_on_layout_weights = coarsen_on_layout_weights
        self.init_rescale = init_rescale
        self.init_scale_factor = init_scale_factor
        self.recursive_init_kwds = recursive_init_kwds
        self.umato = umato
        self.umato_n_hubs = umato_n_hubs
        self.umato_global_epochs = umato_global_epochs

    def fit(
        self,
        X: Data,
        y: Data = None,
        ensure_all_finite: Finite = True,
        *,
        graph: Data = None,
        anchors: Data = None,
    ) -> Self:
        """Fit to the rows of ``X``, and to the labels ``y`` if there are any.

        ``graph`` spares the neighbour search. ``anchors`` has the map's shape, with NaN in the free
        rows, and holds the others by ``anchor_weight``. A function as the metric is given NaN if
        ``ensure_all_finite`` is "allow-nan", and infinity too if it is False.
        """
        with self._calling(ensure_all_finite) as plain:
            return plain.fit(X, y, graph=graph, anchors=anchors)

    def fit_transform(
        self,
        X: Data,
        y: Data = None,
        ensure_all_finite: Finite = True,
        *,
        graph: Data = None,
        anchors: Data = None,
    ) -> Data:
        """Fit to the rows of ``X``, as `fit` does, and return their coordinates."""
        with self._calling(ensure_all_finite) as plain:
            result = plain.fit_transform(X, y, graph=graph, anchors=anchors)
        return self.graph_.copy() if self.transform_mode == "graph" else result

    def transform(self, X: Data, ensure_all_finite: Finite = True) -> Data:
        """Return the coordinates of new rows. The fitted map does not move."""
        self._check_fitted()
        if len(self.embedding_) == 1:
            raise ValueError("A map of one row cannot place others. Fit or update with more rows.")
        with self._calling(ensure_all_finite) as plain:
            if self.transform_mode != "graph":
                return plain.transform(X)
            with self._applying(X) as rows:
                return self._edges_of(rows)

    def update(self, X: Data, ensure_all_finite: Finite = True) -> Self:
        """Add the rows of ``X`` to the map and to the training rows. Earlier rows do not move."""
        with self._calling(ensure_all_finite) as plain:
            return plain.update(X)

    def __mul__(self, other: object) -> Self:
        """A model of the edges that both models have: their fuzzy intersection."""
        return self._combine(other, "*")

    def __add__(self, other: object) -> Self:
        """A model of the edges that either model has: their fuzzy union."""
        return self._combine(other, "+")

    def __sub__(self, other: object) -> Self:
        """A model of the edges that this model has and the other lacks."""
        return self._combine(other, "-")

    def _combine(self, other: object, operator: Literal["*", "+", "-"]) -> Self:
        if not isinstance(other, UmapLearnInterface):
            return NotImplemented
        graph = combined(self._row_graph(), other._row_graph(), operator)
        settings = self.get_params() | {
            "affinity": "precomputed",
            "metric": "euclidean",
            "n_components": min(self.n_components, other.n_components),
            **dict.fromkeys(("metric_kwds", "precomputed_knn", "disconnection_distance")),
            **dict.fromkeys(("densmap", "output_dens", "umato"), False),
            **{"init": "auto", "global_weight": 0.0},
        }
        return type(self)(**settings).fit(graph)

    def _row_graph(self) -> sp.csr_array:
        """``graph_``, in which each duplicate has the edges of its first occurrence too."""
        if (points := self._points) is None:
            return self.graph_
        is_first = np.zeros(self.graph_.shape[0], bool)
        is_first[points.first_row] = True
        inherited = self.graph_.multiply(is_first).tocsr()[self._unique_inverse_]
        return self.graph_.maximum(inherited)

    def _edges_of(self, rows: Rows) -> sp.csr_array:
        if (points := self._points) is None:
            return sp.csr_array(rows, copy=True)
        nearest = points.query(rows, self.n_neighbors)
        weights = memberships(nearest.distances, self.local_connectivity, points.cutoff)
        weights[points.is_unrelated(nearest)] = 0
        edges = sparse_rows(points.first_row[nearest.indices], weights, len(points.point_of_row))
        edges.eliminate_zeros()
        return edges.sorted_indices()

    @property
    def _points(self) -> Points | None:
        """None for a model of a precomputed affinity."""
        self._check_fitted()
        return getattr(vars(self)["_map"], "points", None)

    # umap-learn's private attributes that its own functions, and much code for it, read.

    @property
    def _unique_inverse_(self) -> IndexArray:
        """For each row, the row of ``graph_`` that has its edges."""
        if (points := self._points) is None:
            return np.arange(len(self.embedding_))
        originals = points.first_row[points.point_of_row]
        originals[points.isolated_rows] = points.isolated_rows
        return originals

    @property
    def _raw_data(self) -> Rows:
        """The training rows, as exactly as the model keeps them."""
        return self.graph_ if (points := self._points) is None else points.training_rows()

    @property
    def _n_neighbors(self) -> int:
        return min(self.n_neighbors, len(np.unique(self._unique_inverse_)) - 1)

    @property
    def _a(self) -> float:
        return self.a_

    @property
    def _b(self) -> float:
        return self.b_

    @contextmanager
    def _calling(self, ensure_all_finite: Finite) -> Iterator[Any]:
        """Yield the methods that lack umap-learn's options, with those options in force."""
        if ensure_all_finite not in (True, False, "allow-nan"):
            raise ValueError(
                f"ensure_all_finite must be True, False or 'allow-nan'; got {ensure_all_finite!r}."
            )
        if self.output_metric not in ("euclidean", "l2"):
            raise ValueError(
                f"output_metric={self.output_metric!r} is not supported: the map is Euclidean. "
                "For a sphere, fit n_components=3, centre the map and scale its rows to length 1."
            )
        token = _ensures_finite.set(ensure_all_finite)
        try:
            with bar_settings("Epochs", self.tqdm_kwds):
                yield super()
        finally:
            _ensures_finite.reset(token)

    def _given_graph(self, graph: Data, n_rows: int) -> Data:
        lists = self.precomputed_knn
        if not isinstance(lists, tuple | list) or all(part is None for part in lists):
            return graph
        if graph is not None or len(lists) not in (2, 3):
            raise ValueError(
                "precomputed_knn must be (indices, distances), and cannot be given with graph=."
            )
        indices, distances = np.atleast_1d(*lists[:2])
        if len(indices) != n_rows:  # As in a fold of cross-validation.
            message = f"precomputed_knn has {len(indices)} rows and X has {n_rows}"
            warnings.warn(f"{message}, so it is ignored and X is searched.", stacklevel=2)
            return None
        if len(lists) == 2:
            warnings.warn(
                "precomputed_knn has no search index, so transforming new data searches X under "
                f"metric={self.metric!r}. Pass the lists as graph= in fit to silence this.",
                stacklevel=2,
            )
        return NeighborGraph(indices, distances)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        points, neighbors = super()._find_points(rows, graph)
        cutoff = self._cutoff()
        return points if cutoff is None else replace(points, cutoff=cutoff), neighbors

    def _cutoff(self) -> float | None:
        """umap-learn's default, but for Jaccard and Dice, under which 0.1.0 gave numbers."""
        default = 1 if self.metric == "hellinger" else math.inf
        cutoff = float(self.disconnection_distance or default)
        return cutoff if cutoff < math.inf else None

    def _keep(self, fitted: FittedMap, labels: IndexArray) -> None:
        """Warn of the rows that a cutoff leaves without coordinates."""
        super()._keep(fitted, labels)
        if n_apart := np.isnan(self.embedding_[fitted.points.isolated_rows, 0]).sum():
            are_few = n_apart <= _FEW_DISCONNECTED * len(self.embedding_)
            warnings.warn(
                f"{'A few' if are_few else 'A large number'} of your vertices ({n_apart}) have no "
                f"edge under disconnection_distance={fitted.points.cutoff:g}, and get NaN. "
                "Set it to inf to keep them.",
                stacklevel=2,
            )

    def _allows_any_value(self) -> bool:
        return not _ensures_finite.get() and callable(self.metric)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= _ensures_finite.get() == "allow-nan" and callable(self.metric)
        return tags
