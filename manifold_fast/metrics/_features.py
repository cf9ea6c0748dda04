"""Scores of each feature: how far it sets some rows apart, and how far a map explains it."""

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._search.graph import sparse_rows
from manifold_fast._types import FloatArray, IndexArray, Mask, Rows
from manifold_fast.metrics._pairing import map_neighbors

# Dense columns are read this many at a time, which fills a cache line.
_BLOCK_COLUMNS = 16
_BLOCK_ENTRIES = 2**16
# Above this density, sparse rows have nearly dense residuals. Dense weights, for a tile of rows at
# a time, then give them several times sooner than a product of two sparse matrices.
_LEAST_DENSITY, _TILE_ROWS = 0.015, 32


def moments(rows: Rows, members: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and sum of squared deviations over some rows. A constant's sum is 0."""
    n, n_columns = len(members), rows.shape[1]
    if isinstance(rows, np.ndarray):
        origin = rows[members[0]].astype(np.float64)

        def sums(block: slice) -> FloatArray:
            offsets = rows[members[block]] - origin
            return np.array([np.ones(len(offsets)) @ offsets, _column_squares(offsets)])

        first, second = np.sum(list(map_blocks(sums, n, block_rows(n_columns))), axis=0)
        return origin + first / n, np.maximum(second - first**2 / n, 0)
    part = rows if n == rows.shape[0] else rows[members]
    origin = part[:1].toarray()[0].astype(np.float64)
    columns = part.indices.astype(np.intp)
    offsets = part.data - origin[columns]
    n_zeros = n - np.bincount(columns, minlength=n_columns)
    first = np.bincount(columns, offsets, n_columns) - n_zeros * origin
    second = np.bincount(columns, offsets**2, n_columns) + n_zeros * origin**2
    return origin + first / n, np.maximum(second - first**2 / n, 0)


def explained_variance(rows: Rows, coordinates: FloatArray, k: int) -> FloatArray:
    """Each column's R², when a row is predicted by the mean of its k nearest others on the map.

    That mean is noisy itself, which inflates the residuals by 1 + 1 / k. With this taken out, a
    column that has nothing to do with the map scores about 0.
    """
    n = rows.shape[0]
    # In the order of a k-d tree's leaves, the rows of a block share their neighbours.
    order = KDTree(coordinates, balanced_tree=False).indices
    stencils = np.c_[order, map_neighbors(coordinates, k)[order]].astype(np.int32)
    weights = np.array([k, *[-1] * k], rows.dtype)

    def residual_squares(block: slice) -> FloatArray:
        part = stencils[block]
        if sp.issparse(rows) and rows.size > _LEAST_DENSITY * n * rows.shape[1]:
            tiles = np.split(part, range(_TILE_ROWS, len(part), _TILE_ROWS))
            return sum((tile_squares(tile) for tile in tiles), np.zeros(1))
        return _column_squares(sparse_rows(part, np.tile(weights, (len(part), 1)), n) @ rows)

    def tile_squares(tile: IndexArray) -> FloatArray:
        used, places = np.unique(tile, return_inverse=True)
        operator = np.zeros((len(used), len(tile)), rows.dtype)
        operator[places.reshape(tile.shape), np.arange(len(tile))[:, None]] = weights
        return _column_squares((rows[used].T @ operator).T)

    # A sparse product has work space as wide as the rows, so a block must dwarf that.
    size = max(block_rows(rows.size // n), 4 * rows.shape[1] * n // max(rows.size, 1) // k)
    residuals = sum(map_blocks(residual_squares, n, size), np.zeros(1)) / (k * (k + 1) * n)
    variances = moments(rows, np.arange(n))[1] / (n - 1)
    return 1 - np.divide(residuals, variances, out=np.ones_like(variances), where=variances > 0)


def _column_squares(rows: Rows) -> FloatArray:
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->j", rows, rows, dtype=np.float64)
    squares = np.square(rows.data, dtype=np.float64)
    return np.asarray(np.bincount(rows.indices, squares, rows.shape[1]), np.float64)


def rank_biserial(rows: Rows, is_selected: Mask) -> FloatArray:
    """For each column, P(a > b) - P(a < b), where a is a selected row's value and b another's.

    This is Mann and Whitney's U, scaled to run from -1 to 1.
    """
    few, many = np.flatnonzero(is_selected), np.flatnonzero(~is_selected)
    if len(few) > len(many):
        return np.subtract(0, rank_biserial(rows, ~is_selected))
    count = _dense_net_wins if isinstance(rows, np.ndarray) else _sparse_net_wins
    return np.divide(count(rows, few, many), len(few) * len(many))


def _dense_net_wins(rows: FloatArray, few: IndexArray, many: IndexArray) -> FloatArray:
    """For each column, the pairs in which the row of ``few`` is the higher, less the reverse."""

    def of_block(block: slice) -> list[int]:
        part = np.ascontiguousarray(rows[:, block])
        ours, theirs = (np.sort(part.take(side, axis=0).T.copy()) for side in (few, many))
        return [_twice_wins(a, b).sum() for a, b in zip(ours, theirs, strict=True)]

    size = max(_BLOCK_COLUMNS, _BLOCK_ENTRIES // len(rows))
    return np.concatenate(list(map_blocks(of_block, rows.shape[1], size))) - len(few) * len(many)


def _sparse_net_wins(rows: sp.csr_array, few: IndexArray, many: IndexArray) -> FloatArray:
    """As `_dense_net_wins`, in a time that depends on the stored entries alone."""
    ours, theirs = rows[few].tocsc(), rows[many].tocsc()
    marks = np.arange(0, rows.nnz, _BLOCK_ENTRIES)
    cuts = np.unique(np.r_[0, np.searchsorted(ours.indptr + theirs.indptr, marks), rows.shape[1]])

    def of_block(block: slice) -> FloatArray:
        a, b = (side[:, cuts[block.start] : cuts[block.stop]] for side in (ours, theirs))
        width, n_a, n_b = a.shape[1], np.diff(a.indptr), np.diff(b.indptr)
        in_a, in_b = np.repeat(np.arange(width), n_a), np.repeat(np.arange(width), n_b)
        # One sort serves all the block's columns, by keys that order by column and then by value.
        distinct, ranks = np.unique(np.r_[a.data, b.data], return_inverse=True)
        keys = np.r_[in_a, in_b] * len(distinct) + ranks
        twice = _twice_wins(np.sort(keys[: a.nnz]), np.sort(keys[a.nnz :]))
        stored = np.bincount(in_a, twice - 2 * b.indptr[in_a].astype(np.int64) - n_b[in_a], width)
        over_zeros = np.bincount(in_a, np.sign(a.data), width) * (len(many) - n_b)
        under_zeros = np.bincount(in_b, np.sign(b.data), width) * (len(few) - n_a)
        return stored + over_zeros - under_zeros

    return np.concatenate(list(map_blocks(of_block, len(cuts) - 1, 1)))


def _twice_wins(ours: Rows, theirs: Rows) -> IndexArray:
    """For each of our values, twice the number of theirs below it, with ties counted once."""
    return theirs.searchsorted(ours, "left") + theirs.searchsorted(ours, "right")
