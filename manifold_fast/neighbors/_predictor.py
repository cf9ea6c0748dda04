"""What the kNN classifier and regressor share: their parameters, and the weight of a neighbour."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from sklearn.base import MultiOutputMixin

from manifold_fast._types import Count, Data, FloatArray, IndexArray, MetricName, Verbosity
from manifold_fast.neighbors._estimator import Algorithm, NeighborEstimator, Power


class NeighborPredictor(MultiOutputMixin, NeighborEstimator):
    """A prediction from the weighted targets of the nearest training rows.

    Parameters
    ----------
    n_neighbors : int
        How many neighbours have a say.
    weights : {"uniform", "distance"} or callable
        "distance" weighs each by its inverse distance, and rows at distance zero take all the
        weight. A function maps an array of distances to weights of the same shape.
    """

    def __init__(
        self,
        n_neighbors: Count = 5,
        *,
        weights: Literal["uniform", "distance"] | Callable[..., Any] | None = "uniform",
        algorithm: Algorithm = "auto",
        leaf_size: Count = 30,
        p: Power = 2,
        metric: MetricName = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _require_targets(self, y: Data) -> None:
        if y is None:
            raise ValueError(
                f"This {type(self).__name__} estimator requires y to be passed, but the target y "
                "is None."
            )
        if sp.issparse(y):
            raise TypeError("Sparse data was passed for y, but dense data is required.")

    def _weighted_neighbors(self, X: Data) -> tuple[IndexArray, FloatArray]:
        graph = self._neighbors(X)
        distances = graph.distances.astype(np.float64, copy=False)
        if self.weights == "distance":
            # Relative to the nearest, which no unit overflows. A zero distance takes all weight.
            ones = np.ones_like(distances)
            return graph.indices, np.divide(distances[:, :1], distances, ones, where=distances > 0)
        if not callable(self.weights):
            return graph.indices, np.ones_like(distances)
        weights = np.asarray(self.weights(distances), np.float64)
        if not weights.any(axis=1).all():
            raise ValueError(
                "All neighbors of some sample is getting zero weights. Please modify 'weights' to "
                "avoid this case if you are using a user-defined function. The first is row "
                f"{weights.any(axis=1).argmin()}."
            )
        return graph.indices, weights
