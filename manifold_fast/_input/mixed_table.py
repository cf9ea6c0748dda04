"""Encodes a table of numbers, categories, booleans, times and missing values for Gower's distance.

Numbers and times are scaled to the range of the training rows, and categories are numbered. The
distance in one column is then ``min(|a - b|, 1)`` for every kind. A missing value is NaN.
"""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.rows import (
    NAN_METRICS,
    check_rows,
    column_name,
    dense,
    refuse_annotated_data,
)
from manifold_fast._types import Data, FloatArray, NDArray, Rows, Shape

Kind: TypeAlias = Literal["number", "time", "duration", "category", "rank"]

_EPOCH = datetime(1970, 1, 1)
_SECOND = np.timedelta64(1, "s")
# The code of a category that the training rows lack.
_UNSEEN = -1.0


@dataclass(frozen=True)
class MixedTable:
    """The kind, scale and categories of each column of the training rows."""

    kinds: list[Kind]
    #: The labels of each column, in the order of their codes. Other kinds have none.
    labels: list[list[str]]
    lows: Annotated[FloatArray, Shape("features")]
    ranges: Annotated[FloatArray, Shape("features")]

    @classmethod
    def fit_encode(cls, X: Data, min_rows: int = 1) -> tuple[Self, FloatArray]:
        columns = _columns_of(X)
        kinds = [_kind_of(column) for column in columns]
        labels = [_labels_of(*pair) for pair in zip(columns, kinds, strict=True)]
        values = cls(kinds, labels, np.zeros(len(kinds)), np.ones(len(kinds))).encode(X, min_rows)
        lows = np.nan_to_num(np.fmin.reduce(values, dtype=np.float64))
        ranges = np.fmax.reduce(values) - lows
        ranges[~(ranges > 0) | (np.array(kinds) == "category")] = 1
        table = cls(kinds, labels, lows, ranges)
        return table, table._scaled(values)

    def encode(self, X: Data, min_rows: int = 1) -> FloatArray:
        columns = _columns_of(X)
        if len(columns) != len(self.kinds):
            raise ValueError(f"X has {len(columns)} features, but {len(self.kinds)} are expected.")
        is_single = all(str(column.dtype).lower() == "float32" for column in columns)
        values = np.empty((len(columns[0]), len(columns)), "f4" if is_single else "f8")
        for j, (kind, labels) in enumerate(zip(self.kinds, self.labels, strict=True)):
            try:
                is_coded = kind in ("category", "rank")
                values[:, j] = (
                    _codes(columns[j], kind, labels) if is_coded else _reals(columns[j], kind)
                )
            except ValueError as error:
                raise ValueError(f"Column {column_name(X, j)!r} of X {error}") from None
        return self._scaled(check_rows(values, allow_nan=True, min_rows=min_rows))

    def with_categories_of(self, X: Data) -> Self:
        """The table with a code for each category of ``X`` too. Earlier codes stay."""
        labels = [
            [*known, *sorted({*_labels_of(column, kind)} - {*known})]
            if kind == "category"
            else known
            for column, kind, known in zip(_columns_of(X), self.kinds, self.labels, strict=True)
        ]
        return replace(self, labels=labels)

    def decode(self, rows: FloatArray) -> NDArray[Any]:
        """The values that encoded rows stand for, as objects unless all are numbers."""
        values = rows * self.ranges + self.lows
        if set(self.kinds) == {"number"}:
            return values.astype(rows.dtype)
        table = values.astype(object)
        for j, (kind, labels) in enumerate(zip(self.kinds, self.labels, strict=True)):
            if kind in ("category", "rank"):
                codes = np.nan_to_num(values[:, j], nan=-1).round().astype(int)
                table[:, j] = np.array([*labels, None], object)[codes]
            elif kind != "number":
                table[:, j] = (values[:, j] * 1e6).round().astype(f"{'mM'[kind == 'time']}8[us]")
        return table

    @property
    def is_categorical(self) -> NDArray[np.bool_]:
        return np.array(self.kinds) == "category"

    def _scaled(self, values: FloatArray) -> FloatArray:
        return ((values - self.lows) / self.ranges).astype(values.dtype)


