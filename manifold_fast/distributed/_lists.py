"""Neighbour lists that are merged from the searches of several subsets of the rows."""

import numpy as np
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import IndexArray


def empty_lists(n_lists: int, width: int, dtype: DTypeLike) -> NeighborGraph:
    shape = n_lists, width
    return NeighborGraph(np.full(shape, -1, np.int32), np.full(shape, np.inf, dtype))


def merge_lists(
    best: NeighborGraph, owners: IndexArray, names: IndexArray, found: NeighborGraph
) -> None:
    """Offer each list of ``found``, whose index j stands for ``names[j]``, to one of ``best``."""
    owners, names, indices = (
        np.ascontiguousarray(each, np.int32) for each in (owners, names, found.indices)
    )
    distances = np.ascontiguousarray(found.distances, best.distances.dtype)
    _native.kernels.merge_neighbors(owners, names, indices, distances, best.indices, best.distances)
