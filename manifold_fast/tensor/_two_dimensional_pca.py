"""Two-dimensional PCA (Yang, Zhang, Frangi and Yang, 2004)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.tensor_projector import TensorInput
from manifold_fast._base.used_columns import by_feature
from manifold_fast._input.centring import centred, means_and_unit
from manifold_fast._input.parameters import check_count
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.principal_axes import PrincipalAxes, axes_of_moments, principal_axes
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Rows,
    Shape,
    Share,
    Verbosity,
)

# A scatter matrix alone keeps too few digits of a singular value below this share of the largest.
_LEAST_RESOLVED = 1e-4


class TwoDimensionalPCA(TensorInput, Embedder):
    """PCA on the rows of images, which needs a covariance only as large as their width.

    An image A becomes (A - mean)V, of height by n_components, returned flat. Further axes, such as
    colour, count as part of the width. A vector is an image of one row, which gives PCA.

    Parameters
    ----------
    n_components : int or float, default=0.95
        A count, or a share of the variance to pass.

    Attributes
    ----------
    components_ : array of shape (n_components, width)
    eigenvalues_, explained_variance_ratio_ : arrays of shape (n_components,)
        Of the image covariance, the mean of (A - mean)'(A - mean).

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> images = load_digits().images
    >>> model = mf.TwoDimensionalPCA(3).fit(images)
    >>> model.transform(images).shape, model.inverse_transform(model.transform(images)).shape
    ((1797, 24), (1797, 8, 8))
    """

    components_: Annotated[FloatArray, Shape("components", "width")] = by_feature()
    eigenvalues_: Annotated[FloatArray, Shape("components")]
    explained_variance_ratio_: Annotated[FloatArray, Shape("components")]
    mean_: FloatArray = by_feature()
    _returns_flat: bool

    def __init__(
        self,
        n_components: Count | Share = 0.95,
        *,
        shape: Sequence[Count] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.shape = shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, rows: Rows, y: Data) -> None:
        shape, n_rows = self.sample_shape_, rows.shape[0]
        height = shape[0] if len(shape) > 1 else 1
        width = rows.shape[1] // height
        most, reason = min(width, n_rows * height), f"n_samples={n_rows} of width {width}"
        if self.n_components >= 1:
            check_count(
                "n_components", self.n_components, most, f"{reason} (n_features={rows.shape[1]})"
            )
        if len(shape) == 1:
            rows = self._fit_columns(rows, int(self.n_components) + 1)
            shape = rows.shape[1:]
        if height == 1:
            found = principal_axes(rows, self.n_components)
        else:
            found = _axes_of_lines(dense(rows), width, self.n_components)
        self.mean_ = found.mean.reshape(shape)
        self.components_ = (found.axes * (found.singular_values > 0)).T
        self.eigenvalues_ = found.singular_values**2 / n_rows
        self.explained_variance_ratio_ = (found.singular_values / (found.norm or 1)) ** 2
        self._returns_flat = self.shape is not None

    def _transform(self, rows: Rows) -> FloatArray:
        mean, axes = vars(self)["mean_"].ravel(), vars(self)["components_"].T
        rows, width = self._in_used_columns(rows), len(axes)
        if width == rows.shape[1]:
            return project(rows, mean, axes)
        axes = axes.astype(rows.dtype, order="C")
        scores = np.empty((rows.shape[0], self._n_features_out), rows.dtype)

        def project_block(block: slice) -> None:
            lines = _centred_lines(dense(rows[block]), mean, width)
            np.matmul(lines, axes, out=scores[block].reshape(len(lines), -1))

        for_each_block(project_block, len(scores), block_rows(rows.shape[1]))
        return scores

    def inverse_transform(self, X: Data) -> FloatArray:
        """Rebuild the images; as flat rows if the model was given a ``shape``."""
        scores = dense(self._check_coordinates(X))
        lines = scores.reshape(-1, len(self.components_)) @ self.components_
        images = (lines.reshape(-1, *self.mean_.shape) + self.mean_).astype(scores.dtype)
        return images.reshape(len(images), -1) if self._returns_flat else images

    @property
    def _n_features_out(self) -> int:
        shape = self.sample_shape_
        return (shape[0] if len(shape) > 1 else 1) * len(self.eigenvalues_)


def _axes_of_lines(images: FloatArray, width: int, n_components: float) -> PrincipalAxes:
    """The principal axes of the lines of all centred flat images, with the mean image."""
    lines, height = images.reshape(-1, width), images.shape[1] // width
    if len(lines) >= width:  # With the lines at each height as a group, no centred copy is needed.
        moments = Moments.of(lines, np.tile(np.arange(height, dtype=np.int32), len(images)), height)
        within = replace(moments, means=np.zeros_like(moments.means)).pooled()
        found = axes_of_moments(within, n_components, stored_as=images.dtype)
        if found.singular_values[-1] >= _LEAST_RESOLVED * found.singular_values[0]:
            return replace(found, mean=moments.means.ravel())
    (mean,), _ = means_and_unit(images)
    return replace(principal_axes(_centred_lines(images, mean, width), n_components), mean=mean)


def _centred_lines(images: FloatArray, mean: FloatArray, width: int) -> FloatArray:
    return centred(images, mean, dtype=images.dtype).reshape(-1, width)
