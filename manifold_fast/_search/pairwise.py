"""All distances between two sets of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._input.compact import result_dtype, widened
from manifold_fast._input.rows import dense
from manifold_fast._search.formulas import FORMULAS
from manifold_fast._search.layout import Layout, table
from manifold_fast._search.metric import BOOLEAN_METRICS, Metric
from manifold_fast._search.space import space_of
from manifold_fast._types import DistanceMetric, FloatArray, Rows

# A function such as 1 - cosine can round this far below zero.
_ROUNDING = 1e-6


def pairwise_distances(
    left: Rows, right: Rows, metric: Metric, dtype: DTypeLike | None = None
) -> FloatArray:
    """The distance from each of ``left`` to each of ``right``, by default in the latter's dtype.

    They are worked out in float64, equal rows give exactly 0, and no row of the result depends on
    the other rows of ``left``. A precomputed metric has no meaning here.
    """
    dtype = result_dtype(right) if dtype is None else dtype
    metric = metric.fitted_to(right)
    space = space_of(metric)
    if space is None:
        distances = _general_distances(widened(left), widened(right), metric)
        return distances.astype(dtype, order="C", copy=False)
    layout = Layout.of(right, space)
    rows = layout.prepare(right)
    queries = rows if left is right else layout.prepare(left)
    lengths = np.empty((left.shape[0], right.shape[0]), layout.length_dtype(dtype))
    _native.kernels.pairwise_distances(
        table(queries), table(rows), layout.kernel_metric(rows), lengths
    )
    return layout.distances(lengths, dtype)


def check_metric(metric: Metric, rows: Rows) -> None:
    """Refuse now a metric that a search of these rows would refuse later."""
    if metric.is_precomputed or callable(metric.name):
        return
    space = space_of(metric)
    if space is None or space.map_rows is not None or space.weights is not None:
        pairwise_distances(rows[:1], rows[:1], metric)


def _without_gradient(function: Callable[..., Any]) -> Callable[..., float]:
    """A function that was written for umap-learn may return the distance and its gradient."""

    def distance(*rows: Rows, **parameters: Any) -> float:
        result = function(*rows, **parameters)
        return result[0] if isinstance(result, tuple) else result

    return distance


def _general_distances(left: Rows, right: Rows, metric: Metric) -> FloatArray:
    from sklearn import metrics  # Slow to import, and seldom needed.

    if isinstance(metric.name, str):
        left, right = dense(left), dense(right)
        if metric.name in FORMULAS:
            return FORMULAS[metric.name](left.astype(np.float64), right.astype(np.float64))
        if metric.name in BOOLEAN_METRICS:
            left, right = left != 0, right != 0
    elif isinstance(metric.name, DistanceMetric):
        return metric.name.pairwise(dense(left), dense(right))
    function = metric.name if isinstance(metric.name, str) else _without_gradient(metric.name)
    distances = metrics.pairwise_distances(
        left, right, metric=function, ensure_all_finite=False, **metric.parameters
    )
    if callable(metric.name) and (distances < -_ROUNDING).any():
        raise ValueError(
            f"All distances must be at least 0, but the metric given returns {distances.min()}."
        )
    return distances
