"""Pulls the points of a connected graph as far apart as the lengths of its edges allow.

Maximise ``tr K`` over centred ``K = ZZᵀ``, with each edge's squared length ``l`` at most its limit
``b``. Any layout and any weights ``w >= 0`` on the edges bracket that optimum (Sun, Boyd, Xiao,
Diaconis 2006): ``|Z|² / max(l / b) <= optimum <= w·b / λ₂``, where λ₂ is the least non-zero
eigenvalue of the Laplacian of ``w``.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.random import RandomState

from manifold_fast import _native
from manifold_fast._graph.shortest_paths import choose_landmarks, geodesics_from
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._linalg.sparse_operators import STRIP
from manifold_fast._progress import progress
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._spectral.eigenmaps import laplacian_eigenpairs
from manifold_fast._types import FloatArray

# Lengths are held above this share of the median, since the bounds divide by them, and below this
# multiple of the ninth decile, since one outlier would drown all other points in rounding.
_SHORTEST_EDGE, _LONGEST_EDGE = 1e-4, 1e3
# Factors above this many bytes an edge belong to graphs so well knit that a diagonal will do.
_MOST_FILL = 400
# A slack edge may tighten during a round, so it keeps this share of a taut one's stiffness.
_SLACK_STIFFNESS = 0.1
_STEPS_PER_ROUND = 150
# A round stops at gains of this share of the gap that is asked for.
_ROUND_ACCURACY = 1e-6
_EIGENSOLVER = Solver(tol=1e-6)

# Spare columns let the layout pass through itself, and noise keeps them from collapsing.
_SPARE_COLUMNS, _NOISE = 4, 0.003
# A nudge moves the ends of an edge apart by at most this share of its length.
_NUDGE = 0.3
# A layout gets more columns when even its thinnest axis has this share of the gap in variance.
_SPARE_SHARE = 0.01
_START_LANDMARKS = 100
_FIRST_PENALTY, _LAST_PENALTY = 4.0, 64.0
# Edges that are still too long after this many rounds are eased, to this accuracy.
_USUAL_ROUNDS, _EASING_ACCURACY = 10, 1e-3

_BASIS_SIZE, _BASIS_STEPS = 16, 500
_REFINING_PENALTIES = (10, 100, 1000)
_BLOCK_ENTRIES = 2**21


class Unfolding(NamedTuple):
    """A centred layout with spare columns, and bounds on the greatest sum of squares."""

    layout: FloatArray
    lower: float
    upper: float
    n_rounds: int


class Springs:
    """The edges of a path graph, each once, in a ``unit`` that is their median length."""

    def __init__(self, graph: sp.csr_array) -> None:
        self.n_points, self.unit = graph.shape[0], float(np.median(graph.data))
        lengths = np.maximum(graph.data / self.unit, _SHORTEST_EDGE)
        lengths = np.minimum(lengths, _LONGEST_EDGE * np.quantile(lengths, 0.9))
        self.graph = sp.csr_array((lengths, graph.indices, graph.indptr), graph.shape)
        #: How far each point is shaken: a share of its shortest edge.
        self.noise = _NOISE * np.minimum.reduceat(lengths, graph.indptr[:-1])[:, None]
        edges = sp.triu(self.graph, format="coo")
        self.ends, self.limits = np.c_[edges.row, edges.col].astype(np.int32), edges.data**2
        numbers = sp.csr_array((np.arange(edges.nnz) + 1, (edges.row, edges.col)), graph.shape)
        self._edge_numbers = numbers + numbers.T  # From 1, so that none is dropped.
        parts = _native.sparse_parts(self._shifted_laplacian(np.ones(edges.nnz)))
        factors = _native.kernels.Factorization(*parts, *parts)
        self._is_thin = factors.peak_bytes() < _MOST_FILL * edges.nnz

    def squared_lengths(self, layout: FloatArray) -> FloatArray:
        lengths = np.empty(len(self.limits))
        _native.kernels.listed_distances(self.ends, layout, lengths)
        return lengths**2

    def modes(self, weights: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
        """The lowest eigenpairs of the Laplacian of weights on the edges, without the constant."""
        affinity = self._affinity(weights)
        return laplacian_eigenpairs(affinity, count, normalized=False, solver=_EIGENSOLVER)

    def relax(
        self,
        layout: FloatArray,
        multipliers: FloatArray,
        penalties: FloatArray,
        accuracy: float,
        *,
        is_equality: bool = False,
    ) -> None:
        """Move a layout towards the minimum of the augmented Lagrangian, and centre it."""
        shares = np.where(is_equality | (multipliers > 0), 1, _SLACK_STIFFNESS)
        stiffness = 2 * self._shifted_laplacian(multipliers + shares * penalties * self.limits)
        if not self._is_thin:
            stiffness = sp.diags_array(stiffness.diagonal(), format="csr")
        _native.kernels.unfold(
            self.ends,
            self.limits,
            multipliers,
            penalties,
            is_equality,
            *_native.sparse_parts(stiffness),
            accuracy * float(np.vdot(layout, layout)),
            _STEPS_PER_ROUND,
            layout,
        )
        layout -= layout.mean(axis=0)

    def _affinity(self, weights: FloatArray) -> sp.csr_array:
        numbers = self._edge_numbers
        entries = weights[numbers.data - 1], numbers.indices, numbers.indptr
        return sp.csr_array(entries, numbers.shape)

    def _shifted_laplacian(self, weights: FloatArray) -> sp.csr_array:
        affinity = self._affinity(weights)
        degrees = affinity.sum(axis=1)
        return sp.diags_array(degrees * (1 + 1e-12) + 1, format="csr") - affinity


def unfold_at_low_rank(
    springs: Springs, n_components: int, tol: float, max_rounds: int, random: RandomState
) -> Unfolding:
    """The method of multipliers on ``Z`` (Burer, Monteiro 2003). The layout meets every limit."""
    limits = springs.limits
    layout = _widened(_isomap(springs.graph, n_components, random), _SPARE_COLUMNS)
    even = 1 / springs.modes(np.ones(len(limits)), 1)[0][0]  # The best of equal weights.
    multipliers, penalty, excess = np.full(len(limits), even), _FIRST_PENALTY, np.inf
    best, lower, upper = layout, 0.0, float(multipliers @ limits)

    with progress("Unfolding", max_rounds) as advance:
        for n_rounds in range(1, max_rounds + 1):
            layout += springs.noise * random.standard_normal(layout.shape)
            # A few edges carry most of the pull, and their penalties grow with it.
            penalties = penalty * (even + multipliers) / limits
            springs.relax(layout, multipliers, penalties, _ROUND_ACCURACY * tol)
            squares = springs.squared_lengths(layout)
            multipliers = np.maximum(multipliers + penalties * (squares - limits), 0)

            before, excess = excess, float((squares / limits).max()) - 1
            if excess > max(before / 4, tol / 2):
                penalty = min(2 * penalty, _LAST_PENALTY)
            elif excess < tol / 4:  # A high penalty makes the multipliers noisy.
                penalty = max(penalty / 2, _FIRST_PENALTY)
            is_stuck = n_rounds > _USUAL_ROUNDS and excess > tol / 2
            fitting = _shrunk_to_fit(springs, _eased(springs, layout, tol) if is_stuck else layout)
            if (reached := float(np.vdot(fitting, fitting))) > lower:
                best, lower = fitting, reached
            advance(1)
            # The bound takes an eigenvalue, which is wasted while edges are far too long.
            if lower >= (1 - tol) * (multipliers @ limits) or n_rounds == max_rounds:
                bound, softest = _upper_bound(springs, multipliers, tol)
                upper = min(upper, bound)
                if lower >= (1 - tol) * upper:
                    break
                layout = _nudged(springs, layout, softest, tol)
        advance(max_rounds - n_rounds)
    return Unfolding(best * springs.unit, lower, max(upper, lower), n_rounds)


def unfold_in_basis(springs: Springs, n_components: int, random: RandomState) -> Unfolding:
    """Solve among the smoothest functions on the graph (Weinberger, Sha, Zhu, Saul 2007).

    A penalty stands in for the limits, so the layout only nearly meets them and bounds nothing.
    """
    limits = springs.limits
    size = min(max(_BASIS_SIZE, n_components + _SPARE_COLUMNS), springs.n_points - 1)
    values, basis = springs.modes(np.ones(len(limits)), size)
    # A long edge is held less tightly, or those of one outlier would outweigh all others.
    penalties = 1 / values[0] / np.maximum(limits, 1)
    # Smooth functions cannot give such an edge its length at all, so there it counts still less.
    mixes = _best_mixes(springs, basis, penalties / np.maximum(limits, 1), random)
    width = n_components + _SPARE_COLUMNS
    axes = dense_eigenpairs(mixes.T @ mixes, min(width, size))[1]
    layout = _widened(basis @ (mixes @ axes), width - axes.shape[1])
    layout += springs.noise * random.standard_normal(layout.shape)
    for factor in _REFINING_PENALTIES:
        tighter = 2 * factor * penalties
        springs.relax(layout, np.zeros(len(limits)), tighter, _ROUND_ACCURACY, is_equality=True)
    return Unfolding(layout * springs.unit, 0, np.inf, len(_REFINING_PENALTIES))


def _widened(layout: FloatArray, spare: int) -> FloatArray:
    return np.pad(layout, ((0, 0), (0, spare + -(layout.shape[1] + spare) % STRIP)))


def _isomap(graph: sp.csr_array, n_components: int, random: RandomState) -> FloatArray:
    count = max(_START_LANDMARKS, 2 * n_components)
    landmarks = choose_landmarks(np.arange(graph.shape[0]), count, random)
    table = geodesics_from(graph, landmarks)
    return classical_scaling(table[landmarks], n_components).triangulation.place(table)


def _shrunk_to_fit(springs: Springs, layout: FloatArray) -> FloatArray:
    return layout / np.sqrt((springs.squared_lengths(layout) / springs.limits).max())


def _eased(springs: Springs, layout: FloatArray, tol: float) -> FloatArray:
    """A layout nearby in which every edge's stretch has counted alike, however short the edge.

    The shortest edges hardly affect the variance, so the rounds leave them stretched. Shrinking the
    whole layout for their sake would give away far more than mending them does.
    """
    eased = layout * (1 - tol / 8)  # Some slack, at a quarter of the gap, lets taut chains give.
    penalties = np.vdot(layout, layout) / tol**2 / springs.limits**2
    springs.relax(eased, np.zeros(len(penalties)), penalties, _EASING_ACCURACY)
    return eased


def _upper_bound(springs: Springs, multipliers: FloatArray, tol: float) -> tuple[float, FloatArray]:
    """The bound, and the mode that sets it."""
    # A point whose edges are all slack would bring λ₂ to zero. This floor costs under half of tol.
    allowance = 0.4 * tol * np.mean(multipliers * springs.limits) or 1
    weights = np.maximum(multipliers, allowance / np.maximum(springs.limits, 1))
    (value,), mode = springs.modes(weights, 1)
    value -= _EIGENSOLVER.tol**2 * value + 1e-14 * weights.max()  # What the solver could be off by.
    return float(weights @ springs.limits / value) if value > 0 else np.inf, mode


def _nudged(springs: Springs, layout: FloatArray, mode: FloatArray, tol: float) -> FloatArray:
    """A mode that spoils the bound is a way off a saddle, by bending into a spare dimension."""
    variances, axes = np.linalg.eigh(layout.T @ layout)
    steepest = np.sqrt((springs.squared_lengths(mode) / springs.limits).max())
    layout = layout + mode * (_NUDGE / steepest) * axes[:, 0]
    is_full = variances[0] > _SPARE_SHARE * tol * variances.sum()
    return _widened(layout, layout.shape[1] // 2) if is_full else layout


def _best_mixes(
    springs: Springs, basis: FloatArray, penalties: FloatArray, random: RandomState
) -> FloatArray:
    """The ``S`` that maximises ``|S|² - penalties·(l - b)²`` for the layout ``basis @ S``."""
    from scipy.optimize import minimize  # Slow to import.

    # Each l is linear in K = SSᵀ, so one pass over the edges gives the whole quadratic in K.
    size = basis.shape[1]
    first, second = np.triu_indices(size)
    quadratic, linear = np.zeros((len(first), len(first))), np.zeros(len(first))
    step = max(_BLOCK_ENTRIES // len(first), 1)
    for start in range(0, len(springs.ends), step):
        block = slice(start, start + step)
        ends, roots = springs.ends[block], np.sqrt(penalties[block])
        differences = (basis[ends[:, 0]] - basis[ends[:, 1]]).T.copy()
        terms = differences[first] * differences[second] * roots
        quadratic += terms @ terms.T
        linear += terms @ (roots * springs.limits[block])
    counts = np.where(first == second, 1, 2)
    scale = linear[0] / quadratic[0, 0]  # of K, from its first entry alone

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        mixes = flat.reshape(size, size)
        entries = (mixes @ mixes.T)[first, second] * counts
        image = scale * quadratic @ entries
        slopes = np.zeros((size, size))
        slopes[first, second] = slopes[second, first] = 2 * (image - linear)
        value = entries @ (image - 2 * linear) - flat @ flat
        return value, 2 * (slopes @ mixes - mixes).ravel()

    guess = random.standard_normal(size * size) / size
    found = minimize(
        objective, guess, jac=True, method="L-BFGS-B", options={"maxiter": _BASIS_STEPS}
    )
    return found.x.reshape(size, size) * np.sqrt(scale)
