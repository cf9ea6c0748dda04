"""What a fitted Isomap holds and shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from manifold_fast._caching import Caching
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._spectral.classical_scaling import Triangulation
from manifold_fast._types import Data, FloatArray, IndexArray, Shape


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
        """With the copies put back."""
        rows = self.point_of_row
        if len(rows) == len(self.table):
            return self.table
        return self.table[np.ix_(rows, rows)] if self.is_square else self.table[rows]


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
