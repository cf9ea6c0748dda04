"""Validation of precomputed distance, kernel and affinity matrices."""

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._types import FloatArray, IndexArray, Rows

# Matrices are often made in float32 by |a|² + |b|² - 2a·b, whatever they are stored in. That leaves
# a relative error in large entries, and a floor under small ones: the root of the error in their
# squares, here as a share of the row's size.
_RELATIVE_ROUNDING = 1e-4
_FLOOR = 5e-3
# How far below zero 1 - cosine and its like can round, as a share of the largest entry up to 1.
NEGATIVE_ROUNDING = 2e-6
# A row's size is the third largest of this many entries, which two outliers do not move.
_SAMPLED_COLUMNS = 16
# Sparse values are taken for similarities if, over a sample of edges, they correlate this much with
# the overlap of the two ends' neighbourhoods, and this many standard errors above zero.
_SIMILARITY_CORRELATION, _SIMILARITY_ERRORS = 0.08, 4
_SAMPLED_ROWS, _SAMPLED_EDGES = 300, 16

USE_AFFINITY = (
    "If these are similarities, turn them into distances first, or pass them with "
    "affinity='precomputed' to UMAP, TSNE or SpectralEmbedding."
)


def check_square(matrix: Rows, kind: str = "distance") -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"Expected a square {kind} matrix (the array must be 2-dimensional and "
            f"square); got the shape {matrix.shape}."
        )


def refuse_negative(distances: Rows) -> None:
    """Refuse any distance that is negative beyond rounding."""
    values = distances if isinstance(distances, np.ndarray) else distances.data
    if not values.size or not np.fmin.reduce(values, axis=None) < 0:
        return
    limit = -NEGATIVE_ROUNDING * np.clip(np.fmax.reduce(values, axis=None), 0, 1)
    rows, columns = (distances < limit).nonzero()
    if rows.size:
        row, column = int(rows[0]), int(columns[0])
        raise ValueError(
            f"Negative values in data passed as precomputed distances: entry ({row}, {column}) is "
            f"{distances[row, column]:g}. Distances must be positive or zero."
        )


def check_distance_matrix(distances: Rows, *, directed: bool = False) -> Rows:
    """Check the distances among training rows. Sparse graphs may be directed; NaN is let through.

    One filled triangle of a dense matrix is mirrored, and what has rounded below zero is set to
    zero, both in a copy. Otherwise it must be symmetric, unless it may be ``directed``.
    """
    check_square(distances)
    if not isinstance(distances, np.ndarray):
        refuse_negative(distances)
        _refuse_similarities(distances, _FLOOR * _sparse_size(distances.data))
        _refuse_sparse_similarities(distances)
        if (distances.data < 0).any():
            distances = distances.copy()
            np.maximum(distances.data, 0, out=distances.data)
        return distances

    asymmetry, has_negative = _scan(distances, floors := _FLOOR * _row_sizes(distances))
    if has_negative:
        refuse_negative(distances)
        distances = np.maximum(distances, 0)
    if asymmetry >= 0 and (mirrored := _mirrored(distances)) is not None:
        distances, floors = mirrored, _FLOOR * _row_sizes(mirrored)
    elif asymmetry >= 0 and not directed:
        raise _asymmetry_error(distances, asymmetry, "distance")
    _refuse_similarities(distances, floors)
    return distances


def check_symmetric(matrix: FloatArray, kind: str = "distance") -> FloatArray:
    """Refuse asymmetry beyond rounding, but mirror a single filled triangle, in a copy."""
    sizes = np.fmax(_row_sizes(matrix), np.abs(matrix.diagonal()))
    asymmetry, _ = _scan(matrix, _FLOOR * sizes)
    symmetric = matrix if asymmetry < 0 else _mirrored(matrix)
    if symmetric is None:
        raise _asymmetry_error(matrix, asymmetry, kind)
    return symmetric


def _scan(matrix: FloatArray, floors: FloatArray) -> tuple[int, bool]:
    return _native.kernels.scan_square(np.ascontiguousarray(matrix), _RELATIVE_ROUNDING, floors)


