"""Checks matrices that users have computed themselves."""

import numpy as np

from manifold_fast._types import FloatArray, Rows

# Tiles of this side let a matrix meet its transpose within the cache.
_TILE = 256


def check_square(matrix: Rows, kind: str = "distance") -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"A precomputed {kind} matrix must be square; got the shape {matrix.shape}."
        )


def refuse_negative(distances: Rows) -> None:
    values = distances if isinstance(distances, np.ndarray) else distances.data
    if values.size and np.fmin.reduce(values, axis=None) < 0:
        row, column = (int(axis[0]) for axis in (distances < 0).nonzero())
        raise ValueError(
            f"Negative values in data passed as precomputed distances: entry ({row}, {column}) is "
            f"{distances[row, column]:g}. Distances cannot be negative."
        )


def check_distance_matrix(distances: Rows, *, directed: bool = False) -> Rows:
    """Check the distances among training rows. Sparse graphs may be directed; NaN is let through.

    A dense matrix with one triangle filled is mirrored, in a copy. Otherwise it must be symmetric,
    unless it may be ``directed``.
    """
    check_square(distances)
    refuse_negative(distances)
    _refuse_similarities(distances)
    if not isinstance(distances, np.ndarray):
        return distances
    if directed and distances.diagonal(1).any() and distances.diagonal(-1).any():
        return distances
    return check_symmetric(distances)


def check_symmetric(matrix: FloatArray, kind: str = "distance") -> FloatArray:
    """Refuse asymmetry beyond rounding, but mirror a single filled triangle, in a copy."""
    entry = _first_asymmetry(matrix)
    if entry is None:
        return matrix
    for filled, empty in ((np.triu, np.tril(matrix, -1)), (np.tril, np.triu(matrix, 1))):
        if not np.nan_to_num(empty).any():
            triangle = filled(matrix)
            mirrored = triangle + triangle.T
            np.fill_diagonal(mirrored, matrix.diagonal())
            return mirrored
    row, column = entry
    raise ValueError(
        f"A precomputed {kind} matrix must be symmetric, but entry ({row}, {column}) is "
        f"{matrix[row, column]:g} and entry ({column}, {row}) is {matrix[column, row]:g}. "
        "Pass (D + D.T) / 2 if their mean is what you want."
    )


def _rounding(matrix: Rows) -> float:
    """The error that a matrix may carry from the dot-product formula in float32."""
    sample = matrix[:: max(len(matrix) // 64, 1)] if isinstance(matrix, np.ndarray) else matrix.data
    return 1e-3 * float(np.fmax.reduce(np.abs(sample), axis=None, initial=0))


def _first_asymmetry(matrix: FloatArray) -> tuple[int, int] | None:
    tolerance = _rounding(matrix) / 10
    for top in range(0, len(matrix), _TILE):
        for left in range(top, len(matrix), _TILE):
            upper = matrix[top : top + _TILE, left : left + _TILE]
            lower = matrix[left : left + _TILE, top : top + _TILE].T
            differs = ~np.isclose(upper, lower, rtol=0, atol=tolerance, equal_nan=True)
            if differs.any():
                row, column = np.argwhere(differs)[0]
                return top + int(row), left + int(column)
    return None


def _refuse_similarities(distances: Rows) -> None:
    diagonal = distances.diagonal()
    far_from_self = np.flatnonzero(diagonal > _rounding(distances))
    if far_from_self.size:
        row = far_from_self[0]
        raise ValueError(
            f"Precomputed distances need a zero diagonal, but entry ({row}, {row}) is "
            f"{diagonal[row]:g}. If these are similarities, turn them into distances first."
        )