def check_rows_under(
    metric: object, X: Data, min_rows: int = 1, keep_compact: bool = False
) -> Rows:
    """As `check_rows`, for a function that reads only the distances under a named metric."""
    if metric == "gower":
        return MixedTable.fit_encode(X, min_rows)[1]
    return check_rows(
        X, min_rows=min_rows, allow_nan=metric in NAN_METRICS, keep_compact=keep_compact
    )


def _columns_of(X: Data) -> list[Any]:
    """The columns of a pandas or polars frame as series, and those of anything else as arrays."""
    refuse_annotated_data(X)
    if hasattr(X, "iloc") and X.ndim == 2:
        columns = [X.iloc[:, j] for j in range(X.shape[1])]
    elif hasattr(X, "get_columns"):
        columns = X.get_columns()
    else:
        X = dense(X) if sp.issparse(X) else X if isinstance(X, np.ndarray) else np.array(X, object)
        columns = list(X.T) if X.ndim == 2 else []
    if not columns:
        raise ValueError("X must be a table with two dimensions and at least one column.")
    return columns


def _is_missing(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _kind_of_value(value: object) -> Kind:
    if isinstance(value, date | np.datetime64):
        return "time"
    if isinstance(value, timedelta | time | np.timedelta64):
        return "duration"
    return "number" if isinstance(value, Real | Decimal | np.bool_) else "category"


def _kind_of(column: Any) -> Kind:
    if str(column.dtype).lower().startswith(("categor", "enum")):
        return "rank" if getattr(column.dtype, "ordered", False) else "category"
    values = np.asarray(column)
    some = values if values.dtype == object else values[:1]
    kinds = {_kind_of_value(one) for one in some if values.dtype != object or not _is_missing(one)}
    return kinds.pop() if len(kinds) == 1 else "category" if kinds else "number"


def _label(value: object) -> str | None:
    """Whole numbers have one label, though a missing value turns their column into floats."""
    if _is_missing(value):
        return None
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value)  # type: ignore[call-overload]


def _labels_of(column: Any, kind: Kind) -> list[str]:
    if kind == "rank":
        return [str(_label(value)) for value in column.dtype.categories]
    distinct = set(np.asarray(column, object).tolist()) if kind == "category" else ()
    return sorted({label for value in distinct if (label := _label(value)) is not None})


def _codes(column: Any, kind: Kind, labels: list[str]) -> list[float]:
    values = np.asarray(column, object).tolist()
    known: dict[str | None, float] = {label: code for code, label in enumerate(labels)}
    known[None] = np.nan
    if kind == "rank" and (unknown := {*map(_label, set(values))} - known.keys()):
        raise ValueError(f"has {unknown.pop()!r}, which is not among its ordered categories.")
    codes = {value: known.get(_label(value), _UNSEEN) for value in set(values)}
    return [codes[value] for value in values]


def _reals(column: Any, kind: Kind) -> FloatArray:
    """Numbers as they are, and times and durations in seconds."""
    values = np.asarray(column)
    if values.dtype == object:
        return np.array([_real(value, kind) for value in values], np.float64)
    if len(values) and _kind_of_value(values[0]) != kind:
        return np.array([_real(value, kind) for value in values])  # Only gaps can pass.
    if kind == "number":
        return values
    return (values - np.datetime64(_EPOCH, "s") if kind == "time" else values) / _SECOND


def _real(value: Any, kind: Kind) -> float:
    if _is_missing(value):
        return np.nan
    if _kind_of_value(value) != kind:
        raise ValueError(f"held a {kind} in each training row, but now has {value!r}.")
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value, None) - _EPOCH
    elif isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if kind == "time":
        value = np.datetime64(value, "us") - np.datetime64(_EPOCH)
    return float(value if kind == "number" else np.timedelta64(value, "us") / _SECOND)
