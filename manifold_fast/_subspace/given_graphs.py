"""Reads the two graphs by which a user defines a method."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.precomputed import check_symmetric
from manifold_fast._input.rows import check_rows
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import Data, FloatArray, Rows

#: A matrix of weights, or a function of (X, y) that returns one.
GraphSource: TypeAlias = sp.sparray | sp.spmatrix | FloatArray | Callable[..., Any]

# Weights that differ from their mirror image by this share of the largest are not rounding.
_ASYMMETRY = 1e-6


def read_graphs(intrinsic: Data, penalty: Data, rows: Rows, y: Data) -> tuple[Rows, Rows]:
    """The intrinsic weights W, and the matrix B of the constraint."""
    n_rows = rows.shape[0]
    weights = _read_weights(_evaluated(intrinsic, rows, y), "intrinsic", n_rows)
    if isinstance(penalty, str):
        penalty = weights.sum(axis=1) if penalty == "degree" else np.ones(n_rows)
    penalty = _evaluated(penalty, rows, y)
    if np.ndim(penalty) != 1:
        return weights, laplacian(_read_weights(penalty, "penalty", n_rows))
    diagonal = check_rows(np.asarray(penalty, np.float64)[:, None], name="penalty")[:, 0]
    if len(diagonal) != n_rows or diagonal.min() < 0:
        raise ValueError(f"A diagonal penalty needs {n_rows} entries, none of them negative.")
    return weights, sp.diags_array(diagonal, format="csr")


def _evaluated(source: Data, rows: Rows, y: Data) -> Data:
    return source(rows.copy(), y) if callable(source) else source


def _read_weights(given: Data, name: str, n_rows: int) -> Rows:
    weights = check_rows(given, name=name).astype(np.float64, copy=False)
    if weights.shape != (n_rows, n_rows):
        raise ValueError(
            f"The {name} graph has the shape {weights.shape}, but X has {n_rows} rows. "
            "A function of (X, y) follows the rows into any fold."
        )
    if isinstance(weights, np.ndarray):
        weights = check_symmetric(weights, f"{name} weight")
    elif (asymmetry := abs(weights - weights.T)).max() > _ASYMMETRY * abs(weights).max():
        row, column = divmod(int(asymmetry.argmax()), n_rows)
        raise ValueError(
            f"The {name} graph must be symmetric, but entry ({row}, {column}) differs from "
            f"entry ({column}, {row}). Pass W + W.T, or W.maximum(W.T)."
        )
    return (weights + weights.T) / 2


def masses_of(constraint: Rows) -> FloatArray | None:
    """The diagonal of B if B is diagonal, and otherwise None. It weights the rows' mean."""
    diagonal = constraint.diagonal()
    n_entries = np.count_nonzero(
        constraint if isinstance(constraint, np.ndarray) else constraint.data
    )
    return diagonal if n_entries == np.count_nonzero(diagonal) > 0 else None


def neighbor_weights(points: Points, neighbors: NeighborGraph) -> sp.csr_array:
    """Weight 1 between neighbours, as a graph over the rows in which duplicates have no edges."""
    weights = symmetrize(neighbors.indices, np.ones(neighbors.indices.shape), "max").tocoo()
    ends = points.first_row[weights.row], points.first_row[weights.col]
    return sp.csr_array((weights.data, ends), (len(points.point_of_row),) * 2)


def merge_duplicates(matrix: Rows, points: Points) -> Rows:
    """The quadratic form over the points, where duplicates share one coordinate."""
    n_rows = matrix.shape[0]
    if len(points) == n_rows:
        return matrix
    members = sp.csr_array((np.ones(n_rows), (points.point_of_row, np.arange(n_rows))))
    merged = members @ matrix @ members.T
    return merged if isinstance(merged, np.ndarray) else sp.csr_array(merged)
