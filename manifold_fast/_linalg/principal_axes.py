"""Principal axes of dense or sparse rows, under any offset and in any unit.

The work is done on the shorter side of the data: on the scatter matrix of tall rows, on the Gram
matrix of wide ones, and by products alone where even that side is long. Squaring the data leaves
the smallest components unresolved, so those are refined from the rows themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast._input.centring import means_and_unit
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._linalg.centred_rows import CentredRows, project
from manifold_fast._linalg.columns import fix_signs, safe_norm
from manifold_fast._linalg.eigenpairs import (
    Operand,
    operator_eigenpairs,
    prefers_dense,
)
from manifold_fast._linalg.graded import (
    gap_closing_scales,
    is_graded,
    reopen_gap,
    scatter_eigenpairs,
)
from manifold_fast._linalg.lanczos import Multiply
from manifold_fast._linalg.moments import Moments, product_type
from manifold_fast._linalg.sparse_gram import prefers_scatter, sparse_gram_eigenpairs
from manifold_fast._threads import limit_blas, threaded_blas
from manifold_fast._types import FloatArray, IndexArray, Rows

#: Takes the product with a symmetric matrix, its size and a count, and returns the top eigenpairs.
Solver = Callable[[Multiply, int, int], tuple[FloatArray, FloatArray]]

# Below this share of the largest, an eigenvalue of a squared matrix has lost too many digits.
_RESOLVED_SHARE = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-7}
# The share of the largest singular value that rounding in float64 can leave in a null direction.
_NULL = 1e-13
# An initialisation needs only rough axes. A sample of this many numbers gives them, and Lanczos at
# this tolerance takes over above this side.
_ROUGH_ENTRIES, _ROUGH_LEAST_ROWS = 2**22, 2000
_ROUGH_MOST_ROWS = 2**15
_ROUGH_SQUARED_SIDE, _ROUGH_TOLERANCE = 1024, 1e-4


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """All in float64 and in the data's units. A null axis has a singular value of exactly 0."""

    mean: FloatArray
    #: Orthonormal columns, with fixed signs.
    axes: FloatArray
    singular_values: FloatArray
    #: The root of the sum of squares of each centred column.
    column_norms: FloatArray
    #: The statistics of the rows, if they were formed on the way.
    moments: Moments | None = None

    @cached_property
    def norm(self) -> float:
        """The root of the sum of squares of the centred rows."""
        return safe_norm(self.column_norms)


def principal_axes(
    rows: Rows,
    n_components: float,
    solver: Solver | None = None,
    dtype: np.dtype[Any] | None = None,
) -> PrincipalAxes:
    """The leading axes: ``n_components`` of them, or enough to pass that share of the variance.

    A count must not exceed the shorter side of the rows. ``solver`` replaces the direct solves.
    Dense rows are multiplied in ``dtype``, which defaults to their `product_type`.
    """
    with threaded_blas(rows.shape):
        return _solve(rows, n_components, solver, product_type(rows) if dtype is None else dtype)


