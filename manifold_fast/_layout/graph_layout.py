"""The layout of a weighted graph, as UMAP and LargeVis define it.

The objective is the sum over directed edges of

    w_ij * (log q_ij + n_negatives * strength * E_k log(1 - q_ik)),    q = 1 / (1 + a * d**(2 * b)),

where the negative sample k is drawn by a power of its degree. It is multilevel: coarser graphs are
laid out first, which keeps a cluster from settling in two places. The repulsion rises from nearly
zero, which keeps a continuous manifold from tearing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._graph.coarsening import Level, coarser_levels, diffuse, locality_order
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.global_term import GlobalTerm
from manifold_fast._layout.initialization import Init, initial_layout, rescaled_start
from manifold_fast._layout.negative_sampling import Anchors, Gradient, Loss, PairLaw, Pairs, descend
from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._progress import progress, stage
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Positive, Seed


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
    unit: Positive = 1.0


@dataclass(frozen=True)
class _Options:
    #: The samples for each point in an epoch. Twice as many of either add under 0.01 to the recall.
    n_positives: int = 8
    n_negatives: int = 32
    #: The table of negatives rounds each chance to whole entries. The errors cancel among many
    #: points, and a small graph gets a longer table.
    least_table: int = 2**15
    #: Small maps are cheap and gain from many epochs. Large ones start from their coarse graphs.
    point_epochs: int = 3_000_000
    epochs: tuple[int, int] = (120, 500)
    #: As a share of the map's extent. Steps then shrink to zero along a parabola.
    first_step: float = 1 / 16
    #: A coarse graph gets few epochs, so its steps are longer.
    coarse_epochs: int = 50
    coarse_step_factor: float = 2
    #: The repulsion between groups for a unit of attraction: 1 for this many groups, within these
    #: bounds. Few groups lie far apart, where attraction has faded and little repulsion tears them.
    groups_per_repulsion: int = 2000
    coarse_repulsion: tuple[float, float] = (0.1, 2.5)
    #: A coarser graph than this says too little about the arrangement.
    fewest_coarse_points: int = 100
    #: Smoothing along the graph shortens a long manifold, and leaves separate clusters in place.
    #: Beyond two axes clusters can pass each other, and need ever less of it.
    diffusion_steps: int = 150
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
    #: The repulsion rises geometrically from this share of its strength, over this share of the
    #: epochs. The pairs are for the least and the most default epochs: a short run has no time to
    #: grow from a contracted map.
    first_repulsion: tuple[float, float] = (0.1, 0.002)
    rising_share: tuple[float, float] = (0.15, 0.6)
    #: The global term's strength, a factor on it for each unit of weight, and the epochs for which
    #: it is held.
    global_strength: float = 36
    global_gain: float = 0.8
    global_interval: int = 6
    #: A greater weight already outweighs all else, and would overflow.
    most_global_weight: float = 1e6


_OPTIONS = _Options()
#: UMAP's law at its default parameters. It also lays out the coarse graphs of `multilevel_start`.
UMAP_LAW = ForceLaw(
    1.58, 0.9, 1.0, epsilon=0.001, gradient_clip=4.0, n_negatives=5, degree_power=0.0, extent=8.0
)


def default_epochs(n_points: int) -> int:
    return int(np.clip(_OPTIONS.point_epochs // n_points, *_OPTIONS.epochs))


def global_gradient(term: GlobalTerm, weight: float) -> Gradient:
    """The global term as the optimiser takes it."""

    def gradient_of(layout: FloatArray) -> FloatArray:
        gradient = np.zeros_like(layout)
        term.add_gradient(layout, gradient, _OPTIONS.global_strength)
        return gradient * (_OPTIONS.global_gain * min(weight, _OPTIONS.most_global_weight))

    return Gradient(gradient_of, interval=_OPTIONS.global_interval)


def embed_graph(
    points: Points,
    affinity: sp.csr_array,
    law: ForceLaw,
    init: Init | AnchoredStart,
    n_components: int,
    *,
    n_epochs: int,
    learning_rate: float,
    random_state: Seed,
    skeleton: sp.csr_array | None = None,
    terms: Sequence[Gradient] = (),
) -> FloatArray:
    """The coordinates of the points: `sampled_layout`, from an initialisation that suits it."""
    if len(points) == 1:
        return np.zeros((1, n_components))
    is_given, random = not isinstance(init, str), check_random_state(random_state)
    if isinstance(init, AnchoredStart):
        start, anchors = init.in_unit(law.unit)
        return sampled_layout(
            affinity,
            start,
            law,
            n_epochs=n_epochs,
            learning_rate=learning_rate,
            seed=random.randint(2**31 - 1),
            coarse_first=False,
            skeleton=skeleton,
            terms=terms,
            anchors=anchors,
        )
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
    start = limit * np.tanh(start / limit)
    return sampled_layout(
        affinity,
        start,
        law,
        n_epochs=n_epochs,
        learning_rate=learning_rate,
        seed=random.randint(2**31 - 1),
        coarse_first=not is_given,
        skeleton=skeleton,
        repulsion_shares=1.0 if is_given else _rising_repulsion(n_epochs),
        terms=terms,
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
    repulsion_shares: FloatArray | float = 1.0,
    terms: Sequence[Gradient] = (),
    anchors: Anchors | None = None,
) -> FloatArray:
    """The layout of a symmetric float32 graph.

    ``coarse_first`` begins with the coarser graphs. They come from ``skeleton``, if one is given:
    a sparser graph of the strongest edges. ``repulsion_shares`` scales the repulsion of each epoch.
    The start, further ``terms`` and the ``anchors`` are in the law's unit. The result is not.
    """
    skeleton = affinity if skeleton is None else skeleton
    with stage("Coarsening"):
        levels = list(coarser_levels(skeleton))
        order = locality_order(len(start), levels)
    first_step = learning_rate * law.extent * _OPTIONS.first_step
    if coarse_first and n_epochs:
        start = _coarse_layout(start, skeleton, levels, order, law, first_step, seed)
    del levels

    negatives, repulsion = _negatives(affinity, order, law)
    pairs = pair_terms(affinity, law, negatives, repulsion_shares, repulsion)
    steps = _steps(first_step, n_epochs)
    with progress("Epochs", n_epochs) as advance:
        layout = descend(
            start, order, [*pairs, *terms], steps, seed, anchors=anchors, advance=advance
        )
    return layout * law.unit


def multilevel_start(
    affinity: sp.csr_array, start: FloatArray, random_state: Seed, *, spread: float
) -> FloatArray:
    """A start of this ``spread``, rearranged by a layout of the coarser graphs."""
    law, random = UMAP_LAW, check_random_state(random_state)
    with stage("Coarsening"):
        levels = list(coarser_levels(affinity))
        order = locality_order(len(start), levels)
    steps = law.extent * _OPTIONS.first_step, random.randint(2**31 - 1)
    layout = _coarse_layout(start * (law.extent / spread), affinity, levels, order, law, *steps)
    return rescaled_start(layout, random, spread=spread)


def _rising_repulsion(n_epochs: int) -> FloatArray:
    """The share of the repulsion in each epoch. Folds and crossings come undone while it is low."""
    log_first = np.interp(n_epochs, _OPTIONS.epochs, np.log(_OPTIONS.first_repulsion))
    n_rising = n_epochs * np.interp(n_epochs, _OPTIONS.epochs, _OPTIONS.rising_share)
    return np.exp(np.interp(np.arange(n_epochs), [0, n_rising], [log_first, 0]))


def _steps(first: float, n_epochs: int) -> FloatArray:
    return first * np.linspace(1, 0, n_epochs, endpoint=False, dtype=np.float32) ** 2


def pair_terms(
    affinity: sp.csr_array,
    law: ForceLaw,
    negatives: IndexArray,
    weight: FloatArray | float,
    scale: FloatArray | float = 1.0,
) -> list[Pairs]:
    """Attraction and repulsion. The latter has a ``weight`` by epoch and a ``scale`` by point."""
    clip = law.gradient_clip / (law.strength or 1)
    repulsion = PairLaw(Loss.LOG_DISSIMILARITY, law.a, law.b, law.epsilon, clip)
    return [
        Pairs(PairLaw(Loss.LOG_SIMILARITY, law.a, law.b), affinity, _OPTIONS.n_positives),
        Pairs(repulsion, negatives, _OPTIONS.n_negatives, law.strength * weight, scale),
    ]


def _negatives(
    affinity: sp.csr_array, order: IndexArray, law: ForceLaw
) -> tuple[IndexArray, FloatArray]:
    """The table that negatives are drawn from, and each point's weight on repulsion."""
    size = block_rows(affinity.nnz // len(order))
    sums = map_blocks(lambda block: affinity[block].sum(axis=1), len(order), size)
    degrees = np.concatenate(list(sums))
    chances = degrees**law.degree_power
    ends = np.cumsum(chances.take(order), dtype=np.float64)
    n_entries = len(order) * -(-_OPTIONS.least_table // len(order))
    n_before = np.rint(ends * (n_entries / ends[-1])).astype(np.intp)
    negatives = order.repeat(np.diff(n_before, prepend=0))

    # An edge attracts both of its ends. A point is repelled by its own negatives, and as the
    # negative of others.
    as_negative = chances * np.float32(degrees.sum() / ends[-1])
    shares = (degrees + as_negative) / (2 * np.maximum(degrees, degrees.mean() / 100 or 1))
    return negatives, np.where(degrees > 0, law.n_negatives * shares, 0).astype(np.float32)


def _group_means(values: FloatArray, groups: IndexArray) -> FloatArray:
    ones, offsets = np.ones(len(groups), np.float32), np.arange(len(groups) + 1, dtype=np.int32)
    members = sp.csc_array((ones, groups, offsets))
    return (members @ values) / (members @ ones)[:, None]


@stage("Coarse layout")
def _coarse_layout(
    start: FloatArray,
    skeleton: sp.csr_array,
    levels: list[Level],
    order: IndexArray,
    law: ForceLaw,
    first_step: float,
    seed: int,
) -> FloatArray:
    """A start from laying out every other coarse graph, the coarsest first."""
    large = takewhile(
        lambda level: level.affinity.shape[0] >= _OPTIONS.fewest_coarse_points, levels
    )
    stages = [
        Level(second.groups.take(first.groups), second.affinity)
        for first, second in zip(large, large, strict=False)
    ] or [Level(np.arange(len(start), dtype=np.int32), skeleton)]

    # A group starts at the mean of its members, and is listed as a negative once for each point.
    starts, negatives = [start], [order]
    for groups, _ in stages:
        starts.append(_group_means(starts[-1], groups))
        negatives.append(groups.take(negatives[-1]))

    n_steps = round(_OPTIONS.diffusion_steps * min(2 / start.shape[1], 1) ** 2)
    diffused = diffuse(starts[-1], stages[-1].affinity, n_steps)
    layout: FloatArray = diffused + _OPTIONS.member_offset * (starts[-1] - diffused)

    steps = _steps(first_step * _OPTIONS.coarse_step_factor, _OPTIONS.coarse_epochs)
    for groups, affinity in reversed(stages):
        listed, centres = negatives.pop(), starts.pop()
        group_order = listed[np.r_[True, listed[1:] != listed[:-1]]]
        share = np.clip(len(layout) / _OPTIONS.groups_per_repulsion, *_OPTIONS.coarse_repulsion)
        terms = pair_terms(affinity, law, listed, min(law.n_negatives, share / (law.strength or 1)))
        layout = descend(layout, group_order, terms, steps, seed)
        shifts = layout - _OPTIONS.member_offset * centres
        layout = shifts.take(groups, axis=0) + _OPTIONS.member_offset * starts[-1]
    return layout
