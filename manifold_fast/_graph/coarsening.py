"""Multilevel coarsening of a weighted graph, and the locality order that its levels give."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.symmetrize import reserve_csr, symmetrize, trimmed_csr
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray

# The nearest few neighbours tell which points belong together as well as all of them do.
_RANKED_NEIGHBORS = 6


class Level(NamedTuple):
    """A coarser graph, and the node in it of each node of the finer one."""

    groups: IndexArray
    affinity: sp.csr_array


def coarser_levels(affinity: sp.csr_array) -> Iterator[Level]:
    """Ever coarser graphs, merged along heavy edges until each connected component is one node."""
    while True:
        offsets, columns, values = _native.sparse_parts(affinity)
        fine = offsets, columns, values.astype(np.float32, copy=False)
        groups = np.empty(affinity.shape[0], np.int32)
        n_groups = _native.kernels.group_points(*fine, groups)
        if n_groups == len(groups):
            return
        coarse = reserve_csr(n_groups, affinity.nnz, np.dtype(np.float32))
        _native.kernels.contract_groups(*fine, groups, *coarse)
        affinity = trimmed_csr(*coarse)
        yield Level(groups, affinity)


def diffuse(values: FloatArray, affinity: sp.csr_array, n_steps: int) -> FloatArray:
    """The columns smoothed by a lazy random walk, which damps all but the lowest eigenvectors."""
    degrees = (affinity @ np.ones(len(values), values.dtype))[:, None]
    for _ in range(n_steps):
        means = np.divide(affinity @ values, degrees, out=values.copy(), where=degrees > 0)
        values = (values + 3 * means) / 4
    return values


def rank_affinity(graph: NeighborGraph) -> sp.csr_array:
    """A sparse graph that is cheap to coarsen: the nearest neighbours, weighted by their ranks."""
    nearest = graph.indices[:, :_RANKED_NEIGHBORS]
    weights = np.broadcast_to(1 / np.arange(2, nearest.shape[1] + 2, dtype="f4"), nearest.shape)
    return symmetrize(nearest, weights, "sum")


def locality_order(n_points: int, levels: Iterable[Level]) -> IndexArray:
    """An order in which each group of each level is one run, so neighbours share cache lines."""
    groupings = [level.groups for level in levels]
    order = np.arange(groupings[-1].max() + 1 if groupings else n_points, dtype=np.int32)
    for groups in reversed(groupings):
        group_order, order = order, np.empty(len(groups), np.int32)
        _native.kernels.refine_order(group_order, groups, order)
    return order


def inverse_order(order: IndexArray) -> IndexArray:
    """The position of each point in ``order``."""
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order), dtype=np.int32)
    return positions
