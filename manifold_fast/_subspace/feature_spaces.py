"""The coordinates in which a linear method is solved, and the way back to a map of rows.

Tall rows are their own coordinates. Wide rows are replaced by coordinates in their span, so that
no matrix of features by features is formed. A kernel form is the linear method on coordinates
whose inner products are the kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._input.centring import means_and_unit
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._input.precomputed import check_square, check_symmetric
from manifold_fast._input.rows import dense
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.cholesky import RANK_TOLERANCE, Cholesky
from manifold_fast._search.points import Points
from manifold_fast._subspace.kernels import Kernel, KernelColumns
from manifold_fast._subspace.projections import KernelProjection, LinearProjection
from manifold_fast._types import Count, FloatArray, Rows, Seed

Projection: TypeAlias = LinearProjection | KernelProjection
#: A number of landmarks, None for all rows, or "auto" for all rows unless they are many.
Landmarks: TypeAlias = Count | Literal["auto"] | None
#: Turns ``(features - centre) @ directions`` into a map of rows, given those two.
BackProjection: TypeAlias = Callable[[FloatArray, FloatArray], Projection]

DEFAULT_LANDMARKS = 1500
# A kernel form finds spectra as large as the kernel matrix, which takes seconds at this size.
_MOST_EXACT_ROWS = 3000
# The matrix, its factor, and the scatter matrices and bases that follow.
_MATRICES_AT_PEAK = 8
# Beside a column with this many times their variance, others lose six digits in a Gram matrix.
_LARGE_COLUMN = 1e6
# A given kernel matrix was made by sums of products, which are off by a few roundings.
_ENTRY_ROUNDINGS = 8


@dataclass(frozen=True)
class FeatureSpace:
    features: Rows
    back_project: BackProjection = LinearProjection
    #: Whether the centred features are known to be linearly independent.
    is_independent: bool = False

    @classmethod
    def of_coordinates(
        cls, features: FloatArray, back_project: BackProjection, is_independent: bool
    ) -> Self:
        """The space of these coordinates. Rows that are all equal get one coordinate of zeros."""
        if features.size:
            return cls(features, back_project, is_independent)
        return cls(
            np.zeros((len(features), 1)), lambda centre, axes: back_project(centre[:0], axes[:0])
        )

    def of_points(self, points: Points) -> Rows:
        """The features of the distinct points."""
        has_duplicates = len(points) < self.features.shape[0]
        return self.features[points.first_row] if has_duplicates else self.features


def linear_space(rows: Rows) -> FeatureSpace:
    """The rows themselves if they are tall, and otherwise their coordinates in their span."""
    n_rows, n_columns = rows.shape
    if n_rows >= n_columns:
        return FeatureSpace(rows)
    require_memory(
        _MATRICES_AT_PEAK * 8 * n_rows**2,
        f"Solving in the span of {n_rows:,} samples",
        "Reduce them first with PCA and a small n_components.",
    )
    (mean,), unit = means_and_unit(rows)
    data = CentredRows.of(rows, mean, unit)
    # A few columns in large units would hide the others in the Gram matrix, so they stay apart.
    squares = data.column_squares
    large = np.flatnonzero(squares > _LARGE_COLUMN * np.partition(squares, -n_rows)[-n_rows])
    data, kept = data.split_columns(large)
    factor = _gram_factor(data.gram())

    def back_project(centre: FloatArray, directions: FloatArray) -> LinearProjection:
        inner, own = np.split(np.column_stack([centre, directions]), [factor.rank])
        projected = data.transposed_times(factor.unwhiten(inner))
        projected[large] = own
        return LinearProjection(mean + projected[:, 0], projected[:, 1:])

    features = np.hstack([factor.coordinates(), kept]) * unit
    return FeatureSpace.of_coordinates(features, back_project, is_independent=not len(large))


def kernel_space(rows: Rows, kernel: Kernel, n_landmarks: Landmarks, seed: Seed) -> FeatureSpace:
    n_rows = rows.shape[0]
    count = count_landmarks(n_landmarks, kernel, n_rows, _MOST_EXACT_ROWS)
    require_memory(
        8 * count * (3 * n_rows + (_MATRICES_AT_PEAK - 3) * count),
        f"The kernel of {n_rows:,} rows with {count:,} landmarks",
        "Pass a smaller n_landmarks.",
    )
    columns = None
    if kernel.name != "precomputed":
        columns = KernelColumns(kernel, rows[choose_landmarks(np.arange(n_rows), count, seed)])
    matrix = checked_kernel_matrix(rows) if columns is None else columns(rows)
    mean = matrix.mean(axis=0, dtype=np.float64)
    rounding = rounding_of(mean, n_rows, matrix if columns is None else None)
    matrix = matrix - mean
    if columns is not None and count < n_rows:
        coefficients = landmark_whitener(columns)
        # Its columns are orthogonal, which makes it easy to invert.
        expansion = _Expansion(
            matrix @ coefficients,
            coefficients.__matmul__,
            coefficients / (coefficients**2).sum(axis=0),
        )
    else:
        matrix -= matrix.mean(axis=1, keepdims=True)
        expansion = _expand_centred(matrix, rounding)

    def back_project(centre: FloatArray, directions: FloatArray) -> Projection:
        origin, axes = mean + expansion.columns_of @ centre, expansion.coefficients_of(directions)
        if columns is None:
            return LinearProjection(origin, axes)
        return KernelProjection(columns, origin, axes)

    return FeatureSpace.of_coordinates(
        expansion.features, back_project, is_independent=count == n_rows
    )


class _Expansion(NamedTuple):
    features: FloatArray
    #: Turns directions among the features into weights on the centred kernel columns.
    coefficients_of: Callable[[FloatArray], FloatArray]
    #: The matrix that takes a point's features to its centred kernel columns.
    columns_of: FloatArray


def _expand_centred(kernel: FloatArray, rounding: float) -> _Expansion:
    """Features of a centred kernel: its Cholesky factor, or else its positive eigenpairs.

    The factor fails if the kernel is indefinite, or has eigenvalues above ``rounding``
    but pivots below it.
    """
    factor = _gram_factor(kernel, rounding)
    features = factor.coordinates()
    coefficients_of: Callable[[FloatArray], FloatArray] = factor.unwhiten
    probe = np.random.default_rng(0).uniform(-1, 1, len(kernel))
    unexplained = np.abs(kernel @ probe - features @ (probe @ features)).max()
    negligible = len(kernel) * RANK_TOLERANCE * kernel.diagonal().max()
    if unexplained > max(negligible, rounding / np.sqrt(len(kernel))):
        values, vectors = positive_eigenpairs(kernel, rounding)
        features = np.ascontiguousarray(vectors * np.sqrt(values))
        coefficients_of = (vectors / np.sqrt(values)).__matmul__

    def centred_coefficients_of(directions: FloatArray) -> FloatArray:
        coefficients = coefficients_of(directions)
        return coefficients - coefficients.mean(axis=0)

    return _Expansion(features, centred_coefficients_of, features)


def _gram_factor(gram: FloatArray, rounding: float = 0.0) -> Cholesky:
    unit = max(gram.diagonal().max(), 0) or 1.0
    return Cholesky.of(gram, max(RANK_TOLERANCE, rounding / unit), unit=unit)


def count_landmarks(n_landmarks: Landmarks, kernel: Kernel, n_rows: int, most_exact: int) -> int:
    if kernel.name == "precomputed":
        if n_landmarks not in ("auto", None):
            raise ValueError("n_landmarks cannot be used with a precomputed kernel.")
        return n_rows
    if n_landmarks == "auto":
        return n_rows if n_rows <= most_exact else DEFAULT_LANDMARKS
    if n_landmarks is None:
        return n_rows
    check_count("n_landmarks", n_landmarks, np.inf, f"n_samples={n_rows}", least=2)
    return min(n_landmarks, n_rows)


def landmark_whitener(columns: KernelColumns) -> FloatArray:
    """The matrix that takes kernel columns to Nyström features (Williams and Seeger, 2001)."""
    values, vectors = positive_eigenpairs(columns(columns.landmarks))
    return vectors / np.sqrt(values)


def checked_kernel_matrix(rows: Rows) -> FloatArray:
    check_square(rows, "kernel")
    return check_symmetric(dense(rows), "kernel")


def rounding_of(column_means: FloatArray, n_rows: int, given: FloatArray | None) -> float:
    """The eigenvalue that rounding alone can leave in a kernel matrix once it is centred.

    A ``given`` matrix also has the rounding errors of its own entries.
    """
    of_centring = float(4 * np.finfo(np.float64).eps * n_rows * np.abs(column_means).max())
    if given is None:
        return of_centring
    size = np.abs(given.diagonal()).mean(dtype=float)
    of_entries = float(_ENTRY_ROUNDINGS * np.finfo(given.dtype).eps * size * np.sqrt(n_rows))
    return max(of_centring, of_entries)


def positive_eigenpairs(gram: FloatArray, floor: float = 0.0) -> tuple[FloatArray, FloatArray]:
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > max(RANK_TOLERANCE * np.abs(values).max(), floor))[::-1]
    return values[kept], vectors[:, kept]
