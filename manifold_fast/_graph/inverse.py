"""The inverse of a map, by kernel regression (Nadaraya and Watson) on the training rows."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.compact import result_dtype
from manifold_fast._input.mixed_table import MixedTable
from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._search.graph import sparse_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, FloatArray, IndexArray, Rows

# A map drops most of what tells nearby rows apart, and their mean is the best guess of it.
_MAX_NEIGHBORS = 30
# On a small map, that many would reach too far.
_POINTS_PER_NEIGHBOR = 20


def inverse_map(
    coordinates: FloatArray,
    layout: NeighborSearch,
    rows: Rows,
    metric: Metric,
    table: MixedTable | None,
) -> Data:
    """The weighted mean of the rows that lie nearest to each of ``coordinates`` in ``layout``.

    Epanechnikov's weights fall to zero at the next neighbour, so the result is continuous.
    """
    if metric.is_precomputed:
        raise ValueError("A model of precomputed distances has no rows for inverse_transform.")
    n_points = rows.shape[0]
    count = min(max(n_points // _POINTS_PER_NEIGHBOR, 3), _MAX_NEIGHBORS) + 1
    nearest = layout.query(coordinates, min(count, n_points))
    reach = nearest.distances[:, -1:].astype(np.float64)
    weights = 1 - (nearest.distances / np.where(reach > 0, reach, 1)) ** 2
    weights[weights[:, 0] == 0] = 1  # All are equally far.
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(result_dtype(rows))

    def average(block: slice) -> Rows:
        used, places = np.unique(nearest.indices[block], return_inverse=True)
        mixing = sparse_rows(places.reshape(weights[block].shape), weights[block], len(used))
        return _weighted_means(mixing, rows[used].astype(weights.dtype, copy=False), metric)

    parts = list(map_blocks(average, len(coordinates), block_rows(rows.size // n_points)))
    means = sp.vstack(parts, format="csr") if sp.issparse(rows) else np.vstack(parts)
    if table is None:
        return means
    for column in np.flatnonzero(table.is_categorical):
        means[:, column] = _weighted_modes(rows[nearest.indices, column], weights)
    return table.decode(means)


def _weighted_means(mixing: sp.csr_array, rows: Rows, metric: Metric) -> Rows:
    if metric.name == "haversine" and isinstance(rows, np.ndarray):  # Longitudes wrap around.
        return np.angle(mixing @ np.exp(1j * rows)).astype(rows.dtype)
    if not (isinstance(rows, np.ndarray) and (metric.allows_nan or callable(metric.name))):
        return mixing @ rows
    totals = mixing @ ~np.isnan(rows)
    return mixing @ np.nan_to_num(rows) / np.where(totals > 0, totals, np.nan)


def _weighted_modes(codes: FloatArray | IndexArray, weights: FloatArray) -> FloatArray:
    """The value with the most weight in each row of ``codes``. NaN gets no votes."""
    votes = [(weights * (codes == column[:, None])).sum(axis=1) for column in codes.T]
    return codes[np.arange(len(codes)), np.argmax(votes, axis=0)]
