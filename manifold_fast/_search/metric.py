"""What a distance is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manifold_fast._input.rows import dense
from manifold_fast._types import DistanceMetric, MetricName, Rows

_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
}
# Those of scikit-learn's metric objects that have no parameters and that the kernels compute.
_OBJECT_NAMES = {
    f"{name.title()}Distance{bits}": name
    for name in ("euclidean", "manhattan", "chebyshev", "hamming", "jaccard", "haversine")
    for bits in (32, 64)
}
_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", float("inf"): "chebyshev"}


@dataclass(frozen=True)
class Metric:
    """A metric under its one canonical name, with its parameters."""

    name: MetricName = "euclidean"
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, name: MetricName, parameters: dict[str, Any] | None = None, p: float | None = None
    ) -> "Metric":
        """Resolve the ``metric``, ``metric_params`` and ``p`` of scikit-learn's interface."""
        parameters = dict(parameters or {})
        if isinstance(name, str):
            name = _ALIASES.get(name, name)
        elif isinstance(name, DistanceMetric):
            if parameters:
                raise ValueError("metric_params has no effect on a DistanceMetric. Leave it out.")
            name = _OBJECT_NAMES.get(type(name).__name__, name)
        if name == "minkowski":
            power = parameters.setdefault("p", 2 if p is None else p)
            if not power > 0:
                raise ValueError(f"p must be greater than 0 for the Minkowski metric; got {power}.")
            if parameters.get("w") is None:
                parameters.pop("w", None)
                if power in _MINKOWSKI_NAMES:
                    name = _MINKOWSKI_NAMES[parameters.pop("p")]
        return cls(name, parameters)

    @property
    def is_precomputed(self) -> bool:
        return self.name == "precomputed"

    @property
    def is_angular(self) -> bool:
        """Whether it compares the directions of rows, and ignores their lengths."""
        return self.name in ("cosine", "correlation")

    @property
    def is_squared(self) -> bool:
        """Whether it is proportional to the square of a Euclidean length."""
        return self.is_angular or self.name == "sqeuclidean"

    @property
    def allows_nan(self) -> bool:
        return self.name == "nan_euclidean"

    def fitted_to(self, rows: Rows) -> "Metric":
        """Fix from ``rows`` what SciPy would estimate anew from each batch."""
        if self.name == "seuclidean" and "V" not in self.parameters:
            variances = dense(rows).var(axis=0, dtype=np.float64, ddof=min(rows.shape[0] - 1, 1))
            return Metric(self.name, {"V": np.where(variances > 0, variances, 1)})
        if self.name == "mahalanobis" and "VI" not in self.parameters:
            covariance = self.parameters.get("V")
            if covariance is None:
                covariance = np.cov(dense(rows), rowvar=False, ddof=min(rows.shape[0] - 1, 1))
            return Metric(self.name, {"VI": np.linalg.pinv(np.atleast_2d(covariance))})
        return self
