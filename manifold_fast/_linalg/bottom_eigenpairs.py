"""The lowest eigenpairs of a sparse matrix, apart from its known null vector.

This is filtered subspace iteration with Rayleigh-Ritz steps. The filter is a Chebyshev polynomial
of the matrix where the graph is shallow and its factors would fill in, as for high-dimensional
data, and shift-invert where it is deep and thin, as for a surface. Small matrices go to LAPACK.
Every result is checked, and each method falls back on the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import scipy.linalg

from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import (
    FALLBACK_SIZE,
    ConvergenceError,
    dense_eigenpairs,
    prefers_dense,
)
from manifold_fast._linalg.sparse_operators import (
    STRIP,
    BlockMap,
    LaplacianOperator,
    SparseOperator,
    remove_component,
    zero_block,
)
from manifold_fast._progress import stage
from manifold_fast._types import FloatArray, Seed

# Residuals below this share of the norm are rounding.
_ROUNDING = 1e-14


class _Options(NamedTuple):
    #: An answer from an unstable factorisation has a residual above this share of the norm.
    stable_residual: float = 1e-9
    #: One filter may stretch the block this much, and still leave digits in all its columns.
    max_growth: float = 1e6
    #: The products, or solves, after which the filter's interval is estimated again.
    max_degree: int = 200
    max_inverse_degree: int = 8
    #: Plain inverse iteration is quick if the wanted eigenvalues are below this share of the last.
    well_separated: float = 0.3
    #: Products seldom converge on an alignment matrix, whose condition number is about a
    #: Laplacian's squared. There they may spend only this share of what the factors would cost.
    alignment_share: float = 0.05
    #: Below this size they spend nothing, because even full factors are about as quick.
    least_alignment_size: int = 400
    #: A Chebyshev filter needs about this many products for each level of the graph's depth.
    products_per_level: int = 12


_OPTIONS = _Options()
# Rough costs in nanoseconds, which only choose what is tried first.
_PRODUCT_COST = {"call": 3000, "entry": 0.5}
_FACTOR_COST = {"row": 1500, "entry": 60, "cubed_width": 0.02}


@dataclass(frozen=True)
class Solver:
    """The eigensolver's settings. ``tol`` bounds the residuals relative to the eigenvalues."""

    method: Literal["auto", "dense", "factorized"] = "auto"
    tol: float = 1e-7
    max_iter: int = 100
    random_state: Seed = None

    @classmethod
    def of(
        cls, eigen_solver: str | None, tol: float | str, random_state: Seed, max_iter: int = 100
    ) -> "Solver":
        """From scikit-learn's parameters. Its ARPACK runs on a factorisation too."""
        method = {"dense": "dense", "arpack": "factorized"}.get(eigen_solver or "", "auto")
        return cls(method, cls.tol if isinstance(tol, str) else tol, max_iter, random_state)  # type: ignore[arg-type]


class _Result(NamedTuple):
    values: FloatArray
    vectors: FloatArray
    residual: float  # The worst one, relative to the eigenvalues.
    converged: bool


@stage("Eigenvectors")
def bottom_eigenpairs(
    operator: SparseOperator, count: int, solver: Solver
) -> tuple[FloatArray, FloatArray]:
    """Ascending eigenvalues, and unit eigenvectors with fixed signs as columns.

    ``count`` is below the matrix's size.
    """
    residual = np.inf
    refusal: MemoryError | None = None
    for attempt in _attempts(operator, count, solver):
        try:
            with np.errstate(all="ignore"):
                result = attempt()
        except np.linalg.LinAlgError:  # A zero pivot has spread through the block.
            continue
        except MemoryError as error:
            refusal = error
            continue
        if result.converged:
            vectors = np.empty((operator.size, count))
            vectors[operator.order] = result.vectors[:, :count]
            return np.maximum(result.values[:count], 0), fix_signs(vectors)
        residual = min(residual, result.residual)
    raise refusal or ConvergenceError(
        f"The eigensolver did not converge: its relative residual is {residual:.1e}, and the "
        f"tolerance is {solver.tol:.1e}. Raise it, or change n_neighbors."
    )


