"""Dense rows that are never formed as one array: a selection from other rows, or codes.

Indexing gives an array of the chosen rows, and the search kernels read them where they are.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from manifold_fast import _native
from manifold_fast._caching import Caching
from manifold_fast._input.duplicates import hash_rows
from manifold_fast._linalg.blocks import stack_rows, take_rows
from manifold_fast._types import FloatArray, IndexArray, NDArray, Rows, Shape

if TYPE_CHECKING:
    from bindings import Table

#: The kernels' number for each element type. Packed bits are uint64.
ELEMENTS = {np.dtype(kind): i for i, kind in enumerate(["f8", "f4", "f2", "i1", "u1", "u8", "i2"])}
ELEMENTS[np.dtype(bool)] = ELEMENTS[np.dtype("u1")]


class LazyRows(ABC):
    """Has an array's shape and type, and takes a slice or an array of row numbers as an index."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def __getitem__(self, chosen: slice | IndexArray) -> NDArray[Any]: ...

    @abstractmethod
    def table(self) -> "Table": ...

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]


@dataclass(frozen=True, eq=False)
class QuantizedRows(Caching, LazyRows):
    """Rows as ``origins + units * steps[:, None] * codes``, or exactly where the step is zero."""

    codes: Annotated[NDArray[np.int8] | NDArray[np.int16], Shape("points", "search_columns")]
    steps: Annotated[NDArray[np.float32], Shape("points")]
    origins: Annotated[NDArray[np.float64], Shape("search_columns")]
    units: Annotated[NDArray[np.float64], Shape("search_columns")]
    exact_values: Annotated[
        NDArray[np.float32] | NDArray[np.float64], Shape("exact_points", "search_columns")
    ]
    #: The distance from each true row to what is stored for it, and the hash of the true row.
    errors: Annotated[FloatArray, Shape("points")]
    hashes: Annotated[NDArray[np.uint64], Shape("points")]
    #: The range of each true column.
    lows: Annotated[FloatArray, Shape("search_columns")]
    highs: Annotated[FloatArray, Shape("search_columns")]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.codes.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.exact_values.dtype

    def __getitem__(self, chosen: slice | IndexArray) -> FloatArray:
        numbers = np.arange(*chosen.indices(len(self))) if isinstance(chosen, slice) else chosen
        view, values = self.table(), np.empty((len(numbers), self.shape[1]))
        view.select(np.ascontiguousarray(numbers, np.int32))
        _native.kernels.widen_rows(view, values)
        return values.clip(self.lows, self.highs, out=values).astype(self.dtype, copy=False)

    def table(self) -> "Table":
        view, exact = dense_table(self.codes), dense_table(self.exact_values)
        view.decode_by(self.origins, self.units, self.steps, self._exact_rows, exact)
        return view

    def followed_by(self, other: "QuantizedRows") -> "QuantizedRows":
        """These rows and then those of ``other``, which has the same origins and units."""
        by_row = "steps", "exact_values", "errors", "hashes"
        return replace(
            self,
            codes=stack_rows([self.codes, other.codes]),
            **{
                name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in by_row
            },
            lows=np.minimum(self.lows, other.lows),
            highs=np.maximum(self.highs, other.highs),
        )

    @cached_property
    def _exact_rows(self) -> IndexArray:
        return np.flatnonzero(self.steps == 0).astype(np.int32)


@dataclass(frozen=True, eq=False)
class SelectedRows(LazyRows):
    """``source[selection]``, or all of it for None. The source may be the user's own array."""

    source: NDArray[Any] | QuantizedRows
    source_hashes: IndexArray
    selection: IndexArray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.source if self.selection is None else self.selection), self.source.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.source.dtype

    def __getitem__(self, chosen: slice | IndexArray) -> NDArray[Any]:
        return self.source[chosen if self.selection is None else self.selection[chosen]]

    def table(self) -> "Table":
        source = self.source
        view = source.table() if isinstance(source, LazyRows) else dense_table(source)
        if self.selection is not None:
            view.select(self.selection)
        return view


def dense_table(rows: NDArray[Any]) -> "Table":
    return _native.kernels.Table(rows.shape, ELEMENTS[rows.dtype], rows.ravel())


def select_rows(rows: Rows | LazyRows, chosen: IndexArray) -> Rows | LazyRows:
    """``rows[chosen]``, which is a copy unless the rows are lazy."""
    if isinstance(rows, QuantizedRows):
        rows = SelectedRows(rows, rows.hashes)
    if not isinstance(rows, SelectedRows):
        return take_rows(rows, chosen)
    selection = chosen if rows.selection is None else rows.selection[chosen]
    return replace(rows, selection=np.ascontiguousarray(selection, np.int32))


def true_hashes(rows: Rows | LazyRows) -> NDArray[Any]:
    """`hash_rows` of the values that the user gave."""
    if isinstance(rows, SelectedRows):
        return rows.source_hashes[slice(None) if rows.selection is None else rows.selection]
    return rows.hashes if isinstance(rows, QuantizedRows) else hash_rows(rows)
