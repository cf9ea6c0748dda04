"""The direct form of graph embedding: minimise y'Ly subject to y'By = 1, without the constant."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import null_space

from manifold_fast._graph.components import component_labels
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.columns import fix_signs, padded
from manifold_fast._linalg.generalized_eigenpairs import extreme_directions
from manifold_fast._linalg.symmetric import quadratic_forms
from manifold_fast._spectral.eigenmaps import WEAKEST_EDGE, spectrum_by_component
from manifold_fast._subspace.given_graphs import masses_of
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, Rows

# The two matrices, their bases, and the eigensolver's copies.
_MATRICES_AT_PEAK = 7


def direct_embedding(weights: Rows, constraint: Rows, count: int, maximize: bool) -> FloatArray:
    """The coordinates of the graph's vertices. ``constraint`` is B."""
    n_vertices, masses = weights.shape[0], masses_of(constraint)
    if masses is not None and not maximize and sp.issparse(weights) and weights.min() >= 0:
        by_degree = masses.min() > 0 and np.allclose(masses, weights.sum(axis=1), 1e-12, 0)
        if by_degree or (masses == 1).all():
            return _sparse_embedding(weights, masses, count, by_degree)
    require_memory(
        8 * _MATRICES_AT_PEAK * n_vertices**2,
        f"The direct form on {n_vertices:,} rows",
        "Use form='linear', or a sparse graph of positive weights with penalty='degree'.",
    )
    with threaded_blas(weights.shape):
        basis = null_space(np.ones((1, n_vertices)) if masses is None else masses[None])
        cost, size = (basis.T @ (matrix @ basis) for matrix in (laplacian(weights), constraint))
        vectors = extreme_directions(cost, size, count, maximize)
    sizes = quadratic_forms(size, vectors)
    # A direction that the constraint does not see cannot meet it.
    vectors = vectors / np.sqrt(np.where(sizes > np.finfo(float).eps, sizes, np.inf))
    return fix_signs(padded(basis @ vectors, count))


def _sparse_embedding(
    weights: sp.csr_array, masses: FloatArray, count: int, by_degree: bool
) -> FloatArray:
    """The contrasts between connected components, which cost nothing, and then their modes."""
    labels = component_labels(weights, WEAKEST_EDGE)
    roots = np.sqrt(np.bincount(labels, masses))
    n_contrasts = min(len(roots) - 1, count)
    rotation = np.linalg.qr(np.column_stack([roots, np.eye(len(roots), n_contrasts)]))[0]
    columns = list((rotation[:, 1:] / roots[:, None])[labels].T)
    if n_modes := count - n_contrasts:
        spectrum = spectrum_by_component(weights, n_modes, labels=labels, normalized=by_degree)
        exists = np.arange(n_modes) < np.bincount(labels)[:, None] - 1
        order = np.argsort(spectrum.values[exists], kind="stable")[:n_modes]
        for label, mode in np.argwhere(exists)[order]:
            columns.append(spectrum.vectors[:, mode] * (labels == label))
    return fix_signs(padded(np.column_stack(columns), count))
