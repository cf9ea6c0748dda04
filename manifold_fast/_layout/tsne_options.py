"""The constants that tune t-SNE, and the schedule and approximations that follow from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from manifold_fast._graph.coarsening import coarser_levels, locality_order, rank_affinity
from manifold_fast._graph.perplexity import Perplexity
from manifold_fast._layout.tsne_cost import Approximation
from manifold_fast._progress import stage
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import IndexArray


@dataclass(frozen=True)
class Options:
    #: The original schedule, which goes with a given learning rate.
    classic_early_steps: int = 250
    classic_late_steps: int = 750
    #: The automatic one. Clusters take longer to emerge from noise than from an informed start.
    early_steps: int = 50
    early_steps_from_noise: int = 150
    late_steps: int = 170
    #: The standard deviation of the start. The original's tiny one suits only noise.
    spread: float = 0.1
    classic_spread: float = 1e-4
    #: Below this many points steps are cheap: up to twice as many are taken, on all edges.
    few_points: int = 2000
    #: Both leave an error of about 3% in the repulsion, which raises the final cost by 0.1%.
    angle: float = 0.8
    spacing: float = 0.5
    #: Edges lighter than a share of 1 / perplexity are sampled. On MNIST the lower share keeps 45%
    #: of them. Where edges outgrow the caches, the higher is a third quicker for 0.3% of the cost.
    light_shares: tuple[float, float] = (0.2, 0.6)
    light_share_points: tuple[int, int] = (100_000, 500_000)
    #: At a lower perplexity, that share would reach edges that hold the graph together.
    least_sampled_perplexity: float = 30
    #: From this many rows on, memory and the search dominate. Only the nearer neighbours are found,
    #: which hold most of the weight, and each row keeps a sample of them. Both counts are for a
    #: unit of perplexity. Recall does not fall, and tearing rises by 0.002.
    lean_rows: int = 500_000
    lean_neighbors: float = 4 / 3
    lean_edges: float = 2 / 3
    #: Beyond this, a packed edge has too few bits for its weight.
    most_rows: int = 2**28 - 1
    #: Under exaggeration a map can shrink without end. It is checked this often, and is enlarged
    #: to this extent before its points merge in single precision.
    collapse_interval: int = 25
    least_extent: float = 1e-5
    #: The gaps between clusters close as a map grows. The automatic exaggeration keeps them open,
    #: by rising with the logarithm of the number of points.
    late_exaggerations: tuple[float, ...] = (1.0, 1.25, 1.75)
    late_exaggeration_points: tuple[int, ...] = (200_000, 1_000_000, 10_000_000)
    #: The strength of the global term at ``global_weight=1``. Larger groups bear more of it
    #: before their neighbourhoods suffer.
    global_strengths: tuple[float, float] = (3.0, 10.0)
    global_strength_points: tuple[int, int] = (10_000, 60_000)
    #: The term is slow beside the other forces, so one impulse serves for this many steps.
    global_interval: int = 3

    # The preconditioned descent.
    #: The momentum under early exaggeration, and after a step that went uphill, where it calms a
    #: map that has overshot its size.
    early_momentum: float = 0.9
    #: The momentum falls to this at the end, so that the map comes to rest.
    last_momentum: float = 0.6
    #: A margin below the stable rate, ``1 + momentum``.
    share_of_stable_rate: float = 0.95
    #: Added to the preconditioner, which is near zero for a point far from all its neighbours.
    damping: float = 0.1
    #: Bounds the step of such a point.
    longest_step: float = 3.0
    #: Shares of the late steps: over which the exaggeration fades, and the momentum falls.
    easing: float = 0.25
    settling: float = 0.18

    # The original descent, with van der Maaten's momenta, and a bound on a step against explosions.
    classic_momenta: tuple[float, float] = (0.5, 0.8)
    classic_longest_step: float = 5.0
    #: Any rate near this already makes every step the longest. Higher ones would overflow.
    highest_rate: float = 1e12


OPTIONS = Options()


def step_counts(
    n_points: int,
    max_iter: int | Literal["auto"],
    n_early: int | Literal["auto"],
    *,
    is_classic: bool,
    from_noise: bool,
) -> tuple[int, int]:
    """The number of all steps, and of the early ones among them."""
    early, late = OPTIONS.classic_early_steps, OPTIONS.classic_late_steps
    if not is_classic:
        early = OPTIONS.early_steps_from_noise if from_noise else OPTIONS.early_steps
        late = round(OPTIONS.late_steps * min(max(OPTIONS.few_points / n_points, 1), 2))
    if n_early != "auto":
        early = n_early
    elif max_iter != "auto" and (not is_classic or max_iter < early):
        early = min(max_iter * early // (early + late), OPTIONS.classic_early_steps)
    n_steps = early + late if max_iter == "auto" else max_iter
    return n_steps, min(early, n_steps)


def late_exaggeration(asked: float | Literal["auto"], n_points: int) -> float:
    """The exaggeration after the early steps."""
    if asked != "auto":
        return asked
    sizes = np.log(OPTIONS.late_exaggeration_points)
    return float(np.interp(np.log(n_points), sizes, OPTIONS.late_exaggerations))


def approximation_for(
    angle: float | Literal["auto"], n_points: int, perplexity: float
) -> Approximation:
    """The Barnes-Hut tree for a given angle, and otherwise what is quickest at this size."""
    if angle != "auto":
        return Approximation(angle)
    share = float(np.interp(n_points, OPTIONS.light_share_points, OPTIONS.light_shares))
    lightest = share / max(perplexity, OPTIONS.least_sampled_perplexity)
    is_sampled = n_points >= OPTIONS.few_points
    return Approximation(OPTIONS.angle, OPTIONS.spacing, lightest if is_sampled else 0)


def is_large(n_rows: int) -> bool:
    return n_rows >= OPTIONS.lean_rows


def lean_counts(
    angle: float | Literal["auto"], n_rows: int, perplexity: Perplexity
) -> tuple[int, int] | None:
    """How many neighbours a row finds and how many it keeps, if a fit is large enough to sample."""
    if angle != "auto" or not is_large(n_rows):
        return None
    scale = max(np.max(perplexity), OPTIONS.least_sampled_perplexity)
    return round(OPTIONS.lean_neighbors * scale), round(OPTIONS.lean_edges * scale)


@stage("Coarsening")
def point_order(graph: NeighborGraph) -> IndexArray:
    """The order in which the optimiser holds the points. A few fit the cache in any order."""
    if graph.n_samples < OPTIONS.few_points:
        return np.arange(graph.n_samples, dtype=np.int32)
    return locality_order(graph.n_samples, coarser_levels(rank_affinity(graph)))
