"""The bases of the methods that learn a linear map, of the rows or of their kernel features."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._engines.feature_spaces import FeatureSpace, Lift, kernel_space, linear_space
from manifold_fast._engines.graph_embedding import laplacian
from manifold_fast._engines.marginal_graphs import listed_neighbor_count, marginal_graphs
from manifold_fast._engines.projections import KernelProjection, LinearProjection
from manifold_fast._engines.ridge import KERNEL_SHARE
from manifold_fast._input.distinct import first_copies
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.labels import UNLABELLED, check_class_sizes, encode_labels
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.kernels import Kernel, KernelName
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.pencils import padded
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Shape
from manifold_fast.neighbors._graph import NeighborGraph
from manifold_fast.neighbors._metric import Metric
from manifold_fast.neighbors._points import Points

# Under these kernels, rows have the same neighbours as their features.
_ORDER_KEEPING_KERNELS = (None, "linear", "rbf", "exponential")


class Supervised(Estimator):
    """An estimator that needs class labels."""

    #: Whether -1 marks a row without a label.
    _allows_unlabelled: ClassVar[bool] = False

    classes_: Annotated[NDArray[Any], Shape("classes")]

    def _encode(self, y: Data, n_rows: int) -> IndexArray:
        """Set `classes_`, and return the number of each row's class."""
        self.classes_, codes = encode_labels(y, n_rows, allow_unlabelled=self._allows_unlabelled)
        labelled = codes[codes != UNLABELLED]
        check_class_sizes(np.bincount(labelled), allow_singletons=len(labelled) < n_rows)
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class MomentEmbedder(Embedder):
    """An embedder that reads only the `Moments` of its rows, by class if it is `Supervised`.

    Moments of separate blocks merge, so it can be fitted exactly to data of any length.
    """

    @property
    def _moments_suffice(self) -> bool:
        """False for parameters that need more than `_fit_moments` is given."""
        return getattr(self, "kernel", None) is None

    @abstractmethod
    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        """Set the fitted attributes, for rows that were stored as ``dtype``."""


class Projector(Embedder):
    """A method finds axes in its `_feature_space`, and hands them to `_set_axes`."""

    _projection: LinearProjection | KernelProjection

    def _feature_space(self, rows: Rows) -> FeatureSpace:
        if self._kernel_name is not None:
            kernel = Kernel.for_rows(rows, self._kernel_name, self.gamma, self.degree, self.coef0)
            return kernel_space(rows, kernel, self.n_landmarks, self.random_state)
        for name in ("gamma", "n_landmarks"):
            if getattr(self, name, None) not in (None, "auto"):
                raise ValueError(f"{name} has no effect without a kernel. Pass kernel= too.")
        return linear_space(rows)

    @property
    def _kernel_name(self) -> KernelName | None:
        return getattr(self, "kernel", None)

    @property
    def _has_kernel(self) -> bool:
        return self._kernel_name is not None

    @property
    def _least_ridge(self) -> float:
        return KERNEL_SHARE if self._has_kernel else 0.0

    def _count_components(self, n_rows: int, default: int, most: float = np.inf) -> int:
        """``n_components`` or its default, within what the shape of the data allows."""
        reason = f"n_samples={n_rows}, n_features={self.n_features_in_}"
        if hasattr(self, "classes_"):
            reason += f" and {len(self.classes_)} classes"
        most = min(most, n_rows - 1, np.inf if self._has_kernel else self.n_features_in_)
        if self.n_components is None:
            return int(min(default, most))
        check_count("n_components", self.n_components, most, reason)
        return self.n_components

    def _set_axes(self, lift: Lift, centre: FloatArray, axes: FloatArray, count: int) -> None:
        self._projection = lift(centre, padded(axes, count)).with_fixed_signs()

    def _transform(self, rows: Rows) -> FloatArray:
        return self._projection(rows)

    @property
    def _n_features_out(self) -> int:
        return self._projection.n_outputs

    @property
    def components_(self) -> FloatArray:
        """The axes, a row for each. ``transform(X)`` is ``(X - mean_) @ components_.T``."""
        return self._linear_projection().axes.T

    @property
    def mean_(self) -> FloatArray:
        """The point that maps to the origin."""
        return self._linear_projection().mean

    def _linear_projection(self) -> LinearProjection:
        self._check_fitted()
        if not isinstance(self._projection, LinearProjection):
            raise AttributeError("Only a linear form has axes and a mean among the features.")
        return self._projection


class FeatureGraphMethod(GraphMethod):
    """A method whose metric only picks neighbours, and which needs the features too."""

    _exact = "auto"
    #: ``n_neighbors`` where none is given and there are rows enough.
    _default_neighbors: ClassVar[int] = 10

    def _metric(self) -> Metric:
        metric = super()._metric()
        if metric.is_precomputed:
            raise ValueError(
                f"{type(self).__name__} projects features, so metric='precomputed' cannot apply. "
                "Pass the features as X, and their neighbours as fit(X, graph=...)."
            )
        return metric

    def _neighbor_count(self, n_rows: int) -> int:
        if self.n_neighbors is None:
            return min(self._default_neighbors, n_rows - 1)
        return super()._neighbor_count(n_rows)


class MarginalGraphMethod(FeatureGraphMethod):
    """A method on the graphs of marginal Fisher analysis. ``n_neighbors`` counts within a class."""

    _default_neighbors = 5

    def _neighbor_count(self, n_rows: int) -> int:
        return listed_neighbor_count(super()._neighbor_count(n_rows), n_rows)

    def _marginal_laplacians(
        self, points: Points, neighbors: NeighborGraph, codes: IndexArray
    ) -> tuple[Rows, Rows]:
        n_kin = super()._neighbor_count(len(codes))
        intrinsic, penalty = marginal_graphs(points, neighbors, codes, n_kin, self.n_pairs)
        return laplacian(intrinsic), laplacian(penalty)


class GraphProjector(Projector, FeatureGraphMethod):
    """A projector that starts from a neighbour graph."""

    def _space_and_neighbors(
        self, rows: Rows, graph: Data
    ) -> tuple[FeatureSpace, Points, NeighborGraph]:
        """Euclidean neighbours are those among the kernel's features, unless a graph is given."""
        self._neighbor_count(rows.shape[0])
        if self._kernel_picks_neighbors and (graph is None or self._kernel_name == "precomputed"):
            space = self._feature_space(rows)
            return space, *self._find_points(space.features[first_copies(rows)], graph)
        points, neighbors = self._find_points(rows, graph)
        return self._feature_space(rows), points, neighbors

    @property
    def _kernel_picks_neighbors(self) -> bool:
        reorders = self._kernel_name not in _ORDER_KEEPING_KERNELS
        return self._kernel_name == "precomputed" or (
            reorders and self._metric().name == "euclidean"
        )

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return None if self._kernel_picks_neighbors else self._neighbor_count(n_rows)


def features_of(points: Points, space: FeatureSpace) -> Rows:
    """The features of the distinct points."""
    has_copies = len(points) < space.features.shape[0]
    return space.features[points.first_row] if has_copies else space.features
