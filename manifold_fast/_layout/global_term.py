"""The global term of a layout: scale-free stress between groups of points.

The groups are a level of the neighbour graph's coarsening. With y_g a group's centroid about the
map's centre, w_g its share of the points and δ_gh its distance to another in the data,

    B_g = Σ_h w_h δ_gh (y_g - y_h) / |y_g - y_h|

is Guttman's transform, and y_g - a B_g the gradient of the stress against the targets a δ. The
scale a makes that gradient orthogonal to the map, so the map's size stays free. Every member of a
group gets the same gradient, so neighbourhoods are left alone.
"""

from typing import Self

import numpy as np

from manifold_fast import _native
from manifold_fast._graph.coarsening import coarser_levels, rank_affinity
from manifold_fast._graph.shortest_paths import lengths_of
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray

_MOST_GROUPS = 700
# The distance between two groups is the mean over this many pairs of their members.
_SAMPLED_PAIRS = 4
# Distances are capped at a multiple of a quantile, so that outliers stay near the rim of the map.
_CAP_QUANTILE, _CAP_FACTOR, _CAP_SAMPLE = 0.9, 1.25, 128
# The term's curvature never exceeds this, which keeps steps stable while the map is small.
_MOST_CURVATURE = 0.2
# A point further from its centroid than this share of the map's radius feels nothing. It would be
# pushed without end, since its own motion hardly moves the centroid.
_REACH = 0.5
# Guttman's transform changes slowly, and costs more than all the rest on small data.
_REFRESH_INTERVAL = 4
_BLOCK_ROWS = 4096
_EQUAL_SHARES = np.empty(0, np.float32)


class GlobalTerm:
    """Gives each point of a layout the gradient that arranges its group as metric MDS would."""

    def __init__(self, groups: IndexArray, distances: FloatArray) -> None:
        """``groups`` has the group of each row of the layout, and ``distances`` a row for each."""
        self._groups = groups.astype(np.int32, copy=False)
        self._sizes = np.bincount(groups)
        self._masses = self._sizes / len(groups)
        self._distances = distances.astype(np.float32, copy=False)
        self._pair_weights = np.outer(*[self._masses.astype(np.float32)] * 2)
        self._guttman: FloatArray = np.empty(0)
        self._n_calls = 0

    @classmethod
    def of(cls, points: Points, graph: NeighborGraph, order: IndexArray | None = None) -> Self:
        """The term for layouts whose row p is the point ``order[p]``, or by default the point p."""
        if points.is_graph:
            raise ValueError(
                "global_weight needs the distances between far rows, which a sparse precomputed "
                "matrix lacks. Pass the rows themselves with graph=, or a dense matrix."
            )
        groups = _coarse_groups(points, graph)
        return cls(groups if order is None else groups[order], _group_distances(points, groups))

    def add_gradient(
        self,
        layout: FloatArray,
        gradient: FloatArray,
        strength: float,
        shares: FloatArray = _EQUAL_SHARES,
    ) -> None:
        """Add about ``strength / R²`` times the stress gradient, for the map's RMS radius R.

        Call it once a step, with float32 arrays. A group's gradient is divided among its members in
        proportion to their ``shares``: given an optimiser's preconditioner, they all move alike.
        """
        sums = np.empty((len(self._sizes), layout.shape[1] + 1))
        _native.kernels.sum_groups(layout, self._groups, shares, sums)
        centroids = sums[:, :-1] / self._sizes[:, None]
        centred = centroids - self._masses @ centroids
        weighted = centred * self._masses[:, None]
        squared_radius = float(np.vdot(weighted, centred))
        if not (radius := squared_radius**0.5) > np.finfo(np.float32).tiny:
            return
        if self._n_calls % _REFRESH_INTERVAL == 0:
            self._guttman = self._guttman_transform(centred / radius)
        self._n_calls += 1
        if (agreement := np.vdot(weighted, self._guttman)) <= 0:
            return
        curvature = strength / (strength / _MOST_CURVATURE + squared_radius)
        scales = curvature * self._sizes / np.maximum(sums[:, -1], np.finfo(np.float32).eps)
        by_group = (centred - squared_radius / agreement * self._guttman) * scales[:, None]
        _native.kernels.add_group_gradients(
            layout,
            self._groups,
            shares,
            centroids.astype(np.float32),
            by_group.astype(np.float32),
            _REACH * radius,
            gradient,
        )

    def _guttman_transform(self, centred: FloatArray) -> FloatArray:
        sums = np.empty((centred.shape[1] + 2, len(centred)))
        _native.kernels.stress_forces(
            self._distances, 1, self._pair_weights, centred.T.copy(), sums
        )
        return centred + sums[:-2].T / self._masses[:, None]


def _coarse_groups(points: Points, graph: NeighborGraph) -> IndexArray:
    """Each point's group, in the finest level of the coarsening that has few enough."""
    groups: IndexArray = np.arange(len(points), dtype=np.int32)
    for level in coarser_levels(rank_affinity(graph)):
        groups = level.groups[groups]
        if level.affinity.shape[0] <= _MOST_GROUPS:
            return groups
    # Connected components never merge. Each joins the nearest of the largest ones.
    _, members, sizes = np.unique(groups, return_index=True, return_counts=True)
    largest = members[np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]]
    blocks = np.split(members, range(_BLOCK_ROWS, len(members), _BLOCK_ROWS))
    nearest = np.concatenate([_lengths(points, block, largest).argmin(axis=1) for block in blocks])
    return np.unique(nearest, return_inverse=True)[1][groups]


def _group_distances(points: Points, groups: IndexArray) -> FloatArray:
    """The mean capped distance between sampled members of each two groups, in units of the cap."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    members = shuffled[np.argsort(groups[shuffled].astype(np.uint16), kind="stable")]
    sizes = np.bincount(groups)
    samples = members[np.cumsum(sizes) - sizes + np.arange(_SAMPLED_PAIRS)[:, None] % sizes]
    some = shuffled[:_CAP_SAMPLE]
    cap = _CAP_FACTOR * np.nanquantile(_lengths(points, some, some), _CAP_QUANTILE) or 1.0
    total = np.zeros((len(sizes), len(sizes)))
    for left, right in zip(samples[::2], samples[1::2], strict=True):
        total += np.fmin(_lengths(points, left, right), cap)
    return (total + total.T) / (_SAMPLED_PAIRS * cap)


def _lengths(points: Points, left: IndexArray, right: IndexArray) -> FloatArray:
    """The distances between two sets of points. Squared metrics give their roots."""
    values, metric = points.values, points.metric
    if metric.is_precomputed:
        return values[np.ix_(left, right)].astype(np.float64)
    return lengths_of(pairwise_distances(values[left], values[right], metric), metric)
