"""Decides which rows are one point: those that are equal up to rounding, or interchangeable."""

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.duplicates import first_equal
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._progress import stage
from manifold_fast._search.edges import edge_lengths
from manifold_fast._search.graph import NeighborGraph, nearest_stored, stored_neighbor_counts
from manifold_fast._search.layout import sample_of
from manifold_fast._search.lazy_rows import LazyRows, select_rows, true_hashes
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray, Mask, Rows

# Different rows all but never agree to rounding along this many random axes.
_SKETCH_AXES = 4
# Sparse columns are folded onto this prime number of rows of the projection.
_MAX_SKETCH_COLUMNS = 65_521
# Several roundings in single precision, as a share of a row's length.
_ROW_ROUNDING = 2e-6
# The same for one entry, which may be small beside the numbers that it was computed from.
_ENTRY_ROUNDING = {np.dtype(np.float32): 1e-5, np.dtype(np.float64): 1e-11}
# Rows are merged only within this share of the usual distance to a nearest neighbour.
_SHARE_OF_SPACING = 1e-2
_SAMPLE_ROWS = 32
# Distances from single-precision dot products agree to this share of a row of them.
_PROFILE_ROUNDING = 1e-3
# Computed distances are compared to a sample of the rows, which keeps the cost linear.
_PROFILE_ROWS = 256
_BLOCK_ENTRIES = 2**22


@stage("Duplicates")
def first_equal_up_to_rounding(rows: Rows, metric: Metric) -> IndexArray:
    """For each row, the first that equals it up to rounding; under cosine, up to its length too.

    Candidates come from hashing a random projection. Each is then compared with the first row of
    its group, so that small differences cannot add up along a chain.
    """
    exact = first_equal(true_hashes(rows))
    if rows.dtype not in _ENTRY_ROUNDING:
        return exact
    near = exact.copy()
    sketch = _sketch(rows, centred=metric.name == "correlation")
    _native.kernels.first_near_duplicates(sketch, _ROW_ROUNDING, metric.is_angular, near)
    own = np.arange(len(exact), dtype=np.int32)
    members = np.flatnonzero((near != own) & (exact == own))
    if not len(members):
        return exact
    merged = members[_is_rounding(rows, metric, members, near)]
    own[merged] = near[merged]
    return own[exact]


def first_interchangeable(graph: NeighborGraph, rows: Rows, metric: Metric) -> IndexArray:
    """For each point, the first at distance zero that has its distances to all others."""
    own = np.arange(graph.n_samples, dtype=np.int32)[:, None]
    is_zero = graph.distances == 0
    # By the triangle inequality, a zero of a named metric needs no test. Missing values break it.
    if metric.is_precomputed or metric.allows_nan or not isinstance(metric.name, str):
        starts, ends = is_zero.nonzero()[0], graph.indices[is_zero]
        involved, pairs = np.unique(np.r_[starts, ends], return_inverse=True)
        left, right = np.split(_distance_profiles(rows, metric, involved)[pairs], 2)
        gaps, sizes = np.abs(left - right).max(axis=1), np.abs(left).max(axis=1)
        is_zero[is_zero.nonzero()] = gaps <= _PROFILE_ROUNDING * sizes
    links = NeighborGraph(np.where(is_zero, graph.indices, own), graph.distances)
    labels = links.component_labels()
    return np.unique(labels, return_index=True)[1][labels]


def without_zeros(distances: FloatArray) -> FloatArray:
    """Sorted rows of distances, with each zero raised to half its row's least positive distance.

    Methods divide by distances and take their logarithms, so different points need positive ones.
    """
    least = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    least[np.isinf(least)] = np.finfo(distances.dtype).eps
    return np.where(distances == 0, least / 2, distances)


