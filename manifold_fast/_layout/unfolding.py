"""Maximum variance unfolding's semidefinite program, solved at low rank or in a Laplacian basis.

Maximise ``tr K`` over centred ``K = ZZᵀ``, with each edge's squared length ``l`` at most its limit
``b``. Any layout and any weights ``w >= 0`` on the edges bracket that optimum (Sun, Boyd, Xiao,
Diaconis 2006): ``|Z|² / max(l / b) <= optimum <= w·b / λ₂``, where λ₂ is the least non-zero
eigenvalue of the Laplacian of ``w``.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.random import RandomState

from manifold_fast import _native
from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.shortest_paths import geodesics_from
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._linalg.sparse_operators import STRIP
from manifold_fast._progress import progress
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._spectral.eigenmaps import laplacian_eigenpairs
from manifold_fast._spectral.localization import Repairs
from manifold_fast._types import FloatArray


@dataclass(frozen=True)
class _Options:
    #: Lengths are kept above this share of the median, since the bounds divide by them.
    shortest_edge: float = 1e-4
    #: And below this multiple of the ninth decile, or one outlier would drown the rest in rounding.
    longest_edge: float = 1e3
    #: Factors above this many bytes an edge belong to a well-connected graph, where the diagonal
    #: is a good enough preconditioner.
    most_fill: int = 400
    #: A slack edge may tighten during a round, so it keeps this share of a tight one's curvature.
    slack_curvature: float = 0.1
    #: A round of L-BFGS ends after this many steps, or at gains of this share of the wanted gap.
    steps_per_round: int = 150
    round_accuracy: float = 1e-6
    #: Spare columns let the layout pass through itself, and noise keeps them from collapsing.
    spare_columns: int = 4
    noise: float = 0.003
    #: A step off a saddle moves the ends of an edge apart by at most this share of its length.
    saddle_step: float = 0.3
    #: A layout gets more columns when even its thinnest axis has this share of the gap in variance.
    spare_share: float = 0.01
    #: For the landmark Isomap that initialises the layout, which need only be rough.
    n_landmarks: int = 100
    #: The range of the augmented Lagrangian's penalty. Without a cap some runs stall.
    first_penalty: float = 4.0
    last_penalty: float = 64.0
    #: Edges that are still too long after this many rounds are shortened, to this accuracy.
    usual_rounds: int = 10
    shortening_accuracy: float = 1e-3
    #: The size of the Laplacian basis, and the steps of L-BFGS within it.
    basis_size: int = 16
    basis_steps: int = 500
    #: The penalties under which that solution is refined. A high one at once does worse.
    refining_penalties: tuple[int, ...] = (10, 100, 1000)


_OPTIONS = _Options()
_EIGENSOLVER = Solver(tol=1e-6)
_BLOCK_ENTRIES = 2**21


class Unfolding(NamedTuple):
    """A centred layout with spare columns, and bounds on the greatest sum of squares."""

    layout: FloatArray
    lower: float
    upper: float
    n_rounds: int


class EdgeConstraints:
    """The edges of a path graph, each once, in a ``unit`` that is their median length."""

    def __init__(self, graph: sp.csr_array, repairs: Repairs) -> None:
        self.n_points, self.unit = graph.shape[0], float(np.median(graph.data))
        lengths = graph.data / self.unit
        longest = _OPTIONS.longest_edge * np.quantile(lengths, 0.9)
        clipped = np.clip(lengths, _OPTIONS.shortest_edge, longest)
        if repairs.are_allowed and (clipped != lengths).any():
            repairs.note("extreme edge lengths: clipped")
            lengths = clipped
        self.graph = sp.csr_array((lengths, graph.indices, graph.indptr), graph.shape)
        #: The size of each point's perturbation: a share of its shortest edge.
        self.noise = _OPTIONS.noise * np.minimum.reduceat(lengths, graph.indptr[:-1])[:, None]
        edges = sp.triu(self.graph, format="coo")
        self.ends, self.limits = np.c_[edges.row, edges.col].astype(np.int32), edges.data**2
        numbers = sp.csr_array((np.arange(edges.nnz) + 1, (edges.row, edges.col)), graph.shape)
        self._edge_numbers = numbers + numbers.T  # From 1, so that none is dropped.
        parts = _native.sparse_parts(self._shifted_laplacian(np.ones(edges.nnz)))
        factors = _native.kernels.Factorization(*parts, *parts)
        self._is_thin = factors.peak_bytes() < _OPTIONS.most_fill * edges.nnz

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
        shares = np.where(is_equality | (multipliers > 0), 1, _OPTIONS.slack_curvature)
        preconditioner = 2 * self._shifted_laplacian(multipliers + shares * penalties * self.limits)
        if not self._is_thin:
            preconditioner = sp.diags_array(preconditioner.diagonal(), format="csr")
        _native.kernels.unfold(
            self.ends,
            self.limits,
            multipliers,
            penalties,
            is_equality,
            *_native.sparse_parts(preconditioner),
            accuracy * float(np.vdot(layout, layout)),
            _OPTIONS.steps_per_round,
            layout,
        )
        layout -= layout.mean(axis=0)

    def _affinity(self, weights: FloatArray) -> sp.csr_array:
        numbers = self._edge_numbers
        entries = weights[numbers.data - 1], numbers.indices, numbers.indptr
        return sp.csr_array(entries, numbers.shape)

    def _shifted_laplacian(self, weights: FloatArray) -> sp.csr_array:
        affinity = self._affinity(weights)
        return laplacian(affinity, affinity.sum(axis=1) * (1 + 1e-12) + 1)


def unfold_at_low_rank(
    edges: EdgeConstraints, n_components: int, tol: float, max_rounds: int, random: RandomState
) -> Unfolding:
    """The method of multipliers on ``Z`` (Burer, Monteiro 2003). The layout meets every limit."""
    limits = edges.limits
    layout = _widened(_isomap(edges.graph, n_components, random), _OPTIONS.spare_columns)
    even = 1 / edges.modes(np.ones(len(limits)), 1)[0][0]  # The best of equal weights.
    multipliers, penalty, excess = np.full(len(limits), even), _OPTIONS.first_penalty, np.inf
    best, lower, upper = layout, 0.0, float(multipliers @ limits)

    with progress("Unfolding", max_rounds) as advance:
        for n_rounds in range(1, max_rounds + 1):
            layout += edges.noise * random.standard_normal(layout.shape)
            # A few edges carry most of the tension, and their penalties grow with it.
            penalties = penalty * (even + multipliers) / limits
            edges.relax(layout, multipliers, penalties, _OPTIONS.round_accuracy * tol)
            squares = edges.squared_lengths(layout)
            multipliers = np.maximum(multipliers + penalties * (squares - limits), 0)

            before, excess = excess, float((squares / limits).max()) - 1
            if excess > max(before / 4, tol / 2):
                penalty = min(2 * penalty, _OPTIONS.last_penalty)
            elif excess < tol / 4:  # A high penalty makes the multipliers noisy.
                penalty = max(penalty / 2, _OPTIONS.first_penalty)
            is_stuck = n_rounds > _OPTIONS.usual_rounds and excess > tol / 2
            fitting = _shrunk_to_fit(edges, _shortened(edges, layout, tol) if is_stuck else layout)
            if (reached := float(np.vdot(fitting, fitting))) > lower:
                best, lower = fitting, reached
            advance(1)
            # The bound takes an eigenvalue, which is wasted while edges are far too long.
            if lower >= (1 - tol) * (multipliers @ limits) or n_rounds == max_rounds:
                bound, fiedler = _upper_bound(edges, multipliers, tol)
                upper = min(upper, bound)
                if lower >= (1 - tol) * upper:
                    break
                layout = _off_saddle(edges, layout, fiedler, tol)
        advance(max_rounds - n_rounds)
    return Unfolding(best * edges.unit, lower, max(upper, lower), n_rounds)


def unfold_in_basis(edges: EdgeConstraints, n_components: int, random: RandomState) -> Unfolding:
    """Solve among the smoothest functions on the graph (Weinberger, Sha, Zhu, Saul 2007).

    A penalty stands in for the limits, so the layout only nearly meets them and bounds nothing.
    """
    limits = edges.limits
    size = min(max(_OPTIONS.basis_size, n_components + _OPTIONS.spare_columns), edges.n_points - 1)
    values, basis = edges.modes(np.ones(len(limits)), size)
    # A long edge is held less tightly, or those of one outlier would outweigh all others.
    penalties = 1 / values[0] / np.maximum(limits, 1)
    # Smooth functions cannot give such an edge its length at all, so there it counts still less.
    coefficients = _best_coefficients(edges, basis, penalties / np.maximum(limits, 1), random)
    width = n_components + _OPTIONS.spare_columns
    axes = dense_eigenpairs(coefficients.T @ coefficients, min(width, size))[1]
    layout = _widened(basis @ (coefficients @ axes), width - axes.shape[1])
    layout += edges.noise * random.standard_normal(layout.shape)
    for factor in _OPTIONS.refining_penalties:
        tighter = 2 * factor * penalties
        edges.relax(
            layout, np.zeros(len(limits)), tighter, _OPTIONS.round_accuracy, is_equality=True
        )
    return Unfolding(layout * edges.unit, 0, np.inf, len(_OPTIONS.refining_penalties))


def _widened(layout: FloatArray, spare: int) -> FloatArray:
    return np.pad(layout, ((0, 0), (0, spare + -(layout.shape[1] + spare) % STRIP)))


def _isomap(graph: sp.csr_array, n_components: int, random: RandomState) -> FloatArray:
    count = max(_OPTIONS.n_landmarks, 2 * n_components)
    landmarks = choose_landmarks(np.arange(graph.shape[0]), count, random)
    table = geodesics_from(graph, landmarks)
    return classical_scaling(table[landmarks], n_components).triangulation.place(table)


def _shrunk_to_fit(edges: EdgeConstraints, layout: FloatArray) -> FloatArray:
    return layout / np.sqrt((edges.squared_lengths(layout) / edges.limits).max())


def _shortened(edges: EdgeConstraints, layout: FloatArray, tol: float) -> FloatArray:
    """A nearby layout that minimises the edges' relative excess over their limits.

    The shortest edges hardly affect the variance, so the rounds leave them stretched. Shrinking the
    whole layout for their sake would give away far more than mending them does.
    """
    shortened = layout * (1 - tol / 8)  # Some slack, at a quarter of the gap, frees tight chains.
    penalties = np.vdot(layout, layout) / tol**2 / edges.limits**2
    edges.relax(shortened, np.zeros(len(penalties)), penalties, _OPTIONS.shortening_accuracy)
    return shortened


def _upper_bound(
    edges: EdgeConstraints, multipliers: FloatArray, tol: float
) -> tuple[float, FloatArray]:
    """The dual bound, and the Fiedler vector that sets it."""
    # A point whose edges are all slack would bring λ₂ to zero. This floor costs under half of tol.
    allowance = 0.4 * tol * np.mean(multipliers * edges.limits) or 1
    weights = np.maximum(multipliers, allowance / np.maximum(edges.limits, 1))
    (value,), mode = edges.modes(weights, 1)
    value -= _EIGENSOLVER.tol**2 * value + 1e-14 * weights.max()  # What the solver could be off by.
    return float(weights @ edges.limits / value) if value > 0 else np.inf, mode


def _off_saddle(
    edges: EdgeConstraints, layout: FloatArray, mode: FloatArray, tol: float
) -> FloatArray:
    """The layout moved off a saddle point, by adding the Fiedler vector along its thinnest axis."""
    variances, axes = np.linalg.eigh(layout.T @ layout)
    steepest = np.sqrt((edges.squared_lengths(mode) / edges.limits).max())
    layout = layout + mode * (_OPTIONS.saddle_step / steepest) * axes[:, 0]
    is_full = variances[0] > _OPTIONS.spare_share * tol * variances.sum()
    return _widened(layout, layout.shape[1] // 2) if is_full else layout


def _best_coefficients(
    edges: EdgeConstraints, basis: FloatArray, penalties: FloatArray, random: RandomState
) -> FloatArray:
    """The ``S`` that maximises ``|S|² - penalties·(l - b)²`` for the layout ``basis @ S``."""
    from scipy.optimize import minimize  # Slow to import.

    # Each l is linear in K = SSᵀ, so one pass over the edges gives the whole quadratic in K.
    size = basis.shape[1]
    first, second = np.triu_indices(size)
    quadratic, linear = np.zeros((len(first), len(first))), np.zeros(len(first))
    step = max(_BLOCK_ENTRIES // len(first), 1)
    for start in range(0, len(edges.ends), step):
        block = slice(start, start + step)
        ends, roots = edges.ends[block], np.sqrt(penalties[block])
        differences = (basis[ends[:, 0]] - basis[ends[:, 1]]).T.copy()
        terms = differences[first] * differences[second] * roots
        quadratic += terms @ terms.T
        linear += terms @ (roots * edges.limits[block])
    counts = np.where(first == second, 1, 2)
    scale = linear[0] / quadratic[0, 0]  # of K, from its first entry alone

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        coefficients = flat.reshape(size, size)
        entries = (coefficients @ coefficients.T)[first, second] * counts
        image = scale * quadratic @ entries
        slopes = np.zeros((size, size))
        slopes[first, second] = slopes[second, first] = 2 * (image - linear)
        value = entries @ (image - 2 * linear) - flat @ flat
        return value, 2 * (slopes @ coefficients - coefficients).ravel()

    guess = random.standard_normal(size * size) / size
    found = minimize(
        objective, guess, jac=True, method="L-BFGS-B", options={"maxiter": _OPTIONS.basis_steps}
    )
    return found.x.reshape(size, size) * np.sqrt(scale)
