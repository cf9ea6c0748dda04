"""Kruskal's stress, and its minimisation by majorisation (SMACOF).

The raw stress is the sum over pairs of ``w (d - t)²``: ``d`` is the distance in the layout, ``t``
its target and ``w`` its weight. Guttman's transform moves the points by ``V⁺ f``, where ``V`` is
the Laplacian of the weights and the force ``f`` is minus half the gradient. It never raises the
stress. Inside, a layout has a row for each coordinate, and is in a unit near the targets' size.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.linalg

from manifold_fast import _native
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._input.centring import power_of_two
from manifold_fast._progress import progress
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, IndexArray

# The monotone map from dissimilarities to targets is kept at this many places.
_KNOTS = 512
# A new point stops at steps of this share of the layout's size.
_PLACING_TOLERANCE, _PLACING_STEPS = 1e-6, 300


class _State(NamedTuple):
    layout: FloatArray
    forces: FloatArray
    stress: float
    squares: float  # the sum of w d²


@dataclass(frozen=True, eq=False)
class StressFit:
    layout: FloatArray
    raw_stress: float
    #: Kruskal's Stress-1.
    normalized_stress: float
    n_iter: int


class Stress(ABC):
    """A stress function. ``weights`` are None for all ones, or zero on the diagonal and at NaN."""

    #: The scale by which the dissimilarities were divided.
    unit = 1.0
    #: If given, each row's first duplicate, with which it shares its coordinates.
    first: IndexArray | None = None

    def __init__(self, weights: FloatArray | None) -> None:
        self._inverse = None if weights is None else _laplacian_inverse(weights)

    @abstractmethod
    def _evaluate(self, layout: FloatArray) -> _State: ...

    def minimize(self, start: FloatArray, max_iter: int, eps: float) -> StressFit:
        """Step until the stress falls by less than ``eps`` times the sum of ``w d²``."""
        start = self._tied(start.T).T
        start = start - start.mean(axis=0)
        start = np.ascontiguousarray(start.T / power_of_two(np.abs(start).max()))
        with progress("SMACOF", max_iter) as advance:
            state, n_iter = self._first_step(start), 1
            while n_iter < max_iter:
                before, state, n_iter = state.stress, self._step(state), n_iter + 1
                advance(1)
                if before - state.stress <= eps * state.squares:
                    break
            advance(max_iter - n_iter + 1)
        normalized = (state.stress / state.squares) ** 0.5 if state.squares > 0 else 0.0
        raw = state.stress * self.unit * self.unit
        return StressFit(state.layout.T.copy() * self.unit, raw, normalized, n_iter)

    def _first_step(self, start: FloatArray) -> _State:
        return self._step(self._evaluate(start))

    def _step(self, state: _State) -> _State:
        n = state.layout.shape[1]
        if self._inverse is None:
            return self._evaluate(self._tied(state.layout + state.forces / n))
        moves = np.array([scipy.linalg.blas.dsymv(1, self._inverse, row) for row in state.forces])
        return self._evaluate(self._tied(state.layout + moves - moves.mean(axis=1, keepdims=True)))

    def _tied(self, layout: FloatArray) -> FloatArray:
        """Duplicates moved to their mean. The least rounding would let the steps split them."""
        if self.first is None:
            return layout
        sums = np.array([np.bincount(self.first, axis)[self.first] for axis in layout])
        return sums / np.bincount(self.first)[self.first]


class MetricStress(Stress):
    """Metric stress, whose targets are the dissimilarities themselves."""

    def __init__(self, dissimilarities: FloatArray, weights: FloatArray | None) -> None:
        super().__init__(weights)
        self.unit = power_of_two(float(np.fmax.reduce(dissimilarities, axis=None, initial=0)))
        self._targets = dissimilarities
        self._weights = np.empty((0, 0), dissimilarities.dtype) if weights is None else weights

    def _evaluate(self, layout: FloatArray) -> _State:
        sums = np.empty((len(layout) + 2, layout.shape[1]))
        _native.kernels.stress_forces(self._targets, 1 / self.unit, self._weights, layout, sums)
        return _State(layout, sums[:-2], *sums[-2:].sum(axis=1).tolist())


class OrdinalStress(Stress):
    """Non-metric stress, whose targets are the isotonic regression of the layout's distances.

    Their weighted mean square is held at 1, against collapse. Equal dissimilarities share a target,
    and that of zero is zero. Pairs are listed by increasing dissimilarity.
    """

    def __init__(self, dissimilarities: FloatArray, weights: FloatArray | None) -> None:
        super().__init__(weights)
        n = len(dissimilarities)
        is_pair = ~np.tri(n, dtype=bool)
        positions = np.flatnonzero(is_pair if weights is None else is_pair & (weights > 0))
        positions = positions[np.argsort(dissimilarities.take(positions))]
        self._pairs = np.stack(np.divmod(positions, n), axis=1).astype(np.int32)
        self._weights = None if weights is None else weights.take(positions).astype(np.float64)

        ordered = dissimilarities.take(positions)
        self._starts = np.flatnonzero(np.diff(ordered, prepend=-1))  # of each level
        self._levels = ordered[self._starts]
        self._sizes = np.diff(self._starts, append=len(ordered))
        self._level_weights = np.add.reduceat(self._weighted(np.ones(len(ordered))), self._starts)

    def curve(self, layout: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Some dissimilarities, and their targets in a finished layout."""
        kept = np.unique(np.linspace(0, len(self._levels) - 1, _KNOTS).astype(int))
        targets = self._monotone(self._distances(layout.T))
        return self._levels[kept].astype(np.float64), self._normalized(targets)[kept]

    def _first_step(self, start: FloatArray) -> _State:
        """The better of a usual step and one with ranks as targets, which suits random starts."""
        by_rank = self._state(start, self._distances(start), self._starts + self._sizes / 2)
        return min(super()._first_step(start), self._step(by_rank), key=lambda state: state.stress)

    def _evaluate(self, layout: FloatArray) -> _State:
        distances = self._distances(layout)
        return self._state(layout, distances, self._monotone(distances))

    def _weighted(self, values: FloatArray) -> FloatArray:
        return values if self._weights is None else values * self._weights

    def _distances(self, layout: FloatArray) -> FloatArray:
        distances = np.empty(len(self._pairs))
        _native.kernels.listed_distances(self._pairs, layout.T.copy(), distances)
        return distances

    def _monotone(self, distances: FloatArray) -> FloatArray:
        from scipy.optimize import isotonic_regression  # Slow to import.

        if len(self._levels) < len(distances):
            sums = np.add.reduceat(self._weighted(distances), self._starts)
            distances = sums / self._level_weights
        first = int(self._levels[0] == 0)
        targets = np.zeros(len(distances))
        if first < len(targets):
            weights = self._level_weights[first:]
            targets[first:] = isotonic_regression(distances[first:], weights=weights).x
        return targets

    def _normalized(self, targets: FloatArray) -> FloatArray:
        targets[0] *= self._levels[0] > 0
        squares = np.einsum("i,i,i", targets, targets, self._level_weights)
        targets *= np.sqrt(self._level_weights.sum() / squares) if squares > 0 else 0
        return targets

    def _state(self, layout: FloatArray, distances: FloatArray, targets: FloatArray) -> _State:
        """The stress and forces. ``targets``, one for each level at any scale, is overwritten."""
        targets = self._normalized(targets)
        if len(targets) < len(distances):
            targets = np.repeat(targets, self._sizes)
        shortfalls = np.subtract(targets, distances, out=targets)
        strengths = self._weighted(shortfalls)
        stress, squares = strengths @ shortfalls, self._weighted(distances) @ distances
        np.divide(strengths, distances, out=strengths, where=distances > 0)
        forces = np.empty(layout.shape)
        _native.kernels.listed_forces(self._pairs, strengths, layout.T.copy(), forces)
        return _State(layout, forces, float(stress), float(squares))


def place_by_stress(targets: FloatArray, layout: FloatArray, starts: FloatArray) -> FloatArray:
    """New points' coordinates, each at a minimum of its own stress. NaN targets are left out."""
    if targets.shape[1] != len(layout):
        raise ValueError(f"Expected {len(layout)} distances a row; got {targets.shape[1]}.")
    unit = power_of_two(float(np.abs(layout).max()))
    targets, fixed, points = (
        np.multiply(array, 1 / unit, dtype=np.float64, order="C")
        for array in (targets, layout.T, starts)
    )
    _native.kernels.minimize_own_stress(targets, fixed, _PLACING_TOLERANCE, _PLACING_STEPS, points)
    return points * unit


def _laplacian_inverse(weights: FloatArray) -> FloatArray:
    """The upper triangle of a matrix that acts as ``V⁺`` on vectors that sum to zero."""
    shifted = laplacian(weights).T  # In LAPACK's order.
    shifted += shifted.trace() / shifted.size
    with threaded_blas(shifted.shape):
        factor, _ = scipy.linalg.cho_factor(shifted, overwrite_a=True, check_finite=False)
        return scipy.linalg.lapack.dpotri(factor, overwrite_c=True)[0]
