"""The weighted graphs that spectral embedding and spectral clustering start from."""

from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags

from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.memory import require_memory
from manifold_fast._input.precomputed import check_square, check_symmetric
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._subspace.kernels import Kernel, KernelColumns
from manifold_fast._types import FloatArray, MetricName, Rows

EigenSolver: TypeAlias = Literal["arpack", "lobpcg", "amg"] | None

ON_NEIGHBORS = ("nearest_neighbors", "heat", "precomputed_nearest_neighbors")
# A remote row's kernel is widened to reach this many others, or a twentieth of a few rows.
_REACHED_ROWS = 10


def graph_metric(affinity: object, name: MetricName, parameters: dict[str, Any] | None) -> Metric:
    """The metric of the neighbour search. An affinity that has no use for one refuses it."""
    metric = Metric.of(name, parameters)
    implied = Metric("precomputed") if affinity == "precomputed_nearest_neighbors" else Metric()
    if affinity in ("nearest_neighbors", "heat"):
        return metric
    if metric not in (Metric(), implied):
        raise ValueError(f"metric={name!r} needs affinity='nearest_neighbors'; got {affinity!r}.")
    return implied


def tag_affinity(tags: Tags, affinity: object) -> Tags:
    if affinity in ("precomputed", "precomputed_nearest_neighbors"):
        tags.input_tags.pairwise = tags.input_tags.positive_only = True
    return tags


def neighbor_affinities(
    points: Points, graph: NeighborGraph, weights: FloatArray
) -> tuple[sp.csr_array, sp.csr_array]:
    """The mean of each edge's two directions: among the points, and among the rows with loops.

    A duplicate lists the first rows of its point's neighbours.
    """
    among_rows = among_points = symmetrize(graph.indices, weights, "mean")
    n_rows = len(points.point_of_row)
    if len(points) < n_rows:
        listed = points.first_row[graph.indices][points.point_of_row]
        row_weights = weights[points.point_of_row]
        row_weights[points.isolated_rows] = 0
        among_rows = symmetrize(listed, row_weights, "mean")
    return among_points, among_rows + sp.diags_array(np.ones(n_rows, weights.dtype))


def kernel_affinity(rows: Rows, kernel: Kernel) -> FloatArray:
    n_bytes = 20 * rows.shape[0] ** 2  # With the copy that has no loops, and the masks of edges.
    require_memory(n_bytes, "A dense affinity matrix", "Use affinity='nearest_neighbors'.")
    if kernel.name == "linear":  # KernelColumns would shift the origin, as only centring allows.
        kernel = Kernel("poly", gamma=1, degree=1, coef0=0)
    return refuse_negative_affinity(KernelColumns(kernel, rows)(rows))


def attach_remote_rows(affinity: FloatArray) -> None:
    """Alter a kernel ``exp(-exponent)`` in place, so that a few remote rows are no cheap cut."""
    rank = min(_REACHED_ROWS, len(affinity) // 20 + 1)
    remote = np.flatnonzero(np.count_nonzero(affinity > np.exp(-1.0), axis=1) <= rank)
    exponents = -np.log(np.maximum(affinity[remote], np.finfo(affinity.dtype).tiny))
    widened = np.exp(-exponents / np.partition(exponents, rank, axis=1)[:, rank, None])
    affinity[remote] = widened
    affinity[:, remote] = np.maximum(affinity[:, remote], widened.T)


def checked_affinity(affinity: Rows) -> Rows:
    """A symmetric copy of the user's affinity. A sparse one may be directed, and is averaged."""
    check_square(affinity, "affinity")
    refuse_negative_affinity(affinity)
    if isinstance(affinity, np.ndarray):
        affinity = check_symmetric(affinity, "affinity")
    return (affinity + affinity.T) / 2


def without_loops(affinity: Rows) -> Rows:
    """A copy in float64 with a zero diagonal: a Laplacian ignores a point's affinity to itself."""
    if isinstance(affinity, np.ndarray):
        affinity = affinity.astype(np.float64)
        np.fill_diagonal(affinity, 0)
        return affinity
    return sp.csr_array(affinity - sp.diags_array(affinity.diagonal()), dtype=np.float64)


def refuse_negative_affinity(affinity: Rows) -> Rows:
    if affinity.min() < 0:
        row, column = (int(axis[0]) for axis in (affinity < 0).nonzero())
        raise ValueError(
            f"Negative values in data used as affinities: entry ({row}, {column}) is "
            f"{affinity[row, column]:g}. Use a similarity that is never negative, such as 'rbf'."
        )
    return affinity
