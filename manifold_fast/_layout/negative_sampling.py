"""Layout by negative sampling, the optimiser of UMAP and LargeVis.

The objective is the sum over directed edges of

    w_ij * (log q_ij + n_negatives * strength * E_k log(1 - q_ik)),    q = 1 / (1 + a * d**(2 * b)),

where the negative sample k is drawn by a power of its degree. It is multilevel: coarser graphs are
laid out first, which keeps a cluster from settling in two places.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast import _native
from manifold_fast._graph.coarsening import Level, coarser_levels, diffuse, locality_order
from manifold_fast._layout.initialization import Init, initial_layout, rescaled_start
from manifold_fast._progress import progress
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Seed


@dataclass(frozen=True)
class ForceLaw:
    """The attraction and repulsion of one method. Lengths are multiples of ``unit``."""

    a: float
    b: float
    strength: float
    #: Added to a squared distance where it divides the repulsion.
    epsilon: float
    #: The length to which one repulsion is cut.
    gradient_clip: float
    n_negatives: int
    degree_power: float
    #: About the standard deviation of a map in which the forces balance.
    extent: float
    unit: float = 1.0


@dataclass(frozen=True)
class _Options:
    #: The samples for each point in an epoch. Twice as many of either add under 0.01 to the recall.
    n_positives: int = 8
    n_negatives: int = 32
    #: Positives are drawn ahead for enough rounds to draw each edge twice, within these bounds.
    rounds: tuple[int, int] = (8, 16)
    #: Small maps are cheap and gain from many epochs. Large ones start from their coarse graphs.
    point_epochs: int = 3_000_000
    epochs: tuple[int, int] = (120, 500)
    #: As a share of the map's extent. Steps then shrink to zero along a parabola.
    first_step: float = 1 / 16
    #: A coarse graph gets few epochs, so its steps are longer.
    coarse_epochs: int = 50
    coarse_step_factor: float = 2
    #: The most repulsion for a unit of attraction between groups, so that they can pass each other.
    coarse_repulsion: float = 2.5
    #: A coarser graph than this says too little about the arrangement.
    fewest_coarse_points: int = 100
    #: Enough to gather a cluster that PCA smears over others, and too few to bend a long manifold.
    #: Beyond two axes clusters can pass each other, and need ever less of it.
    diffusion_steps: int = 20
    #: The members of a group separate along their initial offsets, shrunk by this factor.
    member_offset: float = 0.05
    #: The initial spread as a share of the extent. A wider one tears, as attraction fades with
    #: distance. A much narrower one loses its arrangement, which matters least where it is random.
    initial_shares: dict[str, float] = field(
        default_factory=lambda: {"pca": 1.0, "spectral": 0.5, "given": 0.5, "random": 0.1}
    )
    #: Maps widen as a power of the points up to this many, and narrow as a power of the axes.
    full_size: int = 10_000
    growth_with_points: float = 1 / 8
    shrinkage_with_axes: float = 1 / 4
    #: A point that starts more spreads out than this would never come in.
    initial_limit: float = 4


_OPTIONS = _Options()
_EPOCHS_PER_REPORT = 10


def default_epochs(n_points: int) -> int:
    return int(np.clip(_OPTIONS.point_epochs // n_points, *_OPTIONS.epochs))


def embed_graph(
    points: Points,
    affinity: sp.csr_array,
    law: ForceLaw,
    init: Init,
    n_components: int,
    *,
    n_epochs: int,
    learning_rate: float,
    random_state: Seed,
    skeleton: sp.csr_array | None = None,
) -> FloatArray:
    """The coordinates of the points: `sampled_layout`, from an initialisation that suits it."""
    if len(points) == 1:
        return np.zeros((1, n_components))
    is_given, random = not isinstance(init, str), check_random_state(random_state)
    share = _OPTIONS.initial_shares["given" if is_given else str(init)]
    share *= min(len(points) / _OPTIONS.full_size, 1) ** _OPTIONS.growth_with_points
    spread = law.extent * (share * (2 / n_components) ** _OPTIONS.shrinkage_with_axes)
    sparsest = affinity if skeleton is None else skeleton
    start = initial_layout(init, points, sparsest, n_components, random, spread=spread)
    if n_epochs == 0:
        return start
    if is_given:
        start = rescaled_start(start, random, spread=spread)
    limit = _OPTIONS.initial_limit * spread
    return sampled_layout(
        affinity,
        limit * np.tanh(start / limit),
        law,
        n_epochs=n_epochs,
        learning_rate=learning_rate,
        seed=random.randint(2**31 - 1),
        coarse_first=not is_given,
        skeleton=skeleton,
    )


def sampled_layout(
    affinity: sp.csr_array,
    start: FloatArray,
    law: ForceLaw,
    *,
    n_epochs: int,
    learning_rate: float,
    seed: int,
    coarse_first: bool,
    skeleton: sp.csr_array | None = None,
) -> FloatArray:
    """The layout of a symmetric float32 graph, from a start that is in the law's unit.

    ``coarse_first`` begins with the coarser graphs. They come from ``skeleton``, if one is given:
    a sparser graph of the strongest edges.
    """
    skeleton = affinity if skeleton is None else skeleton
    levels = list(coarser_levels(skeleton))
    order = locality_order(len(start), levels)
    descent = _Descent(law, learning_rate * law.extent * _OPTIONS.first_step, seed)
    if coarse_first and n_epochs:
        start = _coarse_layout(start, skeleton, levels, order, descent)
    del levels

    negatives, repulsion = _negatives(affinity, order, law)
    with progress("Epochs", n_epochs) as advance:
        layout = descent.run(affinity, start, order, negatives, repulsion, n_epochs, advance)
    return layout * law.unit


@dataclass(frozen=True)
class _Descent:
    law: ForceLaw
    first_step: float
    seed: int

    def run(
        self,
        affinity: sp.csr_array,
        start: FloatArray,
        order: IndexArray,
        negatives: IndexArray,
        repulsion: FloatArray,
        n_epochs: int,
        advance: Callable[[int], object] = lambda steps: None,
    ) -> FloatArray:
        n_rounds = int(
            np.clip(2 * affinity.nnz // (_OPTIONS.n_positives * len(start)), *_OPTIONS.rounds)
        )
        optimizer = _native.kernels.NegativeSampling(
            *_native.sparse_parts(affinity),
            order,
            negatives,
            repulsion,
            np.ascontiguousarray(start, np.float32),
            vars(self.law),
            {
                "n_positives": _OPTIONS.n_positives,
                "n_rounds": n_rounds,
                "n_negatives": _OPTIONS.n_negatives,
                "seed": self.seed,
            },
        )
        steps = self.first_step * np.linspace(1, 0, n_epochs, endpoint=False, dtype=np.float32) ** 2
        for first in range(0, n_epochs, _EPOCHS_PER_REPORT):
            optimizer.run(some_steps := steps[first : first + _EPOCHS_PER_REPORT])
            advance(len(some_steps))
        layout = np.empty(start.shape, np.float32)
        optimizer.read(layout)
        return layout


def _negatives(
    affinity: sp.csr_array, order: IndexArray, law: ForceLaw
) -> tuple[IndexArray, FloatArray]:
    """The table that negatives are drawn from, and each point's weight on repulsion."""
    degrees = (affinity @ np.ones(len(order), np.float32)).astype(np.float64)
    chances = degrees**law.degree_power
    ends = np.cumsum(chances[order])
    marks = (np.arange(len(order)) + 0.5) * (ends[-1] / len(order))
    negatives = order[np.searchsorted(ends, marks)]

    # An edge attracts both of its ends. A point is repelled by its own negatives, and as the
    # negative of others.
    as_negative = chances * (degrees.sum() / ends[-1])
    shares = (degrees + as_negative) / (2 * np.maximum(degrees, degrees.mean() / 100 or 1))
    return negatives, np.where(degrees > 0, law.n_negatives * shares, 0).astype(np.float32)


