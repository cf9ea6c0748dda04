"""Isomap's table of geodesic distances, and its out-of-sample extension."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._graph.extension import TIE_SNAP_RADIUS, Extension, Placement
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.classical_scaling import Triangulation, edges_to
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Shape


@dataclass(eq=False)
class Geodesics(Caching):
    """The distances from each distinct point to the landmarks, which may be all the points."""

    table: Annotated[FloatArray, Shape("points", "landmarks")]
    landmarks: Annotated[IndexArray, Shape("landmarks", below="points")]
    point_of_row: Annotated[IndexArray, Shape("rows", below="points")]

    @property
    def is_square(self) -> bool:
        return len(self.landmarks) == len(self.table)

    @cached_property
    def by_row(self) -> FloatArray:
        """The table with the duplicates put back."""
        rows = self.point_of_row
        if len(rows) == len(self.table):
            return self.table
        return self.table[np.ix_(rows, rows)] if self.is_square else self.table[rows]


@dataclass(frozen=True, eq=False)
class GeodesicExtension(Extension):
    """Extends the geodesics through a new row's neighbours, and triangulates it from them."""

    snap_radius = TIE_SNAP_RADIUS

    #: If given, the neighbours are the points within it, or failing those the nearest one.
    radius: float | None
    geodesics: Geodesics
    triangulation: Triangulation
    eigenvalues: Annotated[FloatArray, Shape("components")]

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        return self.triangulation.place(self.geodesics.table, edges_to(neighbors))

    def transform(
        self, rows: Rows, points: Points, layout: FloatArray, place_isolated: Placement
    ) -> FloatArray:
        if self.radius is None:
            return super().transform(rows, points, layout, place_isolated)
        edges = points.radius_query(rows, self.radius)
        placed = self.triangulation.place(self.geodesics.table, _native.sparse_parts(edges))
        if (remote := np.flatnonzero(np.diff(edges.indptr) == 0)).size:
            placed[remote] = self.place(rows[remote], points.query(rows[remote], 1), points, layout)
        if points.unrelated_distance is not None:
            isolated = np.flatnonzero(points.is_unrelated(points.query(rows, 1)))
            placed[isolated] = place_isolated(rows[isolated])
        return placed


class GeodesicKernelPCA:
    """Isomap's last step, seen as the kernel PCA of ``-0.5 * dist_matrix_**2``.

    It has the results of a fitted ``KernelPCA(kernel="precomputed")``, without that kernel matrix.

    Attributes
    ----------
    eigenvalues_ : array of shape (n_components,)
    eigenvectors_ : array of shape (n_samples, n_components)
    """

    kernel = "precomputed"

    def __init__(
        self,
        embedding: FloatArray,
        eigenvalues: FloatArray,
        triangulation: Triangulation,
        columns: IndexArray,
    ) -> None:
        self.n_components = len(eigenvalues)
        self.eigenvalues_ = np.maximum(eigenvalues, 0)
        roots = np.sqrt(np.where(eigenvalues > 0, eigenvalues, np.inf))
        self.eigenvectors_ = (embedding / roots).astype(embedding.dtype)
        self._triangulation, self._columns = triangulation, columns

    def transform(self, X: Data) -> FloatArray:
        """The coordinates of rows of that kernel."""
        kernel, mapping = dense(check_rows(X)), self._triangulation
        squares = kernel[:, self._columns].astype(np.float64) * (-2 / mapping.unit / mapping.unit)
        return ((squares - mapping.centre) @ mapping.axes.T + mapping.shift).astype(kernel.dtype)
