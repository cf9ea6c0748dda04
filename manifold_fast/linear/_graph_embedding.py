"""Graph embedding (Yan, Xu, Zhang, Zhang, Yang and Lin, 2007), for graphs of your own."""

from collections.abc import Sequence
from typing import Annotated, Literal, cast

import numpy as np
from sklearn.utils.metaestimators import available_if

from manifold_fast._base.graph_projector import GraphProjector, refuse_precomputed_metric
from manifold_fast._base.tensor_projector import TensorProjector
from manifold_fast._graph.barycentric import BarycentricExtension
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.fitted_map import FittedMap, Spacing
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.columns import padded, unit_columns
from manifold_fast._linalg.generalized_eigenpairs import extreme_directions, least_ratio_directions
from manifold_fast._linalg.symmetric import is_semidefinite, quadratic_forms
from manifold_fast._search.accuracy import EXACT, Accuracy, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.direct_embedding import direct_embedding
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.given_graphs import (
    GraphSource,
    masses_of,
    merge_duplicates,
    neighbor_weights,
    read_graphs,
)
from manifold_fast._subspace.graph_embedding import PrincipalStep, Span
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.projections import KernelProjection, LinearProjection, TensorProjection
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._subspace.tensor_factors import Pair, graph_pair
from manifold_fast._threads import use_threads
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Shape,
    Verbosity,
)

_FORMS_OF_OPTION = {
    "kernel": ("kernel",),
    "gamma": ("kernel",),
    "n_landmarks": ("kernel",),
    "pca_components": ("linear", "kernel"),
    "ridge": ("linear", "kernel", "tensor"),
    "shape": ("tensor",),
}


