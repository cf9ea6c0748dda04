"""A layout in two phases, after UMATO (Jeon et al., 2025): first the hubs, then the neighbourhoods.

The hubs are laid out by MDS, and every other point by its distances to them. Those places are the
start of the layout of the graph, and its anchors.
"""

from enum import IntEnum

import numpy as np

from manifold_fast._graph.fitted_map import Spacing
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.graph_layout import ForceLaw
from manifold_fast._layout.negative_sampling import Anchors
from manifold_fast._layout.smacof import fit_stress
from manifold_fast._layout.stress import place_by_stress
from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray

_MOST_DEFAULT_HUBS, _POINTS_PER_HUB = 300, 3
_DEFAULT_ITERATIONS, _TOLERANCE = 100, 1e-6
# Distances are capped at a multiple of a quantile, so that no stray point shrinks the map.
_CAP_QUANTILE, _CAP_FACTOR = 0.9, 1.5
# An outlier is in no list, and lies this many times as far from its neighbours as they from theirs.
_OUTLIER_RATIO = 2
# Strong enough to arrange the clusters, and too weak to mix those that MDS overlaps.
_ANCHOR_WEIGHT = 0.03
# The root mean square radius of the skeleton, as a share of the law's extent.
_RADIUS_SHARE = 0.6


class Role(IntEnum):
    """A point's part in the layout, by umap-learn's numbers."""

    OUTLIER = 0
    ORDINARY = 1
    HUB = 2


def hub_start(
    points: Points,
    graph: NeighborGraph,
    law: ForceLaw,
    n_components: int,
    *,
    n_hubs: int | None,
    n_iterations: int | None,
    random: np.random.RandomState,
) -> tuple[AnchoredStart, IndexArray]:
    """The start with its anchors, and the `Role` of each point."""
    n_points = len(points)
    count = n_hubs or min(max(n_points // _POINTS_PER_HUB, n_components + 1), _MOST_DEFAULT_HUBS)
    hubs = np.sort(random.permutation(n_points)[:count])
    places = _placed_among(hubs, points, n_components, n_iterations or _DEFAULT_ITERATIONS)
    places -= places.mean(axis=0)
    places *= _RADIUS_SHARE * law.extent * law.unit / (np.linalg.norm(places.std(axis=0)) or 1)

    is_outlier = Spacing.of(graph).ratios > _OUTLIER_RATIO
    is_outlier[graph.indices] = False
    roles = np.where(is_outlier, Role.OUTLIER, Role.ORDINARY).astype(np.int32)
    roles[hubs] = Role.HUB
    # An outlier is pinned, since its edges would draw it into a cluster that it is no part of.
    weights = np.where(is_outlier, np.inf, _ANCHOR_WEIGHT)
    return AnchoredStart(places, Anchors(places, weights)), roles


def _placed_among(
    hubs: IndexArray, points: Points, n_components: int, n_iterations: int
) -> FloatArray:
    """Landmark MDS by stress, in units of the cap."""

    def distances(some: IndexArray) -> FloatArray:
        table = points.distances_between(some, hubs).astype(np.float64)
        return np.sqrt(table.clip(0)) if points.metric.is_squared else table

    among = distances(hubs)
    known = among[np.isfinite(among) & (among > 0)]
    cap = _CAP_FACTOR * np.quantile(known, _CAP_QUANTILE) if known.size else 1
    among = np.fmin(np.fmin(among, among.T) / cap, 1)
    np.fill_diagonal(among, 0)
    skeleton = fit_stress(
        among,
        None,
        None,
        is_metric=True,
        is_classical=True,
        n_components=n_components,
        n_init=1,
        max_iter=n_iterations,
        eps=_TOLERANCE,
        random_state=0,
        normalized=False,
    )[1].layout

    def place(block: slice) -> FloatArray:
        targets = np.fmin(distances(np.arange(block.start, block.stop)) / cap, 1)
        return place_by_stress(targets, skeleton, skeleton[targets.argmin(axis=1)])

    return np.vstack(list(map_blocks(place, len(points), block_rows(len(hubs)))))
