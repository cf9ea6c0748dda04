"""The bases of the methods that fit each neighbourhood by itself, and then align the fits."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeAlias

from manifold_fast._graph.extension import Embedding
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.local_embedding import embed_locally
from manifold_fast._types import Count, Data, MetricName, NonNegative, Seed, Verbosity

EigenSolver: TypeAlias = Literal["auto", "arpack", "dense"]

# Enough to fix a noisy tangent plane, and few enough not to bridge the folds of a surface.
_USUAL_NEIGHBORS = 12


class LocalMethod:
    """A mixin before `NeighborEmbedder`. A method implements `_align`.

    Parameters
    ----------
    eigen_solver : {"auto", "arpack", "dense"}
        What is tried first: the cheapest way for this graph, a sparse factorisation, or LAPACK.
        All give the same result.
    tol : float
        The eigenvectors' residuals, relative to the eigenvalues.
    metric : str or callable
        The distance that picks the neighbours and gives their geometry, or "precomputed".
    random_state : int, RandomState or None
        Seeds the eigensolver's start, which moves the result by about ``tol``.
    repair : bool
        Alter the problem where its solution would show only a few points. False solves the
        textbook problem on each connected component, whatever comes of it.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Orthonormal columns, if the neighbour graph is connected.
    reconstruction_error_ : float
        The objective at the embedding.
    component_labels_ : array of shape (n_samples,)
        The connected component that each row was embedded with.
    """

    n_components: int
    n_neighbors: Any
    repair: bool

    reconstruction_error_: float
    repairs_: list[str]

    @abstractmethod
    def _align(self, patches: Patches, n_components: int) -> Aligned:
        """At most so many orthonormal, centred columns for one connected component."""

    def _least_neighbors(self) -> int:
        """The fewest neighbours on which the method is defined."""
        return 1

    def _embed(self, points: Points, graph: NeighborGraph, y: Data, **options: float) -> Embedding:
        embedding, self.reconstruction_error_, self.repairs_ = embed_locally(
            points, graph, self._align, self.n_components, self.repair, **options
        )
        return embedding

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows - 1, f"n_samples={n_rows}")
        least = self._least_neighbors()
        if self.n_neighbors is None:
            return min(max(_USUAL_NEIGHBORS, least + least // 2), n_rows - 1)
        reason = f"n_samples={n_rows} and n_components={self.n_components}"
        check_count("n_neighbors", self.n_neighbors, n_rows - 1, reason, least)
        return self.n_neighbors


class TangentMethod(LocalMethod):
    """What LTSA and Hessian eigenmaps share: all but the rule for a patch."""

    _rule: ClassVar[Callable[..., Aligned]]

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

    def _align(self, patches: Patches, n_components: int) -> Aligned:
        solver = Solver.of(self.eigen_solver, self.tol, self.random_state)
        return self._rule(patches, n_components, solver)
