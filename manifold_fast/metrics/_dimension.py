"""Estimates of intrinsic dimension."""

from typing import Annotated, Literal

import numpy as np

from manifold_fast._input.mixed_table import check_rows_under
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points
from manifold_fast._types import Data, MetricName, Range

_LIKELIHOOD_NEIGHBORS = 10


@public_function
def intrinsic_dimension(
    X: Data,
    *,
    method: Literal["mle", "twonn"] = "mle",
    n_neighbors: Annotated[int, Range(2)] | None = None,
    metric: MetricName = "euclidean",
    graph: Data = None,
    n_jobs: int | None = None,
) -> float:
    """Estimate the dimension of the manifold from how fast neighbourhoods grow.

    Duplicate rows are merged first. Noise counts as dimension at the scale of the neighbours, and
    dimensions above about ten are underestimated.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
    method : {"mle", "twonn"}, default="mle"
        Maximum likelihood (Levina and Bickel, 2004), or the same from the two nearest neighbours
        alone (Facco et al., 2017), which curvature disturbs less and noise more.
    n_neighbors : int, optional
        For "mle" only. The default is 10, or as many as there are.
    metric : str or callable, default="euclidean"
    graph : NeighborGraph or sparse matrix, optional
        Spares the neighbour search.
    n_jobs : int, optional

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_swiss_roll
    >>> round(mf.intrinsic_dimension(make_swiss_roll(2000, random_state=0)[0]))
    2
    """
    resolved = Metric.of(metric)
    rows = check_rows_under(metric, X, min_rows=3)
    if n_neighbors is not None:
        if method == "twonn":
            raise ValueError("method='twonn' always uses two neighbours; leave n_neighbors out.")
        check_count("n_neighbors", n_neighbors, rows.shape[0] - 1, f"n_samples={rows.shape[0]}", 2)
    count = 2 if method == "twonn" else n_neighbors or _LIKELIHOOD_NEIGHBORS
    points, neighbors = find_points(rows, resolved, count, given=graph)
    if len(points) < 3:
        return len(points) - 1.0
    logs = np.log(neighbors.distances, dtype=np.float64)
    growth = (logs[:, -1:] - logs[:, :-1]).mean() / (2 if resolved.is_squared else 1)
    if growth < np.finfo(rows.dtype).eps ** 0.5:
        raise ValueError(
            "Each row's neighbours all lie at one distance, as on a grid, so they show no growth. "
            "Use method='mle' with a larger n_neighbors."
        )
    return float((1 - 1 / len(points) if method == "twonn" else 1) / growth)
