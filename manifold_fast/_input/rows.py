"""Validation of a table of samples, and its conversion to a float array or CSR matrix."""

import re
from copy import copy
from datetime import date, timedelta
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_array

from manifold_fast import _native
from manifold_fast._input.compact import COMPACT_TYPES
from manifold_fast._input.memory import require_memory
from manifold_fast._input.sparse_rows import canonical
from manifold_fast._types import Data, FloatArray, NDArray, Rows

#: The metrics that skip missing values.
NAN_METRICS = ("gower", "nan_euclidean")
_FLOATS = (np.float64, np.float32)
_PLAIN_CLASSES = (np.ndarray, sp.csr_array, sp.csr_matrix)
# The names of half- and single-precision columns in NumPy, pandas, polars and Arrow.
_SINGLE_COLUMN = re.compile(r"(sparse\[)?float(16|32).*|(half)?float\[pyarrow\]", re.IGNORECASE)
# What NaT becomes as a number.
_NOT_A_TIME = float(np.iinfo(np.int64).min)


class BadValueError(ValueError):
    """An entry that is not a finite number."""

    def __init__(self, name: str, problem: str, row: int, column: object) -> None:
        super().__init__(name, problem, row, column)
        self.name, self.problem, self.row, self.column = name, problem, row, column

    def __str__(self) -> str:
        return (
            f"Input {self.name} contains {self.problem} at row {self.row}, column {self.column!r}. "
            "Every entry must be a finite number: drop, fill or encode it."
        )


def check_rows(
    X: Data,
    *,
    name: str = "X",
    allow_nan: bool = False,
    allow_any: bool = False,
    min_rows: int = 1,
    keep_compact: bool = False,
) -> Rows:
    """Return the rows in their `result_dtype`, C-contiguous or as canonical CSR.

    With ``keep_compact``, an array of float16, int8, uint8 or bool keeps its type. With
    ``allow_any``, NaN and infinity pass.
    The result may share memory with ``X``: never write to it, and copy it to keep it.
    """
    rows = _laid_out(_convert(X, name, min_rows, _kept_types(X, keep_compact)))
    if not allow_any:
        _refuse_nonfinite(rows, X, name, allow_nan)
    return rows


def dense(rows: Rows) -> FloatArray:
    """The rows as an array, for mathematics that has no sparse form."""
    if isinstance(rows, np.ndarray):
        return rows
    n_bytes = rows.shape[0] * rows.shape[1] * rows.dtype.itemsize
    require_memory(n_bytes, "A dense copy of this sparse matrix", "Reduce it with PCA first.")
    return rows.toarray()


def refuse_annotated_data(X: Data, name: str = "X") -> None:
    """Refuse an AnnData, which NumPy would take minutes to read as a nested sequence."""
    if hasattr(type(X), "obsm"):
        raise TypeError(
            f"{name} is an {type(X).__name__}, which holds several matrices. Pass the one that you "
            "mean, such as adata.X or adata.obsm['X_pca'], or use manifold_fast.scanpy."
        )


def private_copy(rows: Rows) -> Rows:
    """A copy for a model to keep, made on all threads."""
    if isinstance(rows, np.ndarray):
        return _copy_array(rows)
    kept = copy(rows)
    kept.indptr, kept.indices, kept.data = map(_copy_array, (rows.indptr, rows.indices, rows.data))
    return kept


def _copy_array(values: NDArray[Any]) -> NDArray[Any]:
    copy_into(kept := np.empty(values.shape, values.dtype), values)
    return kept


def copy_into(target: NDArray[Any], values: NDArray[Any]) -> None:
    """Fill a C-contiguous array with as many values, on all threads."""
    source = values.astype(target.dtype, copy=False).reshape(target.size).ravel()
    _native.kernels.copy_bytes(source.view(np.uint8), target.ravel().view(np.uint8))


def _kept_types(X: Data, keep_compact: bool) -> tuple[Any, ...]:
    """The types in which ``X`` may stay. Any other becomes the first of them."""
    if keep_compact and isinstance(X, np.ndarray):
        return _FLOATS + COMPACT_TYPES
    if isinstance(X, _PLAIN_CLASSES):
        return (np.float32,) if X.dtype == np.float16 else _FLOATS
    names = [str(kind) for kind in _column_types(X) or [getattr(X, "dtype", None)]]
    return (np.float32,) if all(map(_SINGLE_COLUMN.fullmatch, names)) else _FLOATS


