"""The fitted maps of linear, kernel and tensor methods."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast._input.centring import centred
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.sparse_columns import select_columns
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._subspace.kernels import KernelColumns
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape


@dataclass(frozen=True, eq=False)
class LinearProjection:
    """``(row - mean) @ axes``."""

    mean: Annotated[FloatArray, Shape("features")]
    axes: Annotated[FloatArray, Shape("features", "components")]
    #: Whether each row is first scaled to unit length.
    normalizes: bool = False

    def __call__(self, rows: Rows) -> FloatArray:
        return project(unit_rows(rows) if self.normalizes else rows, self.mean, self.axes)

    @property
    def n_outputs(self) -> int:
        return self.axes.shape[1]


@dataclass(frozen=True, eq=False)
class ColumnProjection:
    """As `LinearProjection`, with a mean and axes that are zero outside a few of many columns."""

    #: Ascending.
    columns: Annotated[IndexArray, Shape("used_columns", below="columns")]
    mean: Annotated[FloatArray, Shape("used_columns")]
    axes: Annotated[FloatArray, Shape("used_columns", "components")]
    normalizes: bool = False

    def __call__(self, rows: Rows) -> FloatArray:
        rows = unit_rows(rows) if self.normalizes else rows
        return project(select_columns(rows, self.columns), self.mean, self.axes)


@dataclass(frozen=True, eq=False)
class KernelProjection:
    """``(columns(row) - mean) @ axes``."""

    columns: KernelColumns
    mean: Annotated[FloatArray, Shape("landmarks")]
    axes: Annotated[FloatArray, Shape("landmarks", "components")]
    #: Whether the axes are small enough not to magnify the rounding of a float32 kernel.
    allows_float32: bool = False

    def __call__(self, rows: Rows) -> FloatArray:
        dtype = self.columns.working_type(rows.dtype if self.allows_float32 else np.float64)
        mean, axes = self.mean.astype(dtype, copy=False), self.axes.astype(dtype, copy=False)
        result = np.empty((rows.shape[0], self.n_outputs), dtype)

        def project_block(block: slice) -> None:
            kernel = np.empty((block.stop - block.start, len(mean)), dtype)
            self.columns.fill(rows[block], kernel)
            kernel -= mean
            np.matmul(kernel, axes, out=result[block])

        for_each_block(project_block, len(result), block_rows(len(mean)))
        return result

    @property
    def n_outputs(self) -> int:
        return self.axes.shape[1]


@dataclass(frozen=True, eq=False)
class TensorProjection:
    """A row less the mean, folded to a tensor, multiplied by a factor on each mode, and flat."""

    mean: Annotated[FloatArray, Shape("features")]
    factors: list[FloatArray]

    def __call__(self, rows: Rows) -> FloatArray:
        shape = [len(factor) for factor in self.factors]
        result = np.empty((rows.shape[0], self.n_outputs), rows.dtype)

        def project_block(block: slice) -> None:
            tensors = centred(dense(rows[block]), self.mean).reshape(-1, *shape)
            for mode, factor in enumerate(self.factors):
                tensors = mode_product(tensors, mode, factor)
            result[block] = tensors.reshape(len(tensors), -1)

        for_each_block(project_block, len(result), block_rows(rows.shape[1]))
        return result

    @property
    def n_outputs(self) -> int:
        return int(np.prod([factor.shape[1] for factor in self.factors]))


def mode_product(tensors: FloatArray, mode: int, factor: FloatArray) -> FloatArray:
    """Multiply each of a stack of tensors by ``factor``' along one of its modes."""
    before, after = tensors.shape[: mode + 1], tensors.shape[mode + 2 :]
    if after:
        product = factor.T @ tensors.reshape(-1, len(factor), int(np.prod(after)))
    else:
        product = tensors.reshape(-1, len(factor)) @ factor
    return product.reshape(*before, factor.shape[1], *after)
