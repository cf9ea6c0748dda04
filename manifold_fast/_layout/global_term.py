"""The global term of a layout: scale-free stress between groups of points.

The groups are a level of the neighbour graph's coarsening. The stress compares the distances
between their centroids on the map with disparities: a rising function of the distances between
their members in the data. Every member of a group gets the same gradient, so neighbourhoods are
left alone. The gradient is smoothed over the graph of the groups, so that it moves a cluster and
does not pull it apart.
"""

from typing import Self

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.coarsening import Level, coarser_levels, rank_affinity
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray

# The number of groups may rise with the data, while their pairs stay cheap beside the points.
_GROUP_LIMITS, _POINTS_PER_GROUP = (700, 1500), 40
# The distance between two groups is taken from this many pairs of their members.
_SAMPLED_PAIRS = 4
# Distances are capped at a multiple of a quantile, so that outliers stay near the rim of the map.
_CAP_QUANTILE, _CAP_FACTOR, _CAP_SAMPLE = 0.9, 1.5, 128
# A disparity is this share of a distance's rank, and otherwise its excess over a low quantile.
_RANK_SHARE, _NEAR_QUANTILE = 0.75, 0.02
# Distances are ranked by counting them in this many bins.
_BINS = 1024
# The term's curvature never exceeds this, which keeps steps stable while the map is small.
_MOST_CURVATURE = 0.2
# Any map has that curvature at this strength, which still fits single precision.
_MOST_STRENGTH = 1e30
# A point further from its centroid than this share of the map's radius feels nothing. It would be
# pushed without end, since its own motion hardly moves the centroid.
_REACH = 0.5
# Steps of a random walk that smooth the gradient, by the number of points. A large cluster splits
# most easily, and in a small one the walk soon loses all detail.
_SMOOTHING_POINTS, _SMOOTHINGS = (1000, 1400, 6000, 20_000), (2, 6, 6, 20)
# Guttman's transform changes slowly, and costs more than all the rest on small data.
_REFRESH_INTERVAL = 3
_BLOCK_ROWS = 4096
_EQUAL_SHARES = np.empty(0, np.float32)


class GlobalTerm:
    """Gives each point of a layout the gradient that arranges its group as MDS would."""

    def __init__(self, groups: IndexArray, distances: FloatArray, affinity: sp.csr_array) -> None:
        """``groups`` has the group of each row of the layout. The matrices are among groups."""
        self._kernel = _native.kernels.GlobalTerm(
            groups.astype(np.int32, copy=False),
            distances.astype(np.float32, copy=False),
            *_native.sparse_parts(affinity.astype(np.float32, copy=False)),
        )
        self._n_smoothings = int(np.interp(len(groups), _SMOOTHING_POINTS, _SMOOTHINGS))
        self._n_steps = 0

    @classmethod
    def of(cls, points: Points, graph: NeighborGraph, order: IndexArray | None = None) -> Self:
        """The term for layouts whose row p is the point ``order[p]``, or by default the point p."""
        if points.is_graph:
            raise ValueError(
                "global_weight needs the distances between far rows, which a sparse precomputed "
                "matrix lacks. Pass the rows themselves with graph=, or a dense matrix."
            )
        groups, affinity = _coarse_level(points, graph)
        disparities = _disparities(_group_distances(points, groups))
        return cls(groups if order is None else groups[order], disparities, affinity)

    def add_gradient(
        self,
        layout: FloatArray,
        gradient: FloatArray,
        strength: float,
        shares: FloatArray = _EQUAL_SHARES,
    ) -> None:
        """Add about ``strength / R²`` times the stress gradient, for the map's RMS radius R.

        Call it regularly, with float32 arrays. A group's gradient is divided among its members in
        proportion to their ``shares``: given an optimiser's preconditioner, they all move alike.
        """
        step = {
            "strength": min(strength, _MOST_STRENGTH),
            "most_curvature": _MOST_CURVATURE,
            "reach": _REACH,
            "n_smoothings": self._n_smoothings,
            "refreshes": self._n_steps % _REFRESH_INTERVAL == 0,
        }
        self._kernel.add_gradient(layout, shares, step, gradient)
        self._n_steps += 1


def _coarse_level(points: Points, graph: NeighborGraph) -> Level:
    """The finest level of the coarsening that has few enough groups, with each point's group."""
    groups: IndexArray = np.arange(len(points), dtype=np.int32)
    limit = int(np.clip(len(points) // _POINTS_PER_GROUP, *_GROUP_LIMITS))
    for level in coarser_levels(rank_affinity(graph)):
        groups = level.groups[groups]
        if level.affinity.shape[0] <= limit:
            return Level(groups, level.affinity)
    # Connected components never merge. Each joins the nearest of the largest ones.
    _, members, sizes = np.unique(groups, return_index=True, return_counts=True)
    largest = members[np.argsort(-sizes, kind="stable")[:limit]]
    blocks = np.split(members, range(_BLOCK_ROWS, len(members), _BLOCK_ROWS))
    nearest = np.concatenate(
        [points.distances_between(block, largest).argmin(axis=1) for block in blocks]
    )
    kept, merged = np.unique(nearest, return_inverse=True)
    return Level(merged[groups], sp.csr_array((len(kept), len(kept))))


def _group_distances(points: Points, groups: IndexArray) -> FloatArray:
    """The summed distances between sampled members of each two groups, in units of their cap."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    members = shuffled[np.argsort(groups[shuffled].astype(np.uint16), kind="stable")]
    sizes = np.bincount(groups)
    samples = members[np.cumsum(sizes) - sizes + np.arange(_SAMPLED_PAIRS)[:, None] % sizes]
    some, power = shuffled[:_CAP_SAMPLE], 2 if points.metric.is_squared else 1
    cap = _CAP_FACTOR**power * float(
        np.nanquantile(points.distances_between(some, some), _CAP_QUANTILE)
    )
    total = np.zeros((len(sizes), len(sizes)), np.float32)
    for left, right in zip(samples[::2], samples[1::2], strict=True):
        table = points.distances_between(left, right)
        np.fmin(table, cap or 1, out=table)
        table /= cap or 1
        total += np.sqrt(table.clip(0)) if points.metric.is_squared else table
    return total + total.T


def _disparities(distances: FloatArray) -> FloatArray:
    """The distances that the map is to have, up to their scale.

    In many dimensions even neighbours lie nearly as far apart as any two rows. A map that copied
    that would pull every cluster apart, so the disparities start from zero and spread evenly.
    """
    bins = (distances * (_BINS / _SAMPLED_PAIRS)).astype(np.uint16)
    shares = np.bincount(bins.ravel()) / bins.size
    ranks = np.cumsum(shares) - shares / 2
    excess = np.maximum(np.arange(len(shares)) - np.searchsorted(ranks, _NEAR_QUANTILE), 0)
    table = _RANK_SHARE * 2 * ranks + (1 - _RANK_SHARE) * excess / (excess @ shares or 1)
    return table.astype(np.float32).take(bins)
