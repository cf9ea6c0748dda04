"""The layout of points that are added to a map, whose earlier points are pinned.

At first attraction is strong, which gathers the rows of a new cluster from where `transform`
scatters them. Then repulsion pushes the cluster into free space and unfolds it, while the
attraction of a point among pinned ones is sharpened onto its nearest few. A pinned map cannot draw
a point's neighbours together, and the mean of many would lie close to none of them.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._graph.added_edges import added_affinity
from manifold_fast._layout.anchored_descent import AnchoredDescent
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.graph_layout import ForceLaw, pair_terms
from manifold_fast._layout.negative_sampling import Pairs, descend
from manifold_fast._layout.tsne_cost import Approximation, StudentCost, StudentKernel
from manifold_fast._layout.tsne_descent import Schedule
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._progress import progress
from manifold_fast._search.graph import NeighborGraph, entry_rows
from manifold_fast._types import FloatArray, IndexArray, Seed


@dataclass(frozen=True)
class _Options:
    #: Sharpened attraction goes to this many neighbours, by a power of their rank.
    n_nearest: int = 10
    sampled_rank_power: float = -2.0
    divergence_rank_power: float = -1.0

    #: Half as many leave a new cluster entangled with its surroundings under LargeVis.
    n_epochs: int = 600
    #: As a share of the map's extent.
    first_step: float = 1 / 4
    #: The repulsion rises from this share of its strength, over this share of the epochs.
    first_repulsion: float = 0.01
    rising_share: float = 1 / 3
    #: While a cluster gathers, weights have this power, so that weak edges join its parts.
    gathering_power: float = 0.3
    #: At these shares of the epochs, a further repulsion by the pinned points alone has these
    #: weights. It drives a new cluster out of the map while it is still small.
    expulsion_times: tuple[float, ...] = (0, 1 / 6, 1 / 4, 1 / 2)
    expulsion_weights: tuple[float, ...] = (0, 1, 1, 0)
    #: A point is familiar if pinned points fill this share of the places in its list that chance
    #: would give them. It takes these epochs, and this share of the step.
    familiar_share: float = 0.65
    familiar_epochs: int = 24
    familiar_step: float = 0.04
    #: The map around it already reflects repulsion, and sampling it again adds mostly noise. This
    #: share, from this many samples, keeps the point off its nearest neighbour.
    familiar_repulsion: float = 0.15
    familiar_negatives: int = 8
    #: Added points repel each other this much more, which leaves room for later ones of their kind.
    room: float = 20.0
    #: That never exceeds this share of the whole map's repulsion.
    most_room: float = 0.2

    #: t-SNE's two phases. Pinned points cannot make way, so added ones stay a little tighter.
    gathering_steps: int = 120
    gathering_exaggeration: float = 4.0
    settling_steps: int = 120
    settling_exaggeration: float = 1.8


_OPTIONS = _Options()


def grow_by_sampling(
    affinity: sp.csr_array,
    neighbors: NeighborGraph,
    start: AnchoredStart,
    law: ForceLaw,
    random_state: Seed,
) -> FloatArray:
    """The layout under UMAP's or LargeVis's forces. Only the added points cost any work."""
    attraction, repulsion = pair_terms(affinity, law, neighbors.indices, 1.0, law.n_negatives)
    start = AnchoredStart(*start.in_unit(law.unit))
    step = _OPTIONS.first_step * law.extent
    return law.unit * grow_under(attraction, repulsion, neighbors, start, step, random_state)


def grow_under(
    attraction: Pairs,
    repulsion: Pairs,
    neighbors: NeighborGraph,
    start: AnchoredStart,
    first_step: float,
    random_state: Seed,
) -> FloatArray:
    """The layout under an attraction along edges, and a repulsion whose partners are set here."""
    order = _spatial_order(start.coordinates)
    n_earlier, pinned = len(order) - neighbors.n_samples, _pinned_shares(neighbors, len(order))
    earlier, added = order[order < n_earlier], order[order >= n_earlier]
    affinity = _loosened(sp.csr_array(attraction.partners), pinned, n_earlier)
    gathering = affinity.power(_OPTIONS.gathering_power)
    sharpened = _sharpened(affinity, neighbors, pinned, _OPTIONS.sampled_rank_power)
    room = min(_OPTIONS.room * len(added) / len(order), _OPTIONS.most_room)
    seed = check_random_state(random_state).randint(2**31 - 1)

    def unfolding(risen: FloatArray | float) -> list[Pairs]:
        rising = repulsion.weight * _OPTIONS.first_repulsion ** (1 - risen)
        return [
            attraction._replace(partners=sharpened, weight=attraction.weight * risen),
            repulsion._replace(partners=order, weight=rising),
            repulsion._replace(
                partners=added, weight=rising, scale=room * repulsion.scale * pinned
            ),
        ]

    times = np.arange(_OPTIONS.n_epochs) / _OPTIONS.n_epochs
    risen = np.minimum(times / _OPTIONS.rising_share, 1)
    expulsion = np.interp(times, _OPTIONS.expulsion_times, _OPTIONS.expulsion_weights)
    expelling = repulsion._replace(partners=earlier, weight=repulsion.weight * expulsion)
    clustering = [
        attraction._replace(partners=gathering, weight=attraction.weight * (1 - risen)),
        expelling._replace(scale=repulsion.scale * (1 - pinned) ** 2),
        *unfolding(risen),
    ]
    # Rows among pinned ones have no cluster to gather. They follow, in a few short steps.
    is_familiar = pinned >= _OPTIONS.familiar_share * n_earlier / len(order)
    attracting, *repelling = unfolding(1)
    weight, count = repulsion.weight * _OPTIONS.familiar_repulsion, _OPTIONS.familiar_negatives
    following = [attracting, *(term._replace(weight=weight, n_samples=count) for term in repelling)]
    phases = [
        (~is_familiar, clustering, first_step, _OPTIONS.n_epochs),
        (is_familiar, following, first_step * _OPTIONS.familiar_step, _OPTIONS.familiar_epochs),
    ]
    layout, is_movable = start.coordinates, np.isnan(start.anchors.coordinates[:, 0])
    for is_due, terms, step, n_epochs in phases:
        if (is_free := is_due & is_movable).any():
            steps = step * np.linspace(1, 0, n_epochs, endpoint=False) ** 2
            with progress("Epochs", n_epochs) as advance:
                layout = descend(
                    layout, order, terms, steps, seed, is_free=is_free, advance=advance
                )
    return layout


def grow_by_divergence(
    affinity: sp.csr_array,
    neighbors: NeighborGraph,
    start: AnchoredStart,
    kernel: StudentKernel,
    approximation: Approximation,
    exaggeration: float,
) -> FloatArray:
    """The layout under t-SNE's forces. Each step sums the repulsion of the whole map."""
    order = _spatial_order(start.coordinates)
    pinned = _pinned_shares(neighbors, len(order))
    affinity = _loosened(affinity, pinned, len(order) - neighbors.n_samples)
    sharpened = _sharpened(affinity, neighbors, pinned, _OPTIONS.divergence_rank_power)
    phases = [
        (affinity, _OPTIONS.gathering_steps, max(_OPTIONS.gathering_exaggeration, exaggeration)),
        (sharpened, _OPTIONS.settling_steps, max(_OPTIONS.settling_exaggeration, exaggeration)),
    ]
    for edges, n_steps, factor in phases:
        cost = StudentCost(edges, order, kernel, approximation, start.coordinates.shape[1])
        descent = AnchoredDescent(cost, start, Schedule(n_steps, 0, factor, factor))
        with progress("t-SNE", n_steps) as advance:
            for _ in descent:
                advance(1)
        start = start._replace(coordinates=cost.to_coordinates(descent.layout))
    return start.coordinates