def _solve(
    rows: Rows, n_components: float, solver: Solver | None, dtype: np.dtype[Any]
) -> PrincipalAxes:
    n_rows, n_columns = rows.shape
    side = min(n_rows, n_columns)
    operand = Operand.DENSE_ROWS if isinstance(rows, np.ndarray) else Operand.SPARSE_ROWS
    is_long = n_components >= 1 and not prefers_dense(side, int(n_components), operand)
    if is_long and not isinstance(rows, np.ndarray):
        is_long = not prefers_scatter(rows, int(n_components))
    iterates = is_long or solver is not None
    if not iterates and n_rows >= n_columns:
        moments = Moments.of(rows, dtype=dtype)
        with limit_blas():  # Lanczos gains little from BLAS's threads, and its bits would vary.
            return axes_of_moments(moments, n_components, rows, dtype)

    (mean,), unit = means_and_unit(rows)
    data = CentredRows.of(rows, mean, unit, dtype)
    squares, count = data.column_squares, int(n_components)
    scales = gap_closing_scales(squares) if n_components >= 1 else np.ones(n_columns)
    data = data.scaled(scales)
    if not iterates:
        job = f"PCA of {n_rows:,} rows"
        require_memory(32 * n_rows**2, job, "Pass a smaller number as n_components.")
        values, vectors, count = _pairs_to_refine(data.gram(), n_components, dtype)
    elif solver is None and not isinstance(rows, np.ndarray):
        values, vectors = _iterate_sparse(data, count, rows.dtype)
    else:
        values, vectors = _iterate(data, count, solver or partial(operator_eigenpairs, dtype=dtype))
    if n_rows >= n_columns:
        lengths, axes = _refine(values, vectors, data.times, dtype)
    else:
        lengths, axes = _axes_from_scores(data, values, vectors, dtype)
    lengths[lengths <= _NULL * lengths.max(initial=0)] = 0
    lengths, axes = reopen_gap(lengths, axes, scales)
    _zero_rounding(lengths, axes, squares, n_rows, mean / unit, rows.dtype)
    return _ordered(PrincipalAxes(mean, axes, lengths * unit, np.sqrt(squares) * unit), count)


def axes_of_moments(
    moments: Moments,
    n_components: float,
    rows: Rows | None = None,
    dtype: DTypeLike = np.float64,
    stored_as: DTypeLike = np.float64,
) -> PrincipalAxes:
    """As `principal_axes`, from the statistics of one group, whose products were in ``dtype``.

    Without the ``rows``, which were ``stored_as`` that type, the smallest axes count as null.
    """
    mean, unit, squares = moments.means[0], moments.unit, moments.scatter.diagonal()
    varies = squares > 0
    scatter = moments.scatter.compress(varies, axis=0).compress(varies, axis=1)
    values, vectors, count = _pairs_to_refine(scatter, n_components, dtype)
    axes: FloatArray = np.zeros((len(mean), len(values)))
    axes[varies] = vectors
    # Each eigenvalue of a graded matrix is found to the scale of its own features.
    graded = is_graded(squares)
    scales = squares @ axes**2 if graded else values.max(initial=0)
    if rows is None:
        lengths = np.sqrt(values * (values > _NULL / 10 * scales))
    else:
        scores = partial(project, rows, mean, dtype=dtype)
        lengths, axes = _refine(values, axes, lambda unresolved: scores(unresolved / unit), dtype)
        stored_as = rows.dtype
        scales = squares @ axes**2 if graded else scales
    lengths[lengths <= _NULL * np.sqrt(scales)] = 0
    _zero_rounding(lengths, axes, squares, moments.n_rows, mean / unit, stored_as)
    if dtype == np.float32 and (n_resolved := _count_resolved(values, dtype)) < len(values):
        # The scatter may be merged with others later, so replace its noise by the refined values.
        noisy = axes[:, n_resolved:]
        change = np.diag(lengths[n_resolved:] ** 2) - noisy.T @ moments.scatter @ noisy
        moments = replace(moments, scatter=moments.scatter + noisy @ change @ noisy.T)
    if count > len(values):  # The constant columns are the last axes.
        constant = np.flatnonzero(~varies)[: count - len(values)]
        axes = np.hstack([axes, np.arange(len(mean))[:, None] == constant])
        lengths = np.append(lengths, np.zeros(len(constant)))
    norms = np.sqrt(squares) * unit
    return _ordered(PrincipalAxes(mean, axes, lengths * unit, norms, moments), count)