def _row_sizes(matrix: FloatArray) -> FloatArray:
    n = len(matrix)
    # Golden-ratio steps cannot fall in phase with a period in the row order.
    spread = (np.arange(_SAMPLED_COLUMNS) * 0.618034 % 1 * n).astype(int)
    sample = np.abs(matrix[:, spread if n > _SAMPLED_COLUMNS else slice(None)], dtype=np.float64)
    return np.sort(np.fmax(sample, 0), axis=1)[:, -min(3, (n + 1) // 2)]


def _sparse_size(values: FloatArray) -> float:
    return float(np.quantile(values[:: len(values) // 1000 + 1], 0.8)) if values.size else 0


def _mirrored(matrix: FloatArray) -> FloatArray | None:
    """The symmetric matrix that one filled triangle stands for, or None if both are filled."""
    for upper in (matrix, matrix.T):
        if not any((np.abs(row[:i]) > 0).any() for i, row in enumerate(upper)):
            return np.ascontiguousarray(np.where(np.tri(len(upper), dtype=bool), upper.T, upper))
    return None


def _asymmetry_error(matrix: FloatArray, position: int, kind: str) -> ValueError:
    row, column = divmod(position, len(matrix))
    return ValueError(
        f"Array must be symmetric to be a {kind} matrix, but entry ({row}, {column}) is "
        f"{matrix[row, column]:g} and entry ({column}, {row}) is {matrix[column, row]:g}. "
        "Pass (D + D.T) / 2 if their mean is what you want."
    )


def _refuse_similarities(distances: Rows, floors: FloatArray | float) -> None:
    diagonal = distances.diagonal()
    far_from_self = np.flatnonzero(diagonal > floors)
    if far_from_self.size:
        row = far_from_self[0]
        raise ValueError(
            f"Precomputed distances need a zero diagonal, but entry ({row}, {row}) is "
            f"{diagonal[row]:g}. {USE_AFFINITY}"
        )


def _refuse_sparse_similarities(graph: sp.csr_array) -> None:
    """Refuse a graph whose larger values join the rows that share more neighbours.

    A sparse graph has no diagonal to go by. But near rows have more neighbours in common than far
    ones, so distances fall with that overlap and similarities rise.
    """
    counts = np.diff(graph.indptr)
    rows = np.flatnonzero(counts > 2)
    rows = rows[:: len(rows) // _SAMPLED_ROWS + 1]
    steps = np.arange(_SAMPLED_EDGES) * counts[rows, None] // _SAMPLED_EDGES
    entries = np.unique(graph.indptr[rows, None] + steps)
    starts, ends = np.searchsorted(graph.indptr, entries, "right") - 1, graph.indices[entries]
    entries, starts, ends = (part[starts != ends] for part in (entries, starts, ends))
    if not len(entries):
        return
    left, right = graph[starts], graph[ends]
    left.data[:], right.data[:] = 1, 1
    overlaps = left.multiply(right).sum(axis=1)
    # Spearman's correlation within rows, since each row has a scale of its own.
    first, second = (_centred_ranks(values, starts) for values in (graph.data[entries], overlaps))
    correlation = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1)
    limit = max(_SIMILARITY_CORRELATION, _SIMILARITY_ERRORS / np.sqrt(len(entries)))
    # In UMAP's fuzzy graph every row peaks at 1. That decides where the overlaps say little.
    is_fuzzy = np.allclose(graph[rows].max(axis=1).toarray(), 1) and np.median(graph.data) < 0.5
    if correlation > (0 if is_fuzzy else limit):
        raise ValueError(
            "These precomputed distances look like similarities: the larger an entry, the more "
            f"neighbours its two rows share. {USE_AFFINITY}"
        )


def _centred_ranks(values: FloatArray, groups: IndexArray) -> FloatArray:
    """Each value's mid-rank in its group, less the group's mean rank. The groups ascend."""
    parts = np.split(values, np.flatnonzero(np.diff(groups)) + 1)
    return np.concatenate([np.sign(part[:, None] - part).mean(axis=1) for part in parts])
