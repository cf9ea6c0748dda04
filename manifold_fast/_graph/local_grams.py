"""Local Gram matrices: the inner products of each neighbourhood's differences from its centre.

They are all that local methods need, and they come from coordinates or from distances.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.shortest_paths import lengths_of
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import for_each_block
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Rows

# The numbers in one block of Gram matrices, and in the rows that are copied to make it.
_BLOCK_ENTRIES = 2**20
_COPIED_ENTRIES = 2**23
# Up to this share, distances that a sparse graph lacks are replaced by the path through the centre.
_MOST_MISSING = 0.02
# Jacobi's method, with a matrix in each SIMD lane, beats LAPACK up to this size.
_MOST_JACOBI_SIZE = 40
_LAPACK_BLOCK_ENTRIES = 2**15
# The metrics whose lengths are Euclidean among the rows, or the rows at unit length.
_FROM_ROWS = ("euclidean", "sqeuclidean", "cosine")
# Under others, all pairs among about this many points are measured at once, to save calls.
_MEASURED_POINTS = 64


def gram_blocks(
    points: Points, neighbors: NeighborGraph, centres: Rows | IndexArray
) -> Iterator[tuple[slice, FloatArray]]:
    """Yield runs of rows of ``neighbors`` with their k x k Gram matrices, in an arbitrary unit.

    ``centres`` are the rows whose neighbours those are: new rows, or the numbers of points.
    """
    n_rows, k = neighbors.indices.shape
    values = points.values
    row_length = 1 if points.metric.is_precomputed else values.size // len(points) + 1
    step = max(min(_BLOCK_ENTRIES // k**2, _COPIED_ENTRIES // (k * row_length)), 1)
    scale = 1 / power_of_two(float(neighbors.distances[:, -1].min()))
    for start in range(0, n_rows, step):
        block = slice(start, start + step)
        indices = np.ascontiguousarray(neighbors.indices[block], np.int32)
        if points.metric.is_precomputed:
            to_centre = neighbors.distances[block]
            yield (
                block,
                _grams_from_distances(_look_up(values, indices, to_centre), to_centre, scale),
            )
            continue
        rows = values[np.asarray(centres[block], int)] if centres.ndim == 1 else centres[block]
        if points.metric.name in _FROM_ROWS:
            yield block, _grams_from_rows(points, indices, rows, scale)
        else:
            yield block, _grams_from_distances(*_measure(points, indices, rows), scale)


def small_eigenpairs(matrices: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """The largest eigenvalues of each symmetric matrix, descending, and the vectors as rows."""
    n, size, _ = matrices.shape
    values, vectors = np.empty((n, count)), np.empty((n, count, size))

    def solve_by_lapack(block: slice) -> None:
        all_values, all_vectors = np.linalg.eigh(matrices[block])
        values[block] = all_values[:, ::-1][:, :count]
        vectors[block] = all_vectors.mT[:, ::-1][:, :count]

    if size > _MOST_JACOBI_SIZE:
        for_each_block(solve_by_lapack, n, max(_LAPACK_BLOCK_ENTRIES // size**2, 1))
    else:
        _native.kernels.small_eigenpairs(
            matrices.reshape(n, -1), size, values, vectors.reshape(n, -1)
        )
    return values, vectors


def _grams_from_rows(
    points: Points, indices: IndexArray, centres: Rows, scale: float
) -> FloatArray:
    values, (n, k) = points.values, indices.shape
    is_cosine = points.metric.name == "cosine"
    if is_cosine or sp.issparse(values) or values.dtype != centres.dtype:
        used, positions = np.unique(indices, return_inverse=True)
        indices = positions.reshape(n, k).astype(np.int32)
        convert = unit_rows if is_cosine else lambda rows: rows.astype(np.float64)
        values, centres = convert(values[used]), convert(centres)
    grams = np.empty((n, k * k))
    if isinstance(values, np.ndarray):
        arrays = np.ascontiguousarray(values), np.ascontiguousarray(dense(centres))
        _native.kernels.dense_grams(*arrays, indices, scale, grams)
    else:
        parts = *_native.sparse_parts(values), *_native.sparse_parts(sp.csr_array(centres))
        _native.kernels.sparse_grams(*parts, values.shape[1], indices, scale, grams)
    return grams.reshape(n, k, k)


def _measure(points: Points, indices: IndexArray, centres: Rows) -> tuple[FloatArray, FloatArray]:
    """The lengths among each row's neighbours, and from its centre to them, under the metric."""
    metric, (n, k) = points.metric, indices.shape
    among: FloatArray = np.empty((n, k, k))
    to_centre: FloatArray = np.empty((n, k))
    step = 1 if callable(metric.name) else max(_MEASURED_POINTS // k, 1)
    for start in range(0, n, step):
        block = slice(start, start + step)
        listed = points.values[indices[block].ravel()]
        own = np.arange(listed.shape[0] // k)
        pairs = pairwise_distances(listed, listed, metric, np.float64)
        among[block] = pairs.reshape(len(own), k, len(own), k)[own, :, own]
        pairs = pairwise_distances(centres[block], listed, metric, np.float64)
        to_centre[block] = pairs.reshape(len(own), len(own), k)[own, own]
    among, to_centre = (lengths_of(np.maximum(each, 0), metric) for each in (among, to_centre))
    among[indices[:, :, None] == indices[:, None, :]] = 0
    # A pair that the metric leaves undefined gets the path through the centre.
    to_centre = np.nan_to_num(to_centre, posinf=0)
    detours = to_centre[:, :, None] + to_centre[:, None, :]
    return np.where(np.isfinite(among), among, detours), to_centre


def _grams_from_distances(among: FloatArray, to_centre: FloatArray, scale: float) -> FloatArray:
    """Gram matrices by the law of cosines, clipped to be positive semi-definite."""
    squares = np.multiply(to_centre, scale, dtype=np.float64) ** 2
    among = np.multiply(among, scale, dtype=np.float64, order="C") ** 2
    grams = (squares[:, :, None] + squares[:, None, :] - among) / 2
    values, vectors = small_eigenpairs(grams, grams.shape[1])
    return (vectors.transpose(0, 2, 1) * np.maximum(values, 0)[:, None]) @ vectors


def _look_up(graph: Rows, indices: IndexArray, to_centre: FloatArray) -> FloatArray:
    """The precomputed distances among each row's neighbours."""
    if isinstance(graph, np.ndarray):
        return graph[indices[:, :, None], indices[:, None, :]]
    rows, columns = np.broadcast_arrays(indices[:, :, None], indices[:, None, :])
    among = np.asarray(graph[rows.ravel(), columns.ravel()]).reshape(rows.shape)
    among = np.maximum(among, among.transpose(0, 2, 1))
    return np.where(
        (among == 0) & (rows != columns), to_centre[:, :, None] + to_centre[:, None, :], among
    )


def require_distances_among_neighbors(points: Points, graph: NeighborGraph) -> None:
    """Refuse a sparse matrix of distances that says too little about the neighbourhoods' shapes."""
    if not points.is_graph:
        return
    sample = graph.indices[:: max(len(points) // 256, 1)]
    missing = np.isnan(_look_up(points.values, sample, np.full(sample.shape, np.nan))).mean()
    if missing > _MOST_MISSING:
        raise ValueError(
            "Local methods need the distances among the neighbours of each row, and this sparse "
            f"matrix lacks {missing:.0%} of them. Store more distances in each row (five times "
            "n_neighbors suits a surface), or pass the features with graph=."
        )