def leading_scores(
    rows: Rows, n_components: int, features: Callable[[Rows], Rows] | None = None
) -> FloatArray:
    """Rough principal scores to initialise a layout: float64, and in a unit near their spread.

    They are those of ``features(rows)``, which sees dense rows only a block at a time. Components
    that the data lacks are zero. The bits do not depend on the thread count.
    """
    (n_rows, n_columns), is_dense = rows.shape, not sp.issparse(rows)
    n_sampled = int(np.clip(_ROUGH_ENTRIES // n_columns, _ROUGH_LEAST_ROWS, _ROUGH_MOST_ROWS))
    chosen: slice | IndexArray = slice(None)
    if is_dense and n_rows > n_sampled:
        chosen = np.sort(np.random.default_rng(0).choice(n_rows, n_sampled, replace=False))
    sample = rows[chosen] if is_dense else rows
    sample = sample if features is None else features(sample)
    side = min(sample.shape)
    is_long = is_dense and side > _ROUGH_SQUARED_SIDE
    solver = partial(operator_eigenpairs, tol=_ROUGH_TOLERANCE) if is_long else None
    found = _solve(sample, min(n_components, side), solver, product_type(sample))
    spread = found.singular_values[0] / np.sqrt(sample.shape[0]) or 1.0
    axes = found.axes * (found.singular_values > 0) / spread
    if features is None or not is_dense:
        scores = project(rows if is_dense else sample, found.mean, axes)
    else:
        blocks = map_blocks(
            lambda block: project(features(rows[block]), found.mean, axes),
            n_rows,
            block_rows(n_columns),
        )
        scores = np.vstack(list(blocks))
    padded = np.zeros((n_rows, n_components))
    padded[:, : scores.shape[1]] = scores
    return padded


def leading_pairs(matrix: FloatArray, wanted: float) -> tuple[FloatArray, FloatArray]:
    """The top eigenpairs of a scatter matrix: a count, or enough to pass a share of the trace."""
    is_share = 0 < wanted < 1
    values, vectors = scatter_eigenpairs(matrix, len(matrix) if is_share else int(wanted))
    values = np.maximum(values, 0)
    if not is_share:
        return values, vectors
    shares = np.cumsum(values / (values.sum() or 1))
    # A share that equals the wanted one up to rounding has not passed it.
    count = int(np.searchsorted(shares, wanted + _NULL, "right")) + 1 if values.any() else 1
    return values[:count], vectors[:, :count]


def _pairs_to_refine(
    matrix: FloatArray, wanted: float, dtype: DTypeLike
) -> tuple[FloatArray, FloatArray, int]:
    """The leading pairs and their count; all pairs, if rounding has mixed any wanted ones."""
    values, vectors = leading_pairs(matrix, wanted)
    count = max(len(values), ceil(wanted))
    if _count_resolved(values, dtype) < len(values) < len(matrix):
        values, vectors = leading_pairs(matrix, len(matrix))
    return values, vectors, count


def _iterate(data: CentredRows, count: int, solver: Solver) -> tuple[FloatArray, FloatArray]:
    """The top eigenpairs of the square of the data on its shorter side, by products alone."""
    stored, sides = data.stored, (data.times, data.transposed_times)
    is_tall = stored.shape[0] >= stored.shape[1]
    first, second = sides if is_tall else sides[::-1]
    values, vectors = solver(lambda block: second(first(block)), min(stored.shape), count)
    n_resolved = _count_resolved(values, stored.dtype)
    if 0 < n_resolved < count and isinstance(stored, np.ndarray):
        # Deflate: the smaller pairs are below the solver's tolerance beside the larger ones.
        resolved, tall = vectors[:, :n_resolved], stored if is_tall else stored.T
        rest = (tall - tall @ resolved @ resolved.T).astype(stored.dtype, copy=False)
        rest_of_data = CentredRows(rest if is_tall else rest.T, data.remainder)
        values[n_resolved:], vectors[:, n_resolved:] = _iterate(
            rest_of_data, count - n_resolved, solver
        )
        vectors = np.linalg.qr(vectors)[0]
    return values, vectors


def _iterate_sparse(
    data: CentredRows, count: int, stored_as: np.dtype[Any]
) -> tuple[FloatArray, FloatArray]:
    """As `_iterate`, on one vector. Columns in large units are deflated inside the products."""
    values, vectors = sparse_gram_eigenpairs(data, count, stored_as)
    n_resolved, squares = _count_resolved(values, np.float64), data.column_squares
    hidden = (squares > 0) & (squares < _RESOLVED_SHARE[np.dtype(np.float64)] * values[0])
    if 0 < n_resolved < count and hidden.any():
        rest = sparse_gram_eigenpairs(data, count - n_resolved, stored_as, vectors[:, :n_resolved])
        values[n_resolved:], vectors[:, n_resolved:] = rest
        vectors = np.linalg.qr(vectors)[0]
    return values, vectors


def _count_resolved(values: FloatArray, dtype: DTypeLike) -> int:
    return int(np.count_nonzero(values > _RESOLVED_SHARE[np.dtype(dtype)] * values[:1]))


def _refine(
    values: FloatArray,
    axes: FloatArray,
    scores_along: Callable[[FloatArray], FloatArray],
    dtype: DTypeLike,
) -> tuple[FloatArray, FloatArray]:
    """Singular values and axes, with a Rayleigh-Ritz step on the unresolved ones."""
    lengths, n_resolved = np.sqrt(np.maximum(values, 0)), _count_resolved(values, dtype)
    if n_resolved < len(values):
        unresolved = axes[:, n_resolved:]
        scores = scores_along(unresolved).astype(np.float64, copy=False)
        squares, rotation = scatter_eigenpairs(scores.T @ scores, scores.shape[1])
        lengths[n_resolved:] = np.sqrt(np.maximum(squares, 0))
        axes[:, n_resolved:] = unresolved @ rotation
    return lengths, axes


def _axes_from_scores(
    data: CentredRows, values: FloatArray, vectors: FloatArray, dtype: DTypeLike
) -> tuple[FloatArray, FloatArray]:
    """Singular values and axes, from the eigenpairs of the Gram matrix."""
    n_columns = data.stored.shape[1]
    job = f"{len(values):,} axes of {n_columns:,} features"
    require_memory(24 * n_columns * len(values), job, "Pass a smaller n_components.")
    axes, n_resolved = data.transposed_times(vectors), _count_resolved(values, dtype)
    lengths = np.sqrt(np.einsum("ij,ij->j", axes, axes))
    resolved, unresolved = axes[:, :n_resolved], axes[:, n_resolved:]
    resolved /= lengths[:n_resolved]
    if unresolved.size:
        # A trace of noise gives the null axes a direction.
        noise = np.random.default_rng(0).uniform(-1, 1, unresolved.shape) / np.sqrt(n_columns)
        unresolved += noise * _NULL / 1000 * (lengths[0] or 1)
        for _ in range(2):
            unresolved -= resolved @ (resolved.T @ unresolved)
        unresolved[:], found, _ = np.linalg.svd(unresolved, full_matrices=False)
        lengths[n_resolved:] = found if n_resolved else 0
    return lengths, axes


def _zero_rounding(
    lengths: FloatArray,
    axes: FloatArray,
    squares: FloatArray,
    n_rows: int,
    mean: FloatArray,
    stored_as: DTypeLike,
) -> None:
    """Zero the singular values that the rounding of the data alone could give to their axes."""
    sizes = 16 * squares + n_rows / 4 * (mean * (squares > 0)) ** 2
    of_entries = np.finfo(stored_as).eps * np.sqrt(sizes @ axes**2)
    lengths[lengths <= of_entries] = 0


def _ordered(found: PrincipalAxes, count: int) -> PrincipalAxes:
    order = (-found.singular_values).argsort(kind="stable")[:count]
    axes, lengths = fix_signs(found.axes.take(order, axis=1)), found.singular_values[order]
    return PrincipalAxes(found.mean, axes, lengths, found.column_norms, found.moments)
