"""Classical scaling: coordinates whose inner products best match those that distances imply.

A table has a row for each point and a column for each landmark. In a square table every point is
a landmark. The doubly centred matrix of squares is never formed: products read the table.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from manifold_fast import _native
from manifold_fast._input.centring import power_of_two
from manifold_fast._linalg.columns import leading_signs
from manifold_fast._linalg.eigenpairs import dense_eigenpairs, operator_eigenpairs, prefers_dense
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Mask, Positive, Shape

#: The edges from new points to those of a table, as in CSR: offsets, table rows and lengths.
Edges: TypeAlias = tuple[IndexArray, IndexArray, FloatArray]

# As shares of the largest eigenvalue: what rounding in a table can leave in a null direction,
_NULL = {np.dtype(np.float32): 1e-7, np.dtype(np.float64): 1e-13}
# and the residual that is worth reaching.
_TOLERANCE = {np.dtype(np.float32): 3e-8, np.dtype(np.float64): 1e-12}
_BLOCK_ENTRIES = 2**18


@dataclass(frozen=True, eq=False)
class Triangulation:
    """Landmark MDS's affine map of the squared distances to the landmarks, in ``unit``."""

    axes: Annotated[FloatArray, Shape("components", "landmarks")]
    centre: Annotated[FloatArray, Shape("landmarks")]
    shift: Annotated[FloatArray, Shape("components")]
    unit: Positive

    def place(self, table: FloatArray, edges: Edges | None = None) -> FloatArray:
        """The coordinates of the points of a table, or of new ones with these ``edges`` to it."""
        n, n_landmarks = table.shape
        if n_landmarks != len(self.centre):
            raise ValueError(f"Expected {len(self.centre)} distances a row; got {n_landmarks}.")
        offsets, rows, lengths = edges or (np.arange(n + 1), np.arange(n), np.zeros(n))
        coordinates = np.empty((len(offsets) - 1, len(self.axes)))
        _native.kernels.triangulate(
            offsets.astype(np.int64, copy=False),
            rows.astype(np.int32, copy=False),
            lengths.astype(table.dtype, copy=False),
            np.ascontiguousarray(table),
            1 / self.unit,
            self.centre,
            np.ascontiguousarray(self.axes),
            coordinates,
        )
        return coordinates + self.shift


@dataclass(frozen=True, eq=False)
class Scaling:
    """The result of classical scaling. An eigenvalue that is not positive gives a zero axis."""

    layout: FloatArray
    eigenvalues: FloatArray
    triangulation: Triangulation


def edges_to(neighbors: NeighborGraph) -> Edges:
    offsets = np.arange(neighbors.n_samples + 1) * neighbors.n_neighbors
    return offsets, neighbors.indices.ravel(), neighbors.distances.ravel()


def classical_scaling(
    distances: FloatArray,
    count: int,
    *,
    members: Mask | None = None,
    dense: bool = False,
    tol: float = 0,
    max_iter: int | None = None,
) -> Scaling:
    """Classical MDS of a symmetric matrix. Points outside ``members`` are only triangulated."""
    n, unit = len(distances), _unit_of(distances)
    shares = np.full(n, 1 / n) if members is None else members / members.sum()
    inside, found = shares > 0, min(count, n)

    def times_squares(vectors: FloatArray) -> FloatArray:
        products = np.empty(vectors.shape)
        _native.kernels.multiply_by_squares(distances, 1 / unit, vectors, products)
        return products

    def centre(vectors: FloatArray) -> FloatArray:
        return np.multiply(vectors - (vectors @ shares)[:, None], inside, order="C")

    def multiply(block: FloatArray) -> FloatArray:
        return -0.5 * centre(times_squares(centre(block.T))).T

    values, vectors = np.zeros(count), np.zeros((n, count))
    if dense or prefers_dense(n, count):
        squares = np.multiply(distances, 1 / unit, dtype=np.float64) ** 2
        pairs = dense_eigenpairs(-0.5 * centre(centre(squares).T), found)
    else:
        tol = max(tol, _TOLERANCE[distances.dtype])
        pairs = operator_eigenpairs(multiply, n, found, tol=tol, max_iter=max_iter)
    values[:found], vectors[:, :found] = pairs
    values[np.abs(values) <= _NULL[distances.dtype] * values[0]] = 0

    roots = np.sqrt(np.maximum(values, 0))
    axes = centre(vectors.T) * (-0.5 * unit / np.where(roots > 0, roots, np.inf))[:, None]
    triangulation = Triangulation(axes, times_squares(shares[None])[0], np.zeros(count), unit)
    layout = vectors * (roots * unit) + 0.0  # The sum turns -0.0 into 0.0.
    if not inside.all():
        outside = np.flatnonzero(~inside)
        edges = np.arange(len(outside) + 1), outside, np.zeros(len(outside))
        layout[outside] = triangulation.place(distances, edges)
    return Scaling(layout, values * (unit * unit), triangulation)


