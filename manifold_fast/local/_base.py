"""What LTSA and Hessian eigenmaps share: all but the rule for a patch."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from manifold_fast._graph.extension import Embedding
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment import Aligned
from manifold_fast._spectral.local_embedding import EigenSolver, embed_locally
from manifold_fast._types import Count, Data, MetricName, NonNegative, Seed, Verbosity


class TangentMethod:
    """A mixin before `NeighborEmbedder`."""

    _reads_only_distances = True
    _rule: ClassVar[Callable[..., Aligned]]
    reconstruction_error_: float
    repairs_: list[str]

    def __init__(
        self,
        *,
        n_neighbors: Count | None = None,
        n_components: Count = 2,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        eigen_solver: EigenSolver = "auto",
        tol: NonNegative = 1e-6,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        repair: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.repair = repair

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        solver = Solver.of(self.eigen_solver, self.tol, self.random_state)
        rule = partial(self._rule, solver=solver)
        embedding, self.reconstruction_error_, self.repairs_ = embed_locally(
            points, graph, rule, self.n_components, self.repair
        )
        return embedding