def _column_types(X: Data) -> set[Any]:
    """The distinct types of a frame's columns, and none for anything else."""
    return set(X.dtypes) if hasattr(X, "columns") and hasattr(X, "dtypes") else set()


def _convert_plain(X: Data, min_rows: int, types: tuple[Any, ...]) -> Data:
    """As `check_array`, which takes longer than placing a few rows, where it has nothing to refuse.

    That is an array, CSR matrix or frame of NumPy's real types. Anything else gives None.
    """
    if type(X) in _PLAIN_CLASSES:
        kinds = {X.dtype}
    else:  # A lazy frame, which has no length yet, lacks that method.
        kinds = _column_types(X) if hasattr(X, "to_numpy") else set()
    is_real = kinds and all(isinstance(one, np.dtype) and one.kind in "biuf" for one in kinds)
    if not is_real or X.ndim != 2 or X.shape[0] < min_rows or not X.shape[1]:
        return None
    dtype = common if (common := np.result_type(*kinds)) in types else types[0]
    if isinstance(X, sp.csr_array | sp.csr_matrix):
        return X.astype(dtype, copy=False)
    return np.asarray(X, dtype, order="C")


def _convert(X: Data, name: str, min_rows: int, types: tuple[Any, ...]) -> Data:
    refuse_annotated_data(X, name)
    if isinstance(X, np.matrix):  # What `todense` returns.
        X = np.asarray(X)
    if np.ma.is_masked(X):
        X = X.astype(np.result_type(X.dtype, np.float32)).filled(np.nan)
    try:
        if (rows := _convert_plain(X, min_rows, types)) is None:
            rows = check_array(
                X,
                accept_sparse="csr",
                dtype=types,
                order="C",
                ensure_all_finite=False,
                ensure_min_samples=min_rows,
                input_name=name,
            )
    except (ValueError, TypeError):
        _refuse_non_numbers(X, name)
        raise
    may_hold_times = not isinstance(X, np.ndarray) or X.dtype.kind in "mMO"
    if may_hold_times and isinstance(rows, np.ndarray) and (is_nat := rows == _NOT_A_TIME).any():
        return np.where(is_nat, np.nan, rows)
    return rows


def _laid_out(rows: Data) -> Rows:
    if not isinstance(rows, np.ndarray):
        return canonical(rows)
    return rows if rows.flags.c_contiguous and rows.flags.aligned else rows.copy()


def column_name(X: Data, column: int) -> object:
    name = list(X.columns)[column] if hasattr(X, "columns") else column
    return name if isinstance(name, str) else int(column)


def _refuse_non_numbers(X: Data, name: str) -> None:
    table = np.asarray(list(X.iter_rows()) if hasattr(X, "iter_rows") else X, dtype=object)
    if table.ndim != 2:
        return
    for column in range(table.shape[1]):
        for row, value in enumerate(table[:, column]):
            if problem := _describe_non_number(value):
                raise BadValueError(name, problem, row, column_name(X, column)) from None


def _describe_non_number(value: object) -> str | None:
    if isinstance(value, str | bytes):
        try:
            float(value)
        except ValueError:
            return f"text ({value!r})"
    if isinstance(value, date | timedelta):
        return f"a time ({value})"
    return "NaN (pandas.NA)" if type(value).__name__ == "NAType" else None


def _first_nonfinite(values: FloatArray) -> int:
    """The position of the first value that is NaN or infinite, or else -1."""
    if values.dtype in _FLOATS:
        return _native.kernels.first_nonfinite(values)
    if values.dtype != np.float16:
        return -1
    # Half precision is not finite from 0x7c00 up, with either sign bit.
    is_finite = values.view(np.int16).max() < 0x7C00 and values.view(np.uint16).max() < 0xFC00
    return -1 if is_finite else int(np.isfinite(values).argmin())


def _refuse_nonfinite(rows: Rows, X: Data, name: str, allow_nan: bool) -> None:
    values = rows.reshape(-1) if isinstance(rows, np.ndarray) else np.ascontiguousarray(rows.data)
    position = _first_nonfinite(values)
    if position >= 0 and allow_nan:
        position = int(next(iter(np.flatnonzero(np.isinf(values))), -1))
    if position < 0:
        return
    if isinstance(rows, np.ndarray):
        row, column = divmod(position, rows.shape[1])
    else:
        row = int(np.searchsorted(rows.indptr, position, "right")) - 1
        column = rows.indices[position]
    problem = "NaN" if np.isnan(values[position]) else "infinity"
    raise BadValueError(name, problem, int(row), column_name(X, column))
