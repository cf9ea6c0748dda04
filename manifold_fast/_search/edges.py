"""The distances within listed pairs of rows."""

import numpy as np

from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.space import space_of
from manifold_fast._types import FloatArray, IndexArray, Rows

# Pairs are read off the diagonals of blocks of this size. A compiled metric costs more by the call.
_COMPILED_BLOCK, _GENERAL_BLOCK = 128, 8


def edge_lengths(rows: Rows, starts: IndexArray, ends: IndexArray, metric: Metric) -> FloatArray:
    """The distance from each of the rows ``starts`` to the matching one of ``ends``."""
    if metric.is_precomputed:
        return rows[starts, ends]
    block = _GENERAL_BLOCK if space_of(metric) is None else _COMPILED_BLOCK
    lengths = np.empty(len(starts))
    for first in range(0, len(starts), block):
        part = slice(first, first + block)
        left, right = rows[starts[part]], rows[ends[part]]
        lengths[part] = pairwise_distances(left, right, metric, np.float64).diagonal()
    return lengths
