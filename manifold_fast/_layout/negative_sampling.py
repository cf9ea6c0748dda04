"""The optimiser of UMAP and LargeVis: links attract, and randomly drawn points repel.

The objective is the sum over directed edges of

    w_ij * (log q_ij + n_negatives * strength * E_k log(1 - q_ik)),    q = 1 / (1 + a * d**(2 * b)),

where the negative k is drawn by a power of its degree.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.graphs import Level, coarser_levels, diffuse, nested_order
from manifold_fast._progress import progress
from manifold_fast._types import FloatArray, IndexArray

# What acts on a point in one epoch. Twice as much of either adds under 0.01 to the recall.
_LINKS = 8
_REPELLERS = 32
# Links are drawn for enough rounds to draw each edge twice on average, within these bounds.
_ROUNDS = (8, 16)
# Small maps are cheap and gain from many epochs. Large ones start from their coarse graphs.
_POINT_EPOCHS = 3_000_000
_EPOCHS = (120, 500)
_EPOCHS_PER_REPORT = 10
# As a share of the map's extent. Steps then shrink to zero along a parabola.
_FIRST_STEP = 1 / 16
_COARSE_EPOCHS = 50
_COARSE_STEP_FACTOR = 2
# Groups repel at most this strongly for a unit of pull, so that they can still pass each other.
_COARSE_REPULSION = 2.5
# Enough to gather a cluster that PCA smears over others, and too few to bend a long manifold.
# Beyond two axes clusters can pass each other, and need ever less of it.
_DIFFUSION_STEPS = 20
_FEWEST_COARSE_POINTS = 100
# The members of a group part along their offsets in the start, shrunk by this factor.
_MEMBER_OFFSET = 0.05


@dataclass(frozen=True)
class ForceLaw:
    """All that tells one sampled method from another. Lengths are multiples of ``unit``."""

    a: float
    b: float
    strength: float
    #: Added to a squared distance where it divides the repulsion.
    softening: float
    #: The length to which one repulsion is cut.
    strongest: float
    n_negatives: int
    degree_power: float
    #: About the standard deviation of a map in which the forces balance.
    extent: float
    unit: float = 1.0


def default_epochs(n_points: int) -> int:
    return int(np.clip(_POINT_EPOCHS // n_points, *_EPOCHS))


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
    """Lay out a symmetric float32 graph, from a start that is in the law's unit.

    ``coarse_first`` moves whole groups of points before single ones, which keeps a cluster from
    settling in two places. The groups come from ``skeleton``, if the graph has a sparser one.
    """
    skeleton = affinity if skeleton is None else skeleton
    levels = list(coarser_levels(skeleton))
    order = nested_order(len(start), [level.groups for level in levels])
    descent = _Descent(law, learning_rate * law.extent * _FIRST_STEP, seed)
    if coarse_first and n_epochs:
        start = _settle_groups(start, skeleton, levels, order, descent)
    del levels

    repellers, repulsion = _negatives(affinity, order, law)
    with progress("Epochs", n_epochs) as advance:
        layout = descent.run(affinity, start, order, repellers, repulsion, n_epochs, advance)
    return layout * law.unit


def place_by_attraction(
    indices: IndexArray, weights: FloatArray, layout: FloatArray, law: ForceLaw
) -> FloatArray:
    """Where the pulls on new points balance. Their neighbours' places already hold the push."""
    placed = np.empty((len(indices), layout.shape[1]), layout.dtype)
    _native.kernels.place_by_attraction(
        indices, weights, layout, _kernel_law(law), law.unit, placed
    )
    return placed


def _kernel_law(law: ForceLaw) -> dict[str, float]:
    return vars(law) | {"epsilon": law.softening, "gradient_clip": law.strongest}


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
        repellers: IndexArray,
        repulsion: FloatArray,
        n_epochs: int,
        advance: Callable[[int], object] = lambda steps: None,
    ) -> FloatArray:
        n_rounds = int(np.clip(2 * affinity.nnz // (_LINKS * len(start)), *_ROUNDS))
        optimizer = _native.kernels.NegativeSampling(
            *_native.sparse_parts(affinity),
            order,
            repellers,
            repulsion,
            np.ascontiguousarray(start, np.float32),
            _kernel_law(self.law),
            {
                "n_positives": _LINKS,
                "n_rounds": n_rounds,
                "n_negatives": _REPELLERS,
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
    """Points listed as often as they are drawn, and each point's repulsion for a unit of pull."""
    degrees = (affinity @ np.ones(len(order), np.float32)).astype(np.float64)
    chances = degrees**law.degree_power
    ends = np.cumsum(chances[order])
    marks = (np.arange(len(order)) + 0.5) * (ends[-1] / len(order))
    repellers = order[np.searchsorted(ends, marks)]

    # An edge pulls both of its ends. A point is pushed by its own negatives, and as the negative
    # of others.
    as_negative = chances * (degrees.sum() / ends[-1])
    shares = (degrees + as_negative) / (2 * np.maximum(degrees, degrees.mean() / 100 or 1))
    return repellers, np.where(degrees > 0, law.n_negatives * shares, 0).astype(np.float32)


def _settle_groups(
    start: FloatArray,
    skeleton: sp.csr_array,
    levels: list[Level],
    order: IndexArray,
    descent: _Descent,
) -> FloatArray:
    """Lay out every other coarse graph, from the coarsest down, each from the one before."""
    large = takewhile(lambda level: level.affinity.shape[0] >= _FEWEST_COARSE_POINTS, levels)
    stages = [
        Level(second.groups[first.groups], second.affinity)
        for first, second in zip(large, large, strict=False)
    ] or [Level(np.arange(len(start), dtype=np.int32), skeleton)]

    # A group starts at the mean of its members, and is listed as a repeller once for each point.
    starts, repellers = [start], [order]
    for groups, _ in stages:
        sizes = np.bincount(groups)
        starts.append(np.column_stack([np.bincount(groups, axis) / sizes for axis in starts[-1].T]))
        repellers.append(groups[repellers[-1]])

    n_steps = round(_DIFFUSION_STEPS * min(2 / start.shape[1], 1) ** 2)
    diffused = diffuse(starts[-1], stages[-1].affinity, n_steps)
    layout: FloatArray = diffused + _MEMBER_OFFSET * (starts[-1] - diffused)

    law = descent.law
    push = min(law.n_negatives, _COARSE_REPULSION / (law.strength or 1))
    descent = replace(descent, first_step=descent.first_step * _COARSE_STEP_FACTOR)
    for groups, affinity in reversed(stages):
        listed, centres = repellers.pop(), starts.pop()
        group_order = listed[np.diff(listed, prepend=-1) != 0]
        repulsion = np.full(len(layout), push, np.float32)
        layout = descent.run(affinity, layout, group_order, listed, repulsion, _COARSE_EPOCHS)
        anchors = layout - _MEMBER_OFFSET * centres
        layout = anchors.take(groups, axis=0) + _MEMBER_OFFSET * starts[-1]
    return layout
