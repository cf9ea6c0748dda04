"""Locally linear embedding (Roweis and Saul, 2000), and its variants."""

from typing import Any, Literal, TypeAlias

from manifold_fast._base.local_method import EigenSolver, LocalMethod
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._base.training_search import training_search
from manifold_fast._graph.extension import Embedding
from manifold_fast._input.parameters import public_function
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.alignment_rules import (
    hessian_eigenmaps,
    least_quadratic_neighbors,
    ltsa,
    modified_lle,
    standard_lle,
)
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Seed,
    Verbosity,
)
from manifold_fast.neighbors._nearest_neighbors import NearestNeighbors

Method: TypeAlias = Literal["standard", "hessian", "modified", "ltsa"]


class LocallyLinearEmbedding(LocalMethod, NeighborEmbedder):
    """Locally linear embedding.

    Each point is written as a weighted mean of its neighbours, and the embedding keeps the weights.

    Parameters
    ----------
    n_neighbors : int, default=5
        The neighbours of each point, not counting itself.
    reg : float, default=1e-3
        The share of a neighbourhood's total variance that regularises the weights, in the
        standard and modified methods and in `transform`.
    max_iter : int, default=100
        The most rounds of each iterative eigensolver.
    method : {"standard", "hessian", "modified", "ltsa"}, default="standard"
        "modified" keeps several weight vectors for each point. "ltsa" is `LTSA`, and "hessian" is
        `HessianEigenmaps`.
    hessian_tol : float, default=1e-4
        scikit-learn divides the Hessian estimators by their sums where those exceed this. The sums
        are zero, so every value gives the same result.
    modified_tol : float, default=1e-12
        The modified method skips a reflection whose normal is no longer than this.
    neighbors_algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        Passed to ``nbrs_``. The search is exact, so all give the same result.

    Attributes
    ----------
    nbrs_ : NearestNeighbors
        A search of the training rows, which is built each time that it is read.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, position = make_swiss_roll(1000, random_state=0)
    >>> model = mf.LocallyLinearEmbedding(n_neighbors=12, method="modified").fit(X[:900])
    >>> model.transform(X[900:]).shape
    (100, 2)
    """

    def __init__(
        self,
        *,
        n_neighbors: Count = 5,
        n_components: Count = 2,
        reg: NonNegative = 1e-3,
        eigen_solver: EigenSolver = "auto",
        tol: NonNegative = 1e-6,
        max_iter: Count = 100,
        method: Method = "standard",
        hessian_tol: NonNegative = 1e-4,
        modified_tol: NonNegative = 1e-12,
        neighbors_algorithm: Literal["auto", "brute", "kd_tree", "ball_tree"] = "auto",
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        repair: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.method = method
        self.hessian_tol = hessian_tol
        self.modified_tol = modified_tol
        self.neighbors_algorithm = neighbors_algorithm
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.repair = repair

    def _embed(self, points: Points, graph: NeighborGraph, y: Data, **options: float) -> Embedding:
        # One weight vector hardly strains its neighbours, so only gross outliers harm standard LLE.
        leniency = 10 if self.method == "standard" else 1
        return super()._embed(points, graph, y, ridge=self.reg, leniency=leniency)

    def _align(self, patches: Patches, n_components: int) -> Aligned:
        solver = Solver.of(self.eigen_solver, self.tol, self.random_state, self.max_iter)
        problem = patches, n_components, solver
        match self.method:
            case "standard":
                return standard_lle(*problem, self.reg)
            case "modified":
                return modified_lle(*problem, self.reg, self.modified_tol)
            case "ltsa":
                return ltsa(*problem)
            case "hessian":
                return hessian_eigenmaps(*problem)

    def _least_neighbors(self) -> int:
        return {
            "standard": 1,
            "modified": self.n_components,
            "ltsa": self.n_components + 1,
            "hessian": least_quadratic_neighbors(self.n_components),
        }[self.method]

    def _computed_on_demand(self) -> set[str]:
        return {"nbrs_"}

    @property
    def nbrs_(self) -> NearestNeighbors:
        return training_search(
            self._map.points,
            self._table,
            n_neighbors=self.n_neighbors,
            algorithm=self.neighbors_algorithm,
            n_jobs=self.n_jobs,
        )


@public_function
def locally_linear_embedding(
    X: Data,
    *,
    n_neighbors: Count,
    n_components: Count,
    reg: NonNegative = 1e-3,
    eigen_solver: EigenSolver = "auto",
    tol: NonNegative = 1e-6,
    max_iter: Count = 100,
    method: Method = "standard",
    hessian_tol: NonNegative = 1e-4,
    modified_tol: NonNegative = 1e-12,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> tuple[FloatArray, float]:
    """Embed the rows of ``X`` with `LocallyLinearEmbedding`, which describes the parameters.

    Returns
    -------
    embedding : array of shape (n_samples, n_components)
    squared_error : float
        The objective at the embedding.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, position = make_swiss_roll(500, random_state=0)
    >>> embedding, error = mf.locally_linear_embedding(X, n_neighbors=10, n_components=2)
    >>> embedding.shape, error < 1e-6
    ((500, 2), True)
    """
    model = LocallyLinearEmbedding(
        n_neighbors=n_neighbors,
        n_components=n_components,
        reg=reg,
        eigen_solver=eigen_solver,
        tol=tol,
        max_iter=max_iter,
        method=method,
        hessian_tol=hessian_tol,
        modified_tol=modified_tol,
        random_state=random_state,
        n_jobs=n_jobs,
    ).fit(X)
    return model.embedding_, model.reconstruction_error_
