"""Symmetric graphs from neighbour lists, their coarser forms, and an order that suits the cache."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray

# The nearest few neighbours tell which points belong together as well as all of them do.
_ORDERING_NEIGHBORS = 6


def symmetrize(
    indices: IndexArray,
    weights: FloatArray,
    rule: Literal["sum", "mean", "max", "fuzzy"],
    *,
    union_share: float = 1.0,
) -> sp.csr_array:
    """Join each edge ``i -> indices[i, e]`` with its reverse, which weighs 0 where it is absent.

    The fuzzy rule mixes the union ``a + b - ab``, by ``union_share``, with the intersection
    ``ab``. The result has the weights' dtype and sorted columns. Zero weights stay stored.
    """
    sum_factor, product_factor = {
        "sum": (1, 0),
        "mean": (0.5, 0),
        "max": (0, 0),
        "fuzzy": (union_share, 1 - 2 * union_share),
    }[rule]
    parts = _reserve(len(indices), 2 * indices.size, weights.dtype)
    _native.kernels.symmetrize(
        np.ascontiguousarray(indices, np.int32),
        np.ascontiguousarray(weights),
        {"takes_larger": rule == "max", "sum": sum_factor, "product": product_factor},
        *parts,
    )
    return _trimmed_matrix(*parts)


class Level(NamedTuple):
    """A coarser graph, and the group that stands in it for each point of the finer one."""

    groups: IndexArray
    affinity: sp.csr_array


def coarser_levels(affinity: sp.csr_array) -> Iterator[Level]:
    """Merge tightly linked points again and again, until each connected piece is one point."""
    while True:
        offsets, columns, values = _native.sparse_parts(affinity)
        fine = offsets, columns, values.astype(np.float32, copy=False)
        groups = np.empty(affinity.shape[0], np.int32)
        n_groups = _native.kernels.group_points(*fine, groups)
        if n_groups == len(groups):
            return
        coarse = _reserve(n_groups, affinity.nnz, np.dtype(np.float32))
        _native.kernels.contract_groups(*fine, groups, *coarse)
        affinity = _trimmed_matrix(*coarse)
        yield Level(groups, affinity)


def diffuse(values: FloatArray, affinity: sp.csr_array, n_steps: int) -> FloatArray:
    """Average each column by a lazy random walk, which damps all but the bottom eigenvectors."""
    degrees = (affinity @ np.ones(len(values), values.dtype))[:, None]
    for _ in range(n_steps):
        means = np.divide(affinity @ values, degrees, out=values.copy(), where=degrees > 0)
        values = (values + 3 * means) / 4
    return values


def locality_order(graph: NeighborGraph) -> IndexArray:
    """The points in an order that keeps neighbours close in memory, at every scale."""
    nearest = graph.indices[:, :_ORDERING_NEIGHBORS]
    weights = np.broadcast_to(1 / np.arange(2, nearest.shape[1] + 2, dtype="f4"), nearest.shape)
    levels = coarser_levels(symmetrize(nearest, weights, "sum"))
    return nested_order(graph.n_samples, [level.groups for level in levels])


def nested_order(n_points: int, groupings: list[IndexArray]) -> IndexArray:
    """An order in which every group of every level, given finest first, is one run."""
    order = np.arange(groupings[-1].max() + 1 if groupings else n_points, dtype=np.int32)
    for groups in reversed(groupings):
        group_order, order = order, np.empty(len(groups), np.int32)
        _native.kernels.refine_order(group_order, groups, order)
    return order


def inverse_order(order: IndexArray) -> IndexArray:
    """The place of each point in ``order``."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def _reserve(n: int, room: int, dtype: np.dtype) -> tuple[IndexArray, IndexArray, FloatArray]:
    return np.empty(n + 1, np.int64), np.empty(room, np.int32), np.empty(room, dtype)


def _trimmed_matrix(offsets: IndexArray, columns: IndexArray, values: FloatArray) -> sp.csr_array:
    """Wrap what a kernel wrote, and hand back the room that it left unused without a copy."""
    columns.resize(offsets[-1], refcheck=False)
    values.resize(offsets[-1], refcheck=False)
    return square_matrix(offsets, columns, values)