def _attempts(
    operator: SparseOperator, count: int, solver: Solver
) -> Iterator[Callable[[], _Result]]:
    dense = partial(_solve_dense, operator, count)
    if solver.method == "dense" or prefers_dense(operator.size, count):
        yield dense
        return
    budget = _products_per_factorization(operator, count)
    if solver.method == "auto" and budget > _OPTIONS.products_per_level * operator.depth:
        yield partial(_iterate_polynomial, operator, count, solver, budget)
    yield partial(_iterate_inverse, operator, count, solver)
    if operator.size <= FALLBACK_SIZE:
        yield dense
    else:
        yield partial(
            _iterate_polynomial, operator, count, solver, solver.max_iter * _OPTIONS.max_degree
        )


def _block_width(count: int) -> int:
    """``count`` and some spare vectors, which widen the gap on which convergence depends."""
    return -(-(count + max(count // 2, 4)) // STRIP) * STRIP


def _products_per_factorization(operator: SparseOperator, count: int) -> float:
    strips = _block_width(count) // STRIP
    is_laplacian = isinstance(operator, LaplacianOperator)
    if not is_laplacian and operator.size < _OPTIONS.least_alignment_size:
        return 0
    share = 1 if is_laplacian else _OPTIONS.alignment_share
    product = _PRODUCT_COST["call"] + _PRODUCT_COST["entry"] * operator.n_entries * strips
    return (
        _FACTOR_COST["row"] * operator.size * strips
        + _FACTOR_COST["entry"] * operator.n_entries
        + _FACTOR_COST["cubed_width"] * operator.width**3 * share
    ) / product


def _solve_dense(operator: SparseOperator, count: int) -> _Result:
    require_memory(32 * operator.size**2, "A dense eigensolver", "Use eigen_solver='auto'.")
    matrix, null = operator.toarray(), operator.null_vector
    matrix += np.outer((2 * operator.bound or 1) * null, null)
    values, vectors = dense_eigenpairs(np.negative(matrix, out=matrix), count)
    return _Result(-values, vectors, 0, True)


def _iterate_polynomial(
    operator: SparseOperator, count: int, solver: Solver, budget: float
) -> _Result:
    """Chebyshev-filtered iteration. It stops once ``budget`` products clearly will not do."""
    values, block = _ritz_pairs(operator, _random_block(operator, count, solver))
    for _ in range(solver.max_iter):
        # The block may lie within one cluster of eigenvalues, and the filter needs a gap.
        cut = min(max(values[-1], 1.02 * values[count - 1]), 0.99 * operator.bound)
        target = max(solver.tol * cut, _ROUNDING * operator.bound)
        residual = _residual(operator, values, block, count)
        damped = _Interval(cut, operator.bound)
        needed = np.log(2 * residual / target) / damped.rate(values[count - 1])
        if residual <= target or needed > budget:
            break
        degree = damped.degree(0, min(needed + 2, _OPTIONS.max_degree))
        budget -= degree
        values, block = _ritz_pairs(operator, damped.filter(operator.multiply_add, block, degree))
    return _Result(values, block, residual / cut, residual <= target)


def _iterate_inverse(operator: SparseOperator, count: int, solver: Solver) -> _Result:
    """Block inverse iteration, until the subspace stops moving: residuals hide tiny eigenvalues."""
    solve = operator.factorize()
    start = remove_component(_random_block(operator, count, solver), operator.null_vector)
    values, block = _ritz_pairs(operator, solve(start))
    drift = np.inf
    for _ in range(solver.max_iter):
        image = remove_component(solve(block), operator.null_vector)
        earlier_drift, drift = drift, _largest_sine(block, image[:, :count])
        has_stalled = drift > 0.9 * earlier_drift and (
            drift < np.sqrt(_ROUNDING) or values[-1] < _ROUNDING * operator.bound
        )
        is_done = drift <= solver.tol or has_stalled
        if not is_done and values[count - 1] > _OPTIONS.well_separated * values[-1]:
            image = _accelerate(operator, solve, values, block, image)
        values, block = _ritz_pairs(operator, image)
        if is_done:
            break
    residual = _residual(operator, values, block, count)
    is_stable = residual <= max(_OPTIONS.stable_residual * operator.bound, solver.tol * values[-1])
    return _Result(
        values, block, drift if is_stable else residual / values[-1], is_done and is_stable
    )


def _accelerate(
    operator: SparseOperator,
    solve: BlockMap,
    values: FloatArray,
    block: FloatArray,
    image: FloatArray,
) -> FloatArray:
    """Go on from ``image = solve(block)`` with a Chebyshev polynomial of the inverse."""

    def step(vectors: FloatArray, scale: float, shift: float, keep: float, out: FloatArray) -> None:
        out *= keep
        out += scale * remove_component(solve(vectors), operator.null_vector) + shift * vectors

    if values[0] * _OPTIONS.max_growth < values[-1]:
        return image
    damped = _Interval(1 / operator.bound, 1 / values[-1])
    return damped.filter(step, image, damped.degree(1 / values[0], _OPTIONS.max_inverse_degree))


class _Interval(NamedTuple):
    """Eigenvalues that a Chebyshev polynomial keeps small, while all others grow."""

    low: float
    high: float

    def rate(self, value: float) -> float:
        """The logarithm of the growth with each degree."""
        place = (2 * value - self.low - self.high) / (self.high - self.low)
        return np.arccosh(max(abs(place), 1))

    def degree(self, farthest: float, most: float) -> int:
        return max(int(min(np.log(_OPTIONS.max_growth) / self.rate(farthest), most)), 1)

    def filter(
        self, multiply_add: Callable[..., None], block: FloatArray, degree: int
    ) -> FloatArray:
        """The polynomial of the matrix times ``block``, which is overwritten."""
        scale, shift = 2 / (self.high - self.low), (self.high + self.low) / (self.low - self.high)
        previous, current = block, zero_block(block.shape)
        multiply_add(previous, scale, shift, 0, current)
        for _ in range(degree - 1):
            multiply_add(current, 2 * scale, 2 * shift, -1, previous)
            previous, current = current, previous
        return current


def _random_block(operator: SparseOperator, count: int, solver: Solver) -> FloatArray:
    seed = solver.random_state
    random = np.random.default_rng(
        seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed or 0
    )
    return random.uniform(-1, 1, (operator.size, _block_width(count)))


def _ritz_pairs(operator: SparseOperator, block: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The best approximate eigenpairs within the span of ``block``, which is overwritten."""
    least_independence = 1e-4  # Products of the columns then keep twelve digits.
    while True:
        block = remove_component(block, operator.null_vector)
        products = block.T @ block
        scales = 1 / np.sqrt(products.diagonal())
        if not np.isfinite(products * scales).all():
            raise np.linalg.LinAlgError
        spreads, axes = _small_eigh(products * scales * scales[:, None])
        whitening = scales[:, None] * axes / np.sqrt(np.maximum(spreads, _ROUNDING))
        if spreads[0] > least_independence:
            break
        # Whitening mixes the columns, so it would bury the smaller ones of a dependent block.
        block = np.ascontiguousarray(scipy.linalg.qr(block, mode="economic", check_finite=False)[0])
    values, rotation = _small_eigh(whitening.T @ operator.project(block) @ whitening)
    return values, np.matmul(block, whitening @ rotation, out=zero_block(block.shape))


def _small_eigh(matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
    """As `numpy.linalg.eigh`, whose wrapper takes as long as the solve at a block's width."""
    values, vectors, info = scipy.linalg.lapack.dsyevd(matrix, lower=True)
    if info:
        raise np.linalg.LinAlgError
    return values, vectors


def _column_norms(block: FloatArray) -> FloatArray:
    return np.sqrt((block.T @ block).diagonal())


def _residual(operator: SparseOperator, values: FloatArray, block: FloatArray, count: int) -> float:
    residuals = block * values
    operator.multiply_add(block, 1, 0, -1, residuals)
    return _column_norms(residuals)[:count].max()


def _largest_sine(basis: FloatArray, vectors: FloatArray) -> float:
    """The largest sine of the angle between a vector and the span of orthonormal columns."""
    inside = basis.T @ vectors
    return (_column_norms(vectors - basis @ inside) / _column_norms(inside)).max()