def landmark_scaling(
    table: FloatArray, landmarks: IndexArray, count: int, members: Mask | None = None, **solver: Any
) -> Scaling:
    """Landmark MDS (de Silva, Tenenbaum 2004), which is classical MDS if all are landmarks."""
    if len(landmarks) == len(table):
        return classical_scaling(table, count, members=members, **solver)
    triangulation = classical_scaling(table[landmarks], count, **solver).triangulation
    return on_principal_axes(triangulation.place(table), triangulation, members)


def on_principal_axes(
    layout: FloatArray, triangulation: Triangulation, members: Mask | None = None
) -> Scaling:
    """A triangulated layout, centred and rotated to the principal axes of all the points."""
    unit, own = triangulation.unit, slice(None) if members is None else members
    mean = layout[own].mean(axis=0)
    scaled = (layout - mean) / unit
    values, rotation = dense_eigenpairs(scaled[own].T @ scaled[own], layout.shape[1])
    rotated = scaled @ rotation
    signs = leading_signs(rotated[own])
    rotation *= signs
    moved = replace(triangulation, axes=rotation.T @ triangulation.axes, shift=-mean @ rotation)
    return Scaling(rotated * (signs * unit), np.maximum(values, 0) * (unit * unit), moved)


def residual_variances(table: FloatArray, layout: FloatArray, landmarks: IndexArray) -> FloatArray:
    """For each number of leading coordinates, 1 - r² of the table and the layout's distances."""
    scale = 1 / _unit_of(table)
    layout = np.multiply(layout, scale, dtype=np.float64, order="C")
    moments = np.empty((len(table), 2 + 3 * layout.shape[1]))
    _native.kernels.distance_moments(table, scale, layout, layout[landmarks].T.copy(), moments)
    # A landmark's distance to itself is zero on both sides, and is not counted.
    means = moments.sum(axis=0) / max(table.size - len(landmarks), 1)
    given, given_squared = means[:2]
    fitted, fitted_squared, product = means[2:].reshape(-1, 3).T
    spreads = (given_squared - given**2) * (fitted_squared - fitted**2)
    explained = (product - given * fitted) ** 2 / np.where(spreads > 0, spreads, np.inf)
    return np.clip(1 - explained, 0, 1)


def strain(distances: FloatArray, layout: FloatArray) -> float:
    """The root mean square by which a layout's inner products miss those of a symmetric matrix."""
    n, unit = len(distances), _unit_of(distances)
    layout = layout.astype(np.float64) / unit
    layout -= layout.mean(axis=0)
    means = np.empty((1, n))
    _native.kernels.multiply_by_squares(distances, 1 / unit, np.full((1, n), 1 / n), means)
    means = means[0] - means.mean() / 2
    total, step = 0.0, max(_BLOCK_ENTRIES // n, 1)
    for start in range(0, n, step):
        block = slice(start, start + step)
        squares = np.multiply(distances[block], 1 / unit, dtype=np.float64) ** 2
        misses = (squares - means - means[block, None]) / 2 + layout[block] @ layout.T
        total += float(np.vdot(misses, misses))
    return total**0.5 / n * (unit * unit)


def _unit_of(table: FloatArray) -> float:
    return power_of_two(float(table[:: max(len(table) // 4, 1)].max()))
