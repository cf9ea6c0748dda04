"""Randomised eigenpairs with a fixed number of products (Halko, Martinsson and Tropp, 2011)."""

import numpy as np

from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._linalg.lanczos import Multiply
from manifold_fast._types import FloatArray


def sketched_eigenpairs(
    multiply: Multiply,
    size: int,
    count: int,
    *,
    n_iterations: int,
    n_spare: int,
    random: np.random.RandomState,
) -> tuple[FloatArray, FloatArray]:
    """As `operator_eigenpairs`, but only as accurate as ``n_iterations`` makes it."""
    basis = random.normal(size=(size, min(count + n_spare, size)))
    for _ in range(n_iterations + 1):
        basis = np.linalg.qr(multiply(np.asfortranarray(basis)))[0]
    values, rotation = dense_eigenpairs(basis.T @ multiply(np.asfortranarray(basis)), count)
    return values, fix_signs(basis @ rotation)