def _pinned_shares(neighbors: NeighborGraph, n_points: int) -> FloatArray:
    """The share of pinned points among each added point's nearest neighbours."""
    n_earlier = n_points - neighbors.n_samples
    shares = (neighbors.indices[:, : _OPTIONS.n_nearest] < n_earlier).mean(axis=1)
    return np.pad(shares, (n_earlier, 0)).astype(np.float32)


def _loosened(affinity: sp.csr_array, pinned: FloatArray, n_earlier: int) -> sp.csr_array:
    """The weights, with those from a new cluster to pinned points lowered so that it can leave."""
    factors = np.where(affinity.indices < n_earlier, pinned[entry_rows(affinity)], 1)
    return sp.csr_array(
        (affinity.data * factors, affinity.indices, affinity.indptr), affinity.shape
    )


def _sharpened(
    affinity: sp.csr_array, neighbors: NeighborGraph, shares: FloatArray, rank_power: float
) -> sp.csr_array:
    """Each row's weights, with its share of their sum moved to its nearest few neighbours."""
    nearest = neighbors.narrow(min(neighbors.n_neighbors, _OPTIONS.n_nearest))
    by_rank = np.arange(1, nearest.n_neighbors + 1, dtype=np.float32) ** rank_power
    weights = np.broadcast_to(by_rank / by_rank.sum(), nearest.indices.shape)
    sharp = added_affinity(nearest, weights, len(shares), "mean")
    moved = shares * affinity.sum(axis=1) / np.maximum(sharp.sum(axis=1), np.finfo("f4").tiny)
    return _scaled_rows(affinity, 1 - shares) + _scaled_rows(sharp, moved)


def _scaled_rows(graph: sp.csr_array, factors: FloatArray) -> sp.csr_array:
    weights = graph.data * factors.repeat(np.diff(graph.indptr))
    return square_matrix(graph.indptr, graph.indices, weights.astype(np.float32))


def _spatial_order(coordinates: FloatArray) -> IndexArray:
    """The points by their first axis. The graph of the earlier points is not at hand."""
    # NumPy sorts 16-bit keys by radix, several times as fast as floats.
    keys = np.interp(first := coordinates[:, 0], (first.min(), first.max()), (0, 2**16 - 1))
    return np.argsort(keys.astype(np.uint16), kind="stable").astype(np.int32)
