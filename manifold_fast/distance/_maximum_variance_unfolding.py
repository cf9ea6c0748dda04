"""Maximum variance unfolding (Weinberger, Saul 2004)."""

from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import BarycentricExtension
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.packing import pack_components
from manifold_fast._graph.shortest_paths import component_path_graphs
from manifold_fast._input.parameters import check_count
from manifold_fast._layout.unfolding import (
    EdgeConstraints,
    Unfolding,
    unfold_at_low_rank,
    unfold_in_basis,
)
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import ConvergenceError, dense_eigenpairs
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.localization import Repairs
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    Range,
    Seed,
    Shape,
    Verbosity,
)

# "auto" certifies its result up to this many points in a component, which takes a few seconds.
_MOST_CERTIFIED_POINTS = 5000


class MaximumVarianceUnfolding(NeighborEmbedder):
    """Maximum variance unfolding, also called semidefinite embedding.

    Pulls the points as far apart as they go without any two neighbours moving apart, and returns
    the principal components of the result.

    Parameters
    ----------
    n_neighbors : int, optional
        The number of neighbours of each point. By default 8.
    solver : {"auto", "low_rank", "laplacian"}, default="auto"
        "low_rank" solves the semidefinite program, and proves how near it has come. "laplacian"
        solves it among the smoothest functions on the graph and refines that, with no proof.
        "auto" takes the first up to 5,000 points.
    tol : float, default=0.01
        The duality gap at which "low_rank" stops.
    max_iter : int, default=300
        The most rounds of "low_rank", after which it raises. The default ``tol`` takes about ten.
    random_state : int, RandomState or None, default=0
        Seeds the initialisation and its perturbations.
    repair : bool, default=True
        Let "auto" take the "laplacian" solver, and clip extreme edge lengths. False does neither.

    Attributes
    ----------
    duality_gap_ : float
        The variance reached is provably within this share of the greatest possible, in every
        component. It is 1, which proves nothing, after the "laplacian" solver.
    trace_ : float
        The sum of squares of the unfolded points in all their dimensions, each component centred.
    explained_variance_ratio_ : array of shape (n_components,)
        The share of ``trace_`` in each coordinate.
    n_iter_ : int
        The number of rounds.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> model = mf.MaximumVarianceUnfolding().fit(make_s_curve(500, random_state=0)[0])
    >>> model.duality_gap_ < 0.01, bool(model.explained_variance_ratio_.sum() > 0.99)
    (True, True)
    """

    _default_neighbors = 8

    duality_gap_: float
    trace_: float
    explained_variance_ratio_: Annotated[FloatArray, Shape("components")]
    n_iter_: int
    repairs_: list[str]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_neighbors: Count | None = None,
        solver: Literal["auto", "low_rank", "laplacian"] = "auto",
        tol: Annotated[float, Range(0, 1, open_low=True, open_high=True)] = 0.01,
        max_iter: Count = 300,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        repair: bool = True,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.repair = repair

    def _embed(self, points: Points, neighbors: NeighborGraph, y: Data) -> Embedding:
        labels, random = neighbors.component_labels(), check_random_state(self.random_state)
        layout = np.zeros((len(points), self.n_components))
        repairs = Repairs(self.repair)
        self.duality_gap_, self.trace_, self.n_iter_, self.repairs_ = 0.0, 0.0, 0, repairs.made
        for members, graph in component_path_graphs(neighbors, points.metric, labels):
            if len(members) == 1:
                continue
            unfolded, lower, upper, n_rounds = self._unfold(graph, random, repairs)
            axes = dense_eigenpairs(unfolded.T @ unfolded, self.n_components)[1]
            layout[members] = fix_signs(unfolded @ axes)
            self.trace_ += float(np.vdot(unfolded, unfolded))
            self.duality_gap_ = max(self.duality_gap_, 1 - lower / upper)
            self.n_iter_ = max(self.n_iter_, n_rounds)
        self.explained_variance_ratio_ = (layout**2).sum(axis=0) / (self.trace_ or 1)
        extension = BarycentricExtension(neighbors.n_neighbors, labels)
        return Embedding(pack_components(layout, labels), labels, extension)

    def _unfold(
        self, graph: sp.csr_array, random: np.random.RandomState, repairs: Repairs
    ) -> Unfolding:
        edges = EdgeConstraints(graph, repairs)
        switches = self.solver == "auto" and self.repair and edges.n_points > _MOST_CERTIFIED_POINTS
        if switches:
            repairs.note("large component: the penalised problem of solver='laplacian' solved")
        if self.solver == "laplacian" or switches:
            return unfold_in_basis(edges, self.n_components, random)
        result = unfold_at_low_rank(edges, self.n_components, self.tol, self.max_iter, random)
        if result.lower < (1 - self.tol) * result.upper:
            raise ConvergenceError(
                f"The unfolding did not converge: after max_iter={self.max_iter} rounds its "
                f"residual, the duality gap, is {1 - result.lower / result.upper:.2g}, and tol is "
                f"{self.tol:g}. Raise max_iter or tol, or use solver='laplacian'."
            )
        return result

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows, f"n_samples={n_rows}")
        return super()._neighbor_count(n_rows)
