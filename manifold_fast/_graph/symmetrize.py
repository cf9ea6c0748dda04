"""Symmetric sparse matrices from directed neighbour lists."""

from typing import Literal, TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._progress import stage
from manifold_fast._types import FloatArray, IndexArray

Rule: TypeAlias = Literal["sum", "mean", "max", "fuzzy"]


@stage("Symmetrising")
def symmetrize(
    indices: IndexArray,
    weights: FloatArray,
    rule: Rule,
    *,
    union_share: float = 1.0,
) -> sp.csr_array:
    """The matrix that combines each edge ``i -> indices[i, e]`` with its reverse, 0 if absent.

    The fuzzy rule mixes the union ``a + b - ab``, by ``union_share``, with the intersection
    ``ab``. The result has the weights' dtype and sorted columns. Zero weights stay stored.
    """
    sum_factor, product_factor = rule_factors(rule, union_share)
    parts = reserve_csr(len(indices), 2 * indices.size, weights.dtype)
    _native.kernels.symmetrize(
        np.ascontiguousarray(indices, np.int32),
        np.ascontiguousarray(weights),
        {"takes_larger": rule == "max", "sum": sum_factor, "product": product_factor},
        *parts,
    )
    return trimmed_csr(*parts)


def rule_factors(rule: Rule, union_share: float) -> tuple[float, float]:
    """The factors on the sum and on the product of an edge's two weights."""
    return {
        "sum": (1, 0),
        "mean": (0.5, 0),
        "max": (0, 0),
        "fuzzy": (union_share, 1 - 2 * union_share),
    }[rule]


def reserve_csr(n: int, room: int, dtype: np.dtype) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Offsets, columns and values for a kernel to fill, with ``room`` for that many entries."""
    return np.empty(n + 1, np.int64), np.empty(room, np.int32), np.empty(room, dtype)


def trimmed_csr(offsets: IndexArray, columns: IndexArray, values: FloatArray) -> sp.csr_array:
    """The matrix that a kernel wrote. The unused room is freed without a copy."""
    columns.resize(offsets[-1], refcheck=False)
    values.resize(offsets[-1], refcheck=False)
    return square_matrix(offsets, columns, values)
