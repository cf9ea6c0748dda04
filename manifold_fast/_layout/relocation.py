"""Moves added points to where they keep the most neighbours, by local search.

Forces leave a point between its neighbours, and in a fit those then close in around it. Pinned
ones cannot. So each point tries a place beside each of its nearest neighbours, and takes the one
at which the neighbours in the data and on the map overlap most, for itself and for the added points
around it. Near ranks weigh most, since they outlast the arrival of further points.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manifold_fast import _native
from manifold_fast._search.accuracy import FOR_NEGATIVE_SAMPLING
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray, IndexArray


@dataclass(frozen=True)
class _Options:
    #: A point tries places beside this many neighbours, and this many beside its own.
    n_hosts: int = 14
    n_own: int = 2
    #: A place's distance from its host, as a share of the distance to its neighbour of this rank.
    reach: float = 0.8
    reach_rank: int = 4
    #: The ranks on the map that count, and the points around a host among which they are sought.
    n_ranks: int = 12
    n_around: int = 24
    #: Against places denser than the forces gave a point. Without it, rows clump around hubs.
    crowding_weight: float = 2.0
    #: A point belongs to a new cluster if this share of its hosts are added points.
    unfamiliar_share: float = 0.75


_OPTIONS = _Options()


class Effort(NamedTuple):
    """A method whose fit keeps more neighbours needs more of it to match that fit."""

    n_sweeps: int
    #: Points outside new clusters gain least. If there are more, they all stay.
    most_familiar: float = np.inf


def relocated(
    layout: FloatArray,
    lists: IndexArray,
    movers: IndexArray,
    breadth: float,
    effort: Effort,
    random: np.random.RandomState,
) -> FloatArray:
    """The layout with the ``movers`` relocated. ``lists`` are the last points' in the data.

    ``breadth`` is the effective number of neighbours, beyond which the method keeps none close.
    """
    first, n_around = len(layout) - len(lists), min(_OPTIONS.n_around, len(layout) - 1)
    added_shares = (lists[movers - first, : _OPTIONS.n_hosts] >= first).mean(axis=1)
    is_familiar = added_shares < _OPTIONS.unfamiliar_share
    if is_familiar.sum() > effort.most_familiar:
        movers = movers[~is_familiar]
    if not len(movers):
        return layout
    n_ranks, n_axes = min(_OPTIONS.n_ranks, n_around, max(round(breadth), 1)), layout.shape[1]
    lists = lists[:, : 2 * n_ranks]
    near = min(_OPTIONS.reach_rank, n_ranks) - 1
    own = movers[:, None].repeat(_OPTIONS.n_own, axis=1)
    hosts = np.c_[own, lists[movers - first, : _OPTIONS.n_hosts]]

    # Only the surroundings of the hosts take part. A last number keeps the padding at -1.
    distinct = np.flatnonzero(np.bincount(hosts[hosts >= 0]))
    around = _search(layout).query(layout[distinct], n_around + 1)
    region = np.flatnonzero(np.bincount(np.r_[distinct, around.indices.ravel()]))
    numbers = np.full(len(layout) + 1, -1, np.int32)
    numbers[region] = np.arange(len(region))
    in_data = numbers[lists[region[region >= first] - first]]
    unit = 2.0 ** int(np.frexp(around.distances.max())[1])  # Keeps squares within single precision.
    part = (layout[region] / unit).astype(np.float32)
    radii = (around.distances[np.searchsorted(distinct, movers), n_ranks] / unit).astype(np.float32)

    for _ in range(effort.n_sweeps):
        # Neighbours that moved at once would swap places, so half of the points wait.
        for half in np.array_split(random.permutation(len(movers)), min(len(movers), 2)):
            points, beside = numbers[movers[half]], numbers[hosts[half]]
            on_map = _search(part).graph(n_around)
            spreads = _OPTIONS.reach / n_axes**0.5 * on_map.distances[beside.ravel(), near]
            offsets = spreads[:, None] * random.standard_normal((beside.size, n_axes))
            places = np.empty((len(half), n_axes), np.float32)
            _native.kernels.best_places(
                part,
                in_data,
                _rank_weights(lists.shape[1]),
                on_map.indices,
                on_map.distances,
                _rank_weights(n_ranks),
                points,
                beside,
                offsets.astype(np.float32),
                radii[half],
                _OPTIONS.crowding_weight,
                places,
            )
            part[points] = places
    moved = layout.copy()
    moved[movers] = unit * part[numbers[movers]].astype(layout.dtype)
    return moved


def _search(layout: FloatArray) -> NeighborSearch:
    return NeighborSearch(layout, Metric(), FOR_NEGATIVE_SAMPLING)


def _rank_weights(count: int) -> FloatArray:
    return np.linspace(1, 0, count, endpoint=False, dtype=np.float32)
