"""Mercer kernels, their default bandwidths, and their matrices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast._caching import Caching
from manifold_fast._input.centring import (
    centred,
    full_columns,
    robust_centre,
    shift_stored,
)
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._linalg.centred_rows import inner_products, squared_norms
from manifold_fast._linalg.sparse_columns import fold_other_columns, select_columns, used_columns
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape

KernelName: TypeAlias = (
    Literal[
        "linear",
        "poly",
        "polynomial",
        "rbf",
        "exponential",
        "laplacian",
        "sigmoid",
        "cosine",
        "chi2",
        "additive_chi2",
        "precomputed",
    ]
    | Callable[..., float]
)

# The kernels exp(-gamma * distance), by SciPy's name for the distance.
_DISTANCES = {"rbf": "sqeuclidean", "exponential": "euclidean", "laplacian": "cityblock"}
_BANDWIDTH_SAMPLE = 256
# A row is isolated if under three others of the sample lie within two bandwidths. Fewer than eight
# such rows are outliers. More are the spread-out part of data whose majority is one tight group.
_NEAR_ROWS, _NEAR_BANDWIDTHS, _LEAST_ISOLATED = 3, 2, 8
_WIDEST_RANGE = 1e140
# A difference of two sums of products that is below this share of them is rounding.
_CANCELLATION = 1e-13
# The dot-product formula loses eps * gamma * |x|^2 of an RBF entry. These bound gamma * |x|^2.
_FARTHEST = {np.dtype(np.float32): 30, np.dtype(np.float64): 1e5}
# Kernel values are at most 1, so below this exponent they are negligible. Denormals are slow.
_LEAST_EXPONENT = -60.0


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel function with a value for each of its parameters."""

    name: KernelName
    gamma: float
    degree: float = 3
    coef0: float = 1
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def for_rows(
        cls,
        rows: Rows,
        name: KernelName,
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        parameters: dict[str, Any] | None = None,
    ) -> "Kernel":
        """The kernel. ``gamma`` defaults to 1 / the median distance, or else 1 / n_features."""
        if gamma is None:
            gamma = 1 / (_median_distance(rows, name) if name in _DISTANCES else rows.shape[1])
        return cls(name, float(gamma), degree, coef0, dict(parameters or {}))

    @property
    def has_bandwidth(self) -> bool:
        """Whether the kernel is exp(-gamma * distance)."""
        return self.name in _DISTANCES


@dataclass(frozen=True, eq=False)
class KernelColumns(Caching):
    """Maps a row to its kernel with each of ``landmarks``, which nobody may change."""

    kernel: Kernel
    landmarks: Annotated[Rows, Shape("landmarks", "features")]

    def __call__(self, rows: Rows, dtype: DTypeLike = np.float64) -> FloatArray:
        """The kernel matrix, in float32 only if that is asked for and is accurate enough."""
        dtype = self.working_type(dtype)
        matrix = np.empty((rows.shape[0], self.landmarks.shape[0]), dtype)

        def fill(block: slice) -> None:
            self.fill(rows[block], matrix[block])

        for_each_block(fill, len(matrix), block_rows(matrix.shape[1]))
        return matrix

    def working_type(self, wanted: DTypeLike) -> np.dtype[Any]:
        """float32 if that is wanted and is accurate enough for this kernel, else float64."""
        single = np.dtype(np.float32)
        is_safe = self.kernel.name == "rbf" and self._squares.max() <= _FARTHEST[single]
        return single if is_safe and single == wanted else np.dtype(np.float64)

    def fill(self, rows: Rows, matrix: FloatArray) -> None:
        """Write the rows' kernel with the last landmarks, one for each column of ``matrix``."""
        kernel, count = self.kernel, matrix.shape[1]
        if kernel.name == "rbf":
            self._fill_rbf(rows, matrix)
        elif kernel.name in ("linear", "cosine"):
            matrix[:] = inner_products(self._prepare(rows), self._prepared[-count:])
        elif kernel.name in ("poly", "polynomial", "sigmoid"):
            products = inner_products(self._prepare(rows), self._prepared[-count:])
            _fill_from_products(kernel, products, matrix)
        elif kernel.name in _DISTANCES:
            distances = _distances(rows, self.landmarks[-count:], kernel.name)
            np.exp(-kernel.gamma * distances, out=matrix)
        else:
            matrix[:] = _other_kernel(kernel, rows, self.landmarks[-count:])

    def _fill_rbf(self, rows: Rows, matrix: FloatArray) -> None:
        count, prepared = matrix.shape[1], self._prepare(rows)
        squares = squared_norms(prepared)
        far = squares > _FARTHEST[matrix.dtype]
        if isinstance(prepared, np.ndarray) and isinstance(self._prepared, np.ndarray):
            # With the norms as two more columns, one product gives the whole exponent.
            extended = np.column_stack([2 * prepared, -squares, -np.ones(len(squares))])
            extended[far] = 0
            right = self._extended[matrix.dtype][-count:]
            np.matmul(extended.astype(matrix.dtype, copy=False), right.T, out=matrix)
        else:
            products = inner_products(prepared, self._prepared[-count:])
            matrix[:] = 2 * products - squares[:, None] - self._squares[-count:]
        if far.any():
            exact = -_distances(prepared[far], self._prepared[-count:], "rbf")
            matrix[far] = np.maximum(exact, _LEAST_EXPONENT)
        if (np.sqrt(squares.max()) + np.sqrt(self._squares.max())) ** 2 > -_LEAST_EXPONENT:
            np.maximum(matrix, _LEAST_EXPONENT, out=matrix)
        np.exp(matrix, out=matrix)

    def _prepare(self, rows: Rows) -> Rows:
        """The rows in float64, moved and scaled so that their inner products give the kernel."""
        rows = self._compressed(rows)
        if self.kernel.name == "cosine":
            return unit_rows(rows)
        if self.kernel.name not in ("rbf", "linear"):
            return rows.astype(np.float64, copy=False)
        with np.errstate(divide="ignore"):
            unit = 1 / np.sqrt(self.kernel.gamma) if self.kernel.name == "rbf" else 1.0
        if isinstance(rows, np.ndarray):
            return centred(rows, self._origin, unit)
        if full_columns(rows)[self._origin != 0].all():
            return shift_stored(rows, self._origin, unit)
        offsets = sp.csr_array(np.ones((rows.shape[0], 1))) @ sp.csr_array(self._origin[None])
        return (rows - offsets) / unit

    @cached_property
    def _origin(self) -> FloatArray:
        """A point amid the landmarks. It changes a linear kernel only by what centring removes."""
        landmarks = self._compressed(self.landmarks)
        if isinstance(landmarks, np.ndarray):
            return robust_centre(landmarks)
        full, origin = full_columns(landmarks), np.zeros(landmarks.shape[1])
        origin[full] = robust_centre(landmarks[:, full].toarray())
        return origin

    def _compressed(self, rows: Rows) -> Rows:
        """Hashed rows in the landmarks' columns, and one more for the length of the rest."""
        return rows if self._used is None else fold_other_columns(rows, self._used)

    @cached_property
    def _used(self) -> IndexArray | None:
        return used_columns(self.landmarks)

    @cached_property
    def _prepared(self) -> Rows:
        return self._prepare(self.landmarks)

    @cached_property
    def _squares(self) -> FloatArray:
        return squared_norms(self._prepared)

    @cached_property
    def _extended(self) -> dict[np.dtype[Any], FloatArray]:
        extended = np.column_stack([self._prepared, np.ones(len(self._squares)), self._squares])
        types = {self.working_type(np.float32), extended.dtype}
        return {dtype: extended.astype(dtype, copy=False) for dtype in types}


