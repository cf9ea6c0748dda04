"""Brings rows to the form in which the kernels read them: dense, sparse or packed into bits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._input.centring import power_of_two, robust_centre
from manifold_fast._input.rows import dense
from manifold_fast._search.lazy_rows import ELEMENTS, LazyRows, dense_table
from manifold_fast._search.space import Norm, Space, check_weight_count
from manifold_fast._types import FloatArray, IndexArray, NDArray, Rows

if TYPE_CHECKING:
    from bindings import KernelMetric, Table

# With this share of entries stored, a dense copy is searched faster and is hardly larger.
_DENSE_SHARE = 0.15
# The same for packed bits, whose kernel counts in 16 bits.
_PACKED_SHARE = 1 / 64
_MAX_PACKED_COLUMNS = 2**16 - 1
# Under Hamming's metric, columns of this many values are one-hot encoded into at most a byte each.
_MAX_LEVELS = 8
# Fewer columns than this go to the k-d tree or the IVF at least as fast.
_MIN_ONE_HOT_COLUMNS = 16
# An index over this many sparse columns is built sooner than the used ones are found.
_FEW_COLUMNS = 2**17
_SAMPLE_ROWS = 64
_BLOCK_VALUES = 2**20
# The norms whose sums grow with the data's unit.
_SCALED_NORMS = ("euclidean", "manhattan", "chebyshev", "minkowski", "nan_euclidean")
_ORIGIN_NORMS = ("canberra", "braycurtis")


@dataclass(frozen=True)
class Layout:
    """The form that was chosen for some training rows, which their queries are given too."""

    space: Space
    kind: Literal["dense", "sparse", "bits"]
    n_features: int
    #: What is subtracted before a map that mixes columns.
    origin: FloatArray | None = None
    #: The values that get a plane of bits each. None packs the entries that are not zero.
    levels: NDArray[Any] | None = None
    #: The sparse columns that are kept, if most are empty.
    columns: IndexArray | None = None

    @classmethod
    def of(cls, rows: Rows, space: Space) -> "Layout":
        n_rows, n_features = rows.shape
        if space.mixes_columns:
            origin = robust_centre(dense(sample_of(rows, _SAMPLE_ROWS)))
            return cls(space, "dense", n_features, origin)
        if space.norm >= Norm.jaccard:
            sample = sample_of(rows, 16 * _SAMPLE_ROWS)
            n_ones = np.count_nonzero(sample if isinstance(sample, np.ndarray) else sample.data)
            is_full = n_ones >= _PACKED_SHARE * sample.shape[0] * n_features
            if is_full and n_features <= _MAX_PACKED_COLUMNS:
                return cls(space, "bits", n_features)
        elif (
            space.norm.name in ("nan_euclidean", "gower")
            or rows.size >= _DENSE_SHARE * n_rows * n_features
        ):
            levels = _few_levels(rows) if space.norm == Norm.hamming else None
            return cls(space, "dense" if levels is None else "bits", n_features, levels=levels)
        # Hashed features have far more columns than entries.
        if isinstance(rows, np.ndarray) or n_features <= max(rows.nnz, _FEW_COLUMNS):
            return cls(space, "sparse", n_features)
        return cls(space, "sparse", n_features, columns=np.unique(rows.indices))

    @property
    def norm(self) -> Norm:
        """Hamming's distance is Russell and Rao's between one-hot encodings."""
        return self.space.norm if self.levels is None else Norm.russellrao

    def prepare(self, rows: Rows) -> Rows:
        if isinstance(rows, LazyRows):  # Their metrics need no preparation.
            return rows
        if self.kind == "bits":
            return _packed(rows, self.levels)
        if self.kind == "dense":
            rows = dense(rows) if self.origin is None else dense(rows) - self.origin
        elif self.norm >= Norm.jaccard:
            rows = sp.csr_array(rows != 0, dtype=np.float32)
        elif isinstance(rows, np.ndarray):
            rows = sp.csr_array(rows.astype(np.promote_types(rows.dtype, np.float32), copy=False))
        if self.space.map_rows is not None:
            rows = self.space.map_rows(rows)
        if self.columns is None or isinstance(rows, np.ndarray):
            return rows
        return _renumbered(rows, self.columns)

    def kernel_metric(self, prepared: Rows) -> "KernelMetric":
        """The metric, with a scale that brings the differences of the prepared rows near 1."""
        norm, power, scale = self.norm, self.space.power, 1.0
        # Roots do not overflow, and would round.
        if norm.name in _SCALED_NORMS + _ORIGIN_NORMS and power >= 1:
            scale = 1 / power_of_two(_typical_difference(prepared))
        weights = self.space.weights
        if norm == Norm.gower:
            weights = np.ones(self.n_features) if weights is None else weights
            check_weight_count(weights, self.n_features)
        return norm, power, scale, self.n_features, weights

    @property
    def depends_on_origin(self) -> bool:
        """Whether moving all rows alike may change their distances, if only by rounding."""
        return self.norm.name in (*_ORIGIN_NORMS, "hamming")

    def length_dtype(self, dtype: DTypeLike) -> DTypeLike:
        """The type in which kernels write lengths, so that distances are rounded only once."""
        return dtype if self.space.to_metric is None else np.float64

    def distances(self, lengths: FloatArray, dtype: DTypeLike) -> FloatArray:
        """The metric's distances from the norm's, in float64 where they would not fit ``dtype``."""
        if self.space.to_metric is None:
            return lengths
        distances, limits = self.space.to_metric(lengths), np.finfo(dtype)
        largest = distances.max(initial=0)
        fits = largest == 0 or float(limits.tiny / limits.eps) <= largest <= float(limits.max)
        return distances.astype(dtype, copy=False) if fits else distances


def table(rows: Rows) -> "Table":
    if isinstance(rows, LazyRows):
        return rows.table()
    if isinstance(rows, np.ndarray):
        return dense_table(rows)
    offsets, columns, values = _native.sparse_parts(rows)
    return _native.kernels.Table(rows.shape, ELEMENTS[values.dtype], values, offsets, columns)


def sample_of(rows: Rows, count: int) -> Rows:
    """At most ``count`` rows, evenly spaced."""
    step = -(-rows.shape[0] // count)
    return rows if step <= 1 and not isinstance(rows, LazyRows) else rows[::step]


def _typical_difference(rows: Rows) -> float:
    if not sp.issparse(rows):
        halves = np.divide(sample_of(rows, _SAMPLE_ROWS), 2, dtype=np.float64)
        sizes = np.fmax.reduce(np.abs(halves[1:] - halves[:-1]), axis=1)
    else:
        sizes = np.abs(sample_of(rows.data, _SAMPLE_ROWS))
    sizes = np.sort(sizes[sizes > np.finfo(np.float64).tiny])
    return sizes[len(sizes) // 2] if sizes.size else 0


def _blocks(rows: Rows) -> list[slice]:
    step = max(_BLOCK_VALUES // rows.shape[1], 1)
    return [slice(start, start + step) for start in range(0, rows.shape[0], step)]


def _few_levels(rows: Rows) -> NDArray[Any] | None:
    """The distinct values of all entries, if they are few enough to be one-hot encoded."""
    if not _MIN_ONE_HOT_COLUMNS <= rows.shape[1] <= _MAX_PACKED_COLUMNS // _MAX_LEVELS:
        return None
    levels = np.unique(dense(rows[:1]))
    for block in _blocks(rows):
        if len(levels) > _MAX_LEVELS:
            return None
        values = dense(rows[block])
        is_new = np.logical_and.reduce([values != level for level in levels])
        levels = np.union1d(levels, values[is_new])
    return levels if len(levels) <= _MAX_LEVELS else None


def _packed(rows: Rows, levels: NDArray[Any] | None) -> NDArray[np.uint64]:
    n_planes, n_bytes = 1 if levels is None else len(levels), -(-rows.shape[1] // 8)
    words = np.zeros((rows.shape[0], -(-n_planes * n_bytes // 8)), np.uint64)
    for block in _blocks(rows):
        values = dense(rows[block])
        planes = [values != 0] if levels is None else [values == level for level in levels]
        packed = np.hstack([np.packbits(plane, axis=1) for plane in planes])
        words.view(np.uint8)[block, : packed.shape[1]] = packed
    return words


def _renumbered(rows: sp.csr_array, columns: IndexArray) -> sp.csr_array:
    """The rows with ``columns`` numbered from 0. A query's other entries follow, in their order."""
    places = np.searchsorted(columns, rows.indices)
    is_other = np.append(columns, -1)[places] != rows.indices
    others, places[is_other] = np.unique(rows.indices[is_other], return_inverse=True)
    places[is_other] += len(columns)
    shape = rows.shape[0], max(len(columns) + len(others), 1)
    renumbered = sp.csr_array((rows.data, places, rows.indptr), shape)
    return renumbered.sorted_indices() if len(others) else renumbered