def _coarse_layout(
    start: FloatArray,
    skeleton: sp.csr_array,
    levels: list[Level],
    order: IndexArray,
    descent: _Descent,
) -> FloatArray:
    """A start from laying out every other coarse graph, the coarsest first."""
    large = takewhile(
        lambda level: level.affinity.shape[0] >= _OPTIONS.fewest_coarse_points, levels
    )
    stages = [
        Level(second.groups[first.groups], second.affinity)
        for first, second in zip(large, large, strict=False)
    ] or [Level(np.arange(len(start), dtype=np.int32), skeleton)]

    # A group starts at the mean of its members, and is listed as a negative once for each point.
    starts, negatives = [start], [order]
    for groups, _ in stages:
        sizes = np.bincount(groups)
        starts.append(np.column_stack([np.bincount(groups, axis) / sizes for axis in starts[-1].T]))
        negatives.append(groups[negatives[-1]])

    n_steps = round(_OPTIONS.diffusion_steps * min(2 / start.shape[1], 1) ** 2)
    diffused = diffuse(starts[-1], stages[-1].affinity, n_steps)
    layout: FloatArray = diffused + _OPTIONS.member_offset * (starts[-1] - diffused)

    law = descent.law
    weight = min(law.n_negatives, _OPTIONS.coarse_repulsion / (law.strength or 1))
    descent = replace(descent, first_step=descent.first_step * _OPTIONS.coarse_step_factor)
    for groups, affinity in reversed(stages):
        listed, centres = negatives.pop(), starts.pop()
        group_order = listed[np.diff(listed, prepend=-1) != 0]
        repulsion = np.full(len(layout), weight, np.float32)
        layout = descent.run(
            affinity, layout, group_order, listed, repulsion, _OPTIONS.coarse_epochs
        )
        anchors = layout - _OPTIONS.member_offset * centres
        layout = anchors.take(groups, axis=0) + _OPTIONS.member_offset * starts[-1]
    return layout