class GraphEmbedding(GraphProjector, TensorProjector):
    """Define a method by two graphs, and solve it in direct, linear, kernel or tensor form.

    The coordinates y minimise y'Ly subject to y'By = 1, where L is the Laplacian of the intrinsic
    graph and B comes from the penalty. Weights may be negative.

    Parameters
    ----------
    n_components : int, sequence of int or None, default=None
        The default is 2. The tensor form takes a count for each mode, and defaults to 10.
    intrinsic : matrix, callable or None, default=None
        Symmetric weights between the rows that should lie close, dense or sparse, or a function of
        (X, y) that returns them. None links each row to its neighbours with weight 1.
    penalty : matrix, vector, callable or str, default="identity"
        A graph of the rows that should lie apart, whose Laplacian is B; or B's diagonal; or a
        function of (X, y) that returns either. "identity" is B = I, "degree" is the intrinsic
        graph's degrees, and "norm" asks instead for axes of unit length.
    form : {"direct", "linear", "kernel", "tensor"}, default="linear"
        Whether y is free, linear in the rows or in their kernel features, or multilinear.
    maximize : bool, default=False
        Maximise y'Ly instead.
    n_neighbors : int or None, default=None
        The neighbours in the default graph, and those from which the direct form places a new row.
        The default is 10.
    ridge : float or "auto", default="auto"
        Added to the diagonal of X'LX, as a multiple of the mean eigenvalue of X'X. "auto" estimates
        it where X'LX is minimised and is positive semi-definite.
    kernel : str, callable or None, default=None
        For the kernel form, where the default is "rbf". The choices are those of `KernelPCA`.

    Attributes
    ----------
    eigenvalues_ : array of shape (n_components,)
        The value of y'Ly for each coordinate. The tensor form has none.
    components_, mean_ : arrays
        The axes and the origin of the linear form.
    factors_ : list of arrays
        The factor of each mode, in the tensor form.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> same_class = lambda X, y: y[:, None] == y
    >>> other_class = lambda X, y: y[:, None] != y
    >>> method = mf.GraphEmbedding(2, intrinsic=same_class, penalty=other_class, form="kernel")
    >>> method.fit_transform(X, y).shape
    (150, 2)
    """

    eigenvalues_: Annotated[FloatArray, Shape("components")] | None
    _projection: LinearProjection | KernelProjection | TensorProjection | FittedMap  # type: ignore[assignment]

    def __init__(
        self,
        n_components: Count | Sequence[Count] | None = None,
        *,
        intrinsic: GraphSource | None = None,
        penalty: GraphSource | Literal["identity", "degree", "norm"] = "identity",
        form: Literal["direct", "linear", "kernel", "tensor"] = "linear",
        maximize: bool = False,
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        ridge: Ridge = "auto",
        pca_components: PrincipalStep = None,
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        shape: Sequence[Count] | None = None,
        max_iter: Count = 20,
        tol: NonNegative = 1e-6,
        repair: bool = True,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.intrinsic = intrinsic
        self.penalty = penalty
        self.form = form
        self.maximize = maximize
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.ridge = ridge
        self.pca_components = pca_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.shape = shape
        self.max_iter = max_iter
        self.tol = tol
        self.repair = repair
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray | None:
        self._refuse_options_of_other_forms(graph)
        y = None if y is None else np.asarray(y)
        self.n_iter_, self.repairs_ = 1, []
        if self.form == "direct":
            return self._fit_direct(rows, y, graph)
        if self.form == "tensor":
            self._fit_tensor(rows, y, graph)
        else:
            self._fit_linear(rows, y, graph)
        return None

    def _refuse_options_of_other_forms(self, graph: Data) -> None:
        for name, forms in _FORMS_OF_OPTION.items():
            if self.form not in forms and getattr(self, name) not in (None, "auto"):
                raise ValueError(f"{name} has no effect with form={self.form!r}.")
        if self.form != "tensor" and hasattr(self.n_components, "__len__"):
            raise ValueError("Only form='tensor' takes a sequence as n_components.")
        if graph is not None and not self._takes_graph:
            raise ValueError("graph= has no effect when the intrinsic graph is given.")

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return super()._shareable_neighbor_count(n_rows) if self._takes_graph else None

    @property
    def _takes_graph(self) -> bool:
        return self.intrinsic is None or self.form == "direct"

    def _accuracy(self) -> Accuracy:
        return EXACT if self.form == "direct" and self.recall == "auto" else super()._accuracy()

    @property
    def _kernel_name(self) -> KernelName | None:
        return (self.kernel or "rbf") if self.form == "kernel" else None

    def _graphs(
        self, rows: Rows, y: Data, found: tuple[Points, NeighborGraph] | None
    ) -> tuple[Rows, Rows]:
        """The intrinsic weights W, and the matrix B of the constraint."""
        weights = neighbor_weights(*found) if self.intrinsic is None and found else None
        return read_graphs(self.intrinsic if weights is None else weights, self.penalty, rows, y)

    @property
    def _has_unit_axes(self) -> bool:
        return isinstance(self.penalty, str) and self.penalty == "norm"

    @use_threads(None)
    def _fit_direct(self, rows: Rows, y: Data, graph: Data) -> FloatArray:
        n_rows = rows.shape[0]
        count = cast(int, self.n_components or min(2, n_rows - 1))
        check_count("n_components", count, n_rows - 1, f"n_samples={n_rows}")
        points, neighbors = self._find_points(rows, graph)
        graphs = self._graphs(rows, y, (points, neighbors))
        weights, constraint = (merge_duplicates(matrix, points) for matrix in graphs)
        layout: FloatArray = np.zeros((1, count))
        if len(points) > 1:
            layout = direct_embedding(weights, constraint, count, self.maximize)
        self.eigenvalues_ = quadratic_forms(laplacian(weights), layout)
        extension = BarycentricExtension(neighbors.n_neighbors)
        found = Embedding(layout, neighbors.component_labels(), extension)
        self._projection = FittedMap.of(points, Spacing.of(neighbors), found, rows.dtype)
        return self._projection.layout[points.point_of_row]

    def _fit_linear(self, rows: Rows, y: Data, graph: Data) -> None:
        count = self._count_components(rows.shape[0])
        if self.intrinsic is None:
            space, points, neighbors = self._space_and_neighbors(rows, graph)
            weights, constraint = self._graphs(rows, y, (points, neighbors))
        else:
            weights, constraint = self._graphs(rows, y, None)
            space = self._feature_space(rows)
        masses = masses_of(constraint)
        span = Span.of(space.features, self.pca_components, masses)
        cost = span.scatter(laplacian(weights))
        if self._has_unit_axes:
            size: FloatArray = np.eye(len(cost)) / span.unit**2
        elif masses is not None and masses.all():
            size = span.total * masses.mean()
        else:
            size = span.scatter(constraint)
        directions = self._directions([cost, size, span.total], count, self.ridge, rows.shape[0])
        axes = (
            span.basis @ unit_columns(directions)
            if self._has_unit_axes
            else span.axes(directions, size, 1)
        )
        self._set_axes(space.back_project, span.mean, axes, count)
        values = quadratic_forms(cost, span.basis.T @ axes * span.unit)
        self.eigenvalues_ = padded(values[None], count)[0]

    def _fit_tensor(self, rows: Rows, y: Data, graph: Data) -> None:
        counts = self._mode_counts(2)
        refuse_precomputed_metric(self)
        found = self._find_points(rows, graph) if self.intrinsic is None else None
        weights, constraint = self._graphs(rows, y, found)

        def pairs_of(samples: FloatArray) -> list[Pair]:
            pairs = [graph_pair(matrix, samples) for matrix in (laplacian(weights), constraint)]
            return [*pairs, (samples, samples)]

        def solve(scatters: list[FloatArray], count: int) -> FloatArray:
            if self._has_unit_axes:
                scatters[1] = np.eye(len(scatters[1]))
            return self._directions(scatters, count, self._mode_ridge(scatters[2]), rows.shape[0])

        self._fit_factors(rows, counts, pairs_of, solve)

    def _directions(
        self, scatters: list[FloatArray], count: int, ridge: Ridge, n_rows: int
    ) -> FloatArray:
        cost, size, total = scatters
        is_definite = self.ridge == "auto" and not self.maximize and is_semidefinite(cost)
        if is_definite or self.ridge != "auto":
            cost = with_ridge(cost, ridge, total, n_rows - 1, self._ridge_floor)
        if is_definite:
            return least_ratio_directions(cost, size, count)
        return extreme_directions(cost, size, count, self.maximize)

    def _transform(self, rows: Rows) -> FloatArray:
        fitted = self._projection
        return fitted.transform(rows) if isinstance(fitted, FittedMap) else super()._transform(rows)

    @available_if(lambda self: self.form == "direct")
    def novelty(self, X: Data) -> FloatArray:
        """For each new row, the share of training rows that fit their surroundings better.

        Only the direct form keeps the training rows that this needs.
        """
        with self._applying(X) as rows:
            return cast(FittedMap, self._projection).novelty(rows)

    @available_if(lambda self: self.form == "direct")
    def inverse_transform(self, X: Data) -> Data:
        """Return the rows that coordinates stand for: local means of the training rows."""
        with self._inverting(X) as coordinates:
            return cast(FittedMap, self._projection).inverse(coordinates)

    @property
    def _n_features_out(self) -> int:
        fitted = self._projection
        return fitted.layout.shape[1] if isinstance(fitted, FittedMap) else fitted.n_outputs
