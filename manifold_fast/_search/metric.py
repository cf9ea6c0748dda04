"""What a distance is."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from manifold_fast._caching import Caching
from manifold_fast._input.centring import robust_centre
from manifold_fast._input.rows import NAN_METRICS, dense
from manifold_fast._search.formulas import FORMULAS
from manifold_fast._threads import limit_blas
from manifold_fast._types import DistanceMetric, FloatArray, MetricName, Rows

_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "taxicab": "manhattan",
    **dict.fromkeys(("linf", "linfty", "linfinity"), "chebyshev"),
    **dict.fromkeys(("p", "wminkowski", "weighted_minkowski"), "minkowski"),
    "standardised_euclidean": "seuclidean",
    "circular_wasserstein": "circular_kantorovich",
    "jensen-shannon": "jensen_shannon",
    **dict.fromkeys(("wasserstein-1d", "kantorovich-1d", "kantorovich_1d"), "wasserstein_1d"),
}
BOOLEAN_METRICS = (
    "dice", "jaccard", "rogerstanimoto", "russellrao", "sokalmichener", "sokalsneath", "yule"
)  # fmt: skip
_WEIGHTED_METRICS = (
    "braycurtis", "canberra", "chebyshev", "correlation", "hamming", "matching", "sqeuclidean"
)  # fmt: skip
#: Every named metric, with the arguments that it takes.
_ARGUMENTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("cosine", "haversine", "hellinger", "manhattan", "precomputed"), ()),
    **dict.fromkeys(BOOLEAN_METRICS + _WEIGHTED_METRICS, ("w",)),
    "correlation": ("w", "centered"),
    **dict.fromkeys(FORMULAS, ()),
    "euclidean": ("squared",),
    "gower": ("w",),
    "mahalanobis": ("VI", "V"),
    "minkowski": ("p", "w"),
    "nan_euclidean": ("squared", "missing_values"),
    "seuclidean": ("V",),
}
# umap-learn's names for arguments.
_ARGUMENT_ALIASES = {"vinv": "VI", "sigma": "V"}
# Those of scikit-learn's metric objects that have no parameters.
_OBJECT_NAMES = {
    f"{name}distance{bits}": name
    for name, arguments in _ARGUMENTS.items()
    if not {"p", "V"} & {*arguments}
    for bits in (32, 64)
}
# Directions of the correlation matrix with less than this share of its variance are rounding.
_RANK_TOLERANCE = 1e-12
_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", float("inf"): "chebyshev"}


@dataclass(frozen=True)
class Metric(Caching):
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
            parameters = _checked_arguments(name, parameters)
        elif isinstance(name, DistanceMetric):
            if parameters:
                raise ValueError("metric_params has no effect on a DistanceMetric. Leave it out.")
            name = _OBJECT_NAMES.get(type(name).__name__.lower(), name)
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
        return self.name in ("cosine", "correlation", "hellinger")

    @property
    def is_squared(self) -> bool:
        """Whether it is proportional to the square of a Euclidean length."""
        return self.name in ("cosine", "correlation", "sqeuclidean")

    @property
    def allows_nan(self) -> bool:
        return self.name in NAN_METRICS

    def fitted_to(self, rows: Rows) -> "Metric":
        """Fix from ``rows`` what SciPy would estimate anew from each batch."""
        if self.name == "seuclidean" and "V" not in self.parameters:
            variances = _column_variances(rows)
            return Metric(self.name, {"V": np.where(variances > 0, variances, 1)})
        if self.name == "mahalanobis" and "VI" not in self.parameters:
            with limit_blas():
                covariance = self.parameters.get("V")
                covariance = _covariance(rows) if covariance is None else covariance
                spreads, correlations = _unit_diagonal(covariance)
                inverse = np.linalg.pinv(correlations, _RANK_TOLERANCE, hermitian=True)
            return Metric(self.name, {"VI": inverse / np.outer(spreads, spreads)})
        return self

    @cached_property
    def whitener(self) -> FloatArray:
        """The matrix W with W W' = VI, after which Mahalanobis's distance is Euclidean."""
        spreads, form = _unit_diagonal(self.parameters["VI"])
        with limit_blas():
            values, vectors = np.linalg.eigh(form)
        if values[0] < -1e-6 * values[-1]:
            raise ValueError("The VI of the Mahalanobis metric must be positive semi-definite.")
        return np.ascontiguousarray(spreads[:, None] * vectors * np.sqrt(np.maximum(values, 0)))


def _checked_arguments(name: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a named metric under our names for them."""
    if name not in _ARGUMENTS:
        raise ValueError(
            f"Unknown metric {name!r}. The 'metric' parameter must be a function of two rows, or "
            f"one of {', '.join(sorted({*_ARGUMENTS, *_ALIASES}))}."
        )
    for key in parameters:
        if _ARGUMENT_ALIASES.get(key, key) not in _ARGUMENTS[name]:
            raise ValueError(
                f"The {name} metric has no argument {key!r}. It takes "
                f"{' and '.join(_ARGUMENTS[name]) or 'none'}."
            )
    return {_ARGUMENT_ALIASES.get(key, key): value for key, value in parameters.items()}


def _column_variances(rows: Rows) -> FloatArray:
    """Sample variances, which are exactly 0 for constant columns. Sparse rows stay sparse."""
    n_rows, n_columns = rows.shape
    if isinstance(rows, np.ndarray):
        return (rows - robust_centre(rows)).var(axis=0, ddof=min(n_rows - 1, 1))
    columns, places, counts = np.unique(rows.indices, return_inverse=True, return_counts=True)
    origins = np.zeros(len(columns))
    origins[places] = rows.data * (counts[places] == n_rows)  # Any value of a full column.
    values = rows.data - origins[places]
    means = np.bincount(places, values) / n_rows
    scatters = np.bincount(places, (values - means[places]) ** 2) + (n_rows - counts) * means**2
    variances = np.zeros(n_columns)
    variances[columns] = scatters / max(n_rows - 1, 1)
    return variances


def _covariance(rows: Rows) -> FloatArray:
    values = dense(rows)
    return np.cov(values - robust_centre(values), rowvar=False, ddof=min(len(values) - 1, 1))


def _unit_diagonal(matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The s and symmetric C with matrix = s C s and a diagonal of ones, which frees C of units."""
    matrix = np.atleast_2d(np.asarray(matrix, np.float64))
    if matrix.shape != (len(matrix),) * 2 or not np.isfinite(matrix).all():
        raise ValueError("The V or VI of the Mahalanobis metric must be a finite square matrix.")
    spreads = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    scaled = matrix / np.outer(spreads, spreads)
    return spreads, (scaled + scaled.T) / 2