def _sketch(rows: Rows, centred: bool = False) -> FloatArray:
    """The rows projected on a few random axes, which ignore a row's mean if ``centred``."""
    is_dense = isinstance(rows, np.ndarray | LazyRows)
    width = rows.shape[1] if is_dense else min(rows.shape[1], _MAX_SKETCH_COLUMNS)
    axes = np.random.default_rng(0).normal(0, width**-0.5, (width, _SKETCH_AXES))
    axes -= centred * axes.mean(axis=0)
    sketch = np.empty((rows.shape[0], _SKETCH_AXES), rows.dtype if is_dense else np.float64)

    def project(block: slice) -> None:
        values = np.ascontiguousarray(rows[block])
        _native.kernels.project_rows(values, np.zeros(width), axes, sketch[block])

    if isinstance(rows, LazyRows):
        for_each_block(project, len(rows), 4 * block_rows(width))
    elif isinstance(rows, np.ndarray):
        project(slice(None))
    else:
        folded = sp.csr_array((rows.data, rows.indices % width, rows.indptr), (len(sketch), width))
        _native.kernels.multiply_by_dense(*_native.sparse_parts(folded), axes, sketch)
    return sketch


def _is_rounding(rows: Rows, metric: Metric, members: IndexArray, near: IndexArray) -> Mask:
    """Which members differ from their first rows by rounding, and by little beside the spacing."""
    leaders = np.flatnonzero(near == np.arange(len(near)))
    # Double-precision rows may have been through single precision. But a group that holds most of
    # the rows, or is one of few, is more likely real structure under a large offset.
    is_minor = np.bincount(near)[near[members]] < len(near) / 2
    single, own = _ENTRY_ROUNDING[np.dtype(np.float32)], _ENTRY_ROUNDING[rows.dtype]
    tolerances = np.where(is_minor & (len(leaders) >= _SAMPLE_ROWS), single, own)
    lengths = edge_lengths(rows, members, near[members], metric)
    if metric.is_angular:
        is_close = lengths <= tolerances ** (2 if metric.is_squared else 1)
    else:
        is_close = _entries_agree(rows, members, near[members], tolerances)
    if (is_close & (lengths > 0)).any():
        share = _SHARE_OF_SPACING ** (2 if metric.is_squared else 1)
        is_close &= lengths <= share * _spacing(rows, metric, leaders)
    return is_close


def _entries_agree(rows: Rows, left: IndexArray, right: IndexArray, tolerances: FloatArray) -> Mask:
    """Whether pairs of rows agree in every column, so that no large column hides the others."""
    if not isinstance(rows, np.ndarray | LazyRows):
        first, second = rows[left], rows[right]
        excess = abs(first - second) - abs(first).multiply(tolerances[:, None])
        return (excess > 0).sum(axis=1) == 0
    typical = np.median(np.abs(rows[:: len(rows) // _SAMPLE_ROWS + 1]), axis=0)
    agree, step = np.empty(len(left), bool), _BLOCK_ENTRIES // rows.shape[1] + 1
    for start in range(0, len(left), step):
        part = slice(start, start + step)
        first, second = rows[left[part]], rows[right[part]]
        slack = tolerances[part, None] * np.fmax(np.abs(first), typical)
        agree[part] = (np.abs(first - second) <= slack).all(axis=1)
    return agree


def _spacing(rows: Rows, metric: Metric, points: IndexArray) -> float:
    """The median distance from a point to its nearest other, on a sample."""
    if len(points) == 1:
        return np.inf
    values = rows[np.ix_(points, points)] if metric.is_precomputed else select_rows(rows, points)
    sample = values[:: len(points) // _SAMPLE_ROWS + 1]
    return float(np.median(NeighborSearch(values, metric).query(sample, 2).distances[:, 1]))


def _distance_profiles(rows: Rows, metric: Metric, points: IndexArray) -> FloatArray:
    """For some points, short rows that are equal where their distances to all others are."""
    if metric.is_precomputed and not isinstance(rows, np.ndarray):
        width = int(stored_neighbor_counts(rows, skip_self=True).min())
        return nearest_stored(rows, width).distances[points]
    others = rows if metric.is_precomputed else sample_of(rows, _PROFILE_ROWS)
    profiles, step = [], _BLOCK_ENTRIES // others.shape[0] + 1
    for start in range(0, len(points), step):
        block = rows[points[start : start + step]]
        if not metric.is_precomputed:
            block = pairwise_distances(block, others, metric, np.float64)
        profiles.append(_sketch(np.where(np.isfinite(block), block, -1)))
    return np.vstack(profiles)
