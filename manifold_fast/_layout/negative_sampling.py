"""The negative-sampling optimiser: Adam steps on a list of terms.

Each point descends the sum of its own terms. A sampled term is the *mean* loss between the point
and its samples, so any other term is to be measured against the pull of one average edge.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._types import FloatArray, IndexArray, Mask

# Edges are drawn ahead for enough epochs to draw each twice, within these bounds.
_ROUNDS = (8, 16)
# That rounds their weights to whole draws. A small graph can afford finer ones: as many rounds as
# make this many points, up to a limit.
_LEAST_POINT_ROUNDS, _MOST_ROUNDS = 2**14, 256
# The draws are most of a large fit's memory. Drawing each edge once leaves its map as good.
_MANY_POINTS, _ROUNDS_OF_MANY = 200_000, (3, 16)
_EPOCHS_PER_REPORT = 10
# A stiffer spring would overflow Adam's second moment, and hold its point no closer.
_MOST_STIFFNESS = 1e8


class Loss(IntEnum):
    """What a pair of points descends, given their similarity q."""

    LOG_SIMILARITY = 0  #: -log q
    LOG_DISSIMILARITY = 1  #: -log(1 - q)
    SIMILARITY = 2  #: -q, with b = 1


@dataclass(frozen=True)
class PairLaw:
    """The loss of two points at the distance d, which are similar by 1 / (1 + a * d**(2 * b))."""

    loss: Loss
    a: float
    b: float = 1.0
    #: Added to a squared distance where it divides the force of ``LOG_DISSIMILARITY``.
    epsilon: float = 0.0
    #: The length to which that force is cut, before it is weighted.
    gradient_clip: float = np.inf


class Pairs(NamedTuple):
    """A sampled term: each point's mean loss with some other points."""

    law: PairLaw
    #: A float32 graph, whose edges are drawn by their weights, or a list of negative samples that
    #: is drawn from uniformly and should follow the locality order.
    partners: sp.csr_array | IndexArray
    #: For each point and epoch. A multiple of four.
    n_samples: int
    #: The term's weight: one number, or one for each epoch.
    weight: FloatArray | float = 1.0
    #: A factor on the weight: one number, or one for each point.
    scale: FloatArray | float = 1.0


class Gradient(NamedTuple):
    """A term that the caller differentiates. Its gradient is held for ``interval`` epochs."""

    #: From the layout to an array of its shape.
    of: Callable[[FloatArray], FloatArray]
    first_epoch: int = 0
    interval: int = _EPOCHS_PER_REPORT
    #: A warm restart, for a late term that reshapes the map: at ``first_epoch`` the steps return to
    #: this share of the first, and then fall along a straight line.
    restart: float = 0.0


class Anchors(NamedTuple):
    """The term ``weight / 2 * |y - coordinates|**2``. An infinite weight pins a point there."""

    #: Of the layout's shape, with NaN in the rows that have no anchor.
    coordinates: FloatArray
    #: One number, or one for each point.
    weight: FloatArray | float = np.inf


Term: TypeAlias = Pairs | Gradient


def _round_count(n_points: int, epochs_per_sweep: float) -> int:
    """For how many epochs edges are drawn ahead, given how many it takes to draw each once."""
    if n_points >= _MANY_POINTS:
        return int(np.clip(np.ceil(epochs_per_sweep), *_ROUNDS_OF_MANY))
    affordable = min(_LEAST_POINT_ROUNDS // n_points, _MOST_ROUNDS)
    return max(int(np.clip(2 * epochs_per_sweep, *_ROUNDS)), affordable)


def descend(
    start: FloatArray,
    order: IndexArray,
    terms: Sequence[Term],
    steps: FloatArray,
    seed: int,
    *,
    anchors: Anchors | None = None,
    is_free: Mask | None = None,
    advance: Callable[[int], object] = lambda n_epochs: None,
) -> FloatArray:
    """The float32 layout after one epoch for each step length.

    ``order`` is a locality order of the points. A point is pinned by its anchor, or where it starts
    if ``is_free`` leaves it out. Pinned points act on the others, and cost no work.
    """
    layout, n_free = np.array(start, np.float32, order="C"), len(start)
    stiffness, pull = np.zeros(len(start), np.float32), np.zeros(start.shape, np.float32)
    if anchors is not None:
        weights = np.where(np.isnan(anchors.coordinates).any(axis=1), 0, anchors.weight)
        is_pinned = np.isinf(weights)
        layout[is_pinned] = anchors.coordinates[is_pinned]
        is_free = ~is_pinned if is_free is None else is_free & ~is_pinned
        stiffness[:] = np.minimum(weights, _MOST_STIFFNESS)
        pull[:] = stiffness[:, None] * np.nan_to_num(anchors.coordinates)
    if is_free is not None:
        order, n_free = order[np.argsort(~is_free[order], kind="stable")], int(is_free.sum())

    optimizer = _native.kernels.NegativeSampling(layout, order, n_free)
    if anchors is not None:
        optimizer.set_linear_forces(pull, stiffness)
    sampled = [term for term in terms if isinstance(term, Pairs)]
    schedule = np.empty((len(steps), len(sampled)), np.float32)
    for column, (law, partners, n_samples, weight, scale) in enumerate(sampled):
        schedule[:, column] = weight
        scales = np.full(len(start), scale, np.float32)
        term = law.loss, vars(law), n_samples, scales, seed + column
        if isinstance(partners, np.ndarray):
            optimizer.add_negatives(*term, partners)
        else:
            n_rounds = _round_count(len(start), partners.nnz / (n_samples * len(start)))
            optimizer.add_edges(*term, *_native.sparse_parts(partners), n_rounds)

    given = [term for term in terms if isinstance(term, Gradient)]
    for _, first, _, restart in given:
        if restart:
            shares = np.linspace(restart, 0, len(steps[first:]), endpoint=False)
            steps = np.r_[steps[:first], steps[:1] * shares]
    refreshes = [range(term.first_epoch, len(steps), term.interval) for term in given]
    stops = {len(steps)}.union(range(0, len(steps), _EPOCHS_PER_REPORT), *refreshes)
    gradients: dict[int, FloatArray] = {}
    for first, end in pairwise(sorted(stops)):
        if due := [i for i, epochs in enumerate(refreshes) if first in epochs]:
            optimizer.read(layout)
            gradients |= {i: given[i].of(layout).astype(np.float32) for i in due}
            optimizer.set_linear_forces(pull - sum(gradients.values()), stiffness)
        optimizer.run(steps[first:end].astype(np.float32), schedule[first:end])
        advance(end - first)
    optimizer.read(layout)
    return layout
