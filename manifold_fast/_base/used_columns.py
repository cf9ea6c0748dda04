"""Fits a linear map to the used columns of sparse rows, so that hashed columns cost by entries."""

from typing import Annotated, Any

import numpy as np

from manifold_fast._linalg.sparse_columns import select_columns, used_columns
from manifold_fast._types import Count, FloatArray, IndexArray, Rows, Shape


class UsedColumns:
    """A mixin for a linear model that keeps its arrays only for the columns with entries.

    All other columns have a mean and weights of zero.
    """

    n_features_in_: Count
    #: Ascending, or None for all columns.
    _used_columns: Annotated[IndexArray, Shape("features", below="columns")] | None

    def _fit_columns(self, rows: Rows, least: int = 1) -> Rows:
        """Choose the columns, at least ``least`` of them, and return the rows in those."""
        if not hasattr(self, "feature_names_in_"):
            self._used_columns = used_columns(rows, least)
        return self._in_used_columns(rows)

    def _check_rows(self, X: Any, *, reset: bool) -> Rows:
        if reset:
            self._used_columns = None
        return super()._check_rows(X, reset=reset)  # type: ignore[misc]

    def _computed_on_demand(self) -> set[str]:
        if getattr(self, "_used_columns", None) is None:
            return set()
        classes = (vars(kind).items() for kind in type(self).__mro__)
        widened = {name for items in classes for name, one in items if isinstance(one, ByFeature)}
        return widened | {"components_", "mean_"}

    def _in_used_columns(self, rows: Rows) -> Rows:
        return rows if self._used_columns is None else select_columns(rows, self._used_columns)

    def _in_all_columns(self, values: FloatArray, axis: int = -1) -> FloatArray:
        """An array over the used columns, with zeros put in for the others."""
        if self._used_columns is None or values.shape[axis] == self.n_features_in_:
            return values
        shape = list(values.shape)
        shape[axis] = self.n_features_in_
        whole = np.zeros(shape, values.dtype)
        np.moveaxis(whole, axis, 0)[self._used_columns] = np.moveaxis(values, axis, 0)
        return whole


class ByFeature:
    """A public fitted array that is stored for the used columns, and is read for all of them.

    ``vars(model)[name]`` is the stored array.
    """

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type) -> FloatArray:
        if model is None or self.name not in vars(model):
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return model._in_all_columns(vars(model)[self.name], self.axis)

    def __set__(self, model: Any, values: FloatArray) -> None:
        vars(model)[self.name] = values

    def __delete__(self, model: Any) -> None:
        del vars(model)[self.name]


def by_feature(axis: int = -1) -> Any:
    """A `ByFeature`, to assign to an annotated attribute."""
    return ByFeature(axis)
