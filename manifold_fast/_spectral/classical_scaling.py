"""Classical scaling: coordinates whose inner products best match those that distances imply.

A table has a row for each point and a column for each landmark. In a square table every point is
a landmark. The doubly centred matrix of squares is never formed: products read the table.
"""

from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

import numpy as np

from manifold_fast import _native
from manifold_fast._input.centring import power_of_two
from manifold_fast._linalg.columns import leading_signs
from manifold_fast._linalg.eigenpairs import dense_eigenpairs, operator_eigenpairs, prefers_dense
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Mask, Shape

#: The offsets, table rows and lengths of the edges that tie new points to a table, as in CSR.
Links: TypeAlias = tuple[IndexArray, IndexArray, FloatArray]

# As shares of the largest eigenvalue: what rounding in a table can leave in a null direction,
_NULL = {np.dtype(np.float32): 1e-7, np.dtype(np.float64): 1e-13}
# and the residual that is worth reaching.
_TOLERANCE = {np.dtype(np.float32): 3e-8, np.dtype(np.float64): 1e-12}
_BLOCK_ENTRIES = 2**18


@dataclass(frozen=True, eq=False)
class Triangulation:
    """An affine map of a point's squared distances to the landmarks, measured in ``unit``."""

    axes: Annotated[FloatArray, Shape("components", "landmarks")]
    centre: Annotated[FloatArray, Shape("landmarks")]
    shift: Annotated[FloatArray, Shape("components")]
    unit: float

    def place(self, table: FloatArray, links: Links | None = None) -> FloatArray:
        """The coordinates of the points of a table, or of those that ``links`` tie to it."""
        n, n_landmarks = table.shape
        if n_landmarks != len(self.centre):
            raise ValueError(f"Expected {len(self.centre)} distances a row; got {n_landmarks}.")
        offsets, rows, lengths = links or (np.arange(n + 1), np.arange(n), np.zeros(n))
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
    """A result. An eigenvalue that is not positive gives a coordinate of zero."""

    layout: FloatArray
    eigenvalues: FloatArray
    triangulation: Triangulation


def links_to(neighbors: NeighborGraph) -> Links:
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
    """Scale a symmetric matrix. Points outside ``members`` have no say, and are triangulated."""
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
        links = np.arange(len(outside) + 1), outside, np.zeros(len(outside))
        layout[outside] = triangulation.place(distances, links)
    return Scaling(layout, values * (unit * unit), triangulation)


def on_principal_axes(
    layout: FloatArray, triangulation: Triangulation, members: Mask | None = None
) -> Scaling:
    """Centre and turn a triangulated layout, so that its axes suit all the points."""
    unit, own = triangulation.unit, slice(None) if members is None else members
    mean = layout[own].mean(axis=0)
    scaled = (layout - mean) / unit
    values, turn = dense_eigenpairs(scaled[own].T @ scaled[own], layout.shape[1])
    turned = scaled @ turn
    signs = leading_signs(turned[own])
    turn *= signs
    moved = replace(triangulation, axes=turn.T @ triangulation.axes, shift=-mean @ turn)
    return Scaling(turned * (signs * unit), np.maximum(values, 0) * (unit * unit), moved)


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