def _fill_from_products(kernel: Kernel, products: FloatArray, matrix: FloatArray) -> None:
    products *= kernel.gamma
    products += kernel.coef0
    with np.errstate(all="ignore"):
        if kernel.name == "sigmoid":
            np.tanh(products, out=matrix)
        elif kernel.degree == 3:  # The default, for which the general power is slow.
            np.multiply(products * products, products, out=matrix)
        else:
            matrix[:] = products**kernel.degree
    if not np.isfinite(matrix).all():
        raise ValueError(
            f"The {kernel.name} kernel is not finite on this data. Scale the data, lower gamma, "
            "or use a whole degree."
        )


def _distances(left: Rows, right: Rows, name: KernelName) -> FloatArray:
    from scipy.spatial.distance import cdist

    if sp.issparse(left) and sp.issparse(right):
        used = np.union1d(left.indices, right.indices)  # type: ignore[union-attr]
        left, right = select_columns(left, used), select_columns(right, used)
    return cdist(dense(left), dense(right), _DISTANCES[str(name)])


def _median_distance(rows: Rows, name: KernelName) -> float:
    """The median of the positive distances within a fixed sample, or 1 if there are none.

    If that would leave many rows isolated, it is the median of those rows' distances.
    """
    sample = np.random.default_rng(0).permutation(rows.shape[0])[:_BANDWIDTH_SAMPLE]
    chosen = rows[sample]
    if not isinstance(chosen, np.ndarray):
        chosen = dense(select_columns(chosen, np.unique(chosen.indices)))
    unit = float(np.ptp(chosen, axis=0).max(initial=0)) or 1.0
    if not 1 / _WIDEST_RANGE < unit < _WIDEST_RANGE:
        raise ValueError(
            f"The rows differ by about {unit:.0e}, which puts their squared distances "
            "out of the range of float64. Rescale the data."
        )
    distances = _rough_squares(chosen) if name == "rbf" else _distances(chosen, chosen, name)
    is_positive = distances > 0
    if not is_positive.any():
        return 1.0
    median = np.median(distances[np.triu(is_positive)])
    is_isolated = (distances < _NEAR_BANDWIDTHS * median).sum(axis=1) <= _NEAR_ROWS
    if is_isolated.sum() >= _LEAST_ISOLATED:
        median = np.median(distances[is_positive & is_isolated])
    return float(median)


def _rough_squares(rows: FloatArray) -> FloatArray:
    """The squared distances of all pairs by one product, and zero where they are rounding."""
    deviations = centred(rows, robust_centre(rows))
    products = deviations @ deviations.T
    sizes = products.diagonal() + products.diagonal()[:, None]
    squares = sizes - 2 * products
    return np.where(squares > _CANCELLATION * sizes, squares, 0)


def _other_kernel(kernel: Kernel, rows: Rows, landmarks: Rows) -> FloatArray:
    from sklearn.metrics.pairwise import pairwise_kernels

    options = kernel.parameters if callable(kernel.name) else {"gamma": kernel.gamma}
    if not callable(kernel.name):  # These kernels take only dense, writable arrays.
        rows, landmarks = np.array(dense(rows), float), np.array(dense(landmarks), float)
    matrix = pairwise_kernels(rows, landmarks, metric=kernel.name, filter_params=True, **options)
    if not np.isfinite(matrix).all():
        raise ValueError("The kernel returned NaN or infinity on this data.")
    return matrix
