"""The constraints that LLE, modified LLE, LTSA and Hessian eigenmaps put on each patch."""

from functools import partial

import numpy as np

from manifold_fast._graph.barycentric import weights_from_grams
from manifold_fast._graph.local_grams import small_eigenpairs
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.sparse_operators import SquaredOperator
from manifold_fast._spectral.alignment import Aligned, Patches, affine_basis, orthonormalize
from manifold_fast._spectral.alignment_repair import repair_alignment, solve_alignment
from manifold_fast._spectral.partition import has_one_closed_class, open_closed_classes
from manifold_fast._types import FloatArray, Mask


def standard_lle(patches: Patches, count: int, solver: Solver, ridge: float) -> Aligned:
    """LLE: each point keeps the barycentric weights that rebuild it in the data."""
    if patches.repairs.are_allowed and not has_one_closed_class(patches):
        patches.repairs.note("closed classes: rewired to list a point outside")
        patches = open_closed_classes(patches)
    weights = patches.map(partial(weights_from_grams, ridge=ridge))
    residuals = np.column_stack([np.ones(len(weights)), -weights])
    if not has_one_closed_class(patches):
        return solve_alignment(patches, patches.align(residuals[:, None]), count, solver)
    operator = SquaredOperator(
        patches.matrix(residuals), np.ones(len(patches)), patches.closed_classes >= 0
    )
    values, vectors = bottom_eigenpairs(operator, count, solver)
    if patches.needs_repair(vectors):
        return repair_alignment(patches, patches.align(residuals[:, None]), count, solver)
    return Aligned(vectors, values.sum())


def modified_lle(
    patches: Patches, count: int, solver: Solver, ridge: float, tolerance: float
) -> Aligned:
    """Modified LLE: a point keeps a weight vector for each nearly null direction of its patch."""
    k = patches.neighbors.n_neighbors

    def decompose(grams: FloatArray) -> FloatArray:
        values, vectors = small_eigenpairs(grams, k)
        extras = np.stack([np.maximum(values, 0), weights_from_grams(grams, ridge)], axis=1)
        return np.concatenate([extras, vectors], axis=1)

    parts = patches.map(decompose)
    values, weights, vectors = parts[:, 0], parts[:, 1], parts[:, 2:]
    is_null = _nearly_null(values, count)
    vectors *= is_null[:, :, None]

    # A Householder reflection equalises the null vectors' sums, and the weights bring them to 1.
    sums = vectors @ np.ones(k)
    common_sum = np.sqrt((sums**2).sum(axis=1) / is_null.sum(axis=1))[:, None]
    normals = common_sum * is_null - sums
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    normals /= np.where(lengths > tolerance, lengths, np.inf)
    left = np.stack([2 * normals, (common_sum - 1) * is_null], axis=2)
    right = np.concatenate([normals[:, None] @ vectors, weights[:, None]], axis=1)
    residuals = np.concatenate([1.0 * is_null[:, :, None], left @ right - vectors], axis=2)
    return solve_alignment(patches, patches.align(residuals[:, is_null.any(axis=0)]), count, solver)


def _nearly_null(values: FloatArray, count: int) -> Mask:
    """Which trailing directions hold less variance than a typical patch has beyond ``count``."""
    rounding = 1e-13
    tails = np.cumsum(values[:, ::-1], axis=1)[:, ::-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = tails / (tails[:, :1] - tails)
    typical = np.median(ratios[:, min(count, values.shape[1] - 1)])
    is_null = ratios < max(typical, rounding)
    is_null[:, -1] = True
    return is_null


def ltsa(patches: Patches, count: int, solver: Solver) -> Aligned:
    """LTSA: the embedding is an affine function of each patch's tangent coordinates."""
    basis = patches.map(partial(affine_basis, n_components=count))
    return solve_alignment(patches, patches.align(basis, complement=True), _rank(basis), solver)


def hessian_eigenmaps(patches: Patches, count: int, solver: Solver) -> Aligned:
    """Hessian eigenmaps: the embedding has no quadratic part in any patch's tangent space."""
    if patches.neighbors.n_neighbors <= least_quadratic_neighbors(count):
        return ltsa(patches, count, solver)  # On so small a patch the two methods coincide.
    basis = patches.map(partial(affine_basis, n_components=count))
    if _rank(basis) == 1 and patches.repairs.are_allowed:
        # One constraint a patch cannot fix a curve, since patches on it often hold the same points.
        patches.repairs.note("one-dimensional patches: aligned as in LTSA")
        return solve_alignment(patches, patches.align(basis, complement=True), 1, solver)
    first, second = np.triu_indices(count)
    products = basis[:, 1 + first] * basis[:, 1 + second]
    estimators = orthonormalize(np.concatenate([basis, products], axis=1))[:, 1 + count :]
    return solve_alignment(patches, patches.align(estimators), _rank(basis), solver)


def least_quadratic_neighbors(n_components: int) -> int:
    """The neighbours that give a patch as many points as a quadratic has coefficients."""
    return n_components * (n_components + 3) // 2


def _rank(basis: FloatArray) -> int:
    """How many tangent coordinates any patch has."""
    return max(int(basis[:, 1:].any(axis=(0, 2)).sum()), 1)
